//! Parses PTX text into a checked syntax tree, and reports its errors as diagnostics.
//!
//! `syntax` reads one statement at a time and hands it to `check`, which resolves its names, checks
//! its types and adds it to the [`tree`]. `forms` knows which combinations of opcode, modifiers and
//! operands exist, from the files in `tables/`. `link` joins the units of a program that was
//! compiled in parts, where a unit is the PTX of one source file.
//!
//! [`parse`] always returns a tree. After an error it resumes at the next statement, so that one
//! run reports every mistake, and each only once.

mod check;
mod diagnostic;
mod forms;
mod link;
mod syntax;
pub mod tree;
mod vocabulary;

pub use check::MAX_DIAGNOSTICS;
pub use diagnostic::{Diagnostic, Locator, Span, render};
#[doc(hidden)]
pub use forms::samples;

/// Separates the units when several are given as one text. It is a form feed on a line of its own.
pub const UNIT_SEPARATOR: &str = "\n\x0c\n";

/// Parses and checks a module, or links several that are joined by [`UNIT_SEPARATOR`].
/// Diagnostics are in source order, and a faulty statement is left out.
pub fn parse(text: &str) -> (tree::Module, Vec<Diagnostic>) {
    if u32::try_from(text.len()).is_err() {
        let fault = Diagnostic::new(Span::default(), "a module must be smaller than 4 GiB");
        return (tree::Module::default(), vec![fault]);
    }
    let mut checker = check::Checker::default();
    for unit in syntax::units(text) {
        checker.start_unit(&text[..unit.end as usize], unit.start);
        syntax::read(&mut checker, unit.start);
        checker.end_unit();
        if checker.has_given_up() {
            break;
        }
    }
    checker.finish()
}
