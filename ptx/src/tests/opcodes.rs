//! Checks the lists of opcodes in `docs/ptx.md` against what the compiler translates and refuses.

#[path = "../../../ptx_parser/tests/ptxas/judge.rs"]
#[allow(dead_code)]
mod judge;

use std::collections::BTreeMap;

use ptx_parser::samples::{self, Sample};

use super::translate_all;

/// Parts of the diagnostics for operands that the page refuses in prose, not in its table.
const BY_OPERAND: [&str; 2] = ["compares with a depth", "a separate sampler"];

fn quoted(text: &str) -> Vec<&str> {
    text.split('`').skip(1).step_by(2).collect()
}

/// For each opcode, the words that it is refused with. The empty word stands for any.
fn documented() -> BTreeMap<&'static str, Vec<&'static str>> {
    let page = include_str!("../../../docs/ptx.md");
    let section = page.split("\n## ").find(|it| it.starts_with("Opcodes")).unwrap();
    let mut refusals = BTreeMap::new();
    for line in section.lines() {
        let (opcodes, words) = match line.split('|').collect::<Vec<_>>()[..] {
            [_, opcodes, " any ", ..] => (opcodes, vec![""]),
            [_, opcodes, words, ..] => (opcodes, quoted(words)),
            _ if line.starts_with('>') => (line, Vec::new()),
            _ => continue,
        };
        for opcode in quoted(opcodes) {
            assert_eq!(refusals.insert(opcode, words.clone()), None, "`{opcode}` is listed twice");
        }
    }
    refusals
}

/// Samples of every form, and whether the page says that each is refused.
fn forms() -> Vec<(Sample, bool)> {
    let refusals = documented();
    assert_eq!(refusals.len(), samples::opcodes().len());
    let limit = if judge::is_long() { 200 } else { 6 };
    let all = samples::opcodes().iter().flat_map(|&opcode| samples::samples(opcode, limit));
    all.map(|sample| {
        let spelling = sample.words.join(".") + ".";
        let mut words = refusals[&*sample.words[0]].iter();
        let is_refused = words.any(|word| spelling.contains(&format!("{word}.")));
        (sample, is_refused)
    })
    .collect()
}

#[test]
fn just_the_listed_forms_are_refused() {
    let is_wrong = |(sample, is_refused): &(Sample, bool)| {
        let refusal = translate_all(&samples::module("9.4", "sm_89", &[sample])).err();
        let by_word = refusal.filter(|text| !BY_OPERAND.iter().any(|cause| text.contains(cause)));
        by_word.is_some() != *is_refused
    };
    let wrong: Vec<_> = forms().into_iter().filter(is_wrong).map(|it| it.0.to_string()).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn no_other_form_that_sm_89_has_is_refused() {
    let exceptions = ["tex", "txq", "cvta"];
    let refused = forms().into_iter().filter(|(sample, is_refused)| {
        *is_refused && !sample.is_new && !exceptions.contains(&&*sample.words[0])
    });
    let lines: Vec<_> = refused.map(|(sample, _)| sample.to_string()).collect();
    let lines: Vec<_> = lines.iter().map(String::as_str).collect();
    assert!(lines.len() > 1000);
    for (line, refusal) in lines.iter().zip(judge::on_target(&lines, judge::VERSION, "sm_89")) {
        assert!(refusal.is_some(), "{line}");
    }
}
