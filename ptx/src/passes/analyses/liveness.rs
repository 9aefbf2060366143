//! Liveness of registers, in a function that is out of SSA form. A register is live where some path
//! leads to a `get` of it without passing a `set`.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::ir::*;

/// The blocks in which a register is used.
#[derive(Default, Clone)]
pub struct Usage {
    pub set_in: Vec<Block>,
    /// The blocks that read the register before they set it.
    pub needed_in: Vec<Block>,
}

pub fn usages(function: &Function, flow: &Flow) -> SecondaryMap<Register, Usage> {
    let mut usages = SecondaryMap::<Register, Usage>::new();
    for &block in &flow.order {
        for &value in &function.blocks[block].body {
            match function.values[value].op {
                Op::Set(register) if usages[register].set_in.last() != Some(&block) => {
                    usages[register].set_in.push(block);
                }
                Op::Get(register) if usages[register].set_in.last() != Some(&block) => {
                    usages[register].needed_in.push(block);
                }
                _ => {}
            }
        }
    }
    usages
}

/// Calls `visit` for each register, with the blocks that set it and those at whose start it is live.
pub fn for_each_register(
    function: &Function,
    flow: &Flow,
    mut visit: impl FnMut(Register, &[Block], &[Block]),
) {
    let [mut sets, mut needs] =
        [(); 2].map(|()| SecondaryMap::<Block, PackedOption<Register>>::new());
    for (register, Usage { set_in, needed_in: pending }) in usages(function, flow).iter_mut() {
        set_in.iter().for_each(|&block| sets[block] = register.into());
        let mut live = Vec::new();
        while let Some(block) = pending.pop() {
            if std::mem::replace(&mut needs[block], register.into()) != register.into() {
                live.push(block);
                let predecessors = flow.predecessors[block].iter();
                pending.extend(predecessors.filter(|&&it| sets[it] != register.into()));
            }
        }
        visit(register, set_in, &live);
    }
}
