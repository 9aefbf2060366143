//! Computes matrix products on the host. All elements are integers that are small enough for a sum
//! of floats to be exact in any order, so every GPU must give the same bits.

use crate::case::noise;

pub fn bits(ty: &str) -> usize {
    match ty {
        "e4m3" | "e5m2" => 8,
        _ => ty.trim_start_matches(char::is_alphabetic).parse().unwrap(),
    }
}

/// The bits of a float's exponent and fraction.
fn float_format(ty: &str) -> Option<(usize, usize)> {
    Some(match ty {
        "e4m3" => (4, 3),
        "e5m2" => (5, 2),
        "f16" => (5, 10),
        "bf16" => (8, 7),
        "f32" | "tf32" => (8, 23),
        "f64" => (11, 52),
        _ => return None,
    })
}

pub fn encode(ty: &str, value: i64) -> u64 {
    let Some((exponent_bits, fraction_bits)) = float_format(ty).filter(|_| value != 0) else {
        return value as u64 & u64::MAX >> (64 - bits(ty));
    };
    let (magnitude, power) = (u128::from(value.unsigned_abs()), value.unsigned_abs().ilog2());
    let fraction = (magnitude - (1 << power)) << fraction_bits;
    assert!(fraction.trailing_zeros() >= power, "{value} is not exact in {ty}");
    let exponent = u64::from(power) + (1 << (exponent_bits - 1)) - 1;
    u64::from(value < 0) << (bits(ty) - 1) | exponent << fraction_bits | (fraction >> power) as u64
}

/// One form of an instruction.
#[derive(Clone, Copy)]
pub struct Product {
    pub shape: [usize; 3],
    /// Of D, A, B and C.
    pub types: [&'static str; 4],
    /// `.satfinite`, `.and.popc`, `.xor.popc`, a rounding or nothing.
    pub option: &'static str,
}

/// The forms with each of these shapes, types and options.
pub fn products(
    shapes: &[[usize; 3]],
    types: &[[&'static str; 4]],
    options: &[&'static str],
) -> Vec<Product> {
    let with_options =
        |shape, types| options.iter().map(move |&option| Product { shape, types, option });
    shapes
        .iter()
        .flat_map(|&shape| types.iter().flat_map(move |&types| with_options(shape, types)))
        .collect()
}

impl Product {
    pub fn shape_name(&self) -> String {
        let [m, n, k] = self.shape;
        format!("m{m}n{n}k{k}")
    }

    /// Element `[row, column]` of A, B or C (1 to 3), in one of several independent products.
    pub fn element(&self, operand: usize, product: usize, place: [usize; 2]) -> i64 {
        let noise = noise((operand, product, place));
        let within = |limit: i64| (noise % (2 * limit as u64 + 1)) as i64 - limit;
        let is_coarse =
            self.types.contains(&"f16") && (self.types[0] == "f16" || self.types[3] == "f16");
        match (self.types[operand], operand) {
            // Near the ends of the range, so that about half of the sums overflow.
            ("s32", _) => (i64::from(i32::MAX) + within(200)) as i32 as i64,
            (ty, _) if ty.starts_with('s') => noise as i64 >> (64 - bits(ty)),
            (ty, _) if float_format(ty).is_none() => (noise >> (64 - bits(ty))) as i64,
            ("f64", _) => within(1 << 24),
            (_, 3) => within(500),
            ("e4m3" | "e5m2", _) => within(7),
            _ if is_coarse => within(7),
            _ => within(255),
        }
    }

    /// An element of D, from the pairs of elements of A and B that are multiplied for it, and the
    /// element of C.
    pub fn result(&self, pairs: impl Iterator<Item = (i64, i64)>, addend: i64) -> i64 {
        let sum = addend
            + pairs
                .map(|(a, b)| if self.option == ".xor.popc" { a ^ b } else { a * b })
                .sum::<i64>();
        if self.option == ".satfinite" { sum.clamp(i32::MIN.into(), i32::MAX.into()) } else { sum }
    }

    pub fn dense_result(&self, product: usize, [row, column]: [usize; 2]) -> i64 {
        let pair = |k| (self.element(1, product, [row, k]), self.element(2, product, [k, column]));
        self.result((0..self.shape[2]).map(pair), self.element(3, product, [row, column]))
    }
}
