//! Lowers one function: its parameters, labels and guard predicates. It also maps PTX's types to
//! the IR's.

use std::cell::RefCell;

use cranelift_entity::EntityRef;
use ptx_parser::tree::{self, Definition, Opcode, Statement};
use rustc_hash::FxHashMap;

use super::{Unit, call, dispatch, site::Site};
use crate::{ir::*, summary};

const MAX_LOOP_DEPTH: usize = 200;

pub struct Context<'a> {
    pub unit: &'a Unit<'a>,
    pub source: &'a tree::Function,
    pub builder: Builder,
    /// The carry flag, which `.cc` sets.
    pub carry: Register,
    /// Pointers to the parameters and local variables that have been used so far.
    pub frame: RefCell<FxHashMap<tree::VariableId, Value>>,
    labels: RefCell<FxHashMap<tree::LabelId, Block>>,
}

pub fn lower(unit: &Unit, source: &tree::Function) -> Function {
    let registers = source.registers.values().map(|&ty| value_type(ty)).collect();
    let name = source.name.to_string();
    let builder = Builder::new(Function { name, registers, ..Function::default() });
    let carry = builder.new_register(Type::BOOL);
    let context =
        Context { unit, source, builder, carry, frame: <_>::default(), labels: <_>::default() };

    if source.is_kernel {
        context.enter_kernel()
    } else {
        call::enter_function(&context)
    }
    match &source.definition {
        Definition::Body(statements) => statements.iter().for_each(|it| context.statement(it)),
        _ => unit.refuse(source.span, format_args!("`{}`, which has no body", source.name)),
    }
    call::leave_function(&context);
    let may_nest_deeply = context.labels.borrow().len() > MAX_LOOP_DEPTH;
    let function = context.builder.finish();
    if may_nest_deeply && Loops::no_deeper_than(MAX_LOOP_DEPTH, &Flow::new(&function)).is_none() {
        unit.refuse(source.span, format_args!("loops that nest more than {MAX_LOOP_DEPTH} deep"));
    }
    function
}

/// The IR's type for a value of a PTX type. The formats that it has no arithmetic for are integers.
pub fn value_type(ty: tree::Type) -> Type {
    use tree::Type::*;
    match ty {
        F16 => Type::F16,
        Bf16 => Type::BF16,
        F32 => Type::F32,
        F64 => Type::F64,
        F16x2 => Type::F16.times(2),
        Bf16x2 => Type::BF16.times(2),
        F32x2 => Type::F32.times(2),
        U16x2 | S16x2 => Type::I16.times(2),
        U8x4 | S8x4 => Type::I8.times(4),
        _ => Type::integer(ty.bits()),
    }
}

pub fn sign_of(ty: tree::Type) -> Sign {
    if ty.kind() == tree::Kind::Signed { Sign::Signed } else { Sign::Unsigned }
}

/// The registers for whole warps in a multiprocessor of compute capability 8.6, and the warps that it can hold.
const NVIDIA_REGISTERS: u32 = 2048;
const MOST_NVIDIA_WARPS: u32 = 48;

impl Context<'_> {
    fn enter_kernel(&self) {
        let (ids, parameters): (Vec<_>, Vec<_>) =
            summary::parameters(self.unit.module, self.source).unzip();
        let pointers = self.builder.parameters(ids.iter().map(|_| Type::pointer(Space::Constant)));
        self.frame.borrow_mut().extend(ids.into_iter().zip(pointers.iter().map(|it| it.value)));
        if self.source.attributes.required_cluster.is_some_and(|blocks| blocks != [1; 3]) {
            self.unit.refuse(self.source.span, "a kernel that needs clusters of several blocks");
        }
        let (block, hints) = (summary::block_size(self.source), &self.source.attributes);
        // `ptxas` ignores a number of blocks unless it knows their size.
        let of_blocks = hints
            .min_blocks
            .filter(|_| block != abi::BlockSize::Any)
            .map(|it| it.saturating_mul(block.max_threads().div_ceil(32)));
        let of_registers = hints.max_registers.and_then(|it| NVIDIA_REGISTERS.checked_div(it));
        let resident_warps = of_blocks.max(of_registers).unwrap_or(0).min(MOST_NVIDIA_WARPS);
        self.builder.function_mut().kernel = Some(Kernel { parameters, block, resident_warps });
    }

    fn statement(&self, statement: &Statement) {
        match statement {
            Statement::Label(label) => self.builder.enter(self.block(*label)),
            // Pragmas steer NVIDIA's optimiser, and change no result.
            Statement::Pragma(_) => {}
            Statement::Instruction(instruction) => {
                let site = Site::new(self, instruction);
                // A branch takes its guard as its condition.
                match (instruction.opcode != Opcode::Bra).then(|| site.guard()).flatten() {
                    Some(guard) => self.builder.when(guard, || dispatch::instruction(&site)),
                    None => dispatch::instruction(&site),
                }
                site.finish();
            }
        }
    }

    pub fn block(&self, label: tree::LabelId) -> Block {
        *self.labels.borrow_mut().entry(label).or_insert_with(|| self.builder.new_block())
    }

    /// A register's value, in the type that it was declared with.
    pub fn get(&self, register: tree::RegisterId) -> Expr<'_> {
        self.builder.get(Register::new(register.index()))
    }

    /// Sets a register, which may be wider than the value.
    pub fn set(&self, register: tree::RegisterId, value: Expr, sign: Sign) {
        let ty = value_type(self.source.registers[register]);
        self.builder.set(Register::new(register.index()), fit(value, ty, sign));
    }
}

/// The low bits of a value as another type, extended if there are too few.
pub fn fit(value: Expr, ty: Type, sign: Sign) -> Expr {
    if value.ty.total_bits() == ty.total_bits() {
        value.reinterpret(ty)
    } else {
        value.packed().resize(sign, ty.total_bits()).reinterpret(ty)
    }
}
