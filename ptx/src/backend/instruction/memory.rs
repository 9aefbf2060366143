//! Emits loads, stores, atomics and image instructions, and the extra wait that a release needs on
//! CDNA.

use std::fmt::{Arguments, Display};

use super::{Emitter, Operands, by_sign, syntax};
use crate::{ir::*, target::Images};

/// `s_waitcnt vmcnt(0)` on CDNA. LLVM drops its own wait after a write-back of the L2 cache if no
/// other access is outstanding.
pub(super) const AWAIT_WRITE_BACK: &str = "call void @llvm.amdgcn.s.waitcnt(i32 3952)";

impl Emitter<'_, '_> {
    pub(super) fn writes_back(&self, ordering: Ordering, scope: Scope) -> bool {
        let releases = !matches!(ordering, Ordering::Relaxed | Ordering::Acquire);
        self.module.program.target.writes_back
            && releases
            && matches!(scope, Scope::Device | Scope::System)
    }

    /// If an access's release needs [`AWAIT_WRITE_BACK`], emits it as a separate fence. Returns the
    /// ordering that the access itself still needs.
    pub(super) fn release_first(&mut self, ordering: Ordering, scope: Scope) -> Ordering {
        if !self.writes_back(ordering, scope) {
            return ordering;
        }
        self.line(format_args!("fence {} release\n{AWAIT_WRITE_BACK}", syntax::scope(scope)));
        match ordering {
            Ordering::Release => Ordering::Relaxed,
            Ordering::AcquireRelease => Ordering::Acquire,
            other => other,
        }
    }

    /// Unless metadata says that the address is in device memory, LLVM uses only atomics that also
    /// work across PCIe.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        ordering: Ordering,
        scope: Scope,
        reach: Reach,
        it: Operands,
    ) -> String {
        let ordering = self.release_first(ordering, scope);
        let how = format!("{} {} {}", it.all(), syntax::scope(scope), syntax::ordering(ordering));
        let name = match op {
            AtomicOp::CompareExchange => {
                let on_failure = syntax::ordering(match ordering {
                    Ordering::Release => Ordering::Relaxed,
                    Ordering::AcquireRelease => Ordering::Acquire,
                    same => same,
                });
                let pair = step!(self, "cmpxchg {how} {on_failure}");
                return format!("extractvalue {{ {}, i1 }} {pair}, 0", it.ty());
            }
            AtomicOp::Exchange => "xchg",
            AtomicOp::Add => "add",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::Min(sign) => by_sign(sign, "min", "umin"),
            AtomicOp::Max(sign) => by_sign(sign, "max", "umax"),
            AtomicOp::Increment => "uinc_wrap",
            AtomicOp::Decrement => "udec_wrap",
            AtomicOp::FloatAdd => "fadd",
            AtomicOp::FloatMin => "fmin",
            AtomicOp::FloatMax => "fmax",
        };
        let promises = match reach {
            Reach::Anywhere => &[][..],
            Reach::DeviceMemory => {
                &["no.fine.grained.memory", "no.remote.memory", "ignore.denormal.mode"]
            }
        };
        let promises: String = promises.iter().flat_map(|it| [", !amdgpu.", it, " !{}"]).collect();
        format!("atomicrmw {name} {how}{promises}")
    }

    /// The constant operands of the intrinsics are the mask of channels, and flags that are all
    /// off.
    pub(super) fn image(&mut self, op: ImageOp, shape: Shape, it: Operands) -> String {
        let images = self.module.program.target.images;
        if images == Images::None {
            // The driver creates no image on such a GPU, so this code never runs.
            return match op {
                ImageOp::Sample | ImageOp::Load => format!("freeze {} poison", it.ty()),
                _ => "call void @llvm.donothing()".into(),
            };
        }
        let of = self.function.ty(it.instruction.operands[1]);
        let coordinates = (0..of.elements).map(|axis| {
            let value = step!(self, "extractelement {}, i32 {axis}", it.typed(1));
            format!("{} {value}", syntax::ty(of.element()))
        });
        let place = format!("{}, {}", coordinates.collect::<Vec<_>>().join(", "), it.typed(0));
        let call = |ty: &dyn Display, name: &str, operands: Arguments| {
            let shape = ["2d", "2darray", "3d"][shape as usize];
            format!("call {ty} @llvm.amdgcn.image.{name}.{shape}({operands}, i32 0, i32 0)")
        };
        match op {
            ImageOp::Sample => call(
                &it.ty(),
                if images == Images::Full { "sample.lz" } else { "sample" },
                format_args!("i32 15, {place}, {}, i1 false", it.typed(2)),
            ),
            ImageOp::Load => call(&it.ty(), "load", format_args!("i32 15, {place}")),
            ImageOp::Store => {
                let data = step!(self, "bitcast {} to <4 x float>", it.typed(2));
                call(&"void", "store", format_args!("<4 x float> {data}, i32 15, {place}"))
            }
            ImageOp::Atomic(op) => {
                let name = match op {
                    AtomicOp::Min(sign) => format!("atomic.{sign}min"),
                    AtomicOp::Max(sign) => format!("atomic.{sign}max"),
                    _ => format!("atomic.{op}"),
                };
                let ty = syntax::ty(self.function.ty(it.instruction.operands[2]));
                call(&ty, &name, format_args!("{}, {place}", it.typed(2)))
            }
        }
    }
}

pub(super) fn memory(
    name: &str,
    Access { kind, alignment }: Access,
    operands: Arguments,
) -> String {
    match kind {
        AccessKind::Plain | AccessKind::Copy => format!("{name} {operands}, align {alignment}"),
        AccessKind::ReadOnly => {
            format!("{name} {operands}, align {alignment}, !invariant.load !{{}}")
        }
        AccessKind::Volatile => format!("{name} volatile {operands}, align {alignment}"),
        AccessKind::Atomic(ordering, scope) => {
            let (scope, ordering) = (syntax::scope(scope), syntax::ordering(ordering));
            format!("{name} atomic {operands} {scope} {ordering}, align {alignment}")
        }
    }
}
