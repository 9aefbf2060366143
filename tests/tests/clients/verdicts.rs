//! Turns the reports that `outcomes.py` records into one verdict for each test, and compares the
//! failures with `known_failures.txt`. This needs no Python, so its own tests run in CI.

use std::{collections::BTreeMap, fmt};

use serde_json::Value;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Passed,
    Skipped,
    /// The suite itself marks the test as an expected failure, and it did not pass.
    ExpectedFailure,
    Failed,
}

/// The verdict of each test with its reason, by the test's id.
#[derive(Debug)]
pub struct Verdicts(BTreeMap<String, (Verdict, String)>);

impl Verdicts {
    /// A test has a report for each phase and each subtest, and its verdict is the worst of them.
    pub fn from_reports(lines: &str) -> Self {
        let mut tests = BTreeMap::new();
        for line in lines.lines() {
            let report: Value = serde_json::from_str(line).unwrap();
            let text = |field| report[field].as_str().unwrap_or_else(|| panic!("{line}"));
            let verdict = match (text("outcome"), text("phase")) {
                ("passed", "call") => Verdict::Passed,
                // A set-up or a tear-down that passes says nothing about the test.
                ("passed", _) => continue,
                // pytest reports an expected failure as a skip.
                ("skipped", _) if report["xfail"] == true => Verdict::ExpectedFailure,
                ("skipped", _) => Verdict::Skipped,
                _ => Verdict::Failed,
            };
            // The start of the path holds Python's version.
            let id = text("id").split_once("/site-packages/").map_or(text("id"), |(_, id)| id);
            let worst = tests.entry(id.to_owned()).or_insert((verdict, text("reason").to_owned()));
            if verdict > worst.0 {
                *worst = (verdict, text("reason").to_owned());
            }
        }
        Self(tests)
    }

    pub fn total(&self) -> usize {
        self.0.len()
    }

    pub fn count(&self, wanted: Verdict) -> usize {
        self.0.values().filter(|(verdict, _)| *verdict == wanted).count()
    }

    /// Asserts that there were `count` tests, and that all of them passed.
    #[track_caller]
    pub fn assert_all_passed(&self, count: usize) {
        assert_eq!((self.count(Verdict::Passed), self.total()), (count, count), "{self:#?}");
    }

    /// Asserts that at least `percent` of the tests passed, not counting skips and expected failures.
    #[track_caller]
    pub fn assert_share_passed(&self, percent: usize) {
        let [passed, failed] = [Verdict::Passed, Verdict::Failed].map(|it| self.count(it));
        assert!(100 * passed >= percent * (passed + failed), "{self}");
    }

    /// A line for each way in which the tests that failed are not exactly the `known` ones.
    pub fn differences_from(&self, known: &[&str]) -> Vec<String> {
        let new = self.0.iter().filter_map(|(id, (verdict, reason))| {
            let is_new = *verdict == Verdict::Failed && !known.contains(&id.as_str());
            is_new.then(|| format!("{id} is a new failure: {reason}"))
        });
        let stale = known.iter().filter_map(|&id| match self.0.get(id) {
            Some((Verdict::Failed, _)) => None,
            Some((verdict, _)) => Some(format!("{id} is listed, but its verdict is {verdict:?}")),
            None => Some(format!("{id} is listed, but there is no such test")),
        });
        new.chain(stale).collect()
    }
}

impl fmt::Display for Verdicts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [passed, skipped, expected, failed] =
            [Verdict::Passed, Verdict::Skipped, Verdict::ExpectedFailure, Verdict::Failed]
                .map(|verdict| self.count(verdict));
        write!(
            f,
            "of {}, {passed} passed, {skipped} skipped, {expected} expected to fail, {failed} failed",
            self.total()
        )
    }
}

/// The ids under each `[suite]` heading of a file in the form of `known_failures.txt`.
pub fn known_failures(file: &str) -> BTreeMap<&str, Vec<&str>> {
    let (mut suites, mut current) = (BTreeMap::<_, Vec<_>>::new(), None);
    for line in file.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if let Some(suite) = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            suites.entry(suite).or_default();
            current = Some(suite);
            continue;
        }
        let suite = current.unwrap_or_else(|| panic!("{line} is under no heading"));
        let ids = suites.entry(suite).or_default();
        assert!(!ids.contains(&line), "{line} is listed twice");
        ids.push(line);
    }
    suites
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Each report is a test's name, the phase, pytest's outcome, and `xfail` if it is so marked.
    fn verdicts(reports: &[&str]) -> Verdicts {
        let line = |report: &&str| {
            let words: Vec<_> = report.split(' ').collect();
            let id = format!("lib/python3.11/site-packages/{}", words[0]);
            let (phase, outcome, xfail) = (words[1], words[2], words.len() > 3);
            let reason = format!("{outcome} in {phase}");
            json!({"id": id, "phase": phase, "outcome": outcome, "xfail": xfail, "reason": reason})
        };
        let lines: Vec<_> = reports.iter().map(|report| line(report).to_string()).collect();
        Verdicts::from_reports(&lines.join("\n"))
    }

    #[test]
    fn only_a_test_that_ran_and_passed_counts_as_passed() {
        for (reports, verdict) in [
            (&["t setup passed", "t call passed", "t teardown passed"][..], Verdict::Passed),
            (&["t call passed xfail"], Verdict::Passed),
            (&["t setup skipped", "t teardown passed"], Verdict::Skipped),
            (&["t collect skipped"], Verdict::Skipped),
            (&["t setup passed", "t call skipped xfail"], Verdict::ExpectedFailure),
            (&["t call passed", "t call failed", "t call passed"], Verdict::Failed),
            (&["t call skipped xfail", "t teardown failed"], Verdict::Failed),
            (&["t collect failed"], Verdict::Failed),
            // This is how pytest-xdist reports a test whose process died.
            (&["t setup passed", "t ??? failed"], Verdict::Failed),
        ] {
            let verdicts = verdicts(reports);
            assert_eq!((verdicts.total(), verdicts.count(verdict)), (1, 1), "{reports:?}");
        }
    }

    #[test]
    fn the_summary_counts_each_verdict_apart() {
        let reports = ["a call passed", "b call passed", "c call skipped", "d call skipped xfail"];
        let summary = verdicts(&reports).to_string();
        assert_eq!(summary, "of 4, 2 passed, 1 skipped, 1 expected to fail, 0 failed");
    }

    #[test]
    fn an_entry_excuses_only_the_test_with_exactly_its_id() {
        let verdicts = verdicts(&["a.py::add call failed", "a.py::add_twice call failed"]);
        assert!(verdicts.differences_from(&["a.py::add", "a.py::add_twice"]).is_empty());
        assert_eq!(
            verdicts.differences_from(&["a.py::add"]),
            ["a.py::add_twice is a new failure: failed in call"]
        );
    }

    #[test]
    fn an_entry_that_does_not_fail_or_does_not_exist_is_an_error() {
        let verdicts = verdicts(&["a.py::add call passed", "a.py::sub setup skipped"]);
        assert_eq!(
            verdicts.differences_from(&["a.py::add", "a.py::sub", "a.py::"]),
            [
                "a.py::add is listed, but its verdict is Passed",
                "a.py::sub is listed, but its verdict is Skipped",
                "a.py:: is listed, but there is no such test",
            ]
        );
    }

    #[test]
    fn entries_belong_to_the_heading_above_them() {
        let suites = known_failures("# Note\n[one]\na::b[1]\n\n# Cause\nc\n[two]\n[three]\nc\n");
        let expected = [("one", vec!["a::b[1]", "c"]), ("two", vec![]), ("three", vec!["c"])];
        assert_eq!(suites, BTreeMap::from(expected));
    }

    #[test]
    #[should_panic = "listed twice"]
    fn a_repeated_entry_is_an_error() {
        known_failures("[one]\na\na\n");
    }
}
