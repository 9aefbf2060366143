//! Helpers for the tests of the libraries that replace NVIDIA's.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use object::{Object, ObjectSymbol, SymbolKind};

use crate::{Outcome, Program, check_each, execute, on_driver, source, sweep, toolkit};

const LINE_WIDTH: usize = 100;

/// A path among the headers and link stubs of NVIDIA's libraries.
pub fn nvidia(path: &str) -> PathBuf {
    toolchain::LIBRARY_HEADERS.prefix().join("targets/x86_64-linux").join(path)
}

/// The folder of cuDNN's headers, which is not that of the other libraries.
pub fn cudnn_headers() -> PathBuf {
    toolchain::LIBRARY_HEADERS.prefix().join("include")
}

/// A command that compiles a C++ file under `tests/` against the headers of NVIDIA's libraries and toolkit.
pub fn compiler(path: &str) -> Command {
    let mut compiler = Command::new("g++");
    compiler.arg(source(path)).args(["-std=c++17", "-pthread", "-I"]).arg(cudnn_headers());
    compiler
        .arg("-I")
        .arg(nvidia("include"))
        .arg("-I")
        .arg(toolkit("targets/x86_64-linux/include"));
    compiler
}

/// Builds a program that is linked with NVIDIA's stubs of the driver, and of the libraries in `options`.
pub fn program(path: &str, options: &[&str]) -> Program {
    let mut compiler = compiler(path);
    compiler
        .arg("-L")
        .arg(nvidia("lib/stubs"))
        .arg("-L")
        .arg(toolkit("targets/x86_64-linux/lib/stubs"));
    Program::build(compiler.args(options).args(["-lcuda", "-ldl"]))
}

/// The options for a program that checks a library against a model. Only a long run repays the time to optimise it,
/// and the models' complex numbers need no care for infinities.
pub fn model_options() -> [&'static str; 2] {
    [if sweep::is_long() { "-O1" } else { "-Og" }, "-fcx-limited-range"]
}

/// How many random cases of each kind to try.
pub fn rounds() -> u32 {
    if sweep::is_long() { 12 } else { 1 }
}

/// Runs a part of a program that is written with `tests/blas/model.h`. `seed` is added to the user's seed.
pub fn run_part(program: &Program, gpus: &str, part: &str, seed: usize, rounds: u32) -> Outcome {
    let seed = seed as u64 + sweep::seed();
    let mut command = on_driver(gpus, "30m");
    command.arg(program.path()).args([part, &seed.to_string(), &rounds.to_string()]);
    let mut outcome =
        execute(command.env("CARMINE_CACHE_DIR", program.path().with_extension("cache")));
    if outcome.code != Some(0) {
        outcome.stderr += &format!("This was {part} on {gpus}, with the seed {seed}.");
    }
    outcome
}

/// Runs these parts of such a program on each of these GPUs, with another seed on each.
pub fn on_gpus(
    program: &Program,
    gpus: &[&str],
    parts: &[&str],
    rounds: impl Fn(&str) -> u32 + Sync,
) {
    let gpus = gpus.iter().enumerate();
    let runs = gpus.flat_map(|gpu| parts.iter().map(move |part| (gpu, part)));
    check_each(runs, |((seed, gpu), part)| {
        let mut outcome = run_part(program, gpu, part, seed, rounds(gpu));
        // The programs make some calls wrongly on purpose, and check their statuses. Those messages are expected.
        let is_refusal =
            |line: &str| line.contains(" was given ") || line.ends_with(" is not supported");
        outcome.stderr =
            outcome.stderr.lines().filter(|it| !is_refusal(it)).collect::<Vec<_>>().join("\n");
        outcome.passed();
    });
}

/// The functions that a library exports.
pub fn exports(library: &Path) -> BTreeSet<String> {
    let bytes = fs::read(library).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let symbols =
        file.dynamic_symbols().filter(|it| it.is_definition() && it.kind() == SymbolKind::Text);
    symbols.map(|symbol| symbol.name().unwrap().into()).collect()
}

/// A block quotation for a page of the docs, with as many names to a line as fit.
pub fn quotation(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let mut lines = vec![String::from(">")];
    for name in names {
        if lines.last().unwrap().len() + name.as_ref().len() + " ``".len() > LINE_WIDTH {
            lines.push(">".into());
        }
        *lines.last_mut().unwrap() += &format!(" `{}`", name.as_ref());
    }
    lines.join("\n") + "\n"
}
