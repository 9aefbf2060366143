//! The table of settings by program.

#![cfg(not(driver = "nvidia"))]

use std::{fs, os::unix::fs::symlink, process::Command};

use carmine_tests::{Program, emulated_gpu, execute, on_driver};

#[test]
fn a_process_gets_the_settings_of_its_files_unless_the_user_has_others() {
    let program = Program::with_driver_api("tests/programs/identity.cpp");
    let folder = tempfile::tempdir().unwrap();
    fs::copy(program.path(), folder.path().join("blender")).unwrap();
    fs::copy(program.path(), folder.path().join("not_blender")).unwrap();
    fs::create_dir(folder.path().join("bpy")).unwrap();
    fs::create_dir(folder.path().join("links")).unwrap();
    symlink("../not_blender", folder.path().join("links/blender")).unwrap();
    for library in ["bpy/__init__.so", "__init__.so", "libtorch_cuda.so"] {
        let mut compiler = Command::new("g++");
        execute(
            compiler.args(["-shared", "-xc++", "/dev/null", "-o", library]).current_dir(&folder),
        )
        .success();
    }
    for (line, identity) in [
        ("./blender", "8.0 64 64"),
        ("./links/blender", "8.0 64 64"),
        ("env ./blender", "8.0 64 64"),
        ("env CARMINE_COMPUTE_CAPABILITY=7.5 ./blender", "7.5 64 64"),
        ("./not_blender", "8.6 64 64"),
        ("./not_blender ./bpy/__init__.so", "8.0 64 64"),
        ("./not_blender ./__init__.so", "8.6 64 64"),
        ("./not_blender ./libtorch_cuda.so", "8.6 64 99"),
        ("env CARMINE_RUNTIME_REPORTS_SLABS=0 ./not_blender ./libtorch_cuda.so", "8.6 64 64"),
    ] {
        let mut command = on_driver(&emulated_gpu(), "2m");
        assert_eq!(
            execute(command.args(line.split(' ')).current_dir(&folder)).success().stdout,
            identity,
            "{line}"
        );
    }
}
