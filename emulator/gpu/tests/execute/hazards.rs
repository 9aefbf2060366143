//! Tests each hazard with its two instructions too close by one, and then just far enough apart.

use crate::machine::{Machine, line};

const DPP: &str = "v_mov_b32_dpp v5, v4 row_shr:1";
const WIDE_STORE: &str = "flat_store_dwordx4 v[2:3], v[4:7]";
const DOUBLE_MFMA: &str = "v_mfma_f64_16x16x4_f64 v[8:15], v[4:5], v[4:5], 0";
const SMALL_MFMA: &str = "v_mfma_f32_4x4x4_16b_f16 v[8:11], v[4:5], v[4:5], v[8:11]";
const WMMA: &str = "v_wmma_f32_16x16x16_f16 v[8:15], v[16:23], v[16:23], v[8:15]";
const READ_V8: &str = "v_not_b32 v7, v8";

/// The distances are those of "Manually Inserted Wait States" in AMD's Vega and CDNA3 manuals, and of LLVM's
/// `GCNHazardRecognizer` for RDNA.
#[rustfmt::skip]
const PAIRS: &[(&str, &str, &str, usize)] = &[
    ("gfx906", "v_readfirstlane_b32 s0, v2", "global_load_dword v4, v1, s[0:1]", 5),
    ("gfx906", "v_mov_b32 v4, 0", DPP, 2),
    ("gfx906", "v_cmpx_eq_u32 vcc, v1, v1", DPP, 5),
    ("gfx906", "v_cmp_eq_u32 vcc, v1, v1", "v_div_fmas_f32 v4, v1, v1, v1", 4),
    ("gfx906", "v_readfirstlane_b32 s4, v1", "v_readlane_b32 s5, v1, s4", 4),
    ("gfx906", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s4, hwreg(HW_REG_MODE, 0, 2)", 2),
    ("gfx906", "s_mov_b32 m0, 0", "s_movrels_b32 s4, s5", 1),
    ("gfx803", WIDE_STORE, "v_mov_b32 v5, 0", 1),

    ("gfx942", WIDE_STORE, "v_mov_b32 v5, 0", 2),
    ("gfx942", "v_rcp_f32 v8, v1", READ_V8, 1),
    ("gfx942", "v_mov_b32_sdwa v8, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD", READ_V8, 1),
    ("gfx942", "v_readfirstlane_b32 s4, v1", "v_mov_b32 v4, s4", 2),
    ("gfx942", "v_mov_b32 v4, 0", "v_readfirstlane_b32 s4, v4", 1),
    ("gfx942", "v_cmpx_eq_u32 vcc, v1, v1", "v_readfirstlane_b32 s4, v1", 4),
    ("gfx942", "v_dot4_i32_i8 v8, v1, v1, v1", READ_V8, 3),
    ("gfx942", "v_mov_b32 v4, 0", SMALL_MFMA, 2),
    ("gfx942", SMALL_MFMA, SMALL_MFMA, 2),
    ("gfx942", SMALL_MFMA, "v_mfma_f32_4x4x4_16b_f16 v[12:15], v[8:9], v[4:5], 0", 5),
    ("gfx942", SMALL_MFMA, READ_V8, 5),
    ("gfx942", SMALL_MFMA, "flat_store_dword v[2:3], v8", 5),
    ("gfx942", "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[4:5], 0", READ_V8, 7),
    ("gfx942", "v_mfma_f32_32x32x8_f16 v[8:23], v[4:5], v[4:5], 0", READ_V8, 11),
    ("gfx942", "v_mfma_f32_16x16x4_f32 v[8:11], v4, v4, 0", READ_V8, 10),
    ("gfx942", DOUBLE_MFMA, READ_V8, 11),
    ("gfx942", DOUBLE_MFMA, "ds_write_b32 v1, v8", 18),
    ("gfx942", "v_mfma_f32_32x32x2_f32 v[8:23], v4, v4, 0", READ_V8, 18),

    ("gfx1100", "v_rcp_f32 v8, v1", READ_V8, 6),
    ("gfx1100", "v_cmpx_eq_u32 v1, v1", "v_permlane16_b32 v4, v1, 0, 0", 1),
    ("gfx1100", WMMA, "v_wmma_f32_16x16x16_f16 v[24:31], v[8:15], v[16:23], v[24:31]", 1),
    ("gfx1201", "v_wmma_f32_16x16x16_f16 v[8:15], v[4:7], v[4:7], 0", "v_wmma_f32_16x16x16_f16 v[16:23], v[8:11], v[4:7], 0", 1),
];

fn machine(gpu: &str, code: &str) -> Machine {
    let code = format!("v_mov_b32 v1, 0; v_mov_b32 v2, 0; v_mov_b32 v3, 7; s_nop 7; {code}");
    Machine::on(gpu, &code, &[], &[0; 4])
}

fn outcome(gpu: &str, code: &str) -> Result<(), String> {
    machine(gpu, code).run(&line(64, 64)).map(drop).map_err(|fault| fault.to_string())
}

#[track_caller]
fn assert_only_the_first_faults(gpu: &str, faulty: &str, right: &str) {
    let fault = outcome(gpu, faulty).expect_err(faulty);
    assert!(fault.contains("a hazard"), "{gpu}: {faulty}: {fault}");
    assert_eq!(outcome(gpu, right), Ok(()), "{gpu}: {right}");
}

#[test]
fn each_pair_needs_exactly_its_distance() {
    for &(gpu, first, second, distance) in PAIRS {
        let filler = if gpu.starts_with("gfx1") { "v_nop;" } else { "s_nop 0;" };
        let apart = |count| format!("{first}; {} {second}", filler.repeat(count));
        assert_only_the_first_faults(gpu, &apart(distance - 1), &apart(distance));
    }
}

#[test]
fn a_fault_names_both_instructions_and_the_distance() {
    let fault = outcome("gfx942", &format!("{SMALL_MFMA}; s_nop 2; {READ_V8}")).unwrap_err();
    let message =
        "it needs 5 wait state(s) after the `v_mfma_f32_4x4x4_16b_f16` at offset 0x10, and has 3";
    assert!(fault.contains("`v_not_b32") && fault.ends_with(message), "{fault}");
}

#[test]
fn a_hazard_counts_along_the_path_that_is_taken() {
    let code = |taken| {
        format!("s_cmp_eq_u32 1, {taken}; v_mov_b32 v4, 0; s_cbranch_scc1 1f; s_nop 0; 1: {DPP}")
    };
    assert_only_the_first_faults("gfx906", &code(1), &code(0));
}

#[test]
fn a_return_outlasts_all_but_the_long_matrix_instructions() {
    let code = |first| {
        format!(
            "s_getpc_b64 s[4:5]; 1: s_add_u32 s4, s4, 2f - 1b; {first}; s_setpc_b64 s[4:5]; 2: {READ_V8}"
        )
    };
    let long = "v_mfma_f32_32x32x8_f16 v[8:23], v[4:5], v[4:5], 0";
    assert_only_the_first_faults("gfx942", &code(long), &code(SMALL_MFMA));
    assert_eq!(outcome("gfx1100", &code("v_rcp_f32 v8, v1")), Ok(()));
}

#[test]
fn an_mfma_waits_for_the_passes_of_the_one_before_it() {
    let code = |between| format!("v_mov_b32 v4, 0; {between}; {SMALL_MFMA}");
    let other = "v_mfma_f32_4x4x4_16b_f16 v[12:15], v[6:7], v[6:7], 0";
    assert_only_the_first_faults("gfx942", &code("v_mov_b32 v6, 0"), &code(other));
}

#[test]
fn a_wait_for_vector_results_covers_a_transcendental() {
    let code = |mask| format!("v_rcp_f32 v8, v1; s_waitcnt_depctr {mask}; {READ_V8}");
    assert_only_the_first_faults("gfx1100", &code("0xfffe"), &code("0xfff"));
}

#[test]
fn rdna4_needs_a_wait_for_a_scalar_register_that_a_vector_instruction_has_read() {
    for (write, wait) in [("s_mov_b32 s4, 1", "0xfffe"), ("v_readfirstlane_b32 s4, v1", "0xf1ff")] {
        let code = |wait| format!("v_mov_b32 v4, s5; {write}; s_wait_alu {wait}; v_mov_b32 v4, s4");
        assert_only_the_first_faults("gfx1201", &code("0xffff"), &code(wait));

        let faulty = machine("gfx1201", &code("0xffff"));
        let passes = |llvm| {
            faulty.kernel().unwrap().compiled_by_llvm(llvm).run(&line(1, 1), &faulty).is_ok()
        };
        assert_eq!([19, 20].map(passes), [true, false]);
    }
}

#[test]
fn on_rdna4_the_last_writer_of_vcc_decides_the_wait_for_both_halves() {
    let writes = "v_mov_b32 v4, vcc_lo; s_mov_b64 vcc, 0; v_cmp_eq_u32 vcc_lo, v1, v1";
    let code = |wait| format!("{writes}; s_wait_alu {wait}; v_mov_b32 v4, vcc_hi");
    assert_only_the_first_faults("gfx1201", &code("0xffff"), &code("0xfffd"));
}

#[test]
fn on_rdna4_a_scalar_instruction_that_reads_a_register_waits_for_vector_writes() {
    let code = |between| {
        format!("v_mov_b32 v4, s5; v_readfirstlane_b32 s4, v1; {between}; v_mov_b32 v4, s4")
    };
    assert_only_the_first_faults(
        "gfx1201",
        &code("s_movk_i32 s8, 1"),
        &code("s_addk_co_i32 s8, 1"),
    );
}
