//! Checks the structure of a function's body: its nested blocks and its labels. The grammar treats
//! braces as statements, so they are matched here.

use std::{cell::Cell, mem};

use cranelift_entity::PrimaryMap;

use super::{
    Checked, Checker,
    declaration::Storage,
    function::OpenHeader,
    scope::{Binding, expect_plain_name},
};
use crate::{
    Diagnostic, Span,
    syntax::{Header, MAX_DEPTH},
    tree::*,
};

/// The function whose body is being read.
#[derive(Default)]
pub(super) struct Body {
    /// `None` if the header is faulty: the body is then checked and dropped.
    pub function: Option<FunctionId>,
    pub registers: PrimaryMap<RegisterId, Type>,
    pub statements: Vec<Statement>,
    opening_brace: Span,
    /// The number of open blocks beyond [`MAX_DEPTH`], which get no scope of their own.
    excess_depth: usize,
    /// Whether a statement that belongs in a function has been found outside one. Only the first of
    /// a run is reported.
    pub has_strayed: Cell<bool>,
}

impl Checker<'_> {
    pub fn open_brace(&mut self, span: Span) {
        let header = self.header.take();
        if self.scopes.in_function() && header.is_none() {
            if self.scopes.depth() < MAX_DEPTH {
                return self.scopes.open();
            }
            self.body.excess_depth += 1;
            if self.body.excess_depth == 1 {
                self.report(Diagnostic::new(span, format!("blocks nest at most {MAX_DEPTH} deep")));
            }
            return;
        } else if self.scopes.in_function() {
            self.abandon_function();
        }
        let has_strayed = self.body.has_strayed.get();
        self.body = Body { opening_brace: span, ..Body::default() };
        let Some(OpenHeader { header, attributes, pragmas }) = header else {
            if self.skipped_to != Some(span.start) && !has_strayed {
                self.report(Diagnostic::new(
                    span,
                    "expected `.entry` or `.func` before this block",
                ));
            }
            self.body.has_strayed.set(has_strayed);
            return self.scopes.open();
        };
        self.body.function = self.declare_function(&header, attributes, true);
        self.scopes.open();
        self.body
            .statements
            .extend(self.unit.forbids_unrolling.then(|| Statement::Pragma("nounroll".into())));
        self.body.statements.extend(pragmas);
        self.bind_parameters(&header);
    }

    /// Brings the parameters into the body's scope, under the names that the definition gives them.
    fn bind_parameters(&mut self, header: &Header) {
        let spans = header.returns.iter().chain(&header.parameters).map(|it| it.declarator.name);
        let Some(id) = self.body.function else {
            return spans.for_each(|span| self.scopes.excuse(span.of(self.text)));
        };
        let function = &self.module.functions[id];
        self.body.registers = function.registers.clone();
        let parameters = [&function.returns[..], &function.parameters].concat();
        let signature = self.signatures[&id].clone();
        let mut index = 0;
        for (span, &Storage { ty, lanes, .. }) in
            spans.zip(signature.returns.iter().chain(&signature.parameters))
        {
            let name = span.of(self.text);
            let (binding, count) = match parameters[index] {
                Parameter::Register(first) => {
                    (Binding::Register { ty, lanes, first: Some(first) }, lanes)
                }
                Parameter::Variable(id) => {
                    let variable = &mut self.module.variables[id];
                    (variable.name, variable.span) = (name.into(), span);
                    (Binding::Symbol(Symbol::Variable(id)), 1)
                }
            };
            index += usize::from(count);
            let outcome = self.scopes.declare(span, name, binding);
            if self.settle(outcome).is_none() {
                self.scopes.excuse(name);
            }
        }
    }

    pub fn close_brace(&mut self, span: Span) -> Checked {
        self.expect_function_scope(span, "`}`")?;
        if self.body.excess_depth > 0 {
            self.body.excess_depth -= 1;
            return Ok(());
        }
        for (name, span) in self.scopes.close() {
            self.report(Diagnostic::new(
                span,
                format!("there is no label `{name}` in this block or around it"),
            ));
        }
        if !self.scopes.in_function() {
            self.end_function();
        }
        Ok(())
    }

    /// Ends a function that lacks a `}`.
    pub(super) fn abandon_function(&mut self) {
        self.report(Diagnostic::new(self.body.opening_brace, "this function lacks a closing `}`"));
        while self.scopes.in_function() {
            self.scopes.close();
        }
        self.end_function();
    }

    fn end_function(&mut self) {
        let Some(id) = self.body.function.take() else { return };
        let mut statements = mem::take(&mut self.body.statements);
        statements.shrink_to_fit();
        for statement in &mut statements {
            if let Statement::Instruction(Instruction {
                opcode: Opcode::Bra | Opcode::Brx,
                operands,
                ..
            }) = statement
            {
                self.bind_labels(operands);
            }
        }
        let function = &mut self.module.functions[id];
        function.registers = mem::take(&mut self.body.registers);
        function.definition = Definition::Body(statements);
    }

    fn bind_labels(&self, operands: &mut [Operand]) {
        for operand in operands {
            match &mut operand.kind {
                OperandKind::Label(label) => *label = self.scopes.placed_label(*label),
                OperandKind::List(targets) => self.bind_labels(targets),
                _ => {}
            }
        }
    }

    pub fn label(&mut self, span: Span) -> Checked {
        self.expect_function_scope(span, "a label")?;
        let name = span.of(self.text);
        let label = self.scopes.place_label(span, name)?;
        expect_plain_name(span, name)?;
        self.body.statements.push(Statement::Label(label));
        Ok(())
    }
}
