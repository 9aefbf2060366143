//! The device runtime: the functions that CUDA provides to every kernel, such as `vprintf` and
//! `malloc`, and the code by which a thread reports a failure.
//!
//! They are written in the IR, and work on buffers of the driver's, which `abi::runtime` describes.

mod grid;
mod heap;
mod print;

use std::mem::offset_of;

use abi::{
    Address,
    runtime::{Control, Failure, Mailbox},
};

use super::Unit;
use crate::ir::*;

const DEVICE: AccessKind = AccessKind::Atomic(Ordering::Relaxed, Scope::Device);
const SYSTEM: AccessKind = AccessKind::Atomic(Ordering::Relaxed, Scope::System);

/// A pointer into one of the driver's buffers.
fn field(builder: &Builder, buffer: Address, offset: usize) -> Expr<'_> {
    builder.import(buffer).offset(offset as i64)
}

/// Calls the runtime's function of this name, if it has one with such a signature.
pub fn call<'a>(
    unit: &Unit,
    builder: &'a Builder,
    name: &str,
    signature: &Signature,
    arguments: &[Expr<'a>],
) -> Option<Vec<Expr<'a>>> {
    const I32: Type = Type::I32;
    const I64: Type = Type::I64;
    Some(match (name, &signature.parameters[..], &signature.results[..]) {
        ("vprintf", [I64, I64], [I32]) => vec![print::print(unit, arguments[0], arguments[1], 0)],
        ("__assertfail", [I64, I64, I32, I64, I64], []) => {
            print::print_assertion(unit, builder, &arguments[..4]);
            fail(unit, builder, Failure::Assertion);
            vec![]
        }
        ("malloc", [I64], [I64]) => {
            unit.call_helper(builder, "runtime.malloc", arguments, heap::allocate)
        }
        ("free", [I64], []) => unit.call_helper(builder, "runtime.free", arguments, heap::free),
        ("cudaCGGetIntrinsicHandle", [I32], [I64]) => {
            vec![builder.import(Address::GridBarrier).address()]
        }
        ("cudaCGSynchronize" | "cudaCGSynchronizeGrid", [I64, I32], [I32]) => {
            builder.when(arguments[0].eq(0), || fail(unit, builder, Failure::Trap));
            unit.call_helper(builder, "runtime.grid_barrier", &arguments[..1], grid::synchronise)
        }
        _ => return None,
    })
}

/// Reports a failure to the driver, and ends the thread. A hardware trap would make HIP abort the
/// process.
pub fn fail(unit: &Unit, builder: &Builder, failure: Failure) {
    unit.can_fail.set(true);
    let code = builder.i32(failure as u32);
    field(builder, Address::Control, offset_of!(Control, failure)).store(DEVICE, code);
    field(builder, Address::Mailbox, offset_of!(Mailbox, failure)).store(SYSTEM, code);
    builder.leave(Terminator::Exit);
}

/// Whether any thread of the context has failed.
pub fn has_failed(builder: &Builder, access: AccessKind) -> Expr<'_> {
    field(builder, Address::Control, offset_of!(Control, failure)).load(access, Type::I32).ne(0)
}
