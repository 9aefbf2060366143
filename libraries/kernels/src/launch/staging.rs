//! Work on the host that runs in stream order, and the pinned memory that it shares with kernels.

use std::{ffi::c_void, ptr, slice, sync::Arc, thread};

use cuda_types::*;
use driver_client::call;
use parking_lot::Mutex;

use super::{Context, Error, Queue};

const SMALLEST_BUFFER: usize = 64 << 10;

/// The work runs on a thread with this much stack, because the driver's thread for callbacks may have little.
const STACK: usize = 8 << 20;

/// Pinned memory, with the event and the stream of its last use. All are addresses or handles.
#[derive(Clone, Copy)]
struct Buffer {
    context_id: u64,
    address: usize,
    bytes: usize,
    event: usize,
    stream: usize,
}

/// Freeing pinned memory waits for the GPU, so a call leaves its buffer here for a later one.
static SPARE: Mutex<Vec<Buffer>> = Mutex::new(Vec::new());

/// A buffer that is in use. Dropping it makes the buffer a spare one.
struct Lease(Buffer);

impl Drop for Lease {
    fn drop(&mut self) {
        SPARE.lock().push(self.0);
    }
}

/// Host memory that kernels can read and write, for the work that is queued while this lives.
pub struct Staging<'a> {
    queue: &'a Queue,
    lease: Arc<Lease>,
    bytes: usize,
    /// The graph into which the stream is captured. It holds the lease for as long as it can run.
    graph: Option<CUgraph>,
}

impl Queue {
    pub fn staging(&self, bytes: usize) -> Result<Staging<'_>, Error> {
        let (driver, mut status) = (self.context.driver, CU_STREAM_CAPTURE_STATUS_NONE);
        let (mut graph, id, nodes, edges, count) = Default::default();
        // SAFETY: each result has a place to go, or a null pointer.
        unsafe {
            call!(
                driver,
                cuStreamGetCaptureInfo_v3(
                    self.stream,
                    &mut status,
                    id,
                    &mut graph,
                    nodes,
                    edges,
                    count
                )
            )
        }?;
        let graph = (status == CU_STREAM_CAPTURE_STATUS_ACTIVE).then_some(graph);
        let buffer = self.context.aside(|| self.take_buffer(bytes, graph.is_some()))?;
        let lease = Arc::new(Lease(Buffer { stream: self.stream as usize, ..buffer }));
        let staging = Staging { queue: self, lease, bytes, graph };
        staging.give_to_graph(staging.lease.clone())?;
        Ok(staging)
    }

    /// Copies bytes to the device in stream order, without waiting.
    pub fn send(&self, address: u64, bytes: Vec<u8>) -> Result<(), Error> {
        let (staging, length) = (self.staging(bytes.len())?, bytes.len() as u64);
        staging.on_host(move |target| target.copy_from_slice(&bytes))?;
        self.copy(address, staging.address(), length)
    }

    /// The smallest spare buffer that is idle, or that only this stream still uses. Or else a new one.
    fn take_buffer(&self, bytes: usize, is_captured: bool) -> Result<Buffer, Error> {
        let (driver, context_id) = (self.context.driver, self.context.id()?);
        let mut spare = SPARE.lock();
        let is_in_turn = |it: &Buffer| it.stream == self.stream as usize && !is_captured;
        // SAFETY: the events belong to this context, and each result has a place to go.
        unsafe {
            let is_idle = |it: &Buffer| call!(driver, cuEventQuery(it.event as _)).is_ok();
            let suitable = spare.iter().enumerate().filter(|(_, it)| {
                it.context_id == context_id && it.bytes >= bytes && (is_in_turn(it) || is_idle(it))
            });
            if let Some((index, &buffer)) = suitable.min_by_key(|(_, it)| it.bytes) {
                // The same handle may be another stream, because all per-thread default streams share one.
                if !is_idle(&buffer) {
                    call!(driver, cuStreamWaitEvent(self.stream, buffer.event as _, 0))?;
                }
                return Ok(spare.swap_remove(index));
            }
            drop(spare);
            let (mut address, mut event) = (ptr::null_mut(), ptr::null_mut());
            let bytes = bytes.max(SMALLEST_BUFFER).next_power_of_two();
            call!(driver, cuMemHostAlloc(&mut address, bytes, CU_MEMHOSTALLOC_DEVICEMAP))?;
            call!(driver, cuEventCreate(&mut event, CU_EVENT_DISABLE_TIMING))?;
            Ok(Buffer {
                context_id,
                address: address as usize,
                bytes,
                event: event as usize,
                stream: 0,
            })
        }
    }
}

impl Staging<'_> {
    pub fn address(&self) -> u64 {
        self.lease.0.address as u64
    }

    /// Runs `work` on the bytes when the stream comes here, and at each launch of a graph that captures this.
    /// It must not call the driver. If it panics, all bits are set, which makes NaNs.
    pub fn on_host(&self, work: impl Fn(&mut [u8]) + Send + Sync + 'static) -> Result<(), Error> {
        let (address, length) = (self.lease.0.address, self.bytes);
        let job: Job = Box::new(move || {
            // SAFETY: the buffer is this stream's until the event that follows, or the graph's.
            let bytes = unsafe { slice::from_raw_parts_mut(address as *mut u8, length) };
            let is_done = thread::scope(|scope| {
                let thread = thread::Builder::new().stack_size(STACK);
                thread.spawn_scoped(scope, || work(bytes)).is_ok_and(|it| it.join().is_ok())
            });
            if !is_done {
                bytes.fill(u8::MAX);
            }
        });
        let job = Arc::new(job);
        self.give_to_graph(job.clone())?;
        let (function, data): (Callback, _) = match self.graph {
            Some(_) => (run, Arc::as_ptr(&job)),
            None => (run_once, Arc::into_raw(job)),
        };
        let (driver, stream) = (self.queue.context.driver, self.queue.stream);
        // SAFETY: the graph keeps the job alive, or else the one call of the function owns it.
        Ok(unsafe { call!(driver, cuLaunchHostFunc(stream, Some(function), data as _)) }?)
    }

    /// Makes the graph that is being captured, if any, keep an object alive.
    fn give_to_graph<T: Send + Sync>(&self, object: Arc<T>) -> Result<(), Error> {
        let Some(graph) = self.graph else { return Ok(()) };
        let (driver, data, mut handle) =
            (self.queue.context.driver, Arc::into_raw(object), ptr::null_mut());
        let flags = CU_USER_OBJECT_NO_DESTRUCTOR_SYNC;
        // SAFETY: the driver calls the destructor once, with that pointer.
        unsafe {
            call!(
                driver,
                cuUserObjectCreate(&mut handle, data as _, Some(release::<T>), 1, flags)
            )?;
            Ok(call!(driver, cuGraphRetainUserObject(graph, handle, 1, CU_GRAPH_USER_OBJECT_MOVE))?)
        }
    }
}

impl Drop for Staging<'_> {
    fn drop(&mut self) {
        if self.graph.is_none() {
            let (driver, stream) = (self.queue.context.driver, self.queue.stream);
            // SAFETY: the driver checks the handles. The call fails only if the stream has failed, and such a
            // stream runs nothing more.
            _ = unsafe { call!(driver, cuEventRecord(self.lease.0.event as _, stream)) };
        }
    }
}

impl Context {
    /// Frees the pinned memory that its queues have finished with. If there is any, it waits for the GPU.
    pub fn free_staging(&self) -> Result<(), Error> {
        let (driver, id) = (self.driver, self.id()?);
        // SAFETY: the buffers belong to this context, and nothing uses them any more.
        self.aside(|| unsafe {
            let is_idle = |it: &mut Buffer| {
                it.context_id == id && call!(driver, cuEventQuery(it.event as _)).is_ok()
            };
            let idle = Vec::from_iter(SPARE.lock().extract_if(.., is_idle));
            for buffer in idle {
                call!(driver, cuEventDestroy_v2(buffer.event as _))?;
                call!(driver, cuMemFreeHost(buffer.address as _))?;
            }
            Ok(())
        })
    }
}

type Job = Box<dyn Fn() + Send + Sync>;
type Callback = unsafe extern "C" fn(*mut c_void);

unsafe extern "C" fn run(job: *mut c_void) {
    // SAFETY: `on_host` passes a job that is alive.
    unsafe { (*job.cast::<Job>())() }
}

unsafe extern "C" fn release<T>(object: *mut c_void) {
    // SAFETY: the pointer is from `Arc::into_raw`, and comes here once.
    drop(unsafe { Arc::from_raw(object.cast::<T>()) });
}

unsafe extern "C" fn run_once(job: *mut c_void) {
    // SAFETY: `on_host` passes a job from `Arc::into_raw`, and the driver calls this once.
    unsafe {
        run(job);
        release::<Job>(job);
    }
}
