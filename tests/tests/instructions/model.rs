//! The interface of a model. It is given a [`Case`], which is a form with values for its sources,
//! and returns what is [`Expected`] of the result.

use crate::{
    form::Form,
    types::{Format, Type, mask},
};

/// Says what one element of the results must be, going by the PTX manual.
pub type Model = fn(&Case) -> Expected;

/// A form with values for its sources.
pub struct Case<'a> {
    pub form: &'a Form,
    pub sources: &'a [u64],
    /// The element asked for, counted through the lanes of each result.
    pub element: u32,
    /// The type of the result that holds it.
    pub result: Type,
}

impl Case<'_> {
    pub fn opcode(&self) -> &str {
        &self.form.words[0][0]
    }

    pub fn has(&self, word: &str) -> bool {
        self.form.has(word)
    }

    /// What the table holds for the first of its words that the form has.
    pub fn choose<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find(|(word, _)| self.has(word)).map(|&(_, value)| value)
    }

    /// A source, or its lane that goes with the element.
    pub fn bits(&self, source: usize) -> u64 {
        self.form.sources[source].lane(self.sources[source], self.element)
    }

    pub fn integer(&self, source: usize) -> i128 {
        self.form.sources[source].extend(self.bits(source))
    }

    pub fn unflushed(&self, source: usize) -> f64 {
        self.source_format(source).decode(self.bits(source))
    }

    /// A source as an instruction with its `.ftz` sees it.
    pub fn float(&self, source: usize) -> f64 {
        let number = self.unflushed(source);
        if self.has("ftz") { self.source_format(source).flush(number) } else { number }
    }

    pub fn source_format(&self, source: usize) -> Format {
        self.form.sources[source].format().expect("a float source")
    }

    pub fn format(&self) -> Format {
        self.result.format().expect("a float result")
    }
}

#[derive(Clone, Copy)]
pub enum Expected {
    /// These bits, as far as the element has room.
    Bits(u64),
    Nan,
    /// A number in this range, whose lowest `zeros` bits are clear.
    Between {
        low: f64,
        high: f64,
        zeros: u32,
    },
    /// The manual leaves it open.
    Unspecified,
}

impl Expected {
    pub fn admits(self, result: Type, actual: u64) -> bool {
        let number = || result.format().expect("a float result").decode(actual);
        match self {
            Self::Bits(bits) => bits & mask(result.bits) == actual,
            Self::Nan => number().is_nan(),
            Self::Between { low, high, zeros } => {
                (low..=high).contains(&number()) && actual & mask(zeros) == 0
            }
            Self::Unspecified => true,
        }
    }

    pub fn describe(self, result: Type) -> String {
        match self {
            Self::Bits(bits) => format!("{:#x}", bits & mask(result.bits)),
            Self::Nan => "a NaN".into(),
            Self::Between { low, high, zeros: 0 } => format!("{low:e} to {high:e}"),
            Self::Between { low, high, zeros } => {
                format!("{low:e} to {high:e} with {zeros} low bits clear")
            }
            Self::Unspecified => "anything".into(),
        }
    }
}

impl From<i128> for Expected {
    fn from(value: i128) -> Self {
        Self::Bits(value as u64)
    }
}

impl From<bool> for Expected {
    fn from(value: bool) -> Self {
        Self::Bits(value.into())
    }
}
