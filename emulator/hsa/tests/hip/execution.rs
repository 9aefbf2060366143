//! Tests how kernels execute: control flow, grids, shared memory (LDS), scratch, and cooperation
//! between lanes and between waves.

use std::array;

use crate::support::{
    hip::{Buffer, kernels},
    rows::{random, rows},
    rtc::gpu,
};

kernels!("execution.hip");

#[test]
fn lanes_leave_a_loop_at_different_times() {
    KERNELS.check("collatz", |a: u32, b, c| {
        let (mut n, mut steps) = (a % 1000 + 1, 0);
        while n != 1 && steps != b % 200 {
            n = if n % 2 == 1 { 3 * n + 1 } else { n / 2 };
            if n == c % 64 {
                break;
            }
            steps += 1;
        }
        steps
    });
}

#[test]
fn each_lane_has_its_own_scratch() {
    KERNELS.check("private_array", |a: u32, b, c| {
        (a.wrapping_add(c % 67) % 256).wrapping_add(b ^ (a % 50))
    });
}

#[test]
fn calls() {
    fn fibonacci(n: u32) -> u32 {
        if n < 2 { n } else { fibonacci(n - 1) ^ (3 * fibonacci(n - 2)) }
    }
    KERNELS.check("recursion", |a: u32, _, _| fibonacci(a % 10));
    KERNELS.check("indirect_call", |a: u32, b, c| {
        [a.wrapping_add(b), a.wrapping_mul(b), a.min(b)][c as usize % 3]
    });
}

#[test]
fn three_dimensional_grid() {
    let sizes = [5, 3, 7, 4, 2, 3];
    let out = Buffer::<[u32; 6]>::fresh(sizes.iter().product::<u32>() as usize);
    let mut launch = KERNELS.launch("coordinates", 1, 1);
    (launch.block, launch.grid) = ([5, 3, 7], [4, 2, 3]);
    launch.run(&[out.address()]);
    for (index, found) in (0..).zip(out.read()) {
        let digit = |at: usize| index / sizes[..at].iter().product::<u32>() % sizes[at];
        assert_eq!(found, array::from_fn(digit));
    }
}

#[test]
fn a_partial_wave_has_only_its_lanes() {
    let out = Buffer::<u32>::fresh(2 * 37);
    KERNELS.launch("active_lanes", 2, 37).run(&[out.address()]);
    assert_eq!(out.read(), [&[u32::MAX; 32][..], &[0b11111; 5]].concat().repeat(2));
}

#[test]
fn shared_memory_and_barriers() {
    for block in [1, 45, 1024] {
        let values: Vec<u32> = random::<u16>().map(u32::from).take(3 * block).collect();
        let (input, out) = (Buffer::from(&values[..]), Buffer::<u64>::fresh(values.len()));
        let mut launch = KERNELS.launch("reversed_scan", 3, block as u32);
        launch.shared_bytes = 8 * block as u32;
        launch.run(&[input.address(), out.address()]);
        let sum = |values: &[u32]| u64::from(values.iter().sum::<u32>());
        let scans = values.chunks(block).flat_map(|it| (0..block).rev().map(|i| sum(&it[..=i])));
        assert_eq!(out.read(), scans.collect::<Vec<_>>());
    }
}

#[test]
fn an_ended_wave_does_not_hold_up_a_barrier() {
    let out = Buffer::<u32>::fresh(64);
    KERNELS.launch("barrier_after_exit", 1, 128).run(&[out.address()]);
    assert!(out.read().into_iter().eq((0..64).rev()));
}

/// Gives a lane's result from its number and the wave's `a`, `b` and `c`.
type Lanes = fn(usize, [&[u32]; 3]) -> u32;

const ACROSS_LANES: [(&str, Lanes); 15] = [
    ("shuffle", |i, [a, b, _]| a[b[i] as usize % a.len()]),
    ("shuffle_up", |i, [a, ..]| a[if i >= 3 { i - 3 } else { i }]),
    ("shuffle_down_by_halves", |i, [a, ..]| a[if i % 16 < 11 { i + 5 } else { i }]),
    ("shuffle_xor", |i, [a, ..]| a[i ^ 21]),
    ("ballot", |_, [a, ..]| fold(odd(a))),
    ("divergent_ballot", |i, [a, b, c]| if b[i] % 2 == 1 { fold(odd(a) & odd(b)) } else { c[i] }),
    (
        "first_active_lane",
        |i, [a, b, c]| {
            if b[i] % 2 == 1 { a[odd(b).trailing_zeros() as usize] } else { c[i] }
        },
    ),
    ("read_lane", |_, [a, ..]| a[19]),
    ("swizzle", |i, [a, ..]| a[i ^ 6]),
    ("push", |i, [a, ..]| a[(i + a.len() - 1) % a.len()]),
    ("dpp_quad", |i, [a, ..]| a[i ^ 3]),
    ("dpp_shift_left", |i, [a, ..]| if i % 16 < 14 { a[i + 2] } else { 0 }),
    ("dpp_shift_right", |i, [a, b, _]| if i % 16 >= 3 { a[i - 3] } else { b[i] }),
    ("dpp_rotate", |i, [a, ..]| a[(i & !15) + (i + 11) % 16]),
    ("dpp_mirror_second_row", |i, [a, b, _]| if i % 32 >= 16 { a[i ^ 15] } else { b[i] }),
];

const ONLY_ON_RDNA: [(&str, Lanes); 4] = [
    ("other_row", |i, [a, ..]| a[i ^ 16]),
    ("dpp_share", |i, [a, ..]| a[(i & 16) + 7]),
    ("dpp_xor", |i, [a, ..]| a[i ^ 9]),
    ("dpp8", |i, [a, ..]| a[i ^ 7]),
];

fn lanes() -> usize {
    if gpu().starts_with("gfx1") { 32 } else { 64 }
}

fn odd(lanes: &[u32]) -> u64 {
    lanes.iter().rev().fold(0, |mask, value| mask << 1 | u64::from(value % 2))
}

fn fold(mask: u64) -> u32 {
    mask.wrapping_add(mask >> 32) as u32
}

#[test]
fn lanes_exchange_values() {
    let (rows, lanes) = (&rows::<u32>()[..1024], lanes());
    for (kernel, model) in ACROSS_LANES.iter().chain(ONLY_ON_RDNA.iter().filter(|_| lanes == 32)) {
        for (wave, found) in
            rows.chunks(lanes).zip(KERNELS.map::<_, u32>(kernel, rows).chunks(lanes))
        {
            let [a, b, c] =
                [0, 1, 2].map(|column| wave.iter().map(|it| it[column]).collect::<Vec<_>>());
            assert!(
                (0..lanes).map(|lane| model(lane, [&a, &b, &c])).eq(found.iter().copied()),
                "{kernel}"
            );
        }
    }
}

#[test]
fn a_flat_access_routes_each_lane() {
    let (global, out) = (Buffer::<u32>::fresh(64), Buffer::<[u32; 3]>::fresh(64));
    KERNELS.launch("mixed_spaces", 1, 64).run(&[global.address(), out.address()]);
    for (t, found) in (0u32..).zip(out.read()) {
        let expected = |space: u32| (1000 * (space + 1) + t) << u32::from(t % 3 == space);
        assert_eq!(found, [0, 1, 2].map(expected));
    }
}

#[test]
fn waves_and_workgroups_wait_for_each_other() {
    for (kernel, grid, block) in
        [("waves_take_turns", 1, 16 * lanes() as u32), ("workgroups_take_turns", 16, 64)]
    {
        let (turn, log) = (Buffer::from(&[0u32][..]), Buffer::<u32>::fresh(16));
        KERNELS.launch(kernel, grid, block).run(&[turn.address(), log.address()]);
        assert!(log.read().into_iter().eq((0..16).rev()), "{kernel}");
    }
}
