//! Vector conversions between integer and float types, including those that pack two results into
//! one register.
//!
//! Converting a float to an integer truncates, saturates, and turns a NaN into zero, which is what
//! Rust's `as` does.

use super::Table;
use crate::{
    float::{Float, Half, convert},
    mode::{Denormals, Mode, Rounding},
    value::{Value, field, pack, signed},
};

pub(super) fn define(table: &mut Table) {
    table.vector("v_cvt_f16_f32", convert::<f32, Half>);
    table.vector("v_cvt_f32_f64", convert::<f64, f32>);
    table.vector("v_cvt_f32_f16", |a: Half| convert::<_, f32>(a, Rounding::Nearest));
    table.vector("v_cvt_f64_f32", |a: f32| convert::<_, f64>(a, Rounding::Nearest));

    table.vector("v_cvt_f16_i16", from_integer::<i16, Half>);
    table.vector("v_cvt_f16_u16", from_integer::<u16, Half>);
    table.vector("v_cvt_f32_i32", from_integer::<i32, f32>);
    table.vector("v_cvt_f32_u32", from_integer::<u32, f32>);
    table.vector("v_cvt_f64_i32", |a: i32| f64::from(a));
    table.vector("v_cvt_f64_u32", |a: u32| f64::from(a));
    table.vector("v_cvt_off_f32_i4", |a: u32| signed(a.into(), 4) as f32 / 16.0);
    for byte in 0..4 {
        table.vector(format!("v_cvt_f32_ubyte{byte}"), move |a: u32| field(a, 8 * byte, 8) as f32);
    }

    table.vector("v_cvt_i16_f16", |a: Half| a.widen() as i16);
    table.vector("v_cvt_u16_f16", |a: Half| a.widen() as u16);
    table.vector("v_cvt_i32_f32", |a: f32| a as i32);
    table.vector("v_cvt_u32_f32", |a: f32| a as u32);
    table.vector("v_cvt_i32_f64", |a: f64| a as i32);
    table.vector("v_cvt_u32_f64", |a: f64| a as u32);
    table.vector("v_cvt_floor_i32_f32", |a: f32| a.floor() as i32);
    table.vector("v_cvt_nearest_i32_f32", |a: f32| (a + 0.5).floor() as i32);
    table.vector("v_cvt_i32_i16", |a: i16| i32::from(a));
    table.vector("v_cvt_u32_u16", |a: u16| u32::from(a));

    table.vector("v_pack_b32_f16", |a: Half, b: Half| pack(a.0, b.0));
    pair(table, "v_cvt_pk_i16_f32", |a: f32| a as i16);
    pair(table, "v_cvt_pk_u16_f32", |a: f32| a as u16);
    pair(table, "v_cvt_pk_i16_i32", |a: i32| a.clamp(i16::MIN.into(), i16::MAX.into()));
    pair(table, "v_cvt_pk_u16_u32", |a: u32| a.min(u16::MAX.into()));
    table.vector("v_cvt_pk_rtz_f16_f32", |a: f32, b: f32, mode: Mode| {
        let [low, high] = [a, b].map(|value| {
            let half: Half = convert(value, Rounding::Zero);
            if mode.flushes(Denormals::outputs(Half::TYPE)) { half.flushed() } else { half }
        });
        pack(low.0, high.0)
    });
    table.vector("v_sat_pk_u8_i16", |a: u32| {
        u16::from_le_bytes([a, a >> 16].map(|half| (half as i16).clamp(0, 255) as u8))
    });
}

#[inline(always)]
fn from_integer<I: Into<f64>, F: Float>(a: I, rounding: Rounding) -> F {
    convert(a.into(), rounding)
}

/// Converts two sources into the halves of one register.
fn pair<From: Value, To: Value>(
    table: &mut Table,
    name: &str,
    convert: impl Fn(From) -> To + Send + Sync + 'static,
) {
    table.vector(name, move |a, b| pack(convert(a).bits() as u16, convert(b).bits() as u16));
}
