//! Adds code anywhere in a function, and keeps the lanes together where that code needs them to be.

use std::cell::RefCell;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{
    order,
    survey::{Place, Survey},
};
use crate::ir::*;

pub struct Editor<'a> {
    pub builder: &'a Builder,
    pub survey: &'a Survey,
    /// An unreachable block, in which code is built before it goes to its place.
    draft: Block,
    added: RefCell<FxHashMap<Place, Vec<Value>>>,
    places: RefCell<SecondaryMap<Value, Option<Place>>>,
}

impl<'a> Editor<'a> {
    pub fn new(builder: &'a Builder, survey: &'a Survey) -> Self {
        let draft = builder.new_block();
        builder.switch_to(draft);
        Self { builder, survey, draft, added: RefCell::default(), places: RefCell::default() }
    }

    /// Puts the code that `build` emits at a place, after what has been added there. Calls may nest.
    pub fn at<T>(&self, place: Place, build: impl FnOnce() -> T) -> T {
        let swap = |body| {
            std::mem::replace(&mut self.builder.function_mut().blocks[self.draft].body, body)
        };
        let outer = swap(Vec::new());
        let result = build();
        let code = swap(outer);
        code.iter().for_each(|&value| self.places.borrow_mut()[value] = Some(place));
        self.added.borrow_mut().entry(place).or_default().extend(code);
        result
    }

    /// Where an instruction is, be it new or old.
    pub fn place(&self, value: Value) -> Place {
        self.places.borrow()[value].unwrap_or(Place::After(value))
    }

    /// Moves the new code into its blocks, and leaves out all that is not `live`.
    pub fn finish(self, live: &EntitySet<Value>, group: Group) {
        let mut added = self.added.take();
        for &block in &self.survey.flow.order {
            let old = self.builder.reopen(block);
            let mut body = added.remove(&Place::Start(block)).unwrap_or_default();
            let op = |value: Value| self.builder.function().values[value].op.clone();
            for call_and_results in old.body.chunk_by(|_, &next| matches!(op(next), Op::Result(_)))
            {
                body.extend(call_and_results);
                body.extend(
                    call_and_results
                        .iter()
                        .flat_map(|&it| added.remove(&Place::After(it)))
                        .flatten(),
                );
            }
            body.retain(|&it| live.contains(it));
            let (phis, rest): (Vec<_>, Vec<_>) =
                body.into_iter().partition(|&it| matches!(op(it), Op::Phi(_)));
            phis.into_iter().for_each(|phi| self.builder.append(phi));

            let is_effect = |&it: &Value| op(it).has_effect() || matches!(op(it), Op::Result(_));
            let runs: Vec<_> = rest.chunk_by(|a, b| is_effect(a) == is_effect(b)).collect();
            let is_barrier = |it: Option<&Value>| it.is_some_and(|&it| op(it) == Op::BLOCK_BARRIER);
            for (index, run) in runs.iter().enumerate() {
                let before = index.checked_sub(1).and_then(|it| runs[it].last());
                let after = runs.get(index + 1).and_then(|it| it.first());
                let group = if self.survey.whole.contains(block) { group } else { Group::Warp };
                self.append_together(run, group, [before, after].map(is_barrier));
            }
            self.builder.terminate(old.terminator, self.draft);
        }
    }

    /// Appends a run of instructions without side effects. `barriers` says whether it has a block barrier
    /// on either side.
    fn append_together(&self, run: &[Value], group: Group, barriers: [bool; 2]) {
        let builder = self.builder;
        let adds = |test: fn(&Op) -> bool| {
            run.iter().any(|&it| {
                self.places.borrow()[it].is_some() && test(&builder.function().values[it].op)
            })
        };
        // A lane loads what another may have just stored, or will store next. LLVM knows only of the lane's own
        // accesses, so fences must keep them in order. They emit no code.
        let loads = adds(|op| matches!(op, Op::Load(_)));
        let exchanges = adds(|op| matches!(op, Op::WaveShuffle | Op::ReadLane | Op::Matrix(_)));
        if group == Group::Wave && (loads || exchanges) && !barriers[0] {
            builder.emit(Op::Gather(group), &[], Type::VOID);
        }
        if loads && !barriers[0] {
            builder.synchronise(Scope::Warp);
        }
        let steps = order::arrange(&builder.function(), run);
        for (index, step) in steps.into_iter().enumerate() {
            if index > 0 {
                builder.emit(Op::KeepOrder, &[], Type::VOID);
            }
            step.into_iter().for_each(|value| builder.append(value));
        }
        if loads && !barriers[1] {
            builder.synchronise(Scope::Warp);
        }
    }
}
