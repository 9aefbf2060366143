//! The launch calls from before CUDA 4, which set the block's size and each argument on the
//! function beforehand.

use super::arguments::In;
use crate::{
    base::{Handle, Result, valid},
    code::{Call, Function},
    execution::{Launch, Queue, Stream},
    hip::Arguments,
};

const MAX_ARGUMENT_BYTES: usize = 4096;

implement! { after_init:
    fn cuFuncSetBlockShape(function: Handle<Function>, x: u32, y: u32, z: u32) {
        Function::get(function).map(|it| it.legacy_launch.lock().block = [x, y, z])
    }

    fn cuFuncSetSharedSize(function: Handle<Function>, bytes: u32) {
        Function::get(function).map(|it| it.legacy_launch.lock().shared_bytes = bytes)
    }

    fn cuParamSetSize(function: Handle<Function>, bytes: u32) {
        valid(bytes as usize <= MAX_ARGUMENT_BYTES)?;
        Function::get(function).map(|it| it.legacy_launch.lock().arguments.resize(bytes as usize, 0))
    }

    fn cuParamSeti(function: Handle<Function>, offset: u32, value: u32) {
        set_argument(function, offset, &value.to_ne_bytes())
    }

    fn cuParamSetf(function: Handle<Function>, offset: u32, value: f32) {
        set_argument(function, offset, &value.to_ne_bytes())
    }

    fn cuParamSetv(function: Handle<Function>, offset: u32, bytes: In<u8>[count], count: u32) {
        set_argument(function, offset, bytes.get()?)
    }

    fn cuLaunch(function: Handle<Function>) {
        launch(function, 1, 1, &Self::queue(Handle::NULL)?)
    }

    fn cuLaunchGrid(function: Handle<Function>, width: u32, height: u32) {
        launch(function, width, height, &Self::queue(Handle::NULL)?)
    }

    fn cuLaunchGridAsync(function: Handle<Function>, width: u32, height: u32, stream: Handle<Stream>) {
        launch(function, width, height, &Self::queue(stream)?)
    }
}

fn set_argument(function: Handle<Function>, offset: u32, bytes: &[u8]) -> Result {
    let (function, end) = (Function::get(function)?, offset as usize + bytes.len());
    valid(end <= MAX_ARGUMENT_BYTES)?;
    let arguments = &mut function.legacy_launch.lock().arguments;
    arguments.resize(arguments.len().max(end), 0);
    arguments[offset as usize..end].copy_from_slice(bytes);
    Ok(())
}

fn launch(function: Handle<Function>, width: u32, height: u32, queue: &Queue) -> Result {
    let function = Function::get(function)?;
    let state = function.legacy_launch.lock();
    let launch = Launch {
        grid: [width, height, 1],
        block: state.block,
        shared_bytes: state.shared_bytes,
        cooperative: false,
    };
    // SAFETY: the program asks for this launch, with these arguments.
    queue.launch(launch, unsafe { Call::new(&function, Arguments::Packed(&state.arguments)) }?)
}
