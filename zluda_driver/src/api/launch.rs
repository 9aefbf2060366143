//! The entry points that launch kernels, and the decoding of their arguments and attributes.

use std::{ffi::c_void, sync::Arc};

use cuda_types::*;

use super::arguments::{In, InArray};
use crate::{
    base::{Error, Handle, Result, valid},
    code::{Call, Function},
    device::tuning,
    execution::{EVENTS, Event, Launch, Queue, Stream},
    hip::Arguments,
};

implement! { after_init:
    fn cuLaunchKernel(
        function: Handle<Function>,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: Handle<Stream>,
        parameters: In<*mut c_void>,
        extra: In<usize>,
    ) {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let launch = Launch { grid, block, shared_bytes, cooperative: false };
        run(launch, &Self::queue(stream)?, function, parameters, extra)
    }

    fn cuLaunchCooperativeKernel(
        function: Handle<Function>,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: Handle<Stream>,
        parameters: In<*mut c_void>,
    ) {
        let (grid, block) = ([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        let launch = Launch { grid, block, shared_bytes, cooperative: true };
        run(launch, &Self::queue(stream)?, function, parameters, In::null())
    }

    fn cuLaunchKernelEx(
        config: In<CUlaunchConfig>,
        function: Handle<Function>,
        parameters: In<*mut c_void>,
        extra: In<usize>,
    ) {
        let config = config.get()?;
        let queue = Self::queue(Handle::from_pointer(config.hStream))?;
        let mut launch = Launch {
            grid: [config.gridDimX, config.gridDimY, config.gridDimZ],
            block: [config.blockDimX, config.blockDimY, config.blockDimZ],
            shared_bytes: config.sharedMemBytes,
            cooperative: false,
        };
        let mut events = Vec::new();
        // SAFETY: the program has that many attributes there.
        for attribute in unsafe { InArray::new(config.attrs, config.numAttrs as usize) }.get()? {
            events.extend(apply(attribute, &mut launch)?);
        }
        run(launch, &queue, function, parameters, extra)?;
        events.into_iter().try_for_each(|event| event.record(&queue, false))
    }
}

fn run(
    launch: Launch,
    queue: &Queue,
    function: Handle<Function>,
    parameters: In<*mut c_void>,
    extra: In<usize>,
) -> Result {
    let function = Function::get_in(function, || Ok(Arc::clone(queue.context())))?;
    // SAFETY: the program asks for this launch, with these arguments.
    queue.launch(launch, unsafe { call(&function, parameters, extra) }?)
}

/// A launch passes its arguments either in `separate` or in `extra`.
///
/// # Safety
/// Both are as `cuLaunchKernel` documents them for this function.
pub unsafe fn call<'a>(
    function: &'a Arc<Function>,
    separate: In<'a, *mut c_void>,
    extra: In<'a, usize>,
) -> Result<Call<'a>> {
    let count = function.entry().kernel.parameters.len();
    // SAFETY: as the caller promises.
    unsafe {
        let arguments = match packed_arguments(extra)? {
            Some(bytes) => valid(separate.as_ptr().is_null()).map(|()| Arguments::Packed(bytes))?,
            None => Arguments::Separate(separate.with_length(|| count).get()?),
        };
        Call::new(function, arguments)
    }
}

/// The buffer in `extra`, which lists keys and values in any order up to an end mark.
///
/// # Safety
/// `extra` is null or such a list.
unsafe fn packed_arguments(extra: In<'_, usize>) -> Result<Option<&[u8]>> {
    let (mut buffer, mut size) = (None, None);
    let mut entry = extra.as_ptr();
    // SAFETY: the list goes on to its end mark, and each value is what its key says.
    unsafe {
        while !entry.is_null() {
            match u32::try_from(*entry) {
                Ok(CU_LAUNCH_PARAM_END_AS_INT) => break,
                Ok(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) => buffer = Some(*entry.add(1) as _),
                Ok(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) => {
                    size = (*entry.add(1) as *const usize).as_ref();
                }
                _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
            }
            entry = entry.add(2);
        }
        buffer
            .map(|buffer| InArray::new(buffer, *size.ok_or(CUDA_ERROR_INVALID_VALUE)?).get())
            .transpose()
    }
}

/// Applies one launch attribute, and gives the event that it asks to have recorded, if any. CUDA
/// lets such an event fire as late as the end of the kernel.
fn apply(attribute: &CUlaunchAttribute, launch: &mut Launch) -> Result<Option<Arc<Event>>> {
    let value = &attribute.value;
    // SAFETY: the identifier tells which member of the union is set.
    unsafe {
        match attribute.id {
            CU_LAUNCH_ATTRIBUTE_COOPERATIVE => launch.cooperative = value.cooperative != 0,
            CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION => {
                let size = value.clusterDim;
                if size.x.max(size.y).max(size.z) > 1 {
                    return Err(Error::unsupported("a block cluster"));
                }
            }
            CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT
            | CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT => {
                return EVENTS
                    .get(Handle::from_pointer(value.launchCompletionEvent.event))
                    .map(Some);
            }
            id if tuning::OF_LAUNCHES.contains(&id) => {}
            id => return Err(Error::unsupported(format_args!("launch attribute {}", id.0))),
        }
    }
    Ok(None)
}
