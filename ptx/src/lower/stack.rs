//! `alloca`, `stacksave` and `stackrestore`. The stack allocation pass expands them.

use ptx_parser::tree::Modifier;

use super::site::Site;
use crate::ir::*;

pub fn allocate(site: &Site) {
    site.ignore(&[Modifier::Local]);
    let alignment = site.read_optional(2).and_then(Expr::known).unwrap_or(0).max(8) as u32;
    // A size that does not fit in 32 bits must still be too large.
    let size = site.read(1).min(Sign::Unsigned, u32::MAX).low(32);
    let pointer = size.apply(Op::Allocate(alignment), Type::pointer(Space::Local));
    site.write(0, pointer.address());
}

pub fn save(site: &Site) {
    site.write(0, site.builder.emit(Op::SaveStack, &[], Type::pointer(Space::Local)).address());
}

pub fn restore(site: &Site) {
    site.read(0).pointer(Space::Local).apply(Op::RestoreStack, Type::VOID);
}
