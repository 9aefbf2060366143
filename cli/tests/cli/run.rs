//! Tests of `carmine run`. They use a small C library in place of the driver, which only reports
//! its own name, so that they can tell which of two drivers a program got.

use std::{fs, os::unix::process::ExitStatusExt, path::Path, process::Command};

use crate::{Installation, assert_holds, command, expect};

const SOURCE: &str = "tests/inputs/which_driver.c";

/// Tidies away the link that stands for a folder with spaces.
const REMOVE_LINK: &str = r#"unlink "${LD_LIBRARY_PATH%%:*}""#;

fn build_driver(name: &str, folder: &Path) {
    let options = format!("-shared -fPIC -Wl,-soname,libcuda.so.1 -DNAME=\"{name}\" {SOURCE} -o");
    expect(0, command("cc", &options).arg(folder.join("libcuda.so.1")));
    let options = "-shared -fPIC tests/inputs/idle_hooks.c -o";
    expect(0, command("cc", options).arg(folder.join("libcarmine_hooks.so")));
}

fn shell(installation: &Installation, script: &str) -> Command {
    let mut command = command(&installation.carmine, "run -- sh -c");
    command.arg(script);
    command
}

#[test]
fn our_driver_wins_over_an_rpath_in_a_child_process_from_a_folder_with_spaces() {
    let installation = Installation::new();
    build_driver("ours", installation.folder.path());
    let other = installation.path("other");
    fs::create_dir(&other).unwrap();
    build_driver("theirs", &other);
    let program = other.join("program");
    let options = format!("{SOURCE} -Wl,--disable-new-dtags,-rpath,$ORIGIN");
    expect(0, command("cc", &options).arg(other.join("libcuda.so.1")).arg("-o").arg(&program));

    assert_eq!(expect(0, &mut Command::new(&program)), "theirs\n");
    let mut run = shell(&installation, &format!("LD_LIBRARY_PATH=/ \"$0\"; {REMOVE_LINK}"));
    assert_eq!(expect(0, run.arg(program)), "ours\n");
}

#[test]
fn streams_signals_and_exit_code_are_the_program_s() {
    let installation = Installation::new();
    build_driver("ours", installation.folder.path());
    let mut run = shell(&installation, "head -c 6; echo \"$0\" >&2; exit 7");
    run.arg("--emulate").stdin(fs::File::open(SOURCE).unwrap());
    assert_eq!(expect(7, &mut run), "// As --emulate\n");

    let text = expect(127, &mut command(&installation.carmine, "run -- no-such-program"));
    assert_holds(&text, &["no-such-program"]);
    let text = expect(1, &mut command(&installation.carmine, "run --emulate -- true"));
    assert_holds(&text, &["emulator/lib", "its own archive"]);

    let script = &format!("{REMOVE_LINK}; kill -PIPE $$");
    assert_eq!(shell(&installation, script).status().unwrap().signal(), Some(libc::SIGPIPE));
}

#[test]
fn a_command_in_a_prefix_uses_only_the_libraries_that_were_built_for_it() {
    let installation = Installation::new();
    let [commands, libraries] = ["bin", "lib/carmine"].map(|it| installation.path(it));
    [&commands, &libraries].into_iter().for_each(|it| fs::create_dir_all(it).unwrap());
    fs::rename(&installation.carmine, commands.join("carmine")).unwrap();
    let start = || {
        let mut run = command(commands.join("carmine"), "run -- sh -c");
        run.arg(format!("readlink -f \"$LD_PRELOAD\"; {REMOVE_LINK}"));
        run
    };
    assert_holds(&expect(1, &mut start()), &["lib/carmine/libcuda.so.1", "run `carmine setup`"]);

    build_driver("ours", &libraries);
    assert_holds(&expect(0, &mut start()), &["lib/carmine/libcuda.so.1"]);
    fs::write(libraries.join("carmine"), "an older build").unwrap();
    assert_holds(&expect(1, &mut start()), &["another build", "run `carmine setup`"]);
}
