//! Parses one operand from the text that LLVM's disassembler prints, such as `v[4:5]`, `-|s2|` or
//! `0x3f80`.

use anyhow::{Context as _, Result, bail};

use crate::{
    float::{Float, Half},
    gpu::{PRIVATE_APERTURE, SHARED_APERTURE},
    value::{Type, Value},
    wave::{EXEC, M0, SCC, TTMP, VCC},
};

/// A value that is the same in every lane.
#[derive(Clone, Copy)]
pub(crate) enum Scalar {
    Register(u8),
    Constant(u64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Vgprs {
        first: usize,
        count: usize,
    },
    Sgprs {
        first: u8,
        count: usize,
    },
    /// `null` or `off`.
    Nothing,
    /// An inline integer constant, or another constant whose 64 bits are all known.
    Integer(i64),
    /// An inline float, which takes the format of the operand.
    Float(f64),
    /// A 32-bit literal, which is encoded after the instruction.
    Literal(i64),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Operand {
    pub(crate) place: Place,
    /// The upper half of a register.
    pub(crate) high: bool,
    pub(crate) absolute: bool,
    pub(crate) negated: bool,
    /// SDWA sign-extends the selected byte or half.
    pub(crate) extended: bool,
}

const NAMED: [(&str, Place); 14] = [
    ("vcc", Place::Sgprs { first: VCC, count: 2 }),
    ("vcc_lo", Place::Sgprs { first: VCC, count: 1 }),
    ("vcc_hi", Place::Sgprs { first: VCC + 1, count: 1 }),
    ("exec", Place::Sgprs { first: EXEC, count: 2 }),
    ("exec_lo", Place::Sgprs { first: EXEC, count: 1 }),
    ("exec_hi", Place::Sgprs { first: EXEC + 1, count: 1 }),
    ("flat_scratch_lo", Place::Sgprs { first: 102, count: 1 }),
    ("flat_scratch_hi", Place::Sgprs { first: 103, count: 1 }),
    ("m0", Place::Sgprs { first: M0, count: 1 }),
    ("src_scc", Place::Sgprs { first: SCC, count: 1 }),
    ("null", Place::Nothing),
    ("off", Place::Nothing),
    ("src_shared_base", Place::Integer(SHARED_APERTURE as i64)),
    ("src_private_base", Place::Integer(PRIVATE_APERTURE as i64)),
];

impl Operand {
    pub(crate) fn parse(text: &str) -> Result<Operand> {
        // A minus before a digit belongs to the number.
        let minus =
            text.strip_prefix('-').filter(|rest| rest.starts_with(|c: char| !c.is_numeric()));
        let (rest, negated) = unwrapped(text, minus.or(call(text, "neg")));
        let (rest, extended) = unwrapped(rest, call(rest, "sext"));
        let bars = rest.strip_prefix('|').and_then(|rest| rest.strip_suffix('|'));
        let (rest, absolute) = unwrapped(rest, bars);
        let (rest, high) = unwrapped(rest, rest.strip_suffix(".h"));
        let place = Place::parse(rest.strip_suffix(".l").or(call(rest, "lit")).unwrap_or(rest))
            .with_context(|| format!("the operand `{text}` is not emulated"))?;
        Ok(Operand { place, high, absolute, negated, extended })
    }

    pub(crate) fn plain(place: Place) -> Operand {
        Operand { place, high: false, absolute: false, negated: false, extended: false }
    }
}

impl Place {
    fn parse(text: &str) -> Option<Place> {
        if let Some(&(_, place)) = NAMED.iter().find(|(name, _)| *name == text) {
            Some(place)
        } else if let Some(numbers) = text.strip_prefix('v') {
            range(numbers).map(|(first, count)| Place::Vgprs { first: first.into(), count })
        } else if let Some(numbers) = text.strip_prefix('s') {
            range(numbers).map(|(first, count)| Place::Sgprs { first, count })
        } else if let Some(numbers) = text.strip_prefix("ttmp") {
            range(numbers).map(|(first, count)| Place::Sgprs { first: TTMP + first, count })
        } else if text.contains('.') {
            text.parse().ok().map(Place::Float)
        } else {
            integer(text).map(if text.contains('x') { Place::Literal } else { Place::Integer })
        }
    }

    /// Reads it as an operand of type `of`.
    pub(crate) fn scalar(self, of: Type) -> Result<Scalar> {
        Ok(Scalar::Constant(match (self, of) {
            (Place::Vgprs { .. }, _) => bail!("a vector register stands where a scalar must"),
            (Place::Sgprs { count, .. }, _) if count < of.words() => {
                bail!("a 32-bit register stands where a pair must")
            }
            (Place::Sgprs { first, .. }, _) => return Ok(Scalar::Register(first)),
            (Place::Nothing, _) => 0,
            (Place::Integer(value), _) => value as u64,
            (Place::Float(value), Type::F16) => Half::nearest(value).bits(),
            (Place::Float(value), _) if of.words() == 2 => value.bits(),
            (Place::Float(value), _) => (value as f32).bits(),
            (Place::Literal(value), Type::F64) => (value as u64) << 32,
            (Place::Literal(value), Type::I64) => value as i32 as u64,
            (Place::Literal(value), _) => (value as u32).into(),
        }))
    }
}

fn unwrapped<'a>(text: &'a str, inside: Option<&'a str>) -> (&'a str, bool) {
    (inside.unwrap_or(text), inside.is_some())
}

/// What is inside `name(...)`.
pub(crate) fn call<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.strip_prefix(name)?.strip_prefix('(')?.strip_suffix(')')
}

/// `3` or `[4:7]`, as the first register and the count.
fn range(text: &str) -> Option<(u8, usize)> {
    let Some(bounds) = text.strip_prefix('[') else { return Some((text.parse().ok()?, 1)) };
    let (first, last) = bounds.strip_suffix(']')?.split_once(':')?;
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    Some((first, usize::from(last.checked_sub(first)?) + 1))
}

pub(crate) fn integer(text: &str) -> Option<i64> {
    let (digits, negative) = unwrapped(text, text.strip_prefix('-'));
    let (digits, hexadecimal) = unwrapped(digits, digits.strip_prefix("0x"));
    let magnitude = u64::from_str_radix(digits, if hexadecimal { 16 } else { 10 }).ok()? as i64;
    Some(if negative { magnitude.wrapping_neg() } else { magnitude })
}
