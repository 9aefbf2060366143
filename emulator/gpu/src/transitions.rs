//! Remembers how a basic block changes a state that depends only on the path of a wave, and not on its data.
//!
//! The checks for hazards and for missing waits have such states. So each runs once for every way into a
//! block, and not once for every instruction that is executed.

use std::{ptr, sync::OnceLock};

use anyhow::Result;

/// A block keeps at most this many of the states that it ends in. A wave that ends in yet another carries its
/// own copy, and the next block checks it instruction by instruction.
const MOST_ENDINGS: usize = 16;

#[derive(Default)]
pub(crate) enum State<'a, S> {
    #[default]
    Empty,
    /// A state that a block keeps, and which its address therefore identifies.
    Kept(&'a S),
    /// A state that the block had no room for.
    Own(Box<S>),
}

#[derive(Default)]
pub(crate) struct Transitions<S> {
    endings: boxcar::Vec<S>,
    /// The ending after an empty state, which is by far the commonest. `None` stands for an empty one.
    from_empty: OnceLock<Option<usize>>,
    /// The address of each other state with which a wave has entered, and its ending.
    paths: boxcar::Vec<(usize, Option<usize>)>,
}

impl<S: Clone + Default + PartialEq> State<'_, S> {
    pub(crate) fn get(&self) -> Option<&S> {
        match self {
            State::Empty => None,
            State::Kept(state) => Some(state),
            State::Own(state) => Some(state),
        }
    }
}

impl<S: Clone + Default + PartialEq> Transitions<S> {
    /// Takes a wave's state through the block. If the block has not met that state before, `check` goes
    /// through its instructions.
    #[inline(always)]
    pub(crate) fn follow<'a>(
        &'a self,
        state: &mut State<'a, S>,
        check: impl FnOnce(&mut S) -> Result<()>,
    ) -> Result<()> {
        let known = match *state {
            State::Empty => self.from_empty.get().copied(),
            State::Kept(kept) => self
                .paths
                .iter()
                .find(|(_, it)| it.0 == ptr::from_ref(kept).addr())
                .map(|it| it.1.1),
            State::Own(_) => None,
        };
        *state = match known {
            Some(ending) => self.ending(ending),
            None => self.learn(state, check)?,
        };
        Ok(())
    }

    #[inline(always)]
    fn ending(&self, index: Option<usize>) -> State<'_, S> {
        index.map_or(State::Empty, |index| State::Kept(&self.endings[index]))
    }

    #[cold]
    fn learn(
        &self,
        before: &State<S>,
        check: impl FnOnce(&mut S) -> Result<()>,
    ) -> Result<State<'_, S>> {
        let mut after = before.get().cloned().unwrap_or_default();
        check(&mut after)?;
        let ending = match self.endings.iter().find(|(_, it)| **it == after) {
            Some((index, _)) => Some(index),
            None if after == S::default() => None,
            None if self.endings.count() < MOST_ENDINGS => Some(self.endings.push(after)),
            None => return Ok(State::Own(Box::new(after))),
        };
        match *before {
            State::Empty => _ = self.from_empty.set(ending),
            State::Kept(kept) => _ = self.paths.push((ptr::from_ref(kept).addr(), ending)),
            State::Own(_) => {}
        }
        Ok(self.ending(ending))
    }
}
