//! The symbol table: a stack of scopes that maps names to registers, variables, functions and
//! labels.
//!
//! It also remembers the names whose declaration had an error. Such a name is "excused": its uses
//! fail without a further diagnostic.

use std::{collections::hash_map::Entry, rc::Rc};

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Checked, Fault, call::Signature, fault};
use crate::{
    Diagnostic, Span,
    tree::{LabelId, RegisterId, Symbol, Type},
};

#[derive(Debug, Clone)]
pub(super) enum Binding {
    /// A register gets its id at its first use. The elements of a vector have consecutive ids.
    Register {
        ty: Type,
        lanes: u8,
        first: Option<RegisterId>,
    },
    Symbol(Symbol),
    BranchTargets(Rc<[LabelId]>),
    /// A `.callprototype` or `.calltargets`.
    Signature(Rc<Signature>),
}

/// The names `stem0`, `stem1` and so on that `stem<count>` declares.
pub(super) struct Family {
    pub count: u32,
    /// The binding that a member gets at its first use. It is `None` if `members` already has them
    /// all.
    pub model: Option<Binding>,
    pub members: FxHashMap<u32, Binding>,
}

struct Label {
    id: LabelId,
    first_use: Span,
    is_placed: bool,
}

#[derive(Default)]
struct Scope<'text> {
    names: FxHashMap<&'text str, Binding>,
    families: FxHashMap<&'text str, Family>,
    /// For each stem, the lowest number among the `names` that have it. A later `stem<count>` is
    /// checked against this for a clash.
    lowest_numbers: FxHashMap<&'text str, u32>,
    labels: FxHashMap<LabelName<'text>, Label>,
    /// Names whose declaration is faulty or missing, which has been reported.
    excused: FxHashSet<&'text str>,
}

/// Owned only where `.branchtargets stem<count>` names labels without spelling them.
pub(super) type LabelName<'text> = std::borrow::Cow<'text, str>;

pub(super) struct Scopes<'text> {
    /// The module's scope comes first, and is never closed.
    stack: Vec<Scope<'text>>,
    /// For each label of the function that is used in a block but defined outside it, its id in the
    /// enclosing block.
    outer_labels: PrimaryMap<LabelId, Option<LabelId>>,
}

/// `%r12` as `%r` and 12.
fn split_number(name: &str) -> Option<(&str, u32)> {
    let (stem, digits) = name.split_at(name.bytes().rposition(|it| !it.is_ascii_digit())? + 1);
    Some((stem, digits.parse().ok()?))
}

/// A name without the number at its end, if it has one.
fn stem_of(name: &str) -> &str {
    split_number(name).map_or(name, |(stem, _)| stem)
}

impl<'text> Scope<'text> {
    fn get(&mut self, name: &str) -> Option<&mut Binding> {
        if let Some((stem, number)) = split_number(name)
            && let Some(family) = self.families.get_mut(stem)
            && number < family.count
        {
            return match family.members.entry(number) {
                Entry::Occupied(member) => Some(member.into_mut()),
                Entry::Vacant(member) => Some(member.insert(family.model.clone()?)),
            };
        }
        self.names.get_mut(name)
    }

    fn excuses(&self, name: &str) -> bool {
        !self.excused.is_empty()
            && (self.excused.contains(name) || self.excused.contains(stem_of(name)))
    }

    fn has_placed(&self, name: &str) -> bool {
        self.labels.get(name).is_some_and(|label| label.is_placed)
    }
}

fn duplicate<T>(span: Span, name: &str) -> Checked<T> {
    fault(span, format!("`{name}` is already declared in this scope"))
}

/// Refuses a name that the lexer let through for the sake of opcodes and vector elements.
pub(super) fn expect_plain_name(span: Span, name: &str) -> Checked {
    if name.contains('.') { Err(describe_dot(span, name).into()) } else { Ok(()) }
}

fn describe_dot(span: Span, name: &str) -> Diagnostic {
    Diagnostic::new(span, format!("a PTX name cannot hold a dot: `{name}`")).with_note(
        if name.starts_with("llvm.") {
            "this looks like an unlowered LLVM intrinsic, which the producer of this PTX left behind as a call"
        } else {
            "a name has letters, digits, `_` and `$`, and may start with `%`"
        },
    )
}

impl Default for Scopes<'_> {
    fn default() -> Self {
        Self { stack: vec![Scope::default()], outer_labels: PrimaryMap::new() }
    }
}

impl<'text> Scopes<'text> {
    pub fn in_function(&self) -> bool {
        self.depth() > 0
    }

    /// The number of open braces.
    pub fn depth(&self) -> usize {
        self.stack.len() - 1
    }

    fn innermost(&mut self) -> &mut Scope<'text> {
        let depth = self.depth();
        &mut self.stack[depth]
    }

    /// The scope of the open function's body, or that of the module outside any function.
    fn outermost_of_function(&mut self) -> &mut Scope<'text> {
        let depth = self.depth().min(1);
        &mut self.stack[depth]
    }

    pub fn open(&mut self) {
        if !self.in_function() {
            self.outer_labels.clear();
        }
        self.stack.push(Scope::default());
    }

    /// Closes a block. At the end of a function, returns the uses of labels that it lacks.
    pub fn close(&mut self) -> Vec<(LabelName<'text>, Span)> {
        let closed = self.stack.pop().unwrap_or_default();
        let mut missing = Vec::new();
        for (name, label) in closed.labels.iter().filter(|(_, label)| !label.is_placed) {
            if closed.excuses(name) {
                continue;
            } else if self.in_function() {
                self.outer_labels[label.id] = Some(self.use_label(name.clone(), label.first_use));
            } else {
                missing.push((name.clone(), label.first_use));
            }
        }
        missing.sort_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)));
        missing.dedup_by_key(|(_, span)| *span);
        missing
    }

    /// What the name means here, or `None` if it is not declared.
    pub fn get(&mut self, name: &str) -> Checked<Option<&mut Binding>> {
        for scope in self.stack.iter_mut().rev() {
            let is_excused = scope.excuses(name);
            match scope.get(name) {
                None if is_excused => return Err(Fault::Reported),
                None => {}
                found => return Ok(found),
            }
        }
        Ok(None)
    }

    /// The symbol of this name that an earlier declaration in the same block made.
    pub fn earlier_symbol(&mut self, name: &str) -> Option<Symbol> {
        match self.innermost().names.get(name) {
            Some(Binding::Symbol(symbol)) => Some(*symbol),
            _ => None,
        }
    }

    pub fn declare(&mut self, span: Span, name: &'text str, binding: Binding) -> Checked {
        expect_plain_name(span, name)?;
        let scope = self.innermost();
        if scope.get(name).is_some() || scope.has_placed(name) {
            return duplicate(span, name);
        }
        if let Some((stem, number)) = split_number(name) {
            let lowest = scope.lowest_numbers.entry(stem).or_insert(number);
            *lowest = number.min(*lowest);
        }
        scope.names.insert(name, binding);
        Ok(())
    }

    pub fn declare_family(&mut self, span: Span, stem: &'text str, family: Family) -> Checked {
        expect_plain_name(span, stem)?;
        let scope = self.innermost();
        match scope.lowest_numbers.get(stem) {
            Some(&number) if number < family.count => duplicate(span, &format!("{stem}{number}")),
            _ if scope.families.contains_key(stem) => duplicate(span, &format!("{stem}<>")),
            _ => {
                scope.families.insert(stem, family);
                Ok(())
            }
        }
    }

    /// Declares a function for the whole module, from wherever it is first named.
    pub fn declare_globally(&mut self, name: &'text str, symbol: Symbol) {
        self.stack[0].names.insert(name, Binding::Symbol(symbol));
    }

    pub fn global(&mut self, name: &str) -> Option<&Binding> {
        self.stack[0].get(name).map(|binding| &*binding)
    }

    /// What the name means at module scope, unless the function has a declaration that hides it.
    pub fn visible_global(&mut self, name: &str) -> Option<&Binding> {
        let is_hidden = self.stack[1..].iter_mut().any(|scope| scope.get(name).is_some());
        self.global(name).filter(|_| !is_hidden)
    }

    /// Declares a name for the whole of the open function.
    pub fn declare_in_function(&mut self, name: &'text str, binding: Binding) {
        self.outermost_of_function().names.insert(name, binding);
    }

    /// Lets later uses of a name in this block fail without a diagnostic.
    pub fn excuse(&mut self, name: &'text str) {
        self.innermost().excused.insert(name);
    }

    pub fn excuse_in_function(&mut self, name: &'text str) {
        self.outermost_of_function().excused.insert(name);
    }

    pub fn describe_undeclared(&self, span: Span, text: &str) -> Diagnostic {
        let name = span.of(text);
        if name.starts_with("llvm.") {
            return describe_dot(span, name);
        }
        let diagnostic = Diagnostic::new(span, format!("`{name}` is not declared"));
        let stem = stem_of(name);
        match self.stack.iter().rev().find_map(|scope| scope.families.get(stem)) {
            Some(&Family { count: count @ 1.., .. }) => diagnostic.with_note(format!(
                "`{stem}<{count}>` declares `{stem}0` to `{stem}{}`",
                count - 1
            )),
            _ => diagnostic,
        }
    }

    /// The id of a label within this block. A label can be used before its definition, so the block
    /// that defines it is known only when this one ends.
    pub fn use_label(&mut self, name: LabelName<'text>, first_use: Span) -> LabelId {
        self.label(name, first_use).id
    }

    pub fn place_label(&mut self, span: Span, name: &'text str) -> Checked<LabelId> {
        let is_declared = self.innermost().get(name).is_some();
        let label = self.label(name.into(), span);
        if std::mem::replace(&mut label.is_placed, true) || is_declared {
            return duplicate(span, name);
        }
        Ok(label.id)
    }

    fn label(&mut self, name: LabelName<'text>, first_use: Span) -> &mut Label {
        let depth = self.depth();
        let new = || Label { id: self.outer_labels.push(None), first_use, is_placed: false };
        self.stack[depth].labels.entry(name).or_insert_with(new)
    }

    /// The id under which a label of the function just closed is placed.
    pub fn placed_label(&self, mut label: LabelId) -> LabelId {
        while let Some(outer) = self.outer_labels[label] {
            label = outer;
        }
        label
    }
}

/// Gives a register its ids, at its first use.
pub(super) fn allocate(
    registers: &mut PrimaryMap<RegisterId, Type>,
    ty: Type,
    lanes: u8,
) -> RegisterId {
    let first = registers.next_key();
    for _ in 0..lanes {
        registers.push(ty);
    }
    first
}

/// An element of a vector register.
pub(super) fn element(first: RegisterId, index: u8) -> RegisterId {
    RegisterId::new(first.index() + usize::from(index))
}
