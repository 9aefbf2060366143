//! The commands, flags and flag values of `carmine` and of `cargo xtask`.
//!
//! The tests give each recorded command line to the program and see that it is accepted, so a name
//! may be hidden from the help or become an alias. Nothing is allowed to do its real work.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::execute;
use serde_json::Value;

use crate::{
    cargo, carmine, checkout,
    listing::{Listing, assert_each},
    settings::is_in_code,
};

/// Builds a checkout's xtask. Under `cargo xtask test` that is done already.
pub fn build_xtask(cargo_build: &mut Command) -> PathBuf {
    let arguments = ["--package=xtask", "--bin=xtask", "--message-format=json"];
    let messages = execute(cargo_build.args(arguments)).success().stdout;
    let mut messages = messages.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.find_map(|message| Some(message["executable"].as_str()?.into())).unwrap()
}

/// A copy of xtask in an empty target folder, whose cargo is a script that prints its target folder
/// and fails. It can check its prerequisites, but it cannot build, fetch or test anything.
pub struct DisarmedXtask(tempfile::TempDir);

impl DisarmedXtask {
    pub fn new() -> Self {
        let this = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        fs::create_dir(this.target().join("debug")).unwrap();
        let xtask = build_xtask(&mut cargo(&checkout(), "build"));
        fs::hard_link(xtask, this.target().join("debug/xtask")).unwrap();
        script(&this.target().join("cargo"), "echo \"target: $CARGO_TARGET_DIR\" >&2; exit 1");
        this
    }

    pub fn target(&self) -> &Path {
        self.0.path()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(self.target().join("debug/xtask"));
        command.args(line.split_whitespace()).env("CARGO", self.target().join("cargo"));
        command.env("CARGO_TARGET_DIR", self.target());
        command
    }
}

/// Writes a shell script. Another process writes it, because a file that this one has open for
/// writing could be inherited by another test's child, and then could not be executed.
pub fn script(path: &Path, body: &str) {
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#]);
    execute(shell.arg(path).arg(body)).success();
}

/// Adds what clap's help says of a command and its subcommands. A heading is a command, and an entry
/// is a flag, a flag with a value, or a value of a positional argument.
pub fn add_from_help(listing: &mut Listing, program: &Path, command: &str) {
    let words = command.split_whitespace().skip(1);
    let help = execute(Command::new(program).args(words).arg("-h"));
    let mut add = |entry: String| _ = listing.insert((command.into(), entry));
    // A command may pass -h on to another program, and then has no flags of its own.
    add("--help".into());
    let (mut section, mut subcommands) = ("", Vec::new());
    // A long description is on a line of its own.
    for line in help.stdout.replace("\n          ", "  ").lines() {
        if !line.starts_with(' ') {
            section = line;
            continue;
        }
        let (synopsis, description) = line.trim().split_once("  ").unwrap_or((line.trim(), ""));
        let values = description.split_once("[possible values: ").map(|(_, rest)| rest);
        let values = values.into_iter().flat_map(|it| it.split(']').next().unwrap().split(", "));
        match section {
            "Commands:" if synopsis == "help" => add(synopsis.into()),
            "Commands:" => subcommands.push(format!("{command} {synopsis}")),
            "Arguments:" => values.for_each(|value| add(value.into())),
            _ => {
                let (flags, operand) =
                    synopsis.split_at(synopsis.find(['<', '[']).unwrap_or(synopsis.len()));
                for flag in flags.trim().split(", ") {
                    let with_values = values.clone().map(|value| format!("{flag}={value}"));
                    with_values.for_each(&mut add);
                    if !operand.starts_with('<') {
                        add(flag.into());
                    } else if values.clone().next().is_none() {
                        add(format!("{flag} 1"));
                    }
                }
            }
        }
    }
    subcommands.iter().for_each(|subcommand| add_from_help(listing, program, subcommand));
}

/// The values of `--arch`. The help leaves them out, but the error for an unknown one lists them.
pub fn architectures() -> Listing {
    let error = execute(carmine().args(["compile", "-", "--arch=unknown", "-o-"])).stderr;
    let words = error.split([' ', ',', '\n']).filter(|word| word.starts_with("gfx"));
    words.map(|gpu| ("--arch".into(), gpu.into())).collect()
}

#[test]
fn carmine_compiles_for_every_architecture() {
    let ptx = tempfile::NamedTempFile::new().unwrap();
    fs::write(&ptx, ".version 8.1\n.target sm_86\n.address_size 64\n.entry k() { ret; }").unwrap();
    assert_each("architectures.txt", |flag, gpu| {
        let arguments = [flag, gpu, "--emit=ir", "-o-"];
        execute(carmine().arg("compile").arg(ptx.path()).args(arguments)).code == Some(0)
    });
}

#[test]
fn carmine_accepts_every_command_line() {
    // clap checks the words before `--help`, and then stops.
    let accepts = |command: &str, entry: &str| {
        let words = command.split(' ').skip(1).chain(entry.split(' '));
        execute(carmine().args(words).args((entry != "help").then_some("--help"))).code == Some(0)
    };
    assert_each("carmine.txt", accepts);
    for (command, entry) in [("nothing", "-h"), ("run", "--nothing"), ("compile", "--emit=nothing")]
    {
        assert!(!accepts(&format!("carmine {command}"), entry), "the test cannot fail");
    }
}

#[test]
fn xtask_accepts_every_command_line() {
    let xtask = DisarmedXtask::new();
    let accepts = |command: &str, entry: &str| {
        let line = format!("{} {entry}", command.strip_prefix("xtask").unwrap());
        // xtask passes these on unread, to a program that takes too long to build here.
        let is_known = command != "xtask bench"
            || entry.starts_with('-')
            || is_in_code("tests/benches", &format!("{entry:?}"));
        // A command that is accepted soon fails with 1. clap refuses one with 2.
        is_known && matches!(execute(&mut xtask.command(&line)).code, Some(0 | 1))
    };
    assert_each("xtask.txt", accepts);
    for (command, entry) in
        [("nothing", ""), ("demo", "--nothing"), ("conformance", "nothing"), ("bench", "nothing")]
    {
        assert!(!accepts(&format!("xtask {command}"), entry), "the test cannot fail");
    }
}
