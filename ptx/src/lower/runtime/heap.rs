//! The device's `malloc` and `free`, on a bitmap with one bit for each granule of the heap.
//!
//! An allocation that fits in one word of the bitmap is claimed with one atomic, from the bottom of
//! the heap. A larger one takes whole words from the top, under a lock. Each starts with a header
//! that holds its length.

use std::mem::offset_of;

use abi::{Address, runtime::Heap};

use super::{DEVICE, field};
use crate::ir::*;

/// The size of the header. It holds the number of granules, and keeps the alignment that `malloc`
/// promises.
const HEADER_BYTES: u32 = 16;
/// A search that passes this many full words moves the hint on.
const LONG_SEARCH: u32 = 8;

#[derive(Clone, Copy)]
struct Bitmap<'a> {
    builder: &'a Builder,
    words: Expr<'a>,
}

impl<'a> Bitmap<'a> {
    fn new(builder: &'a Builder) -> Self {
        let words = field(builder, Address::Heap, offset_of!(Heap, words));
        Self { builder, words: words.load(AccessKind::ReadOnly, Type::I32) }
    }

    fn word(self, index: Expr<'a>) -> Expr<'a> {
        field(self.builder, Address::Heap, size_of::<Heap>()).index(index.low(64) * 4)
    }

    fn hint(self) -> Expr<'a> {
        field(self.builder, Address::Heap, offset_of!(Heap, hint))
    }

    fn granules(self) -> Expr<'a> {
        self.word(self.words)
    }

    fn claim(self, index: Expr<'a>, expected: Expr<'a>, bits: Expr<'a>) -> Expr<'a> {
        self.word(index)
            .compare_exchange(Ordering::Acquire, Scope::Device, expected, bits)
            .eq(expected)
    }

    /// Gives back whole words.
    fn release(self, first: Expr<'a>, count: Expr<'a>) {
        self.builder.fence(Ordering::Release, Scope::Device);
        self.builder
            .count_to(count, |step, _| self.word(first + step).store(DEVICE, self.builder.i32(0)));
    }

    /// Claims a run of at most 32 granules, and sets `found` to the first of them.
    fn claim_bits(self, count: Expr<'a>, found: Register) {
        let builder = self.builder;
        let hint = self.hint().load(DEVICE, Type::I32);
        builder.count_to(self.words, |step, done| {
            // Lanes start at different words, so that they do not all contend for one.
            let index = (hint + step + builder.query(Query::Lane))
                .binary(IntegerOp::Rem(Sign::Unsigned), self.words);
            builder.repeat(|next| {
                let bits = self.word(index).load(DEVICE, Type::I32);
                let starts = runs(!bits, count);
                builder.jump_if(starts.eq(0), next);
                let bit = starts.unary(IntegerOp::TrailingZeros);
                builder.when(self.claim(index, bits, bits | (ones(count) << bit)), || {
                    builder.when(step.at_least(LONG_SEARCH), || {
                        self.hint().store(DEVICE, hint + step)
                    });
                    builder.set(found, index.low(64) * 32 + bit.low(64));
                    builder.leave(Terminator::Jump(done));
                });
            });
        });
    }

    /// Sets `found` to the first granule of some whole words. Without the lock, two threads could
    /// keep breaking each other's runs.
    fn claim_words(self, count: Expr<'a>, found: Register) {
        let builder = self.builder;
        let lock = field(builder, Address::Heap, offset_of!(Heap, lock));
        builder.repeat(|done| {
            let held =
                lock.atomic(AtomicOp::Exchange, Ordering::Acquire, Scope::Device, builder.i32(1));
            // The holder unlocks inside the loop. After it, it would wait for the lanes that spin.
            builder.when(held.eq(0), || {
                self.claim_run(count, found);
                lock.store(AccessKind::Atomic(Ordering::Release, Scope::Device), builder.i32(0));
            });
            builder.reconverge();
            builder.jump_if(held.eq(0), done);
            builder.emit(Op::Sleep, &[], Type::VOID);
        });
    }

    fn claim_run(self, count: Expr<'a>, found: Register) {
        let (builder, zero) = (self.builder, self.builder.i32(0));
        let run = builder.variable(zero);
        builder.count_to(self.words, |step, done| {
            let index = self.words - step - 1;
            builder.when(!self.claim(index, zero, !zero), || {
                self.release(index + 1, builder.get(run));
                builder.set(run, !zero);
            });
            builder.set(run, builder.get(run) + 1);
            builder.when(builder.get(run).eq(count), || {
                builder.set(found, index.low(64) * 32);
                builder.set(run, zero);
                builder.leave(Terminator::Jump(done));
            });
        });
        self.release(zero, builder.get(run));
    }
}

/// A word with its lowest `count` bits set, for a count from 1 to 32.
fn ones(count: Expr) -> Expr {
    count.literal(-1) >> (count.literal(32) - count)
}

/// The positions at which `count` set bits begin.
fn runs<'a>(bits: Expr<'a>, count: Expr<'a>) -> Expr<'a> {
    let extend = |(starts, length): (Expr<'a>, Expr<'a>), _| {
        let more = length.min(Sign::Unsigned, count - length);
        (starts & (starts >> more), length + more)
    };
    (0..5).fold((bits, count.literal(1)), extend).0
}

pub fn allocate<'a>(builder: &'a Builder, inputs: &[Expr<'a>]) -> Vec<Expr<'a>> {
    let bitmap = Bitmap::new(builder);
    let granule_shift = Heap::GRANULE_BYTES.ilog2();
    let padded = inputs[0]
        .binary(IntegerOp::SaturatingAdd(Sign::Unsigned), HEADER_BYTES + Heap::GRANULE_BYTES - 1);
    let granules = padded >> granule_shift;
    let words = (granules + 31) >> 5;

    let found = builder.variable(granules.literal(-1));
    builder.when(words.eq(1), || bitmap.claim_bits(granules.low(32), found));
    builder.when(words.ne(1) & bitmap.words.low(64).at_least(words), || {
        bitmap.claim_words(words.low(32), found)
    });

    let address = builder.variable(granules.literal(0));
    builder.when(builder.get(found).ne(-1), || {
        let header = bitmap.granules().index(builder.get(found) << granule_shift);
        header.store(AccessKind::Plain, granules);
        builder.set(address, header.address() + HEADER_BYTES);
    });
    vec![builder.get(address)]
}

pub fn free<'a>(builder: &'a Builder, inputs: &[Expr<'a>]) -> Vec<Expr<'a>> {
    let bitmap = Bitmap::new(builder);
    builder.when(inputs[0].ne(0), || {
        let header = (inputs[0] - HEADER_BYTES).pointer(Space::Global);
        let granules = header.load(AccessKind::Plain, Type::I64);
        let first = (header.address() - bitmap.granules().address()) >> Heap::GRANULE_BYTES.ilog2();
        let (index, words) = ((first >> 5).low(32), ((granules + 31) >> 5).low(32));
        builder.when(words.ne(1), || bitmap.release(index, words));
        builder.when(words.eq(1), || {
            let others = !(ones(granules.low(32)) << (first.low(32) & 31));
            bitmap.word(index).atomic(AtomicOp::And, Ordering::Release, Scope::Device, others);
            bitmap.hint().atomic(
                AtomicOp::Min(Sign::Unsigned),
                Ordering::Relaxed,
                Scope::Device,
                index,
            );
        });
    });
    vec![]
}
