//! Reduces machine code to a trace of what it does about the order and visibility of memory: its
//! accesses, cache operations and barriers, and how many earlier accesses may be outstanding at
//! each.

use std::fmt::{self, Display};

use crate::is_wave64;

/// An access, a barrier or an operation on a cache.
struct Step {
    /// Its kind and cache bits, spelled the same for all widths and arithmetic.
    name: String,
    /// How many earlier accesses may still be under way, by each counter.
    pending: [u32; 3],
}

/// The counters, as indices of `pending`.
const LOADS: usize = 0;
const STORES: usize = 1;
const SHARED: usize = 2;

pub struct Trace(Vec<Step>);

impl Trace {
    /// The steps up to the last global load. What follows only keeps the results alive.
    pub fn of(code: &[String], gpu: &str) -> Self {
        let (mut steps, mut pending) = (Vec::new(), [0; 3]);
        for line in code {
            // Polaris reaches global memory by its flat instructions.
            let line = line.replacen("flat_", "global_", (gpu == "gfx803").into());
            let words: Vec<_> = line.split([' ', ',']).filter(|word| !word.is_empty()).collect();
            for (counter, limit) in waits(&words) {
                pending[counter] = pending[counter].min(limit);
            }
            if let Some((name, counters)) = step(&words) {
                steps.push(Step { name, pending });
                // Before RDNA, loads and stores raise the same counter.
                let merged =
                    |counter| if counter == STORES && is_wave64(gpu) { LOADS } else { counter };
                counters.iter().for_each(|&counter| pending[merged(counter)] += 1);
            }
        }
        let last = steps.iter().rposition(|step| step.name == "global load");
        steps.truncate(last.expect("each kernel loads after its operation") + 1);
        Self(steps)
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|step| !names.contains(&&*step.name));
        self
    }

    /// Whether this takes all of the other's steps in order, each with no more under way.
    pub fn is_as_strong_as(&self, other: &Self) -> bool {
        let mut own = self.0.iter();
        other.0.iter().all(|wanted| {
            let waits_as_long =
                |step: &Step| step.pending.iter().zip(wanted.pending).all(|(&a, b)| a <= b);
            own.any(|step| step.name == wanted.name && waits_as_long(step))
        })
    }
}

/// The counts that an instruction waits for.
fn waits(words: &[&str]) -> Vec<(usize, u32)> {
    let operand = || u32::from_str_radix(&words[words.len() - 1]["0x".len()..], 16).unwrap();
    let field = |word: &&str| match word.trim_end_matches(')').split_once('(')? {
        ("vmcnt", count) => Some((LOADS, count.parse().unwrap())),
        ("lgkmcnt", count) => Some((SHARED, count.parse().unwrap())),
        _ => None,
    };
    match words[0] {
        "s_waitcnt" => words.iter().filter_map(field).collect(),
        "s_wait_loadcnt" => vec![(LOADS, operand())],
        "s_waitcnt_vscnt" | "s_wait_storecnt" => vec![(STORES, operand())],
        "s_wait_dscnt" => vec![(SHARED, operand())],
        "s_wait_loadcnt_dscnt" => vec![(LOADS, operand() >> 8), (SHARED, operand() & 0xff)],
        "s_wait_storecnt_dscnt" => vec![(STORES, operand() >> 8), (SHARED, operand() & 0xff)],
        _ => vec![],
    }
}

/// The name of an instruction that is a step, and the counters that it raises.
fn step(words: &[&str]) -> Option<(String, Vec<usize>)> {
    let is_bit = |word: &&str| {
        ["glc", "slc", "dlc", "sc0", "sc1", "nt", "th:", "scope:"]
            .iter()
            .any(|it| word.starts_with(it))
    };
    let mut bits: Vec<_> = words.iter().copied().filter(is_bit).collect();
    let (unit, operation) = words[0].split_once('_')?;
    let (kind, counter) = match (unit, operation.split('_').next()?) {
        ("s", "barrier")
        | ("buffer", "gl0" | "gl1" | "inv" | "invl2" | "wbinvl1")
        | ("global", "inv") => (operation, None),
        ("global", "wb") | ("buffer", "wbl2") => (operation, Some(STORES)),
        ("ds", "load" | "read") => ("load", None),
        ("ds", "store" | "write") => ("store", None),
        ("ds", _) => ("atomic", None),
        ("global" | "flat", "load") => ("load", Some(LOADS)),
        ("global" | "flat", "store") => ("store", Some(STORES)),
        ("global" | "flat", "atomic") => {
            // On an atomic, these only ask for the old value.
            let returns = bits
                .extract_if(.., |bit| matches!(*bit, "glc" | "sc0" | "th:TH_ATOMIC_RETURN"))
                .count();
            ("atomic", Some(if returns == 0 { STORES } else { LOADS }))
        }
        _ => return None,
    };
    let counters = counter.into_iter().chain(matches!(unit, "ds" | "flat").then_some(SHARED));
    Some(([&[unit, kind], &bits[..]].concat().join(" "), counters.collect()))
}

impl Display for Trace {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|Step { name, pending: [loads, stores, shared] }| {
            writeln!(f, "    {name:40} under way: {loads} loads, {stores} stores, {shared} shared")
        })
    }
}
