//! Decides where each PTX variable lives: in LDS, on the stack, or in memory that the driver
//! allocates.

use std::cell::{OnceCell, RefCell};

use ptx_parser::tree::{self, VariableId};
use rustc_hash::FxHashMap;

use super::{Unit, function::Context, site::Site};
use crate::{ir::*, summary};

/// The alignment of the widest access. CUDA programs cast dynamic shared memory to any type, and
/// LLVM merges accesses to an array only as far as the array is aligned.
const SHARED_ALIGNMENT: u32 = 16;

const MAX_SHARED_BYTES: u64 = 64 << 10;

/// Parameters are copied in chunks of up to this many bytes.
const SLOT_ALIGNMENT: u32 = 8;

#[derive(Default)]
pub struct Variables {
    /// The variables that the driver allocates, in the order of the module summary.
    allocated: OnceCell<Vec<VariableId>>,
    shared: RefCell<FxHashMap<Shared, SharedId>>,
}

/// A use of shared memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Shared {
    Variable(VariableId),
    /// The dynamic shared memory that the launch adds. All `.extern .shared` arrays start there.
    Dynamic,
    /// The word in which `bar.red` counts.
    BarrierCount,
    CountedBarriers,
    /// The region that the `%reserved_smem_offset` registers describe.
    Reserved,
}

/// A pointer to a variable, in its own space.
pub fn pointer<'a>(site: &Site<'a>, id: VariableId) -> Expr<'a> {
    let Context { unit, builder, .. } = site.context;
    let variable = &unit.module.variables[id];
    match variable.space {
        tree::Space::Shared => match variable.size {
            None => unit.dynamic_shared(builder, variable.alignment),
            Some(size) if size > MAX_SHARED_BYTES => {
                site.refuse(format_args!(
                    "{size} bytes of shared memory; a block has {MAX_SHARED_BYTES}"
                ));
                unit.dynamic_shared(builder, 1)
            }
            // Size 0 would mean dynamic.
            Some(size) => {
                let unpadded = 1 << (size | u64::from(SHARED_ALIGNMENT)).trailing_zeros();
                let layout =
                    Layout { size: size.max(1), alignment: variable.alignment.max(unpadded) };
                unit.shared(builder, Shared::Variable(id), layout)
            }
        },
        tree::Space::Local | tree::Space::Param if variable.owner.is_some() => {
            site.context.frame(id)
        }
        tree::Space::Opaque if !variable.initialiser.fields.is_empty() => {
            site.refuse(format_args!("the initialiser of `{}`", variable.name));
            builder.constant(Type::I64, 0).pointer(Space::Generic)
        }
        tree::Space::Opaque | tree::Space::Global | tree::Space::Const
            if variable.ty != tree::Type::Samplerref =>
        {
            let index = unit.allocated().binary_search(&id).unwrap_or_else(|_| {
                site.explain(
                    format!("`{}` is used but not defined", variable.name),
                    super::call::UNDEFINED,
                );
                0
            });
            if variable.managed {
                unit.program.borrow_mut().managed_variables.push(index as u32);
            }
            let pointer = builder.import(abi::Address::Variable(index as u32));
            let is_constant = variable.space == tree::Space::Const;
            pointer.in_space(if is_constant { Space::Constant } else { Space::Global })
        }
        _ => {
            site.refuse(format_args!(
                "a use of the module's `.{}` `{}`",
                variable.ty, variable.name
            ));
            builder.constant(Type::I64, 0).pointer(Space::Generic)
        }
    }
}

impl Unit<'_> {
    pub fn shared<'a>(&self, builder: &'a Builder, what: Shared, layout: Layout) -> Expr<'a> {
        let layouts = &mut self.program.borrow_mut().shared;
        let id =
            *self.variables.shared.borrow_mut().entry(what).or_insert_with(|| layouts.push(layout));
        layouts[id].alignment = layouts[id].alignment.max(layout.alignment);
        builder.emit(Op::Shared(id), &[], Type::pointer(Space::Shared))
    }

    pub fn dynamic_shared<'a>(&self, builder: &'a Builder, alignment: u32) -> Expr<'a> {
        let alignment = alignment.max(SHARED_ALIGNMENT);
        self.shared(builder, Shared::Dynamic, Layout { size: 0, alignment })
    }

    /// Refuses kernels whose variables may leave no room in a slab for the dynamic shared memory.
    pub fn check_slab(&self, kernels: &[tree::FunctionId]) {
        let room = u64::from(abi::slabs::BYTES - abi::slabs::MAX_SHARED_BYTES);
        let padded = |it: &Layout| it.size + u64::from(it.alignment);
        let size: u64 = self.program.borrow().shared.values().map(padded).sum();
        if self.target.uses_slabs && size > room {
            self.refuse(
                self.module.functions[kernels[0]].span,
                format_args!("{size} bytes of shared variables beside dynamic shared memory"),
            );
        }
    }

    pub fn allocated(&self) -> &[VariableId] {
        self.variables.allocated.get_or_init(|| summary::allocated(self.module))
    }
}

impl Context<'_> {
    /// A pointer to a parameter or a local variable. All but a kernel's parameters are stack slots,
    /// which LLVM turns into registers where it can.
    pub fn frame(&self, id: VariableId) -> Expr<'_> {
        let pointer = *self.frame.borrow_mut().entry(id).or_insert_with(|| {
            let Layout { size, alignment } = summary::layout(&self.unit.module.variables[id]);
            self.builder.new_slot(Layout { size, alignment: alignment.max(SLOT_ALIGNMENT) }).value
        });
        self.builder.expr(pointer)
    }
}
