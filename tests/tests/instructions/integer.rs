//! The forms and models of integer arithmetic, including carry chains.

use crate::{
    bits::all_ones,
    form::{Row, Table},
    model::{Case, Expected},
    types::{Type, mask},
};

/// Each chain ends by reading the flag that it left.
const CHAIN: &str = "T T T = T T T T T T";

#[rustfmt::skip]
pub const FORMS: &Table = &[("7.0 sm_75", &[
    Row("(add sub min max div rem)($integer)", "T = T T", arithmetic),
    // The result of a division by zero, or of one that overflows, is open. It must still be a value.
    Row("(div rem)($word) %0, %1, (%2 0); or.b32 %0, %0, -1", "T = T T", all_ones),
    Row("(div rem).s32 %0, 0x80000000, (%1 -1); or.b32 %0, %0, -1", "T = T", all_ones),
    Row("(add sub).sat.s32", "T = T T", arithmetic),
    Row("(abs neg)($signed)", "T = T", arithmetic),
    Row("sad($integer)", "T = T T T", arithmetic),
    Row("mul(.lo .hi)($integer)", "T = T T", multiply),
    Row("mad(.lo .hi)($integer)", "T = T T T", multiply),
    Row("mul.wide(.u16 .s16 $word)", "W = T T", multiply),
    Row("mad.wide(.u16 .s16 $word)", "W = T T W", multiply),
    Row("mul24(.lo .hi)($word)", "T = T T", multiply),
    Row("mad24(.lo .hi)($word)", "T = T T T", multiply),
    Row("(mad mad24).hi.sat.s32", "T = T T T", multiply),
    Row("(dp4a dp2a.lo dp2a.hi)($word)($word)", "u32 = T U u32", dot_product),
    Row("(add sub).cc($long) %0, %3, %4; (addc subc)[.cc].T %1, %6, %7; addc.T %2, 0, 0", CHAIN, chain),
    Row("(add sub).cc($long) %0, %3, %4; madc(.lo .hi)[.cc].T %1, %6, %7, %8; subc.T %2, 0, 0", CHAIN, chain),
    Row("mad(.lo .hi).cc($long) %0, %3, %4, %5; (addc subc).cc.T %1, %6, %7; addc.T %2, 0, 0", CHAIN, chain),
    Row("mad(.lo .hi).cc($long) %0, %3, %4, %5; madc(.lo .hi).cc.T %1, %6, %7, %8; addc.T %2, 0, 0", CHAIN, chain),
])];

#[rustfmt::skip]
pub const LATER_FORMS: &Table = &[
    ("8.0 sm_90", &[
        Row("(add min max)(.u16x2 .s16x2)", "T = T T", arithmetic),
        Row("(min max).relu(.s16x2 .s32)", "T = T T", arithmetic),
    ]),
    ("9.2 sm_120f", &[
        Row("(add sub)[.sat](.u8x4 .s8x4)", "T = T T", arithmetic),
        Row("add.sat(.u16x2 .s16x2 .u32)", "T = T T", arithmetic),
        Row("(min max)(.u8x4 .s8x4 .relu.s8x4)", "T = T T", arithmetic),
        Row("neg.s8x4", "T = T", arithmetic),
    ]),
    ("9.3 sm_80", &[Row("clmad(.lo .hi).u64", "T = T T T", carryless)]),
];

fn arithmetic(case: &Case) -> Expected {
    let (a, b) = (case.integer(0), || case.integer(1));
    let value = match case.opcode() {
        "add" => a + b(),
        "sub" => a - b(),
        "min" => a.min(b()),
        "max" => a.max(b()),
        "div" | "rem" if b() == 0 => return Expected::Unspecified,
        // The manual leaves negative operands to the machine, but nvcc counts on C's rule.
        "div" => a / b(),
        "rem" => a % b(),
        "abs" => a.abs(),
        "neg" => -a,
        _ => (a - b()).abs() + case.integer(2),
    };
    limit(case, value)
}

fn limit(case: &Case, value: i128) -> Expected {
    let value = if case.has("relu") { value.max(0) } else { value };
    if case.has("sat") { case.result.clamp(value) } else { value }.into()
}

fn multiply(case: &Case) -> Expected {
    let own = case.form.types[0];
    let short = case.opcode().ends_with("24");
    let (factor, high) = if short { (Type { bits: 24, ..own }, 16) } else { (own, own.bits) };
    let product = factor.extend(case.bits(0)).wrapping_mul(factor.extend(case.bits(1)));
    let part = if case.has("hi") { product >> high } else { product };
    let addend = if case.sources.len() == 3 { case.integer(2) } else { 0 };
    limit(case, part.wrapping_add(addend))
}

fn dot_product(case: &Case) -> Expected {
    let terms = if case.opcode() == "dp4a" { 4 } else { 2 };
    let first = if case.has("hi") { 2 } else { 0 };
    let element = |source: usize, bits, index: u32| {
        Type { bits, ..case.form.types[source] }.extend(case.bits(source) >> (index * bits))
    };
    let products =
        (0..terms).map(|term| element(0, 32 / terms, term) * element(1, 8, first + term));
    (products.sum::<i128>() + case.integer(2)).into()
}

/// Instruction `n` writes result `n`, and reads from source `3 * n` on.
///
/// The flag is the adder's carry: a subtraction adds the complement, and so sets the flag when it
/// does not borrow. The manual does not say so, and it shows only where a chain mixes additions
/// and subtractions; users of NVIDIA's GPUs report 0xffffffff from `add.cc 0, 0` and `subc 0, 0`.
fn chain(case: &Case) -> Expected {
    let own = case.result;
    let unsigned = |value: i128| value & i128::from(mask(own.bits));
    let (mut sum, mut flag) = (0, 0);
    for (step, words) in case.form.words.iter().enumerate().take(case.element as usize + 1) {
        let [a, b, c] = [0, 1, 2].map(|n| if step < 2 { case.integer(3 * step + n) } else { 0 });
        let (left, right, carry) = match &words[0][..3] {
            "add" => (a, b, 0),
            "sub" => (a, !b, 1),
            _ if words[1] == "hi" => (a.wrapping_mul(b) >> own.bits, c, 0),
            _ => (a.wrapping_mul(b), c, 0),
        };
        sum = unsigned(left) + unsigned(right) + if step == 0 { carry } else { flag };
        if words.iter().any(|word| word == "cc") {
            flag = sum >> own.bits;
        }
    }
    sum.into()
}

fn carryless(case: &Case) -> Expected {
    let set = (0..64).filter(|bit| case.bits(0) >> bit & 1 == 1);
    let product = set.fold(0, |product, bit| product ^ case.integer(1) << bit);
    (if case.has("hi") { product >> 64 } else { product } ^ case.integer(2)).into()
}
