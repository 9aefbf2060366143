//! Tests that the emulator reports each mistake that it checks for, such as an access out of bounds
//! or a missing `s_waitcnt`, and that it accepts similar code which is correct.

use emulated_gpu::{Dispatch, POISON};

use crate::machine::{Machine, line};

fn outcome(code: &str, settings: &[(&str, u32)], dispatch: &Dispatch) -> Result<(), String> {
    let code = format!("v_mov_b32 v1, 0; v_mov_b32 v2, s0; v_mov_b32 v3, s1; {code}");
    Machine::new(&code, settings, &[0; 5])
        .run(dispatch)
        .map(drop)
        .map_err(|fault| fault.to_string())
}

#[test]
fn a_fault_names_the_kernel_the_instruction_and_the_address() {
    let code = "v_lshlrev_b32 v1, 2, v0; global_load_b32 v4, v1, s[0:1]";
    assert_eq!(
        outcome(code, &[], &line(6, 32)).unwrap_err(),
        "kernel sample: wave 0 of workgroup (0, 0, 0): `global_load_b32 v4, v1, s[0:1]` at offset \
         0x10: lane 5 reads 4 bytes at address 0x700000014, outside every allocation"
    );
}

#[test]
fn each_wrong_program_faults() {
    const VM: &str = "v4 is used before an s_waitcnt vmcnt";
    const LGKM: &str = "v4 is used before an s_waitcnt lgkmcnt";
    for (code, message) in [
        ("global_load_b64 v[4:5], v1, s[0:1] offset:16", "past the end of the 20-byte allocation"),
        ("global_store_b8 v1, v1, s[0:1] offset:-1", "writes 1 bytes at address 0x6ffffffff"),
        ("flat_load_b32 v4, v[6:7]", "address 0xffbadbadffbadbad, outside every allocation"),
        ("s_getpc_b64 s[4:5]; global_store_b32 v1, v1, s[4:5]", "read-only"),
        ("s_load_b32 s4, s[0:1], 20", "0x700000014 is outside every allocation"),
        ("s_load_b512 s[4:19], s[0:1], 4", "past the allocation's end"),
        ("ds_load_b64 v[4:5], v1 offset:1020", "beyond the 1024 bytes of LDS"),
        ("scratch_store_b32 off, v1, off offset:61", "beyond the 64 bytes of scratch"),
        ("global_atomic_add_u32 v1, v1, s[0:1] offset:2", "not aligned"),
        (
            "s_mov_b64 s[4:5], src_private_base; v_mov_b32 v3, s5; flat_atomic_add_u64 v[2:3], v[0:1]",
            "64-bit atomic",
        ),
        ("v_add_f64 v[31:32], 0, 0", "v32 is beyond the kernel's 32 vector registers"),
        ("s_mov_b32 m0, 31; v_movrels_b32 v0, v1", "v32 is beyond"),
        ("v_cubeid_f32 v0, v0, v0, v0", "`v_cubeid_f32 v0, v0, v0, v0` at offset 0xc: this instr"),
        ("ds_add_u32 v1, v1 gds", "`gds` is not emulated"),
        ("s_mov_b32 s4, src_shared_limit", "`src_shared_limit` is not emulated"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 23, 1), 1", "of MODE are not emulated"),
        (".long 0xffffffff", "0xffffffff at 0x1010c is not valid on gfx1100"),
        ("s_setpc_b64 s[8:9]", "`s_setpc_b64 s[8:9]` at offset 0xc: there is no instruction"),
        ("s_trap 2", "trapped"),
        ("global_load_b32 v4, v1, s[0:1]; v_mov_b32 v5, v4", VM),
        ("global_load_b32 v4, v1, s[0:1]; v_mov_b32 v4, 0", VM),
        ("global_load_b32 v4, v1, s[0:1]; ds_load_b32 v4, v1", VM),
        ("global_load_b32 v4, v1, s[0:1]; s_waitcnt lgkmcnt(0); ds_store_b32 v1, v4", VM),
        (
            "global_load_b32 v4, v1, s[0:1]; global_store_b32 v1, v1, s[0:1]; s_waitcnt vmcnt(1); v_not_b32 v5, v4",
            VM,
        ),
        (
            "scratch_load_b32 v4, v1, off; scratch_load_b32 v4, v1, off; s_waitcnt vmcnt(1); v_not_b32 v5, v4",
            VM,
        ),
        ("flat_load_b32 v4, v[2:3]; s_waitcnt vmcnt(0); v_mov_b32 v5, v4", LGKM),
        (
            "ds_load_b32 v4, v1; s_load_b32 s4, s[0:1], 0; s_waitcnt lgkmcnt(1); v_not_b32 v5, v4",
            LGKM,
        ),
        ("flat_load_b32 v4, v[2:3]; s_waitcnt lgkmcnt(0); flat_load_b32 v4, v[2:3]", VM),
        ("ds_load_b32 v4, v1; .rept 62; ds_store_b32 v1, v1; .endr; v_not_b32 v6, v4", LGKM),
        ("ds_bpermute_b32 v4, v1, v1; v_fmac_f32 v4, v1, v1", LGKM),
        (
            "s_load_b32 s4, s[0:1], 0; s_load_b32 s5, s[0:1], 0; s_waitcnt lgkmcnt(1); s_not_b32 s6, s4",
            "s4 is used",
        ),
        (
            "s_sendmsg_rtn_b32 s4, sendmsg(MSG_RTN_GET_REALTIME); s_load_b32 s5, s[0:1], 0; s_waitcnt lgkmcnt(1); s_not_b32 s6, s4",
            "s4 is used",
        ),
    ] {
        let fault = outcome(code, &[], &line(32, 32)).expect_err(code);
        assert!(fault.contains(message), "{code}: {fault}");
    }
}

#[test]
fn each_right_program_runs() {
    for code in [
        "s_load_b256 s[4:11], s[0:1], 0",
        "s_branch 2; v_cubeid_f32 v0, v0, v0, v0",
        "s_mov_b32 exec_lo, 0; flat_load_b32 v4, v[6:7]; ds_store_b32 v6, v1",
        "global_load_b32 v4, v1, s[0:1]; global_load_b32 v4, v1, s[0:1]",
        "global_load_b32 v4, v1, s[0:1]; scratch_load_b32 v5, v1, off; s_waitcnt vmcnt(1); v_not_b32 v6, v4",
        "ds_load_b32 v4, v1; ds_store_b32 v1, v1; s_waitcnt lgkmcnt(1); v_not_b32 v5, v4",
        "flat_load_b32 v4, v[2:3]; flat_load_b32 v5, v[2:3]; s_waitcnt vmcnt(1) lgkmcnt(1); v_not_b32 v6, v4",
        "ds_load_b32 v4, v1; flat_store_b32 v[2:3], v1; s_waitcnt lgkmcnt(1); v_not_b32 v5, v4",
        "s_sendmsg_rtn_b32 s4, sendmsg(MSG_RTN_GET_REALTIME); s_sendmsg_rtn_b32 s5, sendmsg(MSG_RTN_GET_REALTIME); s_waitcnt lgkmcnt(1); s_not_b32 s6, s4",
        "ds_load_u16_d16_hi v4, v1; v_not_b16 v4.l, v4.l",
        "ds_load_b32 v4, v1; .rept 64; ds_load_b32 v5, v1; .endr; v_not_b32 v6, v4",
        "ds_load_b32 v4, v1; .rept 63; ds_store_b32 v1, v1; .endr; v_not_b32 v6, v4",
    ] {
        assert_eq!(outcome(code, &[], &line(32, 32)), Ok(()), "{code}");
    }
}

#[test]
fn a_kernel_gets_no_more_than_its_descriptor_and_dispatch_declare() {
    let usual = line(32, 32);
    let no_scratch = [("enable_private_segment", 0)];
    for (settings, dispatch, message) in [
        (&[("wavefront_size32", 0)][..], usual, "wave64"),
        (&no_scratch, usual, "beyond the 0 bytes of scratch"),
        (
            &[],
            Dispatch { group_segment_size: 1020, ..usual },
            "1020 bytes of LDS, and the kernel needs 1024",
        ),
        (&[], Dispatch { group_segment_size: 65537, ..usual }, "and gfx1100 has 65536"),
        (
            &[],
            Dispatch { private_segment_size: 0, ..usual },
            "0 bytes of scratch, and the kernel needs 64",
        ),
        (&[], line(2048, 1025), "1025 work-items"),
        (&[], line(1, 0), "0 work-items"),
    ] {
        let fault =
            outcome("scratch_load_b32 v4, off, off", settings, &dispatch).expect_err(message);
        assert!(fault.contains(message), "{fault}");
    }
}

#[test]
fn only_a_read_far_beyond_lds_gives_zero() {
    let code =
        "v_mov_b32 v1, 0xf00000; ds_load_b32 v4, v1; s_waitcnt 0; global_store_b32 v0, v4, s[0:1]";
    let machine = Machine::new(code, &[], &[7]);
    machine.run(&line(1, 32)).unwrap();
    assert_eq!(machine.words(), [0]);
    for code in
        ["v_mov_b32 v1, 0xf00000; ds_store_b32 v1, v1", "v_mov_b32 v1, -4; ds_load_b32 v4, v1"]
    {
        assert!(outcome(code, &[], &line(1, 32)).unwrap_err().contains("bytes of LDS"));
    }
}

#[test]
fn a_segment_ends_with_the_word_that_holds_its_last_byte() {
    let dispatch = Dispatch { group_segment_size: 1026, ..line(32, 32) };
    assert_eq!(outcome("ds_store_b32 v1, v1 offset:1024", &[], &dispatch), Ok(()));
    let fault = outcome("ds_store_b8 v1, v1 offset:1028", &[], &dispatch).unwrap_err();
    assert!(fault.contains("beyond the 1028 bytes of LDS"), "{fault}");
}

#[test]
fn the_rest_of_the_last_granule_of_lds_reads_as_poison() {
    let dispatch = Dispatch { group_segment_size: 1026, ..line(1, 32) };
    let code =
        "v_mov_b32 v1, 1532; ds_load_b32 v4, v1; s_waitcnt 0; global_store_b32 v0, v4, s[0:1]";
    let machine = Machine::new(code, &[], &[7]);
    machine.run(&dispatch).unwrap();
    assert_eq!(machine.words(), [POISON]);
    let fault = outcome("v_mov_b32 v1, 1536; ds_load_u8 v4, v1", &[], &dispatch).unwrap_err();
    assert!(fault.contains("beyond the 1536 bytes of LDS"), "{fault}");
}

#[test]
fn a_dpp_row_mask_that_differs_between_the_halves_of_a_wave64_faults() {
    let run = |row_mask: u32| {
        let code = format!("v_mov_b32_dpp v0, v0 row_shr:1 row_mask:{row_mask}");
        Machine::on("gfx906", &code, &[], &[0]).run(&line(64, 64))
    };
    run(0b0101).unwrap();
    let fault = run(0b0001).unwrap_err().to_string();
    assert!(fault.contains("row mask that differs"), "{fault}");
}
