//! The forms and models of the logic, shift, bit-field and move instructions.

use crate::{
    form::{Row, Table},
    model::{Case, Expected},
    types::{Type, mask},
};

#[rustfmt::skip]
pub const FORMS: &Table = &[("8.3 sm_75", &[
    Row("(and or xor)(.pred $bits)", "T = T T", logic),
    Row("not(.pred $bits)", "T = T", logic),
    Row("cnot($bits)", "T = T", logic),
    Row("lop3.b32 %0, %1, %2, %3, 0x(0 1 2 3 4 5 6 7 8 9 a b c d e f)(0 1 2 3 4 5 6 7 8 9 a b c d e f)", "T = T T T", look_up),
    Row("lop3(.and .or).b32 %0|%1, %2, %3, %4, (0x00 0x80 0x40 0x3c 0xe8), %5", "T pred = T T T pred", look_up),
    Row("(shl shr)($bits)", "T = T count", shift),
    Row("shr($integer)", "T = T count", shift),
    Row("shf(.l .r)(.clamp .wrap).b32", "T = T T count", funnel),
    Row("(popc clz)(.b32 .b64)", "u32 = T", count),
    Row("bfind[.shiftamt]($long)", "u32 = T", find),
    Row("fns.b32", "T = T count count", find_nth),
    Row("brev(.b32 .b64)", "T = T", reverse),
    Row("bfe($long)", "T = T count count", extract),
    Row("bfi(.b32 .b64)", "T = T T count count", insert),
    Row("bmsk(.clamp .wrap).b32", "T = count count", field_mask),
    Row("szext(.clamp .wrap)($word)", "T = T count", extend),
    Row("prmt.b32[.f4e .b4e .rc8 .ecl .ecr .rc16]", "T = T T T", permute),
    Row("mov(.pred $bits $integer .f32 .f64)", "T = T", regroup),
    Row("mov.b16 %0, {%1, %2}", "T = b8 b8", regroup),
    Row("mov.b32 %0, {%1, %2}", "T = b16 b16", regroup),
    Row("mov.b64 %0, {%1, %2}", "T = b32 b32", regroup),
    Row("mov.b32 %0, {%1, %2, %3, %4}", "T = b8 b8 b8 b8", regroup),
    Row("mov.b64 %0, {%1, %2, %3, %4}", "T = b16 b16 b16 b16", regroup),
    Row("mov.b16 {%0, %1}, %2", "b8 b8 = T", regroup),
    Row("mov.b32 {%0, %1}, %2", "b16 b16 = T", regroup),
    Row("mov.b64 {%0, %1}, %2", "b32 b32 = T", regroup),
    Row("mov.b32 {%0, %1, %2, %3}, %4", "b8 b8 b8 b8 = T", regroup),
    Row("mov.b64 {%0, %1, %2, %3}, %4", "b16 b16 b16 b16 = T", regroup),
    Row("mov.b32 %0, %1", "T = f32", regroup),
    Row("mov.b64 %0, %1", "T = f64", regroup),
    Row("mov.b128 %wide, {%2, %3}; mov.b128 {%0, %1}, %wide", "b64 b64 = b64 b64", regroup),
    Row("mov.b128 %wide, {%2, %3, %4, %5}; mov.b128 %wide, %wide; mov.b128 {%0, %1}, %wide", "b64 b64 = b32 b32 b32 b32", regroup),
    Row("mov.b128 %wide, {%4, %5}; mov.b128 {%0, %1, %2, %3}, %wide", "b32 b32 b32 b32 = b64 b64", regroup),
    Row("mov.v2($bits $integer .f32 .f64) {%0, %1}, {%2, %3}", "T T = T T", regroup),
    Row("mov.v4(.b16 .u16 .s16 .b32 $word .f32) {%0, %1, %2, %3}, {%4, %5, %6, %7}", "T T T T = T T T T", regroup),
    Row("mov.b64 %0, {0, %1}", "T = b32", |case| Expected::Bits(case.bits(0) << 32)),
    // The first operand has a register that was never written. Its value is open, but it has one.
    Row("xor.b32 %0, %0, %1; or.b32 %0, %0, -1", "T = T", all_ones),
])];

/// The bytes that each mode of `prmt` picks, for each value of the selector's two low bits.
const PERMUTATIONS: [(&str, [u64; 4]); 6] = [
    ("f4e", [0x3210, 0x4321, 0x5432, 0x6543]),
    ("b4e", [0x5670, 0x6701, 0x7012, 0x0123]),
    ("rc8", [0x0000, 0x1111, 0x2222, 0x3333]),
    ("ecl", [0x3210, 0x3211, 0x3222, 0x3333]),
    ("ecr", [0x0000, 0x1110, 0x2210, 0x3210]),
    ("rc16", [0x1010, 0x3232, 0x1010, 0x3232]),
];

fn bit(value: u64, position: u64) -> bool {
    value >> position & 1 == 1
}

/// The result whose bits are given one by one.
fn bitwise(case: &Case, each: impl Fn(u64) -> bool) -> Expected {
    Expected::Bits((0..case.result.bits.into()).map(|at| u64::from(each(at)) << at).sum())
}

/// A count of bits after `.clamp` or `.wrap`.
pub fn amount(case: &Case, count: u64) -> u64 {
    if case.has("clamp") { count.min(32) } else { count % 32 }
}

fn logic(case: &Case) -> Expected {
    Expected::Bits(match case.opcode() {
        "and" => case.bits(0) & case.bits(1),
        "or" => case.bits(0) | case.bits(1),
        "xor" => case.bits(0) ^ case.bits(1),
        "not" => !case.bits(0),
        _ => (case.bits(0) == 0).into(),
    })
}

fn look_up(case: &Case) -> Expected {
    let table = u64::from_str_radix(&case.form.operands[4][2..], 16).expect("a table in hex");
    let entry = |at| bit(table, (0..3).fold(0, |row, n| 2 * row + (case.sources[n] >> at & 1)));
    match case.element {
        0 => bitwise(case, entry),
        _ if case.has("and") => ((0..32).any(entry) && case.bits(3) == 1).into(),
        _ => ((0..32).any(entry) || case.bits(3) == 1).into(),
    }
}

fn shift(case: &Case) -> Expected {
    let (value, count) = (case.integer(0), case.bits(1).min(64));
    if case.opcode() == "shl" { value << count } else { value >> count }.into()
}

fn funnel(case: &Case) -> Expected {
    let (pair, count) = (case.integer(1) << 32 | case.integer(0), amount(case, case.bits(2)));
    if case.has("l") { pair << count >> 32 } else { pair >> count }.into()
}

fn count(case: &Case) -> Expected {
    let from_top = (0..case.form.types[0].bits.into()).rev().map(|at| bit(case.bits(0), at));
    Expected::Bits(match case.opcode() {
        "popc" => from_top.filter(|&set| set).count(),
        _ => from_top.take_while(|&set| !set).count(),
    } as u64)
}

fn find(case: &Case) -> Expected {
    let value = case.integer(0);
    let top = case.form.types[0].bits - 1;
    let found = value.max(!value).checked_ilog2();
    found.map_or(-1, |at| if case.has("shiftamt") { top - at } else { at }.into()).into()
}

fn find_nth(case: &Case) -> Expected {
    let (base, offset) = (case.bits(1), case.bits(2) as i32);
    let set = |&at: &u64| bit(case.bits(0), at);
    let skipped = offset.unsigned_abs().saturating_sub(1) as usize;
    let found = match offset {
        _ if base > 31 => return Expected::Unspecified,
        0 => Some(base).filter(set),
        1.. => (base..32).filter(set).nth(skipped),
        _ => (0..=base).rev().filter(set).nth(skipped),
    };
    Expected::Bits(found.unwrap_or(!0))
}

fn reverse(case: &Case) -> Expected {
    bitwise(case, |at| bit(case.bits(0), u64::from(case.result.bits) - 1 - at))
}

fn extract(case: &Case) -> Expected {
    let (value, start, length) = (case.bits(0), case.bits(1) & 0xff, case.bits(2) & 0xff);
    let top = u64::from(case.result.bits) - 1;
    let sign = case.result.signed() && length > 0 && bit(value, top.min(start + length - 1));
    bitwise(case, |at| if at < length && start + at <= top { bit(value, start + at) } else { sign })
}

fn insert(case: &Case) -> Expected {
    let (start, length) = (case.bits(2) & 0xff, case.bits(3) & 0xff);
    bitwise(case, |at| match (start..start + length).contains(&at) {
        true => bit(case.bits(0), at - start),
        false => bit(case.bits(1), at),
    })
}

fn field_mask(case: &Case) -> Expected {
    let (start, length) = (amount(case, case.bits(0)), amount(case, case.bits(1)));
    bitwise(case, |at| (start..start + length).contains(&at))
}

fn extend(case: &Case) -> Expected {
    match amount(case, case.bits(1)) as u32 {
        0 => Expected::Bits(0),
        bits => Type { bits, ..case.result }.extend(case.bits(0)).into(),
    }
}

fn permute(case: &Case) -> Expected {
    let (bytes, control) = (case.bits(1) << 32 | case.bits(0), case.bits(2));
    let selectors = case.choose(&PERMUTATIONS).map_or(control, |mode| mode[control as usize % 4]);
    bitwise(case, |at| {
        let selector = selectors >> (at / 8 * 4) & mask(4);
        bit(bytes, selector % 8 * 8 + if selector < 8 { at % 8 } else { 7 })
    })
}

/// The results hold the sources' bits in order, lowest first.
fn regroup(case: &Case) -> Expected {
    let width = case.form.sources[0].bits;
    let all = case.sources.iter().rev().fold(0, |all: u128, &part| all << width | u128::from(part));
    Expected::Bits((all >> (case.element * case.result.bits)) as u64)
}

pub fn all_ones(_: &Case) -> Expected {
    Expected::Bits(!0)
}
