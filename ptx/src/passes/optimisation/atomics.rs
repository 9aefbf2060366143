//! Finds the atomics that can use the hardware's instruction.
//!
//! On most GPUs, only exchanges and integer additions work across PCIe. Any other update is lost on host or
//! managed memory, so LLVM emits a compare-and-swap loop by default. This pass uses the instruction if the
//! address derives from a module's variable, or from a kernel argument. It records such an argument. The driver
//! checks it at each launch, and uses another kernel variant if it points outside device memory.

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn run(program: &mut Program) {
    let Program { target, managed_variables, .. } = &*program;
    let gains = |op| match op {
        AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::Add => false,
        AtomicOp::FloatAdd => target.has_device_memory_float_atomics,
        AtomicOp::FloatMin | AtomicOp::FloatMax => false,
        _ => !target.has_atomics_everywhere,
    };
    let mut found = Vec::new();
    for (id, function) in &program.functions {
        for (value, Instruction { op, operands, .. }) in function.instructions() {
            if matches!(*op, Op::Atomic(op, _, scope, _) if gains(op) && scope != Scope::System)
                && let Some(offsets) = sources(function, operands[0], managed_variables)
                && (offsets.is_empty() || !program.is_cautious)
            {
                found.push((id, value, offsets));
            }
        }
    }
    for (id, value, offsets) in found {
        if let Op::Atomic(.., reach) = &mut program.functions[id].values[value].op {
            *reach = Reach::DeviceMemory;
        }
        program.device_memory_arguments.extend(offsets);
    }
    program.device_memory_arguments.sort_unstable();
    program.device_memory_arguments.dedup();
}

/// The offsets of the kernel arguments from which the pointer may derive, or `None` if it may come from
/// anything but those and the variables in device memory.
fn sources(function: &Function, pointer: Value, managed_variables: &[u32]) -> Option<Vec<u32>> {
    let (mut pending, mut seen, mut offsets) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        let Instruction { op, operands, ty } = &function.values[value];
        match op {
            _ if ty.total_bits() != 64 => return None,
            _ if !seen.insert(value) => {}
            Op::Offset | Op::Cast(Cast::ToSpace | Cast::ToPointer | Cast::ToAddress) => {
                pending.push(operands[0])
            }
            Op::Integer(IntegerOp::Add) => {
                let index =
                    operands.iter().position(|&it| is_index(function, it, DEEPEST_INDEX))?;
                pending.push(operands[1 - index]);
            }
            Op::Phi(_) => pending.extend(operands),
            Op::Select => pending.extend(&operands[1..]),
            Op::Import(abi::Address::Variable(index)) if !managed_variables.contains(index) => {}
            Op::Load(_) => offsets.push(argument_offset(function, operands[0])?),
            _ => return None,
        }
    }
    Some(offsets)
}

const DEEPEST_INDEX: u32 = 3;

/// Whether a number is plainly no address, and no difference of two.
fn is_index(function: &Function, value: Value, depth: u32) -> bool {
    let Instruction { op, operands, .. } = &function.values[value];
    match op {
        &Op::Constant(bits) => i32::try_from(bits.cast_signed()).is_ok(),
        Op::Cast(Cast::Extend(_)) => true,
        Op::Integer(IntegerOp::Add | IntegerOp::Mul | IntegerOp::Shl) => {
            depth > 0 && operands.iter().all(|&it| is_index(function, it, depth - 1))
        }
        _ => false,
    }
}

fn argument_offset(function: &Function, pointer: Value) -> Option<u32> {
    let (base, within) = match &function.values[pointer] {
        Instruction { op: Op::Offset, operands, .. } => {
            (operands[0], function.constant(operands[1])?)
        }
        _ => (pointer, 0),
    };
    let Op::Parameter(index) = function.values[base].op else { return None };
    let parameters = function.kernel.as_ref()?.parameters.iter().copied();
    let place = Layout::places(parameters).nth(index as usize)?;
    (within.checked_add(8)? <= place.end - place.start).then(|| (place.start + within) as u32)
}
