//! The passes over the IR, and the order in which they run. `docs/compiler.md` describes each.

mod analyses;
mod convergence;
mod matrix;
mod optimisation;

use self::{
    convergence::{exits, reconvergence, spin_loops, wave_sharing},
    matrix::{accumulators, shuffle_offsets, tiles},
    optimisation::{
        arguments, butterflies, dead_code, float_atomics, materialise, pointers, ssa, subnormals,
    },
};
use crate::ir::{self, Function, Program};

type Pass = (&'static str, fn(&mut Program));

/// All passes in order, each under the name of its section in `docs/compiler.md`.
pub fn pipeline() -> [Pass; 16] {
    [
        ("Exits", exits::run),
        ("SSA", |program| each_function(program, ssa::run)),
        ("Dead code", |program| each_function(program, dead_code::run)),
        ("Accumulators", |program| each_function(program, accumulators::run)),
        ("Tiles", tiles::run),
        ("Shuffle offsets", |program| each_function(program, shuffle_offsets::run)),
        ("Wave sharing", wave_sharing::run),
        ("Reconvergence", reconvergence::run),
        ("Spin loops", spin_loops::run),
        ("Butterflies", |program| each_function(program, butterflies::run)),
        ("Pointers", |program| each_function(program, pointers::run)),
        ("Float atomics", float_atomics::run),
        ("Subnormals", subnormals::run),
        ("Dead code", |program| each_function(program, dead_code::run)),
        ("Materialise", |program| each_function(program, materialise::run)),
        ("Arguments", |program| each_function(program, arguments::run)),
    ]
}

/// Runs all passes. The back end verifies their result. Debug builds and unit tests also verify the
/// IR after each pass, to name the one that broke it.
pub fn run(program: &mut Program) {
    check(program, "lowering");
    for (name, pass) in pipeline() {
        pass(program);
        check(program, name);
    }
}

fn each_function(program: &mut Program, pass: fn(&mut Function)) {
    program.functions.values_mut().for_each(pass);
}

fn check(program: &Program, after: &str) {
    if cfg!(any(test, debug_assertions))
        && let Err(violation) = ir::verify(program)
    {
        panic!("invalid IR after {after}: {violation}\n{program}");
    }
}
