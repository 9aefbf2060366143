//! Checks that the machine has the compilers that a command needs, and fetches any missing bundles.
//! It runs before the build, so that a missing tool gives one message with its remedy.

use std::{env, path::Path, process::Command};

use anyhow::{Context, Result, ensure};
use toolchain::{Bundle, CUDA, HIP, LIBRARY_HEADERS, LLVM, LLVM_PREFIX_SETTING};

use crate::shell::{cargo, output, run};

/// What the product needs. Windows has no emulator, and so needs no HIP to go with it.
pub const FOR_BUILD: &[Bundle] = if cfg!(windows) { &[LLVM] } else { &[LLVM, HIP] };

/// What the tests, the benchmarks and the bindings need.
pub const FOR_TESTS: [Bundle; 4] = [LLVM, HIP, CUDA, LIBRARY_HEADERS];

/// The newest GCC that the pinned nvcc accepts.
const NEWEST_GCC_FOR_NVCC: u32 = 15;

pub fn ensure(bundles: &[Bundle]) -> Result<()> {
    if cfg!(all(target_env = "msvc", target_arch = "x86_64")) {
        // xtask itself was linked, so Visual Studio's C++ tools are installed.
        let only_llvm = bundles.iter().all(|bundle| bundle.name == LLVM.name);
        ensure!(only_llvm, "on Windows there is only `cargo xtask build`");
    } else {
        ensure!(
            cfg!(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")),
            "Carmine builds only on x86-64: on Linux with glibc, and on Windows with MSVC"
        );
        check_cpp_compiler()?;
    }
    if bundles.iter().any(|bundle| bundle.name == CUDA.name) {
        check_host_compiler_for_nvcc()?;
    }
    let own_llvm = env::var_os(LLVM_PREFIX_SETTING);
    if let Some(prefix) = &own_llvm {
        check_llvm(Path::new(prefix))?;
    }
    let is_needed = |bundle: &&Bundle| bundle.name != LLVM.name || own_llvm.is_none();
    fetch(&bundles.iter().filter(is_needed).copied().collect::<Vec<_>>())
}

pub fn fetch(bundles: &[Bundle]) -> Result<()> {
    let missing = bundles.iter().filter(|bundle| !bundle.prefix().exists());
    let missing: Vec<_> = missing.map(|bundle| bundle.name).collect();
    if missing.is_empty() {
        return Ok(());
    }
    eprintln!("Building the fetcher, to get: {}", missing.join(", "));
    run(cargo("run").args(toolchain::FETCHER).args(missing))
}

pub fn check_lint_tools() -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        output(cargo(subcommand).arg("--version")).with_context(|| {
            format!("{component} is missing: install it with `rustup component add {component}`")
        })?;
    }
    Ok(())
}

fn name_of_cpp_compiler() -> String {
    env::var("CXX").unwrap_or("c++".into())
}

pub fn cpp_compiler() -> Command {
    // The setting may hold a wrapper or options too.
    let mut command = Command::new("sh");
    command.arg("-c").arg(format!("{} \"$@\"", name_of_cpp_compiler())).arg("c++");
    command
}

fn check_cpp_compiler() -> Result<()> {
    let compiler = name_of_cpp_compiler();
    let library = output(cpp_compiler().arg("-print-file-name=libstdc++.a")).with_context(|| {
        format!(
            "there is no C++ compiler `{compiler}`: install g++ (gcc-c++ on Fedora), or name one in CXX"
        )
    })?;
    ensure!(
        Path::new(&library).is_absolute(),
        "`{compiler}` has no static libstdc++: install it (libstdc++-static on Fedora)"
    );
    Ok(())
}

fn check_host_compiler_for_nvcc() -> Result<()> {
    if env::var_os("NVCC_CCBIN").is_some() {
        return Ok(());
    }
    let version = output(Command::new("g++").arg("-dumpversion")).context(
        "nvcc needs g++: install it (gcc-c++ on Fedora), or name a compiler in NVCC_CCBIN",
    )?;
    ensure!(
        major(&version).is_none_or(|major| major <= NEWEST_GCC_FOR_NVCC),
        "nvcc accepts GCC up to {NEWEST_GCC_FOR_NVCC}, and g++ is {version}: install an older one \
         and name it in NVCC_CCBIN"
    );
    Ok(())
}

fn check_llvm(prefix: &Path) -> Result<()> {
    let fault = |fault: &str| {
        format!(
            "{LLVM_PREFIX_SETTING} names {}, which {fault}: name an LLVM 22 with lld's static \
             libraries and the AMDGPU target, or unset it to have one fetched",
            prefix.display()
        )
    };
    let ask = |option| {
        output(Command::new(prefix.join("bin/llvm-config")).arg(option))
            .with_context(|| fault("has no working bin/llvm-config"))
    };
    let version = ask("--version")?;
    ensure!(major(&version) == Some(22), fault(&format!("is LLVM {version}")));
    ensure!(ask("--targets-built")?.contains("AMDGPU"), fault("was built without AMDGPU"));
    let libraries: &[&str] = match cfg!(windows) {
        true => &["lib/LLVMAMDGPUCodeGen.lib", "lib/lldELF.lib"],
        false => &["lib/libLLVMAMDGPUCodeGen.a", "lib/liblldELF.a"],
    };
    for file in libraries.iter().chain(&["include/lld/Common/Driver.h"]) {
        ensure!(prefix.join(file).exists(), fault(&format!("has no {file}")));
    }
    Ok(())
}

fn major(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}
