//! `atom` and `red`, and the fences `membar` and `fence`.

use ptx_parser::tree::{Modifier::*, Opcode};

use super::{
    memory::{ORDERINGS, SCOPES, VECTORS},
    site::Site,
};
use crate::ir::{AtomicOp, Ordering, Scope, Type};

/// `atom`, and `red`, which has no result.
pub fn update(site: &Site) {
    let address = usize::from(site.instruction.opcode == Opcode::Atom);
    let (sign, ty) = (site.sign(), site.ty(0));
    let either = |integer, float| if ty.is_float() { float } else { integer };
    let op = site.choose(&[
        (Exch, AtomicOp::Exchange),
        (Cas, AtomicOp::CompareExchange),
        (Add, either(AtomicOp::Add, AtomicOp::FloatAdd)),
        (Min, either(AtomicOp::Min(sign), AtomicOp::FloatMin)),
        (Max, either(AtomicOp::Max(sign), AtomicOp::FloatMax)),
        (And, AtomicOp::And),
        (Or, AtomicOp::Or),
        (Xor, AtomicOp::Xor),
        (Inc, AtomicOp::Increment),
        (Dec, AtomicOp::Decrement),
    ]);
    // AMD's atomics are at most 64 bits wide.
    let Some(op) = op.filter(|_| ty.bits() <= 64) else { return site.unsupported() };
    site.ignore(&[Noftz]);
    site.ignore(&VECTORS);
    site.ignore_cache_hints(address + 2);
    let ordering = site.choose(&ORDERINGS).unwrap_or(Ordering::Relaxed);
    let scope = site.choose(&SCOPES).unwrap_or(Scope::Device);

    let (pointer, value) = (site.pointer(address, site.space()), site.read(address + 1));
    let old = if op == AtomicOp::CompareExchange {
        pointer.compare_exchange(ordering, scope, value, site.read(address + 2))
    } else if value.ty == ty {
        pointer.atomic(op, ordering, scope, value)
    } else {
        // A vector is atomic only element by element.
        let (width, count) = (ty.total_bits(), value.ty.elements / ty.elements);
        let parts = value.reinterpret(Type::integer(width).times(count.into())).elements();
        let olds = (0..).zip(parts).map(|(index, part)| {
            let pointer = pointer.offset(index * i64::from(width / 8));
            pointer.atomic(op, ordering, scope, part.reinterpret(ty)).packed()
        });
        site.builder.vector(&olds.collect::<Vec<_>>())
    };
    if address == 1 {
        site.write(0, old);
    }
}

pub fn fence(site: &Site) {
    let default = match site.instruction.opcode {
        Opcode::Membar => Ordering::Sequential,
        _ => Ordering::AcquireRelease,
    };
    // All of AMD's caches are physically addressed, and asynchronous copies are ordinary accesses
    // here. So those proxies need no more than any fence, and a fence may order more than it is
    // asked to.
    site.ignore(&[Proxy, Alias, Async, AsyncGeneric, Global, SharedCta, SharedCluster]);
    site.ignore(&[MbarrierInit, OnlySharedCta, OnlySharedCluster, OnlySharedClusterRead]);
    let ordering = site.choose(&ORDERINGS).unwrap_or(default);
    site.builder.fence(ordering, site.choose(&SCOPES).unwrap_or(Scope::System));
}
