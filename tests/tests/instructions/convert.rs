//! The forms and models of `cvt`, for all integer and float formats.

use crate::{
    form::{Row, Table},
    model::{Case, Expected},
    rounding::{canonical_nan, finish, mode, widen},
    types::{BF16, F16, F32, F64, Format, Top, UE8M0, mask},
};
use rustc_apfloat::{Float, Round, ieee::Quad};

#[rustfmt::skip]
pub const FORMS: &Table = &[
    ("7.0 sm_75", &[
        Row("cvt(.u8 .s8 $integer)(.u8 .s8 $integer)", "T = U", integer),
        Row("cvt.sat($unsigned .u8)(.s8 $signed)", "T = U", integer),
        Row("cvt.sat(.u8 .s8)($unsigned)", "T = U", integer),
        Row("cvt.sat.s8(.u8 $signed)", "T = U", integer),
        Row("cvt.sat(.s16.u16 .s32.u32 .s64.u64 .u32.u64 .s32.u64 .s32.s64)", "T = U", integer),
        Row("cvt.sat(.u16 .s16)(.u32 .u64)", "T = U", integer),
        Row("cvt.sat.s16(.s32 .s64)", "T = U", integer),
        // Registers may be wider than the types.
        Row("cvt(.u8 .s8 .u16 .s16 $word)(.u8 .s8 .u16 .s16 $word)", "b64 = b64", integer),
        Row("cvt(.u8 .s8 .u16 .s16)(.u8 .s8 .u16 .s16)", "b32 = b16", integer),
        Row("cvt.rzi(.u8 .s8 .u16 .s16)(.f16 .f32 .f64)", "b32 = U", to_integer),
        Row("cvt.rn(.f16 .f32 .f64)(.u8 .s8 .u16 .s16)", "T = b32", from_integer),

        Row("cvt($round)[.sat](.f16 .f32 .ftz.f32 .f64)(.u8 .s8 $integer)", "T = U", from_integer),
        Row("cvt($whole)[.sat](.u8 .s8 $integer)(.f16 .f32 .f64)", "T = U", to_integer),
        Row("cvt($whole).ftz[.sat](.u8 .s8 $integer).f32", "T = U", to_integer),
        Row("cvt[$whole][.sat](.f16.f16 .f32.f32 .ftz.f32.f32 .f64.f64)", "T = U", float),
        Row("cvt[.sat](.f32.f16 .ftz.f32.f16 .f64.f16 .f64.f32 .ftz.f64.f32)", "T = U", float),
        Row("cvt($round)[.sat](.f16.f32 .ftz.f16.f32 .f16.f64 .f32.f64 .ftz.f32.f64)", "T = U", float),
        Row("cvt.pack.sat(.u16 .s16).s32", "u32 = U U", pack),
        Row("cvt.pack.sat(.u2 .s2 .u4 .s4 .u8 .s8).s32.b32", "u32 = U U V", pack),
    ]),
    ("8.1 sm_80", &[
        Row("cvt.f32.bf16", "T = U", float),
        Row("cvt(.rn .rz)[.relu][.satfinite](.f16 .bf16).f32", "T = U", narrow),
        Row("cvt(.rn .rz)[.relu][.satfinite](.f16x2 .bf16x2).f32", "T = U U", narrow),
        Row("cvt.rna[.satfinite].tf32.f32", "T = U", narrow),
    ]),
    ("8.1 sm_89", &[
        Row("cvt.rn.satfinite[.relu](.e4m3x2 .e5m2x2).f32", "T = U U", narrow),
        Row("cvt.rn.satfinite[.relu](.e4m3x2 .e5m2x2).f16x2", "T = U", narrow),
        Row("cvt.rn[.relu].f16x2(.e4m3x2 .e5m2x2)", "T = U", expand),
    ]),
];

#[rustfmt::skip]
pub const LATER_FORMS: &Table = &[
    ("7.8 sm_90", &[
        Row("cvt($round).bf16(.u8 .s8 $integer)", "T = U", from_integer),
        Row("cvt($whole)(.u8 .s8 $integer).bf16", "T = U", to_integer),
        Row("cvt[$whole].bf16.bf16", "T = U", float),
        Row("cvt(.ftz.f32 .f64).bf16", "T = U", float),
        Row("cvt($round)(.bf16.f32 .ftz.bf16.f32 .bf16.f64)", "T = U", float),
        Row("cvt[$round](.bf16.f16 .f16.bf16)", "T = U", float),
    ]),
    ("9.2 sm_100a", &[
        Row("cvt(.rn .rz)[.satfinite][.relu].tf32.f32", "T = U", narrow),
        Row("cvt.rn.satfinite[.relu](.e2m1x2 .e2m3x2 .e3m2x2).f32", "T = U U", narrow),
        Row("cvt.rn.satfinite[.relu](.e2m1x2 .e2m3x2 .e3m2x2)(.f16x2 .bf16x2)", "T = U", narrow),
        Row("cvt.rn.satfinite[.relu](.e4m3x2 .e5m2x2).bf16x2", "T = U", narrow),
        Row("cvt.rn[.relu].f16x2(.e2m1x2 .e2m3x2 .e3m2x2)", "T = U", expand),
        Row("cvt.rn[.relu][.satfinite].bf16x2(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2 .s2f6x2)", "T = U", expand),
        Row("cvt.rn[.relu][.satfinite].scaled::n2::ue8m0.bf16x2(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2 .s2f6x2)", "T = U ue8m0x2", expand),
        Row("cvt.rs[.relu][.satfinite](.f16x2 .bf16x2).f32", "T = U U u16x2", narrow),
        Row("cvt(.rz .rp)[.satfinite].ue8m0x2.f32", "T = U U", exponent),
        Row("cvt(.rz .rp)[.satfinite].ue8m0x2.bf16x2", "T = U", exponent),
        Row("cvt.rn.bf16x2.ue8m0x2", "T = U", expand),
        Row("cvt.rn.satfinite[.relu].s2f6x2.f32", "T = U U", fixed),
        Row("cvt.rn.satfinite[.relu].s2f6x2.bf16x2", "T = U", fixed),
        Row("cvt.rn.satfinite[.relu].scaled::n2::ue8m0.s2f6x2.f32", "T = U U ue8m0x2", fixed),
        Row("cvt.rn.satfinite[.relu].scaled::n2::ue8m0.s2f6x2.bf16x2", "T = U ue8m0x2", fixed),
    ]),
    ("9.4 sm_107f", &[
        Row("cvt(.rn .rz)[.relu][.satfinite].pzo(.f16 .bf16 .tf32).f32", "T = U", narrow),
        Row("cvt(.rn .rz)[.relu][.satfinite].pzo(.f16x2 .bf16x2).f32", "T = U U", narrow),
        Row("cvt(.rn.pzo .rz .rz.pzo).satfinite<~ .relu>(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2).f32", "T = U U", narrow),
        Row("cvt(.rn.pzo .rz .rz.pzo).satfinite<~ .relu>(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2)(.f16x2 .bf16x2)", "T = U", narrow),
        Row("cvt(.rn .rz).satfinite<~ .relu><~ .pzo>.scaled::n1::ue8m0(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2).f32", "T = U U ue8m0", narrow),
        Row("cvt(.rn .rz).satfinite<~ .relu><~ .pzo>.scaled::n1::ue8m0(.e4m3x2 .e5m2x2 .e2m1x2 .e2m3x2 .e3m2x2)(.f16x2 .bf16x2)", "T = U ue8m0", narrow),
    ]),
];

/// The source that the element comes from. Of two scalars, the first goes to the upper lane.
fn number(case: &Case) -> f64 {
    let paired = case.result.lanes > case.form.types[1].lanes;
    let source = if paired { 1 - case.element as usize } else { 0 };
    let (number, format) = (case.unflushed(source), case.source_format(source));
    let flushes = format == F32 && case.has("ftz") || case.has("scaled::n1::ue8m0");
    if flushes { format.flush(number) } else { number }
}

fn scale(case: &Case) -> f64 {
    let last = case.sources.len() - 1;
    if last > 0 && case.form.sources[last].format() == Some(UE8M0) { case.float(last) } else { 1.0 }
}

fn whole(case: &Case, number: f64) -> f64 {
    match mode(case) {
        Round::TowardZero => number.trunc(),
        Round::TowardNegative => number.floor(),
        Round::TowardPositive => number.ceil(),
        _ => number.round_ties_even(),
    }
}

fn integer(case: &Case) -> Expected {
    let (to, value) = (case.form.types[0], case.form.types[1].extend(case.bits(0)));
    if case.has("sat") { to.clamp(value) } else { to.extend(value as u64) }.into()
}

fn pack(case: &Case) -> Expected {
    let to = case.form.types[0];
    let [high, low] = [0, 1].map(|source| to.clamp(case.integer(source)) as u64 & mask(to.bits));
    let rest = case.sources.get(2).unwrap_or(&0);
    Expected::Bits((rest << to.bits | high) << to.bits | low)
}

fn from_integer(case: &Case) -> Expected {
    finish(case, Quad::from_i128(case.form.types[1].extend(case.bits(0))).value, false)
}

fn to_integer(case: &Case) -> Expected {
    let (to, number) = (case.form.types[0], number(case));
    match number.is_nan() {
        true if to.bits == 64 || case.source_format(0) == F64 => to.extend(1 << (to.bits - 1)),
        true => 0,
        false => to.clamp(whole(case, number) as i128),
    }
    .into()
}

fn float(case: &Case) -> Expected {
    let rounds = case.form.words[0][1].ends_with('i');
    let number = if rounds { whole(case, number(case)) } else { number(case) };
    finish(case, widen(number), case.format() == F32)
}

fn narrow(case: &Case) -> Expected {
    encode(case, number(case) / scale(case))
}

fn expand(case: &Case) -> Expected {
    let number = match case.form.sources[0].format() {
        // The 6-bit formats must be padded with zeros.
        Some(format) if case.bits(0) >= 2 * format.sign() => return Expected::Unspecified,
        Some(_) => case.float(0),
        None => case.integer(0) as f64 / 64.0,
    };
    encode(case, number * scale(case))
}

/// Rounds by choosing between the two codes around the number.
fn encode(case: &Case, number: f64) -> Expected {
    let format = case.format();
    if number.is_nan() {
        return match format.top {
            Top::Finite => Expected::Bits(format.largest()),
            _ if case.has("relu") && format.padding == 0 => canonical_nan(format),
            _ => Expected::Nan,
        };
    }
    let below = format.code_below(number.abs());
    let (low, high) = (format.magnitude(below), format.magnitude(below + 1));
    let excess = (number.abs() - low) / (high - low);
    let up = match mode(case) {
        _ if case.has("rs") => match noise(case, format) {
            Some(noise) => excess + noise >= 1.0,
            None => return Expected::Unspecified,
        },
        Round::TowardZero => number.is_infinite(),
        Round::NearestTiesToAway => excess >= 0.5,
        _ => excess > 0.5 || excess == 0.5 && below % 2 == 1,
    };
    let code = below + u64::from(up);
    let code = if case.has("satfinite") { code.min(format.largest()) } else { code };
    Expected::Bits(match number.is_sign_negative() {
        true if case.has("relu") || case.has("pzo") && code == 0 => 0,
        true => code << format.padding | format.sign(),
        false => code << format.padding,
    })
}

/// The random bits of `.rs`, as a fraction of the last place. Those beyond must be zero.
fn noise(case: &Case, format: Format) -> Option<f64> {
    let range = match format {
        F16 => 1 << 13,
        BF16 => 1 << 16,
        _ => unreachable!("the manual does not say how four lanes share their random bits"),
    };
    (case.bits(2) < range).then(|| case.bits(2) as f64 / range as f64)
}

/// The format has no sign, and so takes the magnitude. Past its largest number comes its NaN.
fn exponent(case: &Case) -> Expected {
    let magnitude = number(case).abs();
    let below = UE8M0.code_below(magnitude);
    let up = magnitude.is_infinite() || case.has("rp") && magnitude > UE8M0.magnitude(below);
    let code = below + u64::from(up);
    match magnitude.is_nan() {
        true => Expected::Nan,
        false if case.has("satfinite") => Expected::Bits(code.min(UE8M0.largest())),
        false => Expected::Bits(code),
    }
}

fn fixed(case: &Case) -> Expected {
    let steps = whole(case, number(case) / scale(case) * 64.0);
    match steps {
        _ if steps.is_nan() => Expected::Bits(127),
        ..0.0 if case.has("relu") => Expected::Bits(0),
        // The manual has both -127 and -128 as the limit.
        ..-127.0 => Expected::Unspecified,
        _ => (steps.min(127.0) as i128).into(),
    }
}
