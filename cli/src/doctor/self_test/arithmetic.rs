//! The trials of arithmetic: the rows of single instructions, and matrix products.

use anyhow::{Result, bail, ensure};
use half::{bf16, f16};

use super::Fixture;
use crate::doctor::{rows::ROWS, sweep};

pub fn instructions(fixture: &Fixture) -> Result<String> {
    let outcomes = ROWS.iter().map(|row| sweep::run(fixture.context, row));
    let faults: Vec<_> = outcomes.filter_map(Result::err).map(|it| format!("{it:#}")).collect();
    let count = format!("{} of {} tests pass", ROWS.len() - faults.len(), ROWS.len());
    if faults.is_empty() { Ok(count) } else { bail!("{count}: {}", faults.join("; ")) }
}

/// An `mma` of shape m16n8, in a kernel of its name.
struct Product {
    kernel: &'static str,
    /// The elements in each register of A and B.
    packed: usize,
    /// A's elements are small integers times this, and B's are small integers. So every sum is exact.
    scale: f32,
    encode: fn(f32) -> u32,
    decode: fn(u32) -> f32,
}

const HALVES: Product = Product {
    kernel: "mma_f16",
    packed: 2,
    scale: 1.0,
    encode: |it| f16::from_f32(it).to_bits().into(),
    decode: f32::from_bits,
};

const PRODUCTS: [Product; 4] = [
    HALVES,
    Product { scale: f16::MIN_POSITIVE_SUBNORMAL.to_f32_const(), ..HALVES },
    Product { kernel: "mma_bf16", encode: |it| bf16::from_f32(it).to_bits().into(), ..HALVES },
    Product {
        kernel: "mma_s8",
        packed: 4,
        scale: 1.0,
        encode: |it| (it as i8).cast_unsigned().into(),
        decode: |it| it.cast_signed() as f32,
    },
];

pub fn matrix_cores(fixture: &Fixture) -> Result<String> {
    PRODUCTS.iter().try_for_each(|product| product.check(fixture))?;
    Ok("products of f16, subnormal f16, bf16 and s8 are exact".into())
}

impl Product {
    /// The fragments are those of "Matrix Fragments for mma.m16n8k16" and "mma.m16n8k32" in the PTX manual.
    fn check(&self, fixture: &Fixture) -> Result<()> {
        const WARPS: usize = 4;
        let (mut random, depth) = (fastrand::Rng::with_seed(1), 8 * self.packed);
        let mut rows = |count, scale: f32| -> Vec<Vec<f32>> {
            let mut row = || (0..depth).map(|_| scale * f32::from(random.i8(-9..=9))).collect();
            (0..count).map(|_| row()).collect()
        };
        // B is stored by columns.
        let (a, b) = (rows(16 * WARPS, self.scale), rows(8 * WARPS, 1.0));
        let place = |thread: usize| (thread / 32, thread % 32 / 4, thread % 4);

        let mut words = Vec::new();
        for (warp, group, member) in (0..32 * WARPS).map(place) {
            let register = |row: &[f32], half: usize| {
                let elements = row[self.packed * (member + 4 * half)..][..self.packed].iter();
                elements.rfold(0, |word, &it| word << (32 / self.packed) | (self.encode)(it))
            };
            words.extend(
                [0, 1, 2, 3].map(|it| register(&a[16 * warp + group + it % 2 * 8], it / 2)),
            );
            words.extend([0, 1, 0, 1].map(|it| register(&b[8 * warp + group], it)));
        }
        // SAFETY: each thread has eight words.
        let words = unsafe { fixture.run(self.kernel, [1, 32 * WARPS as u32], &words, &[]) }?;

        for ((warp, group, member), sums) in (0..).map(place).zip(words.chunks(8)) {
            for (index, got) in sums[..4].iter().copied().map(self.decode).enumerate() {
                let (row, column) = (group + index / 2 * 8, 2 * member + index % 2);
                let terms = a[16 * warp + row].iter().zip(&b[8 * warp + column]);
                let wanted: f32 = terms.map(|(a, b)| a * b).sum();
                ensure!(
                    got == wanted,
                    "{} gives {got:e} at ({row}, {column}), not {wanted:e}",
                    self.kernel
                );
            }
        }
        Ok(())
    }
}
