//! The instruction sweep: runs every form of PTX's scalar instructions on the driver under test,
//! and compares the results with a model on the host.
//!
//! A form is an instruction with one choice of modifiers and types. Each family of instructions has
//! a file with a table of forms and their models, written from the PTX manual. The tests whose
//! names start with `later` need targets beyond sm_89, which an older NVIDIA GPU cannot run.
//!
//! `CARMINE_TEST_SWEEP=long` tries many more inputs, selectors, constants and chains, and
//! `CARMINE_TEST_SEED` draws other ones. With `--nocapture`, each test says how much it checked.

mod approximate;
mod bits;
mod chains;
mod check;
mod compare;
mod convert;
mod float;
mod form;
mod inputs;
mod integer;
mod kernel;
mod model;
mod plan;
mod rounding;
mod tools;
mod trial;
mod types;
mod video;

use check::Report;
use kernel::Batch;
use std::collections::HashSet;

/// The RDNA GPUs, other than the default gfx1100, for which a sample of the kernels is also
/// compiled.
const OTHER_GPUS: [&str; 4] = ["gfx1201", "gfx1030", "gfx1151", "gfx1010"];

fn assert_none(faults: Vec<String>) {
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));
}

fn computes(batches: &[Batch]) {
    let mut report = Report::default();
    batches.iter().for_each(|batch| batch.check(&mut report));
    let trials = || batches.iter().flat_map(|batch| &batch.trials);
    let forms: HashSet<_> = trials().map(|trial| &trial.last.form.text).collect();
    let (forms, trials, kernels) = (forms.len(), trials().count(), batches.len());
    println!("{forms} forms, {trials} trials, {kernels} kernels, {} results", report.checked);
    assert_none(report.faults);
    assert!(report.checked > 0, "the models have left every result open");
}

/// Kernels for a version of PTX that the pinned `ptxas` cannot read are left out.
fn ptxas_accepts(batches: &[Batch]) {
    let known = batches.iter().filter(|it| it.version_and_target().0 <= tools::PTXAS_VERSION);
    assert_none(known.filter_map(Batch::assemble).collect());
}

fn compiles_for_other_gpus(batches: &[Batch]) {
    let sample = batches.iter().rev().step_by(plan::effort().ported).zip(OTHER_GPUS.iter().cycle());
    assert_none(sample.filter_map(|(batch, gpu)| batch.compile(gpu)).collect());
}

macro_rules! tests {
    ($($name:ident: $batches:expr,)*) => {$(
        #[test]
        fn $name() {
            let batches = $batches;
            computes(&batches);
            ptxas_accepts(&batches);
            compiles_for_other_gpus(&batches);
        }
    )*};
}

tests! {
    approximate: plan::batches(approximate::FORMS),
    bits: plan::batches(bits::FORMS),
    compare: plan::batches(compare::FORMS),
    convert: plan::batches(convert::FORMS),
    float: plan::batches(float::FORMS),
    integer: plan::batches(integer::FORMS),
    video: plan::batches(video::FORMS),
    idioms: chains::idioms(),
    drawn_chains: chains::drawn(),
    later_approximate: plan::batches(approximate::LATER_FORMS),
    later_compare: plan::batches(compare::LATER_FORMS),
    later_convert: plan::batches(convert::LATER_FORMS),
    later_float: plan::batches(float::LATER_FORMS),
    later_integer: plan::batches(integer::LATER_FORMS),
}
