//! Plans the sweep: decides which trials the forms of a table get, and groups the trials into
//! kernels.

use crate::{
    float::FLUSHING,
    form::{Form, Table},
    inputs,
    kernel::Batch,
    trial::Trial,
};
use fastrand::Rng;
use std::{env, rc::Rc};

const SETTING: &str = "CARMINE_TEST_SWEEP";
const SEED: &str = "CARMINE_TEST_SEED";
/// So many trials share a kernel, which spreads the fixed cost of a compile.
const TRIALS_IN_KERNEL: usize = 48;
/// The most cases that one kernel runs, over all its trials. It bounds the memory.
const CASES_IN_KERNEL: usize = 1 << 21;
/// A uniform kernel runs this many times fewer cases, because each costs the emulator a whole wave.
const UNIFORM_SHARE: usize = 16;

pub struct Effort {
    /// The number of cases for a form by itself.
    cases: usize,
    /// The number of cases for each variation of a form.
    pub fewer_cases: usize,
    /// How often each row is drawn from.
    draws: usize,
    /// One form in so many is also tried with constant operands, and one with uniform ones.
    varied: usize,
    /// One form in so many is also tried beside nothing but a flushing one.
    alone: usize,
    /// How many chains of forms are drawn.
    pub chains: usize,
    /// One kernel in so many is also compiled for another GPU.
    pub ported: usize,
}

const SHORT: Effort = Effort {
    cases: 1 << 12,
    fewer_cases: 1 << 10,
    draws: 1,
    varied: 4,
    alone: 16,
    chains: 2_000,
    ported: 16,
};

const LONG: Effort = Effort {
    cases: 1 << 16,
    fewer_cases: 1 << 12,
    draws: 3,
    varied: 1,
    alone: 1,
    chains: 20_000,
    ported: 8,
};

pub fn effort() -> Effort {
    match env::var(SETTING).as_deref() {
        Ok("long") => LONG,
        Ok("short") | Err(_) => SHORT,
        Ok(other) => panic!("{SETTING} is `{other}`, but must be `short` or `long`"),
    }
}

pub fn random() -> Rng {
    let parse = |seed: String| seed.parse().unwrap_or_else(|_| panic!("{SEED} is not a number"));
    Rng::with_seed(env::var(SEED).map_or(0, parse))
}

pub fn batches(table: &Table) -> Vec<Batch> {
    let (effort, mut random) = (effort(), random());
    let mut batches = Vec::new();
    for &(target, rows) in table {
        let (mut plain, mut folded, mut uniform) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            let mut forms: Vec<_> =
                (0..effort.draws).flat_map(|_| row.forms(&mut random)).collect();
            random.shuffle(&mut forms);
            folded.extend(forms.iter().step_by(effort.varied).map(|form| fold(form, &mut random)));
            forms.sort_by(|a, b| a.text.cmp(&b.text));
            forms.dedup_by(|a, b| a.text == b.text);
            random.shuffle(&mut forms);
            plain.extend(forms.iter().map(Trial::plain));
            uniform.extend(forms.iter().step_by(effort.varied).map(Trial::plain));
        }
        let alone = plain.iter().filter(|trial| uses_floats(&trial.last.form));
        for trial in alone.step_by(effort.alone) {
            batches.push(beside_flushing(target, trial, effort.fewer_cases));
        }
        batches.extend(split(target, flushing(&plain), effort.cases, false));
        batches.extend(split(target, plain, effort.cases, false));
        batches.extend(variations(target, folded, uniform, effort.fewer_cases));
    }
    batches
}

/// The kernels for `trials`, once more for those of them that flush subnormals, and for the `uniform` trials.
pub fn variations(
    target: &'static str,
    trials: Vec<Trial>,
    uniform: Vec<Trial>,
    cases: usize,
) -> impl Iterator<Item = Batch> {
    let groups = [(flushing(&trials), false), (trials, false), (uniform, true)];
    groups
        .into_iter()
        .flat_map(move |(trials, is_uniform)| split(target, trials, cases, is_uniform))
}

// Whether a kernel flushes subnormals in hardware depends on all that is in it. So `.ftz` forms run
// both among the others and by themselves, and the others also beside one `.ftz` form.

fn flushing(trials: &[Trial]) -> Vec<Trial> {
    let keeps = |form: &Form| uses_floats(form) && !form.has("ftz");
    let flushes = |it: &&Trial| it.last.form.has("ftz") && !it.last.any(&keeps);
    trials.iter().filter(flushes).cloned().collect()
}

fn beside_flushing(target: &'static str, trial: &Trial, cases: usize) -> Batch {
    let trials = vec![trial.clone(), Trial::plain(&FLUSHING.forms(&mut random())[0])];
    Batch {
        target,
        trials,
        cases: inputs::exhaustive(&trial.inputs).unwrap_or(cases),
        is_uniform: false,
    }
}

/// Whether a form's code uses floats. Integer division does, because AMD's GPUs compute it by way
/// of f32.
fn uses_floats(form: &Form) -> bool {
    form.types.iter().any(|ty| ty.format().is_some()) || form.has("div") || form.has("rem")
}

/// Makes one of the sources constant, or all of them.
fn fold(form: &Rc<Form>, random: &mut Rng) -> Trial {
    let chosen = random.usize(..=form.sources.len());
    let is_all = chosen == form.sources.len();
    Trial::of(form, |index, ty| (is_all || index == chosen).then(|| inputs::constant(ty, random)))
}

/// Groups trials into kernels. Each runs the `usual` number of cases, unless it can try every value of its input.
fn split(
    target: &'static str,
    mut trials: Vec<Trial>,
    usual: usize,
    is_uniform: bool,
) -> Vec<Batch> {
    let cases = |trial: &Trial| match is_uniform {
        true => usual / UNIFORM_SHARE,
        false => inputs::exhaustive(&trial.inputs).unwrap_or(usual),
    };
    trials.sort_by_cached_key(|trial| (cases(trial), trial.inputs.clone()));
    let batches = trials.chunk_by(|a, b| cases(a) == cases(b)).flat_map(|trials| {
        let cases = cases(&trials[0]);
        let chunks = trials.chunks(TRIALS_IN_KERNEL.min(CASES_IN_KERNEL / cases));
        chunks.map(move |trials| Batch { target, trials: trials.to_vec(), cases, is_uniform })
    });
    batches.collect()
}
