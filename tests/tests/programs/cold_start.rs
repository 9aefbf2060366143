//! What the driver compiles when its cache is empty.

#![cfg(not(driver = "nvidia"))]

use std::fs;

use carmine_tests::{Program, execute};

#[test]
fn a_query_and_a_launch_share_one_compilation() {
    let program = Program::with_driver_api("tests/programs/one_use.cpp");
    for way in ["narrow", "wide", "large", "launch_first", "slab"] {
        let dump = tempfile::tempdir().unwrap();
        execute(program.command().arg(way).env("CARMINE_DUMP_DIR", dump.path())).success();
        let files = fs::read_dir(&dump).unwrap().map(|it| it.unwrap().path());
        assert_eq!(files.filter(|it| it.extension().unwrap() == "s").count(), 1, "{way}");
    }
}

#[test]
fn a_program_that_goes_through_a_module_has_the_rest_compiled() {
    let entries = |kernels: &str, awaited: usize| -> usize {
        let program = Program::with_driver_api("tests/programs/cold_start.cpp");
        execute(program.command().args([kernels, &awaited.to_string()]))
            .success()
            .stdout
            .parse()
            .unwrap()
    };
    let with_two = entries("2", 0);
    assert_eq!(entries("3", with_two + 3), with_two + 3);
}
