//! Keeps `docs/driver-api.md` true to the exports.

use std::{collections::BTreeSet, fs};

use carmine_tests::{execute, source};

macro_rules! rows {
    ($($name:ident $version:literal $function:ident $($variant:ident)?;)*) => {
        &[$((stringify!($name), $version, stringify!($function))),*]
    };
}

/// Each name, with the version and the symbol of each revision.
const REVISIONS: &[(&str, u32, &str)] = cuda_types::entry_points!(rows);

/// The version that replaced the functions with 32-bit sizes.
const WIDE: u32 = 3020;

/// The names that a section lists: in a quotation, or at the start of a table's row.
fn listed(heading: &str) -> Vec<String> {
    let page = fs::read_to_string(source("../docs/driver-api.md")).unwrap();
    let section = page.split("\n## ").find(|it| it.starts_with(heading)).unwrap();
    let cells =
        section.lines().filter_map(|line| line.strip_prefix('>').or(line.split('|').nth(1)));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(String::from).collect()
}

#[test]
#[cfg_attr(driver = "nvidia", ignore = "the page is about Carmine")]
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
        rows.map(|row| row.0.to_owned()).collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>()
    };
    let sorted = |mut names: Vec<String>| {
        names.sort();
        names
    };
    assert_eq!(sorted([listed("Implemented"), listed("Partial")].concat()), names(false));
    assert_eq!(sorted(listed("Unsupported")), names(true));
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "it needs Carmine's trace, and two GPUs")]
fn a_test_calls_each_function_that_is_served() {
    let recorded = crate::recorded_calls();
    let was_called = |symbol: &str| recorded.iter().any(|calls| calls.0.contains(symbol));
    let is_tested = |name: &str| REVISIONS.iter().any(|it| it.0 == name && was_called(it.2));
    let served = [listed("Implemented"), listed("Partial")].concat();
    let untested: Vec<_> = served.iter().filter(|name| !is_tested(name)).collect();
    assert!(served.len() >= 300 && untested.is_empty(), "{untested:?}");
}
