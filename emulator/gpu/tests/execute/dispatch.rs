//! Tests of dispatching: the registers that a wave starts with, partial workgroups, instruction
//! counts, and forward progress when waves wait for each other or for the host.

use std::{sync::atomic::Ordering, thread};

use emulated_gpu::{Counts, Dispatch, POISON, RESIDENT_WORKGROUPS};

use crate::machine::{Machine, line};

/// Waits until the first word equals `value`.
fn spin_until(value: u32) -> String {
    format!(
        "v_mov_b32 v1, 0; spin: global_load_b32 v2, v1, s[0:1] glc; s_waitcnt 0
         v_cmp_ne_u32 vcc_lo, {value}, v2; s_cbranch_vccnz spin"
    )
}

/// Adds one to a word for each active lane.
fn count_in(word: u32) -> String {
    format!("v_mov_b32 v1, {}; v_mov_b32 v2, 1; global_atomic_add_u32 v1, v2, s[0:1]", 4 * word)
}

#[test]
fn only_the_enabled_registers_start_without_poison() {
    let settings = [
        ("user_sgpr_dispatch_ptr", 1),
        ("user_sgpr_dispatch_id", 1),
        ("user_sgpr_count", 7),
        ("system_sgpr_workgroup_id_x", 0),
        ("system_sgpr_workgroup_id_y", 1),
    ];
    let code = "v_mov_b32 v0, 0; global_store_b32 v0, v31, s[2:3] offset:36
        .irp n,0,1,2,3,4,5,6,7,8; v_mov_b32 v1, s\\n; global_store_b32 v0, v1, s[2:3] offset:4*\\n; .endr";
    let machine = Machine::new(code, &settings, &[1; 10]);
    machine.run(&line(1, 1)).unwrap();
    assert_eq!(machine.words(), [0x2222, 0x1111, 0, 7, 5, 0, POISON, 0, POISON, POISON]);
}

#[test]
fn every_work_item_of_a_ragged_grid_runs_once() {
    let settings = [
        ("system_sgpr_workgroup_id_y", 1),
        ("system_sgpr_workgroup_id_z", 1),
        ("system_vgpr_workitem_id", 2),
    ];
    let code = format!(
        "v_bfe_u32 v3, v0, 0, 10; v_bfe_u32 v4, v0, 10, 10; v_bfe_u32 v5, v0, 20, 10
         v_mad_u32_u24 v3, s2, 7, v3; v_mad_u32_u24 v4, s3, 3, v4; v_mad_u32_u24 v5, s4, 4, v5
         v_mad_u32_u24 v4, v5, 11, v4; v_mad_u32_u24 v3, v4, 30, v3; v_lshlrev_b32 v3, 2, v3
         {}; global_atomic_add_u32 v3, v2, s[0:1] offset:4",
        count_in(0)
    );
    let machine = Machine::new(&code, &settings, &[0; 1 + 30 * 11 * 9]);
    machine.run(&Dispatch { grid: [30, 11, 9], workgroup: [7, 3, 4], ..line(0, 0) }).unwrap();
    assert_eq!(machine.words()[0], 30 * 11 * 9);
    assert!(machine.words()[1..].iter().all(|&count| count == 1));
}

#[test]
fn instructions_are_counted_once_a_wave() {
    let machine = Machine::new(&count_in(0), &[], &[0]);
    let waves = 20_000;
    let counts = Counts {
        instructions: 4 * waves,
        scalar: waves,
        vector: 2 * waves,
        memory: waves,
        matrix: 0,
    };
    assert_eq!(machine.run(&line(32 * waves as u32, 64)).unwrap(), counts);
    assert_eq!(machine.words(), [32 * waves as u32]);
    assert_eq!(machine.run(&line(0, 64)).unwrap(), Counts::default());
}

#[test]
fn a_barrier_waits_for_slow_waves_but_not_for_ended_ones() {
    let code = format!(
        "v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s4, 0; s_cbranch_scc1 done
         slow: s_sleep 1; s_sub_u32 s4, s4, 16; s_cbranch_scc0 slow
         {}; s_barrier
         global_load_b32 v2, v1, s[0:1]; s_waitcnt 0; global_atomic_min_u32 v1, v2, s[0:1] offset:4
         done:",
        count_in(0)
    );
    let machine = Machine::new(&code, &[], &[0, u32::MAX]);
    machine.run(&line(128, 128)).unwrap();
    assert_eq!(machine.words(), [96, 96]);
}

#[test]
fn all_resident_waves_can_wait_for_each_other() {
    let items = 64 * RESIDENT_WORKGROUPS;
    let code = [count_in(0), spin_until(items), count_in(1)].join(";");
    let machine = Machine::new(&code, &[], &[0; 2]);
    machine.run(&line(items, 64)).unwrap();
    assert_eq!(machine.words(), [items; 2]);
}

#[test]
fn a_dispatch_that_waits_for_the_host_holds_up_no_other() {
    let waiting = Machine::new(&[count_in(1), spin_until(1)].join(";"), &[], &[0; 2]);
    let other = Machine::new(&count_in(0), &[], &[0]);
    thread::scope(|scope| {
        scope.spawn(|| waiting.run(&line(32 * 128, 32)).unwrap());
        while waiting.words()[1] != 32 * 128 {
            thread::yield_now();
        }
        other.run(&line(1 << 20, 256)).unwrap();
        waiting.data[0].store(1, Ordering::SeqCst);
    });
    assert_eq!(other.words(), [1 << 20]);
}

#[test]
fn a_fault_stops_the_workgroups_that_wait() {
    let code = format!("s_cmp_lg_u32 s2, 9; s_cbranch_scc1 1; s_trap 2; {}", spin_until(1));
    let fault = Machine::new(&code, &[], &[0]).run(&line(32 * 16, 32)).unwrap_err();
    assert!(fault.to_string().contains("workgroup (9, 0, 0)"), "{fault}");
}
