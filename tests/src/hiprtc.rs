//! Compiles HIP source with AMD's hipRTC. Its code is the native baseline for Carmine's compiler, and
//! lets the emulator be tested without that compiler.

use std::{ffi::CString, ptr, sync::LazyLock};

use libloading::Library;
use test_bindings::hiprtc::{Functions, HIPRTC_SUCCESS};

/// Opens one of the pinned HIP's libraries, which the caller must never close. The library finds
/// the newer C++ library that it needs beside itself, unless the process has loaded the system's.
pub fn open_from_hip(name: &str) -> Library {
    // SAFETY: these are the pinned libraries, whose initialisers are sound.
    let library = unsafe { Library::new(toolchain::HIP.prefix().join("lib").join(name)) };
    library.expect("`cargo xtask build` fetches HIP")
}

static HIPRTC: LazyLock<Functions> = LazyLock::new(|| {
    // SAFETY: the table was generated from this library's header.
    unsafe { Functions::from_library(open_from_hip("libhiprtc.so.6")) }.unwrap()
});

/// The code object of `source` for a GPU such as `gfx1100`.
pub fn compile(source: &str, gpu: &str) -> Vec<u8> {
    let [source, gpu] =
        [source, &format!("--offload-arch={gpu}")].map(|it| CString::new(it).unwrap());
    // The last option matters only on gfx803, which flushes subnormals by default.
    let mut options = [&*gpu, c"-O3", c"-std=c++17", c"-fno-gpu-flush-denormals-to-zero"]
        .map(|option| option.as_ptr());
    let (mut program, no_headers) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the strings are terminated, and each buffer has the size that hipRTC asks for.
    unsafe {
        let (text, name) = (source.as_ptr(), c"test.hip".as_ptr());
        let status =
            HIPRTC.hiprtcCreateProgram(&mut program, text, name, 0, no_headers, no_headers);
        assert_eq!(status, HIPRTC_SUCCESS);
        let status =
            HIPRTC.hiprtcCompileProgram(program, options.len() as i32, options.as_mut_ptr());
        let (get_size, get) = match status {
            HIPRTC_SUCCESS => (HIPRTC.hiprtcGetCodeSize, HIPRTC.hiprtcGetCode),
            _ => (HIPRTC.hiprtcGetProgramLogSize, HIPRTC.hiprtcGetProgramLog),
        };
        let mut size = 0;
        assert_eq!(get_size(program, &mut size), HIPRTC_SUCCESS);
        let mut output = vec![0u8; size];
        assert_eq!(get(program, output.as_mut_ptr().cast()), HIPRTC_SUCCESS);
        assert_eq!(status, HIPRTC_SUCCESS, "{}", String::from_utf8_lossy(&output));
        output
    }
}
