//! The matrix instructions that Carmine uses, which compute D = A B + C: 16 x 16 x 16 WMMA on RDNA3
//! and RDNA4, and 4 x 4 x 4 MFMA on CDNA 3.
//!
//! They write every lane, whatever EXEC says, and WMMA faults unless all lanes are active. Float
//! products are summed in `f64` and rounded to `f32` at the end, so the last bits may differ from a
//! card's.
//!
//! The fragment layouts are those of "Wave Matrix Multiply Accumulate" in AMD's RDNA3 manual (7.9)
//! and RDNA4 manual (7.12), and of "Matrix fused-multiply-add" in its CDNA3 manual (7.1).

use std::ops::Range;

use anyhow::{Result, ensure};

use super::{Action, Table, action};
use crate::{
    float::{Float, Half},
    gpu::Generation,
    operand::Place,
    statement::Statement,
    value::{Type, field, signed},
    wave::{EXEC, LANES, Vector, Wave},
};

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Half,
    BFloat16,
    /// Whether those of A and of B have a sign.
    Byte([bool; 2]),
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    /// 16 x 16 x 16. Lanes i and i + 16 both hold row i of A and column i of B. Register r of lane
    /// l holds row 2 r + l / 16 and column l % 16 of C and D.
    Rdna3,
    /// 16 x 16 x 16. Lanes i and i + 16 hold half of that row and column each. Register r of lane l
    /// holds row r + 8 (l / 16).
    Rdna4,
    /// Each group of four lanes computes its own 4 x 4 x 4 product. Lane i of the group holds row i
    /// of A, and column i of B, C and D.
    Cdna3,
}

pub(super) fn define(table: &mut Table) {
    for (name, element) in
        [("f32_16x16x16_f16", Element::Half), ("f32_16x16x16_bf16", Element::BFloat16)]
    {
        table.add(format!("v_wmma_{name}"), move |statement| decode(element, statement));
    }
    table.add("v_wmma_i32_16x16x16_iu8", |statement| {
        let [a, b, ..] = statement.bits("neg_lo", false);
        decode(Element::Byte([a, b]), statement)
    });
    for (name, element) in [
        ("f32_4x4x4_16b_f16", Element::Half),
        ("f32_4x4x4_16b_bf16", Element::BFloat16),
        ("i32_4x4x4_16b_i8", Element::Byte([true; 2])),
    ] {
        table.add(format!("v_mfma_{name}"), move |statement| decode(element, statement));
    }
}

impl Element {
    fn bits(self) -> u32 {
        if matches!(self, Element::Byte(_)) { 8 } else { 16 }
    }

    /// `side` is 0 for A and 1 for B.
    fn value(self, side: usize, bits: u32) -> f64 {
        match self {
            Element::Half => Half(bits as u16).widen(),
            Element::BFloat16 => f32::from_bits(bits << 16).into(),
            Element::Byte(signs) if signs[side] => signed(bits.into(), 8) as f64,
            Element::Byte(_) => bits.into(),
        }
    }
}

fn decode(element: Element, statement: &mut Statement) -> Result<Action> {
    statement.spans_wave = true;
    let (layout, sums, elements) = match statement.site.gpu.generation {
        Generation::Rdna3 => (Layout::Rdna3, 8, 16),
        Generation::Rdna4 => (Layout::Rdna4, 8, 8),
        _ => (Layout::Cdna3, 4, 4),
    };
    let words = (elements * element.bits() / 32) as usize;
    let (destination, a, b) =
        (statement.vgprs(sums)?, statement.vgprs(words)?, statement.vgprs(words)?);
    let addend = statement.used()?;
    action(move |context| {
        let wave = &mut *context.wave;
        let is_whole = layout == Layout::Cdna3 || wave.whole_mask(EXEC).count_ones() == 32;
        ensure!(is_whole, "some lanes are inactive");
        // RDNA3's upper half only repeats the lower.
        let count = if layout == Layout::Rdna3 { 16 } else { wave.lanes() };
        let mut factors = wave.vgprs[a..a + words].iter().chain(&wave.vgprs[b..b + words]);
        let repeats = |register: &Vector| register[..16] == register[16..];
        ensure!(layout != Layout::Rdna3 || factors.all(repeats), "the halves of the wave differ");
        let [a, b] = [(0, a), (1, b)]
            .map(|(side, first)| unpack_fragment(wave, first..first + words, count, element, side));
        let length = elements as usize;
        let dot = |row: usize, column: usize| {
            let [a, b] = [&a[row * length..], &b[column * length..]].map(|it| &it[..length]);
            let mut sums = [-0.0; 4];
            for (a, b) in a.as_chunks::<4>().0.iter().zip(b.as_chunks::<4>().0) {
                (0..4).for_each(|at| sums[at] += a[at] * b[at]);
            }
            sums.iter().sum::<f64>()
        };
        for lane in 0..wave.lanes() {
            let (half, column) = (lane / 16, lane % 16);
            let mut old = [0; 8];
            for (register, old) in old[..sums].iter_mut().enumerate() {
                *old = match addend {
                    Place::Vgprs { .. } => *wave.lane(addend.vgprs(sums)? + register, lane),
                    constant => wave.read(constant.scalar(Type::F32)?) as u32,
                };
            }
            for (register, &old) in old[..sums].iter().enumerate() {
                let products = match layout {
                    Layout::Rdna3 => dot(2 * register + half, column),
                    Layout::Rdna4 => {
                        dot(register + 8 * half, column)
                            + dot(register + 8 * half + 16, column + 16)
                    }
                    Layout::Cdna3 => dot(lane & !3 | register, lane),
                };
                *wave.lane(destination + register, lane) = match element {
                    Element::Byte(_) => old.wrapping_add_signed(products as i32),
                    _ => ((products + f64::from(f32::from_bits(old))) as f32).to_bits(),
                };
            }
        }
        Ok(())
    })
}

/// Unpacks a fragment of A or B: the elements of each of the first `lanes` lanes, lane after lane.
fn unpack_fragment(
    wave: &mut Wave,
    registers: Range<usize>,
    lanes: usize,
    element: Element,
    side: usize,
) -> Vec<f64> {
    let bits = element.bits();
    let mut values = Vec::with_capacity(16 * LANES);
    for lane in 0..lanes {
        for register in registers.clone() {
            let word = *wave.lane(register, lane);
            values
                .extend((0..32 / bits).map(|at| element.value(side, field(word, at * bits, bits))));
        }
    }
    values
}
