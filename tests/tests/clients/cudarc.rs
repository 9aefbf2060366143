//! A program that compiles a kernel with NVRTC and launches it, through the cudarc crate. It is not
//! a module of the tests: `main.rs` builds it as a crate of its own.

use cudarc::{
    driver::{CudaContext, LaunchConfig, PushKernelArg},
    nvrtc::compile_ptx,
};

const SOURCE: &str = r#"extern "C" __global__ void square(int *values) { values[threadIdx.x] *= values[threadIdx.x]; }"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let context = CudaContext::new(0)?;
    let stream = context.new_stream()?;
    let kernel = context.load_module(compile_ptx(SOURCE)?)?.load_function("square")?;
    let mut values = stream.clone_htod(&[1, -2, 3])?;
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (3, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the kernel takes one array, with an element for each thread.
    unsafe { stream.launch_builder(&kernel).arg(&mut values).launch(config) }?;
    assert_eq!(stream.clone_dtoh(&values)?, [1, 4, 9]);
    println!("passed");
    Ok(())
}
