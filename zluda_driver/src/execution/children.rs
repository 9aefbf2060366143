//! Runs the work that kernels launch from the device.
//!
//! CUDA lets a child start as late as its parent's end. So the stream's deputy reads what a grid has asked for when
//! that has ended, and runs it in order: each child with all its descendants, and the tail launches last.

use std::sync::Arc;

use abi::launches::{self, COPY, FILL, TAIL_STREAM};
use cuda_types::*;

use super::{Launch, Queue};
use crate::{
    base::{Error, Result},
    code::{Call, MODULES, Module},
    device::{LaunchBuffer, Work},
    hip::{Arguments, Rows, Value},
};

impl Queue {
    /// Runs a kernel that launches work. Later work on this stream waits for that too.
    pub(super) fn run_parent(&self, launch: &Launch, call: Call) -> Result {
        // The lock keeps another thread's parent from coming between this one and its children.
        let mut own = self.stream.launch_buffer.lock();
        let buffer = Arc::clone(match &mut *own {
            Some(buffer) => buffer,
            none => none.insert(Arc::new(LaunchBuffer::new(
                self.context().runtime(),
                self.context().device,
            )?)),
        });
        let (module, stream) = (MODULES.get(call.function().instance.handle)?, self.hip()?);
        buffer.clear(stream)?;
        launch.dispatch(launch.check(call.function())?, call, stream, buffer.address())?;
        self.delegate(move |queue| queue.run_descendants(&module, &buffer))
    }

    fn run_descendants(&self, module: &Module, buffer: &LaunchBuffer) -> Result {
        let record_bytes = module.instance.program.launch_record_bytes();
        // The next work is at the end.
        let mut waiting = Vec::new();
        loop {
            let mut children = buffer.read(self.hip()?, record_bytes)?;
            self.context().finish_wait(Ok(()))?;
            children.sort_by_key(|it| it.record.stream == TAIL_STREAM);
            waiting.extend(children.into_iter().rev());
            loop {
                let Some(work) = waiting.pop() else { return Ok(()) };
                if matches!(work.record.work, COPY | FILL) {
                    self.run_transfer(&work)?;
                } else if self.run_child(module, buffer, &work)? {
                    break;
                }
            }
        }
    }

    fn run_transfer(&self, Work { record, arguments }: &Work) -> Result {
        let (stream, row) = (self.hip()?, |address| Rows { address, pitch: 0 });
        let [to, from, size]: [u64; 3] =
            bytemuck::pod_read_unaligned(&arguments[..size_of::<[u64; 3]>()]);
        // SAFETY: the program's kernel asks for this, as it might for a store.
        unsafe {
            match record.work {
                _ if size == 0 => Ok(()),
                COPY => stream.copy(row(to), row(from), size as usize, 1),
                _ => stream.fill(row(to), Value::Byte(from as u8), size as usize, 1),
            }
        }
    }

    /// Gives whether the kernel is a parent in turn.
    fn run_child(
        &self,
        module: &Module,
        buffer: &LaunchBuffer,
        Work { record, arguments }: &Work,
    ) -> Result<bool> {
        let stream = self.hip()?;
        // Programs launch a grid for no elements, and ignore CUDA's error.
        if record.grid.contains(&0) || record.block.contains(&0) {
            return Ok(false);
        }
        let index = launches::kernel_index(record.work)
            .filter(|&it| it < module.instance.program.kernels.len());
        let unknown = || {
            Error::new(
                CUDA_ERROR_LAUNCH_FAILED,
                "a launch from the device names no kernel of its module",
            )
        };
        let function = module.function(index.ok_or_else(unknown)?);
        let launch = Launch {
            grid: record.grid,
            block: record.block,
            shared_bytes: record.shared_bytes,
            cooperative: false,
        };
        let code = launch.check(function).map_err(|error| {
            let (name, Launch { grid, block, shared_bytes, .. }) = (&function.entry().kernel.name, launch);
            let shape = format!("{name} cannot be launched from the device as {grid:?} blocks of {block:?} with {shared_bytes} shared bytes");
            if error.message.is_some() { error } else { Error::new(CUDA_ERROR_LAUNCH_FAILED, shape) }
        })?;
        if code.is_parent {
            buffer.clear(stream)?;
        }
        // SAFETY: the program's kernel asks for this launch, with these arguments.
        let call = unsafe {
            Call::new(function, Arguments::Packed(&arguments[..function.entry().argument_bytes()]))
        }?;
        launch.dispatch(code, call, stream, buffer.address()).map(|()| code.is_parent)
    }
}
