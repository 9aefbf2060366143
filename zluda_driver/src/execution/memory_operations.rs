//! Stream memory operations: `cuStreamWaitValue32`, `cuStreamWriteValue32` and their relatives.
//!
//! HIP's own calls for these need specially allocated memory. So each operation is a launch of the
//! one-thread kernel in `memory_operations.ptx`.

use std::{ptr, sync::Arc};

use cuda_types::*;
use once_cell::sync::OnceCell;

use super::{Launch, Queue};
use crate::{
    base::{Error, Result, valid},
    code::{Call, Library, Program, SavedCall},
    device::Context,
    hip::{self, Arguments},
    memory::Pointer,
};

/// The kernel's operations are the four `CU_STREAM_WAIT_VALUE` conditions, and then this.
const WRITE: u32 = 4;

const ONE_THREAD: Launch =
    Launch { grid: [1; 3], block: [1; 3], shared_bytes: 0, cooperative: false };

pub struct MemoryOperations {
    pub context: Arc<Context>,
    /// The operations as the program gave them, for it to read back from a graph's node.
    pub operations: Vec<CUstreamBatchMemOpParams>,
    calls: Vec<SavedCall>,
}

impl MemoryOperations {
    pub fn new(
        context: Arc<Context>,
        operations: &[CUstreamBatchMemOpParams],
    ) -> Result<Arc<Self>> {
        valid((1..=256).contains(&operations.len()))?;
        let calls =
            operations.iter().filter_map(|operation| prepare(&context, operation).transpose());
        let calls = calls.collect::<Result<_>>()?;
        Ok(Arc::new(Self { context, operations: operations.into(), calls }))
    }

    /// Runs them on a stream of their context.
    pub(super) fn run(&self, queue: &Queue) -> Result {
        // SAFETY: every member starts with the operation.
        let mut kinds = self.operations.iter().map(|it| unsafe { it.operation });
        if kinds
            .any(|it| matches!(it, CU_STREAM_MEM_OP_WAIT_VALUE_32 | CU_STREAM_MEM_OP_WAIT_VALUE_64))
        {
            queue.hip()?.expect_stall()?;
        }
        self.calls.iter().try_for_each(|call| queue.run_kernel(&ONE_THREAD, call.as_call()))
    }
}

/// Makes a stream wait until a counter has come to `value`.
pub(super) fn wait_until(queue: &Queue, counter: &hip::Word, value: u32) -> Result {
    // SAFETY: the counter is freed only after the GPU's work.
    let call = unsafe {
        operate(queue.context(), counter.address(), value.into(), CU_STREAM_WAIT_VALUE_GEQ, 4)
    }?;
    queue.run_kernel(&ONE_THREAD, call.as_call())
}

/// The kernel call for one operation. A barrier needs none, since every other operation is a
/// barrier too.
fn prepare(
    context: &Arc<Context>,
    operation: &CUstreamBatchMemOpParams,
) -> Result<Option<SavedCall>> {
    // SAFETY: all members are plain numbers, and waits and writes have one layout.
    let (fields, value) =
        unsafe { (operation.waitValue, operation.waitValue.__bindgen_anon_1.value64) };
    let wait = || match fields.flags {
        condition @ ..WRITE => Ok(condition),
        CU_STREAM_WAIT_VALUE_FLUSH.. => Err(Error::unsupported("flushing remote writes")),
        _ => Err(CUDA_ERROR_INVALID_VALUE.into()),
    };
    let write = || valid(fields.flags <= CU_STREAM_WRITE_VALUE_NO_MEMORY_BARRIER).map(|()| WRITE);
    let (kind, bytes): (u32, u32) = match fields.operation {
        CU_STREAM_MEM_OP_WAIT_VALUE_32 => (wait()?, 4),
        CU_STREAM_MEM_OP_WAIT_VALUE_64 => (wait()?, 8),
        CU_STREAM_MEM_OP_WRITE_VALUE_32 => (write()?, 4),
        CU_STREAM_MEM_OP_WRITE_VALUE_64 => (write()?, 8),
        CU_STREAM_MEM_OP_BARRIER => return Ok(None),
        CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES | CU_STREAM_MEM_OP_ATOMIC_REDUCTION => {
            return Err(Error::unsupported("a stream operation that flushes or reduces"));
        }
        _ => return Err(CUDA_ERROR_INVALID_VALUE.into()),
    };
    let pointer = Pointer::get(fields.address)?;
    valid(fields.address.is_multiple_of(bytes.into()) && pointer.remaining() >= bytes.into())?;
    // SAFETY: the word is inside an allocation.
    unsafe { operate(context, pointer.device_address(), value, kind, bytes) }.map(Some)
}

/// # Safety
/// The GPU may use so many bytes at `place`.
unsafe fn operate(
    context: &Arc<Context>,
    place: u64,
    value: u64,
    kind: u32,
    bytes: u32,
) -> Result<SavedCall> {
    static LIBRARY: OnceCell<Arc<Library>> = OnceCell::new();
    let library = LIBRARY.get_or_try_init(|| {
        Program::new(&fatbin::Image::parse(include_bytes!("memory_operations.ptx"))?)
            .map(Library::new)
    })?;
    fn address<T>(value: &T) -> *mut std::ffi::c_void {
        ptr::from_ref(value).cast_mut().cast()
    }
    let arguments = [address(&place), address(&value), address(&kind), address(&bytes)];
    let module = library.module(context)?;
    // SAFETY: these are the kernel's parameters, and the caller vouches for the word.
    let call = unsafe { Call::new(module.function(0), Arguments::Separate(&arguments)) }?;
    Ok(call.save())
}
