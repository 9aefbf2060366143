//! Branches, returns and `nanosleep`.

use ptx_parser::tree::{Modifier, Operand, OperandKind, SpecialRegister};

use super::{call, site::Site, special};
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

/// The manual allows a sleep of any length from zero to twice the time asked for, and at most a millisecond.
/// The hardware's own sleep takes a constant, so a longer one watches the clock.
pub fn sleep(site: &Site) {
    const SHORTEST: u32 = 32;
    const WATCHED: u32 = 256;
    const LONGEST: u32 = 1_000_000;
    let (builder, wanted) = (site.builder, site.read(0));
    let pause = || _ = builder.emit(Op::Sleep, &[], Type::VOID);
    let now = || special::read(site, SpecialRegister::Globaltimer).low(32);
    builder.when(wanted.at_least(SHORTEST), pause);
    builder.when(wanted.at_least(WATCHED), || {
        let start = now();
        builder.repeat(|done| {
            pause();
            builder.jump_if((now() - start).at_least(wanted.min(Sign::Unsigned, LONGEST)), done);
        });
    });
}
