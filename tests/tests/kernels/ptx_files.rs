//! Runs the files in `ptx/`, which are PTX that today's nvcc does not write: old versions of the ISA,
//! other declarations of the device runtime, and control flow that LLVM must not rearrange.
//!
//! `run_ptx.cpp` runs a file's kernel. The comments that start with `//>` are its whole output, and
//! those with `//!` are parts of its messages. `ptxas` must accept a file, unless a comment says
//! "ptxas refuses".

use std::{fs, process::Command};

use carmine_tests::{Program, assert_holds, execute, source, toolkit};

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's driver runs some of what Carmine refuses")]
fn each_file_has_the_outcome_in_its_comments() {
    let program = Program::with_driver_api("tests/kernels/run_ptx.cpp");
    let scratch = tempfile::tempdir().unwrap();
    for entry in fs::read_dir(source("tests/kernels/ptx")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let marked = |mark| text.lines().filter_map(move |line| Some(line.split_once(mark)?.1));

        let mut ptxas = Command::new(toolkit("bin/ptxas"));
        ptxas.args(["-arch=sm_75", "-o"]).arg(scratch.path().join("out")).arg(&path);
        // The grid barrier is left for the linker. Old versions of the ISA cannot be linked.
        ptxas.args(text.contains("cudaCG").then_some("-c"));
        let verdict = ptxas.output().unwrap();
        assert_eq!(
            verdict.status.success(),
            !text.contains("ptxas refuses"),
            "{path:?} {verdict:?}"
        );

        let outcome = execute(program.command().arg(&path)).success();
        let expected: Vec<_> = marked("//> ").collect();
        assert!(!expected.is_empty(), "{path:?} does not say what it must give");
        assert_eq!(outcome.stdout.lines().collect::<Vec<_>>(), expected, "{path:?} {outcome:?}");
        let messages: Vec<_> = marked("//! ").collect();
        assert_holds(&outcome.stderr, &messages);
        assert!(outcome.stderr.matches("error:").count() <= messages.len(), "{path:?} {outcome:?}");
    }
}
