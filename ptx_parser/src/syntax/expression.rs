//! Parses literals, and evaluates PTX's constant expressions as they are read. It also builds the
//! operands that only look like expressions, such as `name + 4`, `!p` and `d|p`.

use std::{cmp::Ordering, iter::Peekable};

use super::{Term, TermKind};
use crate::{
    Diagnostic, Span,
    check::Checker,
    tree::{Kind, Type},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Constant {
    Signed(i64),
    Unsigned(u64),
    Double(f64),
    /// The bits of a `0f` literal, which takes no part in expressions.
    Single(u32),
}

use Constant::*;

impl Constant {
    pub fn integer(self) -> Option<u64> {
        match self {
            Signed(value) => Some(value as u64),
            Unsigned(value) => Some(value),
            Double(_) | Single(_) => None,
        }
    }

    /// The constant as a value of a type, if PTX allows that.
    pub fn bits(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Single(bits), Type::F32 | Type::B32) => Some(bits.into()),
            (Single(bits), Type::F64) => Some(f64::from(f32::from_bits(bits)).to_bits()),
            (Double(value), Type::F32) => Some((value as f32).to_bits().into()),
            (Double(value), Type::F64 | Type::B64) => Some(value.to_bits()),
            (_, Type::Pred) => Some((self.integer()? != 0).into()),
            _ if ty.kind() == Kind::Float => None,
            _ => Some(self.integer()? & u64::MAX >> 64_u32.saturating_sub(ty.bits())),
        }
    }

    /// As [`Self::bits`], for the places where a float is also converted to fit a bit type.
    pub fn converted_bits(self, ty: Type) -> Option<u64> {
        self.bits(ty).or_else(|| match ty {
            Type::B32 => self.bits(Type::F32),
            Type::B64 => self.bits(Type::F64),
            _ => None,
        })
    }
}

/// The value of an integer token.
pub(crate) fn parse_integer(span: Span, text: &str) -> Result<u64, Diagnostic> {
    let literal = span.of(text).trim_end_matches('U');
    let (digits, radix) = match literal.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&literal[2..], 16),
        [b'0', b'b' | b'B', ..] => (&literal[2..], 2),
        [b'0', ..] => (literal, 8),
        _ => (literal, 10),
    };
    u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => {
            Diagnostic::new(span, "this integer needs over 64 bits")
        }
        _ if radix == 8 => {
            Diagnostic::new(span, "an integer that starts with 0 is octal: it has no 8 or 9")
        }
        _ => Diagnostic::new(span, "expected an integer"),
    })
}

/// A term, or the message for the error in it.
type Evaluated = Result<TermKind, &'static str>;

const NOT_CONSTANT: &str = "this operator takes constants; only an integer can be added to a name";
const MIXED: &str = "this operator takes two integers or two decimal floats";
const INTEGERS_ONLY: &str = "this operator takes only integers";

fn term(checker: &mut Checker<'_>, span: Span, evaluated: Evaluated) -> Term {
    let kind = evaluated.unwrap_or_else(|message| {
        checker.report(Diagnostic::new(span, message));
        TermKind::Faulty
    });
    Term { span, kind }
}

pub(super) fn integer(checker: &mut Checker<'_>, span: Span) -> Term {
    let kind = match parse_integer(span, checker.text) {
        Ok(value) if value > i64::MAX as u64 || span.of(checker.text).ends_with('U') => {
            TermKind::Constant(Unsigned(value))
        }
        Ok(value) => TermKind::Constant(Signed(value as i64)),
        Err(diagnostic) => {
            checker.report(diagnostic);
            TermKind::Faulty
        }
    };
    Term { span, kind }
}

pub(super) fn float(checker: &mut Checker<'_>, span: Span) -> Term {
    let literal = span.of(checker.text);
    let value = match literal.split_at(2) {
        ("0f" | "0F", digits) => u32::from_str_radix(digits, 16).ok().map(Single),
        ("0d" | "0D", digits) => {
            u64::from_str_radix(digits, 16).ok().map(f64::from_bits).map(Double)
        }
        _ => literal.parse().ok().filter(|value: &f64| value.is_finite()).map(Double),
    };
    term(checker, span, value.map(TermKind::Constant).ok_or("this number is too large for `.f64`"))
}

pub(super) fn warp_size(span: Span) -> Term {
    Term { span, kind: TermKind::Constant(Signed(32)) }
}

/// A prefix operator or a cast.
pub(super) fn unary(checker: &mut Checker<'_>, operator: Span, operand: Term) -> Term {
    let constant = |value| Ok(TermKind::Constant(value));
    let integer = operand.constant().and_then(Constant::integer);
    let evaluated = match (operator.of(checker.text), &operand.kind, operand.constant(), integer) {
        _ if operand.is_faulty() => Ok(TermKind::Faulty),
        ("!", TermKind::Name, ..) => Ok(TermKind::Not(operand.span)),
        ("-", TermKind::Name, ..) => Ok(TermKind::Negated(operand.span)),
        (_, _, None, _) => Err(NOT_CONSTANT),
        (_, _, Some(Single(_)), _) => Err("a `0f` literal cannot be part of an expression"),
        ("+", _, Some(value), _) => constant(value),
        ("-", _, Some(Double(value)), _) => constant(Double(-value)),
        ("-", _, Some(Signed(value)), _) => constant(Signed(value.wrapping_neg())),
        (.., None) => Err(INTEGERS_ONLY),
        ("-", .., Some(value)) => constant(Unsigned(value.wrapping_neg())),
        ("!", .., Some(value)) => constant(Signed((value == 0).into())),
        ("~", .., Some(value)) => constant(Unsigned(!value)),
        (".s64", .., Some(value)) => constant(Signed(value as i64)),
        (".u64", .., Some(value)) => constant(Unsigned(value)),
        _ => Err("a cast is to `.s64` or `.u64`"),
    };
    term(checker, operator.to(operand.span), evaluated)
}

pub(super) fn conditional(checker: &mut Checker<'_>, condition: Term, yes: Term, no: Term) -> Term {
    let evaluated =
        match (condition.constant().map(Constant::integer), yes.constant(), no.constant()) {
            _ if [&condition, &yes, &no].into_iter().any(Term::is_faulty) => Ok(TermKind::Faulty),
            (Some(Some(condition)), Some(yes), Some(no)) => common_type(yes, no)
                .map(|(yes, no)| TermKind::Constant(if condition != 0 { yes } else { no })),
            _ => Err("`?:` takes constants, and the first is an integer"),
        };
    term(checker, condition.span.to(no.span), evaluated)
}

/// The binary operators, from the one that binds least.
const PRECEDENCE: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Terms with binary operators between them.
pub(super) fn chain(checker: &mut Checker<'_>, first: Term, rest: Vec<(Span, Term)>) -> Term {
    // All that follows `name +` is the offset, whatever its operators.
    let mut rest = rest.into_iter().peekable();
    if first.constant().is_none()
        && let Some((plus, second)) = rest.next_if(|(operator, _)| operator.of(checker.text) == "+")
    {
        let offset = climb(checker, second, &mut rest, 0);
        return binary(checker, first, plus, offset);
    }
    climb(checker, first, &mut rest, 0)
}

fn climb(
    checker: &mut Checker<'_>,
    mut left: Term,
    rest: &mut Peekable<impl Iterator<Item = (Span, Term)>>,
    lowest: usize,
) -> Term {
    let text = checker.text;
    let level = |operator: Span| PRECEDENCE.iter().position(|row| row.contains(&operator.of(text)));
    while let Some((operator, right)) =
        rest.next_if(|(operator, _)| level(*operator) >= Some(lowest))
    {
        let right = climb(checker, right, rest, level(operator).map_or(usize::MAX, |it| it + 1));
        left = binary(checker, left, operator, right);
    }
    left
}

fn binary(checker: &mut Checker<'_>, left: Term, operator: Span, right: Term) -> Term {
    let span = left.span.to(right.span);
    let offset = right.constant().and_then(Constant::integer);
    let evaluated = match (&left.kind, operator.of(checker.text), &right.kind, offset) {
        _ if left.is_faulty() || right.is_faulty() => Ok(TermKind::Faulty),
        (TermKind::Name | TermKind::Braces(_), "|", TermKind::Name, _) => {
            Ok(TermKind::Pair(Box::new([left, right])))
        }
        (TermKind::Name | TermKind::Applied(..), "+", _, Some(offset)) => {
            Ok(TermKind::Offset(Box::new(left), offset as i64))
        }
        (TermKind::Name, "-", _, Some(_)) => Err("a negative offset is written with `+-`"),
        (_, operator, ..) => match (left.constant(), right.constant()) {
            (Some(left), Some(right)) => evaluate(left, operator, right).map(TermKind::Constant),
            _ => Err(NOT_CONSTANT),
        },
    };
    term(checker, span, evaluated)
}

/// The usual arithmetic conversions: both are unsigned if either is.
fn common_type(left: Constant, right: Constant) -> Result<(Constant, Constant), &'static str> {
    match (left, right) {
        (Signed(_), Signed(_)) | (Double(_), Double(_)) => Ok((left, right)),
        _ => Ok((Unsigned(left.integer().ok_or(MIXED)?), Unsigned(right.integer().ok_or(MIXED)?))),
    }
}

fn evaluate(first: Constant, operator: &str, second: Constant) -> Result<Constant, &'static str> {
    let truth = |value: bool| Ok(Signed(value.into()));
    let (left, right) = common_type(first, second)?;
    let order = match (left, right) {
        (Signed(left), Signed(right)) => left.partial_cmp(&right),
        (Double(left), Double(right)) => left.partial_cmp(&right),
        _ => left.integer().partial_cmp(&right.integer()),
    };
    match (left, operator, right) {
        (_, "==", _) => return truth(order.is_some_and(Ordering::is_eq)),
        (_, "!=", _) => return truth(!order.is_some_and(Ordering::is_eq)),
        (_, "<", _) => return truth(order.is_some_and(Ordering::is_lt)),
        (_, ">", _) => return truth(order.is_some_and(Ordering::is_gt)),
        (_, "<=", _) => return truth(order.is_some_and(Ordering::is_le)),
        (_, ">=", _) => return truth(order.is_some_and(Ordering::is_ge)),
        (_, "/" | "%", Signed(0) | Unsigned(0) | Double(0.0)) => {
            return Err("this divides by zero");
        }
        (Double(left), "+", Double(right)) => return Ok(Double(left + right)),
        (Double(left), "-", Double(right)) => return Ok(Double(left - right)),
        (Double(left), "*", Double(right)) => return Ok(Double(left * right)),
        (Double(left), "/", Double(right)) => return Ok(Double(left / right)),
        (Signed(left), "/", Signed(right)) => return Ok(Signed(left.wrapping_div(right))),
        _ => {}
    }
    let (a, b) = left.integer().zip(right.integer()).ok_or(INTEGERS_ONLY)?;
    let shift = u32::try_from(b).unwrap_or(u32::MAX);
    let like =
        |model, value| if let Signed(_) = model { Signed(value as i64) } else { Unsigned(value) };
    Ok(match (operator, first) {
        ("&&", _) => Signed((a != 0 && b != 0).into()),
        ("||", _) => Signed((a != 0 || b != 0).into()),
        ("<<", _) => like(first, a.unbounded_shl(shift)),
        (">>", Signed(value)) => Signed(value.unbounded_shr(shift)),
        (">>", _) => Unsigned(a.unbounded_shr(shift)),
        ("%", _) => Unsigned(a % b),
        ("/", _) => Unsigned(a / b),
        ("+", _) => like(left, a.wrapping_add(b)),
        ("-", _) => like(left, a.wrapping_sub(b)),
        ("*", _) => like(left, a.wrapping_mul(b)),
        ("&", _) => like(left, a & b),
        ("|", _) => like(left, a | b),
        _ => like(left, a ^ b),
    })
}
