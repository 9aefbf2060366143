//! Checks address operands such as `[a+4]` and `array[i]`, and the rules for accessing parameters.
//! Where an operand implies arithmetic, this file adds the instructions that compute it.

use super::{
    Checked, Checker, fault,
    operand::{Named, fits},
};
use crate::{
    Span,
    forms::{Role, Scalar},
    syntax::{Constant, Term, TermKind},
    tree::*,
};

fn space_name(space: Option<Space>) -> String {
    space.map_or("generic".into(), |space| format!("`.{space:?}`").to_lowercase())
}

impl Checker<'_> {
    /// `[base + offset]` or `array[index]`, in a state space or, for `None`, generic.
    pub(super) fn address(&mut self, space: Option<Space>, term: &Term) -> Checked<OperandKind> {
        let inner = match &term.kind {
            TermKind::Brackets(terms) if terms.len() == 1 => &terms[0],
            TermKind::Element(array, index) => {
                let array = self.addressed_variable(space, *array)?;
                let (base, offset) =
                    self.element_address(array, index, space.is_none(), Type::U64)?;
                return Ok(OperandKind::Address(base, offset));
            }
            // The brackets are required from ISA 1.2.
            TermKind::Name | TermKind::Offset(..) if self.unit.dialect.is_before((1, 2)) => term,
            _ => {
                return fault(term.span, "expected an address in brackets, as in `[a]` or `[a+4]`");
            }
        };
        let suffix = term.span.of(self.text).rsplit_once(']').map_or("", |(_, it)| it.trim());
        if !matches!(suffix, "" | ".unified") {
            return fault(term.span, "only `.unified` can follow an address");
        }
        let (base, offset) = inner.split_offset();
        match (&base.kind, base.constant().and_then(Constant::integer)) {
            (_, Some(address)) if space == Some(Space::Local) => {
                Ok(OperandKind::Address(Base::Zero, address as i64))
            }
            (_, Some(_)) => fault(
                inner.span,
                "only a `.local` address can be a constant; move it into a register",
            ),
            (TermKind::Name, _) => Ok(OperandKind::Address(self.base(space, base.span)?, offset)),
            _ => fault(inner.span, "expected a register or a variable, and an optional offset"),
        }
    }

    fn base(&mut self, space: Option<Space>, span: Span) -> Checked<Base> {
        let Named::Register { first, ty, lanes } = self.named(span)? else {
            return self.addressed_variable(space, span).map(Base::Variable);
        };
        let name = span.of(self.text);
        if lanes > 1 || !fits(ty, Type::U8, true) || ty.bits() > 64 || ty.kind() == Kind::Float {
            return fault(span, format!("an address is an integer, but `{name}` is `.{ty}`"));
        } else if matches!(space, None | Some(Space::Global))
            && ty.bits() == 32
            && !self.allow_narrow_address(span)
        {
            return fault(
                span,
                format!("a {} address has 64 bits, but `{name}` is `.{ty}`", space_name(space)),
            );
        }
        Ok(Base::Register(first))
    }

    fn addressed_variable(&mut self, space: Option<Space>, span: Span) -> Checked<VariableId> {
        let name = span.of(self.text);
        let Named::Symbol(Symbol::Variable(id)) = self.named(span)? else {
            return fault(span, format!("`{name}` is not a variable in memory"));
        };
        let own = self.module.variables[id].space;
        if space.map_or(matches!(own, Space::Param | Space::Opaque), |space| space != own) {
            let (own, space) = (space_name(Some(own)), space_name(space));
            return fault(span, format!("`{name}` is in {own}, but this address is {space}"));
        }
        Ok(id)
    }

    /// Whether an operand can be the address of a symbol, or the texture or surface that it names.
    pub(super) fn takes_symbol(&self, pattern: &Scalar, symbol: Symbol) -> bool {
        let variable = match symbol {
            Symbol::Variable(id) => Some(&self.module.variables[id]),
            Symbol::Function(_) => None,
        };
        let is_address = fits(Type::U64, pattern.ty, true);
        match pattern.role {
            _ if pattern.ty.kind() == Kind::Opaque => {
                variable.is_some_and(|it| it.ty == pattern.ty)
            }
            Role::Any => is_address,
            Role::Pointer(space) => {
                is_address && variable.is_some_and(|it| space.is_none_or(|space| space == it.space))
            }
            _ => false,
        }
    }

    /// `name + offset` or `array[index]` as a value.
    pub(super) fn sum(&mut self, pattern: &Scalar, term: &Term) -> Checked<OperandKind> {
        let (base, offset) = term.split_offset();
        let (span, index) = match &base.kind {
            TermKind::Name => (base.span, None),
            TermKind::Element(array, index) => (*array, Some(index)),
            _ => return fault(base.span, "expected a register or a variable"),
        };
        let (named, ty) = (self.named(span)?, pattern.ty);
        Ok(match (self.named_scalar(pattern, named, span)?, index) {
            (OperandKind::Symbol(symbol, _), None) => OperandKind::Symbol(symbol, offset),
            (OperandKind::Symbol(Symbol::Variable(array), _), Some(index)) => {
                match self.element_address(array, index, false, ty)? {
                    (Base::Register(register), offset) => {
                        self.offset_register(term.span, register, offset)
                    }
                    (_, offset) => OperandKind::Symbol(Symbol::Variable(array), offset),
                }
            }
            (OperandKind::Register(register), None)
                if fits(self.body.registers[register], Type::U16, true)
                    && ty.kind() != Kind::Float =>
            {
                self.offset_register(term.span, register, offset)
            }
            _ => return fault(term.span, "only an integer register or an address takes an offset"),
        })
    }

    fn offset_register(&mut self, span: Span, register: RegisterId, offset: i64) -> OperandKind {
        let ty = self.unsigned_type(register);
        let offset = OperandKind::Immediate(offset as u64 & u64::MAX >> (64 - ty.bits()));
        OperandKind::Register(self.compute(
            span,
            Opcode::Add,
            &[],
            &[ty],
            [OperandKind::Register(register), offset],
        ))
    }

    fn unsigned_type(&self, register: RegisterId) -> Type {
        match self.body.registers[register].bits() {
            16 => Type::U16,
            32 => Type::U32,
            _ => Type::U64,
        }
    }

    /// The address of `array[index]`, where the index counts elements.
    fn element_address(
        &mut self,
        array: VariableId,
        index: &Term,
        generic: bool,
        ty: Type,
    ) -> Checked<(Base, i64)> {
        let Variable { ty: scalar, space, span: name, .. } = self.module.variables[array];
        let lanes = self.vector_arrays.get(&name.start).copied().unwrap_or(1);
        let stride = i64::from(scalar.bits() / 8) * i64::from(lanes);
        if let Some(index) = index.constant().and_then(Constant::integer) {
            return Ok((Base::Variable(array), (index as i64).wrapping_mul(stride)));
        }
        let (Term { span, kind: TermKind::Name }, offset) = index.split_offset() else {
            return fault(index.span, "expected a register, an integer or their sum");
        };
        let (span, register) = (*span, self.register(*span, Type::U16, true)?);
        // A signed index may be negative, if the offset makes up for that.
        let index_type = match self.body.registers[register] {
            signed if signed.kind() == Kind::Signed => signed,
            _ => self.unsigned_type(register),
        };
        let ty = if ty.bits() == 64 { Type::U64 } else { Type::U32 };
        let symbol = [OperandKind::Symbol(Symbol::Variable(array), 0)];
        let start = match Modifier::for_space(space) {
            Some(space) if generic => self.compute(span, Opcode::Cvta, &[space], &[ty], symbol),
            _ => self.compute(span, Opcode::Mov, &[], &[ty], symbol),
        };
        let index = self.compute(
            span,
            Opcode::Cvt,
            &[],
            &[ty, index_type],
            [OperandKind::Register(register)],
        );
        let sources = [
            OperandKind::Register(index),
            OperandKind::Immediate(stride as u64),
            OperandKind::Register(start),
        ];
        let address = self.compute(span, Opcode::Mad, &[Modifier::Lo], &[ty], sources);
        Ok((Base::Register(address), offset.wrapping_mul(stride)))
    }

    /// Adds an instruction that writes a new register. Its sources have the last of the types.
    fn compute(
        &mut self,
        span: Span,
        opcode: Opcode,
        modifiers: &[Modifier],
        types: &[Type],
        sources: impl IntoIterator<Item = OperandKind>,
    ) -> RegisterId {
        let result = self.body.registers.push(types[0]);
        let sources = sources.into_iter().map(|kind| Operand { ty: types[types.len() - 1], kind });
        let operands = [Operand { ty: types[0], kind: OperandKind::Register(result) }]
            .into_iter()
            .chain(sources)
            .collect();
        let (modifiers, types) = (modifiers.into(), types.into());
        self.body.statements.push(Statement::Instruction(Instruction {
            span,
            guard: None,
            opcode,
            modifiers,
            types,
            operands,
        }));
        result
    }

    /// A function only reads its parameters, and only writes its results. `.param::entry` is for
    /// those of a kernel, and `.param::func` for all others.
    pub(super) fn check_parameter_access(&self, instruction: &Instruction) -> Checked {
        let Some(function) = self.body.function.map(|id| &self.module.functions[id]) else {
            return Ok(());
        };
        let (address, forbidden, rule) = match instruction.opcode {
            Opcode::Ld => {
                (1, &function.returns, "is a result of this function, and cannot be read")
            }
            Opcode::St => {
                (0, &function.parameters, "is a parameter of this function, and cannot be written")
            }
            _ => return Ok(()),
        };
        let has = |modifier| instruction.modifiers.contains(&modifier);
        let id = match instruction.operands.get(address).map(|it| &it.kind) {
            Some(&OperandKind::Address(Base::Variable(id), _)) => id,
            _ if function.is_kernel && has(Modifier::ParamFunc) => {
                return fault(instruction.span, "in a kernel, `.param::func` needs a variable");
            }
            _ => return Ok(()),
        };
        let is_entry = function.is_kernel && function.parameters.contains(&Parameter::Variable(id));
        let rule = match is_entry {
            _ if forbidden.contains(&Parameter::Variable(id)) => rule,
            true if has(Modifier::ParamFunc) => "is in `.param::entry`",
            false if has(Modifier::ParamEntry) => "is in `.param::func`",
            _ => return Ok(()),
        };
        fault(instruction.span, format!("`{}` {rule}", self.module.variables[id].name))
    }
}
