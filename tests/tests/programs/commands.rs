//! Tests of the `carmine` commands and settings that need the real driver or the emulator. The
//! other commands are tested in `cli/tests`.

use std::{fs, process::Command};

use carmine_tests::{Program, assert_holds, dist, execute, source, toolkit};

use crate::{SCALED, ptx_text, runtime};

fn carmine(arguments: &str, cache: &tempfile::TempDir) -> Command {
    let mut command = Command::new(dist().join("carmine"));
    command.args(arguments.split(' ')).env("CARMINE_CACHE_DIR", cache.path());
    command.env_remove("CUDA_CACHE_DISABLE").env_remove("CARMINE_EMULATOR_GPUS");
    command
}

#[test]
fn doctor_runs_its_self_test() {
    let (cache, gpu) = (tempfile::tempdir().unwrap(), carmine_tests::emulated_gpu());
    let report = execute(&mut carmine(&format!("doctor --self-test --emulate={gpu}"), &cache));
    let report = report.success().stdout;
    assert_holds(&report, &["libamdhip64.so.6", "tests pass", "is ready"]);
    let summary = summary(&report);
    let topics =
        ["Mailbox", "Host atomics", "Fences", "Clocks", "Scratch", "Textures", "Matrix cores"];
    assert_holds(
        summary,
        &[&topics[..], &[env!("CARGO_PKG_VERSION"), "HIP           6.3.", &gpu]].concat(),
    );
    assert_eq!(summary.matches("not tried").count(), usize::from(gpu == "gfx942"), "{summary}");
}

/// The block with which a self-test ends. It must have no path.
fn summary(report: &str) -> &str {
    let summary = report.strip_suffix("```\n").unwrap().split_once("```text\n").unwrap().1;
    assert!(!summary.contains('/'), "{summary}");
    summary
}

/// With `CARMINE_EMULATOR_SAMPLE` the emulator skips most blocks, so it serves as a faulty GPU.
#[test]
fn a_trial_that_fails_is_a_fault_and_stops_no_other() {
    let cache = tempfile::tempdir().unwrap();
    let mut doctor = carmine("doctor --self-test --emulate", &cache);
    let report = execute(doctor.env("CARMINE_EMULATOR_SAMPLE", "16"));
    assert_eq!(report.code, Some(1), "{report:?}");
    assert_holds(summary(&report.stdout), &["FAULT Fences        512 blocks have", "ok    Clocks"]);
}

#[test]
fn the_emulator_presents_each_gpu_that_the_launcher_offers() {
    let (cache, gpus) = (tempfile::tempdir().unwrap(), manifest::EMULATED_GPUS);
    let report = execute(&mut carmine(&format!("doctor --emulate={}", gpus.join(",")), &cache));
    let report = report.success().stdout;
    assert_holds(&report, gpus);
    assert_eq!(report.matches("ran, with the right results").count(), gpus.len(), "{report}");
}

#[test]
fn doctor_gives_each_fault_its_remedy() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    let mut doctor = carmine("doctor --self-test", &folder);
    doctor.env("CARMINE_HIP_LIBRARY", "/no/such/hip.so").env("LD_LIBRARY_PATH", folder.path());
    let report = execute(doctor.env("CARMINE_CACHE_DIR", folder.path().join("libcuda.so.1/cache")));
    assert_eq!(report.code, Some(1));
    let remedies = ["install it", "name another folder", "with `carmine run`", "doctor --emulate"];
    assert_holds(&report.stdout, &[&remedies[..], &["/no/such/hip.so"]].concat());
    assert_holds(summary(&report.stdout), &["FAULT HIP"]);
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it names the emulated GPU")]
fn a_precompiled_program_compiles_nothing() {
    let (program, cache) = (runtime(&[]), tempfile::tempdir().unwrap());
    let precompile = || {
        let outcome = execute(carmine("precompile --arch gfx1100", &cache).arg(program.path()));
        assert_holds(&outcome.success().stdout, &["The cache holds", "for gfx1100"]);
        let entries = fs::read_dir(&cache).unwrap().map(|it| it.unwrap());
        let mut files: Vec<_> =
            entries.map(|it| std::os::unix::fs::DirEntryExt::ino(&it)).collect();
        files.sort_unstable();
        files
    };
    assert_eq!(precompile(), precompile(), "a second run has nothing to write");
    let mut run = carmine("run --emulate --", &cache);
    let log = execute(run.arg(program.path()).env("CARMINE_LOG", "debug")).success().stderr;
    assert!(log.contains("found kernel") && !log.contains("compiled"), "{log}");
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "these settings are Carmine's")]
fn a_run_can_be_traced_and_its_code_saved() {
    let (program, folder) = (ptx_text(), tempfile::tempdir().unwrap());
    let mut command = program.command();
    let run = execute(command.env("CARMINE_LOG", "trace").env("CARMINE_DUMP_DIR", folder.path()));
    assert!(run.stdout.starts_with(SCALED));
    assert_holds(&run.stderr, &["cuInit(flags: 0) = CUDA_SUCCESS", "compiled kernel"]);
    let files = fs::read_dir(&folder).unwrap().map(|it| fs::read_to_string(it.unwrap().path()));
    let saved: String = files.map(Result::unwrap).collect();
    assert_holds(&saved, &[".entry", "amdgpu_kernel", "s_endpgm"]);
}

#[test]
fn check_names_the_functions_and_libraries_that_we_lack() {
    let folder = tempfile::tempdir().unwrap();
    let (library, main) = (folder.path().join("libnppc.so"), folder.path().join("main.cu"));
    fs::write(&main, "int nppGetStream(void) { return 0; }").unwrap();
    let options = ["-shared", "-Wl,-soname,libnppc.so.13", "-xc", "-o"];
    execute(Command::new("cc").args(options).args([&library, &main])).success();
    let text = r#"#include <cuda.h>
        extern "C" int nppGetStream();
        int main() { return cuInit(0) + cuMulticastCreate(nullptr, nullptr) + nppGetStream(); }"#;
    fs::write(&main, text).unwrap();
    let mut nvcc = Command::new(toolkit("bin/nvcc"));
    nvcc.args([main, source("tests/driver/unit.cu")]).arg("-lcuda");
    let stubs = toolkit("targets/x86_64-linux/lib/stubs");
    let program = Program::build(nvcc.arg(library).arg("-L").arg(stubs));

    let check = |words| execute(carmine(words, &folder).arg(program.path())).success().stdout;
    assert_holds(&check("check"), &["calls them: cuMulticastCreate\n", "calls them: NPP\n"]);
    let report: serde_json::Value = serde_json::from_str(&check("check --json")).unwrap();
    assert_eq!(report["needs"][0]["functions"], serde_json::json!(["cuMulticastCreate"]));
    assert_eq!(report["needs"][0]["libraries"], serde_json::json!(["NPP"]));
}
