//! Tests that large kernels reach LLVM in a shape that it compiles in about linear time. They look at
//! the code, and not at a clock.

use super::{assembly, kernel, translate_all};

/// Repeats `text` for each number below `count`, which replaces `#`.
fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string())).collect()
}

#[test]
fn indirect_calls_do_not_multiply_with_their_candidates() {
    let size = |count| {
        let body = repeated(
            count,
            "{ mov.u64 %rd1, f#; st.global.u64 [%rd0], %rd1; ld.volatile.global.u64 %rd1, [%rd0];
               prototype: .callprototype _ (); call %rd1, prototype; }",
        );
        let functions = repeated(count, ".func f#() { ret; }\n");
        let text = kernel(&body).replace(".entry", &format!("{functions}.entry"));
        let program = translate_all(&text).unwrap().0;
        program.functions.values().map(|it| it.instructions().count()).sum::<usize>()
    };
    assert!(size(200) <= 11 * size(20), "{} against {}", size(200), size(20));
}

/// Each level of nesting holds a saved `exec` mask, and a wave has about a hundred scalar registers.
#[test]
fn hundreds_of_early_exits_spill_no_masks() {
    let checks = |exit| {
        let check = "ld.global.u32 %r1, [%rd0 + 4 * #]; setp.eq.u32 %p0, %r1, %r0;";
        repeated(300, &format!("{check} @%p0 {exit}; st.global.u32 [%rd0], %r1;"))
    };
    let in_a_loop = format!("again: {} setp.ne.u32 %p0, %r1, 0; @%p0 bra again;", checks("trap"));
    for body in [checks("trap"), checks("ret"), checks("bra done"), in_a_loop] {
        let body = format!("mov.u32 %r0, %tid.x; {body} done: st.global.u32 [%rd0 + 4], %r1;");
        let code = assembly(&body, "gfx1100");
        assert!(code.contains("s_endpgm") && !code.contains("v_writelane"));
    }
}

#[test]
fn only_a_very_long_run_of_loads_is_divided() {
    let regions = |loads| {
        let sum =
            repeated(loads, "ld.global.u32 %r1, [%rd0 + 8 * #]; mad.lo.u32 %r0, %r0, 3, %r1;");
        let program = translate_all(&kernel(&format!("{sum} st.global.u32 [%rd0], %r0;"))).unwrap();
        1 + program.llvm().unwrap().matches("call void @llvm.amdgcn.sched.barrier").count()
    };
    assert_eq!([regions(1000), regions(1280)], [1, 10]);
}
