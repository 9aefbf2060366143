//! Builds `operations.cpp` twice: with conda-forge's CUDA build of ggml, and with ggml's own HIP port.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use carmine_tests::{Program, dist, execute, source};
use rayon::prelude::*;
use toolchain::{HIP_CLANG, LLAMA_CPP};

/// The files of the port that the operations need.
const FILES: [&str; 15] = [
    "template-instances/fattn-tile-instance-dkq128-dv128",
    "template-instances/mmq-instance-q4_k",
    "template-instances/mmq-instance-q6_k",
    "template-instances/mmq-instance-q8_0",
    "mmvq",
    "mmq",
    "quantize",
    "fattn",
    "fattn-tile",
    "fattn-wmma-f16",
    "norm",
    "rope",
    "softmax",
    "topk-moe",
    "ggml-cuda",
];

pub fn for_cuda() -> Program {
    link(&["-lggml-cuda".into()])
}

pub fn for_hip(gpu: &str) -> Program {
    let mut inputs: Vec<_> = FILES.par_iter().map(|file| compile(file, gpu)).collect();
    let hip = dist().join("emulator");
    inputs.extend([
        hip.join("libamdhip64.so.6"),
        "-Xlinker".into(),
        "-rpath".into(),
        "-Xlinker".into(),
        hip,
    ]);
    // The other operations are never called, and so need not be compiled.
    inputs.extend(["-no-pie", "-Wl,--unresolved-symbols=ignore-all"].map(PathBuf::from));
    link(&inputs)
}

fn link(inputs: &[PathBuf]) -> Program {
    let (prefix, mut compiler) = (LLAMA_CPP.prefix(), Command::new("g++"));
    compiler.args(["-O1", "-I"]).arg(prefix.join("include"));
    compiler.arg(source("benches/speed/llama/operations.cpp")).args(inputs);
    compiler.arg("-L").arg(prefix.join("lib"));
    compiler.args(["-lggml-cpu", "-lggml-base", "-Wl,--allow-shlib-undefined"]);
    Program::build(compiler.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(prefix.join("lib")))
}

/// Compiles a file of the port, unless an earlier run has. The options are those of ggml's own build, except that
/// `mul_mat_q` is made to serve every batch size. For some sizes the port would otherwise call hipBLAS.
fn compile(file: &str, gpu: &str) -> PathBuf {
    let folder = env::var_os("CARMINE_TEST_GGML").expect("run this by `cargo xtask bench llama`");
    let (folder, tools) = (Path::new(&folder), HIP_CLANG.prefix());
    let object = folder.join(gpu).join(file).with_extension("o");
    if !object.exists() {
        fs::create_dir_all(object.parent().unwrap()).unwrap();
        let mut clang = Command::new(tools.join("bin/clang-22"));
        clang.args(["-xhip", "-c", "-O3", "-std=c++17", "-w", "-mcode-object-version=5"]);
        clang.args(["-DNDEBUG", "-DGGML_USE_HIP", "-DGGML_HIP_NO_VMM", "-DGGML_CUDA_FORCE_MMQ"]);
        clang.args([
            format!("--offload-arch={gpu}"),
            // HIP 6's headers need this, and clang no longer defines it.
            format!("-D__AMDGCN_WAVEFRONT_SIZE={}", super::lanes(gpu)),
            format!("--rocm-device-lib-path={}/lib/amdgcn/bitcode", tools.display()),
        ]);
        clang.args(["--rocm-path=usr", "-Iusr/include", "-Iggml/include", "-Iggml/src"]);
        clang.arg(format!("ggml/src/ggml-cuda/{file}.cu")).arg("-o").arg(&object);
        execute(clang.current_dir(folder)).success();
    }
    object
}
