//! Decides whether two warps may share a 64-lane wave.
//!
//! Two warps in one wave have one program counter, so if one waits for the other, it waits for
//! ever. In a kernel where that may happen, each warp gets a wave of its own. The driver launches
//! blocks that are twice as wide, the upper half of each wave ends at once, and this pass renumbers
//! the threads.

use super::{reconvergence, spin_loops};
use crate::ir::*;

const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];

pub fn run(program: &mut Program) {
    let counts_barriers =
        |it: &Function| it.kernel.as_ref().is_some_and(|it| it.epilogue.is_some());
    program.one_warp_per_wave = program.target.is_wave64
        && (program.functions.values().any(counts_barriers)
            || spin_loops::has_any(program)
            || reconvergence::warps_diverge_before_barriers(program));
    if !program.one_warp_per_wave {
        return;
    }
    for function in program.functions.values_mut() {
        let mut replacements = Replacements::new();
        Builder::edit(function, |builder| {
            builder.blocks().for_each(|block| renumber(builder, block, &mut replacements));
            if builder.function().kernel.is_some() {
                end_spare_lanes(builder);
            }
        });
        function.replace(&replacements);
    }
}

/// The block's size as the program asked for it, this lane's thread number in such a block, and
/// whether this lane runs a thread at all.
fn thread(builder: &Builder) -> ([Expr<'_>; 3], Expr<'_>, Expr<'_>) {
    let [x, y, z] = AXES.map(|axis| builder.query(Query::Thread(axis)));
    let [width, height, depth] = AXES.map(|axis| builder.query(Query::BlockSize(axis)));
    let launched = (z * height + y) * width + x;
    let number = (launched >> 6) << 5 | launched & 31;
    let is_used = (launched & 32).eq(0) & number.below((width >> 1) * height * depth);
    ([width >> 1, height, depth], number, is_used)
}

fn renumber(builder: &Builder, block: Block, replacements: &mut Replacements) {
    let old = builder.reopen(block);
    for value in old.body {
        builder.append(value);
        let op = builder.function().values[value].op.clone();
        let new = match op {
            Op::Query(Query::BlockSize(axis)) => thread(builder).0[axis as usize],
            Op::Query(Query::Thread(axis)) => {
                let (sizes, number, _) = thread(builder);
                let divide = |it: Expr<'_>, size| {
                    builder.expr(it.value).binary(IntegerOp::Div(Sign::Unsigned), size)
                };
                let above =
                    sizes[..axis as usize].iter().fold(number, |it, &size| divide(it, size));
                above.binary(IntegerOp::Rem(Sign::Unsigned), sizes[axis as usize])
            }
            _ => continue,
        };
        replacements[value] = new.value.into();
    }
    builder.terminate(old.terminator, block);
}

fn end_spare_lanes(builder: &Builder) {
    let old = builder.reopen(Function::ENTRY);
    let rest = builder.function_mut().blocks.push(old);
    builder.function_mut().rename_edges(Function::ENTRY, rest, None);
    builder.jump_if(thread(builder).2, rest);
    builder.leave(Terminator::Return(Vec::new()));
}
