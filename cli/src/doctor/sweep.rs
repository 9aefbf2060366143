//! Runs one row of the self-test. It wraps the row's PTX in a kernel, launches that on edge values
//! and random inputs, and compares each thread's result with what the row expects.

use anyhow::{Result, ensure};
use driver_client::Context;

use super::rows::{Row, Thread, Want};

const BLOCKS: u32 = 16;
const THREADS: u32 = 128;

/// Edge values: zeros, ones, limits, subnormals, infinities and a NaN. A row reads each as a 32-bit
/// value, or as the upper half of a 64-bit one.
const EDGES: [u32; 16] = [
    0,
    1,
    31,
    32,
    0x007f_ffff,
    0x0080_0000,
    0x3f00_0000,
    0x3f80_0000,
    0x3ff0_0000,
    0x4b00_0001,
    0x7f7f_ffff,
    0x7f80_0000,
    0x7fff_ffff,
    0x8000_0000,
    0xbf80_0000,
    0xffff_ffff,
];

/// The name of the kernel that [`ptx`] writes.
pub const KERNEL: &str = "test";

/// The kernel for a row. Each thread has four 64-bit words in `data`: three inputs, then its result.
pub fn ptx(row: &Row) -> String {
    format!(
        ".version 8.0
         .target sm_86
         .address_size 64
         .entry {KERNEL}(.param .u64 data) {{
            .reg .b64 x, y, z, w, at, wide;
            .reg .b32 a, b, c, d, e, f, g, id;
            .reg .b16 h;
            .reg .pred p;
            .shared .b32 words[{THREADS}];
            mov.u32 id, %tid.x;
            mov.u32 d, %ctaid.x;
            mad.lo.u32 d, d, {THREADS}, id;
            ld.param.u64 at, [data];
            mad.wide.u32 at, d, 32, at;
            ld.global.v2.b64 {{x, y}}, [at];
            ld.global.b64 z, [at+16];
            mov.b64 {{_, a}}, x; mov.b64 {{_, b}}, y; mov.b64 {{_, c}}, z;
            mov.b32 d, 0; mov.b64 w, 0;
            {};
            cvt.u64.u32 wide, d;
            or.b64 w, w, wide;
            st.global.b64 [at+24], w;
         }}",
        row.0
    )
}

pub fn run(context: &Context, row: &Row) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut input = |edge: Option<u32>| match edge {
        Some(edge) => u64::from(EDGES[edge as usize % EDGES.len()]) << 32,
        None => random.u64(..),
    };
    // The first 256 threads get every pair of edge values in `x` and `y`. The rest get random bits.
    let cases = (0..BLOCKS * THREADS)
        .map(|index| [1, 16, 5, 1].map(|step| input((index < 256).then_some(index / step))));
    let cases: Vec<_> = cases.collect();

    let (module, buffer) = (context.load_ptx(&ptx(row))?, context.upload(cases.as_flattened())?);
    let kernel = module.function(KERNEL)?;
    // SAFETY: each thread touches only its own four words, and the download waits for the kernel.
    unsafe { kernel.launch([BLOCKS, 1, 1], [THREADS, 1, 1], &[buffer.address()]) }?;
    let words: Vec<u64> = buffer.download()?;

    for block in words.as_chunks::<4>().0.chunks(THREADS as usize) {
        for (id, &[x, y, z, got]) in block.iter().enumerate() {
            let want = row.1(Thread::of(block, id));
            let (single, double) = (f32::from_bits(got as u32), f64::from_bits(got));
            let is_right = match want {
                Want::Bits(bits) => got == bits,
                Want::F32(it) => got == u64::from(it.to_bits()) || it.is_nan() && single.is_nan(),
                Want::F64(it) => got == it.to_bits() || it.is_nan() && double.is_nan(),
                Want::Near(it, error) => (f64::from(single) - it).abs() <= error,
            };
            ensure!(
                is_right,
                "`{}` of {x:#x}, {y:#x}, {z:#x} gives {got:#x}, not {want:x?}",
                row.0
            );
        }
    }
    Ok(())
}
