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
    code::{Call, Function, MODULES, Module},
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
        // This is a stack, so a child's descendants run before its siblings.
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
        let stream = self.hip()?;
        let [to, from, size]: [u64; 3] =
            bytemuck::pod_read_unaligned(&arguments[..size_of::<[u64; 3]>()]);
        // SAFETY: the program's kernel asks for this, as it might for a store.
        unsafe {
            match record.work {
                _ if size == 0 => Ok(()),
                COPY => stream.copy_bytes(to, from, size as usize),
                _ => stream.fill(Rows::one(to), Value::Byte(from as u8), size as usize, 1),
            }
        }
    }

    /// Launches a child, and gives whether it can launch work itself.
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
        let code = launch.check(function).map_err(|error| explain(error, function, launch))?;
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

/// Gives a message to a launch's error if it has none. No call of the program's returns that error at once,
/// so its code alone would not tell which launch was wrong.
fn explain(error: Error, function: &Function, launch: Launch) -> Error {
    if error.message.is_some() {
        return error;
    }
    let (name, Launch { grid, block, shared_bytes, .. }) = (&function.entry().kernel.name, launch);
    let message = format!(
        "{name} cannot be launched from the device as {grid:?} blocks of {block:?} with \
         {shared_bytes} shared bytes"
    );
    Error::new(CUDA_ERROR_LAUNCH_FAILED, message)
}
