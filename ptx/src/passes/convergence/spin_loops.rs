//! Lets the other lanes of a warp run while some lanes spin.
//!
//! From sm_70, a lane may wait for a lock that another lane of its warp holds. In a wave, the
//! holder would stand at the loop's exit until all lanes had left the loop, and so never release
//! the lock. This pass schedules the lanes in the code around a spin loop, up to the instructions
//! that need the whole warp. A lane yields wherever it would start another iteration of its spin
//! loop.
//!
//! A function may return with a lock held, so one that spins is inlined into its callers. Such a
//! function is called a spinner here.

use cranelift_entity::{EntitySet, SecondaryMap};
use ptx_parser::Diagnostic;

use super::{
    lane_scheduler::{self, Region, is_collective},
    reconvergence, restructure,
};
use crate::{
    ir::*,
    passes::{
        analyses::{call_graph::CallGraph, polling},
        optimisation::ssa,
    },
};

/// The most spin loops that one function may have after inlining. Nested calls multiply them, and
/// the time to compile them grows much faster than their number, to hours at this limit.
const MAX_SPIN_LOOPS: usize = 1 << 16;

pub fn run(program: &mut Program) -> Result<(), Diagnostic> {
    let collectives = CallGraph::new(program).reaching(lane_scheduler::holds_collective);
    let mut spinners = Spinners::new();
    for (id, headers) in plan(program, &collectives)? {
        let mut function = std::mem::take(&mut program.functions[id]);
        let back_edges = inline_spinners(&mut function, &headers, &spinners);
        if can_be_spinner(&function) {
            let spinner = Spinner { function: function.clone(), back_edges: back_edges.clone() };
            spinners[id] = Some(Box::new(spinner));
        }
        let pass = Pass { program, collectives: &collectives };
        Builder::edit(&mut function, |builder| pass.schedule(builder, back_edges));
        ssa::run(&mut function);
        program.functions[id] = function;
    }
    Ok(())
}

/// Finds the functions to schedule, callees first, with the headers of their own spin loops. It
/// counts the loops that inlining would make before any spinner is inlined, so that a refusal is
/// quick.
fn plan(
    program: &mut Program,
    collectives: &EntitySet<FunctionId>,
) -> Result<Vec<(FunctionId, Vec<Block>)>, Diagnostic> {
    let calls = CallGraph::new(program);
    let observers = observers(&calls);
    let syncing = reconvergence::syncing_functions(&calls);
    let mut loops_of_spinners = SecondaryMap::<FunctionId, usize>::new();
    let mut planned = Vec::new();
    for id in calls.bottom_up() {
        // The compiler's own helpers, such as `malloc`, may spin on any target.
        if program.functions[id].role.runs_module_code() && !program.lanes_are_independent {
            continue;
        }
        let mut function = std::mem::take(&mut program.functions[id]);
        let pass = Pass { program, collectives };
        let is_spinner = |id| loops_of_spinners[id] > 0;
        let calls_spinner = function.callees().any(is_spinner);
        if calls_spinner || !polling_loops(&function, &observers).is_empty() {
            pass.expose(&mut function, |id| syncing.contains(id) && !is_spinner(id));
        }
        let headers = pass.spin_loops(&function, &observers);
        if calls_spinner || !headers.is_empty() {
            let inlined: usize = function.callees().map(|it| loops_of_spinners[it]).sum();
            let loops = headers.len() + inlined;
            if loops > MAX_SPIN_LOOPS {
                return Err(too_many_loops(&function, loops));
            }
            if can_be_spinner(&function) {
                loops_of_spinners[id] = loops;
            }
            planned.push((id, headers));
        }
        program.functions[id] = function;
    }
    Ok(planned)
}

fn can_be_spinner(function: &Function) -> bool {
    function.role.runs_module_code() && function.kernel.is_none()
}

fn too_many_loops(function: &Function, loops: usize) -> Diagnostic {
    let message = format!(
        "Carmine cannot translate a function that reaches {loops} spin loops through its calls; \
         the limit is {MAX_SPIN_LOOPS}"
    );
    Diagnostic::new(function.span, message)
        .with_note("a function that waits for another thread is inlined at each of its calls")
}

/// Whether [`run`] might refuse a program that has only been lowered. It takes every block of a
/// function that reaches a volatile or atomic access for a spin loop, which is an upper bound
/// unless functions are recursive.
pub fn may_refuse(program: &Program) -> bool {
    let calls = CallGraph::new(program);
    let observers = observers(&calls);
    let mut bounds = SecondaryMap::<FunctionId, usize>::new();
    program.lanes_are_independent
        && calls.bottom_up().into_iter().filter(|&id| observers.contains(id)).any(|id| {
            let function = &program.functions[id];
            let inlined: usize = function.callees().map(|callee| bounds[callee]).sum();
            bounds[id] = function.blocks.len() + inlined;
            bounds[id] > MAX_SPIN_LOOPS
        })
}

/// Whether any function of the PTX module has a spin loop.
pub fn has_any(program: &Program) -> bool {
    let observers = observers(&CallGraph::new(program));
    program
        .functions
        .values()
        .any(|it| it.role.runs_module_code() && !polling_loops(it, &observers).is_empty())
}

fn observers(calls: &CallGraph) -> EntitySet<FunctionId> {
    calls.reaching(|function| {
        function.role.runs_module_code()
            && function.instructions().any(|(_, it)| polling::observes(it))
    })
}

fn polling_loops(function: &Function, observers: &EntitySet<FunctionId>) -> Vec<Loop> {
    let loops = Loops::new(&Flow::new(function)).all.into_iter();
    loops.filter(|body| polling::is_spin_loop(function, body, observers)).collect()
}

/// A function that is out of SSA form, and the blocks in it that only jump back to the header of a
/// spin loop.
#[derive(Clone)]
struct Spinner {
    function: Function,
    back_edges: Vec<Block>,
}

/// Which other lanes must be active at an instruction.
#[derive(PartialEq)]
enum Need {
    Nothing,
    /// The lanes of its member mask, which may be less than the warp.
    Members,
    Warp,
}

struct Pass<'a> {
    program: &'a Program,
    collectives: &'a EntitySet<FunctionId>,
}

impl Pass<'_> {
    fn need(&self, function: &Function, instruction: &Instruction) -> Need {
        let is_partial = |(_, mask)| function.constant(mask) != Some(u32::MAX.into());
        match instruction.op {
            _ if instruction.as_sync().is_some_and(is_partial) => Need::Members,
            Op::Call(callee) if self.collectives.contains(callee) => Need::Warp,
            _ if is_collective(instruction) => Need::Warp,
            _ => Need::Nothing,
        }
    }

    fn find(&self, function: &Function, block: Block, need: Need) -> Option<Value> {
        let mut body = function.blocks[block].body.iter().copied();
        body.find(|&value| self.need(function, &function.values[value]) == need)
    }

    /// The headers of the spin loops that can be scheduled: those with no instruction that needs
    /// the whole warp.
    fn spin_loops(&self, function: &Function, observers: &EntitySet<FunctionId>) -> Vec<Block> {
        let is_free = |body: &Loop| {
            body.blocks.iter().all(|&it| self.find(function, it, Need::Warp).is_none())
        };
        polling_loops(function, observers).into_iter().filter(is_free).map(|it| it.header).collect()
    }

    /// Inlines the functions that hold synchronising operations, to learn the member masks. In a
    /// debug build each such operation is inside a function.
    fn expose(&self, function: &mut Function, is_syncing: impl Fn(FunctionId) -> bool) {
        let hides = |it: &Instruction| matches!(it.op, Op::Call(id) if is_syncing(id));
        while function.instructions().any(|(_, it)| hides(it)) {
            restructure::leave_ssa(function, hides);
            let calls = function.instructions().filter(|(_, it)| hides(it));
            let calls: Vec<_> = calls.map(|(call, _)| call).collect();
            restructure::inline_all(function, self.program, calls.into_iter());
            ssa::run(function);
        }
    }

    fn schedule(&self, builder: &Builder, mut back_edges: Vec<Block>) {
        // The entry and the returns must be outside every region, so they get blocks with no other
        // code.
        for block in builder.blocks() {
            let terminator = builder.function().blocks[block].terminator.clone();
            if terminator.successors().is_empty() {
                builder.switch_to(block);
                let results =
                    terminator.operands().iter().map(|&it| builder.variable(builder.expr(it)));
                let results: Vec<_> = results.collect();
                builder.enter(builder.new_block());
                let mut terminator = terminator;
                for (operand, register) in terminator.operands_mut().iter_mut().zip(results) {
                    *operand = builder.get(register).value;
                }
                builder.terminate(terminator, block);
            }
        }
        builder.prepend(|| {});

        while let Some(&first) = back_edges.first() {
            let region = self.region(&builder.function(), first);
            let (inside, outside): (Vec<_>, _) =
                back_edges.into_iter().partition(|it| region.contains(it));
            back_edges = outside;
            lane_scheduler::schedule_lanes(builder, &region, &inside, |block| {
                let function = builder.function();
                self.find(&function, block, Need::Members).map(|it| function.values[it].operands[0])
            });
        }
    }

    /// The blocks that are connected to `start` by edges in either direction, without passing one
    /// that needs the whole warp.
    fn region(&self, function: &Function, start: Block) -> Region {
        let flow = Flow::new(function);
        let mut region = Region::default();
        let mut pending = vec![start];
        while let Some(block) = pending.pop() {
            let successors = function.blocks[block].terminator.successors();
            let is_edge = block == Function::ENTRY || successors.is_empty();
            if !is_edge && self.find(function, block, Need::Warp).is_none() && region.insert(block)
            {
                pending.extend(successors.iter().chain(&flow.predecessors[block]));
            }
        }
        region
    }
}

type Spinners = SecondaryMap<FunctionId, Option<Box<Spinner>>>;

/// Takes a function out of SSA form and inlines the spinners that it calls. Returns the back edges
/// of all its spin loops, each as a block of its own.
fn inline_spinners(function: &mut Function, headers: &[Block], spinners: &Spinners) -> Vec<Block> {
    restructure::leave_ssa(function, |it| is_collective(it) || matches!(it.op, Op::Call(_)));
    let flow = Flow::new(function);
    let mut back_edges = Vec::new();
    for &header in headers {
        let edge = function
            .blocks
            .push(BlockData { body: Vec::new(), terminator: Terminator::Jump(header) });
        for &latch in flow.predecessors[header].iter().filter(|&&it| flow.dominates(header, it)) {
            let targets = function.blocks[latch].terminator.successors_mut().iter_mut();
            targets.filter(|target| **target == header).for_each(|target| *target = edge);
        }
        back_edges.push(edge);
    }
    Builder::edit(function, |builder| {
        for &block in &flow.order {
            let body = builder.function().blocks[block].body.clone();
            for value in body {
                let op = builder.function().values[value].op.clone();
                if let Op::Call(callee) = op
                    && let Some(spinner) = &spinners[callee]
                {
                    let offset = restructure::inline(builder, (block, value), &spinner.function);
                    back_edges.extend(
                        spinner.back_edges.iter().map(|&it| restructure::shift(it, offset)),
                    );
                }
            }
        }
    });
    back_edges
}
