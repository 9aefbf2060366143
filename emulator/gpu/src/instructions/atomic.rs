//! Atomic instructions on global memory and LDS. Each lane's update is a sequentially consistent
//! atomic operation on the host.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use anyhow::{Result, ensure};

use super::{
    Action, Table, action,
    address::{Access, Address, Pointers, Space},
};
use crate::{
    float::{Float, Half, add as add_floats, choose, rank},
    gpu::Generation,
    mode::{Denormals, Mode, Rounding},
    statement::Statement,
    value::{join, ones, pack, signed},
    waits::Registers,
    wave::{has, lanes},
};

/// One lane's operands, zero-extended.
#[derive(Clone, Copy)]
struct Update {
    old: u64,
    data: u64,
    /// The second operand, where there is one.
    extra: u64,
    bits: u32,
    mode: Mode,
    in_lds: bool,
}

/// Computes the new value. Bits beyond the access's width are dropped.
type Rule = fn(Update) -> u64;

/// Each row has the name after `global_atomic_` or `flat_atomic_`, the name after `ds_`, the letter
/// of the type, the number of data operands, and the rule. Some combinations do not exist, but the
/// disassembler never prints those.
const RULES: [(&str, &str, char, usize, Rule); 22] = [
    ("swap", "storexchg", 'b', 1, |u| u.data),
    ("cmpswap", "cmpstore", 'b', 2, |u| if u.old == u.extra { u.data } else { u.old }),
    ("add", "add", 'u', 1, |u| u.old.wrapping_add(u.data)),
    ("sub", "sub", 'u', 1, |u| u.old.wrapping_sub(u.data)),
    ("rsub", "rsub", 'u', 1, |u| u.data.wrapping_sub(u.old)),
    ("csub", "csub", 'u', 1, |u| u.old.saturating_sub(u.data)),
    ("inc", "inc", 'u', 1, |u| if u.old >= u.data { 0 } else { u.old + 1 }),
    ("dec", "dec", 'u', 1, |u| if u.old == 0 || u.old > u.data { u.data } else { u.old - 1 }),
    ("min", "min", 'u', 1, |u| u.old.min(u.data)),
    ("max", "max", 'u', 1, |u| u.old.max(u.data)),
    ("min", "min", 'i', 1, |u| signed(u.old, u.bits).min(signed(u.data, u.bits)) as u64),
    ("max", "max", 'i', 1, |u| signed(u.old, u.bits).max(signed(u.data, u.bits)) as u64),
    ("and", "and", 'b', 1, |u| u.old & u.data),
    ("or", "or", 'b', 1, |u| u.old | u.data),
    ("xor", "xor", 'b', 1, |u| u.old ^ u.data),
    ("mskor", "mskor", 'b', 2, |u| u.old & !u.data | u.extra),
    ("add", "add", 'f', 1, |u| u.on_floats(sum::<f32>, sum::<f64>)),
    ("min", "min", 'f', 1, |u| u.on_floats(extreme::<f32, false>, extreme::<f64, false>)),
    ("max", "max", 'f', 1, |u| u.on_floats(extreme::<f32, true>, extreme::<f64, true>)),
    // Before RDNA3, LDS takes the value to compare with first.
    ("cmpst", "cmpst", 'b', 2, |u| if u.old == u.data { u.extra } else { u.old }),
    ("sub_clamp", "sub_clamp", 'u', 1, |u| u.old.saturating_sub(u.data)),
    ("cmpswap", "cmpstore", 'f', 2, |u| u.on_floats(exchange::<f32>, exchange::<f64>)),
];

impl Update {
    fn on_floats(self, single: Rule, double: Rule) -> u64 {
        if self.bits == 32 { single(self) } else { double(self) }
    }

    fn on_halves(self, combine: fn(u16, u16) -> u16) -> u64 {
        let [low, high] =
            [0, 16].map(|at| combine((self.old >> at) as u16, (self.data >> at) as u16));
        pack(low, high).into()
    }

    /// `bits` as a float, flushed if MODE says so.
    fn input<F: Float>(self, bits: u64) -> F {
        let value = F::with_bits(bits);
        if self.mode.flushes(Denormals::inputs(F::TYPE)) { value.flushed() } else { value }
    }
}

/// Always rounds to nearest. Outside LDS it flushes denormal `f32` inputs, whatever MODE says.
fn sum<F: Float>(update: Update) -> u64 {
    let [old, data] = [update.old, update.data].map(|bits| update.input::<F>(bits));
    if !update.in_lds && update.bits == 32 {
        return add_floats(old.flushed(), data.flushed(), Rounding::Nearest).bits();
    }
    let sum = add_floats(old, data, Rounding::Nearest);
    if update.mode.flushes(Denormals::outputs(F::TYPE)) { sum.flushed() } else { sum }.bits()
}

/// Flushing affects the comparison, but not the value that it selects.
fn extreme<F: Float, const GREATEST: bool>(update: Update) -> u64 {
    let [old, data] = [update.old, update.data].map(|bits| rank(update.input::<F>(bits)));
    let keep = if GREATEST { old >= data } else { old <= data };
    choose(F::with_bits(update.old), F::with_bits(update.data), keep, true).bits()
}

fn exchange<F: Float>(update: Update) -> u64 {
    let [old, data, expected] =
        [update.old, update.data, update.extra].map(|b| update.input::<F>(b));
    if old.widen() == expected.widen() { data } else { old }.bits()
}

/// A rule that takes one operand and ignores MODE, for image atomics.
#[derive(Clone, Copy)]
pub(super) struct IntegerRule(Rule);

pub(super) fn integer_rule(name: &str, letter: char) -> IntegerRule {
    IntegerRule(RULES.iter().find(|it| (it.0, it.2) == (name, letter)).expect("it is listed").4)
}

impl IntegerRule {
    /// # Safety
    ///
    /// As for [`update`].
    pub(super) unsafe fn apply(self, pointer: *mut u8, words: usize, data: u64) -> u64 {
        let (bits, mode) = (32 * words as u32, Mode::default());
        let with =
            |old| Update { old, data: data & ones(bits), extra: 0, bits, mode, in_lds: false };
        // SAFETY: the caller's promise.
        unsafe { update(pointer, words, |old| self.0(with(old))) }
    }
}

#[derive(Clone, Copy)]
struct Atomic {
    space: Space,
    words: usize,
    operands: usize,
    rule: Rule,
    /// Whether the instruction works only on device memory. PCIe has only exchanges and integer
    /// additions, so on host memory a card drops any other update.
    needs_device_memory: bool,
}

pub(super) fn define(table: &mut Table) {
    for (flat_name, lds_name, letter, operands, rule) in RULES {
        for words in [1, 2] {
            add(
                table,
                [flat_name, lds_name],
                &format!("{letter}{}", 32 * words),
                words,
                operands,
                rule,
            );
        }
    }
    add(table, ["pk_add"; 2], "f16", 1, 1, |u| {
        u.on_halves(|a, b| add_floats(Half(a), Half(b), Rounding::Nearest).0)
    });
    add(table, ["pk_add"; 2], "bf16", 1, 1, |u| {
        u.on_halves(|a, b| (half::bf16::from_bits(a) + half::bf16::from_bits(b)).to_bits())
    });
}

fn add(
    table: &mut Table,
    [flat_name, lds_name]: [&str; 2],
    suffix: &str,
    words: usize,
    operands: usize,
    rule: Rule,
) {
    let crosses_pcie =
        ["swap", "cmpswap", "add", "sub"].contains(&flat_name) && suffix.starts_with(['b', 'u']);
    for (prefix, space) in
        [("global", Space::Global), ("flat", Space::Flat), ("buffer", Space::Buffer)]
    {
        table.add(format!("{prefix}_atomic_{flat_name}_{suffix}"), move |statement| {
            let returns = statement.flag("glc");
            let needs_device_memory = !crosses_pcie
                && !matches!(statement.site.gpu.generation, Generation::Cdna3 | Generation::Rdna4);
            Atomic { space, words, operands, rule, needs_device_memory }.decode(returns, statement)
        });
    }
    for (infix, returns) in [("", false), ("_rtn", true)] {
        table.add(format!("ds_{lds_name}{infix}_{suffix}"), move |statement| {
            Atomic { space: Space::Lds, words, operands, rule, needs_device_memory: false }
                .decode(returns, statement)
        });
    }
}

impl Atomic {
    fn decode(self, returns: bool, statement: &mut Statement) -> Result<Action> {
        let Atomic { space, words, operands, rule, needs_device_memory } = self;
        let is_buffer = space == Space::Buffer;
        let destination =
            (returns && !is_buffer).then(|| statement.place()?.vgprs(words)).transpose()?;
        let vector = (!is_buffer).then(|| statement.used()).transpose()?;
        // An LDS instruction has two separate data operands. The others take one range of registers
        // that holds both.
        let apart = space == Space::Lds && operands == 2;
        let data = statement.vgprs(if apart { words } else { words * operands })?;
        let extra = if apart { statement.vgprs(words)? } else { data + words * (operands - 1) };
        // A buffer's data comes before its address, and takes the result.
        let vector = vector.map_or_else(|| statement.used(), Ok)?;
        let destination = destination.or(returns.then_some(data));
        let address = Address::decode(space, vector, statement)?;
        match destination {
            Some(first) => {
                statement
                    .accesses(space.completion(statement), Some(Registers::vector(first, words)));
                statement.may_poll();
            }
            None => space.note_store(statement),
        }
        let access = Access { bytes: 4 * words as u64, writes: true };
        action(move |context| {
            let mut pointers = Pointers::default();
            address.resolve(context, access, &mut pointers)?;
            let (wave, lds) = (&mut *context.wave, context.lds.region(0));
            // Neighbouring lanes usually share a cache line, and no lane brings it back into a cache.
            let mut surrendered = None;
            for lane in lanes(wave.exec()) {
                if has(pointers.outside, lane) {
                    let results = destination.iter().flat_map(|&first| first..first + words);
                    results.for_each(|register| wave.vgprs[register][lane] = 0);
                    continue;
                }
                let at = pointers.location(lane);
                let pointer = std::ptr::with_exposed_provenance_mut::<u8>(at.host);
                ensure!(pointers.missing[lane] == 0, "lane {lane} is partly beyond its buffer");
                if has(pointers.global, lane) {
                    if surrendered.replace(at.line()) != Some(at.line()) {
                        context.caches.surrender(at);
                    }
                    let mut region = || context.global.region(at.address);
                    ensure!(
                        !(needs_device_memory && region().is_some_and(|it| it.is_far)),
                        "lane {lane} points to fine-grained memory, where this atomic is lost"
                    );
                }
                let aligned = pointer.addr().is_multiple_of(4 * words);
                ensure!(
                    aligned,
                    "the address of lane {lane} is not aligned to {} bytes",
                    4 * words
                );
                ensure!(
                    words == 1 || !wave.scratch.region(lane).contains(pointer),
                    "lane {lane} points to scratch, where a 64-bit atomic does not work"
                );
                let read = |first: usize| {
                    let high = if words == 2 { wave.vgprs[first + 1][lane] } else { 0 };
                    join(wave.vgprs[first][lane], high)
                };
                let (data, extra, bits) = (read(data), read(extra), 32 * words as u32);
                let (mode, in_lds) = (wave.mode, lds.contains(pointer));
                // SAFETY: `resolve` has checked the pointer for writing, and it is aligned.
                let old = unsafe {
                    update(pointer, words, |old| {
                        rule(Update { old, data, extra, bits, mode, in_lds })
                    })
                };
                for (word, first) in destination.iter().flat_map(|first| (0..words).zip(*first..)) {
                    wave.vgprs[first][lane] = (old >> (32 * word)) as u32;
                }
            }
            Ok(())
        })
    }
}

/// Returns the old value.
///
/// # Safety
///
/// `pointer` is aligned and valid for writing `words` words.
unsafe fn update(pointer: *mut u8, words: usize, rule: impl Fn(u64) -> u64) -> u64 {
    // SAFETY: the caller's promise.
    unsafe {
        if words == 1 {
            let narrow = |old: u32| rule(old.into()) as u32;
            AtomicU32::from_ptr(pointer.cast()).update(SeqCst, SeqCst, narrow).into()
        } else {
            AtomicU64::from_ptr(pointer.cast()).update(SeqCst, SeqCst, rule)
        }
    }
}
