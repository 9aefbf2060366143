//! The matrix pass: runs NVIDIA's matrix instructions on AMD's matrix cores, with few shuffles.
//!
//! The two vendors spread a matrix over the lanes in different layouts. This pass takes a layout to be a
//! property of values, and converts only where the program depends on NVIDIA's:
//!
//! 1. `tiles` puts the products side by side that one instruction can compute.
//! 2. `survey` and `whole` find out where lanes are together, so that one can work for another.
//! 3. `origins` finds the values that are as cheap in one layout as in another.
//! 4. `assignment` chooses a layout for the rest.
//! 5. `rewrite` emits the result, with the help of `cores`, `fetch`, `reload` and `editor`.
//! 6. `order` arranges it for few live registers.

mod assignment;
mod blocks;
mod cores;
mod distances;
mod editor;
mod fetch;
mod lane_map;
mod order;
mod origins;
mod reload;
mod rewrite;
mod survey;
mod tiles;
mod whole;

use abi::BlockSize;

use self::{
    editor::Editor, fetch::Fetcher, origins::Origins, rewrite::Rewriter, survey::Survey,
    tiles::Product, whole::is_matrix_instruction,
};
use crate::{
    Target,
    ir::*,
    lower,
    passes::analyses::{divergence::Context, events::Summaries},
    target::Cores,
};

pub fn run(program: &mut Program) {
    let ids: Vec<_> = program
        .functions
        .iter()
        .filter(|it| it.1.has(is_matrix_instruction))
        .map(|it| it.0)
        .collect();
    if ids.is_empty() {
        return;
    }
    let (summaries, context) = (Summaries::new(program), Context::new(program));
    let group =
        if let Cores::Mfma { .. } = program.target.cores { Group::Wave } else { Group::Warp };
    let is_regular = has_regular_blocks(program, if group == Group::Wave { 64 } else { 32 });
    for id in ids {
        let mut function = std::mem::take(&mut program.functions[id]);
        let survey =
            |function: &Function| Survey::new(function, &summaries, context, group, is_regular);
        blocks::prepare(&mut function, &summaries);
        call_portable_tiles(program, &survey(&function), &mut function);
        let products = tiles::find_products(&mut function, program.target.cores != Cores::RowDots);
        rewrite(&survey(&function), &mut function, &products, &program.target, group, is_regular);
        program.functions[id] = function;
    }
}

/// Whether blocks are [regular](abi::is_regular_block). Unless the kernel says, the code assumes that they
/// are, and the driver checks it at each launch.
fn has_regular_blocks(program: &mut Program, lanes: u32) -> bool {
    let mut blocks = program.functions.values().filter_map(|it| Some(it.kernel.as_ref()?.block));
    let is_possible = blocks.clone().all(|block| match block {
        BlockSize::Exactly(size) => abi::is_regular_block(size, lanes),
        other => other.max_threads() >= lanes && !program.is_cautious,
    });
    let is_assumed = is_possible && blocks.any(|it| !matches!(it, BlockSize::Exactly(_)));
    program.regular_blocks = is_assumed.then_some(lanes);
    is_possible
}

/// Replaces the tiles at which the cores may not have all the lanes that they need.
fn call_portable_tiles(program: &mut Program, survey: &Survey, function: &mut Function) {
    let mut replacements = Replacements::new();
    Builder::edit(function, |builder| {
        for &block in survey.flow.order.iter().filter(|&&it| !survey.whole.contains(it)) {
            builder.rebuild(block, |value| {
                let Instruction { op, operands, .. } = builder.instruction(value);
                builder.append(value);
                if let Op::Tile(kind) = op {
                    let (helper, results) =
                        (lower::portable_tile(program, kind), vec![Type::I32; kind.sums()]);
                    let arguments: Vec<_> = operands.iter().map(|&it| builder.expr(it)).collect();
                    replacements[value] =
                        builder.vector(&builder.call(helper, &arguments, &results)).value.into();
                }
            });
        }
    });
    function.replace(&replacements);
}

fn rewrite(
    survey: &Survey,
    function: &mut Function,
    products: &[Vec<Product>],
    target: &Target,
    group: Group,
    is_regular: bool,
) {
    let origins = Origins::new(function, survey, is_regular);
    let assignment =
        assignment::choose(function, survey, &origins, &Vec::from_iter(products.iter().flatten()));
    let block = function.kernel.as_ref().map(|it| it.block);
    let rows_are_waves = target.is_wave64
        && matches!(block, Some(BlockSize::Exactly([x, ..])) if x.is_multiple_of(64));
    Builder::edit(function, |builder| {
        let editor = Editor::new(builder, survey);
        let fetcher = Fetcher::new(&editor, &origins, rows_are_waves);
        let live = Rewriter::new(target, &fetcher, &assignment).run(products);
        editor.finish(&live, group);
    });
}
