//! The functions of the device runtime by name: their signatures, and the code that a call becomes.

use abi::{Address, runtime::Failure};

use super::{Unit, fail, grid, heap, print};
use crate::ir::*;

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
