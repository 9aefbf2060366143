//! Matches an instruction's spelling against the tables of valid forms, and explains a mismatch.
//!
//! A spelling is an opcode with its modifiers and types, such as `add.rn.f32`. A form is one line
//! of a file in `tables/`, whose README gives the notation. The forms of an opcode are parsed only
//! when a module first uses it.

mod dialect;
mod pattern;
pub mod samples;
mod table;

pub(crate) use dialect::Dialect;
pub(crate) use pattern::{Pattern, Role, Scalar};
use strum::VariantArray;
use table::{Form, Slot, Word};

use crate::{
    Diagnostic, Span,
    diagnostic::either,
    syntax::{Token, lexemes},
    tree::{Modifier, Opcode, Type},
};

/// A valid spelling of an instruction, such as `add.rn.f32`.
#[derive(Debug)]
pub(crate) struct Decoded {
    pub opcode: Opcode,
    pub modifiers: Vec<Modifier>,
    pub types: Vec<Type>,
    /// Each list of operands that it takes.
    pub operands: Vec<Vec<Pattern>>,
}

pub(crate) fn decode(spelling: Span, text: &str, dialect: Dialect) -> Result<Decoded, Diagnostic> {
    let spans = word_spans(spelling, text);
    let name = spans[0].of(text);
    let opcode = name.parse().map_err(|_| {
        unknown(spans[0], format!("`{name}` is not a PTX instruction"), name, Opcode::VARIANTS)
    })?;
    let forms = table::forms(opcode);
    let word = |span: &Span| {
        Word::named(span.of(text)).ok_or_else(|| {
            let known: Vec<_> =
                forms.iter().flat_map(|it| &it.slots).flat_map(|it| &it.words).collect();
            let message = format!("`{name}` has no modifier or type `.{}`", span.of(text));
            unknown(*span, message, span.of(text), &known)
        })
    };
    let mut words = spans[1..].iter().map(word).collect::<Result<Vec<_>, _>>()?;
    if let Some(precision) = dialect.default_precision(opcode, &words) {
        add_if_valid(opcode, &mut words, precision);
    }

    let mut decoded = Decoded::new(opcode, &words);
    let fitting = forms.iter().filter(|form| Fit::is_exact(form, &words));
    // A module without a version has its own diagnostic.
    let (usable, newer): (Vec<_>, Vec<_>) =
        fitting.partition(|form| form.since.is_none_or(|since| !dialect.is_before(since)));
    decoded.operands = usable.iter().flat_map(|form| decoded.patterns(form)).collect();
    match newer.first().and_then(|form| form.since) {
        _ if !usable.is_empty() => Ok(decoded.in_dialect(dialect, words)),
        Some((major, minor)) => {
            let message = format!("`{}` needs `.version {major}.{minor}`", spelling.of(text));
            Err(Diagnostic::new(spelling, message))
        }
        None => Err(explain(opcode, &words, &spans, spelling)),
    }
}

/// Adds a modifier to the words, if the instruction has such a form.
fn add_if_valid(opcode: Opcode, words: &mut Vec<Word>, modifier: Modifier) {
    words.push(Word::Modifier(modifier));
    if !table::forms(opcode).iter().any(|form| Fit::is_exact(form, words)) {
        words.pop();
    }
}

impl Decoded {
    /// Applies what the target does to floats: `map_f64_to_f32`, and the flushing of sm_1x. The
    /// operands keep the types with which they are written.
    fn in_dialect(self, dialect: Dialect, mut words: Vec<Word>) -> Self {
        use Opcode::{Atom, Cvt, Ld, Ldu, Red, St};
        let opcode = self.opcode;
        // In memory an `.f64` keeps its 64 bits.
        if dialect.maps_f64 && !matches!(opcode, Ld | Ldu | St | Atom | Red) {
            for word in words.iter_mut().filter(|word| **word == Word::Type(Type::F64)) {
                *word = Word::Type(Type::F32);
            }
            if opcode == Cvt && self.types == [Type::F32, Type::F64] {
                use Modifier::{Rm, Rn, Rp, Rz};
                words.retain(|word| !matches!(word, Word::Modifier(Rn | Rz | Rm | Rp)));
            }
        }
        if dialect.flushes(opcode, &Self::new(opcode, &words).types) {
            add_if_valid(opcode, &mut words, Modifier::Ftz);
        }
        Self { operands: self.operands, ..Self::new(opcode, &words) }
    }

    fn new(opcode: Opcode, words: &[Word]) -> Self {
        let mut decoded =
            Self { opcode, modifiers: Vec::new(), types: Vec::new(), operands: Vec::new() };
        for word in words {
            match *word {
                Word::Modifier(modifier) => decoded.modifiers.push(modifier),
                Word::Type(ty) => decoded.types.push(ty),
            }
        }
        decoded
    }

    /// Each list of operands that a form gives this spelling.
    fn patterns(&self, form: &Form) -> Vec<Vec<Pattern>> {
        table::alternatives(&form.operands).iter().map(|it| pattern::parse_list(it, self)).collect()
    }
}

/// The opcode and each later word, without their dots.
fn word_spans(spelling: Span, text: &str) -> Vec<Span> {
    let mut spans = Vec::new();
    for lexeme in lexemes(&text[..spelling.end as usize], spelling.start) {
        let mut start = lexeme.span.start as usize + usize::from(lexeme.token != Token::Name);
        for word in text[start..lexeme.span.end as usize].split('.') {
            spans.push(Span::new(start..start + word.len()));
            start += word.len() + 1;
        }
    }
    spans
}

fn unknown(span: Span, message: String, word: &str, known: &[impl ToString]) -> Diagnostic {
    let diagnostic = Diagnostic::new(span, message);
    let near =
        known.iter().map(ToString::to_string).filter(|it| it.len().abs_diff(word.len()) <= 1);
    match near.map(|it| (strsim::osa_distance(&it, word), it)).min() {
        Some((distance, near)) if distance * 3 <= word.len() => {
            diagnostic.with_note(format!("did you mean `{near}`?"))
        }
        _ => diagnostic,
    }
}

/// How the words of a spelling fill the slots of a form.
struct Fit<'a> {
    /// The positions of the words that have no slot.
    extra: Vec<usize>,
    missing: Vec<&'a Slot>,
}

impl<'a> Fit<'a> {
    /// Modifiers may come in any order. Types, state spaces and layouts must each keep the order
    /// that the form has.
    fn new(form: &'a Form, words: &[Word]) -> Self {
        let mut filled: Vec<Option<Word>> = vec![None; form.slots.len()];
        let mut extra = Vec::new();
        for (position, &word) in words.iter().enumerate() {
            let follows = |earlier: &Option<Word>| {
                earlier.is_some_and(|earlier| word.is_in_series_with(earlier))
            };
            let first = filled.iter().rposition(follows).map_or(0, |last| last + 1);
            match (first..filled.len())
                .find(|&slot| filled[slot].is_none() && form.slots[slot].words.contains(&word))
            {
                Some(slot) => filled[slot] = Some(word),
                None => extra.push(position),
            }
        }
        let missing = form
            .slots
            .iter()
            .zip(filled)
            .filter(|(slot, word)| !slot.is_optional && word.is_none());
        Self { extra, missing: missing.map(|(slot, _)| slot).collect() }
    }

    fn is_exact(form: &Form, words: &[Word]) -> bool {
        let has_slot = |word| form.slots.iter().any(|slot| slot.words.contains(word));
        words.iter().all(has_slot) && Fit::new(form, words).distance() == 0
    }

    fn distance(&self) -> usize {
        self.extra.len() + self.missing.len()
    }
}

/// Says how a spelling differs from the forms that are nearest to it.
fn explain(opcode: Opcode, words: &[Word], spans: &[Span], spelling: Span) -> Diagnostic {
    // The types are more likely to be what was meant than the modifiers are.
    let cost = |fit: &Fit<'_>| {
        let types = fit.extra.iter().filter(|&&position| matches!(words[position], Word::Type(_)));
        (fit.distance() + types.count(), fit.extra.len())
    };
    let mut fits: Vec<Fit<'_>> =
        table::forms(opcode).iter().map(|it| Fit::new(it, words)).collect();
    fits.sort_by_key(cost);
    let Some(best) = fits.first() else { return Diagnostic::new(spelling, "this has no form") };
    let mut wanted: Vec<String> = Vec::new();
    let nearest = fits.iter().filter(|fit| cost(fit) == cost(best) && fit.extra == best.extra);
    for word in nearest.filter_map(|fit| fit.missing.first()).flat_map(|slot| &slot.words) {
        let word = format!("`.{word}`");
        if !wanted.contains(&word) {
            wanted.push(word);
        }
    }
    let has_slot = |position: &usize| best.extra.binary_search(position).is_err();
    let others = words.iter().enumerate().filter(|(position, _)| has_slot(position));
    let rest: String = others.map(|(_, word)| format!(".{word}")).collect();
    match best.extra.first() {
        None => Diagnostic::new(spelling, format!("`{opcode}{rest}` needs {}", either(wanted))),
        Some(&position) => {
            let (span, word) = (spans[position + 1], words[position]);
            let repeats = if words[..position].contains(&word) { "another " } else { "" };
            let message = format!("`{opcode}{rest}` does not take {repeats}`.{word}`");
            let note = (!wanted.is_empty()).then(|| format!("it needs {}", either(wanted)));
            Diagnostic { span: Span { start: span.start - 1, ..span }, message, note }
        }
    }
}
