//! Packed math, in which one register holds several values: the `v_pk_` instructions,
//! mixed-precision FMA, and dot products.

use anyhow::Result;

use super::{
    Action, Table, lanewise,
    lanewise::Parameter,
    operation::{self, Operation, Source, issue_together},
};
use crate::{
    float::{Float, Half, convert, fma},
    mode::{Mode, Rounding},
    operand::{Operand, Place},
    statement::Statement,
    value::{Type, Value, field, signed},
};

/// Each `v_pk_` instruction, and the 16-bit instruction that it applies to both halves.
const PAIRS: [(&str, &str); 22] = [
    ("minimum_f16", "minimum_f16"),
    ("maximum_f16", "maximum_f16"),
    ("add_f16", "add_f16"),
    ("mul_f16", "mul_f16"),
    ("fma_f16", "fma_f16"),
    ("fmac_f16", "fma_f16"),
    ("min_f16", "min_f16"),
    ("max_f16", "max_f16"),
    ("add_u16", "add_nc_u16"),
    ("add_i16", "add_nc_i16"),
    ("sub_u16", "sub_nc_u16"),
    ("sub_i16", "sub_nc_i16"),
    ("mul_lo_u16", "mul_lo_u16"),
    ("mad_u16", "mad_u16"),
    ("mad_i16", "mad_i16"),
    ("min_u16", "min_u16"),
    ("min_i16", "min_i16"),
    ("max_u16", "max_u16"),
    ("max_i16", "max_i16"),
    ("lshlrev_b16", "lshlrev_b16"),
    ("lshrrev_b16", "lshrrev_b16"),
    ("ashrrev_i16", "ashrrev_i16"),
];

pub(super) fn define(table: &mut Table) {
    for (name, half) in PAIRS {
        table.add(format!("v_pk_{name}"), move |statement| pair(&format!("v_{half}"), statement));
    }

    for name in ["add_f32", "mul_f32", "fma_f32", "mov_b32"] {
        table.add(format!("v_pk_{name}"), move |statement| {
            register_pair(&format!("v_{name}"), statement)
        });
    }

    // A row whose name lacks the `v_` is not an instruction. The decoders in this file use it as
    // their arithmetic.
    table.vector("fma_f16_f32", |a: f32, b, c, mode: Mode| {
        convert::<f32, Half>(fma(a, b, c, mode.rounding(Type::F32)), mode.rounding(Type::F16))
    });
    table.add("v_fma_mix_f32", |statement| mixed("v_fma_f32", false, statement));
    table.add("v_fma_mixlo_f16", |statement| mixed("fma_f16_f32", false, statement));
    table.add("v_fma_mixhi_f16", |statement| mixed("fma_f16_f32", true, statement));

    table.vector("dot2_f32_f16", |a, b, c, d, sum| dot::<Half, f32>([a, b, c, d], sum));
    table.vector("dot2_f16_f16", |a, b, c, d, sum| dot::<Half, Half>([a, b, c, d], sum));
    table.vector("dot2_f32_bf16", |a: u16, b, c, d, sum| {
        dot::<f32, f32>([a, b, c, d].map(|high| f32::from_bits(u32::from(high) << 16)), sum)
    });
    for name in ["v_dot2_f32_f16", "v_dot2_f16_f16", "v_dot2_f32_bf16"] {
        table.add(name, move |statement| issue_together([dot_pairs(name, statement)?]));
    }
    let accumulating = "v_dot2acc_f32_f16";
    table.add(accumulating, move |statement| issue_together([dot_pairs(accumulating, statement)?]));

    integer_dots::<16>(table);
    integer_dots::<8>(table);
    integer_dots::<4>(table);
}

fn pair(half: &str, statement: &mut Statement) -> Result<Action> {
    let lanewise = lanewise(half, statement)?;
    let destination = Operand::plain(statement.used()?);
    let mut places = Vec::new();
    for _ in &lanewise.sources {
        places.push(if statement.has_operand() { statement.used()? } else { destination.place });
    }
    let clamp = lanewise.value == Some(Type::F16) && statement.flag("clamp");
    let [low, high] = [false, true].map(|high| {
        let halves = Halves::take(high, statement);
        let sources = places.iter().zip(&lanewise.sources).enumerate();
        let sources = sources.map(|(index, (&place, &of))| halves.source(index, place, of));
        let destination = Some(Operand { high, ..destination });
        let mut operation =
            Operation::new(lanewise, destination, sources.collect::<Result<_>>()?, statement)?;
        operation.clamp = clamp;
        anyhow::Ok(operation)
    });
    issue_together([low?, high?])
}

/// Decodes CDNA's packed 32-bit instructions, whose operands are register pairs. `v_pk_mov_b32`
/// takes its low word from its first source, and its high word from its second.
fn register_pair(row: &str, statement: &mut Statement) -> Result<Action> {
    let (lanewise, first) = (lanewise(row, statement)?, statement.vgprs(2)?);
    let is_move = lanewise.sources.len() == 1;
    let places: Vec<_> =
        (0..lanewise.sources.len().max(2)).map(|_| statement.used()).collect::<Result<_>>()?;
    let halves = [false, true].map(|high| Halves::take(high, statement));
    let clamp = statement.flag("clamp");
    let [low, high] = [0, 1].map(|word| {
        let source = |(index, &parameter)| {
            let (index, halves) = if is_move { (word, &halves[0]) } else { (index, &halves[word]) };
            let place = match (places[index], usize::from(halves.upper[index])) {
                (Place::Vgprs { first, .. }, by) => Place::Vgprs { first: first + by, count: 1 },
                (Place::Sgprs { first, .. }, by) => {
                    Place::Sgprs { first: first + by as u8, count: 1 }
                }
                (Place::Integer(value), 1) => Place::Integer(value >> 32),
                (constant, by) => [constant, Place::Integer(0)][by],
            };
            Source::new(
                Operand { negated: halves.negated[index], ..Operand::plain(place) },
                parameter,
            )
        };
        let sources = lanewise.sources.iter().enumerate().map(source).collect::<Result<_>>()?;
        let destination = Operand::plain(Place::Vgprs { first: first + word, count: 1 });
        let mut operation = Operation::new(lanewise, Some(destination), sources, statement)?;
        operation.clamp = clamp;
        anyhow::Ok(operation)
    });
    issue_together([low?, high?])
}

/// Which half of each source feeds one half of the result, and whether it is negated.
struct Halves {
    upper: [bool; 4],
    negated: [bool; 4],
}

impl Halves {
    fn take(high: bool, statement: &mut Statement) -> Halves {
        let (upper, negated) = if high { ("op_sel_hi", "neg_hi") } else { ("op_sel", "neg_lo") };
        Halves { upper: statement.bits(upper, high), negated: statement.bits(negated, false) }
    }

    fn source(&self, index: usize, place: Place, parameter: Parameter) -> Result<Source> {
        let high = self.upper[index] && parameter.of.bits() == 16;
        let operand = Operand { high, negated: self.negated[index], ..Operand::plain(place) };
        Source::new(operand, parameter)
    }
}

/// `op_sel_hi` marks the sources that are `f16`, and `op_sel` then chooses their half.
fn mixed(row: &str, high: bool, statement: &mut Statement) -> Result<Action> {
    let lanewise = lanewise(row, statement)?;
    let destination = Operand { high, ..statement.operand()? };
    statement.note(destination, lanewise.value.unwrap_or(Type::F32));
    let (upper, narrow) = (statement.bits("op_sel", false), statement.bits("op_sel_hi", false));
    let mut sources = Vec::new();
    for index in 0..3 {
        let of = if narrow[index] { Type::F16 } else { Type::F32 };
        let operand = Operand { high: narrow[index] && upper[index], ..statement.operand()? };
        statement.note(operand, of);
        let mut source = Source::new(operand, Parameter { of, flushable: true })?;
        source.widened = narrow[index];
        sources.push(source);
    }
    issue_together([Operation::new(lanewise, Some(destination), sources, statement)?])
}

/// Each product is added with one rounding to nearest.
#[inline(always)]
fn dot<Element: Float, Sum: Float>([a, b, c, d]: [Element; 4], sum: Sum) -> Sum {
    let widen = |element| convert(element, Rounding::Nearest);
    let first = fma(widen(a), widen(b), sum, Rounding::Nearest);
    fma(widen(c), widen(d), first, Rounding::Nearest)
}

/// Decodes a dot product of two packed pairs. It can also be one half of a dual-issue instruction.
pub(super) fn dot_pairs(name: &str, statement: &mut Statement) -> Result<Operation> {
    let lanewise = lanewise(&name.replace("v_", "").replace("acc", ""), statement)?;
    let (element, sum) = (lanewise.sources[0], lanewise.sources[4]);
    let destination = statement.operand()?;
    statement.note(destination, sum.of);
    let factors = [statement.used()?, statement.used()?];
    let addend = if statement.has_operand() { statement.operand()? } else { destination };
    statement.note(addend, sum.of);
    let halves = [false, true].map(|high| Halves::take(high, statement));
    let mut sources = Vec::new();
    for halves in &halves {
        for (index, place) in factors.into_iter().enumerate() {
            // These forms put an inline float in both halves, a `bf16` as the top of the `f32`.
            let both = |half: u64| Place::Literal(half as i64 * 0x1_0001);
            let place = match place {
                Place::Float(value) if element.of != Type::F16 => both((value as f32).bits() >> 16),
                Place::Float(value) if name.contains("acc") => both(Half::nearest(value).bits()),
                _ => place,
            };
            sources.push(halves.source(index, place, element)?);
        }
    }
    let high = addend.high || halves[0].upper[2];
    let negated = addend.negated || halves[0].negated[2];
    sources.push(Source::new(Operand { high, negated, ..addend }, sum)?);
    let mut operation = Operation::new(lanewise, Some(destination), sources, statement)?;
    operation.shuffle_also(2);
    Ok(operation)
}

/// Dot products of the `BITS`-bit elements of two words.
fn integer_dots<const BITS: u32>(table: &mut Table) {
    let stem = format!("v_dot{}", 32 / BITS);
    let unsigned = format!("{stem}_u32_u{BITS}");
    let products = |a, b| sum_of_products::<BITS>([a, b], [false; 2]) as u32;
    table.vector(&unsigned, move |a, b, c: u32| c.wrapping_add(products(a, b)));
    table.clamped(&unsigned, move |a, b, c: u32| c.saturating_add(products(a, b)));

    // `neg_lo` marks the factors that are signed.
    let row = |signs: [bool; 2]| format!("dot_iu{BITS} {signs:?}");
    for signs in [[false, false], [false, true], [true, false], [true, true]] {
        let products = move |a, b| sum_of_products::<BITS>([a, b], signs);
        table.vector(row(signs), move |a, b, c: i32| c.wrapping_add(products(a, b)));
        table.clamped(row(signs), move |a, b, c: i32| c.saturating_add(products(a, b)));
    }
    for name in [format!("{stem}_i32_i{BITS}"), format!("{stem}c_i32_i{BITS}")] {
        table.add(name, move |statement| {
            issue_together([operation::decode(&row([true; 2]), statement)?])
        });
    }
    table.add(format!("{stem}_i32_iu{BITS}"), move |statement| {
        let [first, second, ..] = statement.bits("neg_lo", false);
        issue_together([operation::decode(&row([first, second]), statement)?])
    });
}

#[inline(always)]
fn sum_of_products<const BITS: u32>([a, b]: [u32; 2], signs: [bool; 2]) -> i32 {
    let element = |word, index: u32, has_sign| {
        let bits = field(word, index * BITS, BITS);
        if has_sign { signed(bits.into(), BITS) as i32 } else { bits as i32 }
    };
    let mut sum = 0i32;
    for index in 0..32 / BITS {
        sum =
            sum.wrapping_add(element(a, index, signs[0]).wrapping_mul(element(b, index, signs[1])));
    }
    sum
}
