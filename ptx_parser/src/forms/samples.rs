//! Generates example instructions from the tables, for tests: valid ones of every form, and
//! mutations of them that are mostly invalid.

use std::fmt;

use strum::VariantArray;

use super::{
    Decoded, Pattern, Role, Scalar,
    table::{self, Form, Word},
};
use crate::tree::{Kind, Modifier, Opcode, Space, Type};

/// The line of [`module`] that holds its first instruction. Each has a line of its own.
pub const FIRST_LINE: usize = 4;

/// The types of the registers that [`module`] declares: `%u32` and so on.
const REGISTERS: &str = "pred b8 b16 b32 b64 b128 u8 u16 u32 u64 s16 s32 s64 f16 f16x2 f32 f64";

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    /// The opcode, and then each word without its dot.
    pub words: Vec<String>,
    pub operands: Vec<String>,
    /// Whether it is from ISA 9.3 or later.
    pub is_new: bool,
}

impl fmt::Display for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {};", self.words.join("."), self.operands.join(", "))
    }
}

pub fn opcodes() -> &'static [Opcode] {
    Opcode::VARIANTS
}

/// Instructions of each form of an opcode, with each list of operands. A form that has more than
/// `limit` spellings gives that many, scattered over them all.
pub fn samples(opcode: Opcode, limit: usize) -> Vec<Sample> {
    // Steps of a large prime visit each spelling once, in an order that varies every word.
    const PRIME: usize = 1_000_003;
    let mut samples = Vec::new();
    for (seed, form) in table::forms(opcode).iter().enumerate() {
        let choices =
            form.slots.iter().map(|slot| slot.words.len() + usize::from(slot.is_optional));
        let count: usize = choices.product();
        for index in 0..count.min(limit) {
            let words = spelling(form, (seed + index + 1) * PRIME % count);
            for patterns in Decoded::new(opcode, &words).patterns(form) {
                let names = words.iter().map(Word::to_string);
                samples.push(Sample {
                    words: [opcode.to_string()].into_iter().chain(names).collect(),
                    operands: match opcode {
                        Opcode::Call => vec!["function".into()],
                        _ if opcode == Opcode::St
                            || words.contains(&Word::Modifier(Modifier::ParamFunc)) =>
                        {
                            patterns
                                .iter()
                                .map(|it| operand(it).replace("parameter", "argument"))
                                .collect()
                        }
                        _ => patterns.iter().map(operand).collect(),
                    },
                    is_new: form.since.is_some(),
                });
            }
        }
    }
    samples.dedup();
    samples
}

/// A module with one kernel, which holds the instructions and declares all that samples name.
pub fn module(version: &str, target: &str, instructions: &[impl fmt::Display]) -> String {
    let registers: String = REGISTERS.split(' ').map(|ty| format!(".reg .{ty} %{ty}; ")).collect();
    let lines: String = instructions.iter().map(|it| format!("{it}\n")).collect();
    format!(
        ".version {version} .target {target} .address_size 64
         .global .b32 global[8]; .const .b32 constant[8]; .shared .b32 shared[8]; \
         .global .texref texture; .global .surfref surface; .func function() {{ ret; }}
         .entry kernel(.param .b32 parameter[8]) {{ .local .b32 local[8]; .param .b32 argument[8]; {registers} \
         .reg .v2 .b32 %v2; .reg .v4 .b32 %v4; label: targets: .branchtargets label;\n{lines}}}"
    )
}

/// The spelling that has this number, whose digits choose the word of each slot.
fn spelling(form: &Form, mut number: usize) -> Vec<Word> {
    let words = form.slots.iter().filter_map(|slot| {
        let choices = slot.words.len() + usize::from(slot.is_optional);
        let word = slot.words.get(number % choices);
        number /= choices;
        word.copied()
    });
    words.collect()
}

fn operand(pattern: &Pattern) -> String {
    match pattern {
        Pattern::Scalar(pattern) => scalar(pattern),
        Pattern::Vector(element, length) => {
            let first = scalar(element.index().as_ref().unwrap_or(element));
            format!("{{{first}{}}}", format!(", {}", scalar(element)).repeat(length - 1))
        }
        Pattern::Pair(pair) => format!("{}|{}", operand(&pair[0]), operand(&pair[1])),
        Pattern::Address(Some(Space::Param)) => "[parameter]".into(),
        Pattern::Address(Some(Space::Shared)) => "[%b32]".into(),
        Pattern::Address(_) => "[%b64]".into(),
        Pattern::List(list) => {
            format!("[{}]", list.iter().map(operand).collect::<Vec<_>>().join(", "))
        }
        Pattern::Label => "label".into(),
        Pattern::Targets => "targets".into(),
    }
}

fn scalar(pattern: &Scalar) -> String {
    let name = pattern.ty.to_string();
    match pattern.role {
        Role::Sink => "_".into(),
        Role::Immediate => pattern.values.last().map_or(1, |values| values.last).to_string(),
        _ if pattern.ty.kind() == Kind::Opaque => format!("%{}", Type::U64),
        _ if REGISTERS.split(' ').any(|it| it == name) => format!("%{name}"),
        _ => format!("%b{}", pattern.ty.bits()),
    }
}

impl Sample {
    /// Instructions that differ from this one in one word. Most of them are invalid.
    pub fn respelled(&self) -> Vec<Self> {
        let slots = table::forms(table::known(&self.words[0])).iter().flat_map(|form| &form.slots);
        let mut related: Vec<String> =
            slots.flat_map(|slot| &slot.words).map(Word::to_string).collect();
        let common = "rn rni ftz sat relu approx lo cc sync aligned global shared local const v2 v4 v8 relaxed gpu";
        let types = "s8 bf16 bf16x2 tf32 f32x2 u16x2 e4m3x2";
        related.extend(
            [common, types, &REGISTERS["pred ".len()..]]
                .iter()
                .flat_map(|it| it.split(' '))
                .map(String::from),
        );
        related.sort_unstable();
        related.dedup();

        let is_type = |word: &str| word.parse::<Type>().is_ok();
        let mut changed = Vec::new();
        let mut change = |range, word: Option<&String>| {
            let mut sample = self.clone();
            sample.words.splice(range, word.cloned());
            changed.push(sample);
        };
        let end = self.words.len();
        for word in related.iter().filter(|word| is_type(word) || !self.words.contains(word)) {
            change(end..end, Some(word));
            for position in (1..end).filter(|&it| is_type(&self.words[it]) == is_type(word)) {
                change(position..position + 1, Some(word));
            }
        }
        (1..end).for_each(|position| change(position..position + 1, None));
        changed
    }

    /// Instructions that differ from this one in one operand, or in the number of operands.
    pub fn with_other_operands(&self) -> Vec<Self> {
        let others = "0 32 -1 256 1.0 _ !%pred %b32|%pred %tid.x %v2 [%b64+4] [global] [shared+4]";
        // `ptxas` takes a pair of halves for an integer in most places, and we do in all.
        let registers = REGISTERS.split(' ').filter(|&ty| ty != "f16x2").map(|ty| format!("%{ty}"));
        let others: Vec<String> = registers.chain(others.split(' ').map(String::from)).collect();
        let mut changed = Vec::new();
        let mut change = |range, operand: Option<String>| {
            let mut sample = self.clone();
            sample.operands.splice(range, operand);
            changed.push(sample);
        };
        for (position, operand) in self.operands.iter().enumerate() {
            change(position..position + 1, None);
            for other in others.iter().cloned().chain(variations(operand, &others)) {
                change(position..position + 1, Some(other));
            }
        }
        let end = self.operands.len();
        ["%b32", "%b64", "%pred", "1"].into_iter().for_each(|it| change(end..end, Some(it.into())));
        changed
    }
}

/// Mutations of a compound operand: its first register is replaced, or every copy of its last
/// register is, or its vector is made longer or shorter.
fn variations(operand: &str, others: &[String]) -> Vec<String> {
    let parts = operand.split(['{', '}', '[', ']', '|', ',', ' ']);
    let mut registers = parts.filter(|it| it.starts_with('%'));
    let (Some(first), last) = (registers.next(), registers.next_back()) else { return Vec::new() };
    let last = last.unwrap_or(first);
    if operand == first {
        return vec![format!("{{{first}, {first}}}")];
    }
    let plain = others.iter().filter(|it| it.starts_with('%') && !it.contains(['.', '|']));
    let replaced = plain.flat_map(|it| [operand.replacen(first, it, 1), operand.replace(last, it)]);
    let resized = [
        operand.replacen('}', &format!(", {last}}}"), 1),
        operand.replacen(&format!(", {last}}}"), "}", 1),
    ];
    replaced.chain(resized).collect()
}
