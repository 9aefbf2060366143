//! Installs the pinned Python clients in a virtual environment, and runs pytest there on the driver
//! under test.

use std::{
    env,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use carmine_tests::{Outcome, execute, log, on_driver, progress, python, source, toolkit};

use crate::verdicts::Verdicts;

/// PyCUDA is not in `requirements.txt`, because it is built from source against headers that those
/// requirements install.
const PYCUDA: &str = "pycuda==2026.1";

static ENVIRONMENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = python::environment("python", "tests/clients/requirements.txt");
    let install = || {
        let mut pip = Command::new(folder.join("bin/pip"));
        pip.args(["install", "--quiet"]);
        pip
    };

    let ask = "import nvidia.cu13 as it; print(*it.__path__, end='/include')";
    let headers = execute(Command::new(folder.join("bin/python")).args(["-c", ask])).success();
    let [include, stubs] =
        ["include", "lib/stubs"].map(|it| toolkit(&format!("targets/x86_64-linux/{it}")));
    let settings = format!(
        "CUDA_ROOT = {:?}\nCUDA_ENABLE_CURAND = False\nCUDA_INC_DIR = [{include:?}, {:?}]\n\
         CUDADRV_LIB_DIR = [{stubs:?}]\n",
        toolkit(""),
        headers.stdout,
    );
    // PyCUDA reads its settings from the folder of its sources.
    let sources = tempfile::tempdir().unwrap();
    if execute(install().args(["--no-index", PYCUDA])).code != Some(0) {
        unpack_sources(&mut Command::new(folder.join("bin/pip")), &[PYCUDA], sources.path());
        fs::write(sources.path().join("siteconf.py"), settings).unwrap();
        execute(install().arg(sources.path())).success();
    }
    folder
});

/// Has `pip` download the source package that `arguments` name, and unpacks it into an empty folder.
fn unpack_sources(pip: &mut Command, arguments: &[&str], folder: &Path) {
    execute(pip.args(["download", "--no-deps"]).args(arguments).current_dir(folder)).success();
    let unpack = ["-c", "tar --extract --strip-components=1 --file *.tar.gz"];
    execute(Command::new("sh").args(unpack).current_dir(folder)).success();
}

/// The folder of all CuPy's own tests, from its source package.
pub fn cupy_tests() -> PathBuf {
    // A test's id is its path from the environment.
    let folder = ENVIRONMENT.join("cupy_sources");
    if !folder.exists() {
        let sources = tempfile::tempdir_in(progress()).unwrap();
        let mut pip = Command::new(ENVIRONMENT.join("bin/pip"));
        // pip asks the package for its metadata, and the package would look for CUDA.
        pip.env("CUPY_INSTALL_USE_STUB", "1");
        unpack_sources(&mut pip, &["--no-binary=cupy", "cupy==14.2.0"], sources.path());
        // Only the tests are kept, or Python would import the rest in place of the installed CuPy.
        fs::rename(sources.path().join("tests"), &folder).unwrap();
    }
    folder
}

/// Runs pytest on the driver under test.
pub fn pytest(gpus: &str, arguments: &[&str]) -> Verdicts {
    pytest_in(&ENVIRONMENT, on_driver(gpus, "2h"), &[&IN_WORKERS[..], arguments].concat()).0
}

/// A kernel that faults or hangs ends its process, so tests run in workers that can restart.
pub const IN_WORKERS: [&str; 3] = ["-n", "auto", "--max-worker-restart=100"];

/// Runs pytest in any environment, by a command from `on_driver`. `HOME` is a new folder, so the kernel caches of
/// the clients start empty. So does Carmine's, unless `CARMINE_CACHE_DIR` is set.
pub fn pytest_in(
    environment: &Path,
    mut python: Command,
    arguments: &[&str],
) -> (Verdicts, Outcome) {
    let folder = tempfile::tempdir().unwrap();
    let outcomes = folder.path().join("outcomes");
    python.arg(environment.join("bin/python")).args(["-m", "pytest", "-p", "outcomes"]);
    python.args(["-p", "no:cacheprovider", "-o", "consider_namespace_packages=true"]);
    python.args(["--import-mode=importlib", "--rootdir"]).arg(environment);
    python.args(["--timeout=600", "--timeout-method=thread"]);
    python.args(arguments).current_dir(&folder);
    // CuPy's tests import each other.
    let modules = env::join_paths([source("tests/clients"), environment.join("cupy_sources")]);
    python.env("PYTHONPATH", modules.unwrap()).env("CARMINE_TEST_OUTCOMES", &outcomes);
    python
        .env("HOME", folder.path())
        .env_remove("XDG_CACHE_HOME")
        .env("PATH", search_path(environment));
    let run = execute(&mut python);
    // Exit code 1 means that some tests failed, which the caller judges.
    assert!(matches!(run.code, Some(0 | 1)), "{}{}", run.stdout, run.stderr);
    (Verdicts::from_reports(&fs::read_to_string(outcomes).unwrap()), run)
}

/// Runs the one test of a module that has `name` in its id, from an empty cache. Prints what it has printed
/// after `result: `, and how long Carmine has compiled for it.
pub fn first_run(environment: &Path, module: &str, name: &str) {
    let mut command = on_driver("gfx1100", "2h");
    command.env("CARMINE_LOG", "debug").env("HF_HOME", progress().join("models"));
    command.env_remove("CARMINE_CACHE_DIR");
    let (tests, run) =
        pytest_in(environment, command, &["--pyargs", module, "-s", "-k", name, "--timeout=0"]);
    tests.assert_all_passed(1);
    let count = log::compile_seconds(&run.stderr, "").len();
    let seconds = log::total_compile_seconds(&run.stderr, "");
    let result =
        run.stdout.lines().find_map(|it| it.split_once("result: ")).map_or("it agrees", |it| it.1);
    println!("{name}: {result}; {count} compiles in {seconds:.0} s");
}

/// The `PATH` of an activated environment, which also has nvcc because PyCUDA compiles with it.
fn search_path(environment: &Path) -> OsString {
    [environment.join("bin").into(), toolkit("bin").into(), env::var_os("PATH").unwrap()]
        .join(":".as_ref())
}
