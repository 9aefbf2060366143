//! How LLVM's text form spells the IR's types, values, symbols, orderings and scopes.

use std::fmt::{Display, from_fn};

use crate::ir::*;

pub fn address_space(space: Space) -> u32 {
    match space {
        Space::Generic => 0,
        Space::Global => 1,
        Space::Shared => 3,
        Space::Constant => 4,
        Space::Local => 5,
    }
}

pub fn ty(ty: Type) -> impl Display + Copy {
    #[derive(Clone, Copy)]
    struct Spelling(Type);

    impl Display for Spelling {
        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            match self.0.scalar {
                _ if self.0.elements > 1 => {
                    write!(f, "<{} x {}>", self.0.elements, Self(self.0.element()))
                }
                Scalar::Void => f.write_str("void"),
                Scalar::Integer(bits) => write!(f, "i{bits}"),
                Scalar::F16 => f.write_str("half"),
                Scalar::Bf16 => f.write_str("bfloat"),
                Scalar::F32 => f.write_str("float"),
                Scalar::F64 => f.write_str("double"),
                Scalar::Pointer(space) => write!(f, "ptr addrspace({})", address_space(space)),
            }
        }
    }
    Spelling(ty)
}

/// A function returns all its results in one structure.
pub fn results(signature: &Signature) -> impl Display {
    from_fn(|f| match &signature.results[..] {
        [] => f.write_str("void"),
        types => write!(f, "{{ {} }}", crate::text::separated(types.iter().copied().map(ty))),
    })
}

/// A function's symbol. PTX names contain no quotes and no dots, so a kernel can keep its own name
/// without colliding with any other symbol.
pub fn function_name(function: &Function) -> impl Display {
    let prefix = if function.kernel.is_some() { "" } else { "function." };
    from_fn(move |f| write!(f, "@\"{prefix}{}\"", function.name))
}

/// The symbol of the eight bytes that the driver fills in.
pub fn import_name(address: abi::Address) -> String {
    match address {
        abi::Address::Variable(index) => format!("import.variable{index}"),
        abi::Address::Control => "import.control".into(),
        abi::Address::Mailbox => "import.mailbox".into(),
        abi::Address::Heap => "import.heap".into(),
        abi::Address::GridBarrier => "import.grid_barrier".into(),
        abi::Address::FirstBlock => "import.first_block".into(),
        abi::Address::GridWidth => "import.grid_width".into(),
    }
}

pub fn value(function: &Function, value: Value) -> impl Display {
    let instruction = &function.values[value];
    from_fn(move |f| match instruction.op {
        Op::Constant(bits) if instruction.ty.elements > 1 => {
            let element = instruction.ty.element();
            write!(f, "splat ({} {})", ty(element), constant(element, bits))
        }
        Op::Constant(bits) => write!(f, "{}", constant(instruction.ty, bits)),
        Op::Parameter(index) => write!(f, "%parameter{index}"),
        Op::Slot(slot) => write!(f, "%{slot}"),
        Op::Shared(variable) => write!(f, "@variable.{variable}"),
        _ => write!(f, "%{value}"),
    })
}

/// A value after its type.
pub fn typed(function: &Function, operand: Value) -> impl Display {
    from_fn(move |f| write!(f, "{} {}", ty(function.ty(operand)), value(function, operand)))
}

fn constant(scalar: Type, bits: u64) -> impl Display {
    from_fn(move |f| match scalar.is_float() {
        true => write!(f, "bitcast (i{} {bits} to {})", scalar.bits(), ty(scalar)),
        false if scalar.space().is_some() => f.write_str("null"),
        false => write!(f, "{bits}"),
    })
}

pub fn ordering(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Relaxed => "monotonic",
        Ordering::Acquire => "acquire",
        Ordering::Release => "release",
        Ordering::AcquireRelease => "acq_rel",
        Ordering::Sequential => "seq_cst",
    }
}

/// These scopes order all address spaces against each other, as PTX's do.
pub fn scope(scope: Scope) -> &'static str {
    match scope {
        Scope::Warp => r#"syncscope("wavefront")"#,
        Scope::Block => r#"syncscope("workgroup")"#,
        Scope::Device => r#"syncscope("agent")"#,
        Scope::System => r#"syncscope("")"#,
    }
}
