//! Passes a message with the machine code that "Memory Model" in LLVM's `AMDGPUUsage` prescribes, which must
//! arrive, and then with each part of that code left out, which must read the stale value.

use emulated_gpu::Options;

use crate::machine::{DATA, Machine, line};

const OLD: u32 = 11;
const NEW: u32 = 22;

/// The word that is passed is first. The one that was received and a flag are in the next two cache lines.
const RECEIVED: usize = 32;

/// How a GPU passes a message. The parts in brackets are each needed. `v[2:3]` points to the word, `v1`
/// holds its new value, and `v4` receives it.
struct Passage {
    gpu: &'static str,
    send: &'static str,
    receive: &'static str,
}

const STORE: &str = "flat_store_dword v[2:3], v1";
const SET_FLAG: &str = "flat_store_dword v[8:9], v1";

#[rustfmt::skip]
const BETWEEN_WORKGROUPS: &[Passage] = &[
    Passage { gpu: "gfx803", send: "; <s_waitcnt vmcnt(0)>", receive: "<buffer_wbinvl1_vol>; LOAD" },
    Passage { gpu: "gfx906", send: "; <s_waitcnt vmcnt(0)>", receive: "<buffer_wbinvl1_vol>; LOAD" },
    Passage { gpu: "gfx906", send: "; s_waitcnt vmcnt(0)", receive: "LOAD <glc>" },
    Passage { gpu: "gfx942", send: "; <buffer_wbl2 sc1>; <s_waitcnt vmcnt(0)>", receive: "<buffer_inv sc1>; LOAD" },
    Passage { gpu: "gfx942", send: "; buffer_wbl2 sc0 <sc1>; s_waitcnt vmcnt(0)", receive: "buffer_inv sc0 <sc1>; LOAD" },
    Passage { gpu: "gfx942", send: "<sc1>; s_waitcnt vmcnt(0)", receive: "LOAD sc0 <sc1>" },
    Passage { gpu: "gfx1030", send: "; <s_waitcnt_vscnt null, 0>", receive: "<buffer_gl1_inv>; <buffer_gl0_inv>; LOAD" },
    Passage { gpu: "gfx1030", send: "; s_waitcnt_vscnt null, 0", receive: "LOAD <glc> <dlc>" },
    Passage { gpu: "gfx1100", send: "; s_waitcnt vmcnt(0); <s_waitcnt_vscnt null, 0>", receive: "<buffer_gl1_inv>; <buffer_gl0_inv>; LOAD" },
    Passage { gpu: "gfx1100", send: "; s_waitcnt_vscnt null, 0", receive: "LOAD <glc>" },
    Passage { gpu: "gfx1201", send: "; <s_wait_storecnt 0>", receive: "global_inv <scope:SCOPE_DEV>; LOAD" },
    Passage { gpu: "gfx1201", send: "; s_wait_storecnt 0", receive: "LOAD <scope:SCOPE_DEV>" },
];

/// In WGP mode the waves of a workgroup are on two compute units, each with its own L0.
#[rustfmt::skip]
const BETWEEN_WAVES: &[Passage] = &[
    Passage { gpu: "gfx1030", send: "; s_waitcnt_vscnt null, 0", receive: "<buffer_gl0_inv>; LOAD" },
    Passage { gpu: "gfx1100", send: "; s_waitcnt_vscnt null, 0", receive: "<buffer_gl0_inv>; LOAD" },
    Passage { gpu: "gfx1201", send: "; s_wait_storecnt 0", receive: "global_inv <scope:SCOPE_SE>; LOAD" },
];

impl Passage {
    /// The code in which three parties, numbered by `s4`, take turns: the first reads the old value, the
    /// second sends the new one, and the third receives it.
    fn code(&self, prologue: &str, between: &str, last: u32) -> String {
        let (Passage { send, receive, .. }, wait) = (self, wait_for_loads(self.gpu));
        let only =
            |party, code| format!("s_cmp_eq_u32 s4, {party}; s_cbranch_scc0 1f; {code}; 1:;");
        let parts = [
            only(0, format!("LOAD; s_load_dword s5, s[0:1], 0; {wait}")),
            only(1, format!("{STORE} {send}; {SET_FLAG}")),
            only(last, format!("{receive}; {wait}; flat_store_dword v[6:7], v4")),
        ];
        let (high, received) = (DATA >> 32, 4 * RECEIVED);
        let code = format!(
            "{prologue}; v_mov_b32 v1, {NEW}; v_mov_b32 v2, 0; v_mov_b32 v3, {high}
             v_mov_b32 v6, {received}; v_mov_b32 v7, {high}; v_mov_b32 v8, 2 * {received}; v_mov_b32 v9, {high}
             {}",
            parts.join(between)
        );
        code.replace("LOAD", "flat_load_dword v4, v[2:3]")
    }

    /// Workgroups that do not wait run in their order, and the first and third share a compute unit.
    fn between_workgroups(&self) -> String {
        self.code(
            if self.gpu == "gfx1201" { "s_mov_b32 s4, ttmp9" } else { "s_mov_b32 s4, s2" },
            "",
            2,
        )
    }

    fn between_waves(&self) -> String {
        let barrier = if self.gpu == "gfx1201" {
            "s_barrier_signal -1; s_barrier_wait -1;"
        } else {
            "s_barrier;"
        };
        self.code("v_readfirstlane_b32 s4, v0; s_lshr_b32 s4, s4, 5", barrier, 0)
    }
}

fn wait_for_loads(gpu: &str) -> &'static str {
    if gpu == "gfx1201" { "s_wait_loadcnt_dscnt 0; s_wait_kmcnt 0" } else { "s_waitcnt 0" }
}

/// The whole code, and then the code without each part in brackets.
fn whole_and_faulty(code: &str) -> (String, Vec<String>) {
    let pieces: Vec<_> = code.split(['<', '>']).collect();
    let without = |index| [&pieces[..index], &pieces[index + 1..]].concat().concat();
    (pieces.concat(), (1..pieces.len()).step_by(2).map(without).collect())
}

fn received(gpu: &str, code: &str, [items, size]: [u16; 2], options: Options) -> u32 {
    let machine = Machine::on(gpu, code, &[], &[OLD; 3 * RECEIVED]);
    let outcome = machine.kernel().unwrap().run_with(&line(items.into(), size), &machine, options);
    outcome.unwrap_or_else(|fault| panic!("{gpu}: {code}: {fault}"));
    assert_eq!(machine.words()[0], NEW, "the end of a dispatch completes every store");
    machine.words()[RECEIVED]
}

fn assert_each_part_is_needed(gpu: &str, code: &str, shape: [u16; 2]) {
    let (whole, faulty) = whole_and_faulty(code);
    assert_eq!(received(gpu, &whole, shape, Options::default()), NEW, "{gpu}: {whole}");
    assert!(!faulty.is_empty());
    let mut uncached = Options::default();
    uncached.without_caches = true;
    for code in faulty {
        assert_eq!(received(gpu, &code, shape, Options::default()), OLD, "{gpu}: {code}");
        assert_eq!(received(gpu, &code, shape, uncached), NEW, "{gpu} without caches: {code}");
    }
}

#[test]
fn a_message_between_workgroups_needs_each_wait_write_back_and_invalidation() {
    for passage in BETWEEN_WORKGROUPS {
        assert_each_part_is_needed(passage.gpu, &passage.between_workgroups(), [3, 1]);
    }
}

#[test]
fn a_message_between_compute_units_of_one_workgroup_needs_an_invalidation() {
    for passage in BETWEEN_WAVES {
        assert_each_part_is_needed(passage.gpu, &passage.between_waves(), [64, 64]);
    }
}

#[test]
fn no_fence_reaches_the_scalar_cache() {
    for (gpu, send, receive) in [
        ("gfx906", "; s_waitcnt 0", "buffer_wbinvl1_vol"),
        ("gfx942", "sc1; s_waitcnt 0", "buffer_inv sc0 sc1"),
        ("gfx1100", "; s_waitcnt_vscnt null, 0", "buffer_gl1_inv; buffer_gl0_inv"),
        ("gfx1201", "; s_wait_storecnt 0", "global_inv scope:SCOPE_SYS"),
    ] {
        let wait = wait_for_loads(gpu);
        let scalar_load =
            format!("<s_dcache_inv>; s_load_dword s5, s[0:1], 0; {wait}; v_mov_b32 v4, s5");
        let receive = format!("{receive}; {scalar_load}").leak();
        assert_each_part_is_needed(
            gpu,
            &Passage { gpu, send, receive }.between_workgroups(),
            [3, 1],
        );
    }
}
