//! `mma` and `wmma.mma`: the product D = A * B + C.
//!
//! If the GPU's matrix cores take the types, the product is split into 16x8 tiles for them.
//! Otherwise it takes a portable form, in which each lane shuffles in the rows and columns that its
//! results need.

use ptx_parser::tree::{self, Modifier::*};

use super::{
    arithmetic::Arithmetic,
    fragment::{Fragment, join, split},
    layout::{K, Layout, M, N, Place, SHAPES, Shape, coordinate},
};
use crate::{
    ir::{Expr, Factors, FunctionId, Op, Program, Role, Tile, Type},
    lower::{helper, site::Site},
};

struct Product {
    shape: Shape,
    arithmetic: Arithmetic,
    /// The layouts of C, A and B, as the operands hold them.
    sources: [Layout; 3],
    /// The layouts of A and B with each register's elements along K, if the operands do not come
    /// that way.
    along_k: Option<[Layout; 2]>,
    result: Layout,
    /// The number of registers in a row of A.
    depth: u32,
    /// Which lanes hold the indices of a sparse A.
    selector: Option<u32>,
}

pub fn multiply(site: &Site) {
    let Some(product) = Product::of(site) else { return site.unsupported() };
    // C comes first, so that it arrives in the registers in which D returns.
    let mut arguments = Vec::new();
    for (index, layout) in [3, 1, 2].into_iter().zip(&product.sources) {
        arguments.extend(site.read_fragment(index).into_iter().take(layout.register_count()));
    }
    if let Some(factors) = product.arithmetic.factors_on(site.context.unit.target.cores)
        && product.selector.is_none()
        && product.along_k.is_none()
    {
        return site.write_fragment(0, &product.in_tiles(site, factors, &arguments));
    }
    // The portable form takes some hundred instructions, and a kernel may use it as many times. So
    // it is a call of a helper.
    let mut name = site.spelling();
    if let Some(selector) = product.selector {
        arguments.push(site.read(4));
        name += &format!(".{selector}");
    }
    let results =
        site.context.unit.call_helper(site.builder, &name, &arguments, |_, it| product.compute(it));
    site.write_fragment(0, &results);
}

/// The function that computes a tile in the portable form, from and to the same words.
pub fn portable_tile(program: &mut Program, kind: Tile) -> FunctionId {
    let (depth, sums) = (u32::from(kind.depth), kind.sums());
    let name = format!("tile.{}.{depth}.{sums}", kind.factors);
    if let Some((id, _)) = program.functions.iter().find(|(_, it)| it.name == name) {
        return id;
    }
    let arithmetic = Arithmetic::of_tile(kind, &program.target);
    let (bits, sum_bits) = (arithmetic.a.bits(), arithmetic.c.bits());
    let shape = Shape::new(16, 8, 128 * depth / bits);
    let result = shape.accumulator(sum_bits);
    let sources = [result.clone(), shape.multiplicand(M, bits), shape.multiplicand(N, bits)];
    let product = Product {
        shape,
        arithmetic,
        sources,
        along_k: None,
        result,
        depth: 4 * depth,
        selector: None,
    };
    let words = vec![Type::I32; sums + 3 * depth as usize];
    program.functions.push(helper::build(Role::Helper, &name, words, |_, it| product.compute(it)))
}

impl Product {
    fn of(site: &Site) -> Option<Self> {
        let (shape, arithmetic) = (site.choose(&SHAPES)?, Arithmetic::of(site)?);
        let [bits, c_bits, d_bits] =
            [arithmetic.a, arithmetic.c, arithmetic.d].map(tree::Type::bits);
        let is_sparse = site.has(Sp) || site.has(SpOrderedMetadata);
        let selector = if is_sparse { Some(site.read(5).known()? as u32) } else { None };
        let stored = if is_sparse { shape.compressed() } else { shape };
        let depth = stored.length(K) * bits / bits.max(32);

        // The orders matter only for `m8n8k4` of f16. For `wmma`, the load has already dealt with
        // them.
        let [a_order, b_order] = [(); 2].map(|()| site.choose(&[(Row, Row), (Col, Col)]));
        let (sources, along_k, result) = if shape == Shape::new(8, 8, 4) && bits == 16 {
            let sources = [
                Layout::quarter_accumulator(c_bits),
                Layout::quarter_multiplicand(M, a_order == Some(Row)),
                Layout::quarter_multiplicand(N, b_order == Some(Col)),
            ];
            let along_k = [M, N].map(|side| Layout::quarter_multiplicand(side, true));
            (sources, Some(along_k), Layout::quarter_accumulator(d_bits))
        } else {
            let sources = [
                shape.accumulator(c_bits),
                stored.multiplicand(M, bits),
                shape.multiplicand(N, bits),
            ];
            (sources, None, shape.accumulator(d_bits))
        };
        Some(Self { shape, arithmetic, sources, along_k, result, depth, selector })
    }

    /// C, A and B, and the arguments that follow them.
    fn fragments<'a, 'r>(
        &'r self,
        mut arguments: &'r [Expr<'a>],
    ) -> ([Fragment<'a, 'r>; 3], &'r [Expr<'a>]) {
        let fragments = self.sources.each_ref().map(|layout| {
            let registers;
            (registers, arguments) = arguments.split_at(layout.register_count());
            Fragment { layout, registers }
        });
        (fragments, arguments)
    }

    /// Computes the product on the matrix cores. A tile that extends beyond the matrices is padded
    /// with zeros.
    fn in_tiles<'a>(
        &self,
        site: &Site<'a>,
        factors: Factors,
        arguments: &[Expr<'a>],
    ) -> Vec<Expr<'a>> {
        let (builder, long) = (site.builder, self.shape.long_side());
        let ([c, a, b], short) = (self.fragments(arguments).0, M + N - long);
        let (a, b, factors) = match factors {
            _ if long == M => (a, b, factors),
            Factors::Bytes(first, second) => (b, a, Factors::Bytes(second, first)),
            _ => (b, a, factors),
        };
        // The places of a tile's registers, or `None` for those that are outside.
        let registers = |layout: &Layout, origin: Place, steps: &[Place]| -> Vec<Option<usize>> {
            let tile = Layout { lane_steps: [0; 5], element_steps: steps.to_vec(), bits: 32 };
            let is_inside = |&place: &Place| {
                [M, N, K].iter().all(|&it| coordinate(place, it) < self.shape.length(it))
            };
            let index = |place| (layout.element(place) / layout.per_register()) as usize;
            tile.places().map(|place| Some(origin + place).filter(is_inside).map(index)).collect()
        };
        let read = |it: Fragment<'a, '_>, origin, steps: &[Place]| -> Vec<_> {
            let words = registers(it.layout, origin, steps).into_iter();
            words.map(|at| at.map_or(builder.i32(0), |at| it.registers[at])).collect()
        };
        let sum_steps =
            |layout: &Layout| [short, 8 * long][layout.per_register() as usize - 1..].to_vec();
        let (depth, has_half_sums) = (self.depth as usize / 4, self.arithmetic.has_half_sums());
        let kind = Tile { factors, depth: depth as u8, has_half_sums };
        let half_row = 4 * a.layout.per_register() * K;

        let mut results = vec![builder.i32(0); self.result.register_count()];
        for down in (0..self.shape.length(long)).step_by(16).map(|it| it * long) {
            let rows = read(a, down, &[8 * long, half_row][..depth]);
            for across in (0..self.shape.length(short)).step_by(8).map(|it| it * short) {
                let columns = read(b, across, &[half_row][..depth - 1]);
                let multiply = |sums: &[Expr<'a>]| {
                    let operands = [sums, &rows, &columns].concat();
                    builder.emit(Op::Tile(kind), &operands, Type::I32.times(sums.len())).elements()
                };
                let given = read(c, down + across, &sum_steps(c.layout));
                let sums: Vec<_> = if has_half_sums {
                    multiply(&given).collect()
                } else {
                    let addends: Vec<_> =
                        given.iter().flat_map(|&it| split(it, c.layout.bits)).collect();
                    let starts: Vec<_> =
                        addends.iter().map(|&it| self.arithmetic.start(it)).collect();
                    let finish = |(sum, addend)| self.arithmetic.finish(sum, addend);
                    join(&multiply(&starts).zip(addends).map(finish).collect::<Vec<_>>())
                };
                let places = registers(&self.result, down + across, &sum_steps(&self.result));
                for (at, word) in places.into_iter().zip(sums) {
                    at.inspect(|&at| results[at] = word);
                }
            }
        }
        results
    }

    fn compute<'a>(&self, arguments: &[Expr<'a>]) -> Vec<Expr<'a>> {
        let ([c, mut a, mut b], arguments) = self.fragments(arguments);
        let along_k;
        if let Some([a_layout, b_layout]) = &self.along_k {
            along_k = [join(&a.elements_in(a_layout)), join(&b.elements_in(b_layout))];
            a = Fragment { layout: a_layout, registers: &along_k[0] };
            b = Fragment { layout: b_layout, registers: &along_k[1] };
        }

        let (bits, step) = (a.layout.bits, a.layout.per_register() * K);
        let (a, b) = (a.reader(&self.result), b.reader(&self.result));
        let sparsity = Fragment { layout: &Layout::sparsity(bits), registers: arguments };
        let sparsity = self.selector.map(|selector| (selector, sparsity.reader(&self.result)));
        let pair = |place: u32, index: u32| {
            let b = match &sparsity {
                None => b(place + index * step),
                Some((selector, indices)) => {
                    let both = [2 * index, 2 * index + 1].map(|index| b(place + index * step));
                    pick(both, indices(place + (selector * self.depth + index) * K), bits)
                }
            };
            [a(place + index * step), b]
        };
        let dot = |(place, addend)| {
            let (arithmetic, pairs) =
                (&self.arithmetic, (0..self.depth).map(|index| pair(place, index)));
            arithmetic.finish(arithmetic.add(pairs, arithmetic.start(addend)), addend)
        };
        join(&self.result.places().zip(c.elements_in(&self.result)).map(dot).collect::<Vec<_>>())
    }
}

/// Picks the parts of two registers of B that are multiplied with one register of a sparse A. Each
/// index has two bits. It counts halves of either register if A's elements have 16 bits or more,
/// and otherwise bytes of one register.
fn pick<'a>([low, high]: [Expr<'a>; 2], indices: Expr<'a>, bits: u32) -> Expr<'a> {
    let index = |position: u32| (indices >> (2 * position)) & 3;
    let selector = match bits {
        16.. => (index(0) | (index(1) << 16)) * 0x0202 + 0x0100_0100,
        _ => (0..4).fold(indices.literal(0x0404_0000), |bytes, it| bytes | (index(it) << (8 * it))),
    };
    low.builder.emit(Op::PermuteBytes, &[low, high, selector], Type::I32)
}
