//! The entry points that read the driver's log of errors, and those that start and stop the
//! profiler.

use std::{ffi::c_char, fs};

use cuda_types::*;

use super::arguments::{InOut, Out, Text};
use crate::{
    base::{
        Handle, Result,
        error_log::{self, LISTENERS, Listener},
        platform, valid,
    },
    device::Context,
};

type Callback = Option<extern "system" fn(usize, CUlogLevel, *const c_char, usize)>;

implement! { any_time:
    fn cuLogsRegisterCallback(callback: Callback, data: usize, listener: Out<Handle<Listener>>) {
        let callback = callback.ok_or(CUDA_ERROR_INVALID_VALUE)?;
        LISTENERS.insert(|handle| {
            listener.set_optional(handle);
            Listener(Box::new(move |text| callback(data, CU_LOG_LEVEL_ERROR, text.as_ptr(), text.count_bytes())))
        });
        Ok(())
    }

    fn cuLogsUnregisterCallback(listener: Handle<Listener>) {
        LISTENERS.remove(listener).map(drop)
    }

    fn cuLogsCurrent(position: Out<u32>, flags: u32) {
        valid(flags == 0).and_then(|()| position.set(error_log::since(0, 0).1))
    }

    fn cuLogsDumpToFile(position: InOut<u32>, path: Text, flags: u32) {
        let path = platform::path(path.bytes()?);
        Ok(fs::write(path, take(position, usize::MAX, flags)?).map_err(|_| CUDA_ERROR_OPERATING_SYSTEM)?)
    }

    fn cuLogsDumpToMemory(position: InOut<u32>, buffer: Out<c_char>[size.get().unwrap_or(0)], size: InOut<usize>, flags: u32) {
        let room = size.get()?;
        size.set(0)?;
        size.set(buffer.set_text(&take(position, room.saturating_sub(1), flags)?)?)
    }
}

// There is no profiler to start.
implement! { after_init:
    fn cuProfilerStart | cuProfilerStop() {
        Context::current().map(drop)
    }
}

fn take(position: InOut<u32>, room: usize, flags: u32) -> Result<String> {
    let first = position.get().unwrap_or(0);
    let (text, next) = error_log::since(first, room);
    valid(flags == 0 && (first == next || !text.is_empty()))?;
    position.set_optional(next);
    Ok(text)
}
