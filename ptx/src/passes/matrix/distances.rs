//! Proves that the addresses of two lanes are a constant distance apart.
//!
//! A lane that loads a whole row needs the addresses of several others. If those differ by constants, one
//! register serves them all. LLVM finds that only now and then.

use rustc_hash::FxHashMap;

use super::{
    lane_map::{LaneMap, WARP},
    origins::{Origins, Recipe},
};
use crate::ir::*;

/// What is known of the low 32 bits of a value, in the lane that a map names if it starts at zero.
#[derive(Clone, Copy)]
struct Known {
    /// The bits that may be set.
    ones: u32,
    /// How much greater the value is if the map starts where it really does.
    distance: u32,
}

const UNKNOWN: Known = Known { ones: u32::MAX, distance: 0 };

/// For a value that is [computable](Origins::is_computable), what the low five bits of `map.first` add to it.
pub fn of(function: &Function, origins: &Origins, map: LaneMap, value: Value) -> Option<u32> {
    let lanes = map.only(WARP - 1);
    let ones = lanes.steps.iter().fold(0, |all, &it| all | u32::from(it));
    let lane = Known { ones, distance: lanes.first.into() };
    let mut prover = Prover { function, origins, lane, known: FxHashMap::default() };
    (lane.ones & lane.distance == 0).then(|| Some(prover.of(value, 0)?.distance))?
}

/// How far back the bits of a value are followed that is the same in both lanes.
const DEEPEST: u32 = 4;

struct Prover<'a> {
    function: &'a Function,
    origins: &'a Origins<'a>,
    lane: Known,
    known: FxHashMap<Value, Option<Known>>,
}

impl Prover<'_> {
    fn of(&mut self, value: Value, depth: u32) -> Option<Known> {
        if let Some(&known) = self.known.get(&value) {
            return known;
        }
        let is_lanewise = self.function.values[value].op.is_lanewise();
        let known = match self.origins.recipe(self.function, value).filter(|_| depth == 0) {
            _ if let Some(bits) = self.function.constant(value) => {
                Some(Known { ones: bits as u32, distance: 0 })
            }
            Some(Recipe::Lane) => Some(self.lane),
            Some(Recipe::Thread) => {
                Some(Known { ones: self.lane.ones | (abi::MAX_BLOCK_THREADS - 32), ..self.lane })
            }
            Some(Recipe::Repeat) if is_lanewise => self.compute(value, 0),
            Some(Recipe::Repeat) => None,
            _ if is_lanewise && depth < DEEPEST => {
                return self
                    .compute(value, depth + 1)
                    .map(|it| Known { distance: 0, ..it })
                    .or(Some(UNKNOWN));
            }
            _ => return Some(UNKNOWN),
        };
        self.known.insert(value, known);
        known
    }

    fn compute(&mut self, value: Value, depth: u32) -> Option<Known> {
        let Instruction { op, operands, ty } = &self.function.values[value];
        let given: Vec<_> = operands.iter().map(|&it| self.of(it, depth)).collect::<Option<_>>()?;
        let (a, b) = (given[0], given.get(1).copied().unwrap_or(UNKNOWN));
        let factor = operands.get(1).and_then(|&it| self.function.constant(it)).map(|it| it as u32);
        let is_wide = |ty: Type| ty.bits() >= 32 && ty.elements == 1 && !ty.is_float();
        let are_wide = is_wide(*ty) && operands.iter().all(|&it| is_wide(self.function.ty(it)));
        // Where the distance fills only bits that are clear, adding it is the same as setting them.
        let sets_bits = |it: Known| it.ones & it.distance == 0;
        let from_lowest = |ones: u32| ones | ones.wrapping_neg();
        let times = |factor: u32| Known {
            ones: if factor.is_power_of_two() {
                a.ones.wrapping_mul(factor)
            } else {
                from_lowest(a.ones.wrapping_mul(factor))
            },
            distance: a.distance.wrapping_mul(factor),
        };
        let (ones, distances) = (a.ones | b.ones, a.distance | b.distance);
        Some(match (op, factor) {
            _ if !are_wide => return given.iter().all(|it| it.distance == 0).then_some(UNKNOWN),
            (
                Op::Cast(
                    Cast::Truncate
                    | Cast::Extend(_)
                    | Cast::ToAddress
                    | Cast::ToPointer
                    | Cast::Reinterpret,
                ),
                _,
            ) => a,
            (Op::Integer(IntegerOp::Add) | Op::Offset, _) => Known {
                ones: if a.ones & b.ones == 0 { ones } else { from_lowest(ones) },
                distance: a.distance.wrapping_add(b.distance),
            },
            (Op::Integer(IntegerOp::Mul), Some(factor)) => times(factor),
            (Op::Integer(IntegerOp::Shl), Some(bits @ ..32)) => times(1 << bits),
            (Op::Integer(IntegerOp::And), Some(mask)) if sets_bits(a) => {
                Known { ones: a.ones & mask, distance: a.distance & mask }
            }
            (Op::Integer(IntegerOp::Shr(sign)), Some(bits @ ..32))
                if ty.bits() == 32
                    && sets_bits(a)
                    && (*sign == Sign::Unsigned || (a.ones | a.distance) >> 31 == 0) =>
            {
                Known { ones: a.ones >> bits, distance: a.distance >> bits }
            }
            (Op::Integer(IntegerOp::Or), _) if ones & distances == 0 => {
                Known { ones, distance: distances }
            }
            (Op::Integer(IntegerOp::Xor), _) if ones & distances == 0 => {
                Known { ones, distance: a.distance ^ b.distance }
            }
            _ if ty.bits() == 32
                && operands.iter().all(|&it| self.function.ty(it).bits() == 32)
                && given.iter().all(|it| it.distance == 0) =>
            {
                UNKNOWN
            }
            _ if depth > 0 => UNKNOWN,
            _ => return None,
        })
    }
}
