//! Netlib's testers for BLAS, with their own input files, on a `libblas.so.3` that only calls cuBLAS.

use std::{fs, os::unix::fs::symlink, path::Path};

use carmine_tests::{check_each, emulated_gpu, execute, libraries, on_driver};

const TESTERS: &str = "/usr/lib/x86_64-linux-gnu/blas";

/// How many routines each level's tester has for real numbers, and for complex ones.
const ROUTINES: [[usize; 2]; 3] = [[13, 10], [16, 17], [6, 9]];

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn its_testers_pass() {
    assert!(Path::new(TESTERS).join("xblat3z").exists(), "install Debian's libblas-test");
    let shim = libraries::program("tests/blas/fortran.cpp", &["-shared", "-fPIC", "-lcublas"]);
    let folder = shim.path().parent().unwrap().to_owned();
    symlink(shim.path(), folder.join("libblas.so.3")).unwrap();

    let testers = (1..=3).flat_map(|level| "sdcz".chars().map(move |letter| (level, letter)));
    check_each(testers, |(level, letter)| {
        let (name, mut command) =
            (format!("{letter}blat{level}"), on_driver(&emulated_gpu(), "1h"));
        command.arg(format!("{TESTERS}/xblat{level}{letter}")).current_dir(&folder);
        command.env("LD_LIBRARY_PATH", &folder).env("CARMINE_CACHE_DIR", folder.join("cache"));
        let routines = ROUTINES[level - 1][usize::from("cz".contains(letter))];
        if level == 1 {
            let report = execute(&mut command).success().stdout;
            return assert_eq!(report.matches("----- PASS -----").count(), routines, "{report}");
        }
        execute(command.stdin(fs::File::open(format!("{TESTERS}/{name}.in")).unwrap())).success();
        let report = fs::read_to_string(folder.join(format!("{name}.out"))).unwrap();
        assert_eq!(report.matches("PASSED THE COMPUTATIONAL TESTS").count(), routines, "{report}");
        // The tester also makes wrong calls. Each must be refused, but cuBLAS cannot name the argument.
        assert!(
            report.contains("INFO =      0 INSTEAD OF") && !report.contains("NOT DETECTED"),
            "{report}"
        );
    });
}
