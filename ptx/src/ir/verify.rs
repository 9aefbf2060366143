//! Checks the invariants of the IR, in the blocks that can be reached:
//!
//! - nothing jumps to the entry block;
//! - a leaf is in no block, and any other value that is used is in exactly one;
//! - a value's definition dominates its uses, where a phi uses it at the end of the predecessor;
//! - phis come first in their block, and have one operand for each edge into it;
//! - the results of a call or a synchronising operation come right after it;
//! - operands and results have the types that their operation takes and gives;
//! - calls and returns agree with the signatures, and no kernel is called;
//! - each synchronising operation has a body with its signature, and no body is called directly.

use cranelift_entity::SecondaryMap;

use super::{print::Printer, *};

/// Checks all functions, and describes the first violation of an invariant.
pub fn verify(program: &Program) -> Result<(), String> {
    program.functions.values().try_for_each(|function| {
        let verifier = Verifier { program, function, flow: Flow::new(function) };
        verifier.run().map_err(|violation| format!("in {}: {violation}", function.name))
    })
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    flow: Flow,
}

impl Verifier<'_> {
    fn run(&self) -> Result<(), String> {
        let Function { blocks, values, .. } = self.function;
        let printer = Printer(self.program, self.function);
        if !self.flow.predecessors[Function::ENTRY].is_empty() {
            return Err("the entry block has a predecessor".into());
        }
        let mut places = SecondaryMap::<Value, Option<(Block, usize)>>::new();
        for &block in &self.flow.order {
            for (index, &value) in blocks[block].body.iter().enumerate() {
                if places[value].replace((block, index)).is_some() || values[value].op.is_leaf() {
                    return Err(format!("{value} is a leaf in a block, or is in two places"));
                }
            }
        }
        let available = |value: Value, block: Block, index: usize| match places[value] {
            Some((home, position)) if home == block => position < index,
            Some((home, _)) => self.flow.dominates(home, block),
            None => values[value].op.is_leaf() && self.is_well_typed(&values[value]),
        };

        for &block in &self.flow.order {
            let BlockData { body, terminator } = &blocks[block];
            let is_phi = |&&value: &&Value| matches!(values[value].op, Op::Phi(_));
            let is_result = |&value: &Value| matches!(values[value].op, Op::Result(_));
            let phis = body.iter().take_while(is_phi).count();
            for (index, &value) in body.iter().enumerate() {
                let Instruction { op, operands, .. } = &values[value];
                let violation = |what| Err(format!("`{}` {what}", printer.instruction(value)));
                let defined = match op {
                    Op::Phi(from) if index >= phis || !self.are_edges(from, block) => {
                        return violation("is not first in its block, or does not match its edges");
                    }
                    Op::Phi(from) => (operands.iter().zip(from))
                        .all(|(&operand, &from)| available(operand, from, usize::MAX)),
                    Op::Result(_) => {
                        body[..index].iter().rfind(|it| !is_result(it)) == operands.first()
                    }
                    _ => operands.iter().all(|&operand| available(operand, block, index)),
                };
                if !defined {
                    return violation("uses a value where it is not defined");
                }
                if !self.is_well_typed(&values[value]) {
                    return violation("has wrong types");
                }
            }
            let operands = terminator.operands();
            let expected: &[Type] = match terminator {
                Terminator::Branch(..) => &[Type::BOOL],
                Terminator::Switch(..) => &[Type::I32],
                Terminator::Return(_) => &self.function.signature.results,
                _ => &[],
            };
            if self.types(operands) != expected
                || !operands.iter().all(|&operand| available(operand, block, usize::MAX))
            {
                return Err(format!("`{}` has a wrong operand", printer.terminator(terminator)));
            }
        }
        Ok(())
    }

    fn are_edges(&self, from: &[Block], block: Block) -> bool {
        let [mut listed, mut edges] = [from.to_vec(), self.flow.predecessors[block].clone()];
        listed.sort();
        edges.sort();
        listed == edges
    }

    fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value)).collect()
    }

    fn is_well_typed(&self, instruction: &Instruction) -> bool {
        const I32: Type = Type::I32;
        let &Instruction { ref op, ref operands, ty } = instruction;
        let types = self.types(operands);
        let all = |count: usize, ty: Type| types.len() == count && types.iter().all(|&t| t == ty);
        let tests = |operand: Type| ty == operand.with_element(Type::BOOL);
        let is_pointer = |ty: Type| ty.space().is_some();
        match (op, &types[..]) {
            (Op::Constant(bits), []) => {
                ty.is_integer() || ty.is_float() || (ty.space().is_some() && *bits == 0)
            }
            (&Op::Parameter(index), []) => {
                self.function.signature.parameters.get(index as usize) == Some(&ty)
            }
            (Op::Slot(_) | Op::SaveStack | Op::FrameEnd, []) | (Op::Allocate(_), [I32]) => {
                ty == Type::pointer(Space::Local)
            }
            (Op::RestoreStack, _) => all(1, Type::pointer(Space::Local)),
            (Op::RaiseStack, _) => all(1, I32),
            (Op::Shared(_), []) => ty == Type::pointer(Space::Shared),
            (Op::Import(_), []) => ty == Type::pointer(Space::Global),
            (&Op::Get(register), []) => ty == self.function.registers[register],
            (&Op::Set(register), &[value]) => value == self.function.registers[register],
            (Op::Phi(blocks), _) => all(blocks.len(), ty),

            (Op::Integer(op), _) => ty.is_integer() && all(op.arity(), ty),
            (Op::Compare(_), &[a, b]) => a.is_integer() && a == b && tests(a),
            (Op::Float(FloatOp::Convert, mode), &[a]) => {
                let resizes = a.bits() != ty.bits() && a.elements == ty.elements;
                a.is_float() && ty.is_float() && resizes && mode.rounding == Rounding::Nearest
            }
            (Op::Float(FloatOp::Exponent, _), &[a]) => a.is_float() && ty == I32,
            (Op::Float(FloatOp::Scale, _), &[a, I32]) => a.is_float() && ty == a,
            (&Op::Float(op, mode), _) => {
                let directs = match op {
                    FloatOp::Add | FloatOp::Sub | FloatOp::Mul | FloatOp::Fma => {
                        ty == Type::F32 || ty == Type::F64
                    }
                    _ => op == FloatOp::Round,
                };
                ty.is_float()
                    && all(op.arity(), ty)
                    && (directs || mode.rounding == Rounding::Nearest)
            }
            (Op::FloatCompare(..), &[a, b]) => a.is_float() && a == b && tests(a),
            (Op::Class(_), &[a]) => a.is_float() && tests(a),
            (&Op::Cast(cast), &[from]) => casts(cast, from, ty),
            (Op::Select, &[condition, a, b]) => {
                let fits = condition == Type::BOOL || condition == ty.with_element(Type::BOOL);
                fits && a == ty && b == ty
            }
            (Op::Vector, _) => ty.elements > 1 && all(ty.elements.into(), ty.element()),
            (&Op::Extract(index), &[vector]) => index < vector.elements && ty == vector.element(),
            (Op::PermuteBytes | Op::DotBytes(..), [I32, I32, I32]) => ty == I32,
            (Op::DotHalves, &[a, b, Type::F32]) => {
                a == Type::F16.times(2) && a == b && ty == Type::F32
            }
            (Op::Tile(kind), _) => {
                all(kind.sums() + 3 * usize::from(kind.depth), I32) && ty == I32.times(kind.sums())
            }
            (Op::RowDots(_), _) => types == [ty, I32, ty] && ty == I32.times(4),
            (Op::Matrix(_) | Op::WaveMatrix(_), &[a, b, sums]) => a == b && sums == ty,
            (Op::IntersectBoxes, &[Type::I64, Type::F32, ref ray @ ..]) => {
                ray == [Type::F32.times(3); 3] && ty == I32.times(4)
            }
            (Op::ThreadVariable { .. }, []) => ty == Type::pointer(Space::Local),

            (Op::Offset, &[base, bytes]) => {
                is_pointer(ty) && base == ty && bytes == ty.as_integer()
            }
            (Op::Load(_), &[pointer]) => is_pointer(pointer) && ty.bits() >= 8,
            (Op::Store(_), &[pointer, value]) => is_pointer(pointer) && value.bits() >= 8,
            (Op::Atomic(AtomicOp::CompareExchange, ..), &[pointer, expected, value]) => {
                is_pointer(pointer) && ty.is_integer() && expected == ty && value == ty
            }
            (Op::Atomic(op, ..), &[pointer, value]) => {
                let float =
                    matches!(op, AtomicOp::FloatAdd | AtomicOp::FloatMin | AtomicOp::FloatMax);
                is_pointer(pointer) && value == ty && ty.is_float() == float
            }
            (Op::Copy(4 | 8 | 16), &[to, from, I32]) => is_pointer(to) && is_pointer(from),
            (Op::Query(Query::Zeros), []) => ty == Type::pointer(Space::Global),
            (Op::Fence(ordering, _) | Op::SharedFence(ordering), []) => {
                *ordering != Ordering::Relaxed
            }
            (&Op::Image(op, shape), &[image, at, ref rest @ ..]) => {
                let coordinate = if op == ImageOp::Sample { Type::F32 } else { I32 };
                let fits = match (op, rest) {
                    (ImageOp::Load, []) => ty == I32.times(4),
                    (ImageOp::Sample, &[sampler]) => sampler == ty && ty == I32.times(4),
                    (ImageOp::Store, &[texel]) => texel == I32.times(4),
                    (ImageOp::Atomic(_), [I32 | Type::I64]) => true,
                    _ => false,
                };
                let count = if shape == Shape::Plane { 2 } else { 3 };
                fits && image == I32.times(8) && at == coordinate.times(count)
            }

            (Op::Query(Query::IsShared | Query::IsLocal | Query::IsArgument), _) => {
                all(1, Type::pointer(Space::Generic)) && ty == Type::BOOL
            }
            (Op::Query(Query::Ticks | Query::Launch | Query::Import(_)), [])
            | (Op::WaveBallot, [Type::BOOL]) => ty == Type::I64,
            (Op::Query(Query::Arguments), []) => ty == Type::pointer(Space::Constant),
            (Op::ReadLane, &[value @ (I32 | Type::I64), I32]) => ty == value,
            (Op::Query(_), [])
            | (Op::Shuffle | Op::WaveShuffle, [I32, I32])
            | (Op::ShuffleQuad(0..4) | Op::ShuffleXor(0..32), [I32])
            | (Op::LoadMatrix { index: 0..4, .. }, [I32])
            | (Op::Hide, [I32])
            | (Op::Ballot, [Type::BOOL]) => ty == I32,
            (
                Op::Barrier(Scope::Warp | Scope::Block)
                | Op::Reconverge
                | Op::KeepOrder
                | Op::KeepRolled
                | Op::Sleep,
                [],
            )
            | (Op::Yield | Op::Gather(_) | Op::CommitCopies | Op::AwaitCopies(_), [])
            | (Op::Materialise, [_]) => true,

            (&Op::Call(callee), _) => {
                let callee = &self.program.functions[callee];
                let is_callable = callee.kernel.is_none() && callee.role != Role::SyncBody;
                is_callable && types == callee.signature.parameters
            }
            (&Op::Sync(sync), _) => sync.signature().is_some_and(|signature| {
                let has_body = self.program.callee(op).is_some_and(|it| it.signature == signature);
                has_body && types == signature.parameters
            }),
            (&Op::Result(index), [_]) => {
                let callee = self.program.callee(&self.function.values[operands[0]].op);
                callee.is_some_and(|it| it.signature.results.get(index as usize) == Some(&ty))
            }
            _ => false,
        }
    }
}

fn casts(cast: Cast, from: Type, to: Type) -> bool {
    let elementwise = from.elements == to.elements;
    let integers = elementwise && from.is_integer() && to.is_integer();
    let pointers = [from, to].map(|ty| ty.space().is_some());
    match cast {
        Cast::Truncate => integers && from.bits() > to.bits(),
        Cast::Extend(_) => integers && from.bits() < to.bits(),
        Cast::Reinterpret if from == to => true,
        Cast::Reinterpret => pointers == [false, false] && from.total_bits() == to.total_bits(),
        Cast::ToFloat(_) => elementwise && from.is_integer() && to.is_float(),
        Cast::ToInteger(_) => elementwise && from.is_float() && to.is_integer(),
        Cast::ToAddress => pointers == [true, false] && to == from.as_integer(),
        Cast::ToPointer => pointers == [false, true] && from == to.as_integer(),
        Cast::ToSpace => pointers == [true, true] && from != to,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn violation(build: impl FnOnce(&Builder)) -> String {
        let builder = Builder::new(Function { name: "f".into(), ..Function::default() });
        build(&builder);
        let mut program = Program::default();
        program.functions.push(builder.finish());
        verify(&program).unwrap_err()
    }

    #[test]
    fn refuses_mixed_types() {
        let violation =
            violation(|builder| _ = builder.query(Query::Lane) + builder.query(Query::Ticks));
        assert_eq!(violation, "in f: `v2: i32 = add v0, v1` has wrong types");
    }

    #[test]
    fn refuses_a_use_that_its_definition_does_not_dominate() {
        let violation = violation(|builder| {
            let mut lane = builder.i32(0);
            builder.when(builder.bool(true), || lane = builder.query(Query::Lane));
            _ = lane + 1;
        });
        assert_eq!(violation, "in f: `v4: i32 = add v2, 1` uses a value where it is not defined");
    }

    #[test]
    fn refuses_a_phi_that_misses_an_edge() {
        let violation = violation(|builder| {
            builder.when(builder.bool(true), || {});
            builder.emit(Op::Phi([Function::ENTRY].into()), &[builder.i32(1)], Type::I32);
        });
        assert!(violation.ends_with("does not match its edges"), "{violation}");
    }

    #[test]
    fn checks_the_operands_and_the_body_of_a_synchronising_operation() {
        let op = SyncOp::Vote(VoteMode::Ballot);
        let verdict = |condition: Type, body: Option<SyncOp>| {
            let builder = Builder::new(Function { name: "f".into(), ..Function::default() });
            builder.sync(op, &[builder.i32(3), builder.constant(condition, 1)]);
            let mut program = Program::default();
            program.functions.push(builder.finish());
            if let Some(signature) = body.and_then(SyncOp::signature) {
                let body = Builder::new(Function { signature, ..Function::default() }).finish();
                program.sync_bodies.push((op, program.functions.push(body)));
            }
            verify(&program)
        };
        let refused = Err("in f: `v2 = sync.vote.ballot 3, 1` has wrong types".to_owned());
        assert_eq!(verdict(Type::BOOL, Some(op)), Ok(()));
        assert_eq!(verdict(Type::I32, Some(op)), refused);
        assert_eq!(verdict(Type::BOOL, Some(SyncOp::Vote(VoteMode::Any))), refused);
        assert_eq!(verdict(Type::BOOL, None), refused);
    }

    #[test]
    fn refuses_a_return_against_the_signature() {
        let violation =
            violation(|builder| builder.leave(Terminator::Return(vec![builder.i32(7).value])));
        assert_eq!(violation, "in f: `return (7)` has a wrong operand");
    }
}
