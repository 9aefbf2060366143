//! Leads each access to shared memory to the block's slab, or to the window of it that is in LDS.

use std::mem::take;

use abi::{slabs::BYTES, symbols::DYNAMIC_SHARED_BYTES};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::{ir::*, passes::analyses::bounds::Bounds};

/// The part of a slab that is really in LDS. No aligned access lies across its end.
pub const WINDOW: Layout = Layout { size: (64 << 10) - 128, alignment: 128 };

/// Where the variables lie in a slab. The dynamic shared memory comes last.
pub struct Places {
    pub variables: SecondaryMap<SharedId, u32>,
    pub dynamic: u32,
}

impl Places {
    pub fn of(shared: &PrimaryMap<SharedId, Layout>) -> Self {
        let mut order: Vec<_> = shared.keys().collect();
        order.sort_by_key(|&id| shared[id].size == 0);
        let mut places = Self { variables: SecondaryMap::new(), dynamic: 0 };
        for (&id, range) in order.iter().zip(Layout::places(order.iter().map(|&id| shared[id]))) {
            (places.variables[id], places.dynamic) = (range.start as u32, range.end as u32);
        }
        places
    }
}

/// Makes all that the function does with shared memory happen in the slab, whose address `find_slab` loads.
pub fn redirect<'a>(
    builder: &'a Builder,
    places: &Places,
    window: SharedId,
    bounds: &'a Bounds,
    find_slab: impl FnOnce() -> Expr<'a>,
) {
    let mut replacements = Replacements::new();
    let take_body = |block| take(&mut builder.function_mut().blocks[block].body);
    let bodies: Vec<_> = builder.blocks().map(|block| (block, take_body(block))).collect();

    builder.switch_to(Function::ENTRY);
    let values = builder.function().values.keys();
    for value in values {
        let Op::Shared(id) = builder.function().values[value].op else { continue };
        let place = builder.i32(places.variables[id]).pointer(Space::Shared);
        replacements[value] = place.value.into();
    }
    let slab = Slab {
        start: find_slab(),
        window: builder.emit(Op::Shared(window), &[], Type::pointer(Space::Shared)),
        bounds,
    };
    for (block, body) in bodies {
        builder.switch_to(block);
        for value in body {
            let instruction = builder.instruction(value);
            match slab.replace(&instruction, places) {
                Some(new) => replacements[value] = new.value.into(),
                None => builder.append(value),
            }
        }
    }
    builder.function_mut().replace(&replacements);
}

#[derive(Clone, Copy)]
struct Slab<'a> {
    start: Expr<'a>,
    window: Expr<'a>,
    bounds: &'a Bounds<'a>,
}

impl<'a> Slab<'a> {
    /// What takes the place of an instruction, if it depends on where shared memory is.
    fn replace(self, instruction: &Instruction, places: &Places) -> Option<Expr<'a>> {
        let (slab, builder) = (self.start, self.start.builder);
        let Instruction { op, operands, ty } = instruction;
        let mut operands: Vec<_> = operands.iter().map(|&it| builder.expr(it)).collect();
        let is_shared = |ty: Type| ty.space() == Some(Space::Shared);
        Some(match op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) => {
                operands[0] = self.locate(operands[0])?;
                builder.emit(op.clone(), &operands, *ty)
            }
            Op::Cast(Cast::ToSpace) if is_shared(operands[0].ty) => {
                slab.index(operands[0].address()).in_space(ty.space()?)
            }
            Op::Cast(Cast::ToSpace) if is_shared(*ty) => {
                (operands[0].address().low(32) - slab.address().low(32)).pointer(Space::Shared)
            }
            Op::Query(Query::IsShared) => (operands[0].address() - slab.address()).below(BYTES),
            Op::Query(Query::SharedSize) => {
                builder.query(Query::Import(DYNAMIC_SHARED_BYTES)).low(32) + places.dynamic
            }
            _ => return None,
        })
    }

    /// Where the bytes are that a pointer names, if it may be a shared one. The result is generic unless the
    /// address is known to be on one side of the window's end.
    fn locate(self, pointer: Expr<'a>) -> Option<Expr<'a>> {
        let either = |place: Expr<'a>, beyond: Expr<'a>| {
            let in_lds = self.window.index(place.low(32)).in_space(Space::Generic);
            place.below(WINDOW.size).select(in_lds, beyond.in_space(Space::Generic))
        };
        let place = match source_space(pointer)? {
            Space::Shared => {
                without_slab(pointer, LONGEST_CHAIN).unwrap_or_else(|| pointer.address().low(32))
            }
            Space::Generic => {
                return Some(either(pointer.address() - self.start.address(), pointer));
            }
            _ => return None,
        };
        let ends = self.bounds.of(&pointer.builder.function(), place.value);
        // The mask keeps a stray access from other blocks. As in LDS, it also lets the low half of a
        // generic address stand for a shared one.
        let masked = || place & (BYTES - 1);
        let end = WINDOW.size.cast_signed();
        Some(match ends.filter(|&[low, high]| low >= 0 && high < BYTES.into()) {
            Some([_, high]) if high < end => self.window.index(place),
            Some([low, _]) if low >= end => self.start.index(place),
            _ => either(masked(), self.start.index(masked())),
        })
    }
}

/// The space of a pointer, or the one that it has plainly been converted from if it is generic.
fn source_space(pointer: Expr) -> Option<Space> {
    let (function, mut value) = (pointer.builder.function(), pointer.value);
    while function.ty(value).space() == Some(Space::Generic)
        && let Instruction { op: Op::Offset | Op::Cast(Cast::ToSpace), operands, .. } =
            &function.values[value]
    {
        value = operands[0];
    }
    function.ty(value).space()
}

const LONGEST_CHAIN: u32 = 10;

/// If an address is a generic pointer to shared memory plus some numbers, their sum without the slab's address.
fn without_slab(address: Expr, depth: u32) -> Option<Expr> {
    let Instruction { op, operands, ty } = address.builder.instruction(address.value);
    let (operand, depth) =
        (|index: usize| address.builder.expr(operands[index]), depth.checked_sub(1)?);
    let sum = |[base, other]: [usize; 2]| {
        Some(without_slab(operand(base), depth)? + operand(other).low(32))
    };
    match op {
        _ if ty.bits() < 32 => None,
        Op::Cast(Cast::ToSpace) if operand(0).ty.space() == Some(Space::Shared) => {
            Some(without_slab(operand(0), depth).unwrap_or_else(|| operand(0).address()))
        }
        Op::Cast(Cast::ToSpace | Cast::ToAddress | Cast::ToPointer | Cast::Truncate) => {
            without_slab(operand(0), depth)
        }
        Op::Offset => sum([0, 1]),
        Op::Integer(IntegerOp::Add) => sum([0, 1]).or_else(|| sum([1, 0])),
        _ => None,
    }
}
