//! Cases for `cp.async`, with each size and each way of reading fewer bytes than it writes.

use crate::case::*;

#[derive(Clone, Copy, Debug)]
enum Limit {
    None,
    Constant(usize),
    Register,
    Flag,
}

pub fn cases() -> Vec<Case> {
    let forms = [
        ("ca.shared.global", 4),
        ("ca.shared::cta.global.L2::128B", 8),
        ("ca.shared.global.L2::cache_hint", 16),
        ("cg.shared.global.L2::cache_hint.L2::64B", 16),
    ];
    let limits =
        [Limit::None, Limit::Constant(0), Limit::Constant(3), Limit::Register, Limit::Flag];
    forms.iter().flat_map(|&(form, size)| limits.map(|limit| copy(form, size, limit))).collect()
}

fn copy(form: &str, size: usize, limit: Limit) -> Case {
    let mut case =
        Case::new(format!("cp.async.{form} of {size} bytes, limit {limit:?}"), SM_80, 32);
    let count = |thread: usize| match limit {
        Limit::None => size,
        Limit::Constant(count) => count,
        Limit::Register => (34 - thread) % (size + 1),
        Limit::Flag => thread % 2 * size,
    };
    let source = noisy_bytes(31 * 16 + count(31));
    let mut tile = vec![UNWRITTEN; 32 * 16];
    for (thread, slot) in tile.chunks_mut(16).enumerate() {
        slot[..size].fill(0);
        slot[..count(thread)].copy_from_slice(&source[16 * thread..][..count(thread)]);
    }
    case.tile(&[UNWRITTEN; 32 * 16], &tile);
    let bytes = case.input(32, |thread| count(thread) as u64);
    // A read too many is a fault: the buffer ends with the last byte wanted, and a thread that wants
    // none points outside it.
    let offset = case.region(&source, &source);

    let limit = match limit {
        Limit::None => String::new(),
        Limit::Constant(count) => format!(", {count}"),
        Limit::Register => format!(", {bytes}"),
        Limit::Flag => ", %p".into(),
    };
    let policy = if form.contains("cache_hint") { ", %policy" } else { "" };
    let wait = if size == 4 {
        "cp.async.wait_all;"
    } else {
        "cp.async.commit_group; cp.async.wait_group 0;"
    };
    case.write(format!(
        ".reg .b64 %policy; createpolicy.fractional.L2::evict_last.b64 %policy, 1.0;
        mov.u32 %shared, tile; mad.lo.u32 %shared, %thread, 16, %shared;
        mad.wide.u32 %address, %thread, 16, %memory;
        setp.eq.u32 %p, {bytes}, 0; @%p mov.u64 %address, 0;
        cp.async.{form} [%shared], [%address + {offset}], {size}{limit}{policy};
        {wait}"
    ));
    case
}
