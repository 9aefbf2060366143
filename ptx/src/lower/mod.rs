//! Lowering: from the parser's syntax tree to the IR.
//!
//! Only the functions that the kernels reach are lowered, so an instruction that cannot be
//! translated stops only the kernels that need it. `dispatch.rs` says which file lowers each
//! opcode.

mod approximate;
mod async_copy;
mod atomic;
mod barrier;
mod bits;
mod call;
mod compare;
mod control;
mod convert;
mod counted_barrier;
mod dispatch;
mod float;
mod function;
mod helper;
mod indirect_call;
mod integer;
mod matrix;
mod mbarrier;
mod memory;
mod minifloat;
mod native;
mod rounding;
mod runtime;
mod site;
mod special;
mod stack;
mod sync;
mod texture;
mod variables;
mod video;
mod warp;

use std::cell::{Cell, OnceCell, RefCell};

use ptx_parser::{Diagnostic, Span, tree};
use rustc_hash::{FxHashMap, FxHashSet};

pub use self::{
    call::{UNDEFINED, has_undefined_symbols},
    matrix::portable_tile,
    rounding::{narrow, widen},
    runtime::{abort, guard},
    special::{block_threads, thread_in_block},
};
use crate::{
    Target,
    ir::{Builder, Function, FunctionId, Program},
};

/// sm_70, the first architecture in which each lane makes progress on its own.
const VOLTA: u32 = 70;

pub fn lower(
    module: &tree::Module,
    kernels: &[tree::FunctionId],
    target: Target,
    variant: abi::Variant,
) -> Result<Program, Vec<Diagnostic>> {
    crate::summary::check_address_size(module).map_err(|refusal| vec![refusal])?;
    let new_unit = || Unit {
        module,
        target: target.clone(),
        is_grid_slice: variant.piece,
        program: RefCell::default(),
        functions: RefCell::default(),
        pending: RefCell::default(),
        helpers: RefCell::default(),
        variables: variables::Variables::default(),
        candidates: OnceCell::new(),
        barriers: barrier::Barriers::default(),
        can_fail: Cell::new(false),
        keeps_to_one_compute_unit: Cell::new(false),
        refusals: RefCell::default(),
    };
    let mut unit = new_unit();
    unit.lower_reachable(kernels);
    // A barrier with a thread count depends on what the rest of the program does, which is known now.
    if unit.barriers.any_is_counted() {
        unit = Unit { barriers: unit.barriers, can_fail: unit.can_fail, ..new_unit() };
        unit.lower_reachable(kernels);
        counted_barrier::prepare_kernels(&unit);
    }
    unit.check_slab(kernels);
    let mut refusals: Vec<_> = unit.refusals.take().into_values().collect();
    refusals.sort_by(|a, b| (a.span, &a.message).cmp(&(b.span, &b.message)));
    if !refusals.is_empty() {
        return Err(refusals);
    }

    unit.define_sync_bodies();
    let can_fail = unit.can_fail.get();
    if variant.guarded || can_fail {
        unit.start_kernels_with(guard);
    }
    let lanes_are_independent = unit.lanes_are_independent();
    let (program, max_threads) = (unit.program.take(), variant.max_threads);
    Ok(Program {
        target: if unit.keeps_to_one_compute_unit.get() { target.in_cu_mode() } else { target },
        max_threads,
        can_fail,
        lanes_are_independent,
        is_cautious: variant.far,
        ..program
    })
}

/// What the functions of one program share while they are lowered.
struct Unit<'a> {
    module: &'a tree::Module,
    target: Target,
    is_grid_slice: bool,
    program: RefCell<Program>,
    functions: RefCell<FxHashMap<tree::FunctionId, FunctionId>>,
    pending: RefCell<Vec<(tree::FunctionId, FunctionId)>>,
    helpers: RefCell<FxHashMap<String, FunctionId>>,
    variables: variables::Variables,
    /// The functions that an indirect call can reach.
    candidates: OnceCell<indirect_call::Candidates>,
    barriers: barrier::Barriers,
    can_fail: Cell<bool>,
    keeps_to_one_compute_unit: Cell<bool>,
    /// The first refusal with each message.
    refusals: RefCell<FxHashMap<String, Diagnostic>>,
}

impl Unit<'_> {
    fn lanes_are_independent(&self) -> bool {
        self.module.architecture >= VOLTA
    }

    fn lower_reachable(&self, kernels: &[tree::FunctionId]) {
        for &kernel in kernels {
            self.reach(kernel);
        }
        let mut names = FxHashSet::default();
        while let Some((source, id)) = self.next_pending() {
            let source = &self.module.functions[source];
            let mut function = function::lower(self, source);
            // Linked units may have private functions of one name.
            if !names.insert((&source.name, source.is_kernel)) {
                function.name += &format!(".{}", id.as_u32());
            }
            self.program.borrow_mut().functions[id] = function;
        }
    }

    /// Adds a function to the program, to be lowered later, unless it is already there.
    fn reach(&self, source: tree::FunctionId) -> FunctionId {
        *self.functions.borrow_mut().entry(source).or_insert_with(|| {
            let id = self.program.borrow_mut().functions.push(Function::default());
            self.pending.borrow_mut().push((source, id));
            id
        })
    }

    fn next_pending(&self) -> Option<(tree::FunctionId, FunctionId)> {
        self.pending.borrow_mut().pop()
    }

    fn start_kernels_with(&self, code: impl Fn(&Builder)) {
        for &id in self.functions.borrow().values() {
            let mut function = std::mem::take(&mut self.program.borrow_mut().functions[id]);
            if function.kernel.is_some() {
                Builder::edit(&mut function, |builder| builder.prepend(|| code(builder)));
            }
            self.program.borrow_mut().functions[id] = function;
        }
    }

    /// Keeps only the first refusal with each message, because a kernel may hold the same
    /// instruction a thousand times.
    fn report(&self, refusal: Diagnostic) {
        self.refusals.borrow_mut().entry(refusal.message.clone()).or_insert(refusal);
    }

    fn refuse(&self, span: Span, what: impl std::fmt::Display) {
        self.report(Diagnostic::new(span, format!("Carmine cannot translate {what}")));
    }
}
