//! A trial is one use of a form: on loaded inputs, with constant operands, or on the results of
//! other forms. This file computes what a trial's results must be.

use crate::{
    form::Form,
    model::{Case, Expected},
    types::{Type, mask},
};
use std::{fmt, rc::Rc};

/// The most sources that a form has.
const SOURCES: usize = 6;

/// A computation from the inputs of a case to the results of its last step.
#[derive(Clone)]
pub struct Trial {
    pub inputs: Vec<Type>,
    pub last: Step,
}

#[derive(Clone)]
pub struct Step {
    pub form: Rc<Form>,
    pub sources: Vec<Source>,
}

#[derive(Clone)]
pub enum Source {
    Input(usize),
    Constant(u64),
    /// The only result of an earlier step.
    Result(Step),
}

impl Trial {
    /// A form on inputs, but for the sources that `constant` gives a value.
    pub fn of(form: &Rc<Form>, mut constant: impl FnMut(usize, Type) -> Option<u64>) -> Self {
        let mut inputs = Vec::new();
        let sources = form.sources.iter().enumerate().map(|(index, &ty)| {
            constant(index, ty).map(Source::Constant).unwrap_or_else(|| {
                inputs.push(ty);
                Source::Input(inputs.len() - 1)
            })
        });
        let last = Step { form: form.clone(), sources: sources.collect() };
        Self { inputs, last }
    }

    pub fn plain(form: &Rc<Form>) -> Self {
        Self::of(form, |_, _| None)
    }
}

impl Step {
    /// Whether this form, or one that feeds it, passes the test.
    pub fn any(&self, test: &impl Fn(&Form) -> bool) -> bool {
        let earlier = |source: &Source| matches!(source, Source::Result(step) if step.any(test));
        test(&self.form) || self.sources.iter().any(earlier)
    }

    /// What each lane of each result must be, or nothing if the manual leaves a source open.
    pub fn expect(&self, inputs: &[u64]) -> Option<impl Iterator<Item = Expected>> {
        let mut values = [0; SOURCES];
        for (index, source) in self.sources.iter().enumerate() {
            values[index] = match source {
                Source::Input(input) => inputs[*input],
                Source::Constant(bits) => *bits,
                Source::Result(step) => step.value(inputs, &self.form, index)?,
            };
        }
        let form = &*self.form;
        Some((0..).zip(form.elements()).map(move |(element, (_, result, _))| {
            (form.model)(&Case { form, sources: &values[..form.sources.len()], element, result })
        }))
    }

    /// The result as a source of `reader`, or nothing if its bits are open. The manual does not fix the bits of a
    /// NaN, so one can feed only a reader that treats all NaNs alike.
    fn value(&self, inputs: &[u64], reader: &Form, source: usize) -> Option<u64> {
        let ty = self.form.results[0];
        let sees_bits = ["copysign", "xorsign", "mov", "selp", "slct"].map(|word| reader.has(word));
        let hides_nan = reader.sources[source] == ty && !sees_bits.contains(&true);
        (0..).zip(self.expect(inputs)?).try_fold(0, |value, (lane, expected)| {
            let bits = match expected {
                Expected::Bits(bits) => bits,
                Expected::Nan if hides_nan => !0,
                _ => return None,
            };
            Some(value | (bits & mask(ty.bits)) << (lane * ty.bits))
        })
    }
}

/// Such as `max.f32 %0, %1, %2 of (input 0, 0x3f800000)`.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let sources = self.sources.iter().map(|source| match source {
            Source::Input(index) => format!("input {index}"),
            Source::Constant(bits) => format!("{bits:#x}"),
            Source::Result(step) => step.to_string(),
        });
        write!(f, "{} of ({})", self.form.text, sources.collect::<Vec<_>>().join(", "))
    }
}
