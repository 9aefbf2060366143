//! `cp.async`. The copy is an ordinary load and store, so it is complete at once, and the
//! instructions that commit it and wait for it do nothing.

use ptx_parser::tree::Modifier::*;

use super::{mbarrier, site::Site};
use crate::ir::{AccessKind::Plain, Builder, Expr, Type};

pub fn instruction(site: &Site) {
    if !site.has(Async) || site.has(Bulk) {
        site.unsupported();
    } else if site.has(Mbarrier) {
        mbarrier::arrive_after_copies(site);
    } else if site.has(WaitGroup) {
        site.operand(0);
    } else if !(site.has(CommitGroup) || site.has(WaitAll)) {
        copy(site);
    }
}

fn copy(site: &Site) {
    let Some(size) = site.read(2).known() else { return site.unsupported() };
    site.ignore(&[Cg]);
    site.ignore_cache_hints(3);
    let [to, from] = [0, 1].map(|index| site.pointer(index, site.space()));
    let ty = Type::I32.times(size as usize / 4);
    // The optional fourth operand is a flag to ignore the source, the source's size, or only a
    // cache policy.
    let Some(limit) = site.read_optional(3).filter(|it| it.ty.bits() < 64) else {
        return to.store(Plain, from.load(Plain, ty));
    };

    let builder = site.builder;
    let value = builder.variable(builder.constant(ty, 0));
    let is_whole = if limit.ty == Type::BOOL { !limit } else { limit.at_least(size) };
    builder.when(is_whole, || builder.set(value, from.load(Plain, ty)));
    to.store(Plain, builder.get(value));
    if limit.ty != Type::BOOL {
        builder.when((limit - 1).below(size - 1), || {
            site.context.unit.call_helper(
                builder,
                "cp.async.bytes",
                &[to, from, limit],
                copy_bytes,
            );
        });
    }
}

/// `(to, from, count)`. It reads no more than that, since the source's allocation may end there.
fn copy_bytes<'a>(builder: &'a Builder, arguments: &[Expr<'a>]) -> Vec<Expr<'a>> {
    builder.count_to(arguments[2], |index, _| {
        arguments[0].index(index).store(Plain, arguments[1].index(index).load(Plain, Type::I8));
    });
    Vec::new()
}
