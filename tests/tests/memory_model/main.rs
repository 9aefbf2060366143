//! Checks the memory model in the machine code itself, also for the GPUs that are not emulated. The
//! `litmus` suite checks it by running that code.
//!
//! Each memory operation must have cache bits and waits at least as strong as those that AMD's
//! hipRTC emits for the same operation, and inline assembly must wait for pipeline hazards.

mod assembly;
mod code;
mod rows;
mod trace;

use rows::Row;
use trace::Trace;

/// One GPU of each generation.
const GPUS: [&str; 9] =
    ["gfx803", "gfx906", "gfx90a", "gfx942", "gfx1010", "gfx1030", "gfx1100", "gfx1150", "gfx1201"];

/// hipRTC's LLVM 19 writes back at each scope of gfx12. The caches below the system's scope hold nothing
/// to write, so the memory model in LLVM 22's `AMDGPUUsage` asks for it only there.
const IDLE_WRITE_BACKS: [&str; 2] = ["global wb scope:SCOPE_SE", "global wb scope:SCOPE_DEV"];

/// Pairs in which the first operation must be found weaker than the second. They show that the
/// comparison can fail.
const TOO_WEAK: [[&str; 2]; 6] = [
    ["ld.global.u32", "ld.volatile.global.u32"],
    ["st.global.u32", "st.volatile.global.u32"],
    ["ld.relaxed.gpu.u32", "ld.acquire.gpu.u32"],
    ["st.relaxed.gpu.global.u32", "st.release.gpu.global.u32"],
    ["membar.cta", "membar.gl"],
    ["membar.cta", "bar.sync"],
];

fn is_wave64(gpu: &str) -> bool {
    !gpu.starts_with("gfx1")
}

/// Our trace and hipRTC's, for each row.
fn traces(rows: &[Row], gpu: &str) -> Vec<[Trace; 2]> {
    let names: Vec<_> = (0..rows.len()).map(|index| format!("row{index}")).collect();
    let module = |kernel: fn(&Row, &str) -> String| -> String {
        rows.iter().zip(&names).map(|(row, name)| kernel(row, name)).collect()
    };
    let ours = code::of_ptx(&module(Row::ptx_kernel), gpu);
    let theirs = code::of_hip(&(rows::HIP_PRELUDE.to_owned() + &module(Row::hip_kernel)), gpu);
    let both = |name| {
        [Trace::of(&ours[name], gpu), Trace::of(&theirs[name], gpu).without(&IDLE_WRITE_BACKS)]
    };
    names.iter().map(both).collect()
}

/// Carmine's code may be stronger. It orders all state spaces, and it uses a `cmpswap` loop for an
/// atomic that would not work across PCIe.
#[test]
fn no_memory_operation_is_weaker_than_hiprtcs() {
    let (rows, mut faults) = (rows::all(), String::new());
    for gpu in GPUS {
        let traces = traces(&rows, gpu);
        for (Row { ptx, .. }, [ours, theirs]) in rows.iter().zip(&traces) {
            if !ours.is_as_strong_as(theirs) {
                faults += &format!("{ptx} on {gpu}\n  ours:\n{ours}  hipRTC's:\n{theirs}");
            }
        }
        for names in TOO_WEAK {
            let [weak, strong] =
                names.map(|name| rows.iter().position(|row| row.ptx.starts_with(name)).unwrap());
            assert!(!traces[weak][0].is_as_strong_as(&traces[strong][1]), "{names:?} on {gpu}");
        }
    }
    assert!(faults.is_empty(), "{faults}");
}
