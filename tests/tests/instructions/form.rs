//! The notation of the tables. A [`Row`] is a pattern, which this file expands into each [`Form`]
//! that it stands for.

use crate::{model::Model, types::Type};
use fastrand::Rng;
use std::rc::Rc;

/// A pattern of instructions, their signature, and what they compute.
///
/// In the pattern, `(a b)` stands for each of its words, `[a b]` for each and for none, and `<a b>`
/// for one that is drawn at random, where `~` is none. `$name` is one of [`SETS`]. Operands are
/// numbered `%0`, `%1` and so on, results first; a pattern with none takes them all in order.
///
/// The signature is `results = sources`. `T`, `U` and `V` are the instruction's first three types,
/// and `W` is twice as wide as `T`. In a later instruction of the pattern, `.T` is the first type too.
pub struct Row(pub &'static str, pub &'static str, pub Model);

/// Rows, after the PTX version and the target that they need.
pub type Table = [(&'static str, &'static [Row])];

const SETS: [(&str, &str); 16] = [
    ("$bits", ".b16 .b32 .b64"),
    ("$unsigned", ".u16 .u32 .u64"),
    ("$signed", ".s16 .s32 .s64"),
    ("$integer", ".u16 .u32 .u64 .s16 .s32 .s64"),
    ("$long", ".u32 .u64 .s32 .s64"),
    ("$word", ".u32 .s32"),
    ("$round", ".rn .rz .rm .rp"),
    ("$whole", ".rni .rzi .rmi .rpi"),
    ("$order", ".eq .ne .lt .le .gt .ge"),
    ("$compare", ".eq .ne .lt .le .gt .ge .equ .neu .ltu .leu .gtu .geu .num .nan"),
    ("$logic", ".and .or .xor"),
    ("$part", ".b0 .b1 .b2 .b3 .h0 .h1"),
    ("$halves", "~ ~ .h10 .h32 .h01 .h23 .h00 .h12 .h30 .h21 .h33"),
    ("$bytes", "~ ~ .b3210 .b7654 .b0123 .b4567 .b0000 .b7777 .b6420 .b1357 .b5072"),
    ("$mask2", "~ .h0 .h1 .h10"),
    ("$mask4", "~ ~ .b0 .b1 .b10 .b2 .b20 .b21 .b210 .b3 .b30 .b31 .b310 .b32 .b320 .b321 .b3210"),
];

/// One instruction, or a few that belong together.
pub struct Form {
    pub text: String,
    /// The opcode, modifiers and types of each instruction.
    pub words: Vec<Vec<String>>,
    /// The types and the operands of the first instruction.
    pub types: Vec<Type>,
    pub operands: Vec<String>,
    pub results: Vec<Type>,
    pub sources: Vec<Type>,
    pub model: Model,
}

impl Row {
    pub fn forms(&self, random: &mut Rng) -> Vec<Rc<Form>> {
        let pattern = SETS.iter().fold(self.0.to_owned(), |text, set| text.replace(set.0, set.1));
        let texts = expand(&pattern).into_iter();
        texts.map(|text| Rc::new(self.form(draw(text, random)))).collect()
    }

    fn form(&self, mut text: String) -> Form {
        let names = || text.split(' ').take(1).flat_map(|name| name.split('.'));
        let types: Vec<_> = names().filter_map(Type::parse).collect();
        let first = names().find(|name| Type::parse(name).is_some()).expect("a type");
        text = text.replace(".T ", &format!(".{first} "));

        let resolve = |name| match name {
            "T" => types[0],
            "U" => types[1],
            "V" => types[2],
            "W" => Type { bits: 2 * types[0].bits, ..types[0] },
            _ => Type::parse(name).expect("a type in the signature"),
        };
        let list = |names: &'static str| names.split(' ').map(resolve).collect::<Vec<_>>();
        let (results, sources) = self.1.split_once(" = ").expect("results = sources");
        let (results, sources) = (list(results), list(sources));
        if !text.contains('%') {
            let all: Vec<_> = (0..results.len() + sources.len()).map(|n| format!("%{n}")).collect();
            text = format!("{text} {}", all.join(", "));
        }

        let split = |text: &str, at| text.split(at).map(str::to_owned).collect::<Vec<_>>();
        let instructions: Vec<_> = text.split("; ").filter_map(|one| one.split_once(' ')).collect();
        Form {
            words: instructions.iter().map(|(name, _)| split(name, ".")).collect(),
            operands: split(instructions[0].1, ", "),
            model: self.2,
            text,
            types,
            results,
            sources,
        }
    }
}

impl Form {
    pub fn has(&self, word: &str) -> bool {
        self.words[0].iter().any(|own| own == word)
    }

    /// Each lane of each result: the result's number, its type, and the lane.
    pub fn elements(&self) -> impl Iterator<Item = (usize, Type, u32)> {
        let lanes = |(result, &ty): (usize, &Type)| (0..ty.lanes).map(move |at| (result, ty, at));
        self.results.iter().enumerate().flat_map(lanes)
    }
}

pub fn expand(pattern: &str) -> Vec<String> {
    let Some(open) = pattern.find(['(', '[']) else { return vec![pattern.to_owned()] };
    let (choices, rest) = pattern[open + 1..].split_once([')', ']']).expect("a closing bracket");
    let none = pattern[open..].starts_with('[').then_some("");
    let (head, tails) = (&pattern[..open], expand(rest));
    let choices = none.into_iter().chain(choices.split(' '));
    choices.flat_map(|word| tails.iter().map(move |tail| format!("{head}{word}{tail}"))).collect()
}

fn draw(mut text: String, random: &mut Rng) -> String {
    while let Some((open, close)) = text.find('<').zip(text.find('>')) {
        let choices: Vec<_> = text[open + 1..close].split(' ').collect();
        let word = choices[random.usize(..choices.len())].replace('~', "");
        text.replace_range(open..=close, &word);
    }
    text
}
