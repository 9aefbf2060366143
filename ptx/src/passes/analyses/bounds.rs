//! Finds the least and the greatest value of an address that follows from constants and the thread's number.

use std::cell::RefCell;

use abi::BlockSize;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::*;

/// How far back a value is followed.
const DEEPEST: u32 = 48;

/// The ends of a range, with the value read as a signed number.
pub type Ends = [i64; 2];

pub struct Bounds<'a> {
    /// The most threads that a block has along each axis.
    threads: [u32; 3],
    shared_addresses: &'a SecondaryMap<SharedId, u32>,
    known: RefCell<FxHashMap<Value, Option<Ends>>>,
}

/// The most threads along each axis in a block of any of the program's kernels.
pub fn most_threads(program: &Program) -> [u32; 3] {
    let narrowest = if program.regular_blocks.is_some() { 32 } else { 1 };
    let sizes = program.functions.values().filter_map(|it| match it.kernel.as_ref()?.block {
        BlockSize::Exactly(size) => Some(size),
        other => Some([1, narrowest, narrowest].map(|it| other.max_threads().div_ceil(it))),
    });
    sizes.fold([1; 3], |most, size| std::array::from_fn(|axis| most[axis].max(size[axis])))
}

impl<'a> Bounds<'a> {
    /// For one function.
    pub fn new(threads: [u32; 3], shared_addresses: &'a SecondaryMap<SharedId, u32>) -> Self {
        Self { threads, shared_addresses, known: RefCell::default() }
    }

    pub fn of(&self, function: &Function, value: Value) -> Option<Ends> {
        self.within(function, value, DEEPEST)
    }

    fn within(&self, function: &Function, value: Value, depth: u32) -> Option<Ends> {
        if let Some(&known) = self.known.borrow().get(&value) {
            return known;
        }
        // A result that fits its type has not wrapped. The limit also keeps the arithmetic here from overflowing.
        let ty = function.ty(value);
        let limit = 1 << (ty.bits().clamp(1, 32) - 1);
        let ends = (ty.elements == 1 && !ty.is_float() && depth > 0)
            .then(|| self.compute(function, value, depth - 1))
            .flatten()
            .filter(|&[low, high]| -limit <= low && high < limit);
        self.known.borrow_mut().insert(value, ends);
        ends
    }

    fn compute(&self, function: &Function, value: Value, depth: u32) -> Option<Ends> {
        use IntegerOp::*;
        let Instruction { op, operands, ty } = &function.values[value];
        let signed = |index: usize| self.within(function, operands[index], depth);
        let natural = |index: usize| signed(index).filter(|it| it[0] >= 0);
        let constant = || natural(1).filter(|it| it[0] == it[1]).map(|it| it[0]);
        let divisor = || constant().filter(|&it| it > 0);
        let shift = || constant().filter(|&it| it < i64::from(ty.bits().min(32)));
        Some(match *op {
            Op::Constant(bits) => {
                let unused = 64u32.checked_sub(ty.bits())?;
                [bits.cast_signed() << unused >> unused; 2]
            }
            Op::Shared(id) => [self.shared_addresses[id].into(); 2],
            Op::Query(Query::Thread(axis)) => [0, i64::from(self.threads[axis as usize]) - 1],
            Op::Query(Query::Lane) => [0, 31],
            Op::Query(Query::LaneInWave) => [0, 63],
            Op::Cast(Cast::Extend(_) | Cast::Truncate | Cast::ToAddress | Cast::ToPointer) => {
                natural(0)?
            }
            Op::Hide | Op::ReadLane | Op::Cast(Cast::Reinterpret) => signed(0)?,
            Op::Select => {
                signed(1).zip(signed(2)).map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])])?
            }
            Op::Offset | Op::Integer(Add) => {
                signed(0).zip(signed(1)).map(|(a, b)| [a[0] + b[0], a[1] + b[1]])?
            }
            Op::Integer(Sub) => {
                signed(0).zip(signed(1)).map(|(a, b)| [a[0] - b[1], a[1] - b[0]])?
            }
            Op::Integer(Mul) => {
                natural(0).zip(natural(1)).map(|(a, b)| [a[0] * b[0], a[1] * b[1]])?
            }
            Op::Integer(Shl) => natural(0).zip(shift()).map(|(a, bits)| a.map(|it| it << bits))?,
            Op::Integer(Shr(_)) => {
                natural(0).zip(shift()).map(|(a, bits)| a.map(|it| it >> bits))?
            }
            Op::Integer(Div(_)) => natural(0).zip(divisor()).map(|(a, by)| a.map(|it| it / by))?,
            Op::Integer(Rem(_)) => {
                natural(0).zip(divisor()).map(|(a, by)| [0, a[1].min(by - 1)])?
            }
            Op::Integer(And) => [0, [0, 1].into_iter().filter_map(natural).map(|it| it[1]).min()?],
            Op::Integer(Or | Xor) => {
                let (a, b) = (natural(0)?[1], natural(1)?[1]);
                [
                    0,
                    (a + b)
                        .min((a.max(b) + 1).cast_unsigned().next_power_of_two().cast_signed() - 1),
                ]
            }
            _ => return None,
        })
    }
}
