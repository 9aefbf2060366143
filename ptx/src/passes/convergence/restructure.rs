//! Tools for passes that change control flow: leaving SSA form, splitting a block at a call, and
//! inlining.
//!
//! Out of SSA form, every value that crosses from one block to another goes through a register, so
//! edges can be moved freely. `ssa::run` restores the form afterwards.

use std::iter::repeat;

use cranelift_entity::{EntityRef, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashSet;

use crate::ir::*;

/// Takes a function out of SSA form. Each chosen instruction is also isolated: it gets a block of
/// its own, together with its results.
pub fn leave_ssa(function: &mut Function, is_chosen: impl Fn(&Instruction) -> bool) {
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

fn isolate(builder: &Builder, is_chosen: impl Fn(&Instruction) -> bool) {
    for block in builder.blocks() {
        let old = builder.reopen(block);
        let mut after_chosen = false;
        for value in old.body {
            let instruction = builder.function().values[value].clone();
            if !matches!(instruction.op, Op::Result(_)) {
                let chosen = is_chosen(&instruction);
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

/// Inlines isolated calls in a function that is out of SSA form.
pub fn inline_all(function: &mut Function, program: &Program, calls: impl Iterator<Item = Value>) {
    let calls: FxHashSet<_> = calls.collect();
    let homes =
        function.blocks.iter().flat_map(|(block, data)| repeat(block).zip(data.body.clone()));
    let sites: Vec<_> = homes.filter(|(_, value)| calls.contains(value)).collect();
    for site in sites {
        let Op::Call(callee) = function.values[site.1].op else { continue };
        let mut callee = program.functions[callee].clone();
        leave_ssa(&mut callee, |_| false);
        Builder::edit(function, |builder| _ = inline(builder, site, &callee));
    }
}

/// Replaces an isolated call by a copy of its callee. Both functions must be out of SSA form.
/// Returns the offset from the number of a block in the callee to that of its copy.
pub fn inline(builder: &Builder, site: (Block, Value), callee: &Function) -> usize {
    let registers_for = |types: &[Type]| types.iter().map(|&ty| builder.new_register(ty)).collect();
    let [arguments, results]: [Vec<_>; 2] =
        [&callee.signature.parameters, &callee.signature.results].map(|types| registers_for(types));
    let after = split_at(builder, site, &arguments, &results);

    let (registers, slots, blocks) = {
        let mut function = builder.function_mut();
        let offsets = (function.registers.len(), function.slots.len(), function.blocks.len());
        callee.registers.values().for_each(|&ty| _ = function.registers.push(ty));
        callee.slots.values().for_each(|&layout| _ = function.slots.push(layout));
        callee.blocks.keys().for_each(|_| _ = function.blocks.push(BlockData::default()));
        offsets
    };
    builder.terminate(Terminator::Jump(shift(Function::ENTRY, blocks)), after);

    let mut copies = SecondaryMap::<Value, PackedOption<Value>>::new();
    for (block, data) in &callee.blocks {
        builder.switch_to(shift(block, blocks));
        let copy = |copies: &SecondaryMap<_, PackedOption<_>>, value| match callee.values[value] {
            Instruction { op: Op::Parameter(index), .. } => builder.get(arguments[index as usize]),
            Instruction { op: Op::Slot(slot), ty, .. } => {
                builder.emit(Op::Slot(shift(slot, slots)), &[], ty)
            }
            Instruction { ref op, ty, .. } if op.is_leaf() => builder.emit(op.clone(), &[], ty),
            _ => builder.expr(copies[value].unwrap()),
        };
        for &value in &data.body {
            let Instruction { op, operands, ty } = &callee.values[value];
            let op = match *op {
                Op::Get(register) => Op::Get(shift(register, registers)),
                Op::Set(register) => Op::Set(shift(register, registers)),
                _ => op.clone(),
            };
            let operands: Vec<_> = operands.iter().map(|&operand| copy(&copies, operand)).collect();
            copies[value] = builder.emit(op, &operands, *ty).value.into();
        }
        let mut terminator = data.terminator.clone();
        terminator.operands_mut().iter_mut().for_each(|it| *it = copy(&copies, *it).value);
        terminator.successors_mut().iter_mut().for_each(|it| *it = shift(*it, blocks));
        if let Terminator::Return(values) = &terminator {
            results
                .iter()
                .zip(values)
                .for_each(|(&to, &value)| builder.set(to, builder.expr(value)));
            terminator = Terminator::Jump(after);
        }
        builder.terminate(terminator, after);
    }
    blocks
}

pub fn shift<T: EntityRef>(id: T, offset: usize) -> T {
    T::new(id.index() + offset)
}
