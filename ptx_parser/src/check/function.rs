//! Checks the declarations of functions: their headers, parameters and directives, and `.alias`.

use std::{mem, rc::Rc};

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
    syntax::{Declaration, Header, Qualifier},
    tree::*,
};

/// A function's header, with the directives that have followed it so far.
pub(super) struct OpenHeader {
    pub header: Box<Header>,
    pub attributes: Attributes,
    /// The strings of `.pragma` directives before the body.
    pub pragmas: Vec<Statement>,
}

impl Checker<'_> {
    pub fn header(&mut self, header: Box<Header>) -> Checked {
        self.header =
            Some(OpenHeader { header, attributes: Attributes::default(), pragmas: Vec::new() });
        Ok(())
    }

    /// A directive between a function's parameters and its body, such as `.maxntid`.
    pub fn tuning(&mut self, directive: Span, values: &[Span]) {
        let outcome = self.try_tuning(directive, values);
        self.settle(outcome);
    }

    fn try_tuning(&mut self, directive: Span, values: &[Span]) -> Checked {
        let name = directive.of(self.text);
        // `for_kernels` is `None` for a directive that both kernels and other functions may have.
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
                self.unit.forbids_unrolling |=
                    strings.iter().any(|it| it.of(self.text) == "\"nounroll\"")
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

    pub(super) fn declare_function(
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
        self.note_narrow_pointers(&header.parameters, &signature.parameters);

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

    /// A `.ptr` parameter of four bytes is a 32-bit address, unless it points to shared or local
    /// memory, whose addresses are that small in any unit.
    fn note_narrow_pointers(&mut self, parameters: &[Declaration], storages: &[Storage]) {
        for (declaration, storage) in parameters.iter().zip(storages) {
            let has = |word: &str| {
                let is_word =
                    |it: &Qualifier| matches!(it, Qualifier::Word(it) if it.of(self.text) == word);
                declaration.qualifiers.iter().any(is_word)
            };
            if storage.size == Some(4) && has(".ptr") && !has(".shared") && !has(".local") {
                self.allow_narrow_address(declaration.declarator.name);
            }
        }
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
            self.note_vector_array(*storage, span);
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
