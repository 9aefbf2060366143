//! Compares the parser with NVIDIA's `ptxas`. Both must accept and refuse the same instructions,
//! except for those listed in `only_we_take.txt` and `only_ptxas_takes.txt`.

mod instructions;
mod judge;

#[test]
fn ptxas_agrees_on_the_modules_of_the_diagnostics_tests() {
    assert_eq!(judge::errors(include_str!("../diagnostics/valid.ptx"), "sm_90"), []);
    let operands = include_str!("../diagnostics/faults/operands.ptx");
    let declarations = include_str!("../diagnostics/faults/declarations.ptx");
    // `ptxas` stops at some errors, so it is shown one at a time.
    for text in [operands, declarations] {
        let is_faulty = |line: &&str| line.ends_with("//~") || line.contains("%r2");
        for fault in text.lines().filter(is_faulty) {
            let lines = text.lines().filter(|line| *line == fault || !is_faulty(line));
            let text: String = lines.map(|line| format!("{line}\n")).collect();
            assert_ne!(judge::errors(&text, "sm_86"), [], "{fault}");
        }
    }
}
