//! Writes each operation of the IR as LLVM instructions and intrinsics. The simple operations are
//! here, and the others are in the file of their family.

use std::fmt::{self, Arguments, Display, Formatter, from_fn};

use self::memory::{AWAIT_WRITE_BACK, memory};
use super::{
    assembly::{HIDE, MATERIALISE},
    module::Module,
    syntax,
};
use crate::{ir::*, text::separated};

const KEEP_ORDER: &str = "call void @llvm.amdgcn.sched.barrier(i32 0)";

pub struct Emitter<'a, 'f> {
    module: &'a Module<'a>,
    function: &'a Function,
    out: &'a mut Formatter<'f>,
    status: fmt::Result,
    temporaries: u32,
}

/// Writes an intermediate LLVM instruction, and returns the name of its result.
macro_rules! step {
    ($emitter:expr, $($format:tt)*) => {{
        let text = format!($($format)*);
        $emitter.temporary(format_args!("{text}"))
    }};
}

mod arithmetic;
mod lanes;
mod memory;
mod queries;
mod stack;

impl<'a, 'f> Emitter<'a, 'f> {
    pub fn new(module: &'a Module, function: &'a Function, out: &'a mut Formatter<'f>) -> Self {
        Self { module, function, out, status: Ok(()), temporaries: 0 }
    }

    pub fn finish(self) -> fmt::Result {
        self.status
    }

    pub fn line(&mut self, text: Arguments) {
        self.status = self.status.and_then(|()| writeln!(self.out, "{text}"));
    }

    pub fn temporary(&mut self, text: Arguments) -> String {
        self.temporaries += 1;
        let name = format!("%t{}", self.temporaries);
        self.line(format_args!("{name} = {text}"));
        name
    }

    pub fn instruction(&mut self, value: Value) {
        let instruction = &self.function.values[value];
        let text = self.operation(instruction);
        let has_result = match self.module.program.callee(&instruction.op) {
            Some(callee) => !callee.signature.results.is_empty(),
            None => instruction.ty != Type::VOID,
        };
        match has_result {
            true => self.line(format_args!("%{value} = {text}")),
            false => self.line(format_args!("{text}")),
        }
    }

    fn callee(&self, instruction: &Instruction) -> &'a Function {
        self.module.program.callee(&instruction.op).expect("the verifier has checked this")
    }

    /// Writes all of an operation's LLVM instructions but the last, and returns the text of the
    /// last.
    fn operation(&mut self, instruction: &'a Instruction) -> String {
        let function = self.function;
        let it = Operands { function, instruction };
        let ty = it.ty();
        match instruction.op {
            Op::Phi(ref blocks) => {
                let edges = blocks.iter().enumerate().map(|(index, block)| {
                    from_fn(move |f| write!(f, "[{}, %{block}]", it.value(index)))
                });
                format!("phi {ty} {}", separated(edges))
            }
            Op::Integer(op) => integer(op, it),
            Op::Compare(comparison) => {
                format!("icmp {comparison} {}, {}", it.typed(0), it.value(1))
            }
            Op::Float(op, mode) => self.float(op, mode, it),
            Op::FloatCompare(relations, _) => {
                format!("fcmp {} {}, {}", relations.name(), it.typed(0), it.value(1))
            }
            Op::Class(Classes(mask)) => it.call_with("is.fpclass", format_args!("i32 {mask}")),
            Op::Cast(cast) => convert(cast, it),
            Op::Select => format!("select {}", it.all()),
            Op::Vector => {
                let last = instruction.operands.len() - 1;
                let insert = |vector: &str, index| {
                    format!("insertelement {ty} {vector}, {}, i32 {index}", it.typed(index))
                };
                let start = (0..last).fold("poison".to_owned(), |vector, index| {
                    step!(self, "{}", insert(&vector, index))
                });
                insert(&start, last)
            }
            Op::Extract(index) => format!("extractelement {}, i32 {index}", it.typed(0)),
            Op::PermuteBytes => {
                format!(
                    "call i32 @llvm.amdgcn.perm({}, {}, {})",
                    it.typed(1),
                    it.typed(0),
                    it.typed(2)
                )
            }
            Op::DotBytes(a, b) => self.dot_bytes([a, b], it),
            Op::DotHalves => it.call_with("amdgcn.fdot2", "i1 false"),
            Op::Matrix(factors) => self.matrix(factors, it),
            Op::RowDots(factors) => self.row_dots(factors, it),
            Op::WaveMatrix(factor) => self.wave_matrix(factor, it),
            Op::IntersectBoxes => intersect_boxes(it),
            Op::Tile(_)
            | Op::ThreadVariable { .. }
            | Op::LoadMatrix { .. }
            | Op::Copy(_)
            | Op::CommitCopies
            | Op::AwaitCopies(_)
            | Op::Yield
            | Op::Gather(_)
            | Op::Allocate(_)
            | Op::SaveStack
            | Op::RestoreStack => {
                unreachable!("a pass has spelled these out")
            }

            Op::Import(address) => {
                format!(
                    "load {ty}, ptr addrspace(4) @{}, !invariant.load !{{}}",
                    syntax::import_name(address)
                )
            }
            Op::FrameEnd => self.frame_end(),
            Op::RaiseStack => self.raise_stack(it),
            Op::Offset => format!("getelementptr i8, {}", it.all()),
            Op::Load(access) => memory("load", access, format_args!("{ty}, {}", it.typed(0))),
            Op::Store(mut access) => {
                if let AccessKind::Atomic(ordering, scope) = &mut access.kind {
                    *ordering = self.release_first(*ordering, *scope);
                }
                memory("store", access, format_args!("{}, {}", it.typed(1), it.typed(0)))
            }
            Op::Atomic(op, ordering, scope, reach) => self.atomic(op, ordering, scope, reach, it),
            Op::Fence(ordering, scope) => {
                let fence =
                    format!("fence {} {}", syntax::scope(scope), syntax::ordering(ordering));
                if !self.writes_back(ordering, scope) {
                    return fence;
                }
                self.line(format_args!("{fence}"));
                AWAIT_WRITE_BACK.into()
            }
            Op::SharedFence(ordering) => {
                let (scope, ordering) = (syntax::scope(Scope::Block), syntax::ordering(ordering));
                format!(
                    r#"fence {scope} {ordering}, !mmra !{{!"amdgpu-synchronize-as", !"local"}}"#
                )
            }
            Op::Image(op, shape) => self.image(op, shape, it),

            Op::Query(query) => self.query(query, it),
            Op::Shuffle => self.shuffle(it),
            Op::WaveShuffle => self.permute(it, it.value(1)),
            Op::ShuffleQuad(lane) => lanes::within_quad(it, |_| lane),
            Op::ShuffleXor(bits) => self.shuffle_xor(bits, it),
            Op::Ballot => self.ballot(it.typed(0)),
            Op::WaveBallot => it.call("amdgcn.ballot"),
            Op::ReadLane => it.call("amdgcn.readlane"),
            Op::Barrier(Scope::Warp) | Op::Reconverge => it.call("amdgcn.wave.barrier"),
            Op::Barrier(_) => {
                // Without a scheduling barrier, LLVM's scheduler would delay arithmetic until after
                // the barrier and spill its operands meanwhile. Smaller regions also take it much
                // less time.
                self.line(format_args!("{KEEP_ORDER}"));
                it.call("amdgcn.s.barrier")
            }
            Op::KeepOrder => KEEP_ORDER.into(),
            Op::KeepRolled => "call void @llvm.sideeffect() noduplicate".into(),
            Op::Hide => {
                format!(
                    "call i32 {HIDE}({}) convergent memory(inaccessiblemem: write)",
                    it.typed(0)
                )
            }
            Op::Materialise => {
                let bits = step!(self, "bitcast {} to i{}", it.typed(0), it.source().total_bits());
                let operand = format!("i{} {bits}", it.source().total_bits());
                format!("call void {MATERIALISE}({operand}) memory(inaccessiblemem: write)")
            }
            Op::Sleep => "call void @llvm.amdgcn.s.sleep(i32 1)".into(),

            Op::Call(_) | Op::Sync(_) => {
                if let Op::Sync(_) = instruction.op {
                    self.involve_all_lanes();
                }
                let callee = self.callee(instruction);
                let (results, name) =
                    (syntax::results(&callee.signature), syntax::function_name(callee));
                format!("call {results} {name}({})", it.all())
            }
            Op::Result(index) => {
                let callee = self.callee(&function.values[instruction.operands[0]]);
                let results = syntax::results(&callee.signature);
                format!("extractvalue {results} {}, {index}", it.value(0))
            }
            Op::Constant(_)
            | Op::Parameter(_)
            | Op::Slot(_)
            | Op::Shared(_)
            | Op::Get(_)
            | Op::Set(_) => {
                unreachable!("blocks hold no leaves, and a pass has removed the registers")
            }
        }
    }
}

fn by_sign(sign: Sign, signed: &'static str, unsigned: &'static str) -> &'static str {
    if sign == Sign::Signed { signed } else { unsigned }
}

fn integer(op: IntegerOp, it: Operands) -> String {
    let binary = |name: &str| format!("{name} {}, {}", it.typed(0), it.value(1));
    match op {
        IntegerOp::Add => binary("add"),
        IntegerOp::Sub => binary("sub"),
        IntegerOp::Mul => binary("mul"),
        IntegerOp::Div(sign) => binary(by_sign(sign, "sdiv", "udiv")),
        IntegerOp::Rem(sign) => binary(by_sign(sign, "srem", "urem")),
        IntegerOp::And => binary("and"),
        IntegerOp::Or => binary("or"),
        IntegerOp::Xor => binary("xor"),
        IntegerOp::Shl => binary("shl"),
        IntegerOp::Shr(sign) => binary(by_sign(sign, "ashr", "lshr")),
        IntegerOp::Min(sign) => it.call(format_args!("{sign}min")),
        IntegerOp::Max(sign) => it.call(format_args!("{sign}max")),
        IntegerOp::SaturatingAdd(sign) => it.call(format_args!("{sign}add.sat")),
        IntegerOp::SaturatingSub(sign) => it.call(format_args!("{sign}sub.sat")),
        IntegerOp::FunnelLeft => it.call("fshl"),
        IntegerOp::FunnelRight => it.call("fshr"),
        IntegerOp::CountOnes => it.call("ctpop"),
        IntegerOp::LeadingZeros => it.call_with("ctlz", "i1 false"),
        IntegerOp::TrailingZeros => it.call_with("cttz", "i1 false"),
        IntegerOp::ReverseBits => it.call("bitreverse"),
    }
}

/// The descriptor starts at address zero and covers all memory, so that each lane can be in another tree.
fn intersect_boxes(it: Operands) -> String {
    let (sorts, last_node, kind) = (1 << 63, ((1 << 42) - 1) << 64, 8 << 124);
    let descriptor: u128 = u128::from(abi::native::BOX_GROWTH) << 55 | sorts | last_node | kind;
    let words = (0..4).map(|word| format!("i32 {}", (descriptor >> (32 * word)) as i32));
    it.call_with("amdgcn.image.bvh.intersect.ray", format_args!("<4 x i32> <{}>", separated(words)))
}

fn convert(cast: Cast, it: Operands) -> String {
    it.cast(match cast {
        Cast::ToInteger(sign) => return it.call(format_args!("fpto{sign}i.sat")),
        Cast::Truncate => "trunc",
        Cast::Extend(sign) => by_sign(sign, "sext", "zext"),
        Cast::Reinterpret => "bitcast",
        Cast::ToFloat(sign) => by_sign(sign, "sitofp", "uitofp"),
        Cast::ToAddress => "ptrtoint",
        Cast::ToPointer => "inttoptr",
        Cast::ToSpace => "addrspacecast",
    })
}

/// An instruction's type and operands, as LLVM spells them.
#[derive(Clone, Copy)]
struct Operands<'a> {
    function: &'a Function,
    instruction: &'a Instruction,
}

impl Operands<'_> {
    fn ty(self) -> impl Display + Copy {
        syntax::ty(self.instruction.ty)
    }

    /// The type of the first operand.
    fn source(self) -> Type {
        self.function.ty(self.instruction.operands[0])
    }

    fn value(self, index: usize) -> impl Display {
        syntax::value(self.function, self.instruction.operands[index])
    }

    fn typed(self, index: usize) -> impl Display {
        syntax::typed(self.function, self.instruction.operands[index])
    }

    fn all(self) -> impl Display {
        separated((0..self.instruction.operands.len()).map(move |index| self.typed(index)))
    }

    fn cast(self, name: &str) -> String {
        format!("{name} {} to {}", self.typed(0), self.ty())
    }

    /// LLVM's parser declares an intrinsic, and mangles its name, from the types of the call.
    fn call(self, intrinsic: impl Display) -> String {
        format!("call {} @llvm.{intrinsic}({})", self.ty(), self.all())
    }

    fn call_with(self, intrinsic: &str, extra: impl Display) -> String {
        format!("call {} @llvm.{intrinsic}({}, {extra})", self.ty(), self.all())
    }
}
