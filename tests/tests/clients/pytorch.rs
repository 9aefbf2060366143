//! conda-forge's PyTorch, with no setting of ours. This is `cargo xtask conformance pytorch`.

use std::{path::PathBuf, process::Command, sync::LazyLock};

use carmine_tests::{on_driver, progress, python::conda_environment};

use crate::{
    judged,
    python::{IN_WORKERS, first_run, pytest_in},
};

pub const OPERATORS: &str = "PyTorch";

const PACKAGES: [&str; 3] =
    ["pytorch=2.10.0=cuda129_mkl_py313_h623d66f_303", "cuda-cudart-dev", "numpy"];

static ENVIRONMENT: LazyLock<PathBuf> = LazyLock::new(|| {
    conda_environment("pytorch", &PACKAGES, "tests/clients/torch_requirements.txt")
});

/// A command on the driver under test, whose kernel cache stays between runs. Filling it takes most of the time.
fn with_kept_cache(gpus: &str) -> Command {
    let mut command = on_driver(gpus, "8h");
    command.env("CARMINE_CACHE_DIR", progress().join("pytorch-cache")).env("OMP_NUM_THREADS", "1");
    command
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn operators() {
    let arguments = [&IN_WORKERS[..], &["--pyargs", "test_torch_operators"]].concat();
    let (tests, _) = pytest_in(&ENVIRONMENT, with_kept_cache("gfx1100"), &arguments);
    judged(OPERATORS, tests).assert_share_passed(98);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn features() {
    let (tests, _) = pytest_in(
        &ENVIRONMENT,
        with_kept_cache("gfx1100,gfx1100"),
        &["--pyargs", "test_torch_features"],
    );
    tests.assert_all_passed(21);
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn models() {
    let training = ["transformer", "convolutional"]
        .map(|net| ["eager", "compiled", "graph"].map(|mode| format!("{net}-{mode}")));
    for model in ["smollm", "resnet", "whisper", "unet"]
        .into_iter()
        .chain(training.iter().flatten().map(|it| &**it))
    {
        first_run(&ENVIRONMENT, "test_torch_models", model);
    }
}
