//! Vector integer instructions: arithmetic, logic, shifts, bit fields, moves and selects.

use super::{Table, lanewise::Lane};
use crate::value::{Value, field, found, join, ones, signed};

pub(super) fn define(table: &mut Table) {
    sums(table);
    products(table);
    halves(table);
    logic(table);
    fields(table);
    extremes::<u16>(table, "u16");
    extremes::<i16>(table, "i16");
    extremes::<u32>(table, "u32");
    extremes::<i32>(table, "i32");
    table.vector("v_maxmin_u32", |a: u32, b: u32, c: u32| a.max(b).min(c));
    table.vector("v_maxmin_i32", |a: i32, b: i32, c: i32| a.max(b).min(c));
    table.vector("v_minmax_u32", |a: u32, b: u32, c: u32| a.min(b).max(c));
    table.vector("v_minmax_i32", |a: i32, b: i32, c: i32| a.min(b).max(c));
}

fn extremes<T: Value + Ord>(table: &mut Table, suffix: &str) {
    table.vector(format!("v_min_{suffix}"), T::min);
    table.vector(format!("v_max_{suffix}"), T::max);
    table.vector(format!("v_min3_{suffix}"), |a: T, b: T, c: T| a.min(b).min(c));
    table.vector(format!("v_max3_{suffix}"), |a: T, b: T, c: T| a.max(b).max(c));
    table.vector(format!("v_med3_{suffix}"), |a: T, b: T, c: T| a.min(b).max(a.max(b).min(c)));
}

/// Finds the carry by comparison, because the standard library's overflow flags do not vectorise.
#[inline(always)]
fn add(a: u32, b: u32, carry: bool) -> (u32, bool) {
    let sum = a.wrapping_add(b).wrapping_add(carry.into());
    (sum, (sum < a) | carry & (sum == a))
}

#[inline(always)]
fn subtract(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    (a.wrapping_sub(b).wrapping_sub(borrow.into()), (a < b) | borrow & (a == b))
}

fn sums(table: &mut Table) {
    table.vector("v_add_nc_u32", u32::wrapping_add);
    table.vector("v_sub_nc_u32", u32::wrapping_sub);
    table.vector("v_subrev_nc_u32", |a: u32, b: u32| b.wrapping_sub(a));
    table.alias("v_add_nc_i32", "v_add_nc_u32");
    table.alias("v_sub_nc_i32", "v_sub_nc_u32");
    table.clamped("v_add_nc_u32", u32::saturating_add);
    table.clamped("v_sub_nc_u32", u32::saturating_sub);
    table.clamped("v_subrev_nc_u32", |a: u32, b: u32| b.saturating_sub(a));
    table.clamped("v_add_nc_i32", i32::saturating_add);
    table.clamped("v_sub_nc_i32", i32::saturating_sub);

    table.vector("v_add_co_u32", |a, b| add(a, b, false));
    table.vector("v_sub_co_u32", |a, b| subtract(a, b, false));
    table.vector("v_subrev_co_u32", |a, b| subtract(b, a, false));
    table.vector("v_add_co_ci_u32", add);
    table.vector("v_sub_co_ci_u32", subtract);
    table.vector("v_subrev_co_ci_u32", |a, b, borrow| subtract(b, a, borrow));
    table.clamped("v_add_co_u32", |a: u32, b: u32| (a.saturating_add(b), !a < b));
    table.clamped("v_subrev_co_u32", |a: u32, b: u32| (b.saturating_sub(a), b < a));
    table.clamped("v_sub_co_u32", |a: u32, b: u32| (a.saturating_sub(b), a < b));

    table.vector("v_add3_u32", |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c));
    table.vector("v_xad_u32", |a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c));
    table.vector("v_lshl_add_u32", |a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c));
    table.vector("v_lshl_add_u64", |a: u64, b: u32, c: u64| (a << (b & 7)).wrapping_add(c));
    table.vector("v_add_lshl_u32", |a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c));

    table.vector("v_sad_u8", |a, b, c: u32| c.wrapping_add(distance(a, b, 8, false)));
    table.vector("v_sad_hi_u8", |a, b, c: u32| c.wrapping_add(distance(a, b, 8, false) << 16));
    table.vector("v_msad_u8", |a, b, c: u32| c.wrapping_add(distance(a, b, 8, true)));
    table.vector("v_sad_u16", |a, b, c: u32| c.wrapping_add(distance(a, b, 16, false)));
    table.vector("v_sad_u32", |a: u32, b: u32, c: u32| c.wrapping_add(a.abs_diff(b)));
    table.vector("v_lerp_u8", |a: u32, b: u32, c: u32| {
        bytes(|at| (field(a, at, 8) + field(b, at, 8) + field(c, at, 1)) >> 1)
    });
}

/// The sum of the differences between elements; if `masked`, only where `b` has no zero.
#[inline(always)]
fn distance(a: u32, b: u32, bits: u32, masked: bool) -> u32 {
    let pairs = (0..32 / bits).map(|index| [a, b].map(|word| field(word, index * bits, bits)));
    pairs.map(|[a, b]| if masked && b == 0 { 0 } else { a.abs_diff(b) }).sum()
}

/// A word from the byte that `byte` gives for each bit position.
#[inline(always)]
fn bytes(byte: impl Fn(u32) -> u32) -> u32 {
    byte(0) | byte(8) << 8 | byte(16) << 16 | byte(24) << 24
}

#[inline(always)]
fn product_u24(a: u32, b: u32) -> u64 {
    u64::from(field(a, 0, 24)) * u64::from(field(b, 0, 24))
}

#[inline(always)]
fn product_i24(a: i32, b: i32) -> i64 {
    i64::from(a << 8 >> 8) * i64::from(b << 8 >> 8)
}

fn products(table: &mut Table) {
    table.vector("v_mul_lo_u32", u32::wrapping_mul);
    table.vector("v_mul_hi_u32", |a: u32, b: u32| ((a.bits() * b.bits()) >> 32) as u32);
    table.vector("v_mul_hi_i32", |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32);
    table.vector("v_mul_u32_u24", |a, b| product_u24(a, b) as u32);
    table.vector("v_mul_i32_i24", |a, b| product_i24(a, b) as i32);
    table.vector("v_mul_hi_u32_u24", |a, b| (product_u24(a, b) >> 32) as u32);
    table.vector("v_mul_hi_i32_i24", |a, b| (product_i24(a, b) >> 32) as i32);
    table.vector("v_mad_u32_u24", |a, b, c| (product_u24(a, b) as u32).wrapping_add(c));
    table.vector("v_mad_i32_i24", |a, b, c| (product_i24(a, b) as i32).wrapping_add(c));
    table
        .vector("v_mad_u32_u16", |a: u16, b: u16, c| (u32::from(a) * u32::from(b)).wrapping_add(c));
    table
        .vector("v_mad_i32_i16", |a: i16, b: i16, c| (i32::from(a) * i32::from(b)).wrapping_add(c));
    table.vector("v_mad_u64_u32", |a: u32, b: u32, c: u64| {
        let sum = (a.bits() * b.bits()).wrapping_add(c);
        (sum, sum < c)
    });
    // The flag is the sign of the 65-bit sum.
    table.vector("v_mad_i64_i32", |a: i32, b: i32, c: i64| {
        let product = i64::from(a) * i64::from(b);
        (product.wrapping_add(c), c < -product)
    });
}

fn halves(table: &mut Table) {
    table.vector("v_add_nc_u16", u16::wrapping_add);
    table.vector("v_sub_nc_u16", u16::wrapping_sub);
    table.vector("v_subrev_nc_u16", |a: u16, b: u16| b.wrapping_sub(a));
    table.vector("v_mul_lo_u16", u16::wrapping_mul);
    table.vector("v_mad_u16", |a: u16, b: u16, c: u16| a.wrapping_mul(b).wrapping_add(c));
    table.alias("v_add_nc_i16", "v_add_nc_u16");
    table.alias("v_sub_nc_i16", "v_sub_nc_u16");
    table.alias("v_mad_i16", "v_mad_u16");
    table.clamped("v_add_nc_u16", u16::saturating_add);
    table.clamped("v_sub_nc_u16", u16::saturating_sub);
    table.clamped("v_subrev_nc_u16", |a: u16, b: u16| b.saturating_sub(a));
    table.clamped("v_add_nc_i16", i16::saturating_add);
    table.clamped("v_sub_nc_i16", i16::saturating_sub);
    table.clamped("v_mad_u16", |a: u16, b: u16, c: u16| a.saturating_mul(b).saturating_add(c));
    table.clamped("v_mad_i16", |a: i16, b: i16, c: i16| {
        (i32::from(a) * i32::from(b) + i32::from(c)).clamp(i16::MIN.into(), i16::MAX.into()) as i16
    });
    table.vector("v_lshlrev_b16", |by: u16, a: u16| a.wrapping_shl(by.into()));
    table.vector("v_lshrrev_b16", |by: u16, a: u16| a.wrapping_shr(by.into()));
    table.vector("v_ashrrev_i16", |by: u16, a: i16| a.wrapping_shr(by.into()));
}

fn bitwise<T: Value>(table: &mut Table) {
    let name = |stem| format!("v_{stem}_b{}", T::TYPE.bits());
    table.vector(name("mov"), |a: T| a);
    table.vector(name("cndmask"), |a: T, b: T, second: bool| if second { b } else { a });
    table.vector(name("not"), |a: T| T::with_bits(!a.bits()));
    table.vector(name("and"), |a: T, b: T| T::with_bits(a.bits() & b.bits()));
    table.vector(name("or"), |a: T, b: T| T::with_bits(a.bits() | b.bits()));
    table.vector(name("xor"), |a: T, b: T| T::with_bits(a.bits() ^ b.bits()));
}

fn logic(table: &mut Table) {
    bitwise::<u16>(table);
    bitwise::<u32>(table);
    table.vector("v_mov_b64", |a: u64| a);
    table.vector("v_xnor_b32", |a: u32, b: u32| !(a ^ b));
    table.vector("v_or3_b32", |a: u32, b: u32, c: u32| a | b | c);
    table.vector("v_xor3_b32", |a: u32, b: u32, c: u32| a ^ b ^ c);
    table.vector("v_and_or_b32", |a: u32, b: u32, c: u32| a & b | c);
    table.vector("v_lshl_or_b32", |a: u32, b: u32, c: u32| a.wrapping_shl(b) | c);
    table.vector("v_bfi_b32", |a: u32, b: u32, c: u32| a & b | !a & c);
    table.vector("v_lshlrev_b32", |by: u32, a: u32| a.wrapping_shl(by));
    table.vector("v_lshrrev_b32", |by: u32, a: u32| a.wrapping_shr(by));
    table.vector("v_ashrrev_i32", |by: u32, a: i32| a.wrapping_shr(by));
    table.vector("v_lshlrev_b64", |by: u32, a: u64| a.wrapping_shl(by));
    table.vector("v_lshrrev_b64", |by: u32, a: u64| a.wrapping_shr(by));
    table.vector("v_ashrrev_i64", |by: u32, a: i64| a.wrapping_shr(by));
}

fn fields(table: &mut Table) {
    table.vector("v_bfe_u32", |a: u32, first: u32, count: u32| field(a, first & 31, count & 31));
    table.vector("v_bfe_i32", |a: i32, first: u32, count: u32| {
        signed(a.wrapping_shr(first).bits(), count & 31) as i32
    });
    table.vector("v_bfm_b32", |count: u32, first| (ones(count & 31) as u32).wrapping_shl(first));
    table.vector("v_alignbit_b32", |high, low, by: u16| (join(low, high) >> (by & 31)) as u32);
    table
        .vector("v_alignbyte_b32", |high, low, by: u16| (join(low, high) >> (8 * (by & 3))) as u32);
    table.vector("v_perm_b32", |high: u32, low: u32, selectors: u32| {
        let data = join(low, high);
        bytes(|at| match field(selectors, at, 8) {
            byte @ 0..8 => (data >> (8 * byte)) as u32 & 0xff,
            sign @ 8..12 => 0xff * ((data >> (16 * (sign - 8) + 15)) as u32 & 1),
            12 => 0,
            _ => 0xff,
        })
    });
    table.vector("v_bfrev_b32", u32::reverse_bits);
    table.vector("v_bcnt_u32_b32", |a: u32, b: u32| a.count_ones().wrapping_add(b));
    table.vector("v_clz_i32_u32", |a: u32| found(a.leading_zeros(), 32));
    table.vector("v_ctz_i32_b32", |a: u32| found(a.trailing_zeros(), 32));
    table.vector("v_cls_i32", |a: i32| found((a ^ a >> 31).leading_zeros(), 32));
    for (half, shift) in [("lo", 0), ("hi", 32)] {
        table.vector(format!("v_mbcnt_{half}_u32_b32"), move |mask: u32, b: u32, Lane(lane)| {
            (mask & (ones(lane) >> shift) as u32).count_ones().wrapping_add(b)
        });
    }
}
