//! Gives each variable that all functions of a thread share a slot in the kernel's frame.
//!
//! Its address goes down to the functions that use it as one more parameter. Where LLVM inlines those, it keeps
//! the variable in registers.

use std::collections::BTreeMap;

use crate::{ir::*, passes::analyses::call_graph::CallGraph};

const ALIGNMENT: u32 = 16;

pub fn run(program: &mut Program) {
    let mut sizes = BTreeMap::new();
    for (_, instruction) in program.functions.values().flat_map(Function::instructions) {
        if let Op::ThreadVariable { number, bytes } = instruction.op {
            let size = sizes.entry(number).or_insert(0);
            *size = bytes.max(*size);
        }
    }
    for (variable, size) in sizes {
        let is_use =
            |op: &Op| matches!(*op, Op::ThreadVariable { number, .. } if number == variable);
        let users = CallGraph::new(program).reaching(|function| function.has(is_use));
        for (_, function) in program.functions.iter_mut().filter(|(id, _)| users.contains(*id)) {
            let address = receive(function, Layout { size: size.into(), alignment: ALIGNMENT });
            let mut replacements = Replacements::new();
            for (value, instruction) in &mut function.values {
                match instruction.op {
                    Op::Call(callee) if users.contains(callee) => {
                        instruction.operands.push(address)
                    }
                    ref op if is_use(op) => replacements[value] = address.into(),
                    _ => {}
                }
            }
            function.replace(&replacements);
        }
    }
}

/// Gives a function the variable's address: a new slot in a kernel, and a new parameter elsewhere.
fn receive(function: &mut Function, layout: Layout) -> Value {
    let pointer = Type::pointer(Space::Local);
    let op = if function.kernel.is_some() {
        Op::Slot(function.slots.push(layout))
    } else {
        function.signature.parameters.push(pointer);
        Op::Parameter(function.signature.parameters.len() as u32 - 1)
    };
    function.create(op, &[], pointer)
}
