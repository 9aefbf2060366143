//! Expands `cp.async` into a load and a store.
//!
//! AMD's GPUs copy through registers. In a loop, the store waits until the program asks for the copy or the
//! same instruction runs again. So the load overlaps with the work in between, as it does on NVIDIA's GPUs.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{optimisation::ssa, restructure};
use crate::ir::{AccessKind::Plain, *};

/// The most bytes that the copies of a loop may keep in each lane's registers. It is twice that on a GPU with
/// twice the registers.
const MOST_BYTES_IN_FLIGHT: u32 = 80;

pub fn run(program: &mut Program) {
    let room = MOST_BYTES_IN_FLIGHT << u32::from(program.target.has_one_register_file);
    for function in program.functions.values_mut() {
        let is_ours = |op: &Op| matches!(op, Op::Copy(_) | Op::CommitCopies | Op::AwaitCopies(_));
        if !function.has(is_ours) {
            continue;
        }
        let is_simple = |&(_, it): &(_, &Instruction)| matches!(it.op, Op::Copy(size) if is_all_or_nothing(function, it.operands[2], size));
        let simple: FxHashSet<_> =
            function.instructions().filter(is_simple).map(|it| it.0).collect();
        let plan = Plan::new(function, &simple, room);
        function.overlaps_copies = !plan.batches.is_empty();
        restructure::leave_ssa(function, |_| false);
        Builder::edit(function, |builder| expand(builder, &simple, &plan));
        ssa::run(function);
    }
}

/// Whether a copy's source has either all of its bytes or none.
fn is_all_or_nothing(function: &Function, available: Value, size: u8) -> bool {
    let Instruction { op, operands, .. } = &function.values[function.without_casts(available)];
    let is_either = |&value: &Value| {
        function
            .constant(function.without_casts(value))
            .is_some_and(|it| it == 0 || it == size.into())
    };
    is_either(&available) || *op == Op::Select && operands[1..].iter().all(is_either)
}

/// Where the delayed copies are stored.
#[derive(Default)]
struct Plan {
    /// Copies that follow each other in a block, and are stored together.
    batches: Vec<Vec<Value>>,
    /// The batches to store before an instruction, and on an edge.
    before: FxHashMap<Value, Vec<usize>>,
    on_edges: FxHashMap<(Block, Block), Vec<usize>>,
}

impl Plan {
    fn new(function: &Function, simple: &FxHashSet<Value>, room: u32) -> Self {
        let (flow, mut plan) = (Flow::new(function), Self::default());
        let Loops { all, innermost } = Loops::new(&flow);
        let op = |value: Value| &function.values[value].op;
        for Loop { header, blocks } in &all {
            let mut batches = Vec::new();
            for &block in flow.order.iter().filter(|&&it| innermost[it] == (*header).into()) {
                let runs = function.blocks[block]
                    .body
                    .split(|&it| matches!(op(it), Op::AwaitCopies(_) | Op::Call(_)));
                let runs = runs.map(|run| {
                    Vec::from_iter(run.iter().copied().filter(|it| simple.contains(it)))
                });
                batches.extend(runs.filter(|it| !it.is_empty()).map(|it| (block, it)));
            }
            let size =
                |&copy: &Value| if let Op::Copy(size) = op(copy) { u32::from(*size) } else { 0 };
            if batches.iter().flat_map(|it| &it.1).map(size).sum::<u32>() <= room {
                batches
                    .into_iter()
                    .for_each(|(block, batch)| plan.add(function, blocks, block, batch));
            }
        }
        plan
    }

    /// Follows a batch through its loop. It counts the groups that may have been committed since it started,
    /// and ends each path where the batch may be needed.
    fn add(
        &mut self,
        function: &Function,
        in_loop: &FxHashSet<Block>,
        home: Block,
        batch: Vec<Value>,
    ) {
        /// No program lets so many groups be in flight.
        const MOST_COMMITS: u32 = 64;
        let start =
            function.blocks[home].body.iter().position(|&it| it == batch[0]).map_or(0, |it| it + 1);
        let (mut pending, mut most) =
            (vec![(home, start, 0)], SecondaryMap::<Block, Option<u32>>::new());
        let index = self.batches.len();
        let note =
            |list: &mut Vec<usize>| list.extend((list.last() != Some(&index)).then_some(index));
        'paths: while let Some((block, start, mut commits)) = pending.pop() {
            for &value in &function.blocks[block].body[start..] {
                let is_needed = match function.values[value].op {
                    Op::AwaitCopies(Some(in_flight)) => {
                        commits > in_flight || commits == MOST_COMMITS
                    }
                    Op::AwaitCopies(None) | Op::Call(_) => true,
                    _ => value == batch[0],
                };
                if is_needed {
                    note(self.before.entry(value).or_default());
                    continue 'paths;
                }
                commits = MOST_COMMITS
                    .min(commits + u32::from(function.values[value].op == Op::CommitCopies));
            }
            for &next in function.blocks[block].terminator.successors() {
                if !in_loop.contains(&next) {
                    note(self.on_edges.entry((block, next)).or_default());
                } else if most[next] < Some(commits) {
                    most[next] = Some(commits);
                    pending.push((next, 0, commits));
                }
            }
        }
        self.batches.push(batch);
    }
}

fn expand(builder: &Builder, simple: &FxHashSet<Value>, plan: &Plan) {
    // A register that is never set reads as zero, so no batch is in flight at first.
    let in_flight: Vec<_> = plan.batches.iter().map(|_| builder.new_register(Type::BOOL)).collect();
    let mut delayed = FxHashMap::default();
    for (&flag, batch) in in_flight.iter().zip(&plan.batches) {
        for &copy in batch {
            let Instruction { op, operands, .. } = builder.instruction(copy);
            let types = [builder.expr(operands[0]).ty, data_type(&op)];
            delayed.insert(copy, (flag, types.map(|ty| builder.new_register(ty))));
        }
    }
    let store = |&batch: &usize| {
        builder.when(builder.get(in_flight[batch]), || {
            for [to, data] in plan.batches[batch].iter().map(|copy| delayed[copy].1) {
                builder.get(to).store(Plain, builder.get(data));
            }
        });
        builder.set(in_flight[batch], builder.bool(false));
    };

    for block in builder.blocks() {
        let mut old = builder.reopen(block);
        for value in old.body {
            plan.before.get(&value).into_iter().flatten().for_each(store);
            let Instruction { op, operands, .. } = builder.instruction(value);
            match op {
                Op::CommitCopies | Op::AwaitCopies(_) => {}
                Op::Copy(size) => {
                    let [to, from, available] = [0, 1, 2].map(|it| builder.expr(operands[it]));
                    // Without a branch, the loads of several copies are in flight together.
                    let zeros =
                        builder.emit(Op::Query(Query::Zeros), &[], Type::pointer(Space::Global));
                    let source = available
                        .at_least(u32::from(size))
                        .select(from, zeros.in_space(from.ty.space().unwrap_or(Space::Global)));
                    let data = source.load(AccessKind::Copy, data_type(&op));
                    if let Some(&(flag, registers)) = delayed.get(&value) {
                        registers
                            .into_iter()
                            .zip([to, data])
                            .for_each(|(register, it)| builder.set(register, it));
                        builder.set(flag, builder.bool(true));
                        continue;
                    }
                    to.store(Plain, data);
                    if !simple.contains(&value) {
                        // The source's allocation may end after these bytes.
                        builder.count_to(
                            available.unless(available.at_least(u32::from(size)), 0),
                            |byte, _| {
                                to.index(byte).store(Plain, from.index(byte).load(Plain, Type::I8));
                            },
                        );
                    }
                }
                _ => builder.append(value),
            }
        }
        let last = builder.current_block();
        for next in old.terminator.successors_mut() {
            if let Some(batches) = plan.on_edges.get(&(block, *next)) {
                builder.switch_to(builder.new_block());
                let after = std::mem::replace(next, builder.current_block());
                batches.iter().for_each(store);
                builder.enter(after);
            }
        }
        builder.switch_to(last);
        builder.terminate(old.terminator, block);
    }
}

fn data_type(copy: &Op) -> Type {
    let &Op::Copy(size) = copy else { unreachable!("only copies have data") };
    Type::I32.times(usize::from(size / 4))
}
