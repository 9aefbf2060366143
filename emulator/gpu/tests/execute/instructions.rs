//! Runs each row of `instructions.txt`, which gives instructions, their inputs, and the results
//! that follow from AMD's manual.

use crate::machine::evaluate;

fn words(text: &str) -> Vec<u32> {
    let word = |word: &str| match word.parse::<f32>() {
        Ok(number) if word.contains('.') => number.to_bits(),
        _ => u32::from_str_radix(word, 16).unwrap(),
    };
    text.split_whitespace().map(word).collect()
}

#[test]
fn each_row_gives_the_manuals_result() {
    let mut wrong = Vec::new();
    let lines = include_str!("instructions.txt").lines();
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let (given, wanted) = line.split_once(" => ").unwrap();
        let (code, inputs) = given.split_once(" <= ").unwrap_or((given, ""));
        let (inputs, wanted) = (words(inputs), words(wanted));
        let row = std::array::from_fn(|index| inputs.get(index).copied().unwrap_or(0));
        let code =
            if code.starts_with("s_") && !code.contains("v8") { scalar(code) } else { code.into() };
        let found = evaluate(&code, &[row])[0];
        if !found.starts_with(&wanted) {
            wrong.push(format!("{line}, but found {found:x?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn scalar(code: &str) -> String {
    format!(
        "v_readlane_b32 s4, v0, 0; v_readlane_b32 s5, v1, 0; v_readlane_b32 s6, v2, 0
         s_cmp_eq_u32 0, 1; {code}; s_mov_b32 exec_lo, 1
         v_mov_b32 v8, src_scc; v_mov_b32 v9, s8; v_mov_b32 v10, s9"
    )
}
