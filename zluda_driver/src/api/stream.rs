//! The entry points for streams, events, host functions and stream memory operations.

use std::sync::Arc;

use cuda_types::*;

use super::arguments::{Address, In, Out};
use crate::{
    base::{Handle, Result, valid},
    device::{
        Context,
        tuning::{self, OF_STREAMS},
    },
    execution::{Command, EVENTS, Event, MemoryOperations, Queue, Stream},
};

type HostFunction = Option<extern "system" fn(usize)>;
type Callback = Option<extern "system" fn(Handle<Stream>, CUresult, usize)>;

implement! { after_init:
    fn cuStreamCreate(stream: Out<Handle<Stream>>, flags: u32) {
        stream.make(|| Ok(Stream::create(Context::current_including_green()?, flags, 0)?.handle))
    }

    fn cuStreamCreateWithPriority(stream: Out<Handle<Stream>>, flags: u32, priority: i32) {
        stream.make(|| Ok(Stream::create(Context::current_including_green()?, flags, priority)?.handle))
    }

    fn cuStreamDestroy | cuStreamDestroy_v2(stream: Handle<Stream>) {
        Stream::destroy(stream)
    }

    fn cuStreamQuery(stream: Handle<Stream>) {
        Self::queue(stream)?.query()
    }

    fn cuStreamSynchronize(stream: Handle<Stream>) {
        Self::queue(stream)?.synchronize()
    }

    fn cuStreamGetFlags(stream: Handle<Stream>, flags: Out<u32>) {
        flags.set(Self::queue(stream)?.flags())
    }

    fn cuStreamGetPriority(stream: Handle<Stream>, priority: Out<i32>) {
        priority.set(Self::queue(stream)?.tuning().lock().priority())
    }

    fn cuStreamGetId(stream: Handle<Stream>, id: Out<u64>) {
        id.set(Self::queue(stream)?.id())
    }

    fn cuStreamGetDevice(stream: Handle<Stream>, device: Out<CUdevice>) {
        device.set(Self::queue(stream)?.context().device.ordinal)
    }

    fn cuStreamGetCtx(stream: Handle<Stream>, context: Out<Handle<Context>>) {
        context.set(Self::queue(stream)?.home().handle)
    }

    fn cuStreamGetCtx_v2(stream: Handle<Stream>, context: Out<Handle<Context>>, green: Out<Handle<Context>>) {
        let queue = Self::queue(stream)?;
        context.set_optional(queue.context().handle);
        green.set_optional(green_context(&queue));
        Ok(())
    }

    fn cuStreamGetGreenCtx(stream: Handle<Stream>, green: Out<Handle<Context>>) {
        green.set(green_context(&Self::queue(stream)?))
    }

    fn cuStreamGetAttribute(stream: Handle<Stream>, id: CUlaunchAttributeID, value: Out<tuning::Value>) {
        value.set(Self::queue(stream)?.tuning().lock().get(OF_STREAMS, id)?)
    }

    fn cuStreamSetAttribute(stream: Handle<Stream>, id: CUlaunchAttributeID, value: In<tuning::Value>) {
        Self::queue(stream)?.tuning().lock().set(OF_STREAMS, id, *value.get()?)
    }

    fn cuStreamCopyAttributes(to: Handle<Stream>, from: Handle<Stream>) {
        let tuning = Self::queue(from)?.tuning().lock().clone();
        Self::queue(to).map(|to| *to.tuning().lock() = tuning)
    }

    fn cuStreamWaitEvent(stream: Handle<Stream>, event: Handle<Event>, flags: u32) {
        valid(flags <= CU_EVENT_WAIT_EXTERNAL)?;
        EVENTS.get(event)?.make_wait(&Self::queue(stream)?, flags != 0)
    }

    fn cuStreamWaitValue32 | cuStreamWaitValue32_v2(stream: Handle<Stream>, word: Address, value: u32, flags: u32) {
        operate(&Self::queue(stream)?, CU_STREAM_MEM_OP_WAIT_VALUE_32, word, value.into(), flags)
    }

    fn cuStreamWaitValue64 | cuStreamWaitValue64_v2(stream: Handle<Stream>, word: Address, value: u64, flags: u32) {
        operate(&Self::queue(stream)?, CU_STREAM_MEM_OP_WAIT_VALUE_64, word, value, flags)
    }

    fn cuStreamWriteValue32 | cuStreamWriteValue32_v2(stream: Handle<Stream>, word: Address, value: u32, flags: u32) {
        operate(&Self::queue(stream)?, CU_STREAM_MEM_OP_WRITE_VALUE_32, word, value.into(), flags)
    }

    fn cuStreamWriteValue64 | cuStreamWriteValue64_v2(stream: Handle<Stream>, word: Address, value: u64, flags: u32) {
        operate(&Self::queue(stream)?, CU_STREAM_MEM_OP_WRITE_VALUE_64, word, value, flags)
    }

    fn cuStreamBatchMemOp | cuStreamBatchMemOp_v2(
        stream: Handle<Stream>, count: u32, operations: In<CUstreamBatchMemOpParams>[count], flags: u32,
    ) {
        valid(flags == 0)?;
        submit_batch(&Self::queue(stream)?, operations.get()?)
    }

    fn cuStreamAddCallback(stream: Handle<Stream>, callback: Callback, data: usize, flags: u32) {
        let callback = callback.filter(|_| flags == 0).ok_or(CUDA_ERROR_INVALID_VALUE)?;
        let queue = Self::queue(stream)?;
        queue.refuse_capture()?;
        queue.call(move |earlier| {
            callback(stream, earlier.map_or_else(|error| error.code, |()| CUDA_SUCCESS), data)
        })
    }

    fn cuLaunchHostFunc(stream: Handle<Stream>, function: HostFunction, data: usize) {
        call_on_host(&Self::queue(stream)?, function, data)
    }

    // The mode says whether the thread that runs the function spins or sleeps, which HIP decides.
    fn cuLaunchHostFunc_v2(stream: Handle<Stream>, function: HostFunction, data: usize, mode: u32) {
        valid(mode <= CU_HOST_TASK_SPINWAIT.0)?;
        call_on_host(&Self::queue(stream)?, function, data)
    }

    fn cuEventCreate(event: Out<Handle<Event>>, flags: u32) {
        event.make(|| Ok(Event::create(Context::current()?, flags)?.handle))
    }

    fn cuEventDestroy | cuEventDestroy_v2(event: Handle<Event>) {
        EVENTS.remove(event).map(drop)
    }

    fn cuEventRecord(event: Handle<Event>, stream: Handle<Stream>) {
        EVENTS.get(event)?.record(&Self::queue(stream)?, false)
    }

    fn cuEventRecordWithFlags(event: Handle<Event>, stream: Handle<Stream>, flags: u32) {
        valid(flags <= CU_EVENT_RECORD_EXTERNAL)?;
        EVENTS.get(event)?.record(&Self::queue(stream)?, flags != 0)
    }

    fn cuEventQuery(event: Handle<Event>) {
        EVENTS.get(event)?.query()
    }

    fn cuEventSynchronize(event: Handle<Event>) {
        EVENTS.get(event)?.synchronize()
    }

    fn cuEventElapsedTime | cuEventElapsedTime_v2(
        milliseconds: Out<f32>,
        start: Handle<Event>,
        end: Handle<Event>,
    ) {
        let (start, end) = (EVENTS.get(start)?, EVENTS.get(end)?);
        milliseconds.make(|| end.outside_capture()?.milliseconds_since(start.outside_capture()?))
    }
}

fn green_context(queue: &Queue) -> Handle<Context> {
    queue.home().partition.map_or(Handle::NULL, |_| queue.home().handle)
}

fn call_on_host(queue: &Queue, function: HostFunction, data: usize) -> Result {
    queue.submit(Command::Host(function.ok_or(CUDA_ERROR_INVALID_VALUE)?, data))
}

fn operate(
    queue: &Queue,
    kind: CUstreamBatchMemOpType,
    word: Address,
    value: u64,
    flags: u32,
) -> Result {
    let mut it = CUstreamBatchMemOpParams::default();
    (it.waitValue.operation, it.waitValue.address, it.waitValue.flags) = (kind, word.0, flags);
    it.waitValue.__bindgen_anon_1.value64 = value;
    submit_batch(queue, &[it])
}

fn submit_batch(queue: &Queue, operations: &[CUstreamBatchMemOpParams]) -> Result {
    queue.submit(Command::MemoryOperations(MemoryOperations::new(
        Arc::clone(queue.context()),
        operations,
    )?))
}
