//! Puts a function into SSA form: replaces `get` and `set` of registers by values and phis. It also
//! empties the blocks that cannot be reached.
//!
//! The algorithm is that of Cytron and others: phis go on the iterated dominance frontier.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::{
    ir::*,
    passes::analyses::liveness::{self, Usage},
};

/// The phis that each block needs, and the registers that they merge.
type Phis = SecondaryMap<Block, Vec<(Register, Value)>>;

pub fn run(function: &mut Function) {
    let flow = Flow::new(function);
    for (block, data) in &mut function.blocks {
        if !flow.reaches(block) {
            *data = BlockData::default();
        }
    }
    let phis = place_phis(function, &flow);
    let replacements = rename(function, &flow, &phis);
    for (block, data) in &mut function.blocks {
        data.body.retain(|&value| !matches!(function.values[value].op, Op::Set(_)));
        data.body.splice(..0, phis[block].iter().map(|&(_, phi)| phi));
    }
    function.replace(&replacements);
    function.registers.clear();
}

fn place_phis(function: &mut Function, flow: &Flow) -> Phis {
    let mut usages = liveness::usages(function, flow);
    let frontiers = flow.frontiers();
    let mut phis = Phis::new();
    for (register, Usage { set_in, needed_in }) in usages.iter_mut() {
        // Nearly every register of a compiler's PTX is set once, ahead of all its uses.
        let reaches = |&user: &Block| match set_in[..] {
            [only] => only != user && flow.dominates(only, user),
            _ => false,
        };
        if needed_in.iter().all(reaches) {
            continue;
        }
        while let Some(block) = set_in.pop() {
            for &join in &frontiers[block] {
                if phis[join].last().is_none_or(|&(last, _)| last != register) {
                    let op = Op::Phi(flow.predecessors[join][..].into());
                    let phi = function.create(op, &[], function.registers[register]);
                    phis[join].push((register, phi));
                    set_in.push(join);
                }
            }
        }
    }
    phis
}

/// Finds the value of each `get`, and fills in the phis, by a walk down the dominator tree.
fn rename(function: &mut Function, flow: &Flow, phis: &Phis) -> Replacements {
    enum Step {
        Visit(Block),
        /// Gives a register back the value that it had above the subtree just walked.
        Restore(Register, PackedOption<Value>),
    }

    // Where each edge stands among the operands of its target's phis.
    let mut edges = SecondaryMap::<Block, Vec<(Block, usize)>>::new();
    for &block in &flow.order {
        let predecessors = &flow.predecessors[block];
        for (position, &from) in predecessors.iter().enumerate() {
            edges[from].push((block, position));
        }
        for &(_, phi) in &phis[block] {
            function.values[phi].operands.resize(predecessors.len(), phi);
        }
    }

    let mut replacements = Replacements::new();
    let mut current = SecondaryMap::<Register, PackedOption<Value>>::new();
    let read = |function: &mut Function, value: PackedOption<Value>, register| {
        let ty = function.registers[register];
        value.expand().unwrap_or_else(|| function.create(Op::Constant(0), &[], ty))
    };
    let mut steps = vec![Step::Visit(Function::ENTRY)];
    while let Some(step) = steps.pop() {
        let block = match step {
            Step::Visit(block) => block,
            Step::Restore(register, value) => {
                current[register] = value;
                continue;
            }
        };
        for &(register, phi) in &phis[block] {
            steps.push(Step::Restore(register, current[register]));
            current[register] = phi.into();
        }
        for index in 0..function.blocks[block].body.len() {
            let value = function.blocks[block].body[index];
            match function.values[value].op {
                Op::Get(register) => {
                    replacements[value] = read(function, current[register], register).into();
                }
                Op::Set(register) => {
                    let stored = function.values[value].operands[0];
                    steps.push(Step::Restore(register, current[register]));
                    current[register] = replacements[stored].expand().unwrap_or(stored).into();
                }
                _ => {}
            }
        }
        for &(successor, position) in &edges[block] {
            for &(register, phi) in &phis[successor] {
                function.values[phi].operands[position] =
                    read(function, current[register], register);
            }
        }
        steps.extend(flow.children[block].iter().copied().map(Step::Visit));
    }
    replacements
}
