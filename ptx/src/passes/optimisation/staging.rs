//! Starts the loads of a tile together, in a kernel that multiplies matrices.
//!
//! Such a kernel is short of registers, so LLVM's scheduler tends to store each value to shared memory before it
//! loads the next. But while a tile is staged, the registers of the products are free.

use rustc_hash::FxHashSet;

use crate::ir::{AccessKind::*, *};

/// The most bits that each lane has in flight.
const BITS_IN_A_BATCH: u32 = 48 * 32;

pub fn run(function: &mut Function) {
    if !function.has(Op::is_product) {
        return;
    }
    for block in function.blocks.keys() {
        let (mut body, mut batch) = (Vec::new(), Batch::default());
        for value in std::mem::take(&mut function.blocks[block].body) {
            if !batch.take(function, value) {
                std::mem::take(&mut batch).finish(function, &mut body);
                body.extend((!batch.take(function, value)).then_some(value));
            }
        }
        batch.finish(function, &mut body);
        function.blocks[block].body = body;
    }
}

/// A run of loads from global memory, arithmetic, and stores to shared memory.
#[derive(Default)]
struct Batch {
    all: Vec<Value>,
    /// The loaded values and all that follows from them.
    loaded: FxHashSet<Value>,
    bits: u32,
}

impl Batch {
    /// Adds an instruction, unless it must come after the batch.
    fn take(&mut self, function: &Function, value: Value) -> bool {
        let Instruction { op, operands, ty } = &function.values[value];
        let space = || function.ty(operands[0]).space();
        let needs_load = operands.iter().any(|&it| self.loaded.contains(&it));
        let is_load = matches!(op, Op::Load(Access { kind: Plain | ReadOnly | Copy, .. }));
        let fits = match op {
            Op::Store(Access { kind: Plain, .. }) => space() == Some(Space::Shared),
            _ if is_load => {
                space() == Some(Space::Global)
                    && !needs_load
                    && self.bits + ty.total_bits() <= BITS_IN_A_BATCH
            }
            _ => op.is_lanewise(),
        };
        if fits {
            self.all.push(value);
            self.loaded.extend((is_load || needs_load).then_some(value));
            self.bits += if is_load { ty.total_bits() } else { 0 };
        }
        fits
    }

    /// Appends the loads with their addresses, a scheduling barrier, and the rest.
    fn finish(self, function: &mut Function, body: &mut Vec<Value>) {
        let count = |test: fn(&Op) -> bool| {
            self.all.iter().filter(|&&it| test(&function.values[it].op)).count()
        };
        if count(|op| matches!(op, Op::Load(_))) < 2 || count(|op| matches!(op, Op::Store(_))) == 0
        {
            return body.extend(self.all);
        }
        let mut early = FxHashSet::default();
        for &value in self.all.iter().rev() {
            let Instruction { op, operands, .. } = &function.values[value];
            if matches!(op, Op::Load(_)) || early.contains(&value) {
                early.extend(operands.iter().copied().chain([value]));
            }
        }
        let (first, rest): (Vec<_>, Vec<_>) = self.all.iter().partition(|&it| early.contains(it));
        body.extend(
            first.into_iter().chain([function.create(Op::KeepOrder, &[], Type::VOID)]).chain(rest),
        );
    }
}
