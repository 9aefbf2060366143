//! Makes the copy of a function that the scheduler runs, with its registers in its frame.
//!
//! The segments are packed into *steps*: functions that take a continuation, run its segment, and return
//! the next continuation. A step has a bounded size, so that LLVM's time grows only with their number.

use std::ops::Range;

use cranelift_entity::{SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashMap;

use super::{
    frame::{Continuation, Frame},
    resumable::{Resumable, Resumables},
};
use crate::{
    ir::*,
    passes::optimisation::{dead_code, ssa},
};

/// A step takes no further segment once it has this many instructions.
const STEP_SIZE: usize = 2000;

/// A step takes a resume point, the address of a frame and the stack, and returns the first two.
pub const RESULTS: [Type; 2] = [Type::I32; 2];

/// The steps of a function, each with the first resume point that it serves.
pub fn build(all: &Resumables, own: &Resumable) -> Vec<(u32, Function)> {
    let (mut steps, mut first, mut size) = (Vec::new(), 0, 0);
    for (index, segment) in own.segments.all.iter().enumerate() {
        size += segment.iter().map(|&it| own.function.blocks[it].body.len() + 4).sum::<usize>();
        if size >= STEP_SIZE || index + 1 == own.segments.all.len() {
            steps.push((own.first_point + first as u32, step(all, own, first..index + 1)));
            (first, size) = (index + 1, 0);
        }
    }
    steps
}

fn step(all: &Resumables, own: &Resumable, segments: Range<usize>) -> Function {
    let name = format!("{}.step{}", own.function.name, own.first_point as usize + segments.start);
    let builder = Builder::new(Function { name, role: Role::Scheduled, ..Function::default() });
    builder.function_mut().signature.results = RESULTS.into();
    let parameters = builder.parameters([Type::I32, Type::I32, Type::pointer(Space::Local)]);
    // All lanes have the same continuation, which LLVM cannot know of a function's parameters.
    let [point, frame] = [0, 1].map(|it| parameters[it].in_first_of(builder.active_in_wave()));
    let mut copier = Copier {
        all,
        own,
        builder: &builder,
        frame: Frame(frame.pointer(Space::Local)),
        stack: parameters[2],
        results: RESULTS.map(|ty| builder.new_register(ty)),
        end: builder.new_block(),
        blocks: SecondaryMap::new(),
        registers: FxHashMap::default(),
        slots: FxHashMap::default(),
        values: FxHashMap::default(),
    };
    let segments = &own.segments.all[segments];
    segments.iter().flatten().for_each(|&it| copier.blocks[it] = builder.new_block().into());
    let target = |it: &Vec<Block>| (own.point(it[0]).into(), copier.blocks[it[0]].unwrap());
    builder.jump_by_range(point, &segments.iter().map(target).collect::<Vec<_>>());
    segments.iter().flatten().for_each(|&block| copier.copy_block(block));
    builder.switch_to(copier.end);
    builder.leave(Terminator::Return(copier.results.map(|it| builder.get(it).value).into()));

    let mut function = builder.finish();
    ssa::run(&mut function);
    dead_code::run(&mut function);
    function
}

struct Copier<'a> {
    all: &'a Resumables,
    own: &'a Resumable,
    builder: &'a Builder,
    frame: Frame<'a>,
    stack: Expr<'a>,
    /// The continuation to return, and the block that returns it.
    results: [Register; 2],
    end: Block,
    /// The copies so far.
    blocks: SecondaryMap<Block, PackedOption<Block>>,
    registers: FxHashMap<Register, Register>,
    slots: FxHashMap<Slot, Expr<'a>>,
    values: FxHashMap<Value, Expr<'a>>,
}

impl<'a> Copier<'a> {
    fn copy_block(&mut self, block: Block) {
        let (builder, own) = (self.builder, self.own);
        let BlockData { body, terminator } = &own.function.blocks[block];
        builder.switch_to(self.blocks[block].unwrap());
        if let Some(site) = own.site_before[block].expand().map(|it| &own.sites[&it]) {
            let types: Vec<_> = site.results.iter().map(|&it| own.function.registers[it]).collect();
            let results = own.callee_frame(self.frame, |it| self.get(it)).take(&types);
            site.results
                .iter()
                .zip(results)
                .for_each(|(&register, value)| self.set(register, value));
        }
        body.iter().for_each(|&value| self.copy_instruction(value));

        let mut terminator = terminator.clone();
        terminator.operands_mut().iter_mut().for_each(|it| *it = self.operand(*it).value);
        if let Some(site) = own.sites.get(&block) {
            return self.go_on_at(self.all.hand_over(own, site, self.frame, |it| self.get(it)));
        }
        match terminator {
            Terminator::Return(_) if own.function.kernel.is_some() => {
                builder.leave(Terminator::Exit)
            }
            Terminator::Return(results) => {
                self.frame.put(&results.into_iter().map(|it| builder.expr(it)).collect::<Vec<_>>());
                self.go_on_at(self.frame.link());
            }
            _ => {
                let last = builder.current_block();
                terminator.successors_mut().iter_mut().for_each(|to| *to = self.edge(block, *to));
                builder.switch_to(last);
                builder.leave(terminator);
            }
        }
    }

    /// The target for the copy of an edge. One that leads to another segment ends the step.
    fn edge(&self, from: Block, to: Block) -> Block {
        if self.own.segments.stay_in_segment(from, to) {
            return self.blocks[to].unwrap();
        }
        let exit = self.builder.new_block();
        self.builder.switch_to(exit);
        self.go_on_at(Continuation {
            point: self.builder.i32(self.own.point(to)),
            frame: self.frame,
        });
        exit
    }

    fn go_on_at(&self, Continuation { point, frame }: Continuation) {
        self.builder.set(self.results[0], point);
        self.builder.set(self.results[1], frame.0.address());
        self.builder.leave(Terminator::Jump(self.end));
    }

    fn copy_instruction(&mut self, value: Value) {
        let Instruction { op, operands, ty } = &self.own.function.values[value];
        let operands: Vec<_> = operands.iter().map(|&it| self.operand(it)).collect();
        let copy = match *op {
            Op::Set(register) => return self.set(register, operands[0]),
            Op::Materialise => return,
            Op::Get(register) => self.get(register),
            _ => self.builder.emit(op.clone(), &operands, *ty),
        };
        self.values.insert(value, copy);
    }

    fn operand(&mut self, value: Value) -> Expr<'a> {
        let (builder, function) = (self.builder, &self.own.function);
        let Instruction { op, ty, .. } = &function.values[value];
        match (op, &function.kernel) {
            (&Op::Parameter(index), Some(kernel)) => {
                let place = Layout::places(kernel.parameters.iter().copied()).nth(index as usize);
                let start = place.expect("the kernel has this parameter").start;
                builder.emit(Op::Query(Query::Arguments), &[], *ty).offset(start as i64)
            }
            (&Op::Parameter(index), None) => {
                self.frame.take_one(&function.signature.parameters, index as usize)
            }
            (&Op::Slot(slot), _) => {
                *self.slots.entry(slot).or_insert_with(|| builder.new_slot(function.slots[slot]))
            }
            _ if op.is_leaf() => builder.emit(op.clone(), &[], *ty),
            _ => self.values[&value],
        }
    }

    fn get(&self, register: Register) -> Expr<'a> {
        let ty = self.own.function.registers[register];
        match self.own.cells[register] {
            _ if register == self.own.locals.frame => self.frame.0,
            _ if register == self.own.locals.stack => self.stack,
            Some(offset) => self.frame.load(offset, ty),
            None => self.builder.get(self.registers[&register]),
        }
    }

    fn set(&mut self, register: Register, value: Expr<'a>) {
        let builder = self.builder;
        match self.own.cells[register] {
            Some(offset) => self.frame.store(offset, value),
            None => {
                let copy = self
                    .registers
                    .entry(register)
                    .or_insert_with(|| builder.new_register(value.ty));
                builder.set(*copy, value);
            }
        }
    }
}
