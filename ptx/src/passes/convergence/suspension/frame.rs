//! The frames in which a suspended thread keeps its state, on a stack in its scratch memory.
//!
//! | Part of a frame | Holds |
//! |---|---|
//! | Link | Where to go on after a return: a resume point, and the caller's frame |
//! | Transfer area | The arguments, and later the results |
//! | Slots | The local variables that must keep their address |
//! | Cells | The registers that are live at some resume point |
//!
//! A wait is a call too, of a function that the scheduler provides. The kernel's frame is the first. It
//! never returns, so its link tells the scheduler where the thread starts.

use std::{cmp::Reverse, collections::BinaryHeap, ops::RangeInclusive};

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use crate::ir::*;

pub const LINK_BYTES: u32 = 8;
const WORD: u32 = 4;

/// Where a thread goes on.
#[derive(Clone, Copy)]
pub struct Continuation<'a> {
    /// The number of a resume point, or of the operation at which the thread waits.
    pub point: Expr<'a>,
    pub frame: Frame<'a>,
}

/// A pointer to a frame.
#[derive(Clone, Copy)]
pub struct Frame<'a>(pub Expr<'a>);

impl<'a> Frame<'a> {
    pub fn store(self, offset: u32, value: Expr<'a>) {
        self.store_as(AccessKind::Plain, offset, value);
    }

    /// A store for the lockstep copy. LLVM would merge plain ones into wide stores, and keep their
    /// values in adjacent registers all along, which takes many more registers.
    pub fn save(self, offset: u32, value: Expr<'a>) {
        self.store_as(AccessKind::Volatile, offset, value);
    }

    fn store_as(self, kind: AccessKind, offset: u32, value: Expr<'a>) {
        let stored = value.cast(Cast::Extend(Sign::Unsigned), in_memory(value.ty));
        let operands = [self.0.offset(offset.into()), stored];
        value.builder.emit(Op::Store(Access { kind, ..ACCESS }), &operands, Type::VOID);
    }

    pub fn load(self, offset: u32, ty: Type) -> Expr<'a> {
        self.0.offset(offset.into()).apply(Op::Load(ACCESS), in_memory(ty)).cast(Cast::Truncate, ty)
    }

    pub fn set_link(self, to: Continuation<'a>) {
        self.store(0, to.point);
        self.store(WORD, to.frame.0);
    }

    pub fn link(self) -> Continuation<'a> {
        Continuation { point: self.load(0, Type::I32), frame: Self(self.load(WORD, self.0.ty)) }
    }

    /// Puts arguments or results in the transfer area.
    pub fn put(self, values: &[Expr<'a>]) {
        let offsets = transfer_offsets(values.iter().map(|it| it.ty));
        offsets.zip(values).for_each(|(offset, &value)| self.store(offset, value));
    }

    pub fn take(self, types: &[Type]) -> Vec<Expr<'a>> {
        transfer_offsets(types.iter().copied())
            .zip(types)
            .map(|(at, &ty)| self.load(at, ty))
            .collect()
    }

    pub fn take_one(self, types: &[Type], index: usize) -> Expr<'a> {
        let offset = transfer_offsets(types.iter().copied()).nth(index);
        self.load(offset.expect("there is a type for it"), types[index])
    }
}

const ACCESS: Access = Access { kind: AccessKind::Plain, alignment: WORD };

fn in_memory(ty: Type) -> Type {
    if ty.bits() < 8 { ty.with_element(Type::I8) } else { ty }
}

fn cell_bytes(ty: Type) -> u32 {
    in_memory(ty).total_bits().div_ceil(8).next_multiple_of(WORD)
}

fn transfer_offsets(types: impl Iterator<Item = Type>) -> impl Iterator<Item = u32> {
    types.scan(LINK_BYTES, |end, ty| Some(std::mem::replace(end, *end + cell_bytes(ty))))
}

/// The size of the link and the transfer area, for a function with this signature.
pub fn head_bytes(signature: &Signature) -> u32 {
    let bytes = |types: &[Type]| types.iter().copied().map(cell_bytes).sum::<u32>();
    LINK_BYTES + bytes(&signature.parameters).max(bytes(&signature.results))
}

/// The offset of each register that has a cell.
pub type Cells = SecondaryMap<Register, Option<u32>>;

/// Gives each register a cell from the offset `end` on, and advances `end`. Each comes with the
/// positions of the blocks in which it is in use, and registers whose ranges are apart share a cell.
pub fn assign_cells(
    function: &Function,
    mut ranges: Vec<(Register, RangeInclusive<usize>)>,
    end: &mut u64,
) -> Cells {
    ranges.sort_by_key(|(_, range)| *range.start());
    // For each size, the cells so far, by the last position at which they are in use.
    let mut pools = FxHashMap::<u32, BinaryHeap<Reverse<(usize, u32)>>>::default();
    let mut cells = Cells::new();
    for (register, range) in ranges {
        let bytes = cell_bytes(function.registers[register]);
        let pool = pools.entry(bytes).or_default();
        let offset = match pool.peek() {
            Some(&Reverse((last, offset))) if last < *range.start() => {
                pool.pop().map_or(0, |_| offset)
            }
            _ => std::mem::replace(end, *end + u64::from(bytes)) as u32,
        };
        pool.push(Reverse((*range.end(), offset)));
        cells[register] = Some(offset);
    }
    cells
}
