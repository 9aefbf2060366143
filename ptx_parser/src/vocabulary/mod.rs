//! Enums for PTX's keywords: opcodes, modifiers, types and special registers.

/// Declares an enum of words. A word is spelled as its name in snake case, unless a spelling is given.
macro_rules! words {
    ($(#[$documentation:meta])* $name:ident: $($word:ident $(= $text:literal)?)*) => {
        $(#[$documentation])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(strum::Display, strum::EnumString, strum::VariantArray)]
        #[strum(serialize_all = "snake_case")]
        pub enum $name {
            $($(#[strum(serialize = $text)])? $word,)*
        }
    };
}

mod modifier;
mod opcode;
mod special_register;
mod types;

pub use modifier::Modifier;
pub use opcode::Opcode;
pub use special_register::{Axis, SpecialRegister};
pub use types::{Kind, Type};
