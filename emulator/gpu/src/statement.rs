//! A cursor over the disassembled text of one instruction, from which a decoder takes operands and
//! modifiers.
//!
//! Taking a register records it in the instruction's footprint, which `waits` checks. If any word
//! is left when the decoder ends, the instruction is refused, so no modifier is ignored by
//! accident.

use std::collections::VecDeque;

use anyhow::{Context as _, Result, bail, ensure};

use crate::{
    Gpu,
    operand::{Operand, Place, Scalar, integer},
    value::Type,
    waits::{Completion, Counter, Footprint, Registers},
    wave::DISCARD,
    workgroup::TIME_SLICE,
};

/// What decoding needs besides the text.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) gpu: &'static Gpu,
    /// The address of the following instruction.
    pub(crate) next: u64,
    /// The low 16 bits of the encoding, where several formats keep their immediate.
    pub(crate) immediate: u16,
    /// How many vector registers the kernel has.
    pub(crate) vgprs: usize,
    /// The index of the VGPR that serves as accumulation register `a0`.
    pub(crate) accum_offset: usize,
}

pub(crate) struct Statement<'a> {
    pub(crate) site: Site,
    words: VecDeque<&'a str>,
    /// How many of the remaining words are operands. The words after them are modifiers.
    operands: usize,
    pub(crate) footprint: Footprint,
    pub(crate) does_nothing: bool,
    /// The counters that it waits for, each with how many instructions may remain on it.
    pub(crate) awaits: Vec<(Counter, u64)>,
    /// Whether the instruction can branch, wait at a barrier, sleep or end the wave.
    pub(crate) ends_block: bool,
    /// Extra cost against the wave's time slice, counted in ordinary instructions.
    pub(crate) delay: u32,
    /// Whether the action handles all 64 lanes of a wave64 itself. Other vector actions run once on
    /// each half.
    pub(crate) spans_wave: bool,
}

impl<'a> Statement<'a> {
    pub(crate) fn new(site: Site) -> Self {
        let (words, footprint, awaits) = Default::default();
        Statement {
            site,
            words,
            operands: 0,
            footprint,
            does_nothing: false,
            awaits,
            ends_block: false,
            delay: 0,
            spans_wave: false,
        }
    }

    /// Splits `text` into words, and returns its mnemonic.
    pub(crate) fn begin(&mut self, text: &'a str) -> &'a str {
        let mut depth = 0;
        let words = text.split(|character| {
            depth += i32::from("([".contains(character)) - i32::from(")]".contains(character));
            character == ' ' && depth == 0
        });
        self.words = words.collect();
        let mnemonic = self.words.pop_front().unwrap_or_default();
        self.operands = 1 + self.words.iter().filter(|word| word.ends_with(',')).count();
        mnemonic
    }

    pub(crate) fn finish(&self) -> Result<()> {
        match self.words.front() {
            Some(word) => bail!("`{word}` is not emulated on this instruction"),
            None => Ok(()),
        }
    }

    /// For instructions whose operands are only hints.
    pub(crate) fn ignore_rest(&mut self) {
        self.words.clear();
    }

    pub(crate) fn has_operand(&self) -> bool {
        self.operands > 0
    }

    pub(crate) fn word(&mut self) -> Result<&'a str> {
        self.operands = self.operands.saturating_sub(1);
        Ok(self.words.pop_front().context("an operand is missing")?.trim_end_matches(','))
    }

    /// The next operand, which the caller passes to [`Self::note`].
    pub(crate) fn operand(&mut self) -> Result<Operand> {
        let word = self.word()?;
        self.parse(word)
    }

    fn parse(&self, word: &str) -> Result<Operand> {
        let is_accumulator = word.starts_with('a');
        let mut operand = Operand::parse(&word.replacen("a", "v", is_accumulator.into()))?;
        if let Place::Vgprs { first, count } = &mut operand.place {
            let Site { vgprs, accum_offset, .. } = self.site;
            *first += if is_accumulator { accum_offset } else { 0 };
            let (last, vgprs) =
                (*first + *count - 1, if is_accumulator { vgprs } else { accum_offset });
            ensure!(last < vgprs, "v{last} is beyond the kernel's {vgprs} vector registers");
        }
        Ok(operand)
    }

    /// Notes that the instruction uses `operand` as a value of type `of`.
    pub(crate) fn note(&mut self, operand: Operand, of: Type) {
        self.footprint.used.insert(&match operand.place {
            Place::Vgprs { first, .. } if of.bits() == 16 => Registers::half(first, operand.high),
            Place::Vgprs { first, count } => Registers::vector(first, count),
            Place::Sgprs { first, count } => Registers::scalar(first, count),
            _ => return,
        });
    }

    /// The next operand, which has no modifiers and is not noted.
    pub(crate) fn place(&mut self) -> Result<Place> {
        let operand = self.operand()?;
        ensure!(operand == Operand::plain(operand.place), "an operand's modifier is not emulated");
        Ok(operand.place)
    }

    /// The next operand, which has no modifiers.
    pub(crate) fn used(&mut self) -> Result<Place> {
        let place = self.place()?;
        self.note(Operand::plain(place), Type::B32);
        Ok(place)
    }

    pub(crate) fn scalar(&mut self, of: Type) -> Result<Scalar> {
        self.used()?.scalar(of)
    }

    pub(crate) fn scalar_destination(&mut self) -> Result<u8> {
        self.used()?.sgpr()
    }

    /// The first of `count` vector registers.
    pub(crate) fn vgprs(&mut self, count: usize) -> Result<usize> {
        self.used()?.vgprs(count)
    }

    /// The next operand, as `v[0:1]` or `[v3, v[5:6]]`.
    pub(crate) fn vgpr_list(&mut self) -> Result<Vec<usize>> {
        let word = self.word()?;
        let mut registers = Vec::new();
        for item in list_items(word) {
            let operand = self.parse(item)?;
            let Place::Vgprs { first, count } = operand.place else { bail!("`{item}` is scalar") };
            self.note(operand, Type::B32);
            registers.extend(first..first + count);
        }
        Ok(registers)
    }

    /// The registers or the constant of each operand that is left. A list gives each of its items.
    pub(crate) fn places(&self) -> Vec<Place> {
        let words = self.words.iter().take(self.operands).map(|word| word.trim_end_matches(','));
        let items = words.flat_map(list_items);
        items.map(|item| self.parse(item).map_or(Place::Nothing, |it| it.place)).collect()
    }

    /// Notes that the instruction is a memory access.
    pub(crate) fn accesses(&mut self, completion: Completion, loaded: Option<Registers>) {
        self.footprint.access = Some((completion, loaded));
    }

    /// Notes that the wave may be polling memory that another wave writes, so that it yields
    /// sooner.
    pub(crate) fn may_poll(&mut self) {
        self.delay = TIME_SLICE as u32 / 8;
    }

    /// Takes the first word in which `matches` finds something.
    pub(crate) fn take<T>(&mut self, matches: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut words = self.words.iter().enumerate();
        let (index, found) = words.find_map(|(index, word)| Some((index, matches(word)?)))?;
        self.words.remove(index);
        Some(found)
    }

    pub(crate) fn flag(&mut self, name: &str) -> bool {
        self.take(|word| (word == name).then_some(())).is_some()
    }

    /// Takes `name:3`.
    pub(crate) fn number(&mut self, name: &str) -> Option<i64> {
        self.take(|word| integer(word.strip_prefix(name)?.strip_prefix(':')?))
    }

    /// Takes `name:[1,2]`.
    pub(crate) fn list(&mut self, name: &str) -> Option<Vec<usize>> {
        self.take(|word| {
            let items = word.strip_prefix(name)?.strip_prefix(":[")?.strip_suffix(']')?;
            items.split(',').map(|item| item.parse().ok()).collect()
        })
    }

    /// Takes `name:[0,1]`, a bit for each operand.
    pub(crate) fn bits(&mut self, name: &str, default: bool) -> [bool; 4] {
        let list = self.list(name).unwrap_or_default();
        std::array::from_fn(|index| list.get(index).map_or(default, |&bit| bit != 0))
    }
}

fn list_items(word: &str) -> impl Iterator<Item = &str> {
    word.strip_prefix('[').map_or(word, |list| &list[..list.len() - 1]).split(", ")
}

impl Place {
    /// As a scalar destination.
    pub(crate) fn sgpr(self) -> Result<u8> {
        match self {
            Place::Sgprs { first, .. } => Ok(first),
            Place::Nothing => Ok(DISCARD),
            _ => bail!("the destination is not a scalar register"),
        }
    }

    /// As the first of `wanted` vector registers.
    pub(crate) fn vgprs(self, wanted: usize) -> Result<usize> {
        match self {
            Place::Vgprs { first, count } if count == wanted => Ok(first),
            _ => bail!("an operand is not {wanted} vector register(s)"),
        }
    }
}
