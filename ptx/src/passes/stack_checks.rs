//! Makes a thread fail before it overflows its stack.
//!
//! Only recursion and `alloca` use an amount that is unknown when compiling, and the hardware checks
//! nothing. So each recursive function starts by testing the address of its frame, and each `alloca`
//! first tests where its bytes would end.

use abi::{runtime::STACK_OVERFLOW, symbols::STACK_END};

use crate::{ir::*, lower, passes::analyses::call_graph::CallGraph};

/// The most by which the stack pointer is rounded up after an `alloca`.
const ROUNDING: u32 = 64;

pub fn run(program: &mut Program) {
    let calls = CallGraph::new(program);
    let recursive: Vec<_> = program.functions.keys().filter(|&it| calls.is_recursive(it)).collect();
    let mut has_checks = !recursive.is_empty();
    for id in recursive {
        Builder::edit(&mut program.functions[id], |builder| {
            let frame = builder.new_slot(Layout { size: 1, alignment: 1 });
            builder.prepend(|| check(frame.address().low(64)));
        });
    }
    for function in program.functions.values_mut().filter(|it| allocates(it)) {
        Builder::edit(function, check_allocations);
        has_checks = true;
    }
    if has_checks && !std::mem::replace(&mut program.can_fail, true) {
        for kernel in program.functions.values_mut().filter(|it| it.kernel.is_some()) {
            Builder::edit(kernel, |builder| builder.prepend(|| lower::guard(builder)));
        }
    }
}

fn allocates(function: &Function) -> bool {
    function.has(|op| matches!(op, Op::Allocate(_)))
}

fn check_allocations(builder: &Builder) {
    for block in builder.blocks() {
        builder.rebuild(block, |value| {
            let Instruction { op, operands, ty } = builder.instruction(value);
            if let Op::Allocate(alignment) = op {
                let top = builder.emit(Op::SaveStack, &[], ty).address().low(64);
                check(top + builder.expr(operands[0]).low(64) + (alignment + ROUNDING));
            }
            builder.append(value);
        });
    }
}

fn check(address: Expr) {
    let builder = address.builder;
    let end = builder.query(Query::Import(STACK_END));
    builder.when(end.below(address), || lower::abort(builder, STACK_OVERFLOW));
}
