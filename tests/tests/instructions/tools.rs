//! Gives a batch to two compilers without running it: NVIDIA's `ptxas`, to show that the PTX is
//! valid, and `carmine compile`, to show that it compiles for other GPUs.

use crate::kernel::Batch;
use carmine_tests::{dist, toolkit};
use std::{fs, process::Command};

/// The newest version of PTX that the pinned `ptxas` reads.
pub const PTXAS_VERSION: &str = "9.2";

impl Batch {
    /// With a virtual architecture, `ptxas` checks the text and generates no code.
    pub fn assemble(&self) -> Option<String> {
        let target = self.version_and_target().1.replace("sm", "compute");
        self.complaints(Command::new(toolkit("bin/ptxas")).args(["-arch", &target]))
    }

    pub fn compile(&self, gpu: &str) -> Option<String> {
        let mut carmine = Command::new(dist().join("carmine"));
        let complaints = self.complaints(carmine.args(["compile", "--arch", gpu, "-o", "code"]))?;
        Some(format!(
            "for {gpu}, the kernel that starts with {}: {complaints}",
            self.trials[0].last
        ))
    }

    /// What a failing tool says, with the lines that it names.
    fn complaints(&self, tool: &mut Command) -> Option<String> {
        let (folder, ptx) = (tempfile::tempdir().unwrap(), self.ptx());
        fs::write(folder.path().join("sweep.ptx"), &ptx).unwrap();
        let output = tool.arg("sweep.ptx").current_dir(&folder).output().unwrap();
        let quote = |message: &str| {
            let number = message.split_once("line ")?.1.split_once(';')?.0.parse::<usize>().ok()?;
            Some(format!("{message}: {}\n", ptx.lines().nth(number - 1)?))
        };
        let messages = String::from_utf8_lossy(&output.stderr);
        let messages = messages.lines().map(|it| quote(it).unwrap_or(format!("{it}\n")));
        let ending = format!("it ended with {}", output.status);
        (!output.status.success()).then(|| messages.chain([ending]).collect())
    }
}
