//! Removes the instructions on which no side effect and no branch depends.
//!
//! LLVM would do that too, but the other passes decide by what a function contains, and dead code
//! must not affect them.

use cranelift_entity::EntitySet;

use crate::ir::Function;

pub fn run(function: &mut Function) {
    let effects = function.instructions().filter(|(_, instruction)| instruction.op.has_effect());
    let control = function.blocks.values().flat_map(|block| block.terminator.operands());
    let mut needed: Vec<_> = effects.map(|(value, _)| value).chain(control.copied()).collect();
    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = needed.pop() {
        if live.insert(value) {
            needed.extend(&function.values[value].operands);
        }
    }
    for block in function.blocks.values_mut() {
        block.body.retain(|&value| live.contains(value));
    }
}
