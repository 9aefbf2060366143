//! Tests of `carmine check`: its text, its JSON and its exit code, for each kind of input.

use std::fs;

use serde_json::{Value, json};

use crate::{assert_holds, carmine, expect, nvcc};

/// Each file's outcome, from its first comment: the lines at fault, and what the output must say.
const CASES: [(&str, &[u64], &[&str]); 6] = [
    ("function_alias.ptx", &[], &[]),
    ("ldu_const_table.ptx", &[], &[]),
    ("leaked_intrinsic.ptx", &[7], &["leaked_intrinsic.ptx:7:", "dot", "intrinsic"]),
    ("old_barrier.ptx", &[], &[]),
    ("optix_program.ptx", &[], &[]),
    ("three_faults.ptx", &[14, 22, 31], &["three_faults.ptx:14:5", "frobnicate.u32 %r2, %r1;"]),
];

fn report(code: i32, inputs: &str) -> Value {
    serde_json::from_str(&expect(code, &mut carmine(&format!("check --json {inputs}")))).unwrap()
}

#[test]
fn each_case_has_the_outcome_in_its_first_comment() {
    let cases = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/cases");
    assert_eq!(fs::read_dir(cases).unwrap().count(), CASES.len(), "a case has no row here");
    for (file, lines, words) in CASES {
        let (path, code) = (format!("../tests/cases/{file}"), i32::from(!lines.is_empty()));
        assert_holds(&expect(code, &mut carmine(&format!("check {path}"))), words);
        let report = report(code, &path);
        let faults = report["faults"].as_array().unwrap();
        let found: Vec<_> = faults.iter().map(|fault| fault["line"].as_u64().unwrap()).collect();
        assert_eq!(found, lines, "{report:#}");
        assert_eq!(report["translated"], 1 - code, "{report:#}");
    }
}

#[test]
fn a_fault_is_reported_once_and_stops_only_the_kernels_that_reach_it() {
    let text = expect(1, &mut carmine("check tests/inputs"));
    assert_holds(&text, &["shared_fault.ptx:10:", "stops kernel first and 1 other\n"]);
    assert!(text.ends_with("\nTranslated 3 of 5 kernels in 2 modules; 1 fault\n"), "{text}");
    assert_eq!(report(1, "tests/inputs")["faults"][0]["kernels"], json!(["first", "second"]));
}

#[test]
fn reads_what_nvcc_builds() {
    let folder = tempfile::tempdir().unwrap();
    nvcc("../demo/demo.cu", &folder.path().join("demo"));
    nvcc("-fatbin tests/inputs/kernels.ptx", &folder.path().join("kernels.fatbin"));
    fs::write(folder.path().join("notes.txt"), "not code").unwrap();
    let text = expect(0, carmine("check").arg(folder.path()));
    assert_eq!(text, "Translated 5 of 5 kernels in 2 modules; 0 faults\n");

    let cubin = folder.path().join("kernels.cubin");
    nvcc("-cubin tests/inputs/kernels.ptx", &cubin);
    assert_holds(&expect(1, carmine("check").arg(cubin)), &["kernels.cubin", "no PTX", "rebuild"]);
}

#[test]
fn the_compute_capability_selects_the_ptx_as_it_does_for_the_driver() {
    let folder = tempfile::tempdir().unwrap();
    let fatbin = folder.path().join("both.fatbin");
    let both = "-gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_86,code=compute_86";
    nvcc(&format!("-fatbin {both} tests/inputs/by_architecture.cu"), &fatbin);
    let check = |code, capability| {
        expect(code, carmine("check").arg(&fatbin).env("CARMINE_COMPUTE_CAPABILITY", capability))
    };
    assert_holds(&check(0, ""), &["2 of 2 kernels"]);
    assert_holds(&check(0, "8.0"), &["1 of 1 kernel "]);
    assert_holds(&check(1, "new"), &["CARMINE_COMPUTE_CAPABILITY is `new`"]);
}

#[test]
fn an_input_with_nothing_to_check_is_a_fault() {
    let text = expect(1, &mut carmine("check nowhere.ptx /bin/sh src/run"));
    let parts = ["nowhere.ptx: No such file", "/bin/sh: it holds no CUDA", "run: it holds no CUDA"];
    assert_holds(&text, &parts);
}
