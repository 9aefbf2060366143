//! Makes NVRTC and nvJitLink keep the PTX in the cubins that they write.
//!
//! Many programs compile kernels as they run and ask for a cubin, which normally holds only NVIDIA's
//! machine code. This module adds the public option `-lineinfo` to the program's own options, and
//! the cubin then carries its PTX too.
//!
//! The program gets a wrapper wherever it binds or looks up one of their functions. That works for any version
//! of NVIDIA's libraries, wherever they are installed, but not for a copy that is linked statically.

use std::{
    ffi::{CStr, c_char, c_void},
    mem, slice,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

/// Each of these already keeps the PTX, and NVRTC warns if it gets two of them.
const ENOUGH: [&CStr; 5] = [c"-lineinfo", c"--generate-line-info", c"-G", c"--device-debug", c"-g"];

/// The signature that `nvrtcCompileProgram` and `nvJitLinkCreate` share: a handle, a count and that
/// many options. The wrappers pass the handle and the result on without looking at them.
type Function = unsafe extern "C" fn(*mut c_void, i32, *const *const c_char) -> i32;

macro_rules! wrappers {
    ($($slot:literal)*) => { [$(wrapper::<$slot>),*] };
}

/// Each real function gets a wrapper of its own, because a process may hold several versions of the
/// libraries. `REAL` holds the address that each wrapper calls.
const WRAPPERS: [Function; 16] = wrappers!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
static REAL: [AtomicUsize; WRAPPERS.len()] = [const { AtomicUsize::new(0) }; WRAPPERS.len()];

unsafe extern "C" fn wrapper<const SLOT: usize>(
    handle: *mut c_void,
    count: i32,
    options: *const *const c_char,
) -> i32 {
    // SAFETY: the slot was filled before its wrapper was handed out, and the program passes what the
    // real function takes. What that would refuse goes to it unchanged.
    unsafe {
        let real = mem::transmute::<usize, Function>(REAL[SLOT].load(SeqCst));
        let own = match usize::try_from(count) {
            Ok(0) => &[][..],
            Ok(count) if !options.is_null() => slice::from_raw_parts(options, count),
            _ => return real(handle, count, options),
        };
        if own.iter().any(|&it| it.is_null() || ENOUGH.contains(&CStr::from_ptr(it))) {
            return real(handle, count, options);
        }
        real(handle, count + 1, [own, &[ENOUGH[0].as_ptr()]].concat().as_ptr())
    }
}

/// The address that the program is to have for a function: its wrapper's, or else the real one.
pub fn address_for(name: &CStr, real: usize) -> usize {
    let name = name.to_bytes();
    if !(name == b"nvrtcCompileProgram"
        || name == b"nvJitLinkCreate"
        || name.starts_with(b"__nvJitLinkCreate_"))
        || real == 0
    {
        return real;
    }
    let claim = |slot: &AtomicUsize| {
        slot.compare_exchange(0, real, SeqCst, SeqCst).err().is_none_or(|held| held == real)
    };
    REAL.iter().position(claim).map_or(real, |slot| WRAPPERS[slot] as usize)
}
