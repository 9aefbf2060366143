//! Tests which kernels are proved right in lockstep, and so get no checks and no scheduler. The
//! workspace's `tests/` run kernels of both kinds.

use super::{kernel, translate_for};
use crate::ir::Role;

/// On which waves a kernel needs the scheduler.
#[derive(Debug, PartialEq)]
enum Needs {
    Never,
    On64Lanes,
    Always,
}

use Needs::*;

/// Each body finds the thread's number in `%r0`. `%p0` differs between the lanes of a warp, `%p1` only
/// between warps, and `%p2` only between blocks.
const PROLOGUE: &str = "mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, 7;
    vote.sync.any.pred %p1, %p0, -1; mov.u32 %r1, %ctaid.x; setp.eq.u32 %p2, %r1, 0;";

const SHUFFLE: &str = "shfl.sync.idx.b32 %r0, %r0, 1, 31, -1;";
const SPIN: &str = "mad.wide.u32 %rd0, %r0, 4, %rd0;
    spin: ld.volatile.global.u32 %r1, [%rd0]; setp.eq.u32 %p3, %r1, 0; @%p3 bra spin;";

fn needs(body: &str, target: &str) -> Needs {
    let text = kernel(&format!("{PROLOGUE} {body} st.global.u32 [%rd0], %r0;"));
    let is_scheduled = |gpu| {
        let program = translate_for(&text.replace("sm_86", target), gpu, 1024).unwrap().0;
        program.functions.values().any(|it| it.role == Role::Scheduled)
    };
    match ["gfx1100", "gfx942"].map(is_scheduled) {
        [false, false] => Never,
        [false, true] => On64Lanes,
        [true, true] => Always,
        [true, false] => panic!("wider waves cannot make lockstep right: {body}"),
    }
}

#[track_caller]
fn assert_needs(wanted: Needs, body: &str) {
    assert_eq!(needs(body, "sm_86"), wanted);
}

fn both_arms(condition: &str, first: &str, second: &str) -> String {
    format!("@{condition} bra other; {first} bra end; other: {second} end:")
}

#[test]
fn a_shuffle_in_both_arms_matters_only_if_a_warp_can_split() {
    assert_needs(Always, &both_arms("%p0", SHUFFLE, SHUFFLE));
    assert_needs(Never, &both_arms("%p1", SHUFFLE, SHUFFLE));
    assert_needs(Never, &both_arms("%p2", SHUFFLE, SHUFFLE));
}

#[test]
fn barriers_in_both_arms_matter_only_if_a_wave_can_split() {
    let barriers = "barrier.sync 0; barrier.sync 0;";
    assert_needs(Always, &both_arms("%p0", barriers, barriers));
    assert_needs(On64Lanes, &both_arms("%p1", barriers, barriers));
    assert_needs(Never, &both_arms("%p2", barriers, barriers));
}

#[test]
fn a_single_barrier_in_each_arm_is_merged() {
    assert_needs(Never, &both_arms("%p0", "barrier.sync 0;", "barrier.sync 0;"));
}

#[test]
fn lanes_that_skip_a_shuffle_matter_only_if_they_can_come_to_one_unaided() {
    assert_needs(Always, &format!("@%p0 {SHUFFLE} {SHUFFLE}"));
    assert_needs(Never, &format!("@%p0 {SHUFFLE}"));
    assert_needs(Never, &format!("@%p0 ret; {SHUFFLE} {SHUFFLE}"));
    assert_needs(Never, &format!("@%p0 {SHUFFLE} barrier.sync 0; {SHUFFLE}"));
}

#[test]
fn masks_matter_unless_they_divide_the_warp_into_groups() {
    let with_mask = |code: &str| format!("{code} vote.sync.ballot.b32 %r0, %p0, %r2;");
    assert_needs(Always, &with_mask("or.b32 %r2, %r0, 3;"));
    let tile = "mov.u32 %r2, %laneid; and.b32 %r2, %r2, 24; shl.b32 %r2, 255, %r2;";
    assert_needs(Never, &with_mask(tile));
}

#[test]
fn a_loop_that_polls_may_wait_for_a_lane_that_is_held_up() {
    assert_needs(Always, SPIN);
    assert_needs(Never, &SPIN.replace("%r0", "%r1"));
    assert_needs(Always, &SPIN.replace("ld.volatile", "membar.gl; ld"));
}

#[test]
fn a_loop_does_not_wait_if_nothing_that_it_sees_ends_it() {
    let sum = "again: ld.volatile.global.u32 %r1, [%rd0]; st.global.u32 [%rd0 + 4], %r1;
               sub.u32 %r0, %r0, 1; setp.ne.u32 %p3, %r0, 0; @%p3 bra again;";
    assert_needs(Never, sum);
}

#[test]
fn a_compare_and_swap_does_not_wait_if_it_expects_what_it_last_saw() {
    let retry = "again: add.u32 %r1, %r0, 1; atom.cas.b32 %r2, [%rd0], %r0, %r1;
                 setp.ne.u32 %p3, %r2, %r0; mov.u32 %r0, %r2; @%p3 bra again;";
    assert_needs(Never, retry);
    assert_needs(Always, &retry.replace("mov.u32 %r0, %r2;", ""));
}

#[test]
fn before_sm_70_only_warps_wait_for_each_other() {
    assert_eq!(needs(&both_arms("%p0", SHUFFLE, SHUFFLE), "sm_60"), Never);
    assert_eq!(needs(SPIN, "sm_60"), On64Lanes);
}
