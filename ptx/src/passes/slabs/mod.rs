//! Extends shared memory with a slab of device memory, for a launch that needs more than LDS holds.
//!
//! A shared pointer stays a 32-bit number, and now counts from the start of the block's slab. LDS stands in
//! for the slab's first bytes. `loan.rs` gets the block its slab, and `accesses.rs` leads the
//! code there. `abi::slabs` has the layout.

mod accesses;
mod loan;

use self::{
    accesses::{Places, WINDOW},
    loan::Borrower,
};
use super::analyses::bounds::{Bounds, most_threads};
use crate::ir::*;

pub fn run(program: &mut Program) {
    if !program.target.uses_slabs {
        return;
    }
    let places = Places::of(&std::mem::take(&mut program.shared));
    program.slab_variable_bytes = Some(places.dynamic);
    let [window, loan] = [WINDOW, loan::LAYOUT].map(|it| program.shared.push(it));
    let threads = most_threads(program);
    for function in program.functions.values_mut() {
        let is_kernel = function.kernel.is_some();
        Builder::edit(function, |builder| {
            let (block, bounds) =
                (Borrower { builder, loan }, Bounds::new(threads, &places.variables));
            accesses::redirect(builder, &places, window, &bounds, || block.slab());
            if is_kernel {
                block.give_back_at_returns();
                builder.prepend(|| block.borrow());
            }
        });
    }
}
