//! Reads the operands and results of `tile` operations as pairs, and puts tiles side by side.
//!
//! The matrix cores compute 16x16 results, which is two of NVIDIA's 16x8 tiles if they share their A.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::survey::{Pair, pair_of};
use crate::ir::*;

/// A `tile` operation.
pub struct Product {
    pub value: Value,
    pub kind: Tile,
    pub sums: Vec<Pair>,
    pub rows: Vec<Pair>,
    pub columns: Vec<Value>,
    pub results: Vec<Pair>,
}

impl Product {
    fn read(function: &Function, value: Value, results: &[Value]) -> Self {
        let Instruction { op: Op::Tile(kind), operands, .. } = &function.values[value] else {
            unreachable!("only tiles have such results")
        };
        let (sums, factors) = operands.split_at(kind.sums());
        let (rows, columns) = factors.split_at(2 * usize::from(kind.depth));
        let by_rows = |words: &[Value]| {
            let (upper, lower) = words.split_at(words.len() / 2);
            upper.iter().zip(lower).map(|(&x, &y)| pair_of(function, [x, y])).collect()
        };
        Self {
            value,
            kind: *kind,
            sums: by_rows(sums),
            rows: rows.chunks(2).flat_map(by_rows).collect(),
            columns: columns.iter().map(|&it| function.without_casts(it)).collect(),
            results: by_rows(results),
        }
    }
}

/// The tiles that each product on the cores computes: one, or two if it `takes_couples`.
pub fn find_products(function: &mut Function, takes_couples: bool) -> Vec<Vec<Product>> {
    let (results, mut firsts) = (extract_results(function), EntitySet::new());
    for block in function.blocks.keys().filter(|_| takes_couples) {
        firsts.extend(couple(function, block));
    }
    let read = |(value, _)| Some(Product::read(function, value, results.get(&value)?));
    let mut tiles = function.instructions().filter_map(read);
    let next = || {
        let first = tiles.next()?;
        let second = firsts.contains(first.value).then(|| tiles.next()).flatten();
        Some([first].into_iter().chain(second).collect())
    };
    std::iter::from_fn(next).collect()
}

/// Gives each tile one instruction for each of its results, used or not, and returns those.
fn extract_results(function: &mut Function) -> FxHashMap<Value, Vec<Value>> {
    let mut replacements = Replacements::new();
    let mut results = FxHashMap::<Value, Vec<Value>>::default();
    for block in Flow::new(function).order {
        for value in std::mem::take(&mut function.blocks[block].body) {
            function.blocks[block].body.push(value);
            let Instruction { op, operands, ty } = &function.values[value];
            match *op {
                Op::Tile(_) => {
                    let count = ty.elements;
                    let extract = |index| function.create(Op::Extract(index), &[value], Type::I32);
                    let all: Vec<_> = (0..count).map(extract).collect();
                    function.blocks[block].body.extend(&all);
                    results.insert(value, all);
                }
                Op::Extract(index) if let Some(all) = results.get(&operands[0]) => {
                    replacements[value] = all[usize::from(index)].into();
                }
                _ => {}
            }
        }
    }
    function.replace(&replacements);
    results
}

/// Reorders a block so that each tile that has a neighbour comes just before it. Returns the first tile of each
/// such couple.
fn couple(function: &mut Function, block: Block) -> Vec<Value> {
    let mut body = std::mem::take(&mut function.blocks[block].body);
    let (mut firsts, mut coupled, mut index) = (Vec::new(), EntitySet::new(), 0);
    while let Some(&value) = body.get(index) {
        let is_single =
            matches!(function.values[value].op, Op::Tile(_)) && !coupled.contains(value);
        match is_single.then(|| neighbour(function, &body[index..], &coupled)).flatten() {
            Some((distance, delayed)) => {
                let (second, span) = (body[index + distance], &mut body[index..=index + distance]);
                span.sort_by_cached_key(|&it| {
                    [it == value, it == second, delayed.contains(it)].iter().position(|&is| is)
                });
                firsts.push(value);
                coupled.extend([value, second]);
            }
            None => index += 1,
        }
    }
    function.blocks[block].body = body;
    firsts
}

/// Finds a neighbour for the tile at the start of `body`. Returns its distance, and the instructions between
/// the two that depend on the first tile and so must move behind both.
fn neighbour(
    function: &Function,
    body: &[Value],
    coupled: &EntitySet<Value>,
) -> Option<(usize, EntitySet<Value>)> {
    let first = &function.values[body[0]];
    let Op::Tile(kind) = first.op else { return None };
    let shared = |tile: &Instruction| -> Vec<_> {
        let words = tile.operands[kind.sums()..][..2 * usize::from(kind.depth)].iter();
        words
            .map(|&it| function.without_casts(it))
            .map(|word| function.constant(word).ok_or(word))
            .collect()
    };
    let (rows, mut delayed) = (shared(first), set_of([body[0]]));
    for (distance, &value) in body.iter().enumerate().skip(1) {
        let Instruction { op, operands, .. } = &function.values[value];
        if operands.iter().any(|&it| delayed.contains(it)) {
            if !(op.is_lanewise() || *op == first.op && !coupled.contains(value)) {
                return None;
            }
            delayed.insert(value);
        } else if *op == first.op
            && !coupled.contains(value)
            && shared(&function.values[value]) == rows
        {
            return Some((distance, delayed));
        }
    }
    None
}
