//! Stream capture, in which the commands on a stream become the nodes of a graph and do not run.
//!
//! HIP never learns of a capture. So the driver's own calls to HIP, such as loading a kernel,
//! cannot disturb it.

use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, ThreadId},
};

use cuda_types::*;
use parking_lot::Mutex;

use super::{
    Command, STREAMS, Stream,
    graph::{Dependency, EdgeData, GRAPHS, Graph, Node},
};
use crate::{
    base::{Error, Handle, Result, require, unique_id, valid},
    device::Context,
};

static CAPTURES: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());

/// Whether any capture is open, so that other calls need not take the lock.
static ANY: AtomicBool = AtomicBool::new(false);

thread_local! {
    pub static MODE: Cell<CUstreamCaptureMode> = const { Cell::new(CU_STREAM_CAPTURE_MODE_GLOBAL) };
}

pub struct Capture {
    pub id: u64,
    pub graph: Arc<Graph>,
    /// Whether the program made the graph, and so keeps it whatever happens.
    is_borrowed: bool,
    /// The nodes that the graph had before.
    earlier: Vec<Handle<Node>>,
    mode: CUstreamCaptureMode,
    thread: ThreadId,
    /// The streams that take part. The first is the origin stream, which began the capture.
    streams: Mutex<Vec<Arc<Stream>>>,
    is_invalid: AtomicBool,
}

/// Where a stream or an event stands in a capture: the nodes that the next command will depend on.
#[derive(Clone)]
pub struct CapturePoint {
    pub capture: Arc<Capture>,
    pub nodes: Vec<Handle<Node>>,
    pub edges: Vec<EdgeData>,
}

impl Capture {
    pub fn begin(
        stream: &Arc<Stream>,
        mode: CUstreamCaptureMode,
        graph: Option<Arc<Graph>>,
        dependencies: &[(Handle<Node>, EdgeData)],
    ) -> Result {
        check_mode(mode)?;
        let mut point = stream.capture_point.lock();
        require(point.is_none(), CUDA_ERROR_ILLEGAL_STATE)?;
        graph.iter().try_for_each(|graph| graph.check_dependencies(dependencies))?;
        let capture = Arc::new(Self {
            id: unique_id(),
            is_borrowed: graph.is_some(),
            earlier: graph.iter().flat_map(|graph| graph.nodes()).map(|it| it.handle).collect(),
            graph: graph.unwrap_or_else(Graph::new),
            mode,
            thread: thread::current().id(),
            streams: Mutex::new(vec![Arc::clone(stream)]),
            is_invalid: AtomicBool::new(false),
        });
        let (nodes, edges) = dependencies.iter().copied().unzip();
        *point = Some(CapturePoint { capture: Arc::clone(&capture), nodes, edges });
        let mut captures = CAPTURES.lock();
        captures.push(capture);
        ANY.store(true, Relaxed);
        Ok(())
    }

    pub fn end(stream: &Stream) -> Result<Handle<Graph>> {
        let point = stream.capture_point.lock().clone();
        let CapturePoint { capture, nodes, .. } = point.ok_or(CUDA_ERROR_ILLEGAL_STATE)?;
        if capture.streams.lock()[0].handle != stream.handle {
            return Err(capture.fail(CUDA_ERROR_STREAM_CAPTURE_UNMATCHED));
        }
        let is_own_thread = capture.mode == CU_STREAM_CAPTURE_MODE_RELAXED
            || capture.thread == thread::current().id();
        let outcome = require(is_own_thread, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD)
            .and(capture.check())
            .and(require(capture.is_joined(&nodes), CUDA_ERROR_STREAM_CAPTURE_UNJOINED));
        capture.close(outcome.is_ok());
        outcome.map(|()| capture.graph.handle)
    }

    /// Whether every stream has joined the origin stream again: its last nodes are among `last` or
    /// their ancestors.
    fn is_joined(&self, last: &[Handle<Node>]) -> bool {
        let reached = self.graph.with_ancestors(last);
        let streams = self.streams.lock().clone();
        let mut ends =
            streams.iter().filter_map(|it| it.capture_point.lock().clone()).flat_map(|it| it.nodes);
        ends.all(|node| reached.contains(&node) || self.earlier.contains(&node))
    }

    fn close(&self, keeps_graph: bool) {
        let streams = std::mem::take(&mut *self.streams.lock());
        streams.iter().for_each(|stream| *stream.capture_point.lock() = None);
        if !keeps_graph && !self.is_borrowed {
            // The program may have destroyed it, against the rules.
            let _ = GRAPHS.remove(self.graph.handle);
        }
        let mut captures = CAPTURES.lock();
        captures.retain(|other| other.id != self.id);
        ANY.store(!captures.is_empty(), Relaxed);
    }

    pub fn is_open(&self) -> bool {
        !self.streams.lock().is_empty()
    }

    pub fn check(&self) -> Result {
        require(!self.is_invalid.load(Relaxed), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)
    }

    /// Invalidates the capture, as CUDA does when a call breaks the rules, and gives the call's
    /// error.
    pub fn fail(&self, code: CUresult) -> Error {
        self.is_invalid.store(true, Relaxed);
        code.into()
    }
}

impl CapturePoint {
    pub fn dependencies(&self) -> Vec<Dependency> {
        self.nodes.iter().copied().zip(self.edges.iter().copied()).collect()
    }

    pub fn add(&mut self, command: Command) -> Result {
        self.capture.check()?;
        let node = self.capture.graph.add(command, &self.dependencies())?;
        (self.nodes, self.edges) = (vec![node.handle], vec![EdgeData::default()]);
        Ok(())
    }

    pub fn depend_on(&mut self, dependencies: impl IntoIterator<Item = (Handle<Node>, EdgeData)>) {
        for (node, edge) in dependencies {
            if !self.nodes.contains(&node) {
                self.nodes.push(node);
                self.edges.push(edge);
            }
        }
    }

    /// Makes a stream wait for this point, which makes it part of the capture.
    pub fn join(self, stream: &Arc<Stream>) -> Result {
        self.capture.check()?;
        match &mut *stream.capture_point.lock() {
            Some(own) if own.capture.id == self.capture.id => {
                own.depend_on(self.nodes.into_iter().zip(self.edges));
            }
            Some(own) => {
                own.capture.fail(CUDA_ERROR_STREAM_CAPTURE_MERGE);
                return Err(self.capture.fail(CUDA_ERROR_STREAM_CAPTURE_MERGE));
            }
            none => {
                self.capture.streams.lock().push(Arc::clone(stream));
                *none = Some(self);
            }
        }
        Ok(())
    }
}

pub fn check_mode(mode: CUstreamCaptureMode) -> Result {
    valid(mode.0 <= CU_STREAM_CAPTURE_MODE_RELAXED.0)
}

fn captures(is_chosen: impl Fn(&Capture) -> bool) -> Vec<Arc<Capture>> {
    let mut captures = if ANY.load(Relaxed) { CAPTURES.lock().clone() } else { Vec::new() };
    captures.retain(|capture| is_chosen(capture));
    captures
}

fn with_stream(is_chosen: impl Fn(&Stream) -> bool) -> Vec<Arc<Capture>> {
    captures(|capture| capture.streams.lock().iter().any(|stream| is_chosen(stream)))
}

fn refuse(captures: Vec<Arc<Capture>>, code: CUresult) -> Result {
    let failures: Vec<_> = captures.iter().map(|capture| capture.fail(code)).collect();
    failures.into_iter().next().map_or(Ok(()), Err)
}

/// The captures that contain a blocking stream of the context. The legacy stream synchronises with
/// those implicitly.
pub fn behind_legacy_stream(context: &Context) -> Vec<Arc<Capture>> {
    with_stream(|stream| stream.home.handle == context.handle && stream.is_blocking())
}

pub fn check_legacy_stream(context: &Context) -> Result {
    refuse(behind_legacy_stream(context), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)
}

/// Refuses a call that involves all the streams of a context, if one of them is capturing.
pub fn check_context(context: &Context) -> Result {
    refuse(with_stream(|it| it.belongs_to(context)), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
}

/// Refuses a call that is not ordered in a stream, such as `cuMemAlloc`, if the capture modes
/// forbid it. The program might wrongly take such a call to be captured.
pub fn check_uncaptured_call() -> Result {
    let forbids = |capture: &Capture| match (MODE.get(), capture.mode) {
        (CU_STREAM_CAPTURE_MODE_RELAXED, _) | (_, CU_STREAM_CAPTURE_MODE_RELAXED) => false,
        (CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_GLOBAL) => true,
        _ => capture.thread == thread::current().id(),
    };
    refuse(captures(forbids), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED)
}

/// Closes the captures whose origin stream has been destroyed.
pub fn close_abandoned() {
    let is_abandoned =
        |it: &Capture| it.streams.lock().first().is_some_and(|it| STREAMS.get(it.handle).is_err());
    captures(is_abandoned).iter().for_each(|capture| capture.close(false));
}
