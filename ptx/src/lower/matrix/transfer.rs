//! Moves matrices between memory and fragments, and transposes them: `ldmatrix`, `stmatrix`,
//! `movmatrix`, `wmma.load` and `wmma.store`.

use ptx_parser::tree::{Modifier::*, Opcode, Type as PtxType};

use super::{
    fragment::{Fragment, join, of_own_place, split},
    layout::{K, Layout, M, N, Place, SHAPES, coordinate},
};
use crate::{
    ir::{AccessKind, Expr, Op, Scope, Space, Type},
    lower::site::Site,
};

/// `ldmatrix` and `stmatrix`. Each of the first lanes gives the address of one row.
pub fn load_or_store_8x8(site: &Site) {
    let count = site.choose(&[(X1, 1), (X2, 2), (X4, 4)]);
    let Some(count) = count.filter(|_| is_8x8(site)) else { return site.unsupported() };
    let is_store = site.instruction.opcode == Opcode::Stmatrix;
    let layout = Layout::of_8x8(if site.has(Trans) { N } else { M });
    // The low 32 bits of a generic address of shared memory are its offset in LDS.
    let rows = site.pointer(usize::from(!is_store), site.space()).address().low(32);
    if !is_store {
        let load = |index| Op::LoadMatrix { index: index as u8, is_transposed: site.has(Trans) };
        let words = (0..count).map(|index| rows.apply(load(index), Type::I32));
        return site.write_fragment(0, &words.collect::<Vec<_>>());
    }

    let pointers = (0..count).flat_map(|matrix| pointers_8x8(rows, &layout, matrix));
    transfer(site, is_store, chunks(&layout, N).0, pointers.collect());
}

/// Where this lane's [`chunks`] of an 8x8 matrix are in shared memory. `rows` is the address that
/// each lane gives, and the eight lanes from `8 * matrix` on give the rows of this matrix.
fn pointers_8x8<'a>(rows: Expr<'a>, layout: &Layout, matrix: u32) -> Vec<Expr<'a>> {
    let [row, column] =
        [M, N].map(|axis| of_own_place(rows.builder, layout, |it| coordinate(it, axis)));
    let bytes = column * 2;
    let pointer = |place| {
        let start = rows.shuffle(row | (8 * matrix + coordinate(place, M)));
        (start + bytes).pointer(Space::Shared)
    };
    chunks(layout, N).1.into_iter().map(pointer).collect()
}

pub fn transpose(site: &Site) {
    if !(is_8x8(site) && site.has(Trans)) {
        return site.unsupported();
    }
    let source = Fragment { layout: &Layout::of_8x8(M), registers: &site.read_fragment(1) };
    site.write_fragment(0, &join(&source.elements_in(&Layout::of_8x8(N))));
}

fn is_8x8(site: &Site) -> bool {
    site.has(M8n8) && site.instruction.types[..] == [PtxType::B16]
}

/// `wmma.load` and `wmma.store`.
pub fn strided(site: &Site) {
    let axes = site.choose(&[(A, [M, K]), (B, [K, N]), (C, [M, N]), (D, [M, N])]);
    let (Some([rows, columns]), Some(shape)) = (axes, site.choose(&SHAPES)) else {
        return site.unsupported();
    };
    let element_bits = site.instruction.types[0].bits();
    let layout = match [rows, columns] {
        [side, K] | [K, side] => shape.multiplicand(side, element_bits),
        _ => shape.accumulator(element_bits),
    };
    site.ignore(&[Load, Row]);
    let (lines, line) = if site.has(Col) { (columns, rows) } else { (rows, columns) };
    let is_store = site.has(Store);

    let base = site.pointer(usize::from(!is_store), site.space());
    let stride = site.read_optional(2).unwrap_or_else(|| site.builder.i32(shape.length(line)));
    let [stride, own_line, own_bytes] = [
        stride,
        of_own_place(site.builder, &layout, |it| coordinate(it, lines)),
        of_own_place(site.builder, &layout, |it| coordinate(it, line) * element_bits / 8),
    ]
    .map(|it| it.low(base.ty.bits()));
    let stride = (stride * element_bits) >> 3;
    let first = base.index(own_line * stride + own_bytes);
    let (bits, places) = chunks(&layout, line);
    let pointers = places.into_iter().map(|place| {
        let bytes = coordinate(place, line) * element_bits / 8;
        first.index(stride * coordinate(place, lines)).offset(bytes.into())
    });

    // A program cannot know which lane accesses which element, so it relies on the access being
    // ordered with those of the whole warp.
    site.builder.synchronise(Scope::Warp);
    transfer(site, is_store, bits, pointers.collect());
    site.builder.synchronise(Scope::Warp);
}

/// The width and the places of the chunks that one access can move, if memory runs along the axis
/// `line`.
fn chunks(layout: &Layout, line: Place) -> (u32, Vec<Place>) {
    let run = if layout.element_steps.first() == Some(&line) { layout.per_register() } else { 1 };
    (run * layout.bits, layout.places().step_by(run as usize).collect())
}

fn transfer(site: &Site, is_store: bool, bits: u32, pointers: Vec<Expr>) {
    if is_store {
        let chunks = site.read_fragment(1).into_iter().flat_map(|register| split(register, bits));
        pointers
            .iter()
            .zip(chunks)
            .for_each(|(pointer, chunk)| pointer.store(AccessKind::Plain, chunk));
    } else {
        let chunks = pointers.iter().map(|it| it.load(AccessKind::Plain, Type::integer(bits)));
        site.write_fragment(0, &join(&chunks.collect::<Vec<_>>()));
    }
}
