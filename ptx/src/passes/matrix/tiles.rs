//! Expands the matrix operations that lowering leaves abstract: `tile`, `relayout` and
//! `load_matrix`.
//!
//! AMD's WMMA computes 16x16 results, which is two of NVIDIA's 16x8 tiles if they share their A. So
//! each tile first looks for such a neighbour in its block. A factor that comes straight from
//! `ldmatrix` is loaded again in AMD's layout, which is cheaper than shuffling it.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    ir::*,
    lower::{cores, load_8x8},
    target::Cores,
};

pub fn run(program: &mut Program) {
    let cores = program.target.cores;
    for function in program.functions.values_mut() {
        let mut replacements = Replacements::new();
        for block in function.blocks.keys() {
            let is_ours = |&it: &Value| {
                matches!(function.values[it].op, Op::Tile(_) | Op::Relayout(_) | Op::LoadMatrix(_))
            };
            if function.blocks[block].body.iter().any(is_ours) {
                let firsts = pair(function, block);
                Builder::edit(function, |builder| {
                    expand(builder, block, cores, &firsts, &mut replacements)
                });
            }
        }
        function.replace(&replacements);
    }
}

/// Reorders a block so that each tile that has a neighbour comes just before it. Returns the first
/// tile of each pair.
fn pair(function: &mut Function, block: Block) -> FxHashSet<Value> {
    let mut body = std::mem::take(&mut function.blocks[block].body);
    let (mut firsts, mut paired, mut index) = (FxHashSet::default(), FxHashSet::default(), 0);
    while let Some(&value) = body.get(index) {
        let is_single =
            matches!(function.values[value].op, Op::Tile(_)) && !paired.contains(&value);
        match is_single.then(|| neighbour(function, &body[index..], &paired)).flatten() {
            Some((distance, delayed)) => {
                let (second, span) = (body[index + distance], &mut body[index..=index + distance]);
                let rank = |it: &Value| {
                    [*it == value, *it == second, delayed.contains(it)].iter().position(|&is| is)
                };
                span.sort_by_key(rank);
                firsts.insert(value);
                paired.extend([value, second]);
            }
            None => index += 1,
        }
    }
    function.blocks[block].body = body;
    firsts
}

/// Finds a neighbour for the tile at the start of `body`. Returns its distance, and the
/// instructions between the two that depend on the first tile and so must move behind both.
fn neighbour(
    function: &Function,
    body: &[Value],
    paired: &FxHashSet<Value>,
) -> Option<(usize, FxHashSet<Value>)> {
    let shared = |tile: &Instruction| -> Vec<_> {
        let words =
            function.values[tile.operands[1]].operands.iter().map(|&it| function.without_casts(it));
        words.map(|word| function.constant(word).ok_or(word)).collect()
    };
    let first = &function.values[body[0]];
    let mut delayed = FxHashSet::from_iter([body[0]]);
    for (distance, &value) in body.iter().enumerate().skip(1) {
        let instruction = &function.values[value];
        if instruction.operands.iter().any(|it| delayed.contains(it)) {
            if instruction.op.has_effect()
                || matches!(instruction.op, Op::Load(_) | Op::LoadMatrix(_))
                || paired.contains(&value)
            {
                return None;
            }
            delayed.insert(value);
        } else if instruction.op == first.op
            && !paired.contains(&value)
            && shared(instruction) == shared(first)
        {
            return Some((distance, delayed));
        }
    }
    None
}

fn expand(
    builder: &Builder,
    block: Block,
    cores: Cores,
    firsts: &FxHashSet<Value>,
    replacements: &mut Replacements,
) {
    let old = builder.reopen(block);
    let operand =
        |value: Value, index: usize| builder.expr(builder.function().values[value].operands[index]);
    // The 8x8 matrices that have been loaded since the last instruction that could have changed
    // memory.
    let mut fresh = FxHashMap::default();
    let mut values = old.body.into_iter();
    while let Some(value) = values.next() {
        let op = builder.function().values[value].op.clone();
        match op {
            Op::LoadMatrix(index) => {
                fresh.insert(value, (operand(value, 0), index));
                replacements[value] = load_8x8(operand(value, 0), index).value.into();
            }
            Op::Relayout(direction) => {
                replacements[value] = cores::relayout(operand(value, 0), direction).value.into()
            }
            Op::Tile(factors) => {
                let second = firsts.contains(&value).then(|| values.next()).flatten();
                let tiles: Vec<_> = [value].into_iter().chain(second).collect();
                let own: Vec<_> =
                    tiles.iter().map(|&it| [operand(it, 0), operand(it, 2)]).collect();
                let sources = |words: [(Expr, usize); 4]| {
                    let function = builder.function();
                    let [a, b, c, d] = words.map(|(vector, index)| {
                        let Instruction { op, operands, .. } = &function.values[vector.value];
                        let word = operands.get(index).filter(|_| *op == Op::Vector)?;
                        fresh.get(&function.without_casts(*word)).copied()
                    });
                    Some([a?, b?, c?, d?])
                };
                let (a, b) = (operand(value, 1), [own[0][1], own[own.len() - 1][1]]);
                let sources =
                    [[0, 1, 2, 3].map(|it| (a, it)), [0, 1, 2, 3].map(|it| (b[it % 2], it / 2))]
                        .map(sources);
                for (tile, sums) in
                    tiles.into_iter().zip(cores::wmma(cores, factors, a, &own, sources))
                {
                    replacements[tile] = sums.value.into();
                }
            }
            _ => {
                if op.has_effect() {
                    fresh.clear();
                }
                builder.append(value);
            }
        }
    }
    builder.terminate(old.terminator, block);
}
