//! The command line of `cargo xtask`.

use std::{ffi::OsString, path::PathBuf};

use clap::{Args, Parser, Subcommand, builder::PossibleValuesParser};

use crate::{conformance, platform::Platform};

/// Sets up, builds, tests and packages Carmine
#[derive(Debug, Parser)]
#[command(bin_name = "cargo xtask")]
pub struct Arguments {
    #[command(subcommand)]
    pub task: Option<Task>,
}

#[derive(Debug, PartialEq, Subcommand)]
pub enum Task {
    /// Build a CUDA program with nvcc and run it on Carmine
    Demo {
        /// Use the emulator even if this machine has an AMD GPU
        #[arg(long)]
        emulate: bool,
    },
    /// Build Carmine into target/dist
    Build(Choice),
    /// Build all other files for a `carmine` that `cargo install` has built. `carmine setup` runs this
    #[command(hide = true)]
    Complete { executable: PathBuf },
    /// Check formatting, lint, and run the tests
    #[command(disable_help_flag = true)]
    Test(TestArguments),
    /// Run the long checks, and those that need a large download
    #[command(args_override_self = true)]
    Conformance {
        /// The checks to run; the default is all of them
        #[arg(value_name = "PART", value_parser = PossibleValuesParser::new(conformance::names()))]
        parts: Vec<String>,
        /// Compile only N kernels of each program in the corpus
        #[arg(long, value_name = "N")]
        sample: Option<usize>,
    },
    /// Measure speed beside HIP, rocBLAS, rocFFT, ptxas and the last release
    Bench {
        /// Any of kernels, launch, compiler, llama, graphs, blas, convolution, fft, math, optix, release, blender and growth; the default is the first three
        #[arg(value_name = "PART", allow_hyphen_values = true)]
        parts: Vec<String>,
    },
    /// Make the release archives and wheels in target/package
    Package(Choice),
    /// Only fetch LLVM, HIP and NVIDIA's toolkit
    Setup,
    /// Regenerate the bindings in ext/
    Bindings,
}

#[derive(Debug, PartialEq, Args)]
pub struct Choice {
    /// The system to build for
    #[arg(long, value_enum, default_value_t)]
    pub target: Platform,
}

#[derive(Debug, PartialEq, Args)]
pub struct TestArguments {
    /// Arguments for `cargo test`. With any, only the tests that they select are run
    #[arg(value_name = "ARGS", allow_hyphen_values = true)]
    for_cargo: Vec<OsString>,
    /// Arguments for the test programs, such as --nocapture
    #[arg(value_name = "HARNESS_ARGS", last = true)]
    for_harness: Vec<OsString>,
}

impl TestArguments {
    /// The words as the user gave them. clap keeps a `--` among `for_cargo`, but takes away one
    /// that comes first.
    pub fn into_words(self) -> Vec<OsString> {
        let separator = (!self.for_harness.is_empty()).then(|| "--".into());
        self.for_cargo.into_iter().chain(separator).chain(self.for_harness).collect()
    }
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;

    fn parse(line: &str) -> Result<Option<Task>, ErrorKind> {
        let words = ["xtask"].into_iter().chain(line.split_whitespace());
        Arguments::try_parse_from(words).map(|it| it.task).map_err(|error| error.kind())
    }

    fn words(line: &str) -> Vec<String> {
        line.split_whitespace().map(String::from).collect()
    }

    #[test]
    fn each_command_line_selects_its_task() {
        let conformance = |parts, sample| Task::Conformance { parts: words(parts), sample };
        let all = "producers sweep waits gpus clients llama hip rocblas install windows corpus";
        for (line, task) in [
            ("setup", Task::Setup),
            ("build", Task::Build(Choice { target: Platform::Host })),
            ("package", Task::Package(Choice { target: Platform::Host })),
            (
                "package --target x86_64-pc-windows-gnu",
                Task::Package(Choice { target: Platform::Mingw }),
            ),
            ("bindings", Task::Bindings),
            ("demo", Task::Demo { emulate: false }),
            ("demo --emulate", Task::Demo { emulate: true }),
            ("bench", Task::Bench { parts: Vec::new() }),
            ("bench launch kernels", Task::Bench { parts: words("launch kernels") }),
            ("bench --bench launch", Task::Bench { parts: words("--bench launch") }),
            ("conformance", conformance("", None)),
            (&format!("conformance {all}"), conformance(all, None)),
            ("conformance corpus --sample 5", conformance("corpus", Some(5))),
            ("conformance --sample 5 corpus", conformance("corpus", Some(5))),
            ("conformance gpus --sample 1 corpus --sample 2", conformance("gpus corpus", Some(2))),
        ] {
            assert_eq!(parse(line), Ok(Some(task)), "{line}");
        }
    }

    #[test]
    fn the_arguments_of_test_reach_cargo_unchanged() {
        for line in [
            "",
            "--test cli check",
            "-- --nocapture",
            "-q --test kernels -- --exact heap",
            "name -- --skip a -- b",
            "-- a -- b",
            "--help",
        ] {
            let Ok(Some(Task::Test(arguments))) = parse(&format!("test {line}")) else {
                panic!("`test {line}` is refused")
            };
            assert_eq!(arguments.into_words(), Vec::from_iter(line.split_whitespace()));
        }
    }

    #[test]
    fn asking_for_help_is_no_error() {
        assert_eq!(parse(""), Ok(None));
        for line in ["help", "--help", "-h", "help test", "conformance --help"] {
            assert_eq!(parse(line), Err(ErrorKind::DisplayHelp), "{line}");
        }
    }

    #[test]
    fn mistakes_are_refused() {
        for (line, error) in [
            ("tset", ErrorKind::InvalidSubcommand),
            ("build now", ErrorKind::UnknownArgument),
            ("conformance nothing", ErrorKind::InvalidValue),
            ("conformance --sample", ErrorKind::InvalidValue),
            ("conformance --sample many", ErrorKind::ValueValidation),
        ] {
            assert_eq!(parse(line), Err(error), "{line}");
        }
    }
}
