//! Orders a run of instructions without side effects, so that few values are live at once.
//!
//! An unrolled kernel may load all its factors first, and in AMD's layout those take more registers. LLVM's
//! scheduler is slow on a long run, and often ends in an order that spills. So it is given short steps, in each
//! of which the loads are those for the next.

use rustc_hash::FxHashSet;

use crate::ir::*;

/// A step ends before a product once it needs this many bits of each lane from shared memory, or has this many
/// products.
const BITS_IN_A_STEP: u32 = 16 * 32;
const PRODUCTS_IN_A_STEP: usize = 8;

/// The steps of a run, between which the scheduler may move nothing.
pub fn arrange(function: &Function, run: &[Value]) -> Vec<Vec<Value>> {
    let is_product = |value: Value| function.values[value].op.is_product();
    let loads_from = |value: Value| match &function.values[value] {
        Instruction { op: Op::Load(_), operands, .. } => function.ty(operands[0]).space(),
        _ => None,
    };
    if !run.iter().any(|&it| is_product(it)) {
        return vec![Emitter::new(function, run).emit(run)];
    }

    // The products stay in order, and what uses their results follows them at once. All else waits until it is
    // needed, apart from slow loads.
    let (mut derived, mut roots) = (FxHashSet::default(), Vec::new());
    for &value in run {
        if is_product(value)
            || function.values[value].operands.iter().any(|it| derived.contains(it))
        {
            derived.insert(value);
        }
        let is_slow = loads_from(value).is_some_and(|it| it != Space::Shared);
        roots.extend((is_slow || derived.contains(&value)).then_some(value));
    }
    let (mut emitter, mut steps) = (Emitter::new(function, run), vec![Vec::new()]);
    let is_prefetched =
        |&it: &Value| loads_from(it) == Some(Space::Shared) && !derived.contains(&it);
    let (mut bits, mut products) = (0, 0);
    for &root in roots.iter().chain(run) {
        let needed = emitter.emit(&[root]);
        if needed.last().is_some_and(|&it| is_product(it)) {
            if bits >= BITS_IN_A_STEP || products >= PRODUCTS_IN_A_STEP {
                (bits, products) = (0, 0);
                steps.push(Vec::new());
            }
            products += 1;
        }
        bits += needed
            .iter()
            .filter(|it| is_prefetched(it))
            .map(|&it| function.ty(it).total_bits())
            .sum::<u32>();
        steps.last_mut().expect("there is one from the start").extend(needed);
    }

    let mut emitter = Emitter::new(function, run);
    let loads = |step: usize| steps.get(step).into_iter().flatten().copied().filter(is_prefetched);
    let with_next_loads = |(index, step): (usize, &Vec<Value>)| {
        emitter
            .emit(&Vec::from_iter(loads(index).chain(loads(index + 1)).chain(step.iter().copied())))
    };
    steps.iter().enumerate().map(with_next_loads).collect()
}

struct Emitter<'a> {
    function: &'a Function,
    waiting: FxHashSet<Value>,
}

impl<'a> Emitter<'a> {
    fn new(function: &'a Function, run: &[Value]) -> Self {
        Self { function, waiting: run.iter().copied().collect() }
    }

    /// Those of these values that are still waiting, each after what it needs.
    fn emit(&mut self, values: &[Value]) -> Vec<Value> {
        let mut pending: Vec<_> = values.iter().rev().map(|&it| (it, false)).collect();
        let mut ordered = Vec::new();
        while let Some((value, is_ready)) = pending.pop() {
            if is_ready {
                ordered.push(value);
            } else if self.waiting.remove(&value) {
                pending.push((value, true));
                pending.extend(
                    self.function.values[value].operands.iter().rev().map(|&it| (it, false)),
                );
            }
        }
        ordered
    }
}
