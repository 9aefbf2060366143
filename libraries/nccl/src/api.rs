//! The entry points. A pointer that only RCCL follows is a plain word here.

use std::{
    ffi::{CStr, CString, c_char},
    sync::{Mutex, MutexGuard, PoisonError},
};

use driver_client::call;
use library_api::implement;

use crate::{Api, Error, Result, rccl::Rccl};

type Word = usize;
type In<'a, T> = c_api::In<'a, T, Error>;
type Out<'a, T> = c_api::Out<'a, T, Error>;

/// The version of the interface that RCCL of ROCm 7.2 has. A program asks for it before it knows of any GPU.
const VERSION: i32 = 22707;

#[repr(C)]
#[derive(Debug, Clone, Copy)]
pub struct UniqueId([u64; 16]);

/// Calls a function of RCCL's. If several names are given, it takes the first that RCCL has.
macro_rules! forward {
    ($($name:ident)|+ ($($argument:expr => $type:ty),*)) => {{
        let rccl = Rccl::get()?;
        // SAFETY: the function has NCCL's signature, and our caller's promises are those that it needs.
        unsafe {
            let function: unsafe extern "C" fn($($type),*) -> u32 = rccl.function(&[$(stringify!($name)),+])?;
            rccl.enter(|| function($($argument),*))
        }
    }};
}

/// Defines functions that go to RCCL as they are. Those `on_stream` have a stream as a further argument, and those
/// `on_device` act on the thread's device.
macro_rules! forwarded {
    (plain: $(fn $name:ident($($parameter:ident: $type:ty),*);)*) => {
        implement! { $(fn $name($($parameter: $type),*) { forward!($name($($parameter => $type),*)) })* }
    };
    (on_device: $(fn $name:ident($($parameter:ident: $type:ty),*);)*) => {
        implement! { $(fn $name($($parameter: $type),*) {
            Rccl::get()?.select_device()?;
            forward!($name($($parameter => $type),*))
        })* }
    };
    (on_stream: $(fn $name:ident $(| $older:ident)? ($($parameter:ident: $type:ty),*);)*) => {
        implement! { $(fn $name($($parameter: $type,)* stream: Word) {
            let stream = Rccl::get()?.stream(stream)?;
            forward!($name $(| $older)? ($($parameter => $type,)* stream => Word))
        })* }
    };
}

forwarded! { plain:
    fn ncclGetUniqueId(id: Word);
    fn ncclCommFinalize(communicator: Word);
    fn ncclCommDestroy(communicator: Word);
    fn ncclCommAbort(communicator: Word);
    fn ncclCommSplit(communicator: Word, colour: i32, key: i32, part: Word, settings: Word);
    fn ncclCommShrink(communicator: Word, excluded: Word, count: i32, rest: Word, settings: Word, flags: i32);
    fn ncclCommGetAsyncError(communicator: Word, status: Word);
    fn ncclCommCount(communicator: Word, ranks: Word);
    fn ncclCommUserRank(communicator: Word, rank: Word);
    fn ncclCommRegister(communicator: Word, buffer: Word, bytes: usize, handle: Word);
    fn ncclCommDeregister(communicator: Word, handle: Word);
    fn ncclCommWindowRegister(communicator: Word, buffer: Word, bytes: usize, window: Word, flags: i32);
    fn ncclCommWindowDeregister(communicator: Word, window: Word);
    fn ncclRedOpCreatePreMulSum(op: Word, factor: Word, ty: u32, residence: u32, communicator: Word);
    fn ncclRedOpDestroy(op: u32, communicator: Word);
    fn ncclGroupStart();
    fn ncclGroupEnd();
    fn ncclGroupSimulateEnd(estimate: Word);
}

forwarded! { on_device:
    fn ncclCommInitRank(communicator: Word, ranks: i32, id: UniqueId, rank: i32);
    fn ncclCommInitRankConfig(communicator: Word, ranks: i32, id: UniqueId, rank: i32, settings: Word);
    fn ncclCommInitRankScalable(communicator: Word, ranks: i32, rank: i32, count: i32, ids: Word, settings: Word);
}

forwarded! { on_stream:
    fn ncclAllReduce(from: Word, to: Word, count: usize, ty: u32, op: u32, communicator: Word);
    fn ncclReduceScatter(from: Word, to: Word, count: usize, ty: u32, op: u32, communicator: Word);
    fn ncclReduce(from: Word, to: Word, count: usize, ty: u32, op: u32, root: i32, communicator: Word);
    fn ncclBcast(buffer: Word, count: usize, ty: u32, root: i32, communicator: Word);
    fn ncclBroadcast(from: Word, to: Word, count: usize, ty: u32, root: i32, communicator: Word);
    fn ncclGather(from: Word, to: Word, count: usize, ty: u32, root: i32, communicator: Word);
    fn ncclScatter(from: Word, to: Word, count: usize, ty: u32, root: i32, communicator: Word);
    fn ncclAllGather(from: Word, to: Word, count: usize, ty: u32, communicator: Word);
    fn ncclAlltoAll | ncclAllToAll(from: Word, to: Word, count: usize, ty: u32, communicator: Word);
    fn ncclSend(from: Word, count: usize, ty: u32, peer: i32, communicator: Word);
    fn ncclRecv(to: Word, count: usize, ty: u32, peer: i32, communicator: Word);
}

implement! {
    fn ncclGetVersion(version: Out<i32>) {
        version.set(VERSION)
    }

    fn ncclCommInitAll(communicators: Word, count: i32, devices: In<i32>[count]) {
        let rccl = Rccl::get()?;
        let ordinals =
            if devices.as_ptr().is_null() { (0..count).collect() } else { devices.get()?.to_vec() };
        let devices = ordinals.into_iter().map(|it| rccl.device(it)).collect::<Result<Vec<_>>>()?;
        forward!(ncclCommInitAll(communicators => Word, count => i32, devices.as_ptr() => *const i32))
    }

    fn ncclCommCuDevice(communicator: Word, device: Out<i32>) {
        let (rccl, mut index) = (Rccl::get()?, 0);
        forward!(ncclCommCuDevice(communicator => Word, &raw mut index => *mut i32))?;
        let ordinal = (0..).map_while(|it| rccl.device(it).ok()).position(|it| it == index);
        let hidden = || Error::invalid("a communicator on a device that is not visible");
        device.set(ordinal.ok_or_else(hidden)? as i32)
    }

    // The driver must know the memory, since the program uses it in other calls too.
    fn ncclMemAlloc(address: Out<u64>, bytes: usize) {
        address.make(|| {
            let (driver, mut own) = (kernels::driver()?, 0);
            // This gives a thread without a context the first device's.
            Error::context()?;
            // SAFETY: the address has a place to go.
            unsafe { call!(driver, cuMemAlloc_v2(&mut own, bytes)) }.map_err(kernels::Error::from)?;
            Ok(own)
        })
    }

    fn ncclMemFree(address: u64) {
        // SAFETY: the driver checks the address.
        Ok(unsafe { call!(kernels::driver()?, cuMemFree_v2(address)) }
            .map_err(kernels::Error::from)?)
    }
}

/// Carmine's own messages, for `ncclGetLastError`.
struct Messages {
    /// Each is kept for good, because the program may hold a pointer to it.
    all: Vec<CString>,
    /// The message of the last failure. `None` if that was one of RCCL's.
    last: Option<usize>,
}

fn messages() -> MutexGuard<'static, Messages> {
    static MESSAGES: Mutex<Messages> = Mutex::new(Messages { all: Vec::new(), last: None });
    MESSAGES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn remember(message: Option<&str>) {
    let Messages { all, last } = &mut *messages();
    *last = message.and_then(|it| CString::new(it).ok()).map(|message| {
        all.iter().position(|it| *it == message).unwrap_or_else(|| {
            all.push(message);
            all.len() - 1
        })
    });
}

const STATUSES: [&CStr; 9] = [
    c"no error",
    c"a call of the GPU's driver failed",
    c"a call of the system failed, or RCCL is missing",
    c"an unexpected failure",
    c"an argument is out of range",
    c"a call is not allowed here, or not supported",
    c"another rank has ended, or the network has failed",
    c"the operation is in progress",
    c"the operation timed out",
];

#[allow(non_snake_case)]
impl Api {
    pub(crate) extern "system" fn ncclGetErrorString(status: u32) -> *const c_char {
        STATUSES.get(status as usize).unwrap_or(&c"an unknown status").as_ptr()
    }

    pub(crate) unsafe extern "system" fn ncclGetLastError(communicator: Word) -> *const c_char {
        let ours = {
            let Messages { all, last } = &*messages();
            last.map(|it| all[it].as_ptr())
        };
        // SAFETY: the function has this signature, and our caller's promise is the one that it needs.
        let theirs = || unsafe {
            let function = Rccl::if_loaded()?
                .function::<unsafe extern "C" fn(Word) -> *const c_char>(&["ncclGetLastError"]);
            Some(function.ok()?(communicator))
        };
        ours.or_else(theirs).unwrap_or(c"".as_ptr())
    }
}
