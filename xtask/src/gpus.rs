//! Runs the test suites that execute kernels on the emulated GPUs other than the default one.
//!
//! A suite runs whole unless this file leaves a test out. Tests are named here exactly, and each name
//! is checked against the suite's own list, so an entry for a test that is renamed or removed is an
//! error. Whatever is left out is printed with the reason.

use std::{collections::BTreeMap, process::Command};

use anyhow::{Context, Result, ensure};
use manifest::{DEFAULT_EMULATED_GPU, EMULATED_GPUS};

use crate::shell::{output, run, tests};

/// The suites that execute kernels.
const SUITES: [&str; 9] = [
    "hip",
    "instructions",
    "kernels",
    "litmus",
    "matrix",
    "random_kernels",
    "textures",
    "driver",
    "programs",
];

/// The GPU on which CI runs all of [`SUITES`] again. It differs most from the default one, with waves
/// of 64 lanes and other matrix instructions.
const SECOND_GPU: &str = "gfx942";

/// On each remaining GPU, CI runs only these tests, each with its suite, and all of [`EVERYWHERE`].
const SAMPLE: &[(&str, &str)] = &[
    ("kernels", "calls"),
    ("kernels", "heap"),
    ("kernels", "memory"),
    ("kernels", "stack"),
    ("kernels", "waits"),
    ("kernels", "warps"),
    ("kernels", "ptx_files::each_file_has_the_outcome_in_its_comments"),
    // One of its kernels needs the wait for VCC that LLVM loses on RDNA 4.
    ("random_kernels", "deeply_nested_random_kernels_do_too"),
];
const EVERYWHERE: &str = "litmus";
const NOT_IN_SAMPLE: &str = "left to `cargo xtask conformance gpus`";

/// Tests that cannot pass on some GPUs.
struct Exclusion {
    applies_to: fn(&str) -> bool,
    reason: &'static str,
    /// Each test's suite and name.
    tests: &'static [(&'static str, &'static str)],
}

const EXCLUSIONS: &[Exclusion] = &[
    Exclusion {
        applies_to: |gpu| gpu == "gfx942",
        reason: "this GPU has no image hardware",
        tests: &[
            ("hip", "image::each_geometry_is_sampled_in_each_mode"),
            ("hip", "image::formats_are_converted"),
            ("hip", "image::surfaces_are_read_written_and_updated"),
            ("textures", "images_as_surfaces"),
            ("textures", "images_of_each_geometry_format_and_mode"),
            ("driver", "images_as_arrays_objects_and_references"),
            ("driver", "opengl_images"),
            ("driver", "opengl::a_renderer_draws_what_its_kernels_wrote"),
            // This runs the tests above, to record their calls.
            ("driver", "listing::a_test_calls_each_function_that_is_served"),
        ],
    },
    Exclusion {
        applies_to: |gpu| gpu != "gfx1100",
        reason: "written for gfx1100's ELF flags or name",
        tests: &[
            ("hip", "loader::another_gpu"),
            ("hip", "loader::xnack"),
            ("hip", "runtime::two_gpus_differ_and_can_share_memory"),
        ],
    },
    Exclusion {
        applies_to: |gpu| ["gfx803", "gfx906", "gfx942"].contains(&gpu),
        reason: "written for waves of 32 lanes",
        tests: &[("hip", "runtime::counts_are_appended_for_each_dispatch")],
    },
    Exclusion {
        applies_to: |gpu| ["gfx803", "gfx906", "gfx942"].contains(&gpu),
        reason: "a wait for a load completes earlier stores too, so the outcome needs simultaneous waves",
        tests: &[("litmus", "both_stores_are_missed_without_fences")],
    },
    Exclusion {
        applies_to: |gpu| gpu != "gfx1100",
        reason: "their kernels share a source file that holds gfx1100 assembly",
        tests: &[
            ("hip", "strictness::a_dispatch_with_too_little_scratch"),
            ("hip", "strictness::a_dispatch_with_too_little_shared_memory"),
            ("hip", "strictness::a_load_just_past_an_allocation"),
            ("hip", "strictness::a_native_float_atomic_in_host_memory_faults"),
            ("hip", "strictness::a_store_to_another_gpu_without_peer_access"),
            ("hip", "strictness::a_store_to_freed_memory"),
            ("hip", "strictness::a_store_to_host_memory_that_is_not_locked"),
            ("hip", "strictness::early_scalar_read"),
            ("hip", "strictness::early_shared_read"),
            ("hip", "strictness::early_vector_read"),
            ("hip", "strictness::fresh_registers_shared_memory_and_scratch_hold_poison"),
            ("hip", "strictness::scratch_store"),
            ("hip", "strictness::shared_store"),
            ("hip", "strictness::trap"),
            ("hip", "strictness::undeclared_register"),
            ("hip", "strictness::unknown_instruction"),
        ],
    },
];

/// The names of the tests in each suite.
type Listing = BTreeMap<&'static str, Vec<String>>;

/// For `cargo xtask conformance gpus`: every suite on every other GPU.
pub fn test_all() -> Result<()> {
    test(|_| true)
}

/// For `cargo xtask test`: every suite on [`SECOND_GPU`], and the [`SAMPLE`] on the rest.
pub fn test_sample() -> Result<()> {
    test(|gpu| gpu == SECOND_GPU)
}

fn test(runs_everything: fn(&str) -> bool) -> Result<()> {
    let listing = SUITES.into_iter().map(|suite| Ok((suite, list(suite)?)));
    let listing = listing.collect::<Result<Listing>>()?;
    check_names(&listing)?;
    for &gpu in EMULATED_GPUS.iter().filter(|&&gpu| gpu != DEFAULT_EMULATED_GPU) {
        let is_sample = !runs_everything(gpu);
        let (suites, others): (Vec<_>, Vec<_>) = SUITES.into_iter().partition(|&suite| {
            !is_sample || suite == EVERYWHERE || SAMPLE.iter().any(|it| it.0 == suite)
        });
        if !others.is_empty() {
            eprintln!("Skipped on {gpu}, {NOT_IN_SAMPLE}: the suites {}", others.join(", "));
        }
        for suite in suites {
            eprintln!("Testing `{suite}` on an emulated {gpu}");
            let mut command = suite_command(suite);
            command.arg("--exact").env("CARMINE_EMULATOR_GPUS", gpu);
            for (reason, names) in left_out(gpu, suite, &listing[suite], is_sample) {
                eprintln!("  Skipped, {reason}:");
                for name in names {
                    eprintln!("    {name}");
                    command.args(["--skip", name]);
                }
            }
            run(&mut command)?;
        }
    }
    Ok(())
}

/// Further arguments go to the suite's test harness.
fn suite_command(suite: &str) -> Command {
    let mut command = tests();
    command.args(["--quiet", "--test", suite, "--"]);
    command
}

fn list(suite: &str) -> Result<Vec<String>> {
    let lines = output(suite_command(suite).arg("--list")).with_context(|| {
        format!("cannot list the tests of `{suite}`; `cargo xtask test --test {suite}` shows why")
    })?;
    Ok(lines.lines().filter_map(|line| line.strip_suffix(": test")).map(String::from).collect())
}

/// Fails if this file names a test that does not exist.
fn check_names(listing: &Listing) -> Result<()> {
    let exists = |&(suite, name): &(&str, &str)| {
        listing.get(suite).is_some_and(|names| names.iter().any(|it| it == name))
    };
    let stale = named_tests().filter(|test| !exists(test));
    let stale: Vec<_> = stale.map(|(suite, name)| format!("`{name}` of `{suite}`")).collect();
    ensure!(stale.is_empty(), "{} names tests that do not exist: {}", file!(), stale.join(", "));
    Ok(())
}

fn named_tests() -> impl Iterator<Item = (&'static str, &'static str)> {
    let excluded = EXCLUSIONS.iter().flat_map(|exclusion| exclusion.tests).copied();
    excluded.chain(SAMPLE.iter().copied())
}

/// Those of a suite's tests that do not run on a GPU, grouped by the reason.
fn left_out<'a>(
    gpu: &str,
    suite: &str,
    names: &'a [String],
    is_sample: bool,
) -> BTreeMap<&'static str, Vec<&'a str>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for name in names.iter().map(String::as_str) {
        let excludes = |it: &&Exclusion| (it.applies_to)(gpu) && it.tests.contains(&(suite, name));
        let reason = match EXCLUSIONS.iter().find(excludes) {
            Some(exclusion) => exclusion.reason,
            None if is_sample && suite != EVERYWHERE && !SAMPLE.contains(&(suite, name)) => {
                NOT_IN_SAMPLE
            }
            None => continue,
        };
        groups.entry(reason).or_default().push(name);
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_renamed_test_is_an_error() {
        let mut listing = Listing::new();
        named_tests().for_each(|(suite, name)| listing.entry(suite).or_default().push(name.into()));
        check_names(&listing).unwrap();

        for (suite, name) in named_tests() {
            let mut listing = listing.clone();
            let names = listing.get_mut(suite).unwrap();
            names.iter_mut().find(|it| *it == name).unwrap().push_str("_renamed");
            let message = check_names(&listing).unwrap_err().to_string();
            assert!(message.ends_with(&format!(": `{name}` of `{suite}`")), "{message}");
        }
    }

    #[test]
    fn an_exclusion_applies_only_to_its_gpu_its_suite_and_its_exact_name() {
        let names = ["images_as_surfaces", "images_as_surfaces_of_linear_memory"].map(String::from);
        assert_eq!(
            left_out("gfx942", "textures", &names, false),
            BTreeMap::from([("this GPU has no image hardware", vec!["images_as_surfaces"])])
        );
        assert!(left_out("gfx906", "textures", &names, false).is_empty());
        assert!(left_out("gfx942", "driver", &names, false).is_empty());
    }

    #[test]
    fn the_sample_holds_only_the_tests_that_it_names() {
        let names = ["calls", "calls_debug", "heap"].map(String::from);
        assert_eq!(
            left_out("gfx906", "kernels", &names, true),
            BTreeMap::from([(NOT_IN_SAMPLE, vec!["calls_debug"])])
        );
        assert!(left_out("gfx906", "kernels", &names, false).is_empty());
    }

    #[test]
    fn the_second_gpu_is_emulated() {
        assert!(EMULATED_GPUS.contains(&SECOND_GPU) && SECOND_GPU != DEFAULT_EMULATED_GPU);
    }
}
