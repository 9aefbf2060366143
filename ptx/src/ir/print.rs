//! The IR's text form, for `carmine compile --emit ir` and for tests. Nothing parses it.

use std::fmt::{self, Display, Formatter, from_fn};

use super::*;
use crate::text::separated;

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "f32 subnormals: {}", if self.flushes_f32 { "flushed" } else { "kept" })?;
        for (id, layout) in &self.shared {
            writeln!(f, "{id}: {layout}")?;
        }
        self.functions.values().try_for_each(|function| Printer(self, function).function(f))
    }
}

impl Display for Layout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes align {}", self.size, self.alignment)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Printer<'a>(pub &'a Program, pub &'a Function);

impl Printer<'_> {
    fn function(self, f: &mut Formatter<'_>) -> fmt::Result {
        let Function { name, kernel, signature, slots, blocks, .. } = self.1;
        match kernel {
            Some(kernel) => writeln!(f, "\nkernel {name}({}) {{", separated(&kernel.parameters))?,
            None => {
                let [parameters, results] =
                    [&signature.parameters, &signature.results].map(separated);
                writeln!(f, "\nfunction {name}({parameters}) -> ({results}) {{")?;
            }
        }
        for (slot, layout) in slots {
            writeln!(f, "    {slot}: {layout}")?;
        }
        for block in Flow::new(self.1).order {
            writeln!(f, "{block}:")?;
            for &value in &blocks[block].body {
                writeln!(f, "    {}", self.instruction(value))?;
            }
            writeln!(f, "    {}", self.terminator(&blocks[block].terminator))?;
        }
        writeln!(f, "}}")
    }

    pub fn instruction(self, value: Value) -> impl Display {
        from_fn(move |f| {
            let Instruction { op, operands, ty } = &self.1.values[value];
            match op {
                Op::Call(_) | Op::Sync(_) => write!(f, "{value} = ")?,
                _ if *ty != Type::VOID => write!(f, "{value}: {ty} = ")?,
                _ => {}
            }
            self.op(op, f)?;
            if operands.is_empty() { Ok(()) } else { write!(f, " {}", self.operands(operands)) }
        })
    }

    fn op(self, op: &Op, f: &mut Formatter<'_>) -> fmt::Result {
        let either = |subnormals| if subnormals == Subnormals::Either { ".either" } else { "" };
        let access = |f: &mut Formatter<'_>, name, Access { kind, alignment }| match kind {
            AccessKind::Plain => write!(f, "{name}.align{alignment}"),
            _ => write!(f, "{name}.{kind}.align{alignment}"),
        };
        match *op {
            Op::Constant(bits) if bits < 1024 => write!(f, "{bits}"),
            Op::Constant(bits) => write!(f, "{bits:#x}"),
            Op::Parameter(index) => write!(f, "parameter{index}"),
            Op::Slot(slot) => write!(f, "{slot}"),
            Op::Shared(variable) => write!(f, "{variable}"),
            Op::Get(register) => write!(f, "get.{register}"),
            Op::Set(register) => write!(f, "set.{register}"),
            Op::Phi(ref blocks) => write!(f, "phi({})", separated(blocks)),
            Op::Integer(op) => write!(f, "{op}"),
            Op::Compare(comparison) => write!(f, "compare.{comparison}"),
            Op::Float(op, mode) => {
                write!(f, "float.{op}")?;
                if mode.rounding != Rounding::Nearest {
                    write!(f, ".{}", mode.rounding)?;
                }
                let contract = if mode.contract { ".contract" } else { "" };
                write!(f, "{}{contract}", either(mode.subnormals))
            }
            Op::FloatCompare(relations, subnormals) => {
                write!(f, "float.compare.{}{}", relations.name(), either(subnormals))
            }
            Op::Class(Classes(mask)) => write!(f, "float.class({mask:#x})"),
            Op::Cast(cast) => write!(f, "{cast}"),
            Op::Select => write!(f, "select"),
            Op::Vector => write!(f, "vector"),
            Op::Extract(index) => write!(f, "extract.{index}"),
            Op::PermuteBytes => write!(f, "permute_bytes"),
            Op::DotBytes(a, b) => write!(f, "dot_bytes.{a}{b}"),
            Op::DotHalves => write!(f, "dot_halves"),
            Op::Tile(Tile { factors, .. }) => write!(f, "tile.{factors}"),
            Op::RowDots(factors) => write!(f, "row_dots.{factors}"),
            Op::WaveMatrix(factor) => write!(f, "wave_matrix.{}", factor.name()),
            Op::Matrix(factors) => write!(f, "matrix.{factors}"),
            Op::ThreadVariable { number, bytes } => write!(f, "thread_variable {number}, {bytes}"),
            Op::IntersectBoxes => write!(f, "intersect_boxes"),
            Op::Import(address) => write!(f, "import {address:?}"),
            Op::Allocate(alignment) => write!(f, "allocate.align{alignment}"),
            Op::SaveStack => write!(f, "save_stack"),
            Op::RestoreStack => write!(f, "restore_stack"),
            Op::FrameEnd => write!(f, "frame_end"),
            Op::RaiseStack => write!(f, "raise_stack"),
            Op::Offset => write!(f, "offset"),
            Op::Load(how) => access(f, "load", how),
            Op::Store(how) => access(f, "store", how),
            Op::Atomic(op, ordering, scope, reach) => {
                let reach = if reach == Reach::DeviceMemory { ".device_memory" } else { "" };
                write!(f, "atomic.{op}.{ordering}.{scope}{reach}")
            }
            Op::Fence(ordering, scope) => write!(f, "fence.{ordering}.{scope}"),
            Op::SharedFence(ordering) => write!(f, "shared_fence.{ordering}"),
            Op::Copy(bytes) => write!(f, "copy.{bytes}"),
            Op::CommitCopies => write!(f, "commit_copies"),
            Op::AwaitCopies(Some(groups)) => write!(f, "await_copies.{groups}"),
            Op::AwaitCopies(None) => write!(f, "await_copies"),
            Op::Image(op, shape) => write!(f, "image.{op}.{shape}"),
            Op::Query(query) => write!(f, "{query}"),
            Op::ShuffleXor(bits) => write!(f, "shuffle_xor.{bits}"),
            Op::LoadMatrix { index, is_transposed } => {
                write!(f, "load_matrix.{index}{}", if is_transposed { ".transposed" } else { "" })
            }
            Op::WaveShuffle => write!(f, "wave_shuffle"),
            Op::Shuffle => write!(f, "shuffle"),
            Op::ShuffleQuad(lane) => write!(f, "shuffle_quad.{lane}"),
            Op::Ballot => write!(f, "ballot"),
            Op::WaveBallot => write!(f, "wave_ballot"),
            Op::ReadLane => write!(f, "read_lane"),
            Op::Barrier(scope) => write!(f, "barrier.{scope}"),
            Op::Materialise => write!(f, "materialise"),
            Op::Hide => write!(f, "hide"),
            Op::KeepRolled => write!(f, "keep_rolled"),
            Op::KeepOrder => write!(f, "keep_order"),
            Op::Reconverge => write!(f, "reconverge"),
            Op::Sleep => write!(f, "sleep"),
            Op::Yield => write!(f, "yield"),
            Op::Gather(group) => write!(f, "gather.{group}"),
            Op::Sync(op) => write!(f, "sync.{op}"),
            Op::Call(callee) => write!(f, "call {}", self.0.functions[callee].name),
            Op::Result(index) => write!(f, "result.{index}"),
        }
    }

    pub fn terminator(self, terminator: &Terminator) -> impl Display {
        from_fn(move |f| {
            let operands = self.operands(terminator.operands());
            let blocks = separated(terminator.successors());
            match terminator {
                Terminator::Jump(_) => write!(f, "jump {blocks}"),
                Terminator::Branch(..) => write!(f, "branch {operands}, {blocks}"),
                Terminator::Switch(..) => write!(f, "switch {operands}, {blocks}"),
                Terminator::Return(_) => write!(f, "return ({operands})"),
                Terminator::Exit => write!(f, "exit"),
                Terminator::Abort => write!(f, "abort"),
                Terminator::Unreachable => write!(f, "unreachable"),
            }
        })
    }

    fn operands(self, values: &[Value]) -> impl Display {
        separated(values.iter().map(move |&value| {
            let op = &self.1.values[value].op;
            from_fn(move |f| if op.is_leaf() { self.op(op, f) } else { write!(f, "{value}") })
        }))
    }
}
