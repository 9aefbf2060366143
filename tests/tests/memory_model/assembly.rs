//! Checks the compiler's inline assembly for directed rounding. LLVM adds no waits for pipeline
//! hazards inside inline assembly, so the assembly must contain its own.

use crate::{GPUS, code, is_wave64};

/// Each operation, its operands, and AMD's instruction.
const OPERATIONS: [(&str, &str, &str); 4] = [
    ("add", "%x, %x", "v_add"),
    ("sub", "%x, %y", "v_add"),
    ("mul", "%x, %x", "v_mul"),
    ("fma", "%x, %x, %x", "v_fma"),
];

/// PTX's directed roundings, each with the operand of `s_round_mode` that selects it for both f32 and f64.
const ROUNDINGS: [(&str, &str); 3] = [("rp", "0x5"), ("rm", "0xa"), ("rz", "0xf")];

/// Waits until all vector instructions have written their results.
const PADDING: &str = "s_waitcnt_depctr 0xfff";

/// Whether AMD's compiler pads between a transcendental instruction and the use of its result. That is
/// the one hazard in its list that can befall plain arithmetic on vector registers, in waves of 32.
fn needs_padding(gpu: &str) -> bool {
    let kernel = r#"extern "C" __global__ void chain(float* x) {
        x[threadIdx.x] = __builtin_amdgcn_rcpf(x[threadIdx.x]) + 1;
    }"#;
    code::of_hip(kernel, gpu)["chain"].iter().any(|line| line == PADDING)
}

fn kernel(name: &str, operation: &str, operands: &str, ty: &str) -> String {
    format!(
        ".entry {name}(.param .u64 base) {{
            .reg .b32 %thread; .reg .b64 %at; .reg .{ty} %x, %y;
            mov.u32 %thread, %tid.x; ld.param.u64 %at, [base]; mad.wide.u32 %at, %thread, 8, %at;
            ld.global.{ty} %y, [%at]; rsqrt.approx.ftz.{ty} %x, %y;
            {operation}.{ty} %x, {operands}; st.global.{ty} [%at], %x;
        }}\n"
    )
}

#[test]
fn directed_rounding_is_one_padded_sequence() {
    let (mut module, mut sequences) = (String::new(), Vec::new());
    for (operation, operands, instruction) in OPERATIONS {
        for ((rounding, mode), ty) in ROUNDINGS.iter().flat_map(|it| [(it, "f32"), (it, "f64")]) {
            let name = format!("{operation}_{rounding}_{ty}");
            module += &kernel(&name, &format!("{operation}.{rounding}"), operands, ty);
            sequences.push((name, mode, format!("{instruction}_{ty}")));
        }
    }
    let paddings = GPUS.map(needs_padding);
    assert!(paddings.contains(&true), "hipRTC pads on gfx1100");
    for (gpu, is_padded) in GPUS.into_iter().zip(paddings) {
        let code = code::of_ptx(&module, gpu);
        // AMD's manuals for Vega and CDNA want two cycles between writes of a hardware register, and
        // up to eleven after a 16 x 16 matrix instruction. The write and its waits are five of those.
        let set = |mode: &str| match is_wave64(gpu) {
            true => {
                let mode = u32::from_str_radix(&mode[2..], 16).unwrap();
                format!("s_nop 1\ns_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {mode}\ns_nop 1\n")
            }
            false => format!("s_round_mode {mode}\n"),
        };
        for (name, mode, instruction) in &sequences {
            let text = code[name].join("\n");
            let (before, rest) = text.split_once(&(set(mode) + instruction)).expect(&text);
            assert!(rest.split_once('\n').unwrap().1.starts_with(&set("0x0")), "{gpu}: {text}");
            assert_eq!(before.trim_end().ends_with(PADDING), is_padded, "{gpu}: {text}");
            assert_eq!(
                before.ends_with("s_nop 7\n"),
                ["gfx90a", "gfx942"].contains(&gpu),
                "{gpu}: {text}"
            );
        }
    }
}

#[test]
fn inline_assembly_is_in_one_file() {
    let mut grep = std::process::Command::new("grep");
    grep.args(["-rlE", r#"\basm (sideeffect )?\\?"|InlineAsm"#])
        .current_dir(carmine_tests::source("../ptx/src"));
    assert_eq!(carmine_tests::execute(&mut grep).success().stdout, "backend/assembly.rs\n");
}
