//! Lets this build and the last release share one cache, as they do after an upgrade or a return to the release.

use std::{env, fs, path::Path, process::Command};

use carmine_tests::{Program, dist, execute, log::compile_seconds};

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_last_releases_cache_does_no_harm() {
    let release =
        env::var_os("CARMINE_TEST_RELEASE").expect("run this by `cargo xtask conformance`");
    let (old, new) = (Path::new(&release), &*dist());
    // The program checks the results of its own kernels.
    let (program, folder) =
        (Program::nvcc(&["../demo/demo.cu"], &[]), tempfile::tempdir().unwrap());
    let cache = folder.path().join("cache");
    let carmine = |build: &Path, arguments: &[&str]| {
        let mut command = Command::new(build.join("carmine"));
        command.args(arguments).current_dir(&folder);
        command.env("CARMINE_CACHE_DIR", &cache).env("CARMINE_LOG", "info");
        execute(&mut command).success()
    };
    let compiles = |build: &Path| {
        let outcome = carmine(build, &["run", "--emulate", "--", program.path().to_str().unwrap()]);
        assert_eq!(outcome.stdout.matches("matches the host").count(), 3, "{}", outcome.stdout);
        assert!(!outcome.stderr.contains("WARN"), "{}", outcome.stderr);
        !compile_seconds(&outcome.stderr, "").is_empty()
    };

    // Neither build runs the other's code, and neither disturbs the other's entries.
    assert_eq!([old, new, new, old].map(compiles), [true, true, false, false]);

    // The release's record of the kernels in use serves this build too.
    carmine(old, &["cache", "clear"]);
    compiles(old);
    carmine(new, &["precompile", "--used", "--arch", "gfx1100", program.path().to_str().unwrap()]);
    assert!(!compiles(new));

    carmine(new, &["cache", "info"]);
    carmine(new, &["cache", "clear"]);
    let is_entry = |it: &fs::DirEntry| it.path().extension().is_some_and(|it| it == "carmine");
    assert_eq!(fs::read_dir(&cache).unwrap().map(Result::unwrap).filter(is_entry).count(), 0);
}
