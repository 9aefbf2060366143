//! Branches, returns and `nanosleep`.

use ptx_parser::tree::{Modifier, Operand, OperandKind};

use super::{call, site::Site};
use crate::ir::*;

fn target(site: &Site, operand: &Operand) -> Block {
    match operand.kind {
        OperandKind::Label(label) => site.context.block(label),
        _ => {
            site.unsupported();
            site.builder.new_block()
        }
    }
}

pub fn branch(site: &Site) {
    site.ignore(&[Modifier::Uni]);
    let target = target(site, site.operand(0));
    match site.guard() {
        Some(guard) => site.builder.jump_if(guard, target),
        None => site.builder.leave(Terminator::Jump(target)),
    }
}

pub fn indexed_branch(site: &Site) {
    site.ignore(&[Modifier::Idx, Modifier::Uni]);
    let OperandKind::List(labels) = &site.operand(1).kind else { return site.unsupported() };
    let targets = labels.iter().map(|label| target(site, label)).collect();
    site.builder.leave(Terminator::Switch(site.read(0).value, targets));
}

pub fn leave_function(site: &Site) {
    site.ignore(&[Modifier::Uni]);
    call::leave_function(site.context);
}

/// The manual allows a sleep of any length from zero to twice the time asked for.
pub fn sleep(site: &Site) {
    const SLEEP_NANOSECONDS: u32 = 32;
    site.builder.when(site.read(0).at_least(SLEEP_NANOSECONDS), || {
        site.builder.emit(Op::Sleep, &[], Type::VOID);
    });
}
