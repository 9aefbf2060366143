//! Recovers pointers from the integers in which PTX keeps addresses.
//!
//! For LLVM, an address that has passed through an integer has lost its base object and its address
//! space. LLVM then cannot tell accesses apart, keep a stack slot in registers, or replace a
//! generic access by a cheaper one. So where an address is one pointer plus plain numbers, this
//! pass repeats the arithmetic on the pointer.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};

use crate::ir::*;

/// What an integer is made of. This is a lattice: during the analysis, a value only moves down the
/// list.
#[derive(Clone, Copy, Default, PartialEq)]
enum Origin {
    #[default]
    Unknown,
    /// No address went into it.
    Number,
    /// One pointer plus numbers. For shared and local memory, this need hold only for the low 32
    /// bits.
    Pointer(Space),
    /// Anything else, such as the difference of two addresses.
    Mixed,
}

type Origins = SecondaryMap<Value, Origin>;

pub fn run(function: &mut Function) {
    let flow = Flow::new(function);
    let origins = analyse(function, &flow);
    let mut replacements = Replacements::new();
    Builder::edit(function, |builder| {
        let mut twins = Twins { builder, origins: &origins, pointers: SecondaryMap::new() };
        let mut phis = Vec::new();
        for &block in &flow.order {
            let body = std::mem::take(&mut builder.function_mut().blocks[block].body);
            builder.switch_to(block);
            for value in body {
                builder.append(value);
                let instruction = builder.instruction(value);
                match (origins[value], &instruction.op) {
                    (Origin::Pointer(space), op) => {
                        twins.pointers[value] = twins.build(&instruction, space).value.into();
                        phis.extend(matches!(op, Op::Phi(_)).then_some(value));
                    }
                    (_, Op::Cast(Cast::ToPointer)) => {
                        replacements[value] = twins.substitute(&instruction).into();
                    }
                    _ => {}
                }
            }
        }
        let values = &mut builder.function_mut().values;
        for phi in phis {
            let twin = |value: Value| twins.pointers[value].unwrap();
            values[twin(phi)].operands = values[phi].operands.iter().copied().map(twin).collect();
        }
    });
    function.replace(&replacements);
}

fn analyse(function: &Function, flow: &Flow) -> Origins {
    let mut origins = Origins::new();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &value in flow.order.iter().flat_map(|&block| &function.blocks[block].body) {
            let origin = join(origins[value], origin(function, &origins, &function.values[value]));
            changed |= std::mem::replace(&mut origins[value], origin) != origin;
        }
    }
    origins
}

fn join(a: Origin, b: Origin) -> Origin {
    match (a, b) {
        (Origin::Unknown, other) | (other, Origin::Unknown) => other,
        _ if a == b => a,
        _ => Origin::Mixed,
    }
}

fn origin(function: &Function, origins: &Origins, instruction: &Instruction) -> Origin {
    use Origin::*;
    let Instruction { op, operands, ty } = instruction;
    let of =
        |&value: &Value| if function.values[value].op.is_leaf() { Number } else { origins[value] };
    let operand = |index: usize| of(&operands[index]);
    match op {
        Op::Cast(Cast::ToAddress) => function.ty(operands[0]).space().map_or(Mixed, Pointer),
        Op::Phi(_) => operands.iter().map(of).fold(Unknown, join),
        Op::Select => join(operand(1), operand(2)),
        Op::Integer(op @ (IntegerOp::Add | IntegerOp::Sub)) => match (operand(0), operand(1)) {
            (origin, Number) => origin,
            (Number, origin) if *op == IntegerOp::Add => origin,
            _ => Mixed,
        },
        Op::Cast(Cast::Truncate | Cast::Extend(_))
            if ty.bits() >= 32 && matches!(operand(0), Pointer(space) if space.is_window()) =>
        {
            operand(0)
        }
        Op::Load(_) | Op::Compare(_) => Number,
        _ if operands.iter().all(|operand| of(operand) == Number) => Number,
        _ => Mixed,
    }
}

/// Builds a pointer beside each integer that stands for one.
struct Twins<'a> {
    builder: &'a Builder,
    origins: &'a Origins,
    pointers: SecondaryMap<Value, PackedOption<Value>>,
}

impl<'a> Twins<'a> {
    fn build(&self, instruction: &Instruction, space: Space) -> Expr<'a> {
        let Instruction { op, operands, .. } = instruction;
        let operand = |index: usize| self.builder.expr(operands[index]);
        let pointer = |index: usize| self.builder.expr(self.pointers[operands[index]].unwrap());
        match op {
            Op::Cast(Cast::ToAddress) => operand(0),
            Op::Cast(_) => pointer(0),
            Op::Phi(_) => self.builder.emit(op.clone(), &[], Type::pointer(space)),
            Op::Select => operand(0).select(pointer(1), pointer(2)),
            Op::Integer(IntegerOp::Sub) => pointer(0).index(-operand(1)),
            _ if self.pointers[operands[0]].is_some() => pointer(0).index(operand(1)),
            _ => pointer(1).index(operand(0)),
        }
    }

    /// The pointer to use in place of a `to_pointer`, if there is one.
    fn substitute(&self, conversion: &Instruction) -> Option<Value> {
        let address = conversion.operands[0];
        let Origin::Pointer(known) = self.origins[address] else { return None };
        let wanted = conversion.ty.space()?;
        let same_number = known == wanted || !(known.is_window() || wanted.is_window());
        same_number
            .then(|| self.builder.expr(self.pointers[address].unwrap()).in_space(wanted).value)
    }
}
