//! Tests that large kernels reach LLVM in a shape that it compiles in about linear time. They look at
//! the code, and not at a clock.

use super::{assembly, kernel, translate_all, translate_for};
use crate::ir::Role;

/// Repeats `text` for each number below `count`, which replaces `#`.
fn repeated(count: usize, text: &str) -> String {
    (0..count).map(|number| text.replace('#', &number.to_string())).collect()
}

/// The IR's instructions in all, and in its largest function for suspended threads.
fn sizes(text: &str, gpu: &str) -> (usize, usize) {
    let program = translate_for(text, gpu, 256).unwrap().0;
    let sizes = program.functions.values().map(|it| (it.role, it.instructions().count()));
    let scheduled = sizes.clone().filter(|it| it.0 == Role::Scheduled).map(|it| it.1);
    (sizes.map(|it| it.1).sum(), scheduled.max().unwrap_or(0))
}

fn assert_linear(text: impl Fn(usize) -> String) {
    for gpu in ["gfx1100", "gfx942"] {
        let [small, large] = [100, 1000].map(|count| sizes(&text(count), gpu));
        assert!(large.0 <= 11 * small.0, "{large:?} against {small:?} on {gpu}");
        assert!(large.1 > 0 && large.1 < large.0 / 10, "{large:?} on {gpu}");
    }
}

#[test]
fn shuffles_in_both_arms_grow_linearly() {
    let step = "setp.lo.u32 %p0, %r0, %r1; @%p0 bra less#; shfl.sync.idx.b32 %r1, %r1, 1, 31, -1; bra join#;
                less#: shfl.sync.idx.b32 %r0, %r0, 2, 31, -1; join#: mad.lo.u32 %r0, %r0, %r1, #;";
    assert_linear(|count| {
        kernel(&format!("mov.u32 %r0, %tid.x; {} st.u32 [%rd0], %r0;", repeated(count, step)))
    });
}

#[test]
fn a_lock_under_nested_calls_is_not_copied() {
    let lock = ".global .u32 word; .func f0() { .reg .pred %p; .reg .b32 %r;
        spin: atom.exch.b32 %r, [word], 1; setp.ne.u32 %p, %r, 0; @%p bra spin; st.volatile.u32 [word], 0; }";
    let level = |n: usize| format!(".func f{}() {{ call f{n}; call f{n}; }}\n", n + 1);
    assert_linear(|depth| {
        let levels: String = (0..depth).map(level).collect();
        kernel(&format!("call f{depth};")).replace(".entry", &format!("{lock}{levels}.entry"))
    });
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
        sizes(&text, "gfx1100").0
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
