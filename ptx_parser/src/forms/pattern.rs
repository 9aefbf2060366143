//! Operand patterns, which say what an instruction accepts at each position. They are parsed from
//! the tables' notation for each spelling, because operand types depend on the instruction's types.

use std::fmt;

use super::{
    Decoded,
    table::{known, split_outside_brackets},
};
use crate::tree::{Modifier, Selector, Space, Type};

#[derive(Debug)]
pub(crate) enum Pattern {
    Scalar(Scalar),
    Vector(Scalar, usize),
    Pair(Box<[Pattern; 2]>),
    /// In a state space, or generic.
    Address(Option<Space>),
    /// `[image, coordinates]`.
    List(Vec<Pattern>),
    Label,
    /// The name of a `.branchtargets`.
    Targets,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Destination,
    /// Only `_`.
    Sink,
    /// A register or a constant.
    Source,
    Register,
    Immediate,
    /// A source, or a special register.
    Special,
    /// A source, or a variable of this state space.
    Pointer(Option<Space>),
    /// A source, a special register, or the address of any symbol.
    Any,
}

#[derive(Debug, Clone)]
pub(crate) struct Scalar {
    pub role: Role,
    pub ty: Type,
    pub may_be_wider: bool,
    pub may_be_sink: bool,
    /// Whether it can be written as a vector of one.
    pub may_have_braces: bool,
    pub negatable: bool,
    /// Whether the first element of its vector is a `.u32`, whatever the others are.
    pub starts_with_index: bool,
    /// The values that a constant may have. If this is empty, it may have any.
    pub values: Vec<Values>,
    /// The video selectors that it may have, with `#` for any digit.
    pub selectors: Vec<String>,
}

/// `first..last`, in steps.
#[derive(Debug, Clone)]
pub(crate) struct Values {
    pub first: i64,
    pub last: i64,
    pub step: i64,
}

impl Values {
    pub fn contains(&self, value: i64) -> bool {
        (self.first..=self.last).contains(&value) && (value - self.first) % self.step == 0
    }
}

impl fmt::Display for Values {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { first, last, .. } if first == last => write!(formatter, "{first}"),
            Self { first, last, step: 1 } => write!(formatter, "{first} to {last}"),
            Self { first, last, step } => {
                write!(formatter, "a multiple of {step} from {first} to {last}")
            }
        }
    }
}

impl Scalar {
    /// The pattern of a vector's first element, if that is an index.
    pub fn index(&self) -> Option<Self> {
        self.starts_with_index.then(|| Self { ty: Type::U32, ..self.clone() })
    }

    /// The selector that a suffix such as `b10` stands for, if this operand takes it.
    pub fn selector(&self, suffix: &str) -> Option<Selector> {
        let bits = if suffix.starts_with('h') { 16 } else { 8 };
        // A digit selects a byte or a half from a pair of registers.
        let matches = |(model, byte): (u8, u8)| {
            model == byte || model == b'#' && (b'0'..b'0' + 64 / bits).contains(&byte)
        };
        self.selectors.iter().find(|model| {
            model.len() == suffix.len() && model.bytes().zip(suffix.bytes()).all(matches)
        })?;
        let mut digits = [0; 4];
        digits
            .iter_mut()
            .zip(suffix[1..].bytes().rev())
            .for_each(|(digit, byte)| *digit = byte - b'0');
        Some(Selector { bits, length: suffix.len() as u8 - 1, digits })
    }
}

/// The patterns of a list of operands.
pub(super) fn parse_list(text: &str, spelling: &Decoded) -> Vec<Pattern> {
    let has = |names: &str| names.split('|').any(|name| spelling.modifiers.contains(&known(name)));
    let operands =
        split_outside_brackets(text, ',').into_iter().map(str::trim).filter(|it| !it.is_empty());
    let present = operands.filter_map(|operand| match operand.split_once(" if .") {
        Some((operand, condition)) if !condition.ends_with(']') => {
            has(condition).then_some(operand)
        }
        _ => Some(operand),
    });
    present.map(|operand| parse(operand, spelling)).collect()
}

fn parse(text: &str, spelling: &Decoded) -> Pattern {
    let inside = |open, close| text.strip_prefix(open)?.strip_suffix(close);
    if let Some((first, second)) = text.split_once("|p") {
        return Pattern::Pair(Box::new(
            [first, &format!("p{second}")].map(|it| parse(it, spelling)),
        ));
    } else if let Some(inside) = inside('[', ']') {
        return match inside {
            _ if inside.contains([',', ':']) && inside.parse::<Modifier>().is_err() => {
                Pattern::List(parse_list(inside, spelling))
            }
            "a" => Pattern::Address(space(spelling, 0)),
            "b" => Pattern::Address(space(spelling, 1)),
            "generic" => Pattern::Address(None),
            name => Pattern::Address(known::<Modifier>(name).space()),
        };
    } else if let Some(inside) = inside('{', '}') {
        let (element, length) = match inside.split_once('*') {
            Some((element, length)) => (element, Some(evaluate(length, spelling))),
            None => (inside, number(spelling, 'v')),
        };
        let element = scalar(element, spelling);
        return match length {
            Some(length) => Pattern::Vector(element, length),
            None => {
                Pattern::Scalar(Scalar { may_have_braces: true, may_be_sink: false, ..element })
            }
        };
    }
    match text {
        "label" => Pattern::Label,
        "targets" => Pattern::Targets,
        _ => Pattern::Scalar(scalar(text, spelling)),
    }
}

fn space(spelling: &Decoded, index: usize) -> Option<Space> {
    spelling.modifiers.iter().filter_map(|modifier| modifier.space()).nth(index)
}

/// The number that a letter stands for in a spelling. `tables/README.md` lists the letters.
fn number(spelling: &Decoded, letter: char) -> Option<usize> {
    if let Some(position) = "bi".find(letter) {
        return Some(spelling.types[position].bits() as usize);
    }
    spelling.modifiers.iter().map(Modifier::to_string).find_map(|word| {
        let digits = match letter {
            'd' => word.strip_suffix(letter)?,
            's' => word.strip_prefix("sp::")?.split_once(':')?.0,
            't' => word.strip_prefix("sp::")?.split_once(':')?.1,
            'm' | 'n' | 'k' if word.starts_with('m') => {
                word.split(letter).nth(1)?.split(['n', 'k']).next()?
            }
            _ => word.strip_prefix(letter)?,
        };
        digits.parse().ok()
    })
}

/// A vector's length: numbers and letters joined by `*`, `÷` and `-`, from left to right.
fn evaluate(text: &str, spelling: &Decoded) -> usize {
    let Some((position, operator)) = text.rmatch_indices(['*', '÷', '-']).next() else {
        return text.parse().unwrap_or_else(|_| number(spelling, known(text)).expect(text));
    };
    let [left, right] =
        [&text[..position], &text[position + operator.len()..]].map(|it| evaluate(it, spelling));
    match operator {
        "*" => left * right,
        "÷" => left.div_ceil(right),
        _ => left - right,
    }
}

/// `-a~_:type=values` or `a:type.selectors`.
fn scalar(text: &str, spelling: &Decoded) -> Scalar {
    let (text, values) = text.split_once('=').unwrap_or((text, ""));
    let (text, selectors) = text.split_once('.').unwrap_or((text, ""));
    let (marked, ty) = text.split_once(':').unwrap_or((text, ""));
    let letter = marked.trim_matches(['-', '~', '_', '^']);
    let role = match letter {
        "d" | "p" => Role::Destination,
        "" => Role::Sink,
        "a" | "b" | "c" | "q" => Role::Source,
        "r" => Role::Register,
        "i" => Role::Immediate,
        "special" => Role::Special,
        "pointer" => Role::Pointer(space(spelling, 0)),
        "any" => Role::Any,
        _ => panic!("`{text}` is not an operand"),
    };
    let ty = match ty {
        "" if matches!(letter, "p" | "q") => Type::Pred,
        "" => spelling.types.first().copied().unwrap_or(Type::U32),
        "wide" => known(&format!(
            "{}{}",
            &spelling.types[0].to_string()[..1],
            2 * spelling.types[0].bits()
        )),
        _ => {
            ty.parse::<usize>().map_or_else(|_| known(ty), |position| spelling.types[position - 1])
        }
    };
    let values = values.split_terminator('|').map(|text| {
        let (range, step) = text.split_once('%').unwrap_or((text, "1"));
        let (first, last) = range.split_once("..").unwrap_or((range, range));
        Values { first: known(first), last: known(last), step: known(step) }
    });
    Scalar {
        role,
        ty,
        may_be_wider: marked.contains('~'),
        may_be_sink: marked.contains('_'),
        may_have_braces: false,
        starts_with_index: marked.contains('^'),
        negatable: marked.contains('-'),
        values: values.collect(),
        selectors: selectors.split_terminator('|').map(String::from).collect(),
    }
}
