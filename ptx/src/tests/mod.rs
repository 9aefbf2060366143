//! Tests of what the compiler makes of small modules: the IR, the assembly and the diagnostics.
//! Nothing here runs a kernel; the tests in the workspace's `tests/` do that.

mod growth;
mod lockstep;
mod native;
mod opcodes;
mod speed;

use std::fs;

use abi::Variant;
use ptx_parser::tree::Module;

use crate::{Error, Program, Resource, Target, kernels, summarise, translate};

fn parse(text: &str) -> Module {
    let (module, diagnostics) = ptx_parser::parse(text);
    assert!(diagnostics.is_empty(), "{}", ptx_parser::render(&diagnostics, "test.ptx", text));
    module
}

fn translate_all(text: &str) -> Result<Program, String> {
    translate_for(text, "gfx1100", 256)
}

fn translate_for(text: &str, gpu: &str, max_threads: u32) -> Result<Program, String> {
    let module = parse(text);
    let kernels: Vec<_> = kernels(&module).map(|(id, _)| id).collect();
    translate(&module, &kernels, gpu.parse().unwrap(), Variant::plain(max_threads))
        .map_err(|diagnostics| ptx_parser::render(&diagnostics, "test.ptx", text))
}

/// One kernel, with registers of each kind, and `%rd0` for its parameter.
fn kernel(body: &str) -> String {
    format!(
        ".version 8.8\n.target sm_86\n.address_size 64
         .entry kernel(.param .u64 out) {{
             .reg .pred %p<4>; .reg .b32 %r<8>; .reg .b64 %rd<4>; .reg .f32 %f<4>;
             ld.param.u64 %rd0, [out];
             {body}
         }}"
    )
}

fn assembly(body: &str, gpu: &str) -> String {
    translate_for(&kernel(body), gpu, 256).unwrap().assembly().unwrap()
}

/// The first comment of each file says what its IR is to show.
#[test]
fn ir() {
    insta::glob!("ir/*.ptx", |path| {
        insta::assert_snapshot!(translate_all(&fs::read_to_string(path).unwrap()).unwrap());
    });
}

#[test]
fn refusals() {
    insta::glob!("refused/*.ptx", |path| {
        insta::assert_snapshot!(translate_all(&fs::read_to_string(path).unwrap()).err().unwrap());
    });
}

#[test]
fn a_refusal_stops_only_the_kernels_that_reach_it() {
    let module = parse(include_str!("refused/in_a_callee.ptx"));
    let outcomes = kernels(&module).map(|(id, name)| {
        (name, translate(&module, &[id], Target::default(), Variant::plain(256)).is_ok())
    });
    assert_eq!(outcomes.collect::<Vec<_>>(), [("calls_it", false), ("does_not", true)]);
}

#[test]
fn every_gpu_gets_code_for_what_differs_between_them() {
    let text = kernel(
        "ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%rd0];
         dp4a.u32.u32 %r2, %r0, %r1, %r2; dp4a.s32.s32 %r2, %r0, %r1, %r2; dp4a.u32.s32 %r2, %r0, %r1, %r2;
         fma.rz.f32 %r3, %r0, %r1, %r3; cvt.f64.f32 %rd1, %r3; sub.rm.f64 %rd1, %rd1, %rd0;
         mov.u32 %r4, %smid; mov.u64 %rd2, %clock64; mov.u64 %rd3, %gridid;
         shfl.sync.down.b32 %r2, %r2, %r4, 31, -1; bar.sync 1, 64; bar.sync 0;
         atom.global.add.f32 %r3, [%rd0], %r2;
         st.global.v2.b64 [%rd0], {%rd1, %rd2}; st.global.b64 [%rd0 + 16], %rd3;
         setp.eq.u32 %p0, %r3, 0; @%p0 trap;
         tex.2d.v4.u32.f32 {%r0, %r1, %r2, %r3}, [%rd0, {%f0, %f1}]; sust.b.1d.b32.zero [%rd0, {%r0}], {%r1};
         mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%r0, %r1, %r2, %r3}, {%r0, %r1}, {%r2}, {%r0, %r1, %r2, %r3};
         mma.sync.aligned.m16n8k8.row.col.f32.bf16.bf16.f32 {%r0, %r1, %r2, %r3}, {%r0, %r1}, {%r2}, {%r0, %r1, %r2, %r3};
         mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r0, %r1}, {%r2}, {%r3}, {%r0, %r1};
         st.global.v2.b32 [%rd0], {%r0, %r1};",
    );
    for gpu in Target::names() {
        let code = translate_for(&text, gpu, 1024)
            .unwrap()
            .code_object()
            .unwrap_or_else(|it| panic!("{gpu}: {it}"));
        let name = format!("amdgcn-amd-amdhsa--{gpu}");
        assert!(code.image.windows(name.len()).any(|bytes| bytes == name.as_bytes()), "{gpu}");
        assert!(code.can_fail);
    }
}

#[test]
fn targets_take_the_names_that_hip_reports() {
    assert_eq!("gfx1010:xnack-".parse::<Target>().unwrap().features, ["-xnack"]);
    for name in ["gfx9999", "gfx1100:", "gfx1100:fast+", "gfx1100:é", ""] {
        let message = name.parse::<Target>().unwrap_err().to_string();
        assert!(message.contains(&format!("`{name}`")) && message.contains("gfx1201"), "{message}");
    }
}

#[test]
fn code_needs_no_hostcall_buffer_or_heap_of_hips() {
    let assembly = assembly("mov.u32 %r0, %nctaid.x; st.u32 [%rd0], %r0;", "gfx1100");
    assert!(assembly.contains("hidden_block_count_x"));
    assert!(!assembly.contains("hidden_hostcall_buffer") && !assembly.contains("hidden_heap"));
}

#[test]
fn code_is_for_the_block_size_asked_for() {
    for threads in [256, 1024] {
        let assembly = translate_for(&kernel(""), "gfx1100", threads).unwrap().assembly().unwrap();
        assert!(assembly.contains(&format!(".max_flat_workgroup_size: {threads}\n")));
    }
}

#[test]
fn too_much_shared_memory_is_an_error_with_the_sizes() {
    let text = kernel(
        ".shared .b32 tile[10000], other[10000]; st.volatile.shared.u32 [other], 1; mov.u32 %r0, %tid.x; mov.u32 %r1, tile; add.u32 %r1, %r1, %r0;
         st.volatile.shared.u32 [%r1], %r0;",
    );
    let error = translate_all(&text).unwrap().code_object().unwrap_err();
    assert!(error.to_string().contains("(80000) exceeds limit (65536)"), "{error}");
    assert_eq!(error.exceeded(), Some(Resource::SharedMemory));
}

#[test]
fn too_large_a_stack_frame_is_an_error_that_names_the_stack() {
    let text = kernel(
        ".local .b8 bytes[400000]; ld.global.u32 %r0, [%rd0]; mov.u32 %r1, bytes;
         add.u32 %r1, %r1, %r0; st.volatile.local.u32 [%r1], %r0;",
    );
    for gpu in ["gfx1100", "gfx942"] {
        let error = translate_for(&text, gpu, 256).unwrap().code_object().unwrap_err();
        assert_eq!(error.exceeded(), Some(Resource::Stack), "{error}");
    }
}

#[test]
fn other_errors_name_no_resource() {
    let limit = "local memory (80000) exceeds limit (65536) in function 'kernel'";
    assert_eq!(Error::Internal(limit.into()).exceeded(), None);
    assert_eq!(Error::Refused("unsupported dynamic alloca".into()).exceeded(), None);
}

#[test]
fn flushing_costs_nothing_when_every_instruction_flushes() {
    let body = "mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 8, %rd0; ld.global.v2.f32 {%f0, %f1}, [%rd0];
                mul.rn.ftz.f32 %f2, %f0, %f1; add.rn.ftz.f32 %f2, %f2, %f0; st.global.f32 [%rd0], %f2;";
    let assembly = assembly(body, "gfx1100");
    assert!(assembly.contains(".amdhsa_float_denorm_mode_32 0"));
    assert_eq!(
        assembly.lines().filter(|it| it.starts_with("\tv_") && it.contains("_f32")).count(),
        2
    );
}

#[test]
fn conversions_to_f16_reach_the_upper_registers() {
    let each = |line: fn(usize) -> String| (0..200).map(line).collect::<String>();
    let body = format!(
        ".reg .f32 %x<200>; .reg .b16 %h; mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 4, %rd0; {} bar.sync 0; {}",
        each(|n| format!("ld.volatile.global.f32 %x{n}, [%rd0];")),
        each(|n| format!("cvt.rn.f16.f32 %h, %x{n}; st.volatile.global.b16 [%rd0], %h;")),
    );
    assert!(assembly(&body, "gfx1100").contains("v_cvt_f16_f32_e64"));
}

#[test]
fn matrix_loads_that_differ_by_constants_share_their_shuffles() {
    let load = |offset| {
        format!(
            "add.u64 %rd2, %rd1, {offset}; ldmatrix.sync.aligned.m8n8.x2.b16 {{%r1, %r2}}, [%rd2 + 16];
             st.global.v2.b32 [%rd0 + {offset}], {{%r1, %r2}};"
        )
    };
    let loads = [0, 32, 4096].map(load).concat();
    // An address that follows from the thread's number needs none.
    for (source, shuffles) in [("", 0), ("ld.global.u64 %rd1, [%rd1];", 2)] {
        let body =
            format!("mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 16, %rd0; {source} {loads}");
        assert_eq!(assembly(&body, "gfx1100").matches("ds_bpermute").count(), shuffles);
    }
}

/// AMD's RDNA3 manual wants a wait between a transcendental instruction and a use of its result.
#[test]
fn inline_assembly_waits_for_transcendental_results_where_it_must() {
    let body = "ld.global.f32 %f0, [%rd0]; ex2.approx.ftz.f32 %f0, %f0; add.rz.f32 %f0, %f0, %f0;
                st.global.f32 [%rd0], %f0;";
    for (gpu, first) in [("gfx1100", "s_waitcnt_depctr"), ("gfx1030", "s_round_mode")] {
        let assembly = assembly(body, gpu);
        let (_, inline) = assembly.split_once(";;#ASMSTART").unwrap();
        assert!(inline.trim_start().starts_with(first), "{assembly}");
    }
}

#[test]
fn the_summary_has_cudas_parameter_layout_and_initial_values() {
    let summary = summarise(&parse(
        ".version 8.0\n.target sm_75\n.address_size 64
         .func f() { ret; }
         .const .u16 table[3] = {1, 0x203};
         .global .u64 pointers[2] = {generic(table) + 2, f};
         .entry kernel(.param .u8 a, .param .u64 .ptr .align 1 b, .param .align 16 .b8 c[20], .param .u16 d)
         .maxntid 64, 2, 1 { ret; }",
    ));
    let abi::ModuleSummary { architecture: 75, kernels, variables } = summary.unwrap() else {
        panic!()
    };
    let places: Vec<_> = kernels[0].parameters.iter().map(|it| (it.offset, it.size)).collect();
    assert_eq!(places, [(0, 1), (8, 8), (16, 20), (36, 2)]);
    assert_eq!(kernels[0].block, abi::BlockSize::AtMost(128));
    assert_eq!((variables[0].size, &variables[0].bytes[..4]), (6, &[1, 0, 3, 2][..]));
    let pointer = abi::Pointer { offset: 0, variable: 0, addend: 2, first_byte: 0, length: 8 };
    assert_eq!(variables[1].pointers, [pointer]);
    assert_ne!(variables[1].bytes[8..16], [0; 8]);
}

#[test]
fn linked_units_may_have_private_functions_of_one_name() {
    let header = ".version 8.0\n.target sm_75\n.address_size 64\n.func own() { bar.sync 0; }";
    let units = [
        format!("{header} .visible .func other() {{ call own; }}"),
        format!("{header} .extern .func other(); .entry kernel() {{ call own; call other; }}"),
    ];
    let program = translate_all(&units.join(ptx_parser::UNIT_SEPARATOR)).unwrap();
    let assembly = program.assembly().unwrap();
    assert_eq!(assembly.matches("\ts_barrier").count(), 2, "{assembly}");
}

/// LLVM 22 can lose spilled scalars if the vector registers that hold them are spilled too.
#[test]
fn hundreds_of_spilled_scalars_stay_in_registers() {
    let each = |line: fn(usize) -> String| (0..600).map(line).collect::<String>();
    let body = format!(
        ".reg .b32 %x<600>; mov.u32 %r0, %ctaid.x; {} again: {}
         ld.volatile.global.u32 %r1, [%rd0]; setp.ne.u32 %p0, %r1, 0; @%p0 bra again;",
        each(|n| format!("mul.hi.u32 %x{n}, %r0, {};", 1001 + 2 * n)),
        each(|n| format!("mad.wide.u32 %rd1, %x{n}, 4, %rd0; st.volatile.global.b32 [%rd1], 0;")),
    );
    let assembly = assembly(&body, "gfx1100");
    let count = |name| {
        let line = assembly.split_once(name).unwrap().1.lines().next().unwrap();
        line.trim().parse::<u32>().unwrap()
    };
    assert!(count(".sgpr_spill_count:") > 10 * 32);
    assert_eq!(count(".vgpr_spill_count:"), 0);
}

#[test]
fn the_page_of_gpus_lists_the_targets() {
    let cells = include_str!("../../../docs/gpus.md").lines().filter_map(|it| it.split('|').nth(1));
    let listed: Vec<_> = cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect();
    assert_eq!(listed, Target::names().collect::<Vec<_>>());
}

#[test]
fn the_page_of_the_compiler_describes_each_pass_in_order() {
    let page = include_str!("../../../docs/compiler.md");
    let passes = page.split("\n## ").find(|it| it.starts_with("The passes")).unwrap();
    let sections: Vec<_> =
        passes.split("\n### ").skip(1).filter_map(|it| it.split_once('\n')).collect();
    let mut names = Vec::new();
    for (name, _) in crate::passes::pipeline() {
        // A pass that runs twice has one section.
        names.extend(Some(name).filter(|it| !names.contains(it)));
    }
    assert_eq!(sections.iter().map(|it| it.0).collect::<Vec<_>>(), names);
    assert!(sections.iter().all(|(_, text)| !text.trim().is_empty()));
}

/// This checks the assembly, because the emulator runs one wave at a time and would seldom show the
/// race.
#[test]
fn no_load_sinks_past_a_barrier() {
    let body = ".shared .b32 words[256]; mov.u32 %r0, %tid.x; mov.u32 %r1, words; mad.lo.u32 %r1, %r0, 4, %r1;
        st.shared.u32 [%r1], %r0; bar.sync 0; ld.shared.u32 %r2, [%r1 + 4]; bar.sync 0;
        setp.lt.u32 %p0, %r0, 7; @%p0 st.global.u32 [%rd0], %r2;";
    for gpu in ["gfx1100", "gfx942"] {
        let text = assembly(body, gpu);
        let load = text.find("ds_load").or(text.find("ds_read")).unwrap();
        assert!(load < text.rfind("\ts_barrier").unwrap(), "{text}");
    }
}

#[test]
fn a_shuffle_by_fixed_bits_needs_no_address() {
    let body = "mov.u32 %r0, %tid.x; mov.u32 %r1, 4; shfl.sync.bfly.b32 %r2, %r0, %r1, 31, -1; st.global.u32 [%rd0], %r2;";
    assert!(assembly(body, "gfx1100").contains("row_xmask:4"));
    assert!(assembly(body, "gfx942").contains("ds_swizzle"));
}

#[test]
fn a_constant_offset_from_the_frames_start_is_a_move() {
    for gpu in ["gfx1100", "gfx942"] {
        let program = translate_for(include_str!("frame_offset.ptx"), gpu, 256).unwrap();
        let is_move = |it: &str| it.starts_with("\ts_mov_b32") && it.ends_with(", 16");
        assert!(program.assembly().unwrap().lines().any(is_move), "{gpu}");
    }
}
