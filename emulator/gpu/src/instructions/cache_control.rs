//! The instructions that invalidate a cache or write it back.

use std::sync::atomic::{Ordering, fence};

use anyhow::Result;

use super::{Action, Table, effect};
use crate::{
    caches::Level::{self, *},
    waits::{Completion, Counter},
};

fn invalidate(levels: &'static [Level]) -> Result<Action> {
    effect(move |context| {
        // The host must not reorder the loads either.
        fence(Ordering::SeqCst);
        levels.iter().for_each(|&level| context.caches.invalidate(level));
    })
}

pub(super) fn define(table: &mut Table) {
    for name in ["buffer_wbinvl1", "buffer_wbinvl1_vol", "buffer_gl0_inv"] {
        table.add(name, |_| invalidate(&[Near]));
    }
    for name in ["buffer_gl1_inv", "s_gl1_inv"] {
        table.add(name, |_| invalidate(&[Outer]));
    }
    // These take a scope. `dialect` spells one that is wider than the compute unit as `dlc`.
    table.add("buffer_inv", |statement| {
        statement.flag("glc");
        invalidate(if statement.flag("dlc") { &[Outer, Near] } else { &[] })
    });
    table.add("global_inv", |statement| {
        statement.accesses(Completion::InOrder(&[Counter::Vm]), None);
        invalidate(if statement.flag("dlc") { &[Near] } else { &[] })
    });
    for name in ["buffer_wbl2", "global_wb"] {
        table.add(name, |statement| {
            let [_, leaves_die] = ["glc", "dlc"].map(|it| statement.flag(it));
            effect(move |context| {
                if leaves_die {
                    context.caches.write_back();
                }
            })
        });
    }
    table.add("s_dcache_inv", |_| {
        effect(|context| {
            // On a card the scalar cache refills from the die's own L2. Here it refills from memory, so the
            // stores must get there first.
            context.caches.write_back();
            context.caches.await_stores();
            context.scalar_cache.invalidate();
        })
    });
}
