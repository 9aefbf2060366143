//! Runs one workgroup on a host thread. Its waves are scheduled round-robin, a time slice each, and
//! they share the workgroup's LDS, caches and barrier.

use std::mem;

use anyhow::{Context as _, Result};

use crate::{
    Counts, Dispatch, Kernel, Memory, Options,
    caches::{Caches, ScalarCache},
    descriptor::Position,
    estimate::{Meter, Tally},
    hazards::Pipeline,
    memory::{Global, Segment},
    program::{Block, Link},
    transitions,
    waits::Waits,
    wave::{Buffers, Context, Flow, Wave},
};

/// How long a wave runs before the next one does, in instructions.
pub(crate) const TIME_SLICE: u64 = 4096;

/// What a host thread keeps from one workgroup to the next.
pub(crate) struct HostThread<'a> {
    global: Global<'a>,
    options: Options,
    scalar_cache: &'a ScalarCache,
    buffers: Buffers,
    /// The caches of the workgroup that ended last. Its stores stay there while one more workgroup runs,
    /// and the one after that inherits the lines that it has read.
    pub(crate) last_caches: Caches,
    pub(crate) counts: Counts,
    pub(crate) tally: Tally,
    /// The sum of the time slices used.
    pub(crate) clock: u64,
}

impl<'a> HostThread<'a> {
    pub(crate) fn new(
        memory: &'a dyn Memory,
        options: Options,
        scalar_cache: &'a ScalarCache,
    ) -> Self {
        let (global, (buffers, last_caches, counts, tally)) =
            (Global::new(memory), Default::default());
        HostThread { global, options, scalar_cache, buffers, last_caches, counts, tally, clock: 0 }
    }
}

#[derive(Clone, Copy, Default)]
enum State<'a> {
    Ready(&'a Block),
    AtBarrier(&'a Block),
    #[default]
    Ended,
}

/// The results of a wave that may not be ready yet on a card.
#[derive(Default)]
struct Outstanding<'a> {
    pipeline: transitions::State<'a, Pipeline>,
    loads: transitions::State<'a, Waits>,
}

#[derive(Default)]
pub(crate) struct Workgroup<'a> {
    id: [u32; 3],
    lds: Segment,
    caches: Caches,
    meter: Option<Meter<'a>>,
    waves: Vec<(State<'a>, Outstanding<'a>, Wave)>,
    /// The index of the wave that runs next.
    next_wave: usize,
}

impl<'a> Workgroup<'a> {
    /// Starts the workgroup `id`, reusing the storage of the previous one.
    pub(crate) fn start(
        &mut self,
        kernel: &'a Kernel,
        dispatch: &Dispatch,
        id: [u32; 3],
        entry: &Link,
        host: &mut HostThread,
    ) -> Result<()> {
        let first = kernel.program.follow(entry, kernel.descriptor.entry, &mut host.global)?;
        let size = std::array::from_fn(|axis| {
            let whole = u32::from(dispatch.workgroup[axis]);
            whole.min(dispatch.grid[axis] - id[axis] * whole)
        });
        (self.id, self.next_wave) = (id, 0);
        self.lds.reset(dispatch.group_segment_size, 1);
        let items: u32 = size.iter().product();
        self.waves
            .resize_with(items.div_ceil(kernel.descriptor.lanes()) as usize, Default::default);
        self.caches.configure(kernel.descriptor.gpu.generation, !host.options.without_caches);
        self.meter =
            host.options.estimate.then(|| Meter::new(&kernel.descriptor, self.waves.len()));
        for (index, (state, outstanding, wave)) in (0..).zip(&mut self.waves) {
            let position = Position { workgroup: id, size, wave: index };
            kernel.descriptor.start(wave, dispatch, &position, &mut host.global)?;
            (*state, *outstanding) = (State::Ready(first), Outstanding::default());
        }
        Ok(())
    }

    /// Runs until the thread's clock reaches `deadline`, and says whether every wave has ended.
    pub(crate) fn run(
        &mut self,
        kernel: &'a Kernel,
        host: &mut HostThread,
        deadline: u64,
    ) -> Result<bool> {
        let has_ended = self.run_waves(kernel, host, deadline)?;
        host.last_caches.drain();
        if has_ended {
            mem::swap(&mut self.caches, &mut host.last_caches);
            self.meter.take().into_iter().for_each(|meter| host.tally += meter.finish());
        } else {
            self.caches.complete_stores();
        }
        Ok(has_ended)
    }

    fn run_waves(
        &mut self,
        kernel: &'a Kernel,
        host: &mut HostThread,
        deadline: u64,
    ) -> Result<bool> {
        while host.clock < deadline {
            if self.next_wave == self.waves.len() {
                self.next_wave = 0;
                if !self.any_ready() && !self.release_barrier() {
                    return Ok(true);
                }
            }
            let (index, [x, y, z]) = (self.next_wave, self.id);
            self.next_wave += 1;
            self.run_wave(index, kernel, host)
                .with_context(|| format!("wave {index} of workgroup ({x}, {y}, {z})"))?;
        }
        Ok(false)
    }

    fn any_ready(&self) -> bool {
        self.waves.iter().any(|(state, ..)| matches!(state, State::Ready(_)))
    }

    /// Releases the waves at the barrier, and says whether there were any. A barrier does not wait
    /// for waves that have ended.
    fn release_barrier(&mut self) -> bool {
        self.meter.iter_mut().for_each(Meter::pass_barrier);
        for (state, ..) in &mut self.waves {
            if let State::AtBarrier(block) = *state {
                *state = State::Ready(block);
            }
        }
        self.any_ready()
    }

    fn run_wave(&mut self, index: usize, kernel: &'a Kernel, host: &mut HostThread) -> Result<()> {
        let ((state, outstanding, wave), descriptor) = (&mut self.waves[index], &kernel.descriptor);
        let HostThread { global, scalar_cache, buffers, counts, clock, .. } = host;
        let (lds, caches, meter) = (&mut self.lds, &mut self.caches, self.meter.as_mut());
        let mut context = Context {
            wave,
            lds,
            global,
            caches,
            scalar_cache,
            meter,
            buffers,
            flow: Flow::Next,
            indexed: None,
        };
        context.caches.run_on(index % descriptor.compute_units as usize);
        context.meter.iter_mut().for_each(|meter| meter.running = index);
        let deadline = *clock + TIME_SLICE;
        while let State::Ready(block) = *state
            && *clock < deadline
        {
            let Outstanding { pipeline, loads } = outstanding;
            block.pipelines.follow(pipeline, |it| block.check_hazards(kernel.checks, it))?;
            block.waits.follow(loads, |it| block.check_waits(it))?;
            let flow = block.run(&mut context)?;
            if let Some(used) = &context.indexed {
                loads
                    .get()
                    .map_or(Ok(()), |it| it.check(used, None))
                    .with_context(|| block.describe_exit())?;
                context.indexed = None;
            }
            if let (Flow::Jump(_), Some(meter)) = (flow, &mut context.meter) {
                meter.take_branch();
            }
            *counts += block.counts;
            *clock += block.duration;
            let mut follow = |link, address| {
                let next = kernel.program.follow(link, address, context.global);
                next.with_context(|| block.describe_exit())
            };
            *state = match flow {
                Flow::Next => State::Ready(follow(&block.next, block.end)?),
                Flow::Jump(address) => State::Ready(follow(&block.target, address)?),
                Flow::Barrier => State::AtBarrier(follow(&block.next, block.end)?),
                Flow::End => State::Ended,
            };
        }
        self.caches.complete_last_store();
        if *clock >= deadline {
            self.caches.complete_stores();
        }
        Ok(())
    }
}
