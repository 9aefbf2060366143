//! The forms and models of the instructions that compare, classify and select.

use crate::{
    form::{Row, Table},
    model::{Case, Expected},
    rounding::nearest,
};
use std::cmp::Ordering::{self, *};

#[rustfmt::skip]
pub const FORMS: &Table = &[("7.0 sm_75", &[
    Row("setp(.eq .ne)($bits)", "pred = T T", set_predicate),
    Row("setp($order)($integer) %0|%1, %2, %3", "pred pred = T T", set_predicate),
    Row("setp(.lo .ls .hi .hs)($unsigned)", "pred = T T", set_predicate),
    Row("setp($compare)(.f32 .ftz.f32 .f64 .f16x2 .ftz.f16x2) %0|%1, %2, %3", "pred pred = T T", set_predicate),
    Row("setp($compare)[.ftz].f16", "pred = T T", set_predicate),
    Row("setp(.eq .ne)($logic)($bits) %0, %1, %2, <~ !>%3", "pred = T T pred", set_predicate),
    Row("setp($order)($logic)($integer) %0|%1, %2, %3, <~ !>%4", "pred pred = T T pred", set_predicate),
    Row("setp(.lo .ls .hi .hs)($logic)($unsigned) %0, %1, %2, <~ !>%3", "pred = T T pred", set_predicate),
    Row("setp($compare)($logic)(.f32 .ftz.f32 .f64 .f16x2 .ftz.f16x2) %0|%1, %2, %3, <~ !>%4", "pred pred = T T pred", set_predicate),
    Row("setp($compare)($logic)[.ftz].f16 %0, %1, %2, <~ !>%3", "pred = T T pred", set_predicate),

    Row("set(.eq .ne)($word .f32 .f16)($bits)", "T = U U", set),
    Row("set($order)($word .f32 .f16)($integer)", "T = U U", set),
    Row("set(.lo .ls .hi .hs)($word .f32)($unsigned)", "T = U U", set),
    Row("set($compare)[.ftz]($word .f32 .f16).f32", "T = U U", set),
    Row("set($compare)($word .f32 .f16).f64", "T = U U", set),
    Row("set($compare)[.ftz](.u16 .s16 $word .f16).f16", "T = U U", set),
    Row("set($compare)[.ftz].f16x2.f16x2", "T = U U", set),
    Row("set($compare)[.ftz]($word).f16x2", "u16x2 = U U", set),
    Row("set<.eq .ne>($logic)($word .f32 .f16)($bits) %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$order>($logic)($word .f32 .f16)($integer) %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)[.ftz]($word .f32 .f16).f32 %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)($word .f32 .f16).f64 %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)[.ftz](.u16 .s16 $word .f16).f16 %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)[.ftz].f16x2.f16x2 %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)[.ftz]($word).f16x2 %0, %1, %2, <~ !>%3", "u16x2 = U U pred", set),

    Row("selp($bits $integer .f32 .f64)", "T = T T pred", select),
    Row("slct($bits $integer .f32 .f64).s32", "T = T T U", select),
    Row("slct[.ftz]($bits $integer .f32 .f64).f32", "T = T T U", select),
    Row("testp(.finite .infinite .number .notanumber .normal .subnormal)(.f32 .f64)", "pred = T", classify),
])];

#[rustfmt::skip]
pub const LATER_FORMS: &Table = &[("7.8 sm_90", &[
    Row("setp($compare).bf16", "pred = T T", set_predicate),
    Row("setp($compare).bf16x2 %0|%1, %2, %3", "pred pred = T T", set_predicate),
    Row("setp($compare)($logic).bf16 %0, %1, %2, <~ !>%3", "pred = T T pred", set_predicate),
    Row("setp($compare)($logic).bf16x2 %0|%1, %2, %3, <~ !>%4", "pred pred = T T pred", set_predicate),
    Row("set(.eq .ne).bf16($bits)", "T = U U", set),
    Row("set($order).bf16($integer)", "T = U U", set),
    Row("set($compare).bf16(.f16 .f32 .f64)", "T = U U", set),
    Row("set($compare)(.u16.bf16 .s16.bf16 .u32.bf16 .s32.bf16 .bf16x2.bf16x2)", "T = U U", set),
    Row("set($compare)($word).bf16x2", "u16x2 = U U", set),
    Row("set<.eq .ne>($logic).bf16($bits $integer .f16 .f32 .f64) %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)(.u16.bf16 .s32.bf16 .bf16x2.bf16x2) %0, %1, %2, <~ !>%3", "T = U U pred", set),
    Row("set<$compare>($logic)($word).bf16x2 %0, %1, %2, <~ !>%3", "u16x2 = U U pred", set),
])];

/// Whether the form's comparison holds for operands in this order, which is `None` beside a NaN.
pub fn holds(case: &Case, order: Option<Ordering>) -> bool {
    let outcomes = case.form.words[0].iter().find_map(|word| {
        let outcomes: &[_] = match word.strip_suffix('u').unwrap_or(word) {
            "eq" => &[Equal],
            "ne" => &[Less, Greater],
            "lt" | "lo" => &[Less],
            "le" | "ls" => &[Less, Equal],
            "gt" | "hi" => &[Greater],
            "ge" | "hs" => &[Greater, Equal],
            "num" => &[Less, Equal, Greater],
            "nan" => &[],
            _ => return None,
        };
        Some((outcomes, word.ends_with('u') || word == "nan"))
    });
    let (ordered, unordered) = outcomes.expect("a comparison");
    order.map_or(unordered, |order| ordered.contains(&order))
}

fn condition(case: &Case, inverted: bool) -> bool {
    let order = match case.form.sources[0].format() {
        Some(_) => case.float(0).partial_cmp(&case.float(1)),
        None => case.integer(0).partial_cmp(&case.integer(1)),
    };
    let own = holds(case, order) != inverted;
    let Some(&other) = case.sources.get(2) else { return own };
    let other = (other == 1) != case.form.operands[3].starts_with('!');
    let logic = [("and", own & other), ("or", own | other), ("xor", own ^ other)];
    case.choose(&logic).expect("a logical operation")
}

/// The second predicate is for the second lane if there is one, and else for the opposite test.
fn set_predicate(case: &Case) -> Expected {
    condition(case, case.element >= case.form.sources[0].lanes).into()
}

fn set(case: &Case) -> Expected {
    let truth = case.result.format().map_or(!0, |format| nearest(1.0, format));
    Expected::Bits(if condition(case, false) { truth } else { 0 })
}

fn select(case: &Case) -> Expected {
    let first = match case.form.sources[2].format() {
        _ if case.opcode() == "selp" => case.bits(2) == 1,
        Some(_) => case.float(2) >= 0.0,
        None => case.integer(2) >= 0,
    };
    Expected::Bits(case.bits(if first { 0 } else { 1 }))
}

fn classify(case: &Case) -> Expected {
    let number = case.float(0);
    let subnormal = number != 0.0 && case.source_format(0).flush(number) == 0.0;
    let classes = [
        ("finite", number.is_finite()),
        ("infinite", number.is_infinite()),
        ("number", !number.is_nan()),
        ("notanumber", number.is_nan()),
        // The manual counts zeros as normal.
        ("normal", number.is_finite() && !subnormal),
        ("subnormal", subnormal),
    ];
    case.choose(&classes).expect("a class").into()
}
