//! The passes over the IR, and the order in which they run. `docs/compiler.md` describes each.

mod analyses;
mod convergence;
mod copies;
mod matrix;
mod optimisation;
mod restructure;
mod slabs;
mod stack_allocation;
mod stack_checks;
mod thread_variables;

use self::{
    convergence::{barriers, exits, suspension, waits},
    optimisation::{
        addresses, arguments, atomics, butterflies, dead_code, materialise, nesting, pointers,
        shared_barriers, ssa, staging, subnormals,
    },
};
use crate::ir::{self, Function, Program};

#[derive(Clone, Copy)]
pub enum Pass {
    /// Changes each function on its own.
    Local(fn(&mut Function)),
    /// Needs the whole program.
    Global(fn(&mut Program)),
}

impl Pass {
    pub fn run(self, program: &mut Program) {
        match self {
            Self::Local(pass) => program.functions.values_mut().for_each(pass),
            Self::Global(pass) => pass(program),
        }
    }
}

/// All passes in order, each under the name of its section in `docs/compiler.md`.
pub fn pipeline() -> [(&'static str, Pass); 24] {
    use Pass::{Global, Local};
    [
        ("Thread variables", Global(thread_variables::run)),
        ("Stack checks", Global(stack_checks::run)),
        ("SSA", Local(ssa::run)),
        ("Dead code", Local(dead_code::run)),
        ("Copies", Global(copies::run)),
        ("Pointers", Local(pointers::run)),
        ("Atomics", Global(atomics::run)),
        ("Subnormals", Global(subnormals::run)),
        ("Dead code", Local(dead_code::run)),
        ("Barriers", Global(barriers::run)),
        ("Yields", Global(waits::mark_yields)),
        ("Matrices", Global(matrix::run)),
        ("Addresses", Global(addresses::run)),
        ("Staging", Local(staging::run)),
        ("Materialise", Local(materialise::run)),
        ("Gathers", Global(waits::mark_gathers)),
        ("Suspension", Global(suspension::run)),
        ("Exits", Global(exits::run)),
        ("Stack allocation", Local(stack_allocation::run)),
        ("Slabs", Global(slabs::run)),
        ("Shared barriers", Local(shared_barriers::run)),
        ("Butterflies", Local(butterflies::run)),
        ("Arguments", Local(arguments::run)),
        ("Nesting", Local(nesting::run)),
    ]
}

/// Runs all passes. The back end verifies their result. Debug builds and unit tests also verify the
/// IR after each pass, to name the one that broke it.
pub fn run(program: &mut Program) {
    check(program, "lowering");
    for (name, pass) in pipeline() {
        pass.run(program);
        check(program, name);
    }
}

fn check(program: &Program, after: &str) {
    if cfg!(any(test, debug_assertions))
        && let Err(violation) = ir::verify(program)
    {
        panic!("invalid IR after {after}: {violation}\n{program}");
    }
}
