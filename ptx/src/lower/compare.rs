//! Comparisons, classification and selection: `setp`, `set`, `slct` and `testp`.

use ptx_parser::tree::{self, Kind, Modifier, Modifier::*};

use super::{function::sign_of, site::Site};
use crate::ir::*;

const LESS: Relations = Relations::LESS;
const EQUAL: Relations = Relations::EQUAL;
const GREATER: Relations = Relations::GREATER;
const UNORDERED: Relations = Relations::UNORDERED;

const RELATIONS: [(Modifier, Relations); 14] = [
    (Eq, EQUAL),
    (Ne, LESS.or(GREATER)),
    (Lt, LESS),
    (Le, LESS.or(EQUAL)),
    (Gt, GREATER),
    (Ge, GREATER.or(EQUAL)),
    (Equ, UNORDERED.or(EQUAL)),
    (Neu, UNORDERED.or(LESS).or(GREATER)),
    (Ltu, UNORDERED.or(LESS)),
    (Leu, UNORDERED.or(LESS).or(EQUAL)),
    (Gtu, UNORDERED.or(GREATER)),
    (Geu, UNORDERED.or(GREATER).or(EQUAL)),
    (Num, LESS.or(EQUAL).or(GREATER)),
    (Unordered, UNORDERED),
];

/// Compares operands 1 and 2. Packed floats give two answers.
fn compare<'a>(site: &Site<'a>, ty: tree::Type) -> Expr<'a> {
    if ty.kind() != Kind::Float {
        site.ignore(&[Ftz]);
        return integers(site, sign_of(ty), site.read(1), site.read(2));
    }
    site.read_float(1).relates(required(site, &RELATIONS), site.subnormals(), site.read_float(2))
}

pub fn integers<'a>(site: &Site<'a>, sign: Sign, a: Expr<'a>, b: Expr<'a>) -> Expr<'a> {
    let comparisons = [
        (Eq, Comparison::Eq),
        (Ne, Comparison::Ne),
        (Lt, Comparison::Lt(sign)),
        (Le, Comparison::Le(sign)),
        (Gt, Comparison::Gt(sign)),
        (Ge, Comparison::Ge(sign)),
        (Lo, Comparison::Lt(Sign::Unsigned)),
        (Ls, Comparison::Le(Sign::Unsigned)),
        (Hi, Comparison::Gt(Sign::Unsigned)),
        (Hs, Comparison::Ge(Sign::Unsigned)),
    ];
    a.compare(required(site, &comparisons), b)
}

/// Refuses an instruction that has none of the modifiers.
fn required<T: Copy>(site: &Site, table: &[(Modifier, T)]) -> T {
    site.choose(table).unwrap_or_else(|| {
        site.unsupported();
        table[0].1
    })
}

/// Applies the instruction's `.and`, `.or` or `.xor` with a predicate operand, if it has one.
pub fn combine<'a>(site: &Site<'a>, answer: Expr<'a>, operand: usize) -> Expr<'a> {
    match site.choose(&[(And, IntegerOp::And), (Or, IntegerOp::Or), (Xor, IntegerOp::Xor)]) {
        Some(op) => answer.binary(op, site.read(operand)),
        None => answer,
    }
}

pub fn set_predicate(site: &Site) {
    let answer = compare(site, site.instruction.types[0]);
    let second = || if answer.ty.elements == 2 { answer.element(1) } else { !answer };
    site.write_pair(combine(site, answer.element(0), 3), || combine(site, second(), 3));
}

pub fn set(site: &Site) {
    let Some(&compared) = site.instruction.types.get(1) else { return site.unsupported() };
    let answers = compare(site, compared);
    let ty = site.ty(0);
    let truth = match ty.is_float() {
        true => site.builder.float(ty.element(), 1.0),
        false => site
            .builder
            .constant(Type::integer(ty.bits() / u32::from(answers.ty.elements)), u64::MAX),
    };
    let results = answers.elements().map(|answer| combine(site, answer, 3).select(truth, 0));
    site.write(0, site.builder.vector(&results.collect::<Vec<_>>()));
}

pub fn select_by_sign(site: &Site) {
    let not_negative = match site.ty(1).is_float() {
        true => site.read_float(3).relates(GREATER.or(EQUAL), site.subnormals(), 0.0),
        false => !site.read(3).is_negative(),
    };
    site.write(0, not_negative.select(site.read(1), site.read(2)));
}

pub fn classify(site: &Site) {
    let classes = [
        (Finite, Classes::FINITE),
        (Infinite, Classes::INFINITE),
        (Number, Classes::FINITE.or(Classes::INFINITE)),
        (Notanumber, Classes::NAN),
        (Normal, Classes::NORMAL.or(Classes::ZERO)),
        (Subnormal, Classes::SUBNORMAL),
    ];
    site.write(0, site.read(1).is(required(site, &classes)));
}
