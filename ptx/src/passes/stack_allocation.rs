//! Gives each thread its own top of the stack, for `alloca`, `stacksave` and `stackrestore`.
//!
//! The hardware's stack pointer belongs to the whole wave, so a lane that lowered it would free what other
//! lanes still use. Here it only rises, to the highest top of any lane, until the function returns.

use crate::ir::*;

pub fn run(function: &mut Function) {
    if !function.has(Op::uses_stack_top) {
        return;
    }
    let mut replacements = Replacements::default();
    Builder::edit(function, |builder| {
        let local = Type::pointer(Space::Local);
        let top = builder.new_slot(Layout { size: 4, alignment: 4 });
        for block in builder.blocks() {
            builder.rebuild(block, |value| {
                let Instruction { op, operands, .. } = builder.instruction(value);
                match op {
                    Op::Allocate(alignment) => {
                        let start = top.load(AccessKind::Plain, local).address() + (alignment - 1);
                        let start = (start & !(alignment - 1)).pointer(Space::Local);
                        let end = start.index(builder.expr(operands[0]));
                        end.address().apply(Op::RaiseStack, Type::VOID);
                        top.store(AccessKind::Plain, end);
                        replacements[value] = start.value.into();
                    }
                    Op::SaveStack => {
                        replacements[value] = top.load(AccessKind::Plain, local).value.into();
                    }
                    Op::RestoreStack => top.store(AccessKind::Plain, builder.expr(operands[0])),
                    _ => builder.append(value),
                }
            });
        }
        builder.prepend(|| top.store(AccessKind::Plain, builder.emit(Op::FrameEnd, &[], local)));
    });
    function.replace(&replacements);
}
