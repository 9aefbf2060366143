//! Kernels that follow each other in a graph. A long chain that is launched again unchanged is handed to HIP as a whole.

use std::sync::Arc;

use parking_lot::Mutex;

use crate::{
    base::Result,
    code::{Instance, SavedCall},
    execution::{Command, Launch, Queue},
    hip,
    memory::managed,
};

/// One of HIP's graphs is no faster than separate launches for a chain shorter than this.
const SHORTEST_RECORDING: usize = 16;

/// Its launches are [plain](Launch::is_plain), and of one context.
pub struct Chain {
    launches: Vec<(Launch, Arc<SavedCall>)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// Whether the context guarded its kernels at the end of the last run. A recording fixes their code, so it
    /// is good only while that stays the same.
    was_guarded: Option<bool>,
    recording: Option<hip::Recording>,
}

impl Chain {
    pub fn new(launch: Launch, call: Arc<SavedCall>) -> Self {
        Self { launches: vec![(launch, call)], state: Mutex::default() }
    }

    fn module(&self) -> &Instance {
        &self.launches[0].1.function().instance
    }

    /// Takes the other's launches, if it can.
    pub fn append(&mut self, other: &mut Self) -> bool {
        let fits = self.module().context.handle == other.module().context.handle;
        if fits {
            self.launches.append(&mut other.launches);
        }
        fits
    }

    pub fn run(&self, queue: &Queue) -> Result {
        let (Instance { context, runtime, .. }, mut state) = (self.module(), self.state.lock());
        let can_replay = self.launches.len() >= SHORTEST_RECORDING
            && state.was_guarded == Some(runtime.may_have_failed())
            && context.handle == queue.context().handle
            && !managed::may_need_prefetch(context.device);
        if !can_replay {
            *state = State::default();
            self.launches.iter().try_for_each(|(launch, call)| {
                queue.run(&Command::Kernel(*launch, Arc::clone(call)))
            })?;
            state.was_guarded = Some(runtime.may_have_failed());
            return Ok(());
        }
        runtime.flush();
        let recording = match &mut state.recording {
            Some(recording) => recording,
            none => none.insert(self.record()?),
        };
        recording.replay(queue.hip()?)
    }

    fn record(&self) -> Result<hip::Recording> {
        let mut recording = hip::Recording::new(&self.module().context.device.gpu)?;
        for (launch, call) in &self.launches {
            let code = launch.check(call.function())?;
            // SAFETY: a saved call may run, and keeps its code loaded.
            unsafe {
                recording.add(
                    code,
                    launch.grid,
                    launch.block,
                    launch.shared_bytes,
                    call.addresses(),
                )
            }?;
        }
        Ok(recording)
    }
}
