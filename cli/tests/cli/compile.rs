//! Tests of `carmine compile`: each stage that it can write, the choice of a kernel, and its
//! errors.

use std::fs;

use crate::{assert_holds, carmine, expect};

const COMPILE: &str = "compile tests/inputs/kernels.ptx --arch gfx1100";

#[test]
fn emits_each_stage() {
    for (stage, mark) in [("ir", "store"), ("llvm", "amdgpu_kernel"), ("asm", "s_endpgm")] {
        let text = expect(0, &mut carmine(&format!("{COMPILE} --emit {stage} -o -")));
        assert_holds(&text, &[mark, "store_one", "do_nothing"]);
    }
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("code object");
    expect(0, carmine(&format!("{COMPILE} -o")).arg(&output));
    let code = fs::read(output).unwrap();
    // ELF, for machine EM_AMDGPU, with EF_AMDGPU_MACH_AMDGCN_GFX1100 in its flags.
    assert_eq!((&code[..4], code[18], code[48]), (&b"\x7fELF"[..], 224, 0x41));
}

#[test]
fn compiles_only_the_kernel_asked_for() {
    let compile = "compile tests/inputs/shared_fault.ptx --arch gfx1100 --emit asm -o -";
    let text = expect(0, &mut carmine(&format!("{compile} --kernel sound")));
    assert!(text.contains("sound") && !text.contains("second"), "{text}");
    assert_holds(&expect(1, &mut carmine(compile)), &["shared_fault.ptx:10:", "missing"]);
    let text = expect(1, &mut carmine(&format!("{compile} --kernel third")));
    assert_holds(&text, &["no kernel named third"]);
}

#[test]
fn names_an_unknown_gpu() {
    let text = expect(1, &mut carmine("compile tests/inputs/kernels.ptx --arch gfx42 -o -"));
    assert_holds(&text, &["gfx42"]);
}
