//! Helpers: functions that the compiler writes itself, for code that is too long to repeat at each
//! use.

use super::Unit;
use crate::ir::*;

/// A closure that builds a function's body from its parameters, and returns its results.
pub trait Define: for<'b> FnOnce(&'b Builder, &[Expr<'b>]) -> Vec<Expr<'b>> {}

impl<T: for<'b> FnOnce(&'b Builder, &[Expr<'b>]) -> Vec<Expr<'b>>> Define for T {}

impl Unit<'_> {
    /// Calls the helper of this name, which `define` builds at its first use. The name must contain
    /// a dot, so that it cannot collide with a name in the PTX.
    pub fn call_helper<'a>(
        &self,
        caller: &'a Builder,
        name: &str,
        arguments: &[Expr<'a>],
        define: impl Define,
    ) -> Vec<Expr<'a>> {
        self.call_generated(Role::Helper, caller, name, arguments, define)
    }

    /// Like [`Self::call_helper`], for a function with any role.
    pub fn call_generated<'a>(
        &self,
        role: Role,
        caller: &'a Builder,
        name: &str,
        arguments: &[Expr<'a>],
        define: impl Define,
    ) -> Vec<Expr<'a>> {
        let known = self.helpers.borrow().get(name).copied();
        let id = known.unwrap_or_else(|| {
            let function = build(role, name, arguments.iter().map(|it| it.ty), define);
            let id = self.program.borrow_mut().functions.push(function);
            self.helpers.borrow_mut().insert(name.to_owned(), id);
            id
        });
        let results = self.program.borrow().functions[id].signature.results.clone();
        caller.call(id, arguments, &results)
    }
}

pub fn build(
    role: Role,
    name: &str,
    parameters: impl IntoIterator<Item = Type>,
    define: impl Define,
) -> Function {
    let builder = Builder::new(Function { name: name.to_owned(), role, ..Function::default() });
    let results = define(&builder, &builder.parameters(parameters));
    builder.function_mut().signature.results = results.iter().map(|it| it.ty).collect();
    builder.leave(Terminator::Return(results.iter().map(|it| it.value).collect()));
    builder.finish()
}
