//! Products of 16x8 tiles on AMD's matrix cores. In this file K counts registers, and a row has
//! eight.
//!
//! The cores compute the transposed product, with the columns in an order that is chosen here. That
//! gives WMMA and MFMA the same layout for the accumulator, and one that is a single exchange away
//! from NVIDIA's. The instructions' layouts are in "Wave Matrix Multiply Accumulate" in AMD's RDNA3
//! manual (7.9) and RDNA4 manual (7.12), and in "Matrix fused-multiply-add" in its CDNA3 manual
//! (7.1).

use super::{
    fragment::{Fragment, of_own_place},
    layout::{K, Layout, M, N, Place, coordinate},
};
use crate::{
    ir::*,
    lower::{Unit, rounding::widen, special},
    target::Cores,
};

const SUMS: Type = Type::I32.times(4);

fn layout(lane_steps: [Place; 5], element_steps: &[Place]) -> Layout {
    Layout { lane_steps, element_steps: element_steps.to_vec(), bits: 32 }
}

fn convert_layout<'a>(words: &[Expr<'a>], from: &Layout, to: &Layout) -> Vec<Expr<'a>> {
    Fragment { layout: from, registers: words }.elements_in(to)
}

/// Expands an [`Op::Relayout`]. The fragment is four sums in four words, or in two words that each
/// hold two neighbours along N.
pub fn relayout(sums: Expr, direction: Direction) -> Expr {
    let packed = usize::from(sums.ty.elements == 2);
    let nvidia = layout([2 * N, 4 * N, M, 2 * M, 4 * M], &[N, 8 * M][packed..]);
    let amd = layout([M, 2 * M, 4 * M, 8 * M, 2 * N], &[N, 4 * N][packed..]);
    let [from, to] = if direction == Direction::ToAmd { [nvidia, amd] } else { [amd, nvidia] };
    sums.builder.vector(&convert_layout(&sums.elements().collect::<Vec<_>>(), &from, &to))
}

/// Where `ldmatrix` loaded a factor from, if that memory is unchanged: the row addresses and the
/// index of each of four 8x8 matrices. The first two hold the lower half of K, for the first eight
/// lines and the next eight. The other two hold the upper half.
pub type Sources<'a> = [(Expr<'a>, u8); 4];

/// Each lane's line of a factor in AMD's layout, or its half of one. A line is a row of A or a
/// column of B.
fn lines<'a>(
    words: &[Expr<'a>],
    sources: Option<Sources<'a>>,
    given: &Layout,
    lanes: [Place; 5],
) -> Vec<Expr<'a>> {
    let is_half = lanes.contains(&K);
    let wanted = layout(lanes, &[K, 2 * K, 4 * K][is_half.into()..]);
    let Some(sources) = sources else { return convert_layout(words, given, &wanted) };

    // A line is two rows of 8x8 matrices, and one load of a row takes the place of eight shuffles.
    let own = |axis| of_own_place(words[0].builder, &wanted, |it| coordinate(it, axis));
    let line = own(given.lane_steps[2]);
    let (row, is_second) = (line & 7, line.at_least(8));
    let whole = sources.chunks(2).flat_map(|pair| {
        let [first, second] = [0, 1].map(|it| row | u32::from(8 * pair[it].1));
        let address = match pair[0].0.value == pair[1].0.value {
            true => pair[0].0.shuffle(is_second.select(second, first)),
            false => is_second.select(pair[1].0.shuffle(second), pair[0].0.shuffle(first)),
        };
        address.pointer(Space::Shared).load(AccessKind::Plain, Type::I32.times(4)).elements()
    });
    let whole: Vec<_> = whole.collect();
    match is_half {
        true => whole.chunks(2).map(|pair| own(K).ne(0).select(pair[1], pair[0])).collect(),
        false => whole,
    }
}

fn rows<'a>(a: Expr<'a>, sources: Option<Sources<'a>>, is_half: bool) -> Vec<Expr<'a>> {
    let given = layout([K, 2 * K, M, 2 * M, 4 * M], &[8 * M, 4 * K]);
    let lanes = [M, 2 * M, 4 * M, 8 * M, K * u32::from(is_half)];
    lines(&a.elements().collect::<Vec<_>>(), sources, &given, lanes)
}

/// The columns of one B, or of two.
fn columns<'a>(b: &[Expr<'a>], sources: Option<Sources<'a>>, lanes: [Place; 5]) -> Vec<Expr<'a>> {
    let given = layout([K, 2 * K, N, 2 * N, 4 * N], &[4 * K, 8 * N][..b.len()]);
    lines(&b.iter().flat_map(|it| it.elements()).collect::<Vec<_>>(), sources, &given, lanes)
}

/// Emits matrix instructions that each take this many `elements` of a lane's row and column.
fn multiply<'a>(
    factors: Factors,
    elements: usize,
    rows: &[Expr<'a>],
    columns: &[Expr<'a>],
    sums: Expr<'a>,
) -> Expr<'a> {
    let builder = sums.builder;
    let (words, factor, sum, factors) = match factors {
        Factors::F16 => (elements / 2, Type::F16.times(elements), Type::F32, factors),
        Factors::Bf16 => (elements / 2, Type::I16.times(elements), Type::F32, factors),
        Factors::F32 => (elements, Type::F32.times(elements), Type::F32, factors),
        Factors::Bytes(a, b) => {
            (elements / 4, Type::I32.times(elements / 4), Type::I32, Factors::Bytes(b, a))
        }
    };
    let steps = rows.chunks(words).zip(columns.chunks(words));
    let product = steps.fold(sums.reinterpret(sums.ty.with_element(sum)), |sums, (row, column)| {
        let [row, column] = [row, column].map(|words| builder.vector(words).reinterpret(factor));
        builder.emit(Op::Matrix(factors), &[column, row, sums], sums.ty)
    });
    product.bits()
}

/// Multiplies with WMMA. `tiles` has the accumulator and the B of one tile, or of two. A single
/// tile is computed twice, to fill the instruction.
pub fn wmma<'a>(
    cores: Cores,
    factors: Factors,
    a: Expr<'a>,
    tiles: &[[Expr<'a>; 2]],
    [of_a, of_b]: [Option<Sources<'a>>; 2],
) -> Vec<Expr<'a>> {
    let is_half = cores == Cores::WmmaHalfRows;
    let lanes = if is_half { [N, 4 * N, 8 * N, 2 * N, K] } else { [2 * N, N, 4 * N, 8 * N, 0] };
    let b: Vec<_> = tiles.iter().map(|tile| tile[1]).collect();
    let sums: Vec<_> = tiles.iter().cycle().take(2).flat_map(|tile| tile[0].elements()).collect();
    let elements = if is_half { 8 } else { 16 };
    let sums = multiply(
        factors,
        elements,
        &rows(a, of_a, is_half),
        &columns(&b, of_b, lanes),
        a.builder.vector(&sums),
    );
    sums.elements().collect::<Vec<_>>().chunks(4).map(|words| a.builder.vector(words)).collect()
}

/// Multiplies with the 4x4 form of MFMA, which stays within four lanes and so within a warp. It
/// also writes inactive lanes, so `dot` does the work while the wave's other warp is in another
/// branch.
pub(super) fn mfma<'a>(
    unit: &Unit,
    factors: Factors,
    [sums, a, b]: [Expr<'a>; 3],
    dot: impl for<'b> Fn(Vec<[Expr<'b>; 2]>, Expr<'b>) -> Expr<'b>,
) -> Expr<'a> {
    let builder = sums.builder;
    let (rows, columns) = (rows(a, None, false), columns(&[b], None, [N, 4 * N, 0, 0, 2 * N]));
    let has_no_partner =
        (special::thread_in_block(builder) & !63 | 32).at_least(special::block_threads(builder));
    let is_safe = has_no_partner.apply(Op::Query(Query::WaveIsConverged), Type::BOOL);
    let result = builder.new_register(SUMS);
    let by_dot_products = || {
        let arguments = [&[sums], &*rows, &columns].concat();
        let sums =
            unit.call_helper(builder, &format!("tile.{factors}"), &arguments, |builder, given| {
                let (rows, columns) = given[1..].split_at(8);
                let sum = |(lane, addend)| {
                    let column =
                        columns.iter().map(|it| it.apply(Op::ShuffleQuad(lane), Type::I32));
                    dot(rows.iter().zip(column).map(|(&a, b)| [a, b]).collect(), addend)
                };
                vec![builder.vector(&(0..).zip(given[0].elements()).map(sum).collect::<Vec<_>>())]
            });
        builder.set(result, sums[0]);
    };
    let on_cores = || match factors {
        Factors::F16 | Factors::Bf16 if unit.target.flushes_halves => {
            multiply(Factors::F32, 1, &singles(factors, &rows), &singles(factors, &columns), sums)
        }
        _ => multiply(factors, 4, &rows, &columns, sums),
    };
    builder.either(is_safe, || builder.set(result, on_cores()), by_dot_products);
    builder.get(result)
}

/// The 16-bit floats in `words`, as `f32`s.
fn singles<'a>(factors: Factors, words: &[Expr<'a>]) -> Vec<Expr<'a>> {
    let half = if factors == Factors::F16 { Type::F16 } else { Type::BF16 };
    let halves = words.iter().flat_map(|word| word.reinterpret(half.times(2)).elements());
    halves.map(|it| widen(it, Type::F32, Subnormals::Either)).collect()
}
