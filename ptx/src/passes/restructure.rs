//! Tools for passes that change control flow: leaving SSA form, splitting a block at a call, and
//! merging returns or back edges.
//!
//! Out of SSA form, every value that crosses from one block to another goes through a register, so
//! edges can be moved freely. `ssa::run` restores the form afterwards.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::ir::*;

/// Takes a function out of SSA form. Each chosen instruction is also isolated: it gets a block of
/// its own, together with its results.
pub fn leave_ssa(function: &mut Function, is_chosen: impl Fn(Value) -> bool) {
    Builder::edit(function, |builder| {
        remove_phis(builder);
        isolate(builder, is_chosen);
        localise(builder);
    });
}

fn remove_phis(builder: &Builder) {
    let is_phi = |(value, it): (Value, &Instruction)| matches!(it.op, Op::Phi(_)).then_some(value);
    let phis: Vec<_> = builder.function().instructions().filter_map(is_phi).collect();
    for phi in phis {
        let register = builder.new_register(builder.expr(phi).ty);
        let get = Instruction {
            op: Op::Get(register),
            operands: <_>::default(),
            ty: builder.expr(phi).ty,
        };
        let old = std::mem::replace(&mut builder.function_mut().values[phi], get);
        let Op::Phi(predecessors) = old.op else { continue };
        for (block, operand) in predecessors.into_iter().zip(old.operands) {
            builder.switch_to(block);
            builder.set(register, builder.expr(operand));
        }
    }
}

fn isolate(builder: &Builder, is_chosen: impl Fn(Value) -> bool) {
    for block in builder.blocks() {
        let old = builder.reopen(block);
        let mut after_chosen = false;
        for value in old.body {
            if !matches!(builder.function().values[value].op, Op::Result(_)) {
                let chosen = is_chosen(value);
                if std::mem::replace(&mut after_chosen, chosen) || chosen {
                    builder.enter(builder.new_block());
                }
            }
            builder.append(value);
        }
        if after_chosen {
            builder.enter(builder.new_block());
        }
        builder.terminate(old.terminator, block);
    }
}

fn localise(builder: &Builder) {
    let mut homes = SecondaryMap::<Value, PackedOption<Block>>::new();
    for (block, data) in &builder.function().blocks {
        data.body.iter().for_each(|&value| homes[value] = block.into());
    }
    let mut registers = SecondaryMap::<Value, PackedOption<Register>>::new();
    let mut exported = Vec::new();
    for block in builder.blocks() {
        let mut old = builder.reopen(block);
        let mut import = |operand: &mut Value| {
            if let Some(home) = homes[*operand].expand().filter(|&home| home != block) {
                let register = registers[*operand].expand().unwrap_or_else(|| {
                    exported.push((home, *operand));
                    builder.new_register(builder.expr(*operand).ty)
                });
                registers[*operand] = register.into();
                *operand = builder.get(register).value;
            }
        };
        for value in old.body {
            let mut operands = builder.function().values[value].operands.clone();
            operands.iter_mut().for_each(&mut import);
            builder.function_mut().values[value].operands = operands;
            builder.append(value);
        }
        old.terminator.operands_mut().iter_mut().for_each(import);
        builder.terminate(old.terminator, block);
    }
    for (home, value) in exported {
        builder.switch_to(home);
        builder.set(registers[value].unwrap(), builder.expr(value));
    }
}

/// Removes a call or a synchronising operation from its block, in a function that is out of SSA
/// form. Its operands are stored in registers. Its results are read from registers in a new block,
/// which is returned. The first block stays current, for the caller to terminate.
pub fn split_at(
    builder: &Builder,
    (block, call): (Block, Value),
    arguments: &[Register],
    results: &[Register],
) -> Block {
    let BlockData { mut body, terminator } = builder.reopen(block);
    let position = body.iter().position(|&value| value == call).expect("the call is in its block");
    let after = body.split_off(position).split_off(1);
    for &value in &after {
        let instruction = &mut builder.function_mut().values[value];
        if let Op::Result(index) = instruction.op {
            instruction.op = Op::Get(results[index as usize]);
            instruction.operands.clear();
        }
    }
    body.into_iter().for_each(|value| builder.append(value));
    let operands = builder.function().values[call].operands.clone();
    for (&register, operand) in arguments.iter().zip(operands) {
        builder.set(register, builder.expr(operand));
    }
    builder.function_mut().blocks.push(BlockData { body: after, terminator })
}

/// Leads all returns of a function that is out of SSA form to one new block, which is returned.
pub fn merge_returns(builder: &Builder) -> Block {
    let types = builder.function().signature.results.clone();
    let results: Vec<_> = types.into_iter().map(|ty| builder.new_register(ty)).collect();
    let (blocks, end) = (builder.blocks(), builder.new_block());
    for block in blocks {
        let terminator = builder.function().blocks[block].terminator.clone();
        if let Terminator::Return(values) = terminator {
            builder.switch_to(block);
            results.iter().zip(values).for_each(|(&to, it)| builder.set(to, builder.expr(it)));
            builder.terminate(Terminator::Jump(end), end);
        }
    }
    builder.switch_to(end);
    builder.leave(Terminator::Return(results.iter().map(|&it| builder.get(it).value).collect()));
    end
}

/// Leads the edges from `latches` to `header` through one new block. A function in SSA form stays so.
pub fn merge_back_edges(function: &mut Function, header: Block, latches: &[Block]) {
    let terminator = Terminator::Jump(header);
    let merged = function.blocks.push(BlockData { body: Vec::new(), terminator });
    for &latch in latches {
        let successors = function.blocks[latch].terminator.successors_mut().iter_mut();
        successors.filter(|it| **it == header).for_each(|it| *it = merged);
    }
    for value in function.blocks[header].body.clone() {
        let Instruction { op: Op::Phi(from), operands, ty } = function.values[value].clone() else {
            break;
        };
        let phi = |incoming: Vec<(Block, Value)>| {
            let (from, operands): (Vec<_>, _) = incoming.into_iter().unzip();
            Instruction { op: Op::Phi(from.into()), operands, ty }
        };
        let (carried, mut others): (Vec<_>, _) =
            from.into_iter().zip(operands).partition(|(from, _)| latches.contains(from));
        let carried = function.values.push(phi(carried));
        function.blocks[merged].body.push(carried);
        others.push((merged, carried));
        function.values[value] = phi(others);
    }
}
