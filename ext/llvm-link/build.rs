//! Tells cargo how to link a prebuilt LLVM 22 and lld statically, and compiles the C++ shims.
//!
//! `llvm-sys` could link LLVM itself, but it fails if LLVM's path has a space in it. For the same
//! reason, the paths here are built from the prefix and not read from `llvm-config --cxxflags`.

use std::{env, fs, path::Path, process::Command};

use toolchain::{LLVM, LLVM_PREFIX_SETTING};

const COMPONENTS: [&str; 6] = ["amdgpu", "passes", "irreader", "lto", "dtlto", "option"];

/// What LLVM imports on Windows.
const WINDOWS_LIBRARIES: [&str; 7] =
    ["advapi32", "ntdll", "ole32", "psapi", "shell32", "uuid", "ws2_32"];

#[derive(Clone, Copy, PartialEq)]
enum System {
    Linux,
    Mingw,
    Msvc,
}

fn main() {
    println!("cargo::rerun-if-env-changed={LLVM_PREFIX_SETTING}");
    println!("cargo::rerun-if-changed=src");
    let target = env::var("TARGET").expect("cargo sets this for a build script");
    let outcome = if target.ends_with("-windows-gnu") {
        link_all(System::Mingw, &toolchain::llvm_for_mingw())
    } else if env::var("HOST") == Ok(target) {
        if env::var_os(LLVM_PREFIX_SETTING).is_none() && !LLVM.prefix().exists() {
            fetch();
        }
        link_all(
            if cfg!(windows) { System::Msvc } else { System::Linux },
            &toolchain::llvm_prefix(),
        )
    } else {
        // Code for any other system is only ever checked, which needs no library.
        Ok(())
    };
    if let Err(message) = outcome {
        println!("cargo::error={message}");
    }
}

fn link_all(system: System, prefix: &Path) -> Result<(), String> {
    let targets =
        fs::read_to_string(prefix.join("include/llvm/Config/Targets.def")).map_err(|_| {
            let remedy = match system {
                System::Mingw => {
                    "`cargo xtask build --target x86_64-pc-windows-gnu` builds one".into()
                }
                _ => format!("name an LLVM 22 in {LLVM_PREFIX_SETTING}"),
            };
            format!("there is no LLVM in {}: {remedy}", prefix.display())
        })?;
    let compiler = compile_shims(system, prefix, &targets);

    let folder = prefix.join("lib");
    println!("cargo::rustc-link-search=native={}", folder.display());
    link("lldELF");
    link("lldCommon");
    let (llvm, others): (String, &[&str]) = match system {
        System::Linux => {
            let mut llvm_config = Command::new(prefix.join("bin/llvm-config"));
            (
                output(llvm_config.args(["--link-static", "--libnames"]).args(COMPONENTS)),
                &["z", "zstd", "stdc++"],
            )
        }
        System::Mingw => ("libLLVM.a".into(), &["stdc++", "winpthread"]),
        // Microsoft's linker takes libraries in any order, and `llvm-config.exe` needs DLLs to run.
        System::Msvc => {
            let files =
                fs::read_dir(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
            let names = files.flatten().map(|file| format!("{} ", file.file_name().display()));
            (
                names
                    .filter(|name| name.starts_with("LLVM") && !name.starts_with("LLVM-C"))
                    .collect(),
                &[],
            )
        }
    };
    for file in llvm.split_whitespace() {
        link(file.trim_start_matches("lib").trim_end_matches(".a").trim_end_matches(".lib"));
    }
    for name in others {
        let file = format!("lib{name}.a");
        if !folder.join(&file).exists() {
            let found = output(compiler.to_command().arg(format!("-print-file-name={file}")));
            let folder = Path::new(found.trim()).parent().filter(|folder| folder.is_absolute());
            let missing = format!("the C++ compiler has no {file}: install its static library");
            println!("cargo::rustc-link-search=native={}", folder.ok_or(missing)?.display());
        }
        link(name);
    }
    if system != System::Linux {
        WINDOWS_LIBRARIES.iter().for_each(|name| println!("cargo::rustc-link-lib={name}"));
    }
    Ok(())
}

/// `targets` has a line `LLVM_TARGET(name)` for each that LLVM was built with. Returns the compiler.
fn compile_shims(system: System, prefix: &Path, targets: &str) -> cc::Tool {
    let unused = targets.lines().filter_map(|line| line.strip_prefix("LLVM_TARGET"));
    let unused =
        unused.filter(|name| !name.contains("AMDGPU")).map(|name| format!("UNUSED_TARGET{name}"));
    let mut shims = cc::Build::new();
    match system {
        System::Msvc => shims.flags(["/EHs-c-", "/GR-", "/Zc:preprocessor", "/I"]),
        _ => shims.flags(["-fno-exceptions", "-fno-rtti", "-isystem"]),
    };
    shims
        .flag(prefix.join("include"))
        .cpp(true)
        .std("c++17")
        .define("UNUSED_TARGETS", &*Vec::from_iter(unused).join(" "))
        .cpp_link_stdlib(None)
        .files(["src/folding.cpp", "src/lld.cpp", "src/scalar_spills.cpp", "src/vcc_waits.cpp"])
        .compile("carmine_lld");
    shims.get_compiler()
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
