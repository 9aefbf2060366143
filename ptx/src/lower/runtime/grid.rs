//! The grid-wide barrier of a cooperative launch, for programs that call the device runtime for it.

use std::mem::offset_of;

use abi::runtime::GridBarrier;

use crate::{
    ir::*,
    lower::{Unit, barrier::synchronise_block, special::thread_in_block},
};

/// The arrivals of all blocks add up to this, so the last one flips the counter's top bit.
const PHASE_BIT: u32 = 1 << 31;

/// The handle is the barrier's address. It shares the counter with `cooperative_groups`' own code.
pub fn synchronise(unit: &Unit, handle: Expr) {
    let builder = handle.builder;
    let arrivals = handle.pointer(Space::Global).offset(offset_of!(GridBarrier, arrivals) as i64);
    let along =
        |query: fn(Axis) -> Query| [Axis::X, Axis::Y, Axis::Z].map(|it| builder.query(query(it)));
    let ([x, y, z], [width, height, depth]) = (along(Query::Block), along(Query::GridSize));
    synchronise_block(unit, builder);
    builder.when(thread_in_block(builder).eq(0), || {
        let others = width * height * depth - 1;
        let share = (x | y | z).eq(0).select(builder.i32(PHASE_BIT) - others, 1);
        let before = arrivals.atomic(AtomicOp::Add, Ordering::Release, Scope::Device, share);
        builder.repeat(|done| {
            let now =
                arrivals.load(AccessKind::Atomic(Ordering::Acquire, Scope::Device), Type::I32);
            builder.jump_if(((now ^ before) & builder.i32(PHASE_BIT)).ne(0), done);
            builder.emit(Op::Sleep, &[], Type::VOID);
        });
    });
    synchronise_block(unit, builder);
}
