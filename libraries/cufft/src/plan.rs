//! What a handle holds.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicI32, Ordering},
    },
};

use kernels::{Allocation, Context, Queue, Type};
use math_types::*;
use parking_lot::Mutex;

use crate::{
    Error, Result, ends::Execution, problem::Problem, schedule::Schedule, tables::Tables, valid,
};

/// A handle is an `int`. None is used twice, and none is zero.
static LAST_HANDLE: AtomicI32 = AtomicI32::new(0);
static PLANS: Mutex<BTreeMap<i32, Arc<Mutex<Plan>>>> = Mutex::new(BTreeMap::new());

#[derive(Default)]
pub struct Plan {
    pub stream: usize,
    /// Whether the program will give the work area.
    pub is_work_given: bool,
    /// The address of the work area, or zero if there is none yet.
    work: u64,
    own_work: Option<Allocation>,
    made: Option<Made>,
}

struct Made {
    context: Context,
    types: [Type; 2],
    /// The schedule for a transform out of place, and the one for a transform in place.
    schedules: [Schedule; 2],
    tables: Tables,
}

fn no_plan(what: &str) -> Error {
    Error::given(CUFFT_INVALID_PLAN.0, what)
}

/// The size of the work area, which is what the transform needs out of place. In place it needs more only if the two
/// layouts differ, and then it takes its memory from the library's pool.
pub fn work_bytes(problem: &Problem) -> u64 {
    Schedule::new(problem, false).work_bytes
}

impl Plan {
    pub fn into_handle(self) -> i32 {
        let handle = LAST_HANDLE.fetch_add(1, Ordering::Relaxed) + 1;
        PLANS.lock().insert(handle, Arc::new(Mutex::new(self)));
        handle
    }

    pub fn with<T>(handle: i32, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let plan = PLANS.lock().get(&handle).cloned().ok_or_else(|| no_plan("an unknown plan"))?;
        work(&mut plan.lock())
    }

    pub fn destroy(handle: i32) -> Result {
        let plan = PLANS.lock().remove(&handle);
        plan.map(drop).ok_or_else(|| no_plan("an unknown plan"))
    }

    /// Schedules the passes, computes their tables, and returns the size of the work area.
    pub fn make(&mut self, problem: &Problem) -> Result<u64> {
        if self.made.is_some() {
            return Err(no_plan("a plan that has been made already"));
        }
        let context = Error::context()?;
        let schedules = [false, true].map(|is_in_place| Schedule::new(problem, is_in_place));
        let tables = schedules.iter().flat_map(|it| &it.passes).flat_map(|it| it.tables());
        let tables = Tables::new(context, schedules[0].ty, tables)?;
        let bytes = schedules[0].work_bytes;
        if bytes > 0 && !self.is_work_given {
            self.work = self.own_work.insert(Allocation::new(context, bytes)?).address();
        }
        self.made = Some(Made { context, types: problem.types, schedules, tables });
        Ok(bytes)
    }

    fn made(&self) -> Result<&Made> {
        self.made.as_ref().ok_or_else(|| no_plan("a plan that has not been made"))
    }

    pub fn work_bytes(&self) -> Result<u64> {
        Ok(self.made()?.schedules[0].work_bytes)
    }

    pub fn set_work(&mut self, address: u64) {
        (self.work, self.own_work) = (address, None);
    }

    /// `types` are those that the entry point takes, if it names any.
    pub fn run(
        &self,
        types: Option<[Type; 2]>,
        [input, output]: [u64; 2],
        direction: i32,
    ) -> Result {
        let made = self.made()?;
        valid(types.is_none_or(|it| it == made.types), "a plan for other types")?;
        let is_inverse = match made.types.map(Type::is_complex) {
            [true, true] => {
                valid(matches!(direction, -1 | 1), "an unknown direction")?;
                direction == 1
            }
            [from_complex, _] => from_complex,
        };
        for address in [input, output] {
            Error::check_address(address, made.types[0].real().bytes())?;
        }
        if self.work == 0 && self.work_bytes()? > 0 {
            return Err(Error::given(CUFFT_NO_WORKSPACE.0, "no work area"));
        }
        let schedule = &made.schedules[usize::from(input == output)];
        // SAFETY: the passes access only the two arrays, in the layouts that the program has described.
        let queue = unsafe {
            Queue::new(made.context, self.stream as _, Some((self.work, self.work_bytes()?)))
        }?;
        let work =
            (schedule.work_bytes > 0).then(|| queue.scratch(schedule.work_bytes)).transpose()?;
        let addresses = [input, output, work.as_ref().map_or(0, |it| it.address())];
        let execution = Execution { addresses, is_inverse, tables: &made.tables };
        Ok(schedule.passes.iter().try_for_each(|pass| pass.launch(&queue, &execution))?)
    }
}
