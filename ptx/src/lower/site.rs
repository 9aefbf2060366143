//! [`Site`], one PTX instruction that is being lowered. It reads the instruction's modifiers and
//! operands, and writes its results.
//!
//! A site records which modifiers and operands the lowering code has looked at, and refuses the
//! instruction if any is left over. So a modifier is never dropped because the code did not know of
//! it.

use std::{cell::Cell, fmt::Display};

use ptx_parser::{
    Diagnostic,
    tree::{self, Modifier, Operand, OperandKind, Symbol},
};

use super::{
    function::{Context, fit, sign_of, value_type},
    special, variables,
};
use crate::ir::{Builder, Expr, Sign, Space, Type};

pub struct Site<'a> {
    pub context: &'a Context<'a>,
    pub builder: &'a Builder,
    pub instruction: &'a tree::Instruction,
    /// A bit for each modifier that has been looked at.
    modifiers: Cell<u64>,
    operands: Cell<u64>,
    refused: Cell<bool>,
}

impl<'a> Site<'a> {
    pub fn new(context: &'a Context<'a>, instruction: &'a tree::Instruction) -> Self {
        let (modifiers, operands, refused) = Default::default();
        Self { context, builder: &context.builder, instruction, modifiers, operands, refused }
    }

    pub fn finish(self) {
        let unseen = |seen: &Cell<u64>| seen.get().trailing_ones() as usize;
        if let Some(modifier) = self.instruction.modifiers.get(unseen(&self.modifiers)) {
            self.refuse(format_args!("`.{modifier}` in `{}`", self.spelling()));
        } else if unseen(&self.operands) < self.instruction.operands.len() {
            let count = self.instruction.operands.len();
            self.refuse(format_args!("`{}` with {count} operands", self.spelling()));
        }
    }

    pub fn spelling(&self) -> String {
        let tree::Instruction { opcode, modifiers, types, .. } = self.instruction;
        let words = modifiers.iter().map(Modifier::to_string);
        let words = words.chain(types.iter().map(tree::Type::to_string));
        words.fold(opcode.to_string(), |text, word| text + "." + &word)
    }

    pub fn unsupported(&self) {
        self.refuse(format_args!("`{}`", self.spelling()));
    }

    /// Lowering goes on after a refusal, to find the others, but its result is thrown away.
    pub fn refuse(&self, what: impl Display) {
        if !self.refused.replace(true) {
            self.context.unit.refuse(self.instruction.span, what);
        }
    }

    pub fn explain(&self, message: String, note: &str) {
        self.refused.set(true);
        self.context.unit.report(Diagnostic::new(self.instruction.span, message).with_note(note));
    }

    pub fn has(&self, modifier: Modifier) -> bool {
        self.choose(&[(modifier, ())]).is_some()
    }

    /// Looks up the instruction's modifiers in a table, and returns the meaning of the first that
    /// has not been chosen before. If all have been, it returns that of the first again.
    pub fn choose<T: Copy>(&self, table: &[(Modifier, T)]) -> Option<T> {
        let modifiers = self.instruction.modifiers.iter().enumerate();
        let listed = modifiers.filter_map(|(index, modifier)| {
            table.iter().find(|(entry, _)| entry == modifier).map(|&(_, meaning)| (index, meaning))
        });
        let seen = self.modifiers.get();
        let (index, meaning) = listed.min_by_key(|(index, _)| seen >> index & 1)?;
        self.modifiers.set(seen | 1 << index);
        Some(meaning)
    }

    /// Accepts modifiers that change nothing here.
    pub fn ignore(&self, harmless: &[Modifier]) {
        for (index, modifier) in self.instruction.modifiers.iter().enumerate() {
            self.modifiers.update(|seen| seen | u64::from(harmless.contains(modifier)) << index);
        }
    }

    /// Accepts all modifiers and operands, for an instruction that is only a hint.
    pub fn ignore_all(&self) {
        self.modifiers.set(u64::MAX);
        self.operands.set(u64::MAX);
    }

    /// One of the types in the instruction's name.
    pub fn ty(&self, index: usize) -> Type {
        value_type(self.instruction.types[index])
    }

    /// The sign of the first type in the instruction's name.
    pub fn sign(&self) -> Sign {
        sign_of(self.instruction.types[0])
    }

    pub fn guard(&self) -> Option<Expr<'a>> {
        let guard = self.instruction.guard?;
        let predicate = self.context.get(guard.register);
        Some(if guard.negated { !predicate } else { predicate })
    }

    pub fn operand_count(&self) -> usize {
        self.instruction.operands.len()
    }

    pub fn operand(&self, index: usize) -> &'a Operand {
        self.operands.update(|seen| seen | 1 << index);
        &self.instruction.operands[index]
    }

    pub fn read(&self, index: usize) -> Expr<'a> {
        self.value(self.operand(index))
    }

    /// Reads an operand that may be left out.
    pub fn read_optional(&self, index: usize) -> Option<Expr<'a>> {
        (index < self.operand_count()).then(|| self.read(index))
    }

    pub fn value(&self, operand: &Operand) -> Expr<'a> {
        let ty = value_type(operand.ty);
        let bits = |bits| self.builder.constant(Type::integer(ty.total_bits()), bits);
        let value = match operand.kind {
            OperandKind::Register(register) => self.context.get(register),
            OperandKind::Not(register) => !self.context.get(register),
            OperandKind::Special(register) => special::read(self, register),
            OperandKind::Immediate(immediate) => bits(immediate),
            OperandKind::Symbol(Symbol::Variable(variable), offset) => {
                let pointer = variables::pointer(self, variable).offset(offset);
                self.check_address_width(pointer.ty.space().unwrap_or(Space::Generic), ty);
                pointer.address()
            }
            OperandKind::Symbol(Symbol::Function(function), offset) => {
                let address = crate::summary::function_address(self.context.unit.module, function);
                bits(address.wrapping_add_signed(offset))
            }
            OperandKind::Vector(ref elements) => {
                let elements = elements.iter().flat_map(|element| self.value(element).elements());
                return self.builder.vector(&elements.collect::<Vec<_>>());
            }
            _ => {
                self.unsupported();
                bits(0)
            }
        };
        fit(value, ty, Sign::Unsigned)
    }

    pub fn check_address_width(&self, space: Space, address: Type) {
        if address.bits() < space.address_type().bits() {
            self.refuse(format_args!("a {}-bit address in {space} memory", address.bits()));
        }
    }

    pub fn write(&self, index: usize, value: Expr) {
        self.assign(self.operand(index), value);
    }

    /// Writes a destination that may be a pair, `d|p`.
    pub fn write_pair(&self, first: Expr, second: impl FnOnce() -> Expr<'a>) {
        match &self.operand(0).kind {
            OperandKind::Pair(pair) => {
                let second = second();
                self.assign(&pair[0], first);
                self.assign(&pair[1], second);
            }
            _ => self.write(0, first),
        }
    }

    pub fn assign(&self, operand: &Operand, value: Expr) {
        match &operand.kind {
            &OperandKind::Register(register) => {
                self.context.set(register, value, sign_of(operand.ty))
            }
            OperandKind::Vector(elements) => {
                let width = value.ty.total_bits() / elements.len() as u32;
                let parts = match usize::from(value.ty.elements) == elements.len() {
                    true => value,
                    false => value.reinterpret(Type::integer(width).times(elements.len())),
                };
                for (element, part) in elements.iter().zip(parts.elements()) {
                    self.assign(element, part);
                }
            }
            OperandKind::Sink => {}
            _ => self.unsupported(),
        }
    }

    /// The type of a whole operand, which is a vector if the operand is one.
    pub fn operand_type(&self, index: usize) -> Type {
        let Operand { ty, kind } = &self.instruction.operands[index];
        let ty = value_type(*ty);
        match kind {
            OperandKind::Vector(elements) => ty.times(usize::from(ty.elements) * elements.len()),
            _ => ty,
        }
    }
}
