//! Builds chains of forms, in which one instruction's result feeds the next.
//!
//! LLVM combines neighbouring operations, and some of its combinations are wrong. A test of one
//! instruction at a time cannot find those.

use crate::{
    bits, compare, convert, float,
    form::{Form, Table, expand},
    inputs, integer,
    kernel::Batch,
    plan,
    rounding::nearest,
    trial::{Source, Step, Trial},
    types::Type,
};
use fastrand::Rng;
use std::rc::Rc;

const TARGET: &str = "8.3 sm_89";
const TABLES: [&Table; 5] =
    [bits::FORMS, compare::FORMS, convert::FORMS, float::FORMS, integer::FORMS];

/// Combinations for which AMD has a single instruction or an operand modifier. A form is followed
/// by its sources, which are forms, inputs (`a`, `b`, `c`) or numbers. Brackets and `.T` mean the
/// same as in a row.
const IDIOMS: [&str; 23] = [
    "cvt.rn.satfinite.e5m2x2.f16x2 cvt.s8(.s8 .u8) a",
    "(min max)(.f16 .f16x2 .f32 .f64 .s16 .u32 .s32) (min max).T a b c",
    "(min max)(.f16 .f16x2 .f32 .f64 .s16 .u32 .s32) (min max).T a (0 1 6) (0 1 6)",
    "(min max).ftz.f32 (min max).ftz.f32 a (b 0 1) (c 0 1)",
    "max(.f16 .f32 .s32) min.T a b min.T max.T a b c",
    "selp(.f32 .f64) (a 0 -0) b setp(.lt .ge .gtu .leu .eq .neu).T (a 0) b",
    "selp(.f32 .f64) neg.T a a setp(.lt .le .ltu).T a 0",
    "(add sub mul).rn(.f16 .f16x2 .f32 .f64) sub.rn.T (0 -0) a b",
    "(neg abs)(.f16 .f16x2 .f32 .f64) (add.rn sub.rn mul.rn min max).T a (b 0 -0)",
    "neg(.f16 .f16x2 .f32 .f64) fma.rn.T a b (c 0 -0)",
    "(add sub).rn(.f16 .f16x2 .f32 .f64) mul.rn.T a b c",
    "(add sub).rn.ftz.f32 mul.rn.ftz.f32 a b c",
    "mul.rn[.ftz].f32 add.rn[.ftz].f32 a b (0.5 2 4)",
    "cvt(.rn .rz)(.f16 .bf16).f32 (add sub mul div).rn.f32 a b",
    "cvt.rn.f16.f32 (add sub mul div).rn.f32 cvt.f32.f16 a cvt.f32.f16 b",
    "cvt.rn.f16.f32 fma.rn.f32 cvt.f32.f16 a cvt.f32.f16 b cvt.f32.f16 c",
    "(add sub mul).rn[.ftz].f32 cvt.f32.f16 a (b 0 -0 1)",
    "fma.rn[.ftz][.sat].f32 cvt.f32.f16 a b (c 0 -0)",
    "cvt.rn.f32.f64 (add sub mul div).rn.f64 cvt.f64.f32 a cvt.f64.f32 b",
    "cvt.rn.f16.f32 cvt.rn.f32(.f64 .s32 .u64) a",
    "cvt.rn.f32.s32 cvt(.rzi .rmi).s32.f32 add.rn.f32 a (0 0.5)",
    "cvt.rzi(.s32 .u32 .s16).f32 cvt.rn.f32(.s32 .u32 .s16 .u8) a",
    "div.rn[.ftz].f32 (1 -1 a) sqrt.rn[.ftz].f32 b",
];

/// The forms that can be links of a chain, row by row.
struct Pool {
    rows: Vec<Vec<Rc<Form>>>,
    random: Rng,
    /// The input types of the chain being built.
    inputs: Vec<Type>,
}

pub fn idioms() -> Vec<Batch> {
    let mut pool = Pool::new();
    let trials: Vec<_> = IDIOMS.into_iter().flat_map(expand).map(|it| pool.spelled(&it)).collect();
    plan::variations(TARGET, trials.clone(), trials, 1 << 12).collect()
}

pub fn drawn() -> Vec<Batch> {
    let (mut pool, effort) = (Pool::new(), plan::effort());
    let [trials, uniform] =
        [effort.chains, effort.chains / 4].map(|count| (0..count).map(|_| pool.drawn()).collect());
    plan::variations(TARGET, trials, uniform, effort.fewer_cases).collect()
}

/// Whether a form can be part of a chain. A float product or sum that names no rounding cannot,
/// because the compiler is free to fuse it.
fn is_link(form: &Rc<Form>) -> bool {
    let is_arithmetic = ["add", "sub", "mul"].iter().any(|opcode| form.words[0][0] == *opcode);
    let rounds = ["rn", "rz", "rm", "rp"].iter().any(|rounding| form.has(rounding));
    let may_fuse = is_arithmetic && form.types[0].format().is_some() && !rounds;
    form.words.len() == 1 && !may_fuse
}

impl Pool {
    fn new() -> Self {
        let mut random = plan::random();
        let rows = TABLES.into_iter().flatten().flat_map(|(_, rows)| *rows);
        let rows = rows.map(|row| row.forms(&mut random).into_iter().filter(is_link).collect());
        let rows = rows.filter(|forms: &Vec<_>| !forms.is_empty()).collect();
        Self { rows, random, inputs: Vec::new() }
    }

    fn spelled(&mut self, text: &str) -> Trial {
        let ty = text.split([' ', '.']).find(|word| Type::parse(word).is_some()).expect("a type");
        let text = text.replace(".T ", &format!(".{ty} "));
        let (mut words, mut names) = (text.split(' '), Vec::new());
        let last = self.spelled_step(words.next().expect("a form"), &mut words, &mut names);
        Trial { inputs: std::mem::take(&mut self.inputs), last }
    }

    fn spelled_step<'a>(
        &mut self,
        name: &str,
        words: &mut impl Iterator<Item = &'a str>,
        inputs: &mut Vec<&'a str>,
    ) -> Step {
        let form = self.rows.iter().flatten().rfind(|form| form.words[0].join(".") == name);
        let form = form.unwrap_or_else(|| panic!("no row has `{name}`")).clone();
        let sources = form.sources.iter().map(|&ty| {
            let word = words.next().expect("a source");
            match (word.parse(), inputs.iter().position(|&it| it == word)) {
                (Ok(number), _) => Source::Constant(splat(ty, number)),
                _ if word.contains('.') => Source::Result(self.spelled_step(word, words, inputs)),
                (_, Some(index)) => Source::Input(index),
                (_, None) => {
                    inputs.push(word);
                    self.new_input(ty)
                }
            }
        });
        Step { sources: sources.collect(), form }
    }

    fn drawn(&mut self) -> Trial {
        let form = self.draw(|_| true).expect("a form");
        let last = self.drawn_step(form, 2);
        Trial { inputs: std::mem::take(&mut self.inputs), last }
    }

    /// Draws a row first, or those with many forms would crowd out the rest.
    fn draw(&mut self, fits: impl Fn(&Form) -> bool) -> Option<Rc<Form>> {
        let random = &mut self.random;
        let forms = (0..2_000).map(|_| {
            let row = &self.rows[random.usize(..self.rows.len())];
            &row[random.usize(..row.len())]
        });
        forms.into_iter().find(|form| fits(form)).cloned()
    }

    fn drawn_step(&mut self, form: Rc<Form>, depth: u32) -> Step {
        let fed = self.random.usize(..form.sources.len());
        let sources = form.sources.iter().enumerate().map(|(index, &ty)| {
            let is_fed = depth > 0 && (index == fed && depth == 2 || self.random.u8(..3) == 0);
            is_fed.then(|| self.feed(ty, depth - 1)).flatten().unwrap_or_else(|| self.leaf(ty))
        });
        Step { sources: sources.collect(), form }
    }

    /// Integers of either sign feed each other, and now and then any bits of the right width do.
    fn feed(&mut self, wanted: Type, depth: u32) -> Option<Source> {
        let any_format = self.random.u8(..8) == 0;
        let fits = |ty: Type| {
            ty.width() == wanted.width() && (any_format || ty.format() == wanted.format())
        };
        let form = self.draw(|form| matches!(form.results[..], [result] if fits(result)))?;
        Some(Source::Result(self.drawn_step(form, depth)))
    }

    fn leaf(&mut self, ty: Type) -> Source {
        match (self.random.u8(..4), self.inputs.iter().rposition(|&input| input == ty)) {
            (0, _) => Source::Constant(inputs::constant(ty, &mut self.random)),
            (1, Some(index)) => Source::Input(index),
            _ => self.new_input(ty),
        }
    }

    fn new_input(&mut self, ty: Type) -> Source {
        self.inputs.push(ty);
        Source::Input(self.inputs.len() - 1)
    }
}

/// A number in each lane.
fn splat(ty: Type, number: f64) -> u64 {
    let bits = ty.format().map_or(number as u64, |format| nearest(number, format));
    (0..ty.lanes).map(|lane| bits << (lane * ty.bits)).sum()
}
