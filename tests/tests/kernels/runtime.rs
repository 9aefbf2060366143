//! Runs `runtime.cu`, and checks what its kernels print and how their failures are reported.

use std::sync::LazyLock;

use carmine_tests::{Outcome, Program};

fn run(task: &str) -> Outcome {
    static PROGRAM: LazyLock<Program> = LazyLock::new(|| crate::build("runtime", &[]));
    PROGRAM.run_with(task).success()
}

fn sticky(error: &str) -> String {
    format!("synchronise: {error}\nallocate: {error}\nstream: {error}\n")
}

#[test]
fn printf_formats_as_the_c_library_does() {
    let (host, device) = (run("host"), run("device"));
    assert_eq!(host.stdout.lines().count(), 7);
    assert_eq!((device.stdout, device.stderr), (host.stdout, host.stderr));
}

#[test]
fn printf_counts_its_arguments_and_keeps_its_place_among_the_host_s_lines() {
    assert_eq!(run("count").stdout, "before\n1 two 3.000000\n3\n");
}

#[test]
fn every_thread_s_line_arrives_whole() {
    let Outcome { stdout, stderr, .. } = run("lines");
    let mut lines: Vec<_> = stdout.lines().collect();
    let mut expected: Vec<_> = (0..4000).map(|n| format!("{} {}", n / 400, n % 400)).collect();
    lines.sort_unstable();
    expected.sort_unstable();
    assert!(lines == expected && stderr.is_empty(), "{stdout}{stderr}");
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "NVIDIA's driver overwrites the oldest output, silently")]
fn lost_output_is_announced() {
    let Outcome { stdout, stderr, .. } = run("flood");
    assert!((1000..4096).contains(&stdout.lines().count()), "{stdout}");
    assert!(
        stderr.lines().count() == 1 && stderr.contains("CU_LIMIT_PRINTF_FIFO_SIZE"),
        "{stderr}"
    );
}

#[test]
fn a_failed_assertion_is_printed_and_stays() {
    let Outcome { stdout, stderr, .. } = run("assert");
    assert_eq!(stdout, sticky("cudaErrorAssert"));
    let message = ": void require_small(unsigned int): block: [0,0,0], thread: [33,0,0] \
                   Assertion `number < 33` failed.\n";
    assert!(stderr.contains("runtime.cu:") && stderr.ends_with(message), "{stderr}");
    assert_eq!(stderr.lines().count(), 1);
}

#[test]
fn a_trap_stays_and_stops_the_launch_behind_it() {
    assert_eq!(run("trap").stdout, sticky("cudaErrorLaunchFailure"));
}
