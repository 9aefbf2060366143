//! `cp.async`, and the instructions that commit such copies and wait for them. The copies pass expands them.

use ptx_parser::tree::Modifier::*;

use super::{mbarrier, site::Site};
use crate::ir::{Op, Type};

pub fn instruction(site: &Site) {
    let emit = |op| _ = site.builder.emit(op, &[], Type::VOID);
    if !site.has(Async) || site.has(Bulk) {
        site.unsupported();
    } else if site.has(Mbarrier) {
        emit(Op::AwaitCopies(None));
        mbarrier::arrive_after_copies(site);
    } else if site.has(WaitGroup) {
        emit(Op::AwaitCopies(site.read(0).known().map(|groups| groups as u32)));
    } else if site.has(WaitAll) {
        emit(Op::AwaitCopies(None));
    } else if site.has(CommitGroup) {
        emit(Op::CommitCopies);
    } else {
        copy(site);
    }
}

fn copy(site: &Site) {
    let Some(size) = site.read(2).known() else { return site.unsupported() };
    site.ignore(&[Cg]);
    site.ignore_cache_hints(3);
    let [to, from] = [0, 1].map(|index| site.pointer(index, site.space()));
    let whole = site.builder.i32(size as u32);
    // The optional fourth operand is a flag to ignore the source, the source's size, or only a
    // cache policy.
    let available = match site.read_optional(3).filter(|it| it.ty.bits() < 64) {
        Some(ignores) if ignores.ty == Type::BOOL => whole.unless(ignores, 0),
        given => given.map_or(whole, |it| it.packed().low(32)),
    };
    site.builder.emit(Op::Copy(size as u8), &[to, from, available], Type::VOID);
}
