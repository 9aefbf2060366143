//! Tests of the machine code's shape, where a correct but slow form exists too.

use super::{assembly, kernel, translate_for};
use crate::ir::{Flow, Loops, Op};

/// How often the first loop has each of these operations.
fn in_loop<const N: usize>(text: &str, gpu: &str, tests: [fn(&Op) -> bool; N]) -> [usize; N] {
    let program = translate_for(text, gpu, 256).unwrap();
    let kernel = program.0.functions.values().next().unwrap();
    let blocks = &Loops::new(&Flow::new(kernel)).all[0].blocks;
    let ops = || {
        blocks.iter().flat_map(|&block| &kernel.blocks[block].body).map(|&it| &kernel.values[it].op)
    };
    tests.map(|test| ops().filter(|it| test(it)).count())
}

/// Two tiles side by side, whose sums are scaled by a number from shared memory in each round.
fn scaled_products(start: &str) -> String {
    let tile = |first: usize, b: &str| {
        let [a, c, d, e] = [0, 1, 2, 3].map(|it| first + it);
        let scale = [(a, 0), (c, 0), (d, 1), (e, 1)]
            .map(|(it, row)| format!("mul.f32 %s{it}, %s{it}, %f{row};"));
        let sums = format!("{{%s{a}, %s{c}, %s{d}, %s{e}}}");
        format!(
            "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {sums}, {{%r0, %r1, %r2, %r3}}, {b}, {sums}; {}",
            scale.concat()
        )
    };
    kernel(&format!(
        ".shared .align 16 .b8 tile[4096]; .reg .f32 %s<8>; .reg .u32 %k, %thread, %row;
         mov.u32 %thread, %tid.x; mad.wide.u32 %rd0, %thread, 32, %rd0; mov.u32 %k, %ctaid.x; {start}
         mov.u32 %row, tile; mad.lo.u32 %row, %thread, 16, %row;
         again: bar.warp.sync -1;
         ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{%r0, %r1, %r2, %r3}}, [%row];
         ldmatrix.sync.aligned.m8n8.x4.shared.b16 {{%r4, %r5, %r6, %r7}}, [%row + 512];
         ld.shared.v2.f32 {{%f0, %f1}}, [%row + 1024]; {} {}
         sub.u32 %k, %k, 1; setp.ne.u32 %p0, %k, 0; @%p0 bra again;
         st.global.v4.f32 [%rd0], {{%s0, %s1, %s2, %s3}}; st.global.v4.f32 [%rd0 + 16], {{%s4, %s5, %s6, %s7}};",
        tile(0, "{%r4, %r5}"),
        tile(4, "{%r6, %r7}"),
    ))
}

const SHUFFLES_PRODUCTS_CALLS: [fn(&Op) -> bool; 3] = [
    |op| matches!(op, Op::Shuffle | Op::WaveShuffle | Op::ShuffleXor(_)),
    Op::is_product,
    |op| matches!(op, Op::Call(_)),
];

#[test]
fn a_loop_of_products_and_arithmetic_has_no_shuffle() {
    // MFMA takes one instruction for each warp, and the dot products one for each step of each tile.
    for (gpu, products) in [("gfx1100", 1), ("gfx1201", 1), ("gfx942", 2), ("gfx1030", 4)] {
        assert_eq!(
            in_loop(&scaled_products(""), gpu, SHUFFLES_PRODUCTS_CALLS),
            [0, products, 0],
            "{gpu}"
        );
    }
}

#[test]
fn only_mfma_needs_the_other_warp() {
    let text = scaled_products("setp.ge.u32 %p1, %thread, 96; @%p1 ret;");
    assert_eq!(in_loop(&text, "gfx1100", SHUFFLES_PRODUCTS_CALLS), [0, 1, 0]);
    assert_eq!(in_loop(&text, "gfx942", SHUFFLES_PRODUCTS_CALLS), [0, 0, 2]);
}

#[test]
fn a_copy_stays_in_flight_across_barriers() {
    let body = |wait: u32| {
        format!(
            ".shared .align 16 .b8 tile[4096]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd1, %r0, 16, %rd0;
             mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 16, %r1; mov.u32 %r2, %ctaid.x;
             again: .pragma \"nounroll\"; cp.async.cg.shared.global [%r1], [%rd1], 16; cp.async.commit_group;
             cp.async.wait_group {wait}; bar.sync 0; ld.shared.u32 %r3, [%r1 + 16]; add.u32 %r4, %r4, %r3; bar.sync 0;
             add.u64 %rd1, %rd1, 4096; sub.u32 %r2, %r2, 1; setp.ne.u32 %p0, %r2, 0; @%p0 bra again;
             st.global.u32 [%rd0], %r4;"
        )
    };
    for (wait, is_awaited) in [(0, true), (1, false)] {
        let text = assembly(&body(wait), "gfx1100");
        let to_barrier =
            text.rsplit("global_load").next().unwrap().split("s_barrier").next().unwrap();
        assert_eq!(to_barrier.contains("vmcnt(0)"), is_awaited, "{text}");
    }
}

#[test]
fn loads_that_pass_the_nearer_caches_overlap() {
    let body = "mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 16, %rd0;
        ld.global.cg.u32 %r0, [%rd0]; ld.global.cg.v4.u32 {%r1, %r2, %r3, %r4}, [%rd0 + 512];
        add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r4; st.global.u32 [%rd0], %r0;";
    for gpu in ["gfx1030", "gfx942"] {
        let text = assembly(body, gpu);
        assert!(text.rfind("global_load").unwrap() < text.find("vmcnt").unwrap(), "{text}");
    }
}

#[test]
fn an_atomic_is_native_where_its_memory_is_known_or_can_be_checked() {
    let (sum, greatest) = ("red.global.add.f32 [%rd0 + 4], 1.0;", "red.global.max.s32 [%rd0], 5;");
    let of = |variable: &str, atomic: &str| format!("mov.u64 %rd0, {variable}; {atomic}");
    let indexed = format!("mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 4, %rd0; {greatest}");
    for (body, gpu, is_native, checked) in [
        (sum, "gfx1100", true, &[0][..]),
        (sum, "gfx90a", true, &[0]),
        (sum, "gfx1030", false, &[]),
        (&format!("ld.global.u64 %rd0, [%rd0]; {sum}"), "gfx1100", false, &[]),
        (&sum.replace("red", "red.sys"), "gfx1100", false, &[]),
        (&of("ordinary", sum), "gfx1100", true, &[]),
        (&of("managed", sum), "gfx1100", false, &[]),
        (&of("ordinary", greatest), "gfx906", true, &[]),
        (&indexed, "gfx1030", true, &[0]),
        (&indexed, "gfx942", true, &[]),
    ] {
        let variables =
            ".global .u32 ordinary[2]; .global .attribute(.managed) .u32 managed[2];\n.entry";
        let program = translate_for(&kernel(body).replace(".entry", variables), gpu, 256).unwrap();
        assert_eq!(program.code_object().unwrap().near_arguments, checked, "{body}");
        assert_eq!(program.assembly().unwrap().contains("cmpswap"), !is_native, "{body}");
    }
}

#[test]
fn nvidias_limits_on_registers_ask_for_as_many_resident_threads() {
    for (directives, gpu, waves) in [
        (".maxntid 256 .minnctapersm 4", "gfx1100", Some(8)),
        (".maxntid 256 .minnctapersm 4", "gfx942", Some(4)),
        (".maxntid 256 .minnctapersm 4", "gfx906", None),
        (".maxnreg 64", "gfx1030", Some(8)),
        (".minnctapersm 4", "gfx1100", None),
    ] {
        let text =
            kernel("st.global.u32 [%rd0], 1;").replace("out) {", &format!("out) {directives} {{"));
        let llvm = translate_for(&text, gpu, 256).unwrap().llvm().unwrap();
        let least = llvm
            .split_once("\"amdgpu-waves-per-eu\"=\"")
            .map(|it| it.1.split([',', '"']).next().unwrap());
        assert_eq!(least.map(|it| it.parse().unwrap()), waves, "{directives} on {gpu}");
    }
}

#[test]
fn the_loads_of_a_tile_start_before_its_first_store() {
    let copy = |at: u32| {
        format!("ld.global.u32 %r0, [%rd0 + {}]; st.shared.u32 [%thread + {at}], %r0;", 100 * at)
    };
    let text = scaled_products(&Vec::from_iter((0..8).map(|it| copy(4 * it))).concat());
    let text = translate_for(&text, "gfx1201", 256).unwrap().to_string();
    let loads = text.split_once("keep_order").unwrap().0;
    assert_eq!(loads.matches(": i32 = load.align4 ").count(), 8, "{text}");
    assert!(!loads.contains("store."), "{text}");
}

#[test]
fn with_a_slab_only_an_address_without_bounds_is_flat() {
    for (index, offset, wanted) in [
        ("mov.u32 %r0, %tid.x;", 60_000, "ds_store_b32"),
        ("mov.u32 %r0, %tid.x;", 64_000, "flat_store_b32"),
        ("mov.u32 %r0, %tid.x;", 66_000, "global_store_b32"),
        ("ld.global.u32 %r0, [%rd0];", 0, "flat_store_b32"),
        ("ld.global.u32 %r0, [%rd0]; and.b32 %r0, %r0, 255;", 0, "ds_store_b32"),
    ] {
        let body = format!(
            "{index} mov.u32 %r1, tile; mad.lo.u32 %r1, %r0, 4, %r1; st.volatile.shared.u32 [%r1 + {offset}], 77;"
        );
        let text = kernel(&body).replace(".entry", ".extern .shared .align 4 .b8 tile[];\n.entry");
        let text = translate_for(&text, "gfx1100:slabs+", 256).unwrap().assembly().unwrap();
        let after_value = text.split_once("0x4d").unwrap().1;
        let store = after_value.split_whitespace().find(|it| it.contains("_store_b32"));
        assert_eq!(store, Some(wanted), "{body}\n{text}");
    }
}
