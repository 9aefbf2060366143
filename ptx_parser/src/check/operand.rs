//! Checks register, constant and vector operands against the pattern that the instruction's form
//! gives them. PTX's rules for which register types fit which operand types are here.

use super::{
    Checked, Checker, Fault, fault,
    scope::{Binding, allocate, element},
};
use crate::{
    Diagnostic, Span,
    diagnostic::either,
    forms::{Role, Scalar},
    syntax::{Constant, Term, TermKind},
    tree::*,
};

/// What a name in an operand stands for.
#[derive(Debug, Clone, Copy)]
pub(super) enum Named {
    Register {
        first: RegisterId,
        ty: Type,
        lanes: u8,
    },
    Special(SpecialRegister),
    /// `%tid` and its like, without an axis.
    SpecialVector(SpecialRegister),
    /// The fourth element of a special register, such as `%tid.w`, which is always zero.
    Zero,
    Symbol(Symbol),
    Sink,
}

/// Whether a register of one type can be an operand of another.
pub(super) fn fits(register: Type, operand: Type, may_be_wider: bool) -> bool {
    let is_wide_enough =
        register.bits() == operand.bits() || may_be_wider && register.bits() > operand.bits();
    register == operand
        || is_wide_enough
            && match (register.kind(), operand.kind()) {
                (Kind::Predicate, _) | (_, Kind::Predicate) => false,
                (Kind::Bits, _) | (_, Kind::Bits) => true,
                // ptxas takes a pair of halves for an integer.
                _ => operand.is_integer() && (register.is_integer() || register == Type::F16x2),
            }
}

fn lane_named(suffix: &str) -> Option<u8> {
    let position = |names: [&str; 4]| names.iter().position(|name| *name == suffix);
    position(["x", "y", "z", "w"]).or_else(|| position(["r", "g", "b", "a"])).map(|lane| lane as u8)
}

fn special_element(register: SpecialRegister, lane: u8) -> Named {
    let axis = [Axis::X, Axis::Y, Axis::Z].get(usize::from(lane));
    axis.and_then(|&axis| register.along(axis)).map_or(Named::Zero, Named::Special)
}

impl<'text> Checker<'text> {
    pub(super) fn named(&mut self, span: Span) -> Checked<Named> {
        let Some((base, suffix)) = self.split_suffix(span) else { return self.plain_named(span) };
        match (self.plain_named(base), lane_named(suffix)) {
            (Ok(Named::Register { first, ty, lanes }), Some(lane)) if lane < lanes && lanes > 1 => {
                Ok(Named::Register { first: element(first, lane), ty, lanes: 1 })
            }
            (Ok(Named::SpecialVector(register)), Some(lane)) => Ok(special_element(register, lane)),
            (Ok(_), _) => {
                fault(span, format!("`{}` has no element `.{suffix}`", base.of(self.text)))
            }
            (Err(Fault::Undeclared(_)), None) => {
                self.scopes.get(span.of(self.text))?;
                Err(Fault::Undeclared(span))
            }
            (Err(fault), _) => Err(fault),
        }
    }

    /// `a.x` as `a` and `x`.
    fn split_suffix(&self, span: Span) -> Option<(Span, &'text str)> {
        let name = span.of(self.text);
        let dot = name.bytes().position(|byte| byte == b'.')?;
        Some((Span { end: span.start + dot as u32, ..span }, &name[dot + 1..]))
    }

    fn plain_named(&mut self, span: Span) -> Checked<Named> {
        if self.unit.has_thread_variables {
            self.adopt_module_name(span)?;
        }
        let name = span.of(self.text);
        match self.scopes.get(name)? {
            Some(&mut Binding::Register { ty, lanes, ref mut first }) => {
                let first =
                    *first.get_or_insert_with(|| allocate(&mut self.body.registers, ty, lanes));
                Ok(Named::Register { first, ty, lanes })
            }
            Some(Binding::Symbol(symbol)) => Ok(Named::Symbol(*symbol)),
            Some(_) => fault(
                span,
                format!("`{name}` describes the targets of a branch or call, and has no value"),
            ),
            None if name == "_" => Ok(Named::Sink),
            None => match name.strip_prefix('%').and_then(SpecialRegister::named) {
                Some(register) if register.along(Axis::X).is_some() => {
                    Ok(Named::SpecialVector(register))
                }
                Some(register) => Ok(Named::Special(register)),
                None => Err(Fault::Undeclared(span)),
            },
        }
    }

    /// A scalar register that fits a type.
    pub(super) fn register(
        &mut self,
        span: Span,
        wanted: Type,
        may_be_wider: bool,
    ) -> Checked<RegisterId> {
        match self.named(span)? {
            Named::Register { first, ty, lanes: 1 } if fits(ty, wanted, may_be_wider) => Ok(first),
            named => self.mismatch(span, named, wanted),
        }
    }

    fn mismatch<T>(&self, span: Span, found: Named, wanted: Type) -> Checked<T> {
        let (what, note) = match found {
            Named::Register { ty, lanes: 1, .. } => (format!("`.{ty}`"), None),
            Named::Register { ty, lanes, .. } => (format!("`.v{lanes} .{ty}`"), None),
            Named::Special(register) => (
                format!("a `.{}` special register", register.ty()),
                Some("`mov` and `cvt` read special registers"),
            ),
            Named::SpecialVector(_) | Named::Zero => {
                ("a special register".into(), Some("`mov` and `cvt` read its `.x`, `.y` and `.z`"))
            }
            Named::Symbol(Symbol::Variable(_)) => {
                ("a variable in memory".into(), Some("`mov` gives its address, and `ld` its value"))
            }
            Named::Symbol(Symbol::Function(_)) => {
                ("a function".into(), Some("`mov` gives its address"))
            }
            Named::Sink => ("the sink".into(), Some("only some results can be discarded")),
        };
        let wanted = if wanted.is_fundamental() {
            wanted.to_string()
        } else {
            format!("b{}", wanted.bits())
        };
        let message =
            format!("expected a `.{wanted}` register, but `{}` is {what}", span.of(self.text));
        Err(Diagnostic { span, message, note: note.map(String::from) }.into())
    }

    pub(super) fn scalar(&mut self, pattern: &Scalar, term: &Term) -> Checked<Operand> {
        let (ty, span) = (pattern.ty, term.span);
        let is_read = pattern.role != Role::Destination;
        let kind = match &term.kind {
            _ if pattern.role == Role::Sink && span.of(self.text) != "_" => {
                return fault(span, "expected `_`: this form has no result");
            }
            _ if let Some(constant) = term.constant() => {
                self.immediate(pattern, constant, span, Constant::bits)?
            }
            _ if pattern.role == Role::Immediate => return fault(span, "expected a constant"),
            TermKind::Name if !pattern.selectors.is_empty() => self.video(pattern, span, false)?,
            TermKind::Negated(name) if pattern.negatable => self.video(pattern, *name, true)?,
            TermKind::Name => {
                let named = self.named(span)?;
                self.named_scalar(pattern, named, span)?
            }
            TermKind::Not(name) if is_read && ty == Type::Pred => {
                OperandKind::Not(self.register(*name, ty, false)?)
            }
            TermKind::Offset(..) | TermKind::Element(..) if is_read => self.sum(pattern, term)?,
            TermKind::Braces(terms) if pattern.may_have_braces && terms.len() == 1 => {
                return self.scalar(pattern, &terms[0]);
            }
            _ if is_read => return fault(span, format!("expected a `.{ty}` register or constant")),
            _ => return fault(span, format!("expected a `.{ty}` register for the result")),
        };
        Ok(Operand { ty, kind })
    }

    pub(super) fn named_scalar(
        &self,
        pattern: &Scalar,
        named: Named,
        span: Span,
    ) -> Checked<OperandKind> {
        let wanted = pattern.ty;
        let is_special = matches!(pattern.role, Role::Special | Role::Any);
        Ok(match named {
            Named::Register { first, ty, lanes: 1 } if fits(ty, wanted, pattern.may_be_wider) => {
                OperandKind::Register(first)
            }
            Named::Register { first, ty, lanes: 1 }
                if wanted.kind() == Kind::Opaque && fits(ty, Type::U64, false) =>
            {
                OperandKind::Register(first)
            }
            Named::Sink if pattern.may_be_sink => OperandKind::Sink,
            Named::Special(register)
                if is_special
                    && fits(
                        register.ty(),
                        wanted,
                        pattern.may_be_wider || register.was_narrower(),
                    ) =>
            {
                OperandKind::Special(register)
            }
            Named::Zero if is_special && fits(Type::U32, wanted, true) => OperandKind::Immediate(0),
            Named::Symbol(symbol) if self.takes_symbol(pattern, symbol) => {
                OperandKind::Symbol(symbol, 0)
            }
            _ => return self.mismatch(span, named, wanted),
        })
    }

    fn immediate(
        &self,
        pattern: &Scalar,
        constant: Constant,
        span: Span,
        convert: fn(Constant, Type) -> Option<u64>,
    ) -> Checked<OperandKind> {
        let ty = pattern.ty;
        if matches!(pattern.role, Role::Destination | Role::Register) || ty.kind() == Kind::Opaque {
            return fault(span, "expected a register, not a constant");
        }
        let Some(bits) = convert(constant, ty) else {
            let hint = match ty {
                Type::F32 | Type::F64 => {
                    "a float has a point, as in 1.0, or is written in bits, as in 0f3F800000"
                }
                _ if ty.kind() == Kind::Float => "move its bits into a register first",
                _ => "write an integer",
            };
            return Err(Diagnostic::new(span, format!("this constant is not of type `.{ty}`"))
                .with_note(hint)
                .into());
        };
        let value = constant.integer().unwrap_or(bits) as i64;
        if !pattern.values.is_empty() && !pattern.values.iter().any(|values| values.contains(value))
        {
            return fault(span, format!("expected {}, found {value}", either(&pattern.values)));
        }
        Ok(OperandKind::Immediate(bits))
    }

    /// A register of a video instruction, with its selector.
    fn video(&mut self, pattern: &Scalar, span: Span, negated: bool) -> Checked<OperandKind> {
        let name = span.of(self.text);
        let (base, selector) = match name.rsplit_once('.') {
            Some((base, suffix)) if lane_named(suffix).is_none() => {
                let Some(selector) = pattern.selector(suffix) else {
                    let selectors =
                        pattern.selectors.iter().map(|it| format!("`.{}`", it.replace('#', "n")));
                    return fault(span, format!("expected no selector, or {}", either(selectors)));
                };
                (Span { end: span.start + base.len() as u32, ..span }, Some(selector))
            }
            _ => (span, None),
        };
        let register = self.register(base, pattern.ty, false)?;
        Ok(match (negated, selector) {
            (false, None) => OperandKind::Register(register),
            _ => OperandKind::Video { register, negated, selector },
        })
    }

    pub(super) fn vector(
        &mut self,
        pattern: &Scalar,
        length: usize,
        term: &Term,
    ) -> Checked<Operand> {
        let wrong_shape =
            || fault(term.span, format!("expected a vector of {length} `.{}`", pattern.ty));
        let kinds = match &term.kind {
            TermKind::Braces(terms)
                if terms.len() == length
                    && let Some(index) = pattern.index() =>
            {
                let first = self.scalar(&index, &terms[0])?;
                let kinds = self.elements(pattern, &terms[1..], term.span)?;
                let others = kinds.into_iter().map(|kind| Operand { ty: pattern.ty, kind });
                let kind = OperandKind::Vector([first].into_iter().chain(others).collect());
                return Ok(Operand { ty: pattern.ty, kind });
            }
            TermKind::Braces(terms) if terms.len() == length => {
                self.elements(pattern, terms, term.span)?
            }
            TermKind::Name => {
                let lanes: Vec<Named> = match self.named(term.span)? {
                    Named::Register { first, ty, lanes: lanes @ 2.. } => (0..lanes)
                        .map(|lane| Named::Register { first: element(first, lane), ty, lanes: 1 })
                        .collect(),
                    Named::SpecialVector(register) => {
                        (0..4).map(|lane| special_element(register, lane)).collect()
                    }
                    _ => Vec::new(),
                };
                if lanes.len() != length {
                    return wrong_shape();
                }
                lanes
                    .into_iter()
                    .map(|named| self.named_scalar(pattern, named, term.span))
                    .collect::<Checked<_>>()?
            }
            _ => return wrong_shape(),
        };
        let ty = pattern.ty;
        Ok(Operand {
            ty,
            kind: OperandKind::Vector(kinds.into_iter().map(|kind| Operand { ty, kind }).collect()),
        })
    }

    /// The elements in braces. Their registers have one width, and if one of them has a bit type,
    /// they all count as having it. Loads and stores also take integers for floats of their width.
    fn elements(
        &mut self,
        pattern: &Scalar,
        terms: &[Term],
        span: Span,
    ) -> Checked<Vec<OperandKind>> {
        let mut common: Option<Type> = None;
        let mut names = Vec::with_capacity(terms.len());
        for term in terms {
            let named =
                matches!(term.kind, TermKind::Name).then(|| self.named(term.span)).transpose()?;
            if let Some(Named::Register { ty, .. }) = named {
                if common.is_some_and(|common| common.bits() != ty.bits()) {
                    return fault(term.span, "the registers of a vector all have the same width");
                }
                common = common.filter(|common| common.kind() == Kind::Bits).or(Some(ty));
            }
            names.push(named);
        }
        if names.iter().all(|named| matches!(named, Some(Named::Sink))) {
            return fault(span, "at least one element must be a register");
        }
        let is_integer_of_its_width = |named: &Option<Named>| match named {
            Some(Named::Register { ty, .. }) => ty.is_integer() && ty.bits() == pattern.ty.bits(),
            _ => false,
        };
        let moves_bits = pattern.may_be_wider && names.iter().all(is_integer_of_its_width);
        let bit_type =
            common.filter(|ty| ty.kind() == Kind::Bits).or(moves_bits.then_some(pattern.ty));
        let element = |(term, named): (&Term, Option<Named>)| match (named, term.constant()) {
            (Some(Named::Register { first, ty, lanes }), _) => self.named_scalar(
                pattern,
                Named::Register { first, ty: bit_type.unwrap_or(ty), lanes },
                term.span,
            ),
            (Some(Named::Special(register)), _)
                if pattern.role != Role::Destination && fits(register.ty(), pattern.ty, false) =>
            {
                Ok(OperandKind::Special(register))
            }
            (Some(named), _) => self.named_scalar(pattern, named, term.span),
            (None, Some(constant)) => {
                self.immediate(pattern, constant, term.span, Constant::converted_bits)
            }
            (None, None) => fault(term.span, "expected a register or a constant"),
        };
        terms.iter().zip(names).map(element).collect()
    }
}
