//! Tests integer operations of every width, on the vector unit and on the scalar unit.

use std::array;

use crate::support::{hip::kernels, rows::Value};

kernels!("integer.hip");

/// Checks an operation on the vector unit and on the scalar unit.
fn both<T: Value>(operation: &str, model: impl Fn(T, T, T) -> T) {
    let kernel = format!("{operation}_{}", std::any::type_name::<T>());
    KERNELS.check(&kernel, &model);
    KERNELS.check(&format!("uniform_{kernel}"), &model);
}

macro_rules! widths {
    ($($T:ident $Wide:ident,)*) => {$(
        #[test]
        fn $T() {
            let amount = |x: $T| x as u32 % $T::BITS;
            both::<$T>("add", |a, b, c| a.wrapping_add(b).wrapping_sub(c));
            both::<$T>("multiply_add", |a, b, c| a.wrapping_mul(b).wrapping_add(c));
            both::<$T>("multiply_high", |a, b, _| ((a as $Wide * b as $Wide) >> $T::BITS) as $T);
            both::<$T>("divide", |a, b, c| if b == 0 || b == !0 { c } else { a / b });
            both::<$T>("remainder", |a, b, c| if b == 0 || b == !0 { c } else { a % b });
            both::<$T>("logic", |a, b, c| (a & !b) ^ (b | c));
            both::<$T>("shift", |a, b, c| (a << amount(b)) ^ (a >> amount(c)));
            both::<$T>("rotate", |a, b, _| a.rotate_right(amount(b)));
            both::<$T>("clamp", |a, b, c| a.max(b).min(c));
            both::<$T>("compare", |a, b, c| mask([a < b, a <= c, b == c, a > c, a != b]) as $T);
            both::<$T>("saturate", |a, b, c| a.saturating_add(b).saturating_sub(c));
            both::<$T>("ones", |a, _, _| a.count_ones() as $T);
            both::<$T>("zeros", |a, b, _| (a.leading_zeros() + b.trailing_zeros()) as $T);
            both::<$T>("reverse", |a, _, _| a.reverse_bits());
        }
    )*};
}

widths!(u8 u128, i8 i128, u16 u128, i16 i128, u32 u128, i32 i128, u64 u128, i64 i128,);

/// Packs booleans into a number, with the first as the lowest bit.
pub fn mask(bits: impl IntoIterator<Item = bool>) -> u32 {
    bits.into_iter().enumerate().map(|(at, bit)| u32::from(bit) << at).sum()
}

#[test]
fn parts_of_words() {
    let check = |kernel, model: fn(u32, u32, u32) -> u32| KERNELS.check(kernel, model);
    check("swap_bytes", |a, _, _| a.swap_bytes());
    check("bit_field", |a, b, c| (a >> (b % 32)) & ((1 << (c % 32)) - 1));
    check("multiply_24", |a, b, c| (a & 0xffffff).wrapping_mul(b & 0xffffff).wrapping_add(c));
    check("byte_dot", |a, b, c| {
        let bytes = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        c.wrapping_add(bytes.map(|(a, b)| u32::from(a) * u32::from(b)).sum())
    });
    check("packed", |a, b, c| {
        let [a, b, c] = [a, b, c].map(|word| [word as u16, (word >> 16) as u16]);
        let [low, high] = array::from_fn(|i| a[i].wrapping_mul(b[i]).wrapping_sub(c[1 - i]));
        u32::from(high) << 16 | u32::from(low)
    });
}
