//! The target option `map_f64_to_f32`, with which GPUs before sm_13 computed `.f64` instructions in
//! single precision.
//!
//! An `.f64` keeps its 64 bits of storage, and the value is an `.f32` in the low half. The manual
//! does not say which half NVIDIA uses, so a program that could tell is refused.

use super::{Checked, Checker};
use crate::{Span, tree::*};

impl Checker<'_> {
    /// Gives the `.f64` operands of an instruction single precision. Its types have it already.
    pub(super) fn map_doubles(&mut self, instruction: &mut Instruction) -> Checked {
        let is_private = |it: &Modifier| matches!(it, Modifier::Local | Modifier::Shared);
        let moves_storage = instruction.types.contains(&Type::F64);
        let is_exposed = moves_storage && !instruction.modifiers.iter().any(is_private);
        let keeps_width = moves_storage || instruction.opcode == Opcode::Call;
        if is_exposed || !self.map_operands(&mut instruction.operands, keeps_width) {
            return self.refuse_bits_of_double(instruction.span);
        }
        Ok(())
    }

    /// Returns false if an operand treats a double as bits, or bits as a double.
    fn map_operands(&self, operands: &mut [Operand], keeps_width: bool) -> bool {
        operands.iter_mut().all(|Operand { ty, kind }| {
            let is_double = *ty == Type::F64;
            if is_double && !keeps_width {
                *ty = Type::F32;
            }
            match kind {
                OperandKind::Register(id) => is_double == (self.body.registers[*id] == Type::F64),
                OperandKind::Immediate(bits) if is_double => {
                    *bits = (f64::from_bits(*bits) as f32).to_bits().into();
                    true
                }
                OperandKind::Vector(inner) | OperandKind::List(inner) => {
                    self.map_operands(inner, keeps_width)
                }
                _ => true,
            }
        })
    }

    fn refuse_bits_of_double(&mut self, span: Span) -> Checked {
        Err(self.refuse_old(
            span,
            "`map_f64_to_f32` where the bits of an `.f64` can be seen",
            "that option leaves the layout of a double open; build the program for sm_13 or later",
        ))
    }
}
