//! Tells cargo how to link a prebuilt LLVM 22 and lld statically, and compiles the C++ shims.
//!
//! `llvm-sys` could link LLVM itself, but it fails if LLVM's path has a space in it. For the same
//! reason, the paths here are built from the prefix and not read from `llvm-config --cxxflags`.

use std::{env, path::Path, process::Command};

use toolchain::{LLVM, LLVM_PREFIX_SETTING};

const COMPONENTS: [&str; 6] = ["amdgpu", "passes", "irreader", "lto", "dtlto", "option"];

/// What LLVM imports on Windows. The first two are conda-forge's.
const WINDOWS_LIBRARIES: [&str; 9] =
    ["zlib", "zstd", "advapi32", "ntdll", "ole32", "psapi", "shell32", "uuid", "ws2_32"];

fn main() {
    println!("cargo::rerun-if-env-changed={LLVM_PREFIX_SETTING}");
    println!("cargo::rerun-if-changed=src");
    // Code for another system is only ever checked, which needs no library.
    if env::var("HOST") == env::var("TARGET")
        && let Err(message) = link_all(&toolchain::llvm_prefix())
    {
        println!("cargo::error={message}");
    }
}

fn link_all(prefix: &Path) -> Result<(), String> {
    if cfg!(unix) && prefix == LLVM.prefix() && !prefix.exists() {
        fetch();
    }
    let llvm_config =
        |arguments: &[&str]| output(Command::new(prefix.join("bin/llvm-config")).args(arguments));
    if !prefix.join("bin/llvm-config").with_extension(env::consts::EXE_EXTENSION).exists() {
        return Err(format!(
            "there is no LLVM in {}: name an LLVM 22 in {LLVM_PREFIX_SETTING}",
            prefix.display()
        ));
    }

    let unused_targets: Vec<_> = llvm_config(&["--targets-built"])
        .split_whitespace()
        .filter(|target| *target != "AMDGPU")
        .map(|target| format!("UNUSED_TARGET({target})"))
        .collect();
    let mut shim = cc::Build::new();
    match cfg!(windows) {
        true => shim.flags(["/EHs-c-", "/GR-", "/Zc:preprocessor", "/I"]),
        false => shim.flags(["-fno-exceptions", "-fno-rtti", "-isystem"]),
    };
    shim.flag(prefix.join("include"))
        .cpp(true)
        .std("c++17")
        .define("UNUSED_TARGETS", &*unused_targets.join(" "))
        .cpp_link_stdlib(None)
        .files(["src/folding.cpp", "src/lld.cpp"])
        .compile("carmine_lld");

    println!("cargo::rustc-link-search=native={}", prefix.join("lib").display());
    link("lldELF");
    link("lldCommon");
    for file in llvm_config(&[&["--link-static", "--libnames"][..], &COMPONENTS].concat())
        .split_whitespace()
    {
        link(file.trim_start_matches("lib").trim_end_matches(".a").trim_end_matches(".lib"));
    }
    if cfg!(windows) {
        WINDOWS_LIBRARIES.iter().for_each(|name| println!("cargo::rustc-link-lib={name}"));
        return Ok(());
    }
    for name in ["z", "zstd", "stdc++"] {
        let file = format!("lib{name}.a");
        if !prefix.join("lib").join(&file).exists() {
            let found =
                output(shim.get_compiler().to_command().arg(format!("-print-file-name={file}")));
            let folder = Path::new(found.trim()).parent().filter(|folder| folder.is_absolute());
            let missing = format!("the C++ compiler has no {file}: install its static library");
            println!("cargo::rustc-link-search=native={}", folder.ok_or(missing)?.display());
        }
        link(name);
    }
    Ok(())
}

/// Fetches the pinned LLVM. `cargo xtask` does that before it builds, but `cargo install` does not.
fn fetch() {
    let setting = |name| env::var_os(name).expect("cargo sets this for a build script");
    let mut cargo = Command::new(setting("CARGO"));
    cargo.arg("run").arg("--target-dir").arg(Path::new(&setting("OUT_DIR")).join("fetcher"));
    output(cargo.args(toolchain::FETCHER).arg(LLVM.name).env_remove("RUSTC_WORKSPACE_WRAPPER"));
    println!("cargo::warning=fetched {} into {}", LLVM.title, LLVM.prefix().display());
}

/// `-bundle` leaves the archive to the final link, which takes only the objects that it needs.
fn link(name: &str) {
    println!("cargo::rustc-link-lib=static:-bundle={name}");
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
