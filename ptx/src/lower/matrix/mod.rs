//! The matrix instructions: `mma`, `wmma`, `ldmatrix`, `stmatrix` and `movmatrix`.
//!
//! The 32 lanes of a warp hold a matrix together. The elements in one lane's registers are that
//! lane's fragment, and a layout says which elements those are.

mod arithmetic;
mod fragment;
mod layout;
mod product;
mod transfer;

use ptx_parser::tree::{Modifier, Opcode};

pub use self::product::portable_tile;
use super::site::Site;

pub fn instruction(site: &Site) {
    site.ignore(&[Modifier::Sync, Modifier::Aligned]);
    match site.instruction.opcode {
        Opcode::Ldmatrix | Opcode::Stmatrix => transfer::load_or_store_8x8(site),
        Opcode::Movmatrix => transfer::transpose(site),
        Opcode::Wmma if !site.has(Modifier::Mma) => transfer::strided(site),
        _ => product::multiply(site),
    }
}
