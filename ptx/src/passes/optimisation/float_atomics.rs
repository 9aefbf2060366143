//! Finds the atomic float additions that can use the hardware's instruction.
//!
//! On some GPUs that instruction works only on device memory, and the update is lost on host or
//! managed memory. So LLVM emits a compare-and-swap loop by default. If the address derives from a
//! kernel argument, this pass uses the instruction and records the argument. The driver checks it
//! at each launch, and uses another kernel variant if it points outside device memory.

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

/// The offsets of the kernel arguments from which the pointer may derive, or `None` if it may come
/// from anywhere else.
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
