//! The passes over the IR, and the order in which they run. `docs/compiler.md` describes each.

mod analyses;
mod convergence;
mod matrix;
mod optimisation;

use ptx_parser::Diagnostic;

use self::{
    convergence::{exits, reconvergence, spin_loops, wave_sharing},
    matrix::{accumulators, shuffle_offsets, tiles},
    optimisation::{
        arguments, butterflies, dead_code, float_atomics, materialise, nesting, pointers, ssa,
        subnormals,
    },
};
use crate::ir::{self, Function, Program};

#[derive(Clone, Copy)]
pub enum Pass {
    /// Changes each function on its own.
    Local(fn(&mut Function)),
    /// Needs the whole program.
    Global(fn(&mut Program)),
    /// Needs the whole program, and may refuse it. [`may_refuse`] must know of each such pass.
    Fallible(fn(&mut Program) -> Result<(), Diagnostic>),
}

impl Pass {
    pub fn run(self, program: &mut Program) -> Result<(), Diagnostic> {
        match self {
            Self::Local(pass) => program.functions.values_mut().for_each(pass),
            Self::Global(pass) => pass(program),
            Self::Fallible(pass) => pass(program)?,
        }
        Ok(())
    }
}

/// All passes in order, each under the name of its section in `docs/compiler.md`.
pub fn pipeline() -> [(&'static str, Pass); 17] {
    use Pass::{Fallible, Global, Local};
    [
        ("Exits", Global(exits::run)),
        ("SSA", Local(ssa::run)),
        ("Dead code", Local(dead_code::run)),
        ("Accumulators", Local(accumulators::run)),
        ("Tiles", Global(tiles::run)),
        ("Shuffle offsets", Local(shuffle_offsets::run)),
        ("Wave sharing", Global(wave_sharing::run)),
        ("Reconvergence", Global(reconvergence::run)),
        ("Spin loops", Fallible(spin_loops::run)),
        ("Butterflies", Local(butterflies::run)),
        ("Pointers", Local(pointers::run)),
        ("Float atomics", Global(float_atomics::run)),
        ("Subnormals", Global(subnormals::run)),
        ("Dead code", Local(dead_code::run)),
        ("Materialise", Local(materialise::run)),
        ("Arguments", Local(arguments::run)),
        ("Nesting", Local(nesting::run)),
    ]
}

/// Runs all passes. The back end verifies their result. Debug builds and unit tests also verify the
/// IR after each pass, to name the one that broke it.
pub fn run(program: &mut Program) -> Result<(), Diagnostic> {
    check(program, "lowering");
    for (name, pass) in pipeline() {
        pass.run(program)?;
        check(program, name);
    }
    Ok(())
}

/// Whether a pass might refuse a program that has only been lowered. This is much cheaper than
/// running the passes, and is false for nearly every kernel.
pub fn may_refuse(program: &Program) -> bool {
    spin_loops::may_refuse(program)
}

fn check(program: &Program, after: &str) {
    if cfg!(any(test, debug_assertions))
        && let Err(violation) = ir::verify(program)
    {
        panic!("invalid IR after {after}: {violation}\n{program}");
    }
}
