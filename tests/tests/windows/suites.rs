//! The self-checking programs of the other suites, built for Windows. They try the calling convention and the
//! layouts of NVIDIA's headers there, and the code that the compiler writes when it is built with MinGW.

use carmine_tests::source;

use crate::wine::{Folder, ours, run};

#[track_caller]
fn passes(folder: &Folder, arguments: &[&str]) {
    let outcome = run(folder.carmine("run -- program.exe").args(arguments)).success();
    assert!(outcome.stdout.ends_with("passed\n"), "{arguments:?}: {outcome:?}");
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_driver_api() {
    for name in ["streams", "graphs", "capture", "contexts", "arrays"] {
        let folder = Folder::new();
        folder.build(&format!("tests/driver/{name}.cpp"), &[ours("nvcuda.dll")], &[]);
        passes(&folder, &[]);
    }
}

#[test]
#[ignore = "part of `cargo xtask conformance`"]
fn the_math_libraries() {
    const LIBRARIES: &str = "nvcuda cublas64_13 cublasLt64_13 cudnn64_9 cufft64_12 curand64_10 cusolver64_12 cusparse64_12";
    let imports = Vec::from_iter(LIBRARIES.split(' ').map(|name| ours(&format!("{name}.dll"))));
    let reference = format!("-DREFERENCE={:?}", source("tests/math/random.txt"));
    // Zero rounds ask a program for a sample of its cases. The programs for cuBLAS have no such mode.
    for (file, rounds, parts) in [
        ("blas/vectors", "1", "level1 level2"),
        ("blas/matrices", "1", "products narrow_products factors"),
        ("blas/lt", "1", "products epilogues"),
        ("math/fft", "0", "short_lines typed"),
        ("math/random", "0", "sequences distributions others"),
        ("math/solver", "0", "factors orthogonal spectra others"),
        ("math/sparse", "0", "multiplying arranging solving"),
        ("math/layers", "0", "simple normalising"),
    ] {
        let folder = Folder::new();
        folder.build(
            &format!("tests/{file}.cpp"),
            &imports,
            &["-O1", "-fcx-limited-range", &reference],
        );
        parts.split(' ').for_each(|part| passes(&folder, &[part, "1", rounds]));
    }
}
