//! Tests of the parser's diagnostics: their text and position, and that one mistake gives one
//! diagnostic and never a crash.

use std::fs;

use ptx_parser::{parse, render};

const VALID: &str = include_str!("valid.ptx");

/// Each line that ends in `//~` has one error, and no other line has any.
#[test]
fn each_fault_is_reported_once_at_its_place() {
    insta::glob!("faults/*.ptx", |path| {
        let text = fs::read_to_string(path).unwrap();
        let faults = parse(&text).1;
        let found: Vec<_> = faults.iter().map(|it| it.span.position(&text).0).collect();
        let marked = (1..).zip(text.lines()).filter(|(_, line)| line.ends_with("//~"));
        let rendered = render(&faults, "faulty.ptx", &text);
        assert_eq!(found, marked.map(|(number, _)| number).collect::<Vec<_>>(), "{rendered}");
        insta::assert_snapshot!(rendered);
    });
}

#[test]
fn every_directive_parses_with_any_line_ending() {
    for text in [VALID.into(), VALID.replace('\n', "\r\n"), VALID.trim_end().into()] {
        let faults = parse(&text).1;
        assert!(faults.is_empty(), "{}", render(&faults, "valid.ptx", &text));
    }
}

#[test]
fn a_damaged_module_gives_a_few_diagnostics_inside_it() {
    let mut random = fastrand::Rng::with_seed(1);
    let pieces = [
        "", ";", "{", "}", "(", ")", "[", "]", ",", ".", "%", "\"", "/*", "0x", "é", "\0", "-", "<",
    ];
    let mut counts = Vec::new();
    for _ in 0..5000 {
        let start = random.usize(..VALID.len());
        let end = VALID.len().min(start + random.usize(..3));
        let mut text = VALID.to_owned();
        let piece = pieces[random.usize(..pieces.len())];
        text.replace_range(start..end, piece);
        let faults = parse(&text).1;
        // This panics if a span is outside the text, or inside a character.
        assert_eq!(render(&faults, "damaged.ptx", &text).is_empty(), faults.is_empty());
        // These move the ends of statements and blocks, and so make more than one of them wrong.
        let moves_ends = |text: &str| text.contains([';', '{', '}', '"', '/']);
        if !moves_ends(piece) && !moves_ends(&VALID[start..end]) {
            counts.push(faults.len());
        }
    }
    let cascades = counts.iter().filter(|&&count| count > 2).count();
    assert!(cascades * 50 < counts.len(), "{cascades} mistakes gave more than two diagnostics");
}

#[test]
fn deep_nesting_is_a_fault_and_no_crash() {
    for (open, close) in [("(", ")"), ("{", "}"), ("-", ""), ("[", "]"), ("1+", "")] {
        let nested = format!("{}x{}", open.repeat(200_000), close.repeat(200_000));
        for text in [format!(".global .u32 v = {nested};"), format!(".entry k() {{ {nested}; }}")] {
            assert!(!parse(&format!(".version 8.0 .target sm_86 {text}")).1.is_empty());
        }
    }
}
