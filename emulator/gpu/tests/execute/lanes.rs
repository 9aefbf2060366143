//! Tests of cross-lane instructions, of inactive lanes, and of flat accesses whose lanes go to
//! different address spaces.

use emulated_gpu::POISON;

use crate::machine::evaluate;

/// What `v0` holds in a lane.
fn of(lane: u32) -> u32 {
    100 + lane
}

/// Gives `v8` in a lane.
type Model = fn(u32) -> u32;

/// Lane 5 is switched off.
const WITHOUT_5: &str = "s_mov_b32 exec_lo, ~32";

fn check(prefix: &str, rows: &[(&str, Model)]) {
    let inputs: Vec<_> = (0..32).map(|lane| [of(lane); 8]).collect();
    for (code, model) in rows {
        let found: Vec<_> =
            evaluate(&format!("{prefix}; {code}"), &inputs).iter().map(|row| row[0]).collect();
        let off = |lane| prefix == WITHOUT_5 && lane == 5;
        let wanted: Vec<_> =
            (0..32).map(|lane| if off(lane) { POISON } else { model(lane) }).collect();
        assert_eq!(found, wanted, "{code}");
    }
}

#[test]
fn lanes_read_the_lanes_that_the_pattern_names() {
    check(
        "",
        &[
            ("v_mov_b32 v8, v0 quad_perm:[3,2,1,0]", |lane| of(lane ^ 3)),
            (
                "v_mov_b32 v8, v0 row_shr:2",
                |lane| if lane % 16 < 2 { POISON } else { of(lane - 2) },
            ),
            ("v_mov_b32 v8, v0 row_shl:1 bound_ctrl:1", |lane| {
                if lane % 16 == 15 { 0 } else { of(lane + 1) }
            }),
            ("v_mov_b32 v8, v0 row_ror:1", |lane| of(lane & 16 | (lane + 15) & 15)),
            ("v_mov_b32 v8, v0 row_half_mirror", |lane| of(lane / 8 * 8 + 7 - lane % 8)),
            ("v_add_nc_u32 v8, v0, v30 row_xmask:9", |lane| of(lane ^ 9) + lane),
            ("v_mov_b32 v8, v0 row_share:3 row_mask:2 bank_mask:1", |lane| {
                if lane / 4 == 4 { of(19) } else { POISON }
            }),
            ("v_mov_b32 v8, v0 dpp8:[1,2,3,4,5,6,7,0]", |lane| of(lane & 24 | (lane + 1) & 7)),
            ("s_mov_b32 s4, 0xfedcba98; v_permlanex16_b32 v8, v0, s4, 0x76543210", |lane| {
                of(lane ^ 24)
            }),
            ("ds_swizzle_b32 v8, v0 offset:swizzle(SWAP,16)", |lane| of(lane ^ 16)),
            ("ds_swizzle_b32 v8, v0 offset:swizzle(BROADCAST,8,2)", |lane| of(lane & 24 | 2)),
            ("ds_swizzle_b32 v8, v0 offset:swizzle(QUAD_PERM,1,1,3,3)", |lane| of(lane | 1)),
            ("v_lshlrev_b32 v1, 2, v30; ds_bpermute_b32 v8, v1, v0 offset:8", |lane| {
                of((lane + 2) % 32)
            }),
            ("v_lshlrev_b32 v1, 2, v30; ds_permute_b32 v8, v1, v0 offset:8", |lane| {
                of((lane + 30) % 32)
            }),
            ("v_mbcnt_lo_u32_b32 v8, 0x55555555, 1; v_mbcnt_hi_u32_b32 v8, -1, v8", |lane| {
                lane.div_ceil(2) + 1
            }),
            ("v_readlane_b32 s4, v0, 35; v_writelane_b32 v8, s4, 7", |lane| {
                if lane == 7 { of(3) } else { POISON }
            }),
        ],
    );
}

#[test]
fn an_inactive_lane_is_not_written_and_supplies_nothing() {
    check(
        WITHOUT_5,
        &[
            ("v_mov_b32 v8, v0 row_xmask:1", |lane| if lane == 4 { POISON } else { of(lane ^ 1) }),
            ("v_mov_b32 v8, v0 row_xmask:1 fi:1", |lane| of(lane ^ 1)),
            ("v_permlane16_b32 v8, v0, 0x55555555, 0x55555555 op_sel:[0,1]", |lane| {
                if lane < 16 { 0 } else { of(21) }
            }),
            ("v_mov_b32 v1, 20; ds_bpermute_b32 v8, v1, v0", |_| 0),
            ("v_cmp_eq_u32 s4, v0, v0; v_mov_b32 v8, s4", |_| !32),
            ("global_load_b32 v8, v31, s[0:1]", of),
            (
                "v_mov_b32 v1, 0; ds_store_b32 v1, v1; ds_add_u32 v1, v30; ds_load_b32 v8, v1",
                |_| 31 * 16 - 5,
            ),
        ],
    );
}

#[test]
fn each_lane_of_a_flat_access_goes_to_its_own_memory() {
    let code = "
        v_lshlrev_b32 v1, 2, v30; v_add_nc_u32 v2, 1000, v30; v_add_nc_u32 v3, 2000, v30
        ds_store_b32 v1, v2; scratch_store_b32 off, v3, off offset:4
        v_add_nc_u32 v4, s0, v31; v_mov_b32 v5, s1
        s_mov_b64 s[4:5], src_shared_base; s_mov_b32 exec_lo, 0x49249249
        v_mov_b32 v4, v1; v_mov_b32 v5, s5
        s_mov_b64 s[4:5], src_private_base; s_mov_b32 exec_lo, 0x92492492
        v_mov_b32 v4, 4; v_mov_b32 v5, s5
        s_mov_b32 exec_lo, -1; flat_load_b32 v8, v[4:5]";
    check("", &[(code, |lane| [1000, 2000, 100][lane as usize % 3] + lane)]);
}
