//! What `carmine doctor` prints: a line for each check, and after a self-test a summary to paste into a
//! report.

use std::fmt::Display;

use anyhow::{Error, Result};

#[derive(Default)]
pub struct Report {
    pub faults: usize,
    /// It holds only what was given to [`Self::share`], and the topics of the other faults. That keeps out
    /// paths, which may hold a user's name.
    summary: String,
}

fn format_line(mark: &str, topic: &str, text: impl Display) -> String {
    format!("{mark:<6}{topic:<14}{}\n", text.to_string().replace('\n', &format!("\n{:20}", "")))
}

impl Report {
    pub fn line(&self, mark: &str, topic: &str, text: impl Display) {
        print!("{}", format_line(mark, topic, text));
    }

    /// Prints the outcome of a check, and returns whether it has passed.
    pub fn check(&mut self, topic: &str, outcome: Result<impl Display>) -> bool {
        self.judge(topic, &outcome);
        if outcome.is_err() {
            self.share("FAULT", topic, "the details are above this summary");
        }
        outcome.is_ok()
    }

    pub fn fault(&mut self, topic: &str, error: Error) {
        self.check(topic, Err::<&str, _>(error));
    }

    /// Like `check`, for an outcome that may go into the summary.
    pub fn check_and_share(&mut self, topic: &str, outcome: Result<impl Display>) -> bool {
        let (mark, text) = self.judge(topic, &outcome);
        self.share(mark, topic, text);
        outcome.is_ok()
    }

    /// Prints and counts an outcome, and returns its mark and its text.
    fn judge(&mut self, topic: &str, outcome: &Result<impl Display>) -> (&'static str, String) {
        let (mark, text) = match outcome {
            Ok(text) => ("ok", text.to_string()),
            Err(error) => ("FAULT", format!("{error:#}")),
        };
        self.line(mark, topic, &text);
        self.faults += usize::from(outcome.is_err());
        (mark, text)
    }

    /// Like `check`, for a problem that does not stop a program and so does not count as a fault.
    pub fn note(&self, topic: &str, outcome: Result<String>) {
        match outcome {
            Ok(text) => self.line("ok", topic, text),
            Err(error) => self.line("note", topic, format_args!("{error:#}")),
        }
    }

    /// Adds a line to the summary. Its text must hold no path.
    pub fn share(&mut self, mark: &str, topic: &str, text: impl Display) {
        self.summary += &format_line(mark, topic, text);
    }

    pub fn print_summary(&self) {
        println!(
            "\nPaste this into your report. It has no paths and no names of users or machines.\n"
        );
        println!("```text\n{}```", self.summary);
    }
}
