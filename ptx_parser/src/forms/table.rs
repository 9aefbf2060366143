//! Parses the files in `tables/` into [`Form`]s. The tables are compiled into the crate, so a
//! mistake in one is a panic and not a diagnostic. The tests read every form, and would find it.

use std::{
    fmt,
    sync::{LazyLock, OnceLock},
};

use rustc_hash::FxHashMap;
use strum::VariantArray;

use crate::tree::{Modifier, Opcode, Type};

const TABLES: [&str; 13] = [
    include_str!("../../tables/integer.txt"),
    include_str!("../../tables/float.txt"),
    include_str!("../../tables/comparison.txt"),
    include_str!("../../tables/conversion.txt"),
    include_str!("../../tables/memory.txt"),
    include_str!("../../tables/asynchronous.txt"),
    include_str!("../../tables/bulk.txt"),
    include_str!("../../tables/remote.txt"),
    include_str!("../../tables/control.txt"),
    include_str!("../../tables/texture.txt"),
    include_str!("../../tables/matrix.txt"),
    include_str!("../../tables/tensor_core.txt"),
    include_str!("../../tables/video.txt"),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Word {
    Modifier(Modifier),
    Type(Type),
}

impl Word {
    pub fn named(text: &str) -> Option<Self> {
        text.parse().map(Self::Type).or_else(|_| text.parse().map(Self::Modifier)).ok()
    }

    pub fn all() -> impl Iterator<Item = Self> {
        let modifiers = Modifier::VARIANTS.iter().copied().map(Self::Modifier);
        modifiers.chain(Type::VARIANTS.iter().copied().map(Self::Type))
    }

    /// Whether the order of two words has a meaning, as that of types, spaces and layouts has.
    pub fn is_in_series_with(self, other: Self) -> bool {
        use Modifier::{Col, Row};
        match (self, other) {
            (Self::Type(_), Self::Type(_)) => true,
            (Self::Modifier(Row | Col), Self::Modifier(Row | Col)) => true,
            (Self::Modifier(one), Self::Modifier(other)) => {
                one.space().and(other.space()).is_some()
            }
            _ => false,
        }
    }
}

impl fmt::Display for Word {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Modifier(modifier) => modifier.fmt(formatter),
            Self::Type(ty) => ty.fmt(formatter),
        }
    }
}

/// One position in a form, with the modifiers or types that may fill it.
#[derive(Debug)]
pub(super) struct Slot {
    pub words: Vec<Word>,
    pub is_optional: bool,
}

#[derive(Debug)]
pub(super) struct Form {
    pub slots: Vec<Slot>,
    /// The operands, not yet parsed, because their types depend on the spelling.
    pub operands: String,
    /// The first version of the ISA to have it, for the forms that `ptxas` cannot check.
    pub since: Option<(u32, u32)>,
}

/// A line of a table, from the end of its opcodes on.
struct Line {
    table: &'static str,
    text: &'static str,
    since: Option<(u32, u32)>,
}

#[derive(Default)]
struct Entry {
    lines: Vec<Line>,
    forms: OnceLock<Vec<Form>>,
}

static ENTRIES: LazyLock<FxHashMap<Opcode, Entry>> = LazyLock::new(|| {
    let mut entries = FxHashMap::<Opcode, Entry>::default();
    for table in TABLES {
        let mut since = None;
        for line in table.lines() {
            if let Some((major, minor)) =
                line.strip_prefix("// ISA ").and_then(|it| it.split_once('.'))
            {
                since = Some((known(major), known(minor)));
            }
            if !line.starts_with(char::is_alphabetic) {
                continue;
            }
            let (opcodes, text) =
                line.split_at(line.find(['.', '{', '(', '$', ' ']).unwrap_or(line.len()));
            for opcode in opcodes.split('|') {
                entries.entry(known(opcode)).or_default().lines.push(Line { table, text, since });
            }
        }
    }
    entries
});

pub(super) fn known<T: std::str::FromStr>(text: &str) -> T {
    text.parse().unwrap_or_else(|_| panic!("`{text}` has no meaning in a table"))
}

pub(super) fn forms(opcode: Opcode) -> &'static [Form] {
    let Entry { lines, forms } = &ENTRIES[&opcode];
    forms.get_or_init(|| lines.iter().flat_map(Line::forms).collect())
}

impl Line {
    fn forms(&self) -> Vec<Form> {
        let text = self.substitute(self.text);
        let (words, operands) = text.split_once(' ').unwrap_or((&text, ""));
        let form = |words: String| Form {
            slots: slots(&words),
            operands: operands.trim().to_owned(),
            since: self.since,
        };
        alternatives(words).into_iter().map(form).collect()
    }

    /// Replaces each `$name` with its definition in the same table.
    fn substitute(&self, text: &str) -> String {
        let Some((before, rest)) = text.split_once('$') else { return text.to_owned() };
        let (name, after) = rest.split_at(
            rest.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap_or(rest.len()),
        );
        let definition = self.table.lines().find_map(|line| {
            line.strip_prefix('$')?.strip_prefix(name)?.trim_start().strip_prefix("= ")
        });
        let definition = definition.unwrap_or_else(|| panic!("${name} is not defined"));
        [before, &self.substitute(definition), &self.substitute(after)].concat()
    }
}

/// Each text that `(one/other)` and `(optional)` stand for.
pub(super) fn alternatives(text: &str) -> Vec<String> {
    let Some((before, rest)) = text.split_once('(') else { return vec![text.to_owned()] };
    let inside = split_outside_brackets(rest, ')')[0];
    let after = &rest[inside.len() + 1..];
    let mut choices = split_outside_brackets(inside, '/');
    if choices.len() == 1 {
        choices.insert(0, "");
    }
    choices.iter().flat_map(|choice| alternatives(&[before, choice, after].concat())).collect()
}

pub(super) fn split_outside_brackets(text: &str, separator: char) -> Vec<&str> {
    let mut depth = 0;
    let is_boundary = |character| {
        let is_boundary = depth == 0 && character == separator;
        depth += i32::from("([{".contains(character)) - i32::from(")]}".contains(character));
        is_boundary
    };
    text.split(is_boundary).collect()
}

/// The slots of `.a|b{.c}`.
fn slots(text: &str) -> Vec<Slot> {
    let words = |name: &str| match name.split_once('*') {
        Some((start, end)) => {
            let matches = |text: String| text.starts_with(start) && text.ends_with(end);
            Word::all().filter(|word| matches(word.to_string())).collect()
        }
        None => {
            vec![Word::named(name).unwrap_or_else(|| panic!("no such word: .{name} in {text}"))]
        }
    };
    let slot = |slot: &str| Slot {
        words: slot.trim_end_matches(['{', '}']).split('|').flat_map(words).collect(),
        is_optional: slot.contains('}'),
    };
    text.split('.').skip(1).map(slot).collect()
}
