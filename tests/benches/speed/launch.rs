//! Compares the time that `cuLaunchKernel` costs the calling thread with that of HIP's own
//! `hipModuleLaunchKernel`.

use std::{ptr, time::Instant};

use crate::{
    clock::median,
    routes::{self, synchronise},
};

/// The number of launches in one timed batch. It is small enough that no queue fills up.
const BATCH: u32 = 200;

pub fn report() {
    let routes = routes::both("kernels.cu");
    let kernels = routes.each_ref().map(|route| route.kernel("saxpy"));
    let arguments = [ptr::from_ref(&0); 4];
    // The two routes alternate, so that changes in the machine's load affect both alike.
    let batches: Vec<_> = (0..500)
        .map(|_| {
            kernels.each_ref().map(|kernel| {
                synchronise();
                let start = Instant::now();
                for _ in 0..BATCH {
                    // SAFETY: `saxpy` is given no elements, and so follows neither of its null pointers.
                    unsafe { kernel.launch([1; 3], [32, 1, 1], 0, &arguments) };
                }
                start.elapsed() / BATCH
            })
        })
        .collect();
    let [ours, native] = [0, 1].map(|side| median(batches.iter().map(|batch| batch[side])));
    let ratio = ours.div_duration_f64(native);
    println!(
        "\ncuLaunchKernel takes {ours:?} and hipModuleLaunchKernel {native:?}: {ratio:.2} times."
    );
}
