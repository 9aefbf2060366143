//! Lets a lane wait for another lane of its wave, by suspending it.
//!
//! Most kernels only get a few `pins`, because `proof` shows that no lane waits for one that is held up.
//! In the others, `checks` chooses where to test that while the kernel runs, and each function concerned
//! gets two copies, both made from its `resumable` form:
//!
//! - The `lockstep` copy runs first. Lanes that fail a check save their state in a `frame`, and leave.
//! - The other is cut into `segments`, and compiled as `steps`. The `scheduler` runs those for the
//!   lanes that have left, in any order that their waits need.
//!
//! No function is inlined and no block is copied twice, so the code grows by a constant factor.

mod checks;
mod frame;
mod locals;
mod lockstep;
mod masks;
mod pins;
mod proof;
mod resumable;
mod scheduler;
mod segments;
mod steps;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use self::{
    checks::{Callees, Checks},
    locals::Stack,
    lockstep::{Launch, Lockstep},
    proof::Proof,
    resumable::{Resumable, Resumables},
    scheduler::{Requests, Scheduler},
};
use crate::{
    ir::*,
    passes::analyses::{call_graph::CallGraph, events::Summaries},
};

pub fn run(program: &mut Program) {
    let summaries = Summaries::new(program);
    for (id, function) in &mut program.functions {
        if proof::is_needed(id, function, &summaries) {
            pins::prepare(function, &summaries);
        }
    }
    let proofs = proof::attempt(program, &summaries);
    for (id, proof) in &proofs {
        pins::add(&mut program.functions[*id], proof);
    }
    // A wave that is one warp in lockstep never waits for itself.
    let holds_several = program.lanes_are_independent || program.target.is_wave64;
    if holds_several && proofs.iter().any(|(_, proof)| proof.may_suspend) {
        make_suspendable(program, &proofs, &summaries);
    }
    program.functions.values_mut().for_each(pins::settle_marks);
}

fn make_suspendable(program: &mut Program, proofs: &[(FunctionId, Proof)], summaries: &Summaries) {
    let calls = CallGraph::new(program);
    let order = calls.bottom_up();
    let waiting = proofs.iter().map(|&(id, _)| id);
    let recursive = set_of(waiting.clone().filter(|&id| calls.is_recursive(id)));
    let waiting = waiting.map(|id| &program.functions[id]);
    let stack = Stack {
        alignment: waiting
            .clone()
            .flat_map(|it| it.slots.values())
            .fold(8, |all, it| it.alignment.max(all)),
        is_unbounded: !recursive.is_empty() || waiting.clone().any(locals::uses_alloca),
    };

    let suspending = proofs.iter().filter(|(_, proof)| proof.may_suspend);
    let callees =
        Callees { summaries, suspending: set_of(suspending.clone().map(|it| it.0)), recursive };
    let checks: FxHashMap<_, _> = suspending
        .map(|(id, proof)| (*id, checks::place(&mut program.functions[*id], proof, &callees)))
        .collect();
    let mut all = make_resumable(program, &checks, &callees, stack);

    let mut next_point = all.requests.end();
    let needs = stack_needs(&all, &order);
    let limit = needs.values().max().unwrap_or(&0) + u64::from(abi::runtime::SUSPENDED_STACK_BYTES);
    let mut steps = SecondaryMap::<FunctionId, Vec<(u32, FunctionId)>>::new();
    for id in &order {
        let Some(own) = all.functions.get_mut(id) else { continue };
        own.first_point = next_point;
        next_point += own.segments.all.len() as u32;
        own.function.values[own.locals.limit].op = Op::Constant(limit);
    }
    for &id in order.iter().filter(|id| all.functions.contains_key(id)) {
        let built = steps::build(&all, &all.functions[&id]).into_iter();
        steps[id] = built.map(|(point, step)| (point, program.functions.push(step))).collect();
    }

    let needs_guard = stack.is_unbounded && !std::mem::replace(&mut program.can_fail, true);
    for id in callees.suspending.iter() {
        let own = &all.functions[&id];
        let launch = own.function.kernel.is_some().then(|| {
            let size = if stack.is_unbounded { limit } else { needs[id] } + largest_head(program);
            let stack = Layout { size, alignment: stack.alignment };
            Launch { scheduler: add_scheduler(program, &all, id, &steps), stack, needs_guard }
        });
        let (suspending, is_wave64) = (&callees.suspending, program.target.is_wave64);
        program.functions[id] =
            Lockstep { all: &all, own, checks: &checks[&id], suspending, is_wave64 }.build(launch);
    }
}

/// Prepares the functions in which lanes may be suspended, and those that the scheduler may call.
fn make_resumable(
    program: &Program,
    checks: &FxHashMap<FunctionId, Checks>,
    callees: &Callees,
    stack: Stack,
) -> Resumables {
    let (mut pending, none): (Vec<_>, _) =
        (callees.suspending.iter().collect(), FxHashMap::default());
    let mut functions = FxHashMap::default();
    while let Some(id) = pending.pop() {
        functions.entry(id).or_insert_with(|| {
            let (function, checks) =
                (program.functions[id].clone(), checks.get(&id).map_or(&none, |it| &it.before));
            let suspends_in = |callee| callees.suspending.contains(callee);
            let own =
                Resumable::new(program, function, checks, callees.summaries, stack, suspends_in);
            pending.extend(own.scheduled_sites().filter_map(|it| it.callee()));
            own
        });
    }
    Resumables { functions, requests: Requests::new(program) }
}

/// The bytes of stack that each function needs with its callees, leaving recursion and `alloca` aside.
fn stack_needs(all: &Resumables, bottom_up: &[FunctionId]) -> SecondaryMap<FunctionId, u64> {
    let mut needs = SecondaryMap::new();
    for &id in bottom_up {
        let Some(own) = all.functions.get(&id) else { continue };
        needs[id] = own.frame_bytes + own.callees().map(|it| needs[it]).max().unwrap_or(0);
    }
    needs
}

/// The most that a caller writes beyond its own frame, for a call or for a wait.
fn largest_head(program: &Program) -> u64 {
    let callable = program.functions.values().filter(|it| it.kernel.is_none());
    callable.map(|it| frame::head_bytes(&it.signature)).max().unwrap_or(0).into()
}

fn add_scheduler(
    program: &mut Program,
    all: &Resumables,
    kernel: FunctionId,
    steps: &SecondaryMap<FunctionId, Vec<(u32, FunctionId)>>,
) -> FunctionId {
    let Program { lanes_are_independent, .. } = *program;
    let mut scheduler = Scheduler {
        requests: &all.requests,
        operations: Vec::new(),
        steps: Vec::new(),
        lanes_are_independent,
    };
    let (mut pending, mut reached) = (vec![kernel], EntitySet::new());
    while let Some(id) = pending.pop() {
        let Some(own) = all.functions.get(&id).filter(|_| reached.insert(id)) else { continue };
        pending.extend(own.callees());
        scheduler.steps.extend(&steps[id]);
        for site in own.sites.values() {
            if let Op::Sync(op) = site.op
                && !scheduler.operations.contains(&op)
            {
                scheduler.operations.push(op);
            }
        }
    }
    scheduler.steps.sort();
    let function = scheduler.build(&program.functions[kernel].name);
    program.functions.push(function)
}
