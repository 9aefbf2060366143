//! Checks the manifest's lists of driver functions against the built driver, and against what the
//! other tests call.

use std::collections::BTreeSet;

use carmine_tests::execute;
use manifest::driver_functions::{Group, PARTIAL, UNSUPPORTED, is_unsupported};

macro_rules! rows {
    ($($name:ident $version:literal $function:ident $($variant:ident)?;)*) => {
        &[$((stringify!($name), $version, stringify!($function))),*]
    };
}

/// Each name, with the version and the symbol of each revision.
const REVISIONS: &[(&str, u32, &str)] = cuda_types::entry_points!(rows);

/// The version that replaced the functions with 32-bit sizes.
const WIDE: u32 = 3020;

/// The names that the manifest says are served, in full or in part, in alphabetical order.
pub fn served() -> Vec<&'static str> {
    let names: BTreeSet<_> = REVISIONS.iter().map(|row| row.0).collect();
    names.into_iter().filter(|name| !is_unsupported(name)).collect()
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "the lists are about Carmine")]
fn every_function_is_listed_once_as_what_it_is() {
    let symbols = REVISIONS.iter().map(|row| row.2);
    let stubs = execute(crate::build("names", &[]).command().args(symbols)).success().stdout;
    let stubs: BTreeSet<_> = stubs.lines().collect();
    let names = |is_stub| {
        let is_narrow = |name, version| {
            version < WIDE && REVISIONS.iter().any(|it| (it.0, it.1) == (name, WIDE))
        };
        let rows =
            REVISIONS.iter().filter(|it| stubs.contains(it.2) == is_stub && !is_narrow(it.0, it.1));
        rows.map(|row| row.0).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    let sorted = |groups: &[Group]| {
        let mut names: Vec<_> = groups.iter().flat_map(Group::names).collect();
        names.sort_unstable();
        names
    };
    assert_eq!(served(), names(false));
    assert_eq!(sorted(UNSUPPORTED), names(true));
    let partial = sorted(PARTIAL);
    assert_eq!(partial, served().into_iter().filter(|it| partial.contains(it)).collect::<Vec<_>>());
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it needs Carmine's trace, and two GPUs")]
fn a_test_calls_each_function_that_is_served() {
    let recorded = crate::recorded_calls();
    let was_called = |symbol: &str| recorded.iter().any(|calls| calls.0.contains(symbol));
    let is_tested = |name: &str| REVISIONS.iter().any(|it| it.0 == name && was_called(it.2));
    let served = served();
    let untested: Vec<_> = served.iter().filter(|name| !is_tested(name)).collect();
    assert!(served.len() >= 300 && untested.is_empty(), "{untested:?}");
}
