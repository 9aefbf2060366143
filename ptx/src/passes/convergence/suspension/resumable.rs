//! Prepares a function to be suspended and resumed: finds its waits, its resume points and the layout
//! of its frame. Both of its copies are made from this form.

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use super::{
    checks::Check,
    frame::{self, Cells, Continuation, Frame},
    locals::{self, Locals, Stack},
    scheduler::Requests,
    segments::{self, Segments},
};
use crate::{
    ir::*,
    passes::{
        analyses::{
            events::{Events, Summaries},
            liveness,
            regions::Structure,
        },
        restructure,
    },
};

/// A wait, a call of a function that may wait, or a check on its own. It has been taken out of the end
/// of its block.
pub struct Site {
    pub op: Op,
    pub arguments: Vec<Register>,
    /// The member mask, if it is a constant.
    pub mask: Option<u64>,
    pub results: Vec<Register>,
    /// The block that reads the results.
    pub next: Block,
    pub check: Option<Check>,
}

pub struct Resumable {
    /// Out of SSA form, and with the block of each site jumping to its `next`.
    pub function: Function,
    pub sites: FxHashMap<Block, Site>,
    /// The block of the site whose results each block reads.
    pub site_before: SecondaryMap<Block, PackedOption<Block>>,
    pub segments: Segments,
    pub locals: Locals,
    pub cells: Cells,
    /// The registers with a cell that are live at each resume point.
    pub live: SecondaryMap<Block, Vec<Register>>,
    pub frame_bytes: u64,
    /// The number of the first resume point. The others follow it.
    pub first_point: u32,
}

/// The resumable functions of a program.
pub struct Resumables {
    pub functions: FxHashMap<FunctionId, Resumable>,
    pub requests: Requests,
}

impl Resumable {
    /// `suspends_in` says whether lockstep may end inside a callee.
    pub fn new(
        program: &Program,
        mut function: Function,
        checks: &FxHashMap<Value, Check>,
        summaries: &Summaries,
        stack: Stack,
        suspends_in: impl Fn(FunctionId) -> bool,
    ) -> Self {
        let is_site = |&it: &Value| {
            checks.contains_key(&it) || summaries.of(&function, it).has_any(Events::WAITS)
        };
        let chosen = set_of(function.instructions().map(|(value, _)| value).filter(is_site));
        let lasting = locals::lasting_slots(&function, |it| chosen.contains(it));
        restructure::leave_ssa(&mut function, |_| false);
        let builder = Builder::new(function);
        let locals = locals::move_to_frame(&builder, &lasting, stack);
        let mut function = builder.finish();
        segments::merge_all_back_edges(&mut function);
        restructure::leave_ssa(&mut function, |it| chosen.contains(it));

        let mut sites = FxHashMap::default();
        Builder::edit(&mut function, |builder| {
            for block in builder.blocks() {
                let body = builder.function().blocks[block].body.clone();
                if let Some(value) = body.into_iter().find(|&it| chosen.contains(it)) {
                    let check = checks.get(&value).copied();
                    sites
                        .insert(block, Site::cut(program, builder, (block, value), check, &locals));
                }
            }
        });

        let suspends = |site: &&Site| {
            site.check.is_some() || matches!(site.op, Op::Call(callee) if suspends_in(callee))
        };
        let entries = match function.kernel {
            Some(_) => sites.values().filter(suspends).map(|it| it.next).collect(),
            None => vec![Function::ENTRY],
        };
        let structure = Structure::new(&function);
        let segments =
            Segments::new(&function, &structure, entries, sites.values().map(|it| it.next));
        let mut site_before = SecondaryMap::new();
        sites.iter().for_each(|(&block, site)| site_before[site.next] = block.into());
        let mut this = Self {
            function,
            sites,
            site_before,
            segments,
            frame_bytes: locals.slots_end.next_multiple_of(4),
            locals,
            cells: Cells::new(),
            live: SecondaryMap::new(),
            first_point: 0,
        };
        this.lay_out_frame(&structure, stack);
        this
    }

    fn lay_out_frame(&mut self, structure: &Structure, stack: Stack) {
        let mut ranges = Vec::new();
        liveness::for_each_register(
            &self.function,
            &structure.flow,
            |register, set_in, live_in| {
                // A site's results are never set here, so they seem to be live from the entry on.
                if set_in.is_empty() {
                    return;
                }
                let mut has_cell = false;
                for &point in live_in.iter().filter(|&&it| self.segments.starting_at[it].is_some())
                {
                    self.live[point].push(register);
                    has_cell = true;
                }
                let positions =
                    set_in.iter().chain(live_in).map(|&it| structure.order.position[it]);
                let range = positions.clone().min().zip(positions.max()).filter(|_| has_cell);
                ranges.extend(range.map(|(first, last)| (register, first..=last)));
            },
        );
        self.cells = frame::assign_cells(&self.function, ranges, &mut self.frame_bytes);
        self.frame_bytes = self.frame_bytes.next_multiple_of(stack.alignment.into());
        self.function.values[self.locals.size].op = Op::Constant(self.frame_bytes);
    }

    /// The number of the resume point at this block.
    pub fn point(&self, block: Block) -> u32 {
        self.first_point + self.segments.starting_at[block].expect("a segment starts here")
    }

    /// The sites that the scheduler may come to.
    pub fn scheduled_sites(&self) -> impl Iterator<Item = &Site> {
        self.segments.all.iter().flatten().filter_map(|block| self.sites.get(block))
    }

    pub fn callees(&self) -> impl Iterator<Item = FunctionId> {
        self.sites.values().filter_map(Site::callee)
    }

    /// The frame of a callee, given this function's own and a way to read its registers.
    pub fn callee_frame<'a>(
        &self,
        own: Frame<'a>,
        get: impl Fn(Register) -> Expr<'a>,
    ) -> Frame<'a> {
        Frame(match self.locals.grown_size {
            Some(size) => own.0.index(get(size)),
            None => own.0.offset(self.frame_bytes as i64),
        })
    }
}

impl Site {
    fn cut(
        program: &Program,
        builder: &Builder,
        place: (Block, Value),
        check: Option<Check>,
        locals: &Locals,
    ) -> Self {
        let instruction = builder.instruction(place.1);
        let signature = program.callee(&instruction.op).map(|it| it.signature.clone());
        let Signature { parameters, results } = signature.unwrap_or_default();
        let [arguments, results]: [Vec<_>; 2] = [parameters, results]
            .map(|types| types.iter().map(|&ty| builder.new_register(ty)).collect());
        let mask = match instruction.as_sync() {
            Some((_, mask)) => builder.function().constant(builder.function().without_casts(mask)),
            None => Some(u32::MAX.into()),
        };
        let next = restructure::split_at(builder, place, &arguments, &results);
        builder.enter(next);
        // The results are found through this register, so it must stay live.
        locals.grown_size.into_iter().for_each(|it| _ = builder.get(it));
        Self { op: instruction.op, arguments, mask, results, next, check }
    }

    pub fn callee(&self) -> Option<FunctionId> {
        if let Op::Call(callee) = self.op { Some(callee) } else { None }
    }
}

impl Resumables {
    /// Leaves the rest of a site to the scheduler, and returns where that takes the thread over.
    pub fn hand_over<'a>(
        &self,
        caller: &Resumable,
        site: &Site,
        frame: Frame<'a>,
        get: impl Fn(Register) -> Expr<'a> + Copy,
    ) -> Continuation<'a> {
        let builder = frame.0.builder;
        let after = Continuation { point: builder.i32(caller.point(site.next)), frame };
        let point = match site.op {
            Op::Reconverge => return after,
            Op::Call(callee) => self.functions[&callee].first_point,
            ref request => self.requests.number(request),
        };
        let frame = caller.callee_frame(frame, get);
        frame.set_link(after);
        frame.put(&site.arguments.iter().map(|&it| get(it)).collect::<Vec<_>>());
        Continuation { point: builder.i32(point), frame }
    }
}
