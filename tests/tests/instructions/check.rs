//! Runs a batch of trials on the driver under test, and compares each result with what its model
//! expects.

use crate::{inputs, kernel::Batch, model::Expected, trial::Trial, types::Type};
use carmine_tests::{Error, Gpu};

const BLOCK: usize = 256;
/// What a result's slot holds before the kernel runs, so that a lost store shows.
const UNWRITTEN: u64 = 0x5a5a_5a5a_5a5a_5a5a;

#[derive(Default)]
pub struct Report {
    /// The lanes of results that were compared with a model.
    pub checked: usize,
    /// A line for each trial that went wrong.
    pub faults: Vec<String>,
}

impl Batch {
    pub fn check(&self, report: &mut Report) {
        let columns = self.signatures().into_iter().map(|types| inputs::columns(types, self.cases));
        let inputs = columns.collect::<Vec<_>>().concat();
        let results = match self.run(&inputs) {
            Ok(results) => results,
            Err(error) => {
                let first = &self.trials[0].last;
                return report.faults.push(format!("the kernel that starts with {first}: {error}"));
            }
        };
        let mut results = &results[..];
        for trial in &self.trials {
            let inputs = &inputs[self.first_input(trial) * self.cases..];
            let own = results.split_off(..self.slots(trial)).expect("its slots");
            self.compare(trial, inputs, own, report);
        }
    }

    fn slots(&self, trial: &Trial) -> usize {
        trial.last.form.results.len() * self.cases
    }

    fn run(&self, inputs: &[u64]) -> Result<Vec<u64>, Error> {
        let gpu = Gpu::get();
        let module = gpu.load(self.ptx())?;
        let slots = self.trials.iter().map(|trial| self.slots(trial)).sum();
        let (inputs, results) = (gpu.buffer(inputs), gpu.buffer(&vec![UNWRITTEN; slots]));
        let block = if self.is_uniform { 1 } else { self.cases.min(BLOCK) };
        let [grid, block] = [self.cases / block, block].map(|size| [size as u32, 1, 1]);
        module.launch("sweep", grid, block, &[inputs.address(), results.address()])?;
        Ok(results.read())
    }

    fn compare(&self, trial: &Trial, inputs: &[u64], results: &[u64], report: &mut Report) {
        let (mut first, mut wrong) = (None, 0);
        let mut values = vec![0; trial.inputs.len()];
        for case in 0..self.cases {
            for (column, value) in values.iter_mut().enumerate() {
                *value = inputs[column * self.cases + case];
            }
            let expected = trial.last.expect(&values).into_iter().flatten();
            for (expected, (column, result, lane)) in expected.zip(trial.last.form.elements()) {
                let actual = result.lane(results[column * self.cases + case], lane);
                report.checked += usize::from(!matches!(expected, Expected::Unspecified));
                if !expected.admits(result, actual) {
                    wrong += 1;
                    first.get_or_insert_with(|| {
                        let values =
                            trial.inputs.iter().zip(&values).map(|(&ty, &it)| show(ty, it));
                        format!(
                            "on [{}], lane {lane} of %{column} is {}, expected {}",
                            values.collect::<Vec<_>>().join(", "),
                            show(Type { lanes: 1, ..result }, actual),
                            expected.describe(result),
                        )
                    });
                }
            }
        }
        let describe = |first| format!("{}: {first} ({wrong} wrong, {})", trial.last, self.kind());
        report.faults.extend(first.map(describe));
    }

    fn kind(&self) -> &str {
        match self.trials.len() {
            _ if self.is_uniform => "uniform",
            _ if self.trials.iter().all(|trial| trial.last.form.has("ftz")) => "among .ftz forms",
            ..=2 => "nearly alone",
            _ => "among others",
        }
    }
}

fn show(ty: Type, bits: u64) -> String {
    match ty.format() {
        Some(format) if ty.lanes == 1 => format!("{bits:#x} ({:e})", format.decode(bits)),
        _ => format!("{bits:#x}"),
    }
}
