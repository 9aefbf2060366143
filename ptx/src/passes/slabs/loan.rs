//! Lends a block its slab. The block's first thread borrows one, and the last thread to end gives it back.

use std::mem::offset_of;

use abi::{
    slabs::{BYTES, Header},
    symbols::SLABS,
};

use crate::{
    ir::*,
    lower::{block_threads, thread_in_block},
};

/// What a block keeps in LDS about its slab.
#[repr(C)]
struct Loan {
    slab: u64,
    /// The address of the word that says that the slab is taken.
    flag: u64,
    running_threads: u32,
}

pub const LAYOUT: Layout =
    Layout { size: size_of::<Loan>() as u64, alignment: align_of::<Loan>() as u32 };

/// Writes the code of one function for a block that borrows a slab.
pub struct Borrower<'a> {
    pub builder: &'a Builder,
    pub loan: SharedId,
}

impl<'a> Borrower<'a> {
    fn field(&self, offset: usize) -> Expr<'a> {
        let loan = self.builder.emit(Op::Shared(self.loan), &[], Type::pointer(Space::Shared));
        loan.offset(offset as i64)
    }

    fn pointer_in(&self, offset: usize) -> Expr<'a> {
        self.field(offset).load(AccessKind::Plain, Type::I64).pointer(Space::Global)
    }

    /// A global pointer to the slab.
    pub fn slab(&self) -> Expr<'a> {
        self.pointer_in(offset_of!(Loan, slab))
    }

    /// There are as many slabs as blocks can be resident, so this waits only for a preempted block.
    pub fn borrow(&self) {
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
    pub fn give_back_at_returns(&self) {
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
