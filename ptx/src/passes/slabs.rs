//! Extends shared memory with a slab of device memory, for a launch that needs more than LDS holds.
//!
//! A shared pointer stays a 32-bit number, and now counts from the start of the block's slab. LDS stands in
//! for the slab's first bytes. The block's first thread borrows the slab, and the last one to end gives it
//! back. `abi::slabs` has the layout.

use std::mem::{offset_of, take};

use abi::{
    slabs::{BYTES, Header},
    symbols::{DYNAMIC_SHARED_BYTES, SLABS},
};
use cranelift_entity::{PrimaryMap, SecondaryMap};

use super::analyses::bounds::{Bounds, most_threads};
use crate::{
    ir::*,
    lower::{block_threads, thread_in_block},
};

/// The part of a slab that is really in LDS. No aligned access lies across its end.
const WINDOW: Layout = Layout { size: (64 << 10) - 128, alignment: 128 };

/// What else a block keeps in LDS.
#[repr(C)]
struct Loan {
    slab: u64,
    /// The address of the word that says that the slab is taken.
    flag: u64,
    running_threads: u32,
}

pub fn run(program: &mut Program) {
    if !program.target.uses_slabs {
        return;
    }
    let places = Places::of(&take(&mut program.shared));
    let layout = Layout { size: size_of::<Loan>() as u64, alignment: align_of::<Loan>() as u32 };
    let [window, loan] = [WINDOW, layout].map(|it| program.shared.push(it));
    let threads = most_threads(program);
    for function in program.functions.values_mut() {
        let is_kernel = function.kernel.is_some();
        Builder::edit(function, |builder| {
            let block = Borrower { builder, loan };
            block.redirect(&places, window, &Bounds::new(threads, &places.variables));
            if is_kernel {
                block.give_back_at_returns();
                builder.prepend(|| block.borrow());
            }
        });
    }
}

/// Where the variables lie in a slab. The dynamic shared memory comes last.
struct Places {
    variables: SecondaryMap<SharedId, u32>,
    dynamic: u32,
}

impl Places {
    fn of(shared: &PrimaryMap<SharedId, Layout>) -> Self {
        let mut order: Vec<_> = shared.keys().collect();
        order.sort_by_key(|&id| shared[id].size == 0);
        let mut places = Self { variables: SecondaryMap::new(), dynamic: 0 };
        for (&id, range) in order.iter().zip(Layout::places(order.iter().map(|&id| shared[id]))) {
            (places.variables[id], places.dynamic) = (range.start as u32, range.end as u32);
        }
        places
    }
}

/// Writes the code of one function for a block that borrows a slab.
struct Borrower<'a> {
    builder: &'a Builder,
    loan: SharedId,
}

impl<'a> Borrower<'a> {
    fn field(&self, offset: usize) -> Expr<'a> {
        let loan = self.builder.emit(Op::Shared(self.loan), &[], Type::pointer(Space::Shared));
        loan.offset(offset as i64)
    }

    fn pointer_in(&self, offset: usize) -> Expr<'a> {
        self.field(offset).load(AccessKind::Plain, Type::I64).pointer(Space::Global)
    }

    /// Makes all that the function does with shared memory happen in the slab.
    fn redirect(&self, places: &Places, window: SharedId, bounds: &Bounds) {
        let builder = self.builder;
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
            start: self.pointer_in(offset_of!(Loan, slab)),
            window: builder.emit(Op::Shared(window), &[], Type::pointer(Space::Shared)),
            bounds,
        };
        for (block, body) in bodies {
            builder.switch_to(block);
            for value in body {
                let instruction = builder.function().values[value].clone();
                match slab.replace(&instruction, places) {
                    Some(new) => replacements[value] = new.value.into(),
                    None => builder.append(value),
                }
            }
        }
        builder.function_mut().replace(&replacements);
    }

    /// There are as many slabs as blocks can be resident, so this waits only for a preempted block.
    fn borrow(&self) {
        let builder = self.builder;
        builder.when(thread_in_block(builder).eq(0), || {
            let header = builder.query(Query::Import(SLABS)).pointer(Space::Global);
            let count = header.offset(offset_of!(Header, count) as i64);
            let count = count.load(AccessKind::ReadOnly, Type::I32);
            let (attempts, one) =
                (header.offset(offset_of!(Header, attempts) as i64), builder.i32(1));
            let flags = header.offset(size_of::<Header>() as i64);
            let first = (flags.index(count * 4).address() + (BYTES - 1)) & -i64::from(BYTES);
            builder.repeat(|done| {
                let attempt = attempts.atomic(AtomicOp::Add, Ordering::Relaxed, Scope::Device, one);
                let index = attempt.binary(IntegerOp::Rem(Sign::Unsigned), count);
                let (slab, flag) = (first + index.low(64) * BYTES, flags.index(index * 4));
                self.field(offset_of!(Loan, slab)).store(AccessKind::Plain, slab);
                self.field(offset_of!(Loan, flag)).store(AccessKind::Plain, flag.address());
                let taken = flag.atomic(AtomicOp::Exchange, Ordering::Acquire, Scope::Device, one);
                builder.jump_if(taken.eq(0), done);
            });
            let running = self.field(offset_of!(Loan, running_threads));
            running.store(AccessKind::Plain, block_threads(builder));
        });
        builder.synchronise(Scope::Block);
    }

    /// The release keeps this block's writes from reaching memory after those of the next borrower.
    fn give_back_at_returns(&self) {
        let builder = self.builder;
        for block in builder.blocks() {
            if !matches!(builder.function().blocks[block].terminator, Terminator::Return(_)) {
                continue;
            }
            builder.switch_to(block);
            let (running, minus_one) =
                (self.field(offset_of!(Loan, running_threads)), builder.i32(u32::MAX));
            let before =
                running.atomic(AtomicOp::Add, Ordering::AcquireRelease, Scope::Block, minus_one);
            builder.when(before.eq(1), || {
                let release = AccessKind::Atomic(Ordering::Release, Scope::Device);
                self.pointer_in(offset_of!(Loan, flag)).store(release, builder.i32(0));
            });
            builder.terminate(Terminator::Return(Vec::new()), block);
        }
    }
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
    let Instruction { op, operands, ty } = address.builder.function().values[address.value].clone();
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
