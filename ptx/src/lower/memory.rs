//! `mov`, `ld` and `st`, and the instructions that convert or test addresses.

use ptx_parser::tree::{self, Base, Modifier, Modifier::*, Opcode, OperandKind, VariableId};

use super::{function::Context, site::Site, variables};
use crate::{
    ir::{AccessKind, Expr, Op, Ordering, Query, Scope, Space, Type},
    summary,
};

/// These modifiers need no attention, because the operands say how wide a vector is.
pub const VECTORS: [Modifier; 3] = [V2, V4, V8];

/// Advice on what to keep in the caches.
const CACHE_HINTS: [Modifier; 16] = [
    Ca,
    Cs,
    Lu,
    Wb,
    L1EvictNormal,
    L1EvictUnchanged,
    L1EvictFirst,
    L1EvictLast,
    L1NoAllocate,
    L2EvictNormal,
    L2EvictUnchanged,
    L2EvictFirst,
    L2EvictLast,
    L2Prefetch64,
    L2Prefetch128,
    L2Prefetch256,
];

pub const ORDERINGS: [(Modifier, Ordering); 5] = [
    (Relaxed, Ordering::Relaxed),
    (Acquire, Ordering::Acquire),
    (Release, Ordering::Release),
    (AcqRel, Ordering::AcquireRelease),
    (Sc, Ordering::Sequential),
];

/// A cluster is one block.
pub const SCOPES: [(Modifier, Scope); 5] = [
    (Cta, Scope::Block),
    (Cluster, Scope::Block),
    (Gpu, Scope::Device),
    (Gl, Scope::Device),
    (Sys, Scope::System),
];

impl<'a> Site<'a> {
    /// The next state space in the instruction's name.
    pub fn space(&self) -> Space {
        // A kernel's parameters are in the argument buffer, and a function's on its stack.
        let parameters = if self.context.source.is_kernel { Space::Constant } else { Space::Local };
        let space = self.choose(&[
            (Global, Space::Global),
            (Const, Space::Constant),
            (Local, Space::Local),
            (Shared, Space::Shared),
            (SharedCta, Space::Shared),
            (SharedCluster, Space::Shared),
            (Param, parameters),
            (ParamEntry, Space::Constant),
            (ParamFunc, Space::Local),
        ]);
        space.unwrap_or(Space::Generic)
    }

    /// The pointer that an address operand, in brackets, stands for.
    pub fn pointer(&self, index: usize, space: Space) -> Expr<'a> {
        let zero = || self.builder.constant(Type::I64, 0).pointer(space);
        let OperandKind::Address(base, offset) = self.operand(index).kind else {
            self.unsupported();
            return zero();
        };
        let base = match base {
            Base::Variable(variable) => variables::pointer(self, variable),
            Base::Register(register) => {
                let address = self.context.get(register).packed();
                self.check_address_width(space, address.ty);
                address.pointer(space)
            }
            Base::Zero => zero(),
        };
        base.offset(offset)
    }

    /// Accepts the hints of a memory instruction, and the policy that may be its last operand.
    pub fn ignore_cache_hints(&self, operands_without_policy: usize) {
        self.ignore(&CACHE_HINTS);
        if self.has(L2CacheHint) && self.operand_count() > operands_without_policy {
            self.operand(self.operand_count() - 1);
        }
    }
}

pub fn copy(site: &Site) {
    site.ignore(&VECTORS);
    site.write(0, site.read(1));
}

/// How a load or a store of `ty` is done, and the fence that it needs besides.
fn access(site: &Site, ty: Type) -> (AccessKind, Option<(Ordering, Scope)>) {
    site.ignore(&VECTORS);
    site.ignore(&[Weak, Mmio, ProxyReadonly]);
    site.ignore_cache_hints(2);
    let is_load = site.instruction.opcode != Opcode::St;
    // Code older than the memory model uses these to see what other blocks wrote.
    let bypasses_cache = site.has(Cv) | site.has(Wt);
    let reads_l2 =
        site.has(Cg) && is_load && matches!(site.space(), Space::Global | Space::Generic);
    let Some(ordering) = site.choose(&ORDERINGS) else {
        let kind = if site.has(Nc) || site.instruction.opcode == Opcode::Ldu {
            AccessKind::ReadOnly
        } else if site.has(Volatile) || bypasses_cache {
            AccessKind::Volatile
        } else if reads_l2 {
            // That too passes the nearer caches, but the wave need not wait for it at once.
            AccessKind::Atomic(Ordering::Relaxed, Scope::Device)
        } else {
            AccessKind::Plain
        };
        return (kind, None);
    };
    let scope = site.choose(&SCOPES).unwrap_or(Scope::System);
    if ty.elements == 1 && ty.bits() <= 64 {
        (AccessKind::Atomic(ordering, scope), None)
    } else {
        (AccessKind::Volatile, (ordering != Ordering::Relaxed).then_some((ordering, scope)))
    }
}

pub fn load(site: &Site) {
    let ty = site.operand_type(0);
    let (kind, fence) = access(site, ty);
    let pointer = site.pointer(1, site.space());
    let value = match kind {
        // An atomic access is to a scalar of at most 64 bits.
        AccessKind::Atomic(..) if ty.elements > 1 || ty.bits() > 64 => {
            let part = Type::integer(ty.total_bits().min(64));
            let parts = (0..ty.total_bits() / part.bits())
                .map(|it| pointer.offset(8 * i64::from(it)).load(kind, part));
            site.builder.vector(&parts.collect::<Vec<_>>()).reinterpret(ty)
        }
        _ => pointer.load(kind, ty),
    };
    site.write(0, value);
    if let Some((ordering, scope)) = fence {
        site.builder.fence(ordering, scope);
    }
}

pub fn store(site: &Site) {
    let ty = site.operand_type(1);
    let (kind, fence) = access(site, ty);
    if let Some((ordering, scope)) = fence {
        site.builder.fence(ordering, scope);
    }
    let pointer = site.pointer(0, site.space());
    match &site.operand(1).kind {
        OperandKind::Vector(elements)
            if elements.iter().any(|it| matches!(it.kind, OperandKind::Sink)) =>
        {
            let stored =
                (0..).zip(elements).filter(|(_, it)| !matches!(it.kind, OperandKind::Sink));
            for (index, element) in stored {
                pointer.offset(index * i64::from(ty.bits() / 8)).store(kind, site.value(element));
            }
        }
        _ => pointer.store(kind, site.read(1)),
    }
}

pub fn convert_address(site: &Site) {
    let (space, address) = (site.space(), site.read(1));
    site.check_address_width(Space::Generic, address.ty);
    let pointer = match site.has(To) {
        true if space.is_window() => address.pointer(Space::Generic).in_space(space),
        true => address.pointer(space),
        false => address.pointer(space).in_space(Space::Generic),
    };
    site.write(0, pointer.address().low(64));
}

pub fn test_space(site: &Site) {
    let Context { unit, source, .. } = site.context;
    let address = site.read(1).low(64);
    let test = |query| address.pointer(Space::Generic).apply(Op::Query(query), Type::BOOL);
    // Constants and parameters lie among the global memory here, and have no window to test for.
    let within = |variables: &mut dyn Iterator<Item = VariableId>| {
        variables.fold(site.builder.bool(false), |found, id| {
            let size = summary::layout(&unit.module.variables[id]).size;
            found | (address - variables::pointer(site, id).address()).below(size)
        })
    };
    let is_parameter = site.has(Param) | site.has(ParamEntry);
    let answer = match site.space() {
        _ if is_parameter && !source.is_kernel => test(Query::IsArgument),
        _ if is_parameter => within(&mut summary::parameters(unit.module, source).map(|it| it.0)),
        Space::Shared => test(Query::IsShared),
        Space::Local => test(Query::IsLocal),
        Space::Constant => {
            let is_constant =
                |&id: &VariableId| unit.module.variables[id].space == tree::Space::Const;
            within(&mut unit.allocated().iter().copied().filter(is_constant))
        }
        Space::Global | Space::Generic => !(test(Query::IsShared) | test(Query::IsLocal)),
    };
    site.write(0, answer);
}

/// A cluster is one block: it has rank 0, and all shared memory is its own.
pub fn within_cluster(site: &Site) {
    site.ignore_all();
    let is_mapping = site.instruction.opcode == Opcode::Mapa;
    site.write(0, if is_mapping { site.read(1) } else { site.builder.i32(0) });
}

/// A cache policy is opaque, and is only ever passed back as a hint, which is ignored.
pub fn create_policy(site: &Site) {
    site.ignore_all();
    site.write(0, site.builder.constant(Type::I64, 0));
}
