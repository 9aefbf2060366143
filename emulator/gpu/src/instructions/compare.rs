//! Vector comparisons and float class tests. Each `v_cmp` row also serves the matching `v_cmpx`,
//! which writes its result to EXEC.

use super::Table;
use crate::{
    float::{Float, Half},
    value::{Unflushed, Value},
};

/// A predicate's index here has a bit for each of less, equal, greater and unordered.
const FLOAT_PREDICATES: [&str; 16] = [
    "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt",
    "t",
];
const INTEGER_PREDICATES: [&str; 8] = ["f", "lt", "eq", "le", "gt", "ne", "ge", "t"];

pub(super) fn define(table: &mut Table) {
    predicates(table, &INTEGER_PREDICATES, "u16", |a: u16| a);
    predicates(table, &INTEGER_PREDICATES, "i16", |a: i16| a);
    predicates(table, &INTEGER_PREDICATES, "u32", |a: u32| a);
    predicates(table, &INTEGER_PREDICATES, "i32", |a: i32| a);
    predicates(table, &INTEGER_PREDICATES, "u64", |a: u64| a);
    predicates(table, &INTEGER_PREDICATES, "i64", |a: i64| a);
    predicates(table, &FLOAT_PREDICATES, "f16", Half::widen);
    predicates(table, &FLOAT_PREDICATES, "f32", |a: f32| a);
    predicates(table, &FLOAT_PREDICATES, "f64", |a: f64| a);
    table.vector("v_cmp_class_f16", in_classes::<Half, u16>);
    table.vector("v_cmp_class_f32", in_classes::<f32, u32>);
    table.vector("v_cmp_class_f64", in_classes::<f64, u32>);
}

fn predicates<T: Value, Number: PartialOrd>(
    table: &mut Table,
    names: &[&str],
    suffix: &str,
    number: impl Fn(T) -> Number + Copy + Send + Sync + 'static,
) {
    for (holds, name) in (0u32..).zip(names) {
        table.vector(
            format!("v_cmp_{name}_{suffix}"),
            #[inline(always)]
            move |a: T, b: T| {
                let (a, b) = (number(a), number(b));
                let ordered = u32::from(a < b) | u32::from(a == b) << 1 | u32::from(a > b) << 2;
                holds & if ordered == 0 { 8 } else { ordered } != 0
            },
        );
    }
}

/// The bits are signalling NaN, quiet NaN, then the numbers from -infinity up to +infinity.
fn in_classes<F: Float, Classes: Value>(Unflushed(a): Unflushed<F>, classes: Classes) -> bool {
    let size = [1, F::FRACTION + 1, F::INFINITE].map(|least| u32::from(a.magnitude() >= least));
    let size: u32 = size.iter().sum();
    let number = if a.negative() { 5 - size } else { 6 + size };
    let class = if a.nan() { (!a.signalling()).into() } else { number };
    classes.bits() >> class & 1 != 0
}
