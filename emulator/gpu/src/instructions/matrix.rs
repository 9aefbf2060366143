//! The matrix instructions, which compute D = A B + C: WMMA on RDNA3 and RDNA4, and MFMA on CDNA 3.
//!
//! They write every lane, whatever EXEC says, and WMMA faults unless all lanes are active. Float
//! products are summed in `f64` and rounded to `f32` at the end, so the last bits may differ from a
//! card's.
//!
//! The fragment layouts are those of "Wave Matrix Multiply Accumulate" in AMD's RDNA3 manual (7.9)
//! and RDNA4 manual (7.12), and of "Matrix fused-multiply-add" in its CDNA3 manual (7.1).

use anyhow::{Result, ensure};

use super::{Action, Table, action};
use crate::{
    float::{Float, Half},
    gpu::Generation,
    operand::Place,
    statement::Statement,
    value::{Type, join},
    wave::{EXEC, LANES, Vector, Wave, vectorised},
};

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Half,
    BFloat16,
    Single,
    Double,
    /// It says whether the bytes of A and of B have a sign.
    Byte([bool; 2]),
}

/// Which lanes hold what. Lane i holds elements of row i of A and of column i of B, counted modulo the size.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// Both halves of the wave hold the whole of each row. Register r of lane l holds row 2 r + l / 16 and
    /// column l % 16 of C and D.
    Rdna3,
    /// Each half of the wave holds half of each row. Register r of lane l holds row r + 8 (l / 16).
    Rdna4,
    /// Each group of this many lanes holds a part of each row. Four consecutive rows of C and D are in
    /// consecutive registers, and the next four are in the next group.
    Square(usize),
    /// Like a square of 16, but sum s of lane l is in row 4 s + l / 16, and takes two registers.
    Doubles,
    /// Each group of four lanes computes its own 4 x 4 product. Lane i of the group holds column i of C and
    /// D.
    Blocks,
}

const BYTES: Element = Element::Byte([true; 2]);

/// Each row has the name after `v_mfma_`, the type of the factors, the layout, the number of A's elements in
/// each lane, and the cycles that the instruction takes.
const MFMAS: [(&str, Element, Layout, u32, u32); 13] = [
    ("f32_4x4x1_16b_f32", Element::Single, Layout::Blocks, 1, 8),
    ("f32_4x4x4_16b_f16", Element::Half, Layout::Blocks, 4, 8),
    ("f32_4x4x4_16b_bf16", Element::BFloat16, Layout::Blocks, 4, 8),
    ("i32_4x4x4_16b_i8", BYTES, Layout::Blocks, 4, 8),
    ("f32_16x16x4_f32", Element::Single, Layout::Square(16), 1, 32),
    ("f32_16x16x16_f16", Element::Half, Layout::Square(16), 4, 16),
    ("f32_16x16x16_bf16", Element::BFloat16, Layout::Square(16), 4, 16),
    ("i32_16x16x32_i8", BYTES, Layout::Square(16), 8, 16),
    ("f64_16x16x4_f64", Element::Double, Layout::Doubles, 1, 32),
    ("f32_32x32x2_f32", Element::Single, Layout::Square(32), 1, 64),
    ("f32_32x32x8_f16", Element::Half, Layout::Square(32), 4, 32),
    ("f32_32x32x8_bf16", Element::BFloat16, Layout::Square(32), 4, 32),
    ("i32_32x32x16_i8", BYTES, Layout::Square(32), 8, 32),
];

/// How long an instruction occupies the matrix cores, or zero if it does not use them.
pub(crate) fn cycles(name: &str, generation: Generation) -> u32 {
    match name.strip_prefix("v_mfma_") {
        Some(shape) => MFMAS.iter().find(|it| it.0 == shape).map_or(8, |it| it.4),
        None if !name.starts_with("v_wmma") => 0,
        None if generation == Generation::Rdna3 => 32,
        None if name.ends_with("iu8") => 8,
        None => 16,
    }
}

#[derive(Clone, Copy)]
struct Product {
    element: Element,
    layout: Layout,
    /// The elements of A, and of B, in each lane.
    length: u32,
    /// Whether C and D are `f16`s, in the lower halves of their registers.
    has_half_sums: bool,
    saturates: bool,
}

pub(super) fn define(table: &mut Table) {
    let wmma = |element, has_half_sums: bool, statement: &mut Statement| {
        let is_rdna3 = statement.site.gpu.generation == Generation::Rdna3;
        ensure!(is_rdna3 || !has_half_sums, "this instruction is not emulated");
        let (layout, length) = if is_rdna3 { (Layout::Rdna3, 16) } else { (Layout::Rdna4, 8) };
        let saturates = matches!(element, Element::Byte(_)) && statement.flag("clamp");
        decode(Product { element, layout, length, has_half_sums, saturates }, statement)
    };
    for (name, element, has_half_sums) in [
        ("f32_16x16x16_f16", Element::Half, false),
        ("f32_16x16x16_bf16", Element::BFloat16, false),
        ("f16_16x16x16_f16", Element::Half, true),
    ] {
        table.add(format!("v_wmma_{name}"), move |statement| {
            wmma(element, has_half_sums, statement)
        });
    }
    table.add("v_wmma_i32_16x16x16_iu8", move |statement| {
        let [a, b, ..] = statement.bits("neg_lo", false);
        wmma(Element::Byte([a, b]), false, statement)
    });
    for (name, element, layout, length, _) in MFMAS {
        let product = Product { element, layout, length, has_half_sums: false, saturates: false };
        table.add(format!("v_mfma_{name}"), move |statement| decode(product, statement));
    }
}

impl Element {
    fn bits(self) -> u32 {
        match self {
            Element::Byte(_) => 8,
            Element::Half | Element::BFloat16 => 16,
            Element::Single => 32,
            Element::Double => 64,
        }
    }

    /// One element of each lane's word or pair of words. `side` is 0 for A and 1 for B.
    #[inline(always)]
    fn values(self, side: usize, [low, high]: [&Lanes<u32>; 2], index: u32) -> Lanes<f64> {
        let (bits, mut values) = (self.bits(), [0.0; 2 * LANES]);
        macro_rules! each {
            ($word:ident => $value:expr) => {
                for (value, word) in values.iter_mut().zip(low) {
                    let $word = word.wrapping_shr(index * bits);
                    *value = $value;
                }
            };
        }
        match self {
            Element::Half => each!(word => Half(word as u16).widen()),
            Element::BFloat16 => each!(word => f32::from_bits(word << 16).into()),
            Element::Single => each!(word => f32::from_bits(word).into()),
            Element::Byte(signs) if signs[side] => each!(word => (word as i8).into()),
            Element::Byte(_) => each!(word => (word as u8).into()),
            Element::Double => {
                values = std::array::from_fn(|it| f64::from_bits(join(low[it], high[it])))
            }
        }
        values
    }
}

/// A value for each lane of a wave.
type Lanes<T> = [T; 2 * LANES];

/// In every layout, this many consecutive lanes hold the same row of the result, so they are summed together.
const RUN: usize = 4;

impl Layout {
    /// The size of the square, and how many groups of that many lanes hold different parts of the factors.
    fn groups(self) -> (usize, usize) {
        match self {
            Layout::Rdna3 => (16, 1),
            Layout::Rdna4 => (16, 2),
            Layout::Square(size) => (size, 64 / size),
            Layout::Doubles => (16, 4),
            Layout::Blocks => (4, 1),
        }
    }

    /// For one of a lane's sums, the lanes of the first group that hold its row of A and its column of B.
    #[inline(always)]
    fn sources(self, sum: usize, lane: usize) -> [usize; 2] {
        match self {
            Layout::Rdna3 => [2 * sum + lane / 16, lane % 16],
            Layout::Rdna4 => [sum + 8 * (lane / 16), lane % 16],
            Layout::Square(size) => {
                [sum % 4 + 4 * (lane / size + sum / 4 * (64 / size)), lane % size]
            }
            Layout::Doubles => [4 * sum + lane / 16, lane % 16],
            Layout::Blocks => [lane & !3 | sum, lane],
        }
    }
}

fn decode(product: Product, statement: &mut Statement) -> Result<Action> {
    statement.spans_wave = true;
    let Product { element, layout, length, .. } = product;
    let sums = match layout {
        Layout::Rdna3 | Layout::Rdna4 | Layout::Doubles => 8,
        Layout::Square(size) => size * size / 64,
        Layout::Blocks => 4,
    };
    let words = (length * element.bits() / 32) as usize;
    let (destination, a, b) =
        (statement.vgprs(sums)?, statement.vgprs(words)?, statement.vgprs(words)?);
    let addend = statement.used()?;
    action(move |context| {
        let wave = &mut *context.wave;
        let is_whole = wave.is_wave64 || wave.whole_mask(EXEC).count_ones() == 32;
        ensure!(is_whole, "some lanes are inactive");
        // RDNA3's upper half only repeats the lower.
        let mut factors = wave.vgprs[a..a + words].iter().chain(&wave.vgprs[b..b + words]);
        let repeats = |register: &Vector| register[..16] == register[16..];
        ensure!(layout != Layout::Rdna3 || factors.all(repeats), "the halves of the wave differ");
        let mut registers = Vec::with_capacity(sums);
        for index in 0..sums {
            registers.push(match addend {
                Place::Vgprs { .. } => wave.in_all_lanes(addend.vgprs(sums)? + index),
                constant if element == Element::Double => {
                    [(wave.read(constant.scalar(Type::F64)?) >> (index % 2 * 32)) as u32; _]
                }
                constant => [wave.read(constant.scalar(Type::F32)?) as u32; _],
            });
        }
        vectorised(
            #[inline(always)]
            || product.add_to(&mut registers, wave, [a, b]),
        );
        (destination..)
            .zip(&registers)
            .for_each(|(at, values)| wave.set_lanes(at, values, u64::MAX));
        Ok(())
    })
}

impl Product {
    /// Each element of a factor that starts at this register, in all lanes.
    #[inline(always)]
    fn factor(self, wave: &Wave, side: usize, first: usize) -> Vec<Lanes<f64>> {
        let (bits, mut elements) = (self.element.bits(), Vec::with_capacity(self.length as usize));
        for index in 0..self.length {
            let register = first + (index * bits / 32) as usize;
            let last = register + usize::from(bits == 64);
            let words = [&wave.in_all_lanes(register), &wave.in_all_lanes(last)];
            elements.push(self.element.values(side, words, index % (32 / bits).max(1)));
        }
        elements
    }

    #[inline(always)]
    fn add_to(self, registers: &mut [Lanes<u32>], wave: &Wave, [a, b]: [usize; 2]) {
        let (a, b, (size, groups)) =
            (self.factor(wave, 0, a), self.factor(wave, 1, b), self.layout.groups());
        let is_double = self.element == Element::Double;
        for (sum, words) in registers.chunks_mut(1 + usize::from(is_double)).enumerate() {
            // Each product of `f64`s is fused with its addition, in the order of K.
            let mut totals = match words {
                [low, high] => self.element.values(0, [low, high], 0),
                _ => [-0.0; _],
            };
            for (run, totals) in
                totals[..wave.lanes()].as_chunks_mut::<RUN>().0.iter_mut().enumerate()
            {
                let ([row, column], mut running) = (self.layout.sources(sum, RUN * run), *totals);
                for group in (0..groups).map(|it| it * size) {
                    for (a, b) in a.iter().zip(&b) {
                        let (a, b) = (a[group + row], &b[group + column..][..RUN]);
                        running = std::array::from_fn(|lane| a.mul_add(b[lane], running[lane]));
                    }
                }
                *totals = running;
            }
            for (lane, total) in totals.into_iter().enumerate() {
                match words {
                    [low, high] => {
                        (low[lane], high[lane]) =
                            (total.to_bits() as u32, (total.to_bits() >> 32) as u32)
                    }
                    _ => words[0][lane] = self.finish(words[0][lane], total),
                }
            }
        }
    }

    #[inline(always)]
    fn finish(self, old: u32, products: f64) -> u32 {
        match self.element {
            Element::Byte(_) if self.saturates => {
                (old as i32).saturating_add(products as i32) as u32
            }
            Element::Byte(_) => old.wrapping_add_signed(products as i32),
            _ if self.has_half_sums => {
                old & !0xffff | u32::from(Half::nearest(products + Half(old as u16).widen()).0)
            }
            _ => ((products + f64::from(f32::from_bits(old))) as f32).to_bits(),
        }
    }
}
