//! Computes addresses again where they are used, in the loops of a kernel that multiplies matrices.
//!
//! Both nvcc and LLVM move every address that depends only on the thread's number out of all loops. `ptxas`
//! moves them back if it runs out of registers, but LLVM spills them. So this pass repeats their arithmetic after
//! each barrier, starting from a copy of the thread's number that LLVM cannot see through.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{dead_code, repeats};
use crate::{
    ir::*,
    passes::analyses::{
        divergence::{Context, Divergence, Variance},
        regions::Structure,
    },
};

/// The longest chain of instructions that is repeated.
const LONGEST_CHAIN: u8 = 32;

/// The registers of a lane, and how many of those a round of products needs for its own values.
const REGISTERS: u32 = 256;
const WORKING_REGISTERS: u32 = 80;

pub fn run(program: &mut Program) {
    let context = Context::new(program);
    let room = (REGISTERS << u32::from(program.target.has_one_register_file)) - WORKING_REGISTERS;
    for function in program.functions.values_mut() {
        if !function.has(Op::is_product) {
            continue;
        }
        repeats::run(function);
        let structure = Structure::new(function);
        let has_product = |&&block: &&Block| {
            function.blocks[block].body.iter().any(|&it| function.values[it].op.is_product())
        };
        let headers = set_of(
            structure
                .flow
                .order
                .iter()
                .filter(has_product)
                .flat_map(|&it| structure.loops_around(it)),
        );
        let divergence = Divergence::new(function, &structure, context, |_| true);
        let cheap = cheap_values(function, &structure, &divergence);
        let is_tight = |&header: &Block| {
            let has_inner =
                structure.loop_blocks(header)[1..].iter().any(|&it| headers.contains(it));
            has_inner || lasting_words(function, &divergence, structure.loop_blocks(header)) > room
        };
        let roomy = set_of(headers.iter().filter(|it| !is_tight(it)));
        let mut queries = Vec::new();
        for value in cheap.iter() {
            if let Op::Query(query) = function.values[value].op
                && !queries.contains(&query)
            {
                queries.push(query);
            }
        }
        Builder::edit(function, |builder| {
            let (phases, homes) = Default::default();
            Repeater { builder, cheap, queries, phases, homes }.run(&structure, &headers, &roomy);
        });
        dead_code::run(function);
    }
}

/// The values that differ between lanes, and follow from the thread's number and uniform values alone.
fn cheap_values(
    function: &Function,
    structure: &Structure,
    divergence: &Divergence,
) -> EntitySet<Value> {
    let (mut chains, mut cheap) = (SecondaryMap::<Value, u8>::new(), EntitySet::new());
    for &block in &structure.flow.order {
        for &value in &function.blocks[block].body {
            let Instruction { op, operands, ty } = &function.values[value];
            let is_uniform = |value| divergence.of(value, block) == Variance::Uniform;
            let follows = op.is_lanewise()
                && !ty.is_float()
                && operands.iter().all(|&it| cheap.contains(it) || is_uniform(it));
            if !is_uniform(value) && (follows || op.is_thread_number()) {
                chains[value] = 1 + operands.iter().map(|&it| chains[it]).max().unwrap_or(0);
                cheap.extend((chains[value] <= LONGEST_CHAIN).then_some(value));
            }
        }
    }
    cheap
}

/// How many registers a loop needs throughout, once all is moved out of it that can be. A constant offset needs none.
fn lasting_words(function: &Function, divergence: &Divergence, blocks: &[Block]) -> u32 {
    let (mut changing, mut lasting) = (EntitySet::new(), EntitySet::new());
    for &value in blocks.iter().flat_map(|&it| &function.blocks[it].body) {
        let Instruction { op, operands, .. } = &function.values[value];
        if !op.is_lanewise() || operands.iter().any(|&it| changing.contains(it)) {
            changing.insert(value);
            match op {
                Op::Phi(_) if function.blocks[blocks[0]].body.contains(&value) => {
                    _ = lasting.insert(value)
                }
                Op::Phi(_) => {}
                _ => lasting.extend(
                    operands
                        .iter()
                        .filter(|&&it| !changing.contains(it))
                        .map(|&it| function.without_constants(it).0),
                ),
            }
        }
    }
    let in_vector_registers =
        lasting.iter().filter(|&it| divergence.of(it, blocks[0]) != Variance::Uniform);
    let bits: u32 = in_vector_registers.map(|it| function.ty(it).total_bits()).sum();
    bits / 32
}

/// The code from a barrier, or from the start or end of a loop of products, up to the next such place along the
/// dominator tree.
struct Phase {
    block: Block,
    /// The hidden copy of each number of the thread that the phase starts with.
    numbers: Vec<(Query, Value)>,
    copies: FxHashMap<Value, Value>,
}

struct Repeater<'a> {
    builder: &'a Builder,
    cheap: EntitySet<Value>,
    /// The queries among those.
    queries: Vec<Query>,
    phases: Vec<Phase>,
    /// The phase in which each instruction is, if any.
    homes: SecondaryMap<Value, Option<usize>>,
}

impl Repeater<'_> {
    fn run(mut self, structure: &Structure, headers: &EntitySet<Block>, roomy: &EntitySet<Block>) {
        let (builder, flow) = (self.builder, &structure.flow);
        let innermost = |block| structure.loops_around(block).find(|&it| headers.contains(it));
        let mut at_end = SecondaryMap::<Block, Option<usize>>::new();
        for &block in &flow.order {
            let old = builder.reopen(block);
            let mut phase = flow.parent(block).and_then(|it| at_end[it]);
            let is_roomy = innermost(block).is_some_and(|it| roomy.contains(it));
            let mut starts =
                !is_roomy && flow.parent(block).is_some_and(|it| innermost(it) != innermost(block));
            for value in old.body {
                let Instruction { op, mut operands, .. } = builder.instruction(value);
                if !matches!(op, Op::Phi(_) | Op::Result(_)) {
                    if std::mem::take(&mut starts) {
                        phase = Some(self.start_phase(block));
                    }
                    for operand in &mut operands {
                        *operand = phase.map_or(*operand, |phase| self.in_phase(*operand, phase));
                    }
                    builder.function_mut().values[value].operands = operands;
                }
                builder.append(value);
                self.homes[value] = phase;
                starts |= op == Op::BLOCK_BARRIER && innermost(block).is_some() && !is_roomy;
            }
            at_end[block] = if starts { Some(self.start_phase(block)) } else { phase };
            builder.terminate(old.terminator, block);
        }
    }

    fn start_phase(&mut self, block: Block) -> usize {
        let hidden = |&query: &Query| {
            let end = if matches!(query, Query::Thread(_)) { abi::MAX_BLOCK_THREADS } else { 64 };
            let end = if query == Query::Lane { 32 } else { end };
            (query, (self.builder.query(query).hidden() & (end - 1)).value)
        };
        let numbers = self.queries.iter().map(hidden).collect();
        self.phases.push(Phase { block, numbers, copies: FxHashMap::default() });
        self.phases.len() - 1
    }

    /// The value itself, or a copy of it in this phase.
    fn in_phase(&mut self, value: Value, phase: usize) -> Value {
        if !self.cheap.contains(value) {
            return value;
        }
        let Instruction { op, operands, ty } = self.builder.instruction(value);
        let Phase { numbers, copies, .. } = &self.phases[phase];
        if let Some(&(_, hidden)) = numbers.iter().find(|it| Op::Query(it.0) == op) {
            return hidden;
        }
        if self.homes[value] == Some(phase) {
            return value;
        }
        if let Some(&copy) = copies.get(&value) {
            return copy;
        }
        let operands: Vec<_> = operands.iter().map(|&it| self.in_phase(it, phase)).collect();
        let mut function = self.builder.function_mut();
        let copy = function.create(op, &operands, ty);
        function.blocks[self.phases[phase].block].body.push(copy);
        self.phases[phase].copies.insert(value, copy);
        copy
    }
}
