//! CUDA's contexts: their life cycle, limits, peers and sticky errors.
//!
//! HIP has only one context for each GPU, and destroying it frees nothing. So the driver keeps
//! contexts itself. Every object records its context, and a reset removes that context's objects
//! from their tables.
//!
//! A green context has only streams of its own. All else that is made while it is current belongs to its device's
//! primary context, which is its owner.

use std::{
    mem,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
    },
};

use cuda_types::*;
use parking_lot::{Mutex, RwLock};

use super::{
    Device, Partition, Runtime, Streams, are_all_idle, context_stack, settle_frees_patiently,
};
use crate::{
    base::{Error, Handle, HandleKind, Result, Table, require, unique_id, valid},
    hip,
};

pub static CONTEXTS: Table<Context> = HandleKind::Context.table();

/// CUDA's bound on the limit. HIP gives less, and a thread that really needs more fails.
const MAX_STACK_BYTES: usize = 512 << 10;

const DEFAULT_LIMITS: [(CUlimit, usize); 7] = [
    (CU_LIMIT_STACK_SIZE, 1 << 10),
    (CU_LIMIT_PRINTF_FIFO_SIZE, 1 << 20),
    (CU_LIMIT_MALLOC_HEAP_SIZE, 8 << 20),
    // These are only remembered.
    (CU_LIMIT_DEV_RUNTIME_SYNC_DEPTH, 2),
    (CU_LIMIT_DEV_RUNTIME_PENDING_LAUNCH_COUNT, 2048),
    (CU_LIMIT_MAX_L2_FETCH_GRANULARITY, 64),
    (CU_LIMIT_PERSISTING_L2_CACHE_SIZE, 0),
];

pub struct Context {
    pub handle: Handle<Context>,
    pub device: &'static Device,
    /// A primary context is inactive until it is retained, and again after a reset.
    active: AtomicBool,
    /// How often a primary context is retained. `None` for one that the program created.
    references: Option<Mutex<u32>>,
    pub options: Mutex<Options>,
    /// Set for a green context.
    pub partition: Option<Partition>,
    /// A primary context's streams include those of its green contexts.
    pub streams: Streams,
    /// The bits of its legacy stream's handle, once that has been used.
    pub legacy_stream: AtomicU64,
    stored: RwLock<Vec<StoredValue>>,
    runtime: RwLock<Arc<Runtime>>,
}

/// Frees the streams, modules, allocations and other objects of a context. They belong to higher
/// layers, so whoever ends a context passes this in.
pub type FreeObjects = fn(&Context);

/// The state of a context that a reset puts back to its defaults.
pub struct Options {
    pub id: u64,
    /// The flags choose how a thread waits for the GPU. They are only remembered, since HIP decides
    /// that.
    pub flags: u32,
    /// A preference only: AMD's GPUs do not trade shared memory for cache.
    pub cache: CUfunc_cache,
    /// How often `cuCtxAttach` has been called and not undone.
    pub attachments: u32,
    peers: Vec<Handle<Context>>,
    limits: [(CUlimit, usize); DEFAULT_LIMITS.len()],
}

/// A value that a copy of NVIDIA's runtime keeps in a context.
pub struct StoredValue {
    pub key: usize,
    pub value: usize,
    /// Runs when the context is reset or destroyed.
    pub destructor: Box<dyn FnOnce() + Send + Sync>,
}

impl Options {
    fn new(flags: u32) -> Self {
        Self {
            id: unique_id(),
            flags,
            cache: CU_FUNC_CACHE_PREFER_NONE,
            attachments: 0,
            peers: Vec::new(),
            limits: DEFAULT_LIMITS,
        }
    }

    fn limit(&mut self, limit: CUlimit) -> Result<&mut usize> {
        valid(limit.0 < CU_LIMIT_MAX.0)?;
        let row = self.limits.iter_mut().find(|row| row.0 == limit);
        Ok(&mut row.ok_or(CUDA_ERROR_UNSUPPORTED_LIMIT)?.1)
    }
}

impl Context {
    pub fn primary(device: &'static Device) -> Arc<Self> {
        Self::new(device, 0, Some(Mutex::new(0)), None)
    }

    /// Creates a context, and pushes it on the thread's stack.
    pub fn create(device: &'static Device, flags: u32) -> Result<Handle<Self>> {
        check_flags(flags)?;
        let handle = Self::new(device, flags, None, None).handle;
        context_stack::push(handle).map(|()| handle)
    }

    /// Creates a green context, which retains the primary one.
    pub fn green(device: &'static Device, partition: Partition) -> Result<Handle<Self>> {
        device
            .primary_context()
            .retain()
            .map(|()| Self::new(device, 0, None, Some(partition)).handle)
    }

    fn new(
        device: &'static Device,
        flags: u32,
        references: Option<Mutex<u32>>,
        partition: Option<Partition>,
    ) -> Arc<Self> {
        CONTEXTS.insert(|handle| Self {
            handle,
            device,
            active: AtomicBool::new(references.is_none()),
            references,
            options: Mutex::new(Options::new(flags)),
            partition,
            streams: Streams::default(),
            legacy_stream: AtomicU64::new(0),
            stored: RwLock::default(),
            runtime: RwLock::default(),
        })
    }

    /// The primary context for a green one, and otherwise itself.
    pub fn owner(self: Arc<Self>) -> Arc<Self> {
        if self.partition.is_some() { Arc::clone(self.device.primary_context()) } else { self }
    }

    /// The context of that handle, or the current one for null, whether or not it is active. A green context
    /// gives its owner.
    pub fn named_or_current(handle: Handle<Self>) -> Result<Arc<Self>> {
        Self::including_green(handle).map(Self::owner)
    }

    /// Like [`Self::named_or_current`], but a green context gives itself.
    pub fn including_green(handle: Handle<Self>) -> Result<Arc<Self>> {
        match (handle, context_stack::current()) {
            (handle, current) if handle == Handle::NULL && current != Handle::NULL => {
                CONTEXTS.get(current).map_err(|_| CUDA_ERROR_CONTEXT_IS_DESTROYED.into())
            }
            _ => CONTEXTS.get(handle),
        }
    }

    /// The current context, ready for work.
    pub fn current() -> Result<Arc<Self>> {
        let context = Self::named_or_current(Handle::NULL)?;
        context.enter().map(|()| context)
    }

    /// Like [`Self::current`], but a green context gives itself.
    pub fn current_including_green() -> Result<Arc<Self>> {
        Self::current().and_then(|_| Self::including_green(Handle::NULL))
    }

    /// Makes the context's GPU current in HIP for this thread. Fails if the context is inactive, or
    /// has a sticky error.
    pub fn enter(&self) -> Result {
        require(self.is_active(), CUDA_ERROR_CONTEXT_IS_DESTROYED)?;
        self.runtime.read().check()?;
        self.device.gpu.select()
    }

    pub fn is_active(&self) -> bool {
        self.active.load(Relaxed)
    }

    pub fn enable_peer(&self, peer: &Self) -> Result {
        require(peer.device.ordinal != self.device.ordinal, CUDA_ERROR_INVALID_DEVICE)?;
        let peers = &mut self.options.lock().peers;
        require(!peers.contains(&peer.handle), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)?;
        self.device.enable_access_to(peer.device).map(|()| peers.push(peer.handle))
    }

    /// The GPU keeps its access, which other contexts and pools may rely on.
    pub fn disable_peer(&self, peer: &Self) -> Result {
        let peers = &mut self.options.lock().peers;
        require(peers.contains(&peer.handle), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED)?;
        peers.retain(|&other| other != peer.handle);
        Ok(())
    }

    /// Finishes a call that has waited for work or polled it. This prints the kernels' output, and
    /// gives a kernel's failure in preference to the call's own result.
    pub fn finish_wait(&self, waited: Result) -> Result {
        let runtime = self.runtime();
        runtime.flush();
        if waited.is_ok() {
            self.device.waits.fetch_add(1, Relaxed);
        }
        runtime.check().and(waited)
    }

    pub fn runtime(&self) -> Arc<Runtime> {
        Arc::clone(&self.runtime.read())
    }

    pub fn set_flags(&self, flags: u32) -> Result {
        check_flags(flags).map(|()| self.options.lock().flags = flags)
    }

    pub fn limit(&self, limit: CUlimit) -> Result<usize> {
        self.options.lock().limit(limit).copied()
    }

    pub fn set_limit(&self, limit: CUlimit, value: usize) -> Result {
        if limit == CU_LIMIT_STACK_SIZE && value > MAX_STACK_BYTES {
            let message = format!("a thread's stack holds at most {MAX_STACK_BYTES} bytes");
            return Err(Error::new(CUDA_ERROR_INVALID_VALUE, message));
        }
        if self.limit(limit)? != value {
            self.runtime().check_resizable(limit)?;
        }
        self.options.lock().limit(limit).map(|limit| *limit = value)
    }

    pub fn store(&self, entry: StoredValue) {
        let mut stored = self.stored.write();
        stored.retain(|old| old.key != entry.key);
        stored.push(entry);
    }

    pub fn stored(&self, key: usize) -> Option<usize> {
        self.stored.read().iter().find(|entry| entry.key == key).map(|entry| entry.value)
    }

    /// Drops a stored value without running its destructor.
    pub fn forget(&self, key: usize) {
        self.stored.write().retain(|entry| entry.key != key);
    }

    pub fn retain(&self) -> Result {
        let mut references = self.references()?.lock();
        *references += 1;
        self.active.store(true, Relaxed);
        Ok(())
    }

    /// Drops a reference to a primary context. The last one resets it.
    pub fn release(&self, free_objects: FreeObjects) -> Result {
        let mut references = self.references()?.lock();
        *references = references.checked_sub(1).ok_or(CUDA_ERROR_INVALID_CONTEXT)?;
        if *references == 0 {
            parking_lot::MutexGuard::unlocked(&mut references, || self.run_destructors());
        }
        // Another thread may have retained it meanwhile.
        if *references == 0 { self.tear_down(free_objects) } else { Ok(()) }
    }

    /// Frees all that a primary context owns. It keeps its references, but is inactive until the
    /// next retain.
    pub fn reset(&self, free_objects: FreeObjects) -> Result {
        self.run_destructors();
        let _no_retain = self.references()?.lock();
        self.tear_down(free_objects)
    }

    pub fn destroy(&self, free_objects: FreeObjects) -> Result {
        require(self.references.is_none(), CUDA_ERROR_INVALID_CONTEXT)?;
        self.run_destructors();
        CONTEXTS.remove(self.handle)?;
        if context_stack::current() == self.handle {
            context_stack::pop()?;
        }
        self.tear_down(free_objects)?;
        if self.partition.is_some() {
            self.device.primary_context().release(free_objects)?;
        }
        Ok(())
    }

    fn references(&self) -> Result<&Mutex<u32>> {
        Ok(self.references.as_ref().ok_or(CUDA_ERROR_INVALID_CONTEXT)?)
    }

    /// The destructors are the program's code and may call the driver, so the caller must hold no
    /// lock.
    fn run_destructors(&self) {
        let stored = mem::take(&mut *self.stored.write());
        stored.into_iter().for_each(|entry| (entry.destructor)());
    }

    fn tear_down(&self, free_objects: FreeObjects) -> Result {
        let finished = self.streams.synchronize();
        self.active.store(false, Relaxed);
        free_objects(self);
        let runtime = mem::take(&mut *self.runtime.write());
        runtime.flush();
        drop(runtime);
        *self.options.lock() = Options::new(0);
        self.streams.gate.lock().take();
        self.streams.prune();
        hip::destroy_retired_events(are_all_idle);
        settle_frees_patiently();
        finished
    }
}

fn check_flags(flags: u32) -> Result {
    valid(flags & !CU_CTX_FLAGS_MASK == 0 && (flags & CU_CTX_SCHED_MASK).count_ones() <= 1)?;
    if flags & (CU_CTX_COREDUMP_ENABLE | CU_CTX_USER_COREDUMP_ENABLE | CU_CTX_SYNC_MEMOPS) != 0 {
        return Err(Error::unsupported("a context with core dumps or CU_CTX_SYNC_MEMOPS"));
    }
    Ok(())
}
