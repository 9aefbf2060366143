//! Finds the values that a lane can get for another lane without a shuffle: those that it can compute from
//! that lane's number, and those that it can load from shared memory again.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::survey::{Pair, Survey};
use crate::{ir::*, passes::analyses::divergence::Variance};

/// The longest chain of instructions that is repeated for another lane.
const LONGEST_CHAIN: u8 = 40;

/// The most pairs that a search for loads looks at.
const LARGEST_SEARCH: usize = 64;

/// How a lane finds another lane's value, without loads.
#[derive(Clone, Copy, PartialEq)]
pub enum Recipe {
    /// It is the same in both.
    Own,
    /// It is the same throughout the other lane's warp.
    OfWarp,
    Lane,
    /// `%tid.x`, in a block whose width is a multiple of 32.
    Thread,
    /// The same instruction, on that lane's operands.
    Repeat,
}

/// The instruction that has loaded a value from shared memory, and where in its result the value is.
#[derive(Clone, Copy)]
pub struct Loaded {
    pub by: Value,
    pub offset: u32,
}

pub struct Origins<'a> {
    survey: &'a Survey,
    rows_are_warps: bool,
    /// The length of the longest chain behind each value, or `None` if it has no recipe.
    chains: SecondaryMap<Value, Option<u8>>,
    free: RefCell<FxHashMap<Pair, bool>>,
}

impl<'a> Origins<'a> {
    pub fn new(function: &Function, survey: &'a Survey, rows_are_warps: bool) -> Self {
        let (chains, free) = (SecondaryMap::with_default(Some(0)), RefCell::default());
        let mut this = Self { survey, rows_are_warps, chains, free };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &value in survey.flow.order.iter().flat_map(|&it| &function.blocks[it].body) {
                let Instruction { op, operands, .. } = &function.values[value];
                let chain = match this.recipe(function, value) {
                    Some(Recipe::Repeat) if matches!(op, Op::Phi(_)) => Some(0),
                    Some(Recipe::Repeat) => {
                        operands.iter().map(|&it| this.chains[it]).max().flatten().map(|it| it + 1)
                    }
                    other => other.map(|_| 0),
                };
                let chain = chain.filter(|&it| it <= LONGEST_CHAIN && this.chains[value].is_some());
                changed |= std::mem::replace(&mut this.chains[value], chain) != chain;
            }
        }
        this
    }

    pub fn recipe(&self, function: &Function, value: Value) -> Option<Recipe> {
        let (Instruction { op, operands, ty }, home) =
            (&function.values[value], self.survey.home(value));
        let variance = if self.survey.whole.contains(home) {
            self.survey.variances[value]
        } else {
            Variance::ByLane
        };
        let can_repeat = match op {
            Op::Phi(_) => self.survey.is_entered_whole(home),
            _ => op.is_lanewise(),
        };
        Some(match op {
            _ if self.chains[value].is_none() => return None,
            Op::Slot(_) => return None,
            Op::Parameter(_) if function.kernel.is_none() => return None,
            _ if op.is_leaf() || variance == Variance::Uniform => Recipe::Own,
            Op::Query(Query::Lane) => Recipe::Lane,
            Op::Query(Query::Thread(Axis::X)) if self.rows_are_warps => Recipe::Thread,
            _ if can_repeat && operands.iter().all(|&it| self.is_computable(function, it)) => {
                Recipe::Repeat
            }
            _ if variance == Variance::ByWarp && [Type::I32, Type::I64].contains(ty) => {
                Recipe::OfWarp
            }
            _ => return None,
        })
    }

    pub fn is_computable(&self, function: &Function, value: Value) -> bool {
        match function.values[value].op.is_leaf() {
            true => self.recipe(function, value).is_some(),
            false => self.chains[value].is_some(),
        }
    }

    pub fn loaded(function: &Function, value: Value) -> Option<Loaded> {
        let Instruction { op, operands, ty } = &function.values[value];
        let is_plain = |value: Value| {
            let Instruction { op, operands, .. } = &function.values[value];
            matches!(op, Op::Load(Access { kind: AccessKind::Plain, .. }))
                && function.ty(operands[0]).space() == Some(Space::Shared)
        };
        match *op {
            Op::Extract(index)
                if let by = function.without_casts(operands[0])
                    && is_plain(by) =>
            {
                Some(Loaded { by, offset: u32::from(index) * ty.bits() / 8 })
            }
            Op::LoadMatrix { .. } => Some(Loaded { by: value, offset: 0 }),
            _ => is_plain(value).then_some(Loaded { by: value, offset: 0 }),
        }
    }

    /// Whether one load can give each lane either of two loaded values.
    fn are_alike(&self, function: &Function, pair: Pair, [x, y]: [Loaded; 2]) -> bool {
        let kind = |it: Loaded| match function.values[it.by].op {
            Op::LoadMatrix { is_transposed, .. } => Some(is_transposed),
            _ => None,
        };
        let Survey { stretches, whole, .. } = self.survey;
        kind(x) == kind(y)
            && function.ty(pair[0]).total_bits() == function.ty(pair[1]).total_bits()
            && stretches[x.by] == stretches[y.by]
            && whole.contains(self.survey.home(x.by))
    }

    /// Whether a pair is computable or loaded, or only copies and packs such values.
    pub fn is_free(&self, function: &Function, root: Pair) -> bool {
        let (mut pending, mut seen) = (vec![root], FxHashSet::default());
        let mut known = self.free.borrow_mut();
        while let Some(pair) = pending.pop() {
            if known.get(&pair) == Some(&true)
                || !seen.insert(pair)
                || pair.iter().all(|&it| self.is_computable(function, it))
            {
                continue;
            }
            let loads = Self::loaded(function, pair[0]).zip(Self::loaded(function, pair[1]));
            if loads.is_some_and(|it| self.are_alike(function, pair, it.into())) {
                continue;
            }
            let only_moves =
                matches!(function.values[pair[0]].op, Op::Phi(_) | Op::Vector | Op::Extract(_));
            match self.survey.operands_in_common(function, pair) {
                Some(operands)
                    if only_moves
                        && loads.is_none()
                        && !known.contains_key(&pair)
                        && seen.len() < LARGEST_SEARCH =>
                {
                    pending.extend(operands)
                }
                _ => {
                    known.insert(root, false);
                    return false;
                }
            }
        }
        known.extend(seen.into_iter().map(|pair| (pair, true)));
        true
    }
}
