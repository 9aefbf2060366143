//! The forms and models of the video instructions, such as `vadd` and `vmin4`.

use crate::{
    bits::amount,
    compare::holds,
    form::{Row, Table},
    model::{Case, Expected},
    types::{Type, mask},
};

const TWO: &str = "u32 = u32 u32";
const THREE: &str = "u32 = u32 u32 u32";

#[rustfmt::skip]
pub const FORMS: &Table = &[("7.0 sm_75", &[
    Row("(vadd vsub vabsdiff vmin vmax)($word)($word)($word)[.sat] %0, %1<~ ~ ~ $part>, %2<~ ~ ~ $part>", TWO, scalar),
    Row("(vadd vsub vabsdiff vmin vmax)($word)($word)($word)[.sat](.add .min .max) %0, %1<~ ~ ~ $part>, %2<~ ~ ~ $part>, %3", THREE, scalar),
    Row("(vadd vsub vabsdiff vmin vmax)($word)($word)($word)[.sat] %0<$part>, %1<~ $part>, %2<~ $part>, %3", THREE, scalar),
    Row("(vadd vsub vabsdiff)($word)($word)($word).sat", TWO, scalar),
    Row("(vshl vshr)($word)($word).u32[.sat](.clamp .wrap) %0, %1<~ ~ ~ $part>, %2<~ ~ ~ $part>", "u32 = u32 count", scalar),
    Row("(vshl vshr)($word)($word).u32[.sat](.clamp .wrap)(.add .min .max) %0, %1<~ ~ ~ $part>, %2<~ .b0 .h0>, %3", "u32 = u32 count u32", scalar),
    Row("(vshl vshr)($word)($word).u32[.sat](.clamp .wrap) %0<$part>, %1<~ $part>, %2<~ .b0 .h0>, %3", "u32 = u32 count u32", scalar),
    Row("vset($word)($word)($order) %0, %1<~ $part>, %2<~ $part>", TWO, scalar),
    Row("vset($word)($word)($order)(.add .min .max) %0, %1<~ $part>, %2<~ $part>, %3", THREE, scalar),
    Row("vset($word)($word)($order) %0<$part>, %1<~ $part>, %2<~ $part>, %3", THREE, scalar),
    Row("vmad($word)($word)($word)[.po][.sat][.shr7 .shr15] %0, %1<~ ~ ~ $part>, %2<~ ~ ~ $part>, %3", THREE, multiply_add),
    Row("vmad<$word>($word)($word)[.sat][.shr7 .shr15] %0, <~ ->%1<~ ~ ~ $part>, -%2<~ ~ ~ $part>, %3", THREE, multiply_add),
    Row("vmad<$word>($word)($word)[.sat][.shr7 .shr15] %0, %1<~ ~ ~ $part>, %2<~ ~ ~ $part>, -%3", THREE, multiply_add),
    Row("vmad<$word>($word)($word)[.sat]<~ .shr7 .shr15> %0, [-]%1, %2, %3", THREE, multiply_add),
    Row("(vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2)($word)($word)($word)[.sat .add] %0<$mask2>, %1<$halves>, %2<$halves>, %3", THREE, lanes),
    Row("(vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4)($word)($word)($word)[.sat .add] %0<$mask4>, %1<$bytes>, %2<$bytes>, %3", THREE, lanes),
    Row("vset2($word)($word)($order)[.add] %0<$mask2>, %1<$halves>, %2<$halves>, %3", THREE, lanes),
    Row("vset4($word)($word)($order)[.add] %0<$mask4>, %1<$bytes>, %2<$bytes>, %3", THREE, lanes),
    Row("vabsdiff4(.u32.u32.u32 .s32.s32.s32)[.add]", THREE, lanes),
])];

/// The width of the parts that an operand selects, and their numbers, highest lane first.
fn selector<'a>(case: &'a Case, operand: usize) -> Option<(u32, &'a [u8])> {
    let (_, selector) = case.form.operands[operand].split_once('.')?;
    Some((if selector.starts_with('b') { 8 } else { 16 }, &selector.as_bytes()[1..]))
}

/// The width and the position of the one part that an operand selects.
fn part(case: &Case, operand: usize) -> (u32, u32) {
    selector(case, operand).map_or((32, 0), |(bits, at)| (bits, bits * u32::from(at[0] - b'0')))
}

/// Whether the result, `a` and `b` are signed. Comparisons name no type for their result.
fn signs(case: &Case) -> [bool; 3] {
    match case.form.types[..] {
        [result, a, b] => [result, a, b].map(Type::signed),
        [a, b] => [false, a.signed(), b.signed()],
        _ => unreachable!("two or three types"),
    }
}

fn selected(case: &Case, source: usize) -> i128 {
    let (bits, at) = part(case, source + 1);
    Type::integer(signs(case)[source + 1], bits).extend(case.bits(source) >> at)
}

fn primary(case: &Case, a: i128, b: i128) -> i128 {
    match case.opcode().trim_end_matches(['2', '4']) {
        "vadd" => a + b,
        "vsub" => a - b,
        "vavrg" => (a + b + (a + b).signum()) / 2,
        "vabsdiff" => (a - b).abs(),
        "vmin" => a.min(b),
        "vmax" => a.max(b),
        "vshl" => a << amount(case, b as u64),
        "vshr" => a >> amount(case, b as u64),
        _ => holds(case, Some(a.cmp(&b))).into(),
    }
}

fn saturate(case: &Case, value: i128, signed: bool, bits: u32) -> i128 {
    if case.has("sat") { Type::integer(signed, bits).clamp(value) } else { value }
}

fn merge(into: i128, value: i128, bits: u32, at: u32) -> i128 {
    let field = i128::from(mask(bits)) << at;
    into & !field | value << at & field
}

fn scalar(case: &Case) -> Expected {
    let (signed, (bits, at)) = (signs(case)[0], part(case, 0));
    let exact = primary(case, selected(case, 0), selected(case, 1));
    let value = saturate(case, exact, signed, bits);
    // The manual gives the steps 34 and 33 bits, and does not say what becomes of larger values.
    let fits = |value, bits| Type::integer(true, bits).clamp(value) == value;
    let compares = case.has("min") || case.has("max");
    if case.has("sat") && !fits(exact, 34) || compares && !fits(value, 33) {
        return Expected::Unspecified;
    }
    let c = Type::integer(signed, 32).extend(*case.sources.get(2).unwrap_or(&0));
    let secondary = [("add", value + c), ("min", value.min(c)), ("max", value.max(c))];
    case.choose(&secondary).unwrap_or(merge(c, value, bits, at)).into()
}

fn multiply_add(case: &Case) -> Expected {
    let [a, b, c] = [1, 2, 3].map(|operand| case.form.operands[operand].starts_with('-'));
    let signed = signs(case)[1] || signs(case)[2] || a != b || c;
    let product = selected(case, 0) * selected(case, 1);
    let addend = Type::integer(signed, 32).extend(case.bits(2));
    let sum = if a != b { -product } else { product } + if c { -addend } else { addend };
    let scale = case.choose(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0);
    saturate(case, (sum + i128::from(case.has("po"))) >> scale, signed, 32).into()
}

fn lanes(case: &Case) -> Expected {
    let count = if case.opcode().ends_with('2') { 2 } else { 4 };
    let (bits, signs, both) = (32 / count, signs(case), case.bits(1) << 32 | case.bits(0));
    let element = |source: u32, lane: u32| {
        let chosen =
            selector(case, source as usize + 1).map(|(_, at)| at[(count - 1 - lane) as usize]);
        let at = chosen.map_or(source * count + lane, |digit| (digit - b'0').into());
        Type::integer(signs[source as usize + 1], bits).extend(both >> (at * bits))
    };
    let written =
        |&lane: &u32| selector(case, 0).is_none_or(|(_, at)| at.contains(&(b'0' + lane as u8)));
    let result = (0..count).filter(written).fold(case.integer(2), |result, lane| {
        let value =
            saturate(case, primary(case, element(0, lane), element(1, lane)), signs[0], bits);
        if case.has("add") { result + value } else { merge(result, value, bits, lane * bits) }
    });
    result.into()
}
