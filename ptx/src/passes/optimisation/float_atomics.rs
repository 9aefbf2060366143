//! Finds the atomic sums of floats that can be the hardware's own.
//!
//! On some GPUs those are lost in any memory but the GPU's, so LLVM makes loops of them. Where the address
//! stems from the kernel's arguments, the driver can tell at each launch, and otherwise asks for other code.

use rustc_hash::FxHashSet;

use crate::ir::*;

pub fn run(program: &mut Program) {
    if !program.target.has_device_memory_float_atomics || program.may_leave_device_memory {
        return;
    }
    for function in program.functions.values_mut().filter(|it| it.kernel.is_some()) {
        for value in function.instructions().map(|(value, _)| value).collect::<Vec<_>>() {
            let Instruction { op, operands, .. } = &function.values[value];
            if let &Op::Atomic(AtomicOp::FloatAdd, ordering, scope) = op
                && scope != Scope::System
                && let Some(offsets) = sources(function, operands[0])
            {
                function.values[value].op =
                    Op::Atomic(AtomicOp::DeviceMemoryFloatAdd, ordering, scope);
                program.device_memory_arguments.extend(offsets);
            }
        }
    }
    program.device_memory_arguments.sort_unstable();
    program.device_memory_arguments.dedup();
}

/// The offsets of the arguments to one of which the pointer is relative.
fn sources(function: &Function, pointer: Value) -> Option<Vec<u32>> {
    let (mut pending, mut seen, mut offsets) = (vec![pointer], FxHashSet::default(), Vec::new());
    while let Some(value) = pending.pop() {
        let Instruction { op, operands, ty } = &function.values[value];
        match op {
            _ if ty.total_bits() != 64 => return None,
            _ if !seen.insert(value) => {}
            Op::Offset | Op::Cast(Cast::ToSpace | Cast::ToPointer | Cast::ToAddress) => {
                pending.push(operands[0])
            }
            Op::Phi(_) => pending.extend(operands),
            Op::Select => pending.extend(&operands[1..]),
            Op::Load(_) => offsets.push(argument_offset(function, operands[0])?),
            _ => return None,
        }
    }
    Some(offsets)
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
