//! Compares the parser's verdict with that of `ptxas` on the forms in the tables, and on their
//! neighbours. A neighbour is an instruction with one modifier, type or operand changed.

use ptx_parser::{
    samples::{self, FIRST_LINE, Sample},
    tree::Opcode,
};
use rayon::prelude::*;
use regex::{Regex, RegexSet};

use crate::judge::{self, VERSION, is_long};

/// Instructions whose neighbours are not tried. The compiler refuses the first kind anyway, and a wrong
/// name in the second is reported only at its first use.
const WITHOUT_NEIGHBOURS: &str = r"^(tex|tld4|txq|istypep|su[lsrq]|wgmma|tcgen05|multimem|tensormap|cluster|cp.async.bulk|cp.reduce|(st|red).(async|bulk))|^(bra|brx|call)";

/// Each instruction's diagnostic. None may have two, or disturb its neighbour.
fn our_refusals(instructions: &[String], version: &str) -> Vec<Option<String>> {
    // The parser stops after a thousand diagnostics.
    let verdicts = instructions.chunks(900).flat_map(|instructions| {
        let text = samples::module(version, "sm_89", instructions);
        let starts: Vec<usize> =
            text.match_indices('\n').map(|(at, _)| at).skip(FIRST_LINE - 2).collect();
        let mut verdicts = vec![None; instructions.len()];
        for fault in ptx_parser::parse(&text).1 {
            let index = starts.partition_point(|&start| start < fault.span.start as usize) - 1;
            let earlier = verdicts[index].replace(fault.message);
            assert_eq!(earlier, None, "two diagnostics for {}", instructions[index]);
        }
        verdicts
    });
    verdicts.collect()
}

fn spell(samples: impl IntoIterator<Item = Sample>) -> Vec<String> {
    let mut lines: Vec<_> = samples.into_iter().map(|it| it.to_string()).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}

fn checkable(opcode: Opcode, limit: usize) -> Vec<Sample> {
    samples::samples(opcode, limit).into_iter().filter(|it| !it.is_new).collect()
}

/// At most `count` of them, evenly spread.
fn some<T>(items: Vec<T>, count: usize) -> Vec<T> {
    let step = items.len().div_ceil(count).max(1);
    items.into_iter().step_by(step).collect()
}

/// The instructions that we take, and those that we refuse, one change away from a valid one.
fn neighbours(opcode: Opcode) -> [Vec<String>; 2] {
    let left_out = Regex::new(WITHOUT_NEIGHBOURS).unwrap();
    let seeds = checkable(opcode, 2).into_iter().filter(|it| !left_out.is_match(&it.to_string()));
    let seeds = seeds.collect();
    let seeds = some(seeds, if is_long() { 60 } else { 6 });
    let lines =
        spell(seeds.iter().flat_map(|it| [it.respelled(), it.with_other_operands()].concat()));
    let verdicts = our_refusals(&lines, VERSION);
    [false, true].map(|refused| {
        let judged = lines.iter().zip(&verdicts).filter(|(_, it)| it.is_some() == refused);
        judged.map(|(line, _)| line.clone()).collect()
    })
}

/// Shows `ptxas` some instructions of each opcode. `is_right` gets each with the reason for refusing it.
fn ask(
    instructions: impl Fn(Opcode) -> Vec<String> + Sync,
    is_right: impl Fn(&str, Option<&str>) -> bool + Sync,
) {
    let judged = samples::opcodes().par_iter().flat_map_iter(|&opcode| {
        let lines = instructions(opcode);
        let verdicts = judge::refusals(&lines);
        lines.into_iter().zip(verdicts)
    });
    let judged: Vec<_> = judged.collect();
    let wrong = judged.iter().filter(|(line, why)| !is_right(line, why.as_deref()));
    let wrong: Vec<_> = wrong.map(|(line, why)| format!("{line} {why:?}")).collect();
    println!("{} instructions", judged.len());
    assert!(judged.len() > 1000 && wrong.is_empty(), "{}", wrong.join("\n"));
}

fn differences(list: &str) -> RegexSet {
    RegexSet::new(list.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))).unwrap()
}

#[test]
fn we_take_every_form() {
    for &opcode in samples::opcodes() {
        let lines = spell(samples::samples(opcode, 20));
        for (line, refusal) in lines.iter().zip(our_refusals(&lines, "9.4")) {
            assert_eq!(refusal, None, "{line}");
        }
    }
}

#[test]
fn ptxas_takes_every_form() {
    let limit = if is_long() { usize::MAX } else { 4 };
    ask(|opcode| spell(checkable(opcode, limit)), |_, why| why.is_none());
}

#[test]
fn ptxas_takes_the_neighbours_that_we_take() {
    let taken = |opcode| {
        let [taken, _] = neighbours(opcode);
        some(taken, if is_long() { 3000 } else { 60 })
    };
    let known = differences(include_str!("only_we_take.txt"));
    ask(taken, |line, why| why.is_none_or(|why| known.is_match(&format!("{line} {why}"))));
}

#[test]
fn ptxas_refuses_the_neighbours_that_we_refuse() {
    let refused = |opcode| {
        let [_, refused] = neighbours(opcode);
        some(refused, if is_long() { 300 } else { 15 })
    };
    let known = differences(include_str!("only_ptxas_takes.txt"));
    ask(refused, |line, why| why.is_some() || known.is_match(line));
}
