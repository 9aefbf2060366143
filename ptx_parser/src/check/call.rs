//! Checks a `call` against its callee's signature. It also handles `.callprototype`, `.calltargets`
//! and `.branchtargets`, which describe the targets of indirect calls and branches.

use std::rc::Rc;

use super::{
    Checked, Checker, Fault,
    declaration::Storage,
    fault,
    operand::{Named, fits},
    scope::{Binding, element},
};
use crate::{
    Span,
    diagnostic::counted,
    syntax::{Declaration, Declarator, Term, TermKind},
    tree::*,
};

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Signature {
    pub returns: Vec<Storage>,
    pub parameters: Vec<Storage>,
}

/// One of the two lists in parentheses that a `call` has.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Side {
    Result,
    Argument,
}

/// Takes a list in parentheses from the front of the terms, if there is one.
fn take_list<'a>(terms: &mut &'a [Term]) -> Option<(&'a [Term], Span)> {
    let (Term { span, kind: TermKind::Parentheses(list) }, rest) = terms.split_first()? else {
        return None;
    };
    *terms = rest;
    Some((list, *span))
}

fn describe(formal: &Storage) -> String {
    match (formal.is_array, formal.size) {
        (true, Some(size)) => {
            format!("a `.param` array of {size} bytes, aligned to {}", formal.alignment)
        }
        (true, None) => format!("a `.param` array, aligned to {}", formal.alignment),
        _ if formal.lanes > 1 => format!("a `.v{} .{}` register", formal.lanes, formal.ty),
        _ => format!("a `.{}` value", formal.ty),
    }
}

impl Checker<'_> {
    /// The results, the callee and the arguments of `call (results), callee, (arguments), targets`.
    pub(super) fn call_operands(
        &mut self,
        spelling: Span,
        mut terms: &[Term],
    ) -> Checked<Box<[Operand]>> {
        let results = take_list(&mut terms);
        let Some(&Term { span: callee, kind: TermKind::Name }) = terms.split_off_first() else {
            return fault(spelling, "expected `call (results), function, (arguments)`");
        };
        let arguments = take_list(&mut terms);
        let (kind, signature) = match terms {
            [] => {
                let function = self.callee(callee)?;
                (
                    OperandKind::Symbol(Symbol::Function(function), 0),
                    self.signatures.get(&function).cloned(),
                )
            }
            [Term { span, kind: TermKind::Name }] => match self.named(callee)? {
                Named::Register { first, ty, lanes: 1 } if fits(ty, Type::U32, true) => {
                    (OperandKind::Register(first), Some(self.indirect_signature(*span)?))
                }
                _ => {
                    return fault(
                        callee,
                        "an indirect call needs the function's address in a register",
                    );
                }
            },
            [.., last] => {
                return fault(
                    last.span,
                    "only a prototype or a list of targets follows the arguments",
                );
            }
        };
        let formals = signature.as_deref();
        let results = self.actuals(
            results.unwrap_or((&[], callee)),
            formals.map(|it| &it.returns[..]),
            Side::Result,
        )?;
        let arguments = self.actuals(
            arguments.unwrap_or((&[], callee)),
            formals.map(|it| &it.parameters[..]),
            Side::Argument,
        )?;
        Ok([results, kind, arguments].map(|kind| Operand { ty: Type::U64, kind }).into())
    }

    /// OptiX provides its functions without declarations, so they have no signature.
    fn callee(&mut self, span: Span) -> Checked<FunctionId> {
        let name = span.of(self.text);
        if name.starts_with("_optix_") && self.scopes.get(name)?.is_none() {
            let id = self.module.functions.push(Function::declared(name, span, false));
            self.scopes.declare_globally(name, Symbol::Function(id));
        }
        self.device_function(span)
    }

    pub(super) fn device_function(&mut self, span: Span) -> Checked<FunctionId> {
        let name = span.of(self.text);
        match self.scopes.get(name)? {
            Some(&mut Binding::Symbol(Symbol::Function(id)))
                if !self.module.functions[id].is_kernel =>
            {
                Ok(id)
            }
            Some(Binding::Register { .. }) => fault(
                span,
                "a call through a register needs a `.callprototype` as its last operand",
            ),
            Some(_) => fault(span, format!("`{name}` is not a `.func`")),
            None => Err(Fault::Undeclared(span)),
        }
    }

    fn indirect_signature(&mut self, span: Span) -> Checked<Rc<Signature>> {
        let signature = match self.scopes.get(span.of(self.text))? {
            Some(Binding::Signature(signature)) => Some(signature.clone()),
            Some(Binding::Symbol(Symbol::Variable(table))) => {
                match self.module.variables[*table]
                    .initialiser
                    .addresses
                    .first()
                    .map(|it| it.symbol)
                {
                    Some(Symbol::Function(function)) => self.signatures.get(&function).cloned(),
                    _ => None,
                }
            }
            Some(_) => None,
            None => return Err(Fault::Undeclared(span)),
        };
        signature.map_or_else(
            || fault(span, "expected a `.callprototype`, `.calltargets` or a table of functions"),
            Ok,
        )
    }

    /// Checks the results or the arguments of a call against those that the callee declares, if known.
    fn actuals(
        &mut self,
        (terms, span): (&[Term], Span),
        formals: Option<&[Storage]>,
        side: Side,
    ) -> Checked<OperandKind> {
        let noun: &str = side.into();
        if let Some(formals) = formals {
            // A last parameter of unknown length holds variadic arguments, and may be left out.
            let optional = formals.last().is_some_and(|last| last.size.is_none());
            if terms.len() != formals.len() && terms.len() + usize::from(optional) != formals.len()
            {
                return fault(
                    span,
                    format!(
                        "this function has {}, not {}",
                        counted(formals.len(), noun),
                        terms.len()
                    ),
                );
            }
        }
        let mut operands = Vec::with_capacity(terms.len());
        for (index, term) in terms.iter().enumerate() {
            let formal = formals.map(|formals| &formals[index]);
            if !self.add_actual(&mut operands, term, formal, side)? {
                let expected = formal.map_or("a register".to_owned(), describe);
                return fault(term.span, format!("expected {expected} for this {noun}"));
            }
        }
        Ok(OperandKind::List(operands.into()))
    }

    /// Adds a result or an argument, or each element of one that is a vector. Returns whether it fits.
    fn add_actual(
        &mut self,
        into: &mut Vec<Operand>,
        term: &Term,
        formal: Option<&Storage>,
        side: Side,
    ) -> Checked<bool> {
        let wanted = |own: Type| formal.map_or(own, |formal| formal.ty);
        let is_scalar = formal.is_none_or(|formal| !formal.is_array && formal.lanes == 1);
        let (ty, kind) = match (&term.kind, term.constant()) {
            (_, Some(constant)) if is_scalar && side == Side::Argument => {
                let Some(bits) = constant.converted_bits(wanted(Type::B64)) else {
                    return Ok(false);
                };
                (wanted(Type::B64), OperandKind::Immediate(bits))
            }
            (TermKind::Name, _) => match self.named(term.span)? {
                Named::Sink if side == Side::Result => (wanted(Type::B64), OperandKind::Sink),
                Named::Register { first, ty, lanes }
                    if formal.is_none_or(|it| {
                        !it.is_array && it.lanes == lanes && fits(ty, it.ty, false)
                    }) =>
                {
                    let operand = |lane| Operand {
                        ty: wanted(ty),
                        kind: OperandKind::Register(element(first, lane)),
                    };
                    into.extend((0..lanes).map(operand));
                    return Ok(true);
                }
                Named::Symbol(symbol @ Symbol::Variable(id)) if self.can_pass(id, formal) => {
                    (wanted(self.module.variables[id].ty), OperandKind::Symbol(symbol, 0))
                }
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        into.push(Operand { ty, kind });
        Ok(true)
    }

    fn can_pass(&self, id: VariableId, formal: Option<&Storage>) -> bool {
        let actual = &self.module.variables[id];
        actual.space == Space::Param
            && formal.is_none_or(|formal| match (formal.is_array, actual.is_array) {
                (true, true) => {
                    formal.alignment == actual.alignment
                        && formal.size.is_none_or(|it| Some(it) == actual.size)
                }
                (false, false) => formal.size == actual.size && fits(actual.ty, formal.ty, false),
                _ => false,
            })
    }

    pub fn call_prototype(
        &mut self,
        name: Span,
        returns: &[Declaration],
        parameters: &[Declaration],
    ) -> Checked {
        let signature = self.signature(returns, parameters, false);
        self.declare_targets(name, signature.map(|it| Binding::Signature(Rc::new(it))))
    }

    pub fn call_targets(&mut self, name: Span, functions: &[Span]) -> Checked {
        let ids =
            functions.iter().map(|&span| self.device_function(span)).collect::<Checked<Vec<_>>>();
        let binding = ids.and_then(|ids| match ids.iter().find_map(|id| self.signatures.get(id)) {
            Some(signature) => Ok(Binding::Signature(signature.clone())),
            None => fault(name, "these functions are not declared"),
        });
        self.declare_targets(name, binding)
    }

    pub fn branch_targets(&mut self, name: Span, labels: &[Box<Declarator>]) -> Checked {
        let mut ids = Vec::new();
        let outcome = labels.iter().try_for_each(|label| {
            let stem = label.name.of(self.text);
            match label.count {
                _ if !label.dimensions.is_empty() || label.initial.is_some() => {
                    return fault(label.name, "expected a label");
                }
                None => ids.push(self.scopes.use_label(stem.into(), label.name)),
                Some(span) => {
                    let count: u32 = self.number(span)?;
                    // The text does not spell these labels, so each is charged for its name and its records.
                    self.expand(span, u64::from(count).saturating_mul(stem.len() as u64 + 1024))?;
                    ids.extend(
                        (0..count).map(|it| {
                            self.scopes.use_label(format!("{stem}{it}").into(), label.name)
                        }),
                    );
                }
            }
            Ok(())
        });
        self.declare_targets(name, outcome.map(|()| Binding::BranchTargets(ids.into())))
    }

    fn declare_targets(&mut self, span: Span, binding: Checked<Binding>) -> Checked {
        self.expect_function_scope(span, "this directive")?;
        let name = span.of(self.text);
        let binding = binding.inspect_err(|_| self.scopes.excuse(name))?;
        self.scopes.declare(span, name, binding)
    }

    /// The labels of a `.branchtargets`, as the operand of `brx.idx`.
    pub(super) fn targets_operand(&mut self, span: Span) -> Checked<OperandKind> {
        let labels = match self.scopes.get(span.of(self.text))? {
            Some(Binding::BranchTargets(labels)) => labels.clone(),
            Some(_) => return fault(span, "expected the name of a `.branchtargets`"),
            None => return Err(Fault::Undeclared(span)),
        };
        self.expand(span, (labels.len() * size_of::<Operand>()) as u64)?;
        let operand = |&label| Operand { ty: Type::U64, kind: OperandKind::Label(label) };
        Ok(OperandKind::List(labels.iter().map(operand).collect()))
    }
}
