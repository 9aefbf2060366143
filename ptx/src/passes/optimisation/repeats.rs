//! Merges instructions that compute the same from the same operands.
//!
//! LLVM would do that too. But the matrix pass emits many such, and the addresses pass must count the registers
//! that are really needed.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::*;

pub fn run(function: &mut Function) {
    let (flow, mut replacements) = (Flow::new(function), Replacements::new());
    let mut known = FxHashMap::<_, SmallVec<[(Block, Value); 1]>>::default();
    for &block in &flow.order {
        for &value in &function.blocks[block].body {
            let Instruction { op, operands, ty } = &function.values[value];
            if !op.is_lanewise() && !op.is_thread_number() {
                continue;
            }
            // Each use of a constant has a value of its own.
            let identity = |&it: &Value| match function.values[it].op {
                Op::Constant(bits) => Err((bits, function.ty(it))),
                _ => Ok(replacements[it].expand().unwrap_or(it)),
            };
            let alike = known
                .entry((*ty, SmallVec::<[_; 3]>::from_iter(operands.iter().map(identity))))
                .or_default();
            match alike
                .iter()
                .rev()
                .find(|&&(home, it)| function.values[it].op == *op && flow.dominates(home, block))
            {
                Some(&(_, earlier)) => replacements[value] = earlier.into(),
                None => alike.push((block, value)),
            }
        }
    }
    function.replace(&replacements);
}
