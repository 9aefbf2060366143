//! Checks the structure of functions: headers and their directives, parameters, nested blocks,
//! labels and `.alias`. The grammar treats braces as statements, so they are matched here.

use std::{cell::Cell, mem, rc::Rc};

use cranelift_entity::PrimaryMap;

use super::{
    Checked, Checker,
    call::Signature,
    declaration::{Storage, linkage},
    fault,
    scope::{Binding, allocate, element, expect_plain_name},
};
use crate::{
    Diagnostic, Span,
    syntax::{Declaration, Header, MAX_DEPTH, Qualifier},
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

pub(super) struct OpenHeader {
    header: Box<Header>,
    attributes: Attributes,
    /// The strings of `.pragma` directives before the body.
    pragmas: Vec<Statement>,
}

impl<'text> Checker<'text> {
    pub fn header(&mut self, header: Box<Header>) -> Checked {
        self.header =
            Some(OpenHeader { header, attributes: Attributes::default(), pragmas: Vec::new() });
        Ok(())
    }

    pub fn tuning(&mut self, directive: Span, values: &[Span]) {
        let outcome = self.try_tuning(directive, values);
        self.settle(outcome);
    }

    fn try_tuning(&mut self, directive: Span, values: &[Span]) -> Checked {
        let name = directive.of(self.text);
        let (for_kernels, count, usage) = match name {
            ".maxntid" | ".reqntid" | ".reqnctapercluster" => {
                (Some(true), 1..=3, "one to three numbers")
            }
            ".explicitcluster" | ".blocksareclusters" => (Some(true), 0..=0, "no value"),
            ".noreturn" => (Some(false), 0..=0, "no value"),
            ".abi_preserve" | ".abi_preserve_control" => (Some(false), 1..=1, "one number"),
            ".language" => (None, 1..=usize::MAX, "a list of languages"),
            _ => (Some(true), 1..=1, "one number"),
        };
        if !count.contains(&values.len()) {
            return fault(directive, format!("`{name}` takes {usage}"));
        }
        let mut numbers = [1; 3];
        for (number, &value) in numbers.iter_mut().zip(values).filter(|_| for_kernels.is_some()) {
            *number = self.number(value)?;
            if *number == 0 && for_kernels == Some(true) {
                return fault(value, format!("`{name}` cannot be zero"));
            }
        }
        let Some(OpenHeader { header, attributes, .. }) = &mut self.header else {
            return fault(
                directive,
                format!("`{name}` belongs between a function's parameters and its body"),
            );
        };
        let kind = header.kind.of(self.text);
        if for_kernels.is_some_and(|for_kernels| for_kernels != (kind == ".entry")) {
            return fault(directive, format!("`{name}` does not apply to `{kind}`"));
        }
        match name {
            ".maxntid" => attributes.max_threads = Some(numbers),
            ".reqntid" => attributes.required_threads = Some(numbers),
            ".reqnctapercluster" => attributes.required_cluster = Some(numbers),
            ".minnctapersm" | ".maxnctapersm" => attributes.min_blocks = Some(numbers[0]),
            ".maxnreg" => attributes.max_registers = Some(numbers[0]),
            ".noreturn" => attributes.no_return = true,
            _ => {}
        }
        if attributes.required_threads.is_some() && attributes.max_threads.take().is_some() {
            return fault(directive, "a kernel has `.maxntid` or `.reqntid`, not both");
        }
        Ok(())
    }

    pub fn pragma(&mut self, strings: &[Span]) {
        let pragmas =
            strings.iter().map(|it| Statement::Pragma(it.of(self.text).trim_matches('"').into()));
        match &mut self.header {
            Some(header) => header.pragmas.extend(pragmas),
            None if self.scopes.in_function() => self.body.statements.extend(pragmas),
            None => {
                self.unit.is_rolled |= strings.iter().any(|it| it.of(self.text) == "\"nounroll\"")
            }
        }
    }

    pub fn semicolon(&mut self, span: Span) {
        if self.header.is_none() {
            self.report(Diagnostic::new(span, "this `;` ends no statement"));
        }
        self.end_declaration();
    }

    /// If a function header is waiting for a body, records it as a declaration without one.
    pub(super) fn end_declaration(&mut self) {
        if let Some(OpenHeader { header, attributes, .. }) = self.header.take() {
            self.declare_function(&header, attributes, false);
        }
    }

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
            .extend(self.unit.is_rolled.then(|| Statement::Pragma("nounroll".into())));
        self.body.statements.extend(pragmas);
        self.bind_parameters(&header);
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

    fn declare_function(
        &mut self,
        header: &Header,
        attributes: Attributes,
        has_body: bool,
    ) -> Option<FunctionId> {
        let outcome = self.try_declare_function(header, attributes, has_body);
        if outcome.is_err() {
            self.scopes.excuse(header.name.of(self.text));
        }
        self.settle(outcome)
    }

    fn try_declare_function(
        &mut self,
        header: &Header,
        attributes: Attributes,
        has_body: bool,
    ) -> Checked<FunctionId> {
        let (span, name) = (header.name, header.name.of(self.text));
        expect_plain_name(span, name)?;
        let is_kernel = header.kind.of(self.text) == ".entry";
        let linkage = match header.qualifiers[..] {
            [] => Some(Linkage::Private),
            [Qualifier::Word(word)] => {
                linkage(word.of(self.text)).filter(|&it| it != Linkage::Common)
            }
            _ => None,
        };
        let Some(linkage) = linkage else {
            return fault(header.kind, "only `.visible`, `.weak` or `.extern` comes before this");
        };
        if has_body && linkage == Linkage::Extern {
            return fault(span, "an `.extern` function has no body");
        } else if is_kernel && !header.returns.is_empty() {
            return fault(span, "a kernel returns nothing");
        }
        let signature = self.signature(&header.returns, &header.parameters, is_kernel)?;
        for (declaration, storage) in header.parameters.iter().zip(&signature.parameters) {
            let has = |word: &str| {
                let is_word =
                    |it: &Qualifier| matches!(it, Qualifier::Word(it) if it.of(self.text) == word);
                declaration.qualifiers.iter().any(is_word)
            };
            if storage.size == Some(4) && has(".ptr") && !has(".shared") && !has(".local") {
                self.allow_narrow_address(declaration.declarator.name);
            }
        }

        let earlier = match self.scopes.global(name) {
            None => None,
            Some(&Binding::Symbol(Symbol::Function(id))) => Some(id),
            Some(_) => return fault(span, format!("`{name}` is already declared as a variable")),
        };
        let id = earlier.unwrap_or(self.module.functions.next_key());
        if let Some(earlier) = self.module.functions.get(id) {
            if earlier.is_kernel != is_kernel
                || self.signatures.get(&id).is_none_or(|it| **it != signature)
            {
                return fault(span, format!("`{name}` was declared with other parameters"));
            } else if !has_body {
                return Ok(id);
            } else if !matches!(earlier.definition, Definition::Missing) {
                return fault(span, format!("`{name}` is already defined"));
            }
        } else {
            let mut function = Function::declared(name, span, is_kernel);
            function.returns =
                self.parameters(id, &mut function.registers, &header.returns, &signature.returns);
            function.parameters = self.parameters(
                id,
                &mut function.registers,
                &header.parameters,
                &signature.parameters,
            );
            self.module.functions.push(function);
            self.signatures.insert(id, Rc::new(signature));
            self.scopes.declare_globally(name, Symbol::Function(id));
        }
        let function = &mut self.module.functions[id];
        let no_return = attributes.no_return || function.attributes.no_return;
        (function.span, function.linkage) = (span, linkage);
        function.attributes = Attributes { no_return, ..attributes };
        Ok(id)
    }

    pub(super) fn signature(
        &self,
        returns: &[Declaration],
        parameters: &[Declaration],
        is_kernel: bool,
    ) -> Checked<Signature> {
        let storage = |Declaration { qualifiers, declarator }: &Declaration| {
            let (storage, _) =
                self.array_storage(self.element_storage(qualifiers, true)?, declarator)?;
            let span = declarator.name;
            match storage.space {
                _ if declarator.count.is_some() || declarator.initial.is_some() => {
                    fault(span, "a parameter has neither `<>` nor an initial value")
                }
                Some(Space::Param) if storage.lanes > 1 && !storage.is_array => {
                    fault(span, "a vector parameter is in `.reg`")
                }
                Some(Space::Param) if is_kernel && storage.size.is_none() => {
                    fault(span, "a kernel's parameter needs a length")
                }
                Some(Space::Param) => Ok(storage),
                None if !is_kernel => Ok(storage),
                _ if is_kernel => fault(span, "a kernel's parameters are in `.param`"),
                _ => fault(span, "a function's parameters are in `.param` or `.reg`"),
            }
        };
        let list =
            |declarations: &[Declaration]| declarations.iter().map(storage).collect::<Checked<_>>();
        Ok(Signature { returns: list(returns)?, parameters: list(parameters)? })
    }

    fn parameters(
        &mut self,
        owner: FunctionId,
        registers: &mut PrimaryMap<RegisterId, Type>,
        declarations: &[Declaration],
        storages: &[Storage],
    ) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        for (declaration, storage) in declarations.iter().zip(storages) {
            let span = declaration.declarator.name;
            if let Some(variable) = storage.variable(span.of(self.text), span, Some(owner)) {
                parameters.push(Parameter::Variable(self.module.variables.push(variable)));
            } else {
                let first = allocate(registers, storage.ty, storage.lanes);
                parameters.extend(
                    (0..storage.lanes).map(|lane| Parameter::Register(element(first, lane))),
                );
            }
        }
        parameters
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

    pub fn alias(&mut self, alias: Span, target: Span) -> Checked {
        self.expect_module_scope(alias)?;
        let (alias_id, target_id) = (self.device_function(alias)?, self.device_function(target)?);
        if !matches!(self.module.functions[alias_id].definition, Definition::Missing) {
            return fault(alias, format!("`{}` is already defined", alias.of(self.text)));
        } else if self.signatures.get(&alias_id) != self.signatures.get(&target_id) {
            return fault(alias.to(target), "an alias has the same parameters as its function");
        }
        self.module.functions[alias_id].definition = Definition::Alias(target_id);
        self.unit.aliased.push((target_id, target));
        Ok(())
    }

    /// The body of an aliased function may come after the `.alias`.
    pub(super) fn check_aliases(&mut self) {
        for (id, span) in mem::take(&mut self.unit.aliased) {
            let Function { definition, linkage, .. } = &self.module.functions[id];
            if *linkage == Linkage::Weak {
                self.report(Diagnostic::new(span, "a `.weak` function cannot have an alias"));
            } else if !matches!(definition, Definition::Body(_)) {
                self.report(Diagnostic::new(
                    span,
                    "an alias needs a function that has a body in this module",
                ));
            }
        }
    }
}

impl Function {
    pub(super) fn declared(name: &str, span: Span, is_kernel: bool) -> Self {
        Self {
            name: name.into(),
            span,
            is_kernel,
            linkage: Linkage::Extern,
            returns: Vec::new(),
            parameters: Vec::new(),
            registers: PrimaryMap::new(),
            attributes: Attributes::default(),
            definition: Definition::Missing,
        }
    }
}
