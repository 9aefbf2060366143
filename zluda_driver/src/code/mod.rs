//! The code layer: from the PTX that a program loads to the machine code that a launch runs.
//!
//! A [`Program`] is a loaded image, which belongs to no context. A [`Module`] is a program in one
//! context, and a [`Function`] is one kernel of a module. A [`Library`] and its [`Kernel`]s are CUDA's
//! context-free forms of these, and make a module in each context that uses them. Nothing is compiled
//! until a function's code is needed.

mod call;
mod constants;
mod function;
mod function_attributes;
mod library;
mod linker;
mod module;
mod occupancy;
mod program;
mod progress;
mod variables;
mod variants;

pub use self::{
    call::{Call, SavedCall},
    function::{FUNCTIONS, Function},
    library::{KERNELS, Kernel, LIBRARIES, Library},
    linker::Linker,
    module::{Instance, MODULES, Module},
    program::{Entry, Program},
    variants::LaunchImports,
};
use crate::device::Context;

/// Frees the functions and modules of a context.
pub fn free_all_of(context: &Context) {
    FUNCTIONS.remove_where(|function| function.instance.context.handle == context.handle);
    MODULES.remove_where(|module| module.instance.context.handle == context.handle);
}
