//! Passes a kernel parameter of 4 or 8 bytes as a value, if the kernel only ever reads it whole.
//!
//! LLVM loads all such values at the kernel's entry, where it merges neighbours into one wide load.

use crate::ir::*;

pub fn run(function: &mut Function) {
    let Some(kernel) = &function.kernel else { return };
    let index = |value: Value| match function.values[value].op {
        Op::Parameter(index) => Some(index as usize),
        _ => None,
    };
    let is_word = |it: &Layout| matches!(it.size, 4 | 8) && it.size == it.alignment.into();
    let mut is_value: Vec<_> = kernel.parameters.iter().map(is_word).collect();
    let mut loads = Vec::new();
    for (value, Instruction { op, operands, ty }) in function.instructions() {
        let is_whole = |&it: &usize| 8 * kernel.parameters[it].size == ty.total_bits().into();
        match operands.first().and_then(|&it| index(it)).filter(is_whole) {
            Some(parameter) if matches!(op, Op::Load(_)) => loads.push((value, parameter)),
            _ => operands.iter().filter_map(|&it| index(it)).for_each(|it| is_value[it] = false),
        }
    }

    for (load, parameter) in loads.into_iter().filter(|&(_, it)| is_value[it]) {
        let Instruction { ty, .. } = function.values[load];
        let bits = Type::integer(ty.total_bits());
        function.signature.parameters[parameter] = bits;
        let value = function.create(Op::Parameter(parameter as u32), &[], bits);
        function.values[load] =
            Instruction { op: Op::Cast(Cast::Reinterpret), operands: [value][..].into(), ty };
    }
}
