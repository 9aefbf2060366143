//! How a launch runs a graph: which stream each node goes on, and what it waits for there.
//!
//! Independent branches go on lanes, which are streams with hardware queues of their own. The first lane is the
//! launch's stream. A plan is a snapshot, so an update of the graph does not reach the launches before it.

use std::sync::Arc;

use cuda_types::*;
use rustc_hash::FxHashMap;

use super::{Graph, chain::Chain, conditional::Condition};
use crate::{
    base::Result,
    execution::{Command, Queue},
    memory::CheckedTransfer,
};

/// As many as CUDA has connections to a device. Further branches share them.
const MAX_LANES: usize = 8;

/// For each lane, the number of its last node that a point in the graph comes after. Numbers start at 1.
type Clock = [usize; MAX_LANES];

pub struct Plan {
    steps: Vec<Step>,
    lanes: usize,
}

struct Step {
    action: Action,
    lane: usize,
    /// The numbers of the steps on other lanes that it waits for.
    waits: Vec<usize>,
    /// Its own number, if a step on another lane waits for it.
    awaited_as: Option<usize>,
}

enum Action {
    Command(Command),
    Kernels(Chain),
    /// A transfer in a conditional's body. The program may free its memory before the body runs.
    Transfer(CheckedTransfer),
    Child(Plan),
    Choice(Arc<Choice>),
}

struct Choice {
    condition: Arc<Condition>,
    kind: CUgraphConditionalNodeType,
    bodies: Vec<Plan>,
}

impl Plan {
    /// `is_body` tells a graph inside a conditional node.
    pub fn new(graph: &Graph, is_body: bool) -> Result<Self> {
        let topology = graph.topology.lock();
        let (mut steps, mut lanes) = (Vec::<Step>::new(), [Clock::default(); MAX_LANES]);
        let mut placed = FxHashMap::<u32, (usize, Clock)>::default();
        for (node, number) in
            topology.in_order().ok_or(CUDA_ERROR_INVALID_VALUE)?.into_iter().zip(1..)
        {
            let sources = Vec::from_iter(topology.sources(node.id).map(|it| placed[&it.0]));
            let after = sources.iter().fold(Clock::default(), |all, it| later(all, it.1));
            // A lane costs nothing if all that it has is among the node's ancestors.
            let free = (0..MAX_LANES).find(|&it| after[it] == lanes[it][it]);
            let lane = free.or((0..MAX_LANES).min_by_key(|&it| lanes[it][it])).unwrap_or(0);
            let awaited =
                sources.iter().filter(|(other, clock)| lanes[lane][*other] < clock[*other]);
            let waits = Vec::from_iter(awaited.map(|(other, clock)| clock[*other]));
            waits.iter().for_each(|&it| steps[it - 1].awaited_as = Some(it));
            lanes[lane] = later(lanes[lane], after);
            lanes[lane][lane] = number;
            placed.insert(node.id, (lane, lanes[lane]));
            let command = if node.is_enabled() { node.command() } else { Command::Empty };
            steps.push(Step {
                action: Action::new(command, is_body)?,
                lane,
                waits,
                awaited_as: None,
            });
        }
        steps.dedup_by(|next, last| last.absorb(next));
        Ok(Self { lanes: steps.iter().map(|it| it.lane + 1).max().unwrap_or(1), steps })
    }

    pub fn run(&self, queue: &Queue) -> Result {
        let others = queue.lanes(self.lanes - 1)?;
        others.iter().try_for_each(|lane| lane.hip()?.follow(queue.hip()?))?;
        let mut events = FxHashMap::default();
        let ran = self.steps.iter().try_for_each(|step| {
            let lane = step.lane.checked_sub(1).map_or(queue, |it| &others[it]);
            step.waits.iter().try_for_each(|it| lane.hip()?.wait(&events[it]))?;
            step.action.run(lane)?;
            step.awaited_as.into_iter().try_for_each(|it| {
                lane.hip()?.record_new_event().map(|event| _ = events.insert(it, event))
            })
        });
        ran.and(others.iter().try_for_each(|lane| queue.hip()?.follow(lane.hip()?)))
    }
}

impl Step {
    /// Appends the next step's kernels to this one's, if both are on one lane and no other lane has to wait or be
    /// waited for between them. Gives whether it has.
    fn absorb(&mut self, next: &mut Self) -> bool {
        let (Action::Kernels(chain), Action::Kernels(more)) = (&mut self.action, &mut next.action)
        else {
            return false;
        };
        let is_joined = self.lane == next.lane
            && self.awaited_as.is_none()
            && next.waits.is_empty()
            && chain.append(more);
        if is_joined {
            self.awaited_as = next.awaited_as;
        }
        is_joined
    }
}

fn later(one: Clock, other: Clock) -> Clock {
    std::array::from_fn(|lane| one[lane].max(other[lane]))
}

impl Action {
    fn new(command: Command, is_body: bool) -> Result<Self> {
        Ok(match command {
            Command::Child(child) => Self::Child(Plan::new(&child, is_body)?),
            Command::Conditional(it) => {
                let bodies =
                    it.bodies.iter().map(|body| Plan::new(body, true)).collect::<Result<_>>()?;
                Self::Choice(Arc::new(Choice { condition: it.condition, kind: it.kind, bodies }))
            }
            Command::Transfer(transfer) if is_body => Self::Transfer(transfer.checked()?),
            Command::Kernel(launch, call) if !is_body && launch.is_plain(call.function()) => {
                Self::Kernels(Chain::new(launch, call))
            }
            Command::Empty | Command::Kernel(..) | Command::Lost(_) => Self::Command(command),
            _ if is_body => return Err(CUDA_ERROR_INVALID_VALUE.into()),
            _ => Self::Command(command),
        })
    }

    fn run(&self, queue: &Queue) -> Result {
        match self {
            Self::Command(Command::Transfer(transfer)) => match transfer.checked()? {
                // A graph reads and writes pageable memory when its turn has come, and its launch does not wait.
                checked if checked.must_be_awaited(false) => {
                    queue.delegate(move |queue| checked.run(queue.hip()?))
                }
                checked => checked.run(queue.hip()?),
            },
            Self::Command(command) => queue.run(command),
            Self::Kernels(chain) => chain.run(queue),
            Self::Transfer(checked) => {
                checked.run(queue.hip()?)?;
                if checked.must_be_awaited(false) { queue.finish() } else { Ok(()) }
            }
            Self::Child(plan) => plan.run(queue),
            Self::Choice(choice) => {
                let choice = Arc::clone(choice);
                queue.delegate(move |queue| choice.run(queue))
            }
        }
    }
}

impl Choice {
    /// Runs on a deputy, after the kernels that set the value.
    fn run(&self, queue: &Queue) -> Result {
        let chosen = match self.kind {
            CU_GRAPH_COND_TYPE_IF => usize::from(self.condition.value() == 0),
            CU_GRAPH_COND_TYPE_SWITCH => self.condition.value() as usize,
            _ => {
                while self.condition.value() != 0 {
                    self.bodies[0].run(queue).and(queue.finish())?;
                }
                return Ok(());
            }
        };
        self.bodies.get(chosen).map_or(Ok(()), |body| body.run(queue))
    }
}

impl Queue {
    fn lanes(&self, count: usize) -> Result<Vec<Self>> {
        let mut lanes = self.stream.lanes.lock();
        while lanes.len() < count {
            lanes.push(self.stream.helper()?);
        }
        Ok(lanes[..count].iter().cloned().map(Self::of).collect())
    }
}
