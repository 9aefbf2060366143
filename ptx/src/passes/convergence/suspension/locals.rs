//! Moves a function's local memory into its frame, where it outlives the hardware's stack frame and
//! has the same address in lockstep and under the scheduler.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};

use super::frame;
use crate::{ir::*, lower::abort};

/// The shape of the program's stack of frames.
#[derive(Clone, Copy)]
pub struct Stack {
    /// The alignment of every frame.
    pub alignment: u32,
    /// Whether recursion or `alloca` may overflow it.
    pub is_unbounded: bool,
}

/// How a function finds its frame. Whoever runs the function sets the first two registers.
pub struct Locals {
    /// The first frame of the stack.
    pub stack: Register,
    pub frame: Register,
    /// The size of the frame together with what `alloca` has added, if the function uses that.
    pub grown_size: Option<Register>,
    /// Constants for the frame's size, and for the offset in the stack beyond which no frame may end.
    /// They are filled in when all frames have been laid out.
    pub size: Value,
    pub limit: Value,
    /// The end of the slots.
    pub slots_end: u64,
}

/// The slots whose contents or address may be needed across a wait. The others, such as those for the
/// arguments of a call, stay where LLVM can turn them into registers.
pub fn lasting_slots(function: &Function, is_wait: impl Fn(Value) -> bool) -> EntitySet<Slot> {
    let mut derived = SecondaryMap::<Value, PackedOption<Slot>>::new();
    // The stretch without waits in which each slot is used, and whether it has been read.
    let mut uses = SecondaryMap::<Slot, Option<(u32, bool)>>::new();
    let (mut lasting, mut stretch) = (EntitySet::new(), 0);
    for block in Flow::new(function).order {
        stretch += 1;
        for &value in &function.blocks[block].body {
            stretch += u32::from(is_wait(value));
            let Instruction { op, operands, .. } = &function.values[value];
            for (index, &operand) in operands.iter().enumerate() {
                let slot = match function.values[operand].op {
                    Op::Slot(slot) => slot,
                    _ if let Some(slot) = derived[operand].expand() => slot,
                    _ => continue,
                };
                let (home, was_read) = uses[slot].get_or_insert((stretch, false));
                match (op, index) {
                    _ if *home != stretch => _ = lasting.insert(slot),
                    (Op::Offset, 0) => derived[value] = slot.into(),
                    (Op::Load(_), 0) => *was_read = true,
                    (Op::Store(_), 0) if !*was_read => {}
                    _ => _ = lasting.insert(slot),
                }
            }
        }
    }
    // A pointer may reach a phi before the walk has come to its definition.
    for (_, phi) in function.instructions().filter(|(_, it)| matches!(it.op, Op::Phi(_))) {
        lasting.extend(phi.operands.iter().filter_map(|&it| derived[it].expand()));
    }
    lasting
}

pub fn uses_alloca(function: &Function) -> bool {
    function.has(Op::uses_stack_top)
}

/// The function must have no phis. Afterwards, it reads its parameters only in its entry block.
pub fn move_to_frame(builder: &Builder, lasting: &EntitySet<Slot>, shape: Stack) -> Locals {
    let [stack, frame] = [(); 2].map(|()| builder.new_register(Type::pointer(Space::Local)));
    let [size, limit] = [(); 2].map(|()| builder.i32(0).value);
    let is_kernel = builder.function().kernel.is_some();
    let head = if is_kernel {
        frame::LINK_BYTES
    } else {
        frame::head_bytes(&builder.function().signature)
    };
    let can_grow = uses_alloca(&builder.function());
    let grown_size = can_grow.then(|| builder.new_register(Type::I32));
    let mut locals = Locals { stack, frame, grown_size, size, limit, slots_end: head.into() };

    let mut replacements = Replacements::new();
    if let Some(grown_size) = grown_size {
        for block in builder.blocks() {
            locals.replace_allocas(builder, block, grown_size, shape, &mut replacements);
        }
    }
    let old_values: Vec<_> = builder.function().values.keys().collect();
    builder.prepend(|| {
        let mut pointers = SecondaryMap::new();
        for slot in lasting.iter() {
            let Layout { size, alignment } = builder.function().slots[slot];
            let start = locals.slots_end.next_multiple_of(alignment.into());
            locals.slots_end = start + size;
            pointers[slot] = PackedOption::from(builder.get(frame).offset(start as i64).value);
        }
        for value in old_values {
            let Instruction { op, ty, .. } = builder.instruction(value);
            match op {
                Op::Slot(slot) => replacements[value] = pointers[slot],
                Op::Parameter(_) if !is_kernel => {
                    let copy = builder.emit(op, &[], ty).apply(Op::Cast(Cast::Reinterpret), ty);
                    replacements[value] = copy.value.into();
                }
                _ => {}
            }
        }
        grown_size.into_iter().for_each(|it| builder.set(it, builder.expr(size)));
        if shape.is_unbounded && !is_kernel {
            locals.check_room(builder.expr(size));
        }
    });
    builder.function_mut().replace(&replacements);
    locals
}

impl Locals {
    /// Fails if the frame cannot grow to this size.
    fn check_room(&self, size: Expr) {
        let builder = size.builder;
        let start = builder.get(self.frame).address() - builder.get(self.stack).address();
        let end = start.binary(IntegerOp::SaturatingAdd(Sign::Unsigned), size);
        builder.when(builder.expr(self.limit).below(end), || {
            abort(builder, abi::runtime::SUSPENDED_STACK_OVERFLOW);
        });
    }

    fn replace_allocas(
        &self,
        builder: &Builder,
        block: Block,
        grown_size: Register,
        shape: Stack,
        replacements: &mut Replacements,
    ) {
        builder.rebuild(block, |value| {
            let Instruction { op, operands, .. } = builder.instruction(value);
            let frame = || builder.get(self.frame);
            let top = || frame().index(builder.get(grown_size));
            match op {
                Op::Allocate(alignment) => {
                    let padding = -top().address() & (alignment - 1);
                    let start = builder.get(grown_size) + padding;
                    let end = (start + (shape.alignment - 1)).binary(
                        IntegerOp::SaturatingAdd(Sign::Unsigned),
                        builder.expr(operands[0]),
                    );
                    builder.set(grown_size, end & !(shape.alignment - 1));
                    self.check_room(builder.get(grown_size));
                    replacements[value] = frame().index(start).value.into();
                }
                Op::SaveStack => replacements[value] = top().value.into(),
                Op::RestoreStack => {
                    builder
                        .set(grown_size, builder.expr(operands[0]).address() - frame().address());
                }
                _ => builder.append(value),
            }
        });
    }
}
