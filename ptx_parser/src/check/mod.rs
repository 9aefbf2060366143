//! Semantic checking. The grammar calls the [`Checker`] with each statement as soon as it is read,
//! and the checker adds it to the tree or reports a diagnostic.
//!
//! This file holds the checker's state and its error handling. The other files each add the methods
//! for one kind of statement or operand.

mod body;
mod call;
mod declaration;
mod function;
mod initialiser;
mod instruction;
mod mapped_doubles;
mod memory;
mod old_declarations;
mod operand;
mod scope;
mod unit;

use std::{mem, rc::Rc};

use rustc_hash::FxHashMap;

use self::{body::Body, call::Signature, function::OpenHeader, scope::Scopes, unit::Unit};
use crate::{
    Diagnostic, Span,
    forms::Decoded,
    link::link,
    syntax::parse_integer,
    tree::{FunctionId, Module},
};

/// Checking stops after this many diagnostics, and the rest of the text is only skimmed.
pub const MAX_DIAGNOSTICS: usize = 1000;

/// The most memory that a module may expand to, beyond what is proportional to its text. Without a
/// limit a few characters could ask for any amount, as `name<1000000>` does, or a short row in the
/// initialiser of a wide array.
const EXPANSION_LIMIT: u64 = 256 << 20;

/// Why a statement is left out.
#[derive(Debug)]
pub(crate) enum Fault {
    New(Box<Diagnostic>),
    /// A name that is not declared. Only its first use is reported.
    Undeclared(Span),
    /// A consequence of an error that has been reported already.
    Reported,
}

impl From<Diagnostic> for Fault {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::New(Box::new(diagnostic))
    }
}

pub(crate) type Checked<T = ()> = Result<T, Fault>;

fn fault<T>(span: Span, message: impl Into<String>) -> Checked<T> {
    Err(Diagnostic::new(span, message).into())
}

#[derive(Default)]
pub(crate) struct Checker<'text> {
    pub text: &'text str,
    /// The end of the last whole statement.
    pub read_to: u32,
    module: Module,
    unit: Unit,
    diagnostics: Vec<Diagnostic>,
    scopes: Scopes<'text>,
    signatures: FxHashMap<FunctionId, Rc<Signature>>,
    /// The lanes of each array of vectors, by the start of the array's name. The tree keeps only its scalar type.
    vector_arrays: FxHashMap<u32, u8>,
    /// Each distinct spelling of an instruction is decoded once.
    spellings: FxHashMap<&'text str, Rc<Decoded>>,
    /// A function header that has had neither its `{` nor its `;`.
    header: Option<OpenHeader>,
    body: Body,
    /// The end of the last statement that had a syntax error.
    skipped_to: Option<u32>,
    expansion: u64,
    is_skimming: bool,
}

impl<'text> Checker<'text> {
    pub fn finish(mut self) -> (Module, Vec<Diagnostic>) {
        link(&mut self.module).into_iter().for_each(|fault| self.report(fault));
        self.diagnostics.sort_by_key(|diagnostic| diagnostic.span.start);
        if self.has_given_up()
            && let Some(last) = self.diagnostics.last_mut()
        {
            last.note = Some(format!("only {MAX_DIAGNOSTICS} faults are reported"));
        }
        (self.module, self.diagnostics)
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        if !self.has_given_up() {
            self.diagnostics.push(diagnostic);
        }
    }

    pub fn has_given_up(&self) -> bool {
        self.diagnostics.len() >= MAX_DIAGNOSTICS
    }

    /// Whether the limit on diagnostics has just been reached, so that the rest of the text should
    /// only be skimmed. This waits for the end of a function header, and is true only once.
    pub fn starts_skimming(&mut self) -> bool {
        self.has_given_up() && self.header.is_none() && !mem::replace(&mut self.is_skimming, true)
    }

    /// Checks a statement that cannot be part of a function header.
    pub fn apply(&mut self, statement: impl FnOnce(&mut Self) -> Checked) {
        self.end_declaration();
        let outcome = statement(self);
        self.settle(outcome);
    }

    /// Reports the error in `outcome`, if there is one.
    fn settle<T>(&mut self, outcome: Checked<T>) -> Option<T> {
        match outcome {
            Ok(value) => return Some(value),
            Err(Fault::New(diagnostic)) => self.report(*diagnostic),
            Err(Fault::Undeclared(span)) => {
                self.report(self.scopes.describe_undeclared(span, self.text));
                self.scopes.excuse_in_function(span.of(self.text));
            }
            Err(Fault::Reported) => {}
        }
        None
    }

    /// Records a statement that has a syntax error. Later uses of the names that it declares are
    /// not reported as further errors.
    pub fn skip_statement(&mut self, fault: Fault, names: Vec<Span>, end: u32) {
        self.settle::<()>(Err(fault));
        self.skipped_to = Some(end);
        for name in names {
            self.scopes.excuse(name.of(self.text));
        }
    }

    fn expect_module_scope(&self, span: Span) -> Checked {
        if self.scopes.in_function() {
            return fault(span, "this directive cannot be inside a function");
        }
        Ok(())
    }

    fn expect_function_scope(&self, span: Span, what: &str) -> Checked {
        if self.scopes.in_function() {
            return Ok(());
        }
        // After a lost `{` or a stray `}`, the whole rest of the function is outside it.
        if self.body.has_strayed.replace(true) {
            return Err(Fault::Reported);
        }
        fault(span, format!("{what} cannot be outside a function"))
    }

    /// The value of an integer token.
    fn number<T: TryFrom<u64>>(&self, span: Span) -> Checked<T> {
        T::try_from(parse_integer(span, self.text)?).or_else(|_| fault(span, "this is too large"))
    }

    /// Accounts for memory that the text asks for out of proportion to its length.
    fn expand(&mut self, span: Span, bytes: u64) -> Checked {
        match self.expansion.checked_add(bytes).filter(|&total| total <= EXPANSION_LIMIT) {
            Some(total) => self.expansion = total,
            None => {
                return fault(span, format!("this expands to over {} MiB", EXPANSION_LIMIT >> 20));
            }
        }
        Ok(())
    }
}
