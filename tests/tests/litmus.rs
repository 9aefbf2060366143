//! Litmus tests of PTX's memory model: message passing, store buffering and coherence, for each scope and
//! each way to order. The emulator's caches serve a stale value wherever a card may, and the controls show
//! that they do: without its ordering, a test gives the outcome that is otherwise forbidden.
//!
//! Two parties run a few instructions each. `x`, `y` and `ready` start as zero, each in its own cache line,
//! and a party leaves what it has seen in `r`.

use carmine_tests::Gpu;

/// Where the two parties are.
#[derive(Clone, Copy, Debug)]
enum Apart {
    /// In the first and the last wave of a block, which RDNA puts on different compute units.
    Waves,
    Blocks,
}

/// A scope, its name in `membar`, and the placements that it covers.
const SCOPES: [(&str, &str, &[Apart]); 4] = [
    ("cta", "cta", &[Apart::Waves]),
    ("cluster", "gl", &[Apart::Waves]),
    ("gpu", "gl", &[Apart::Waves, Apart::Blocks]),
    ("sys", "sys", &[Apart::Waves, Apart::Blocks]),
];

/// Reads `x`'s neighbours through the scalar and the vector caches, and then says so.
const WARM: &str = "
    ld.SPACEu32 f, [x+4]; mov.u32 r, %laneid; mad.wide.u32 near, r, 4, x; ld.SPACEu32 r, [near+8];
    add.u32 f, f, r; add.u32 f, f, 1; atom.relaxed.sys.exch.b32 f, [ready], f";

/// If the second party starts first, lets it warm its caches.
const AWAIT_WARM: &str = "
    setp.ne.u32 p, swap, 0; @!p bra WARMED;
    COLD: ld.relaxed.sys.u32 f, [ready]; setp.eq.u32 p, f, 0; @p bra COLD;
    WARMED: mov.u32 f, 0";

/// Only one thread of each party goes on.
const ALONE: &str = "@!leads ret";

/// What the two parties have seen, when the first of them starts first and when the second does.
fn outcomes(apart: Apart, [first, second]: &[String; 2]) -> [[u32; 2]; 2] {
    let (party, blocks) = match apart {
        Apart::Waves => ("div.u32 party, id, 96; rem.u32 id, id, 96", 1),
        Apart::Blocks => ("mov.u32 party, %ctaid.x", 2),
    };
    let ptx = format!(
        ".version 8.7\n.target sm_90\n.address_size 64
         .entry litmus(.param .u64 words, .param .u32 order) {{
            .reg .b64 x, y, ready, near; .reg .b32 id, party, swap, f, r; .reg .pred p, leads;
            ld.param.u64 x, [words]; add.u64 y, x, 256; add.u64 ready, x, 512; ld.param.u32 swap, [order];
            mov.u32 id, %tid.x; {party}; setp.eq.u32 leads, id, 0; mov.u32 r, 0;
            setp.ne.u32 p, party, swap; @p bra SECOND;
            {first}; setp.ne.u32 p, r, 0; @p st.global.u32 [x+768], r; ret;
         SECOND:
            {second}; st.global.u32 [x+1024], r;
         }}"
    );
    let module = Gpu::get().load(&*ptx).unwrap_or_else(|error| panic!("{ptx}\n{error}"));
    [0, 1].map(|swap| {
        let words = Gpu::get().buffer(&[0u32; 257]);
        module.launch("litmus", [blocks, 1, 1], [128, 1, 1], &[words.address(), swap]).unwrap();
        let words = words.read::<u32>();
        [words[192], words[256]]
    })
}

/// Runs a test in each scope and placement, with global and with generic addresses.
fn forbid(parties: [String; 2], is_forbidden: fn([u32; 2]) -> bool) {
    for (scope, level, placements) in SCOPES {
        for (&apart, space) in placements.iter().flat_map(|it| [(it, "global."), (it, "")]) {
            let code = parties.each_ref().map(|it| fill(it, scope, level, space));
            let seen = outcomes(apart, &code);
            assert!(!seen.into_iter().any(is_forbidden), "{seen:?} in {apart:?} of {code:#?}");
        }
    }
}

fn fill(code: &str, scope: &str, level: &str, space: &str) -> String {
    code.replace("SCOPE", scope).replace("LEVEL", level).replace("SPACE", space)
}

fn between_blocks(parties: [String; 2]) -> [[u32; 2]; 2] {
    outcomes(Apart::Blocks, &parties.map(|it| fill(&it, "gpu", "gl", "global.")))
}

const SET: &str = "st.relaxed.SCOPE.SPACEu32 [y], 1";
const POLL: &str = "ld.relaxed.SCOPE.SPACEu32 f, [y]";
const FENCE: &str = "fence.acq_rel.SCOPE";

fn await_flag(poll: &str) -> String {
    format!("UNSET: {poll}; setp.eq.u32 p, f, 0; @p bra UNSET")
}

/// The first party stores to `x` and sets the flag `y`. The second waits for the flag and loads `x`.
fn message([before, set]: [&str; 2], [poll, after]: [&str; 2]) -> [String; 2] {
    let or_nothing = |code: &str| if code.is_empty() { "mov.u32 f, 0" } else { code }.to_owned();
    let (before, after, wait) = (or_nothing(before), or_nothing(after), await_flag(poll));
    [
        format!("{ALONE}; {AWAIT_WARM}; st.SPACEu32 [x], 1; {before}; {set}"),
        format!("{ALONE}; {WARM}; {wait}; {after}; ld.SPACEu32 r, [x]"),
    ]
}

fn is_lost(seen: [u32; 2]) -> bool {
    seen[1] != 1
}

#[test]
fn a_message_arrives_by_each_form_of_release_and_acquire() {
    #[rustfmt::skip]
    let forms = [
        (["", "st.release.SCOPE.SPACEu32 [y], 1"], ["ld.acquire.SCOPE.SPACEu32 f, [y]", ""]),
        (["", "red.release.SCOPE.SPACEadd.u32 [y], 1"], ["atom.acquire.SCOPE.SPACEor.b32 f, [y], 0", ""]),
        (["", "atom.acq_rel.SCOPE.SPACEexch.b32 f, [y], 1"], ["atom.acq_rel.SCOPE.SPACEcas.b32 f, [y], 1, 2", ""]),
        ([FENCE, SET], [POLL, FENCE]),
        (["fence.release.SCOPE", SET], [POLL, "fence.acquire.SCOPE"]),
        (["fence.sc.SCOPE", SET], [POLL, "fence.sc.SCOPE"]),
        (["membar.LEVEL", "st.volatile.SPACEu32 [y], 1"], ["ld.volatile.SPACEu32 f, [y]", "membar.LEVEL"]),
    ];
    forms.into_iter().for_each(|(release, acquire)| forbid(message(release, acquire), is_lost));
}

/// This is how a grid's barrier works: one thread of each block fences for all of them.
#[test]
fn a_message_passes_through_the_barriers_of_both_blocks() {
    let last = "setp.eq.u32 p, id, 96";
    let parties = [
        format!(
            "{AWAIT_WARM}; {last}; @p st.global.u32 [x], 1; bar.sync 0; {ALONE}; {FENCE}; {SET}"
        ),
        format!(
            "{last}; @!p bra OTHERS; {WARM}; OTHERS: @!leads bra MEET; {}; {FENCE};
             MEET: bar.sync 0; {last}; @!p ret; ld.global.u32 r, [x]",
            await_flag(POLL)
        ),
    ];
    assert_eq!(between_blocks(parties), [[0, 1]; 2]);
}

/// Each party stores to its own word, and then loads the other's. The emulator lets a later store overtake.
fn store_buffering(fence: &str) -> [String; 2] {
    [["x", "y"], ["y", "x"]].map(|[own, other]| {
        format!(
            "{ALONE}; st.relaxed.SCOPE.SPACEu32 [{own}], 1; {fence} ld.relaxed.SCOPE.SPACEu32 r, [{other}];
             st.relaxed.SCOPE.SPACEu32 [ready], 1"
        )
    })
}

#[test]
fn of_two_stores_before_sequentially_consistent_fences_one_is_seen() {
    for fence in ["fence.sc.SCOPE;", "membar.LEVEL;"] {
        forbid(store_buffering(fence), |seen| seen == [0, 0]);
    }
}

/// The first party stores 1 and 2, and reads that back. Once the second has seen 2, it loads again.
#[test]
fn no_load_sees_an_older_value_than_its_thread_has_seen() {
    for [store, load] in [["relaxed.SCOPE"; 2], ["release.SCOPE", "acquire.SCOPE"], ["volatile"; 2]]
    {
        let parties = [
            format!(
                "{ALONE}; {AWAIT_WARM}; st.{store}.SPACEu32 [x], 1; st.{store}.SPACEu32 [x], 2;
                 ld.{load}.SPACEu32 r, [x]"
            ),
            format!(
                "{ALONE}; {WARM}; EARLY: ld.{load}.SPACEu32 f, [x]; setp.ne.u32 p, f, 2; @p bra EARLY;
                 ld.relaxed.cta.SPACEu32 f, [x]; ld.SPACEu32 r, [x]; min.u32 r, r, f"
            ),
        ];
        forbid(parties, |seen| seen != [2, 2]);
    }
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "a real GPU shows these outcomes only by chance")]
fn a_message_is_lost_without_its_release_or_its_acquire() {
    let [unreleased, _] = between_blocks(message(["", SET], [POLL, FENCE]));
    let [_, unacquired] = between_blocks(message([FENCE, SET], [POLL, ""]));
    assert!(is_lost(unreleased) && is_lost(unacquired), "{unreleased:?} {unacquired:?}");
}

#[test]
#[cfg_attr(not(driver = "emulator"), ignore = "a real GPU shows this outcome only by chance")]
fn both_stores_are_missed_without_fences() {
    assert_eq!(between_blocks(store_buffering("")), [[0, 0]; 2]);
}
