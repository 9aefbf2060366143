//! Tests with input that is very large, unusual, or past the limits in `docs/limits.md`.
//!
//! Each run has a cap on memory and CPU time. The inputs are sized so that linear work stays far
//! below the cap, while quadratic work would exceed it.

use std::{fs, process::Command};

use serde_json::Value;

use crate::{CARMINE, assert_holds, expect};

const KERNELS: &str = include_str!("../inputs/kernels.ptx");

/// Runs `carmine` on the file that `write` fills, with 1.5 GiB of memory and ten seconds of CPU time.
fn capped(code: i32, arguments: &str, write: impl FnOnce(&fs::File)) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    write(file.as_file());
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!("ulimit -d 1572864; ulimit -t 10; exec \"$0\" {arguments} \"$1\""));
    expect(code, shell.arg(CARMINE).arg(file.path()).env("RAYON_NUM_THREADS", "2"))
}

fn on_bytes(code: i32, arguments: &str, bytes: impl AsRef<[u8]>) -> String {
    capped(code, arguments, |mut file| {
        std::io::Write::write_all(&mut file, bytes.as_ref()).unwrap()
    })
}

fn module(before: &str, body: &str) -> String {
    format!(
        ".version 8.1\n.target sm_86\n.address_size 64\n{before}
         .entry k() {{ .reg .b32 a; .reg .pred p; mov.u32 a, %tid.x;\n{body} }}"
    )
}

/// Repeats `text` for each number, which replaces `#`, while the next number replaces `~`.
fn numbered(numbers: impl Iterator<Item = usize>, text: &str) -> String {
    numbers
        .map(|it| text.replace('#', &it.to_string()).replace('~', &(it + 1).to_string()))
        .collect()
}

#[test]
fn past_a_limit_the_refusal_is_quick_and_names_it() {
    let loops =
        numbered(0..5000, "L#: add.u32 a, a, 1;\n") + &numbered((0..5000).rev(), "@p bra L#;\n");
    let rows = format!(".global .b8 g[1000][100000000] = {{{} {{1}}}};", "{1},".repeat(999));
    for (before, body, limit) in [
        ("", &*"{".repeat(100_000), "nest at most 200"),
        ("", &"{ .reg .b32 z;\n".repeat(100_000), "nest at most 200"),
        ("", &loops, "nest more than 200"),
        ("", &"frobnicate;\n".repeat(1_000_000), "only 1000 faults"),
        (".global .b8 g[4000000000000];", "", "1024 GiB"),
        (&*rows, "", "256 MiB"),
        ("", ".shared .b8 s[4294967300];", "512 KiB"),
        ("", ".local .b8 s[524289];", "512 KiB"),
        (".func f(.param .b8 x[100000000]) { ret; }", "", "512 KiB"),
        ("", ".shared .b8 s[65537]; st.shared.u8 [s], a;", "a block has 65536"),
        (".entry e(.param .b8 x[32765]) { ret; }", "", "32764 bytes"),
        (".entry e(.param .b8 x, .param .align 2147483648 .b8 y[1]) { ret; }", "", "32764 bytes"),
    ] {
        assert_holds(&on_bytes(1, "check", module(before, body)), &[limit]);
    }

    assert_holds(
        &capped(1, "check", |file| file.set_len((1 << 30) + 1).unwrap()),
        &["the limit is 1073741824"],
    );
    // A fatbin whose one entry is PTX, and says that zstd makes a terabyte of nothing.
    let fatbin: [u64; 10] =
        [0x0010_0001_ba55_ed50, 64, 64 << 32 | 1, 0, 0, 86 << 32, 0, 0x8000, 0, 1 << 40];
    assert_holds(
        &on_bytes(1, "check", fatbin.map(u64::to_le_bytes).concat()),
        &["the limit is 1073741824"],
    );
}

/// How a report ends for a module that has more mistakes than are reported.
const REFUSED: &str = "kernels in 1 module; 1000 faults\n";

#[test]
fn a_million_bad_lines_of_any_sort_are_refused_quickly() {
    // These are well formed, so the parser still finds the kernel that comes after them.
    for line in ["ld.globl.u32 a, [a+4];\n", "mma.sync a;\n", "frobnicate; ", ".reg .b33 x;\n"] {
        let text = module("", &line.repeat(1_000_000)) + ".entry later() { ret; }";
        let summary = format!("0 of 2 {REFUSED}");
        assert_holds(&on_bytes(1, "check", text), &["only 1000 faults", &summary]);
    }
    // After each of these, the parser searches for the end of a statement or of a line.
    for line in [".loc x\n", ".loc {\n", ".loc x; ", "x y z {\n", "x y z { "] {
        let text = module("", &(line.repeat(1_000_000) + ";"));
        assert_holds(&on_bytes(1, "check", text), &["only 1000 faults", REFUSED]);
    }
    let units = [".version 8.1"; 1_000_000].join(ptx_parser::UNIT_SEPARATOR);
    assert_holds(&on_bytes(1, "check", units), &["expected `.target`", REFUSED]);
    let spelling = module("", &format!("add{} a;", ".u32".repeat(500_000)));
    assert_holds(&on_bytes(1, "check", spelling), &["does not take another `.u32`"]);
}

/// Finding each diagnostic's place from the start of the text would read 32 GB here.
#[test]
fn mistakes_late_in_a_huge_file_or_line_are_placed_quickly() {
    let (padding, mistakes) = ("/* é padding */", "frobnicate;");
    for (separator, line, column) in [("\n", 2_001_005, 1), (" ", 6, 32_011_989)] {
        let [padding, mistakes] = [padding, mistakes].map(|text| format!("{text}{separator}"));
        let text = module("", &(padding.repeat(2_000_000) + &mistakes.repeat(1000)));
        // `compile` parses and renders with the same code as the driver's worker.
        for command in ["check", "compile --arch gfx1100 -o -"] {
            assert_holds(&on_bytes(1, command, &text), &[&format!(":{line}:{column}\n")]);
        }
        let report: Value = serde_json::from_str(&on_bytes(1, "check --json", &text)).unwrap();
        let last = &report["faults"][999];
        assert_eq!([&last["line"], &last["column"]], [line, column]);
    }
}

/// Refusals of valid PTX have no limit on their number.
#[test]
fn many_kernels_that_do_not_translate_are_reported_quickly() {
    let kernels = numbered(0..30_000, ".entry k#() { call missing; }\n");
    let text = module(&format!(".extern .func missing();\n{kernels}"), "");
    let summary = "stops kernel k0 and 29999 others, here and in 29999 other places";
    assert_holds(&on_bytes(1, "check", text), &[summary, "1 of 30001 kernels"]);
}

/// Any work that grew with the square of these sizes would exceed the cap.
#[test]
fn below_the_limits_large_input_is_cheap() {
    let callees = ".func f30000() { ret; }".to_owned()
        + &numbered((0..30_000).rev(), ".func f#() { call f~; }\n");
    for (before, body) in [
        ("", ".reg .b32 r<4000000000>; mov.u32 r3999999999, a;"),
        (".global .b8 g[1000000][1000000] = {{1}};", "ld.global.u32 a, [g];"),
        (&callees, "call f0;"),
        ("", &"mad.lo.u32 a, a, a, 7;\n".repeat(200_000)),
        ("", &"setp.lt.u32 p, a, 9; @p mad.lo.u32 a, a, a, 7;\n".repeat(50_000)),
        ("", &numbered(0..20_000, "L#: add.u32 a, a, 1; setp.lt.u32 p, a, #; @p bra L#;\n")),
        (&numbered(0..50_000, ".entry k#() { ret; }\n"), ""),
        (
            &numbered(0..30_000, ".global .u32 g#;\n"),
            &numbered(0..30_000, "st.global.u32 [g#], a;\n"),
        ),
    ] {
        let ir = on_bytes(0, "compile --arch gfx1100 --emit ir -o -", module(before, body));
        assert_holds(&ir, &["kernel k()"]);
    }
}

#[test]
fn text_as_people_save_it_gives_the_same_code() {
    const COMPILE: &str = "compile --arch gfx1100 --emit asm -o -";
    let clean = on_bytes(0, COMPILE, KERNELS);
    let foreign = b"// \xe9t\xe9 \x83\x5c\n/* \xff */ .file 1 \"\xc4\xe3\xba\xc3.cu\"\n";
    for variant in [
        KERNELS.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{KERNELS}").into(),
        KERNELS.replace(' ', "\t").into(),
        KERNELS.trim_end().into(),
        format!("{KERNELS}\0\0\0").into(),
        [KERNELS.as_bytes(), foreign].concat(),
    ] {
        assert_eq!(on_bytes(0, COMPILE, variant), clean);
    }
    for mark in ["", "\u{feff}"] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let wide: Vec<_> = format!("{mark}{KERNELS}").encode_utf16().flat_map(order).collect();
            assert_holds(&on_bytes(1, "check", wide), &["UTF-16"]);
        }
    }
}

/// Names that mean something to LLVM, to a linker or to a shell stay names.
#[test]
fn a_kernel_may_have_any_name() {
    for name in ["_start", "main", "memcpy", "$HOME", "%s", "_end", "__oclc_ABI_version"] {
        let text = KERNELS.replace("store_one", name);
        assert_holds(&on_bytes(0, "compile --arch gfx1100 -o -", text), &[&format!("{name}.kd")]);
    }
}
