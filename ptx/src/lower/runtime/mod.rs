//! The device runtime: the functions that CUDA provides to every kernel, such as `vprintf` and
//! `malloc`, and the code by which a thread reports a failure.
//!
//! They are written in the IR, and work on buffers of the driver's, which `abi::runtime` describes.

mod functions;
mod grid;
mod heap;
mod print;

use std::mem::offset_of;

use abi::{
    Address,
    runtime::{Control, Failure, Mailbox},
};

pub use self::functions::call;
use super::Unit;
use crate::ir::*;

const DEVICE: AccessKind = AccessKind::Atomic(Ordering::Relaxed, Scope::Device);
const SYSTEM: AccessKind = AccessKind::Atomic(Ordering::Relaxed, Scope::System);

/// A pointer into one of the driver's buffers.
fn field(builder: &Builder, buffer: Address, offset: usize) -> Expr<'_> {
    builder.import(buffer).offset(offset as i64)
}

/// Reports a failure to the driver, and ends the thread. A hardware trap would make HIP abort the
/// process.
pub fn fail(unit: &Unit, builder: &Builder, failure: Failure) {
    unit.can_fail.set(true);
    builder.end_with_shared(failure as u32, || {
        let code = builder.i32(failure as u32);
        field(builder, Address::Control, offset_of!(Control, failure)).store(DEVICE, code);
        field(builder, Address::Mailbox, offset_of!(Mailbox, failure)).store(SYSTEM, code);
        builder.leave(Terminator::Exit);
    });
}

/// Whether any thread of the context has failed.
pub fn has_failed(builder: &Builder, access: AccessKind) -> Expr<'_> {
    field(builder, Address::Control, offset_of!(Control, failure)).load(access, Type::I32).ne(0)
}
