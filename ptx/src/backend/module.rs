//! Writes a program as the text of an LLVM module: its variables, function headers and control
//! flow. `instruction/` writes the instructions.

use std::{
    collections::BTreeSet,
    fmt::{self, Display, Formatter, from_fn},
};

use super::{instruction::Emitter, syntax};
use crate::{Target, ir::*, text::separated};

/// The vector registers that the code for suspended threads may use. A kernel is given as many as the
/// greediest of its functions needs, and code that seldom runs must not lower its occupancy.
const SCHEDULED_REGISTERS: u32 = 64;

pub struct Module<'a> {
    pub program: &'a Program,
}

/// The addresses that the program needs from the driver.
pub fn imports(program: &Program) -> Vec<abi::Address> {
    let instructions = program.functions.values().flat_map(Function::instructions);
    let imports = instructions.filter_map(|(_, instruction)| match instruction.op {
        Op::Import(address) => Some(address),
        _ => None,
    });
    let mut seen = rustc_hash::FxHashSet::default();
    imports.filter(|&address| seen.insert(address)).collect()
}

/// The numbers that it needs, by their names in `abi::symbols`.
pub fn named_imports(program: &Program) -> BTreeSet<&'static str> {
    let instructions = program.functions.values().flat_map(Function::instructions);
    let names = instructions.filter_map(|(_, instruction)| match instruction.op {
        Op::Query(Query::Import(name)) => Some(name),
        _ => None,
    });
    names.collect()
}

impl Display for Module<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let addresses = imports(self.program).into_iter().map(syntax::import_name);
        for name in addresses.chain(named_imports(self.program).into_iter().map(String::from)) {
            // The placeholder is not zero, so that it has bytes in the file.
            writeln!(
                f,
                "@{name} = hidden addrspace(4) externally_initialized constant i64 -1, align 8"
            )?;
        }
        writeln!(
            f,
            "@constant.zeros = internal addrspace(1) constant [16 x i8] zeroinitializer, align 16"
        )?;
        let exports = [
            (abi::symbols::REGULAR_BLOCKS, self.program.regular_blocks),
            (abi::symbols::SLAB_VARIABLE_BYTES, self.program.slab_variable_bytes),
        ];
        for (name, number) in exports {
            if let Some(number) = number {
                writeln!(f, "@{name} = hidden addrspace(4) constant i64 {number}, align 8")?;
            }
        }
        for (id, &Layout { size, alignment }) in &self.program.shared {
            let (linkage, value) =
                if size == 0 { ("external hidden", "") } else { ("internal", " poison") };
            writeln!(
                f,
                "@variable.{id} = {linkage} addrspace(3) global [{size} x i8]{value}, align {alignment}"
            )?;
        }
        for function in self.program.functions.values() {
            self.function(function, f)?;
        }

        // The attributes say that the code needs no hostcall buffer, which fails without PCIe
        // atomics, and no heap, which HIP would allocate.
        let subnormals = if self.program.flushes_f32 { "preserve-sign" } else { "ieee" };
        writeln!(
            f,
            r#"attributes #0 = {{ convergent nounwind null_pointer_is_valid "uniform-work-group-size"="true"
                "denormal-fp-math-f32"="{subnormals},{subnormals}"
                "amdgpu-no-hostcall-ptr" "amdgpu-no-heap-ptr" }}"#
        )?;
        writeln!(f, "!llvm.module.flags = !{{!0}}")?;
        let version = if self.program.target.has_apertures { 500 } else { 400 };
        writeln!(f, r#"!0 = !{{i32 1, !"amdhsa_code_object_version", i32 {version}}}"#)
    }
}

impl Module<'_> {
    fn function(&self, function: &Function, f: &mut Formatter<'_>) -> fmt::Result {
        match &function.kernel {
            Some(kernel) => self.kernel_head(function, kernel, f)?,
            None => {
                let parameters =
                    function.signature.parameters.iter().enumerate().map(|(index, &ty)| {
                        from_fn(move |f| write!(f, "{} %parameter{index}", syntax::ty(ty)))
                    });
                let (results, name) =
                    (syntax::results(&function.signature), syntax::function_name(function));
                write!(f, "define internal {results} {name}({}) #0", separated(parameters))?;
                // This warning is the only way in which LLVM's C interface tells a frame's size.
                f.write_str(r#" "warn-stack-size"="0""#)?;
                f.write_str(match function.role {
                    Role::Ordinary => "",
                    Role::Helper | Role::Dispatcher | Role::Scheduled => " noinline",
                    Role::SyncBody => " alwaysinline",
                })?;
                if function.role == Role::Scheduled {
                    let limit =
                        SCHEDULED_REGISTERS >> u32::from(self.program.target.has_one_register_file);
                    write!(f, r#" norecurse "amdgpu-num-vgpr"="{limit}""#)?;
                }
            }
        }
        writeln!(f, " {{")?;
        let mut emitter = Emitter::new(self, function, f);
        for block in Flow::new(function).order {
            emitter.line(format_args!("{block}:"));
            if block == Function::ENTRY {
                for (slot, Layout { size, alignment }) in &function.slots {
                    emitter.line(format_args!(
                        "%{slot} = alloca [{size} x i8], align {alignment}, addrspace(5)"
                    ));
                }
            }
            function.blocks[block].body.iter().for_each(|&value| emitter.instruction(value));
            terminator(&mut emitter, function, &function.blocks[block].terminator);
        }
        emitter.line(format_args!("}}"));
        emitter.finish()
    }

    /// Each parameter is the bytes at its place in the argument buffer, as in CUDA.
    fn kernel_head(
        &self,
        function: &Function,
        kernel: &Kernel,
        f: &mut Formatter<'_>,
    ) -> fmt::Result {
        let parameters =
            kernel.parameters.iter().enumerate().map(|(index, Layout { size, alignment })| {
                from_fn(move |f| match function.signature.parameters[index] {
                    ty if ty.is_integer() => {
                        write!(f, "{} noundef %parameter{index}", syntax::ty(ty))
                    }
                    _ => write!(
                        f,
                        "ptr addrspace(4) byref([{size} x i8]) align {alignment} %parameter{index}"
                    ),
                })
            });
        let name = syntax::function_name(function);
        write!(f, "define protected amdgpu_kernel void {name}({}) #0", separated(parameters))?;
        let threads = match kernel.block {
            abi::BlockSize::Any => self.program.max_threads,
            limited => limited.max_threads(),
        };
        write!(f, r#" "amdgpu-flat-work-group-size"="1,{threads}""#)?;
        // Four SIMDs stand for a multiprocessor. With as many threads on them, each thread still has twice
        // NVIDIA's registers. On GCN it would have no more, and spill.
        let Target { is_wave64, has_one_register_file, .. } = self.program.target;
        let waves = |warps: u32| warps.div_ceil(4 << u32::from(is_wave64));
        if (has_one_register_file || !is_wave64)
            && waves(kernel.resident_warps) > waves(threads.div_ceil(32))
        {
            write!(f, r#" "amdgpu-waves-per-eu"="{}""#, waves(kernel.resident_warps))?;
        }
        match kernel.block {
            abi::BlockSize::Exactly([x, y, z]) => {
                write!(f, " !reqd_work_group_size !{{i32 {x}, i32 {y}, i32 {z}}}")
            }
            _ => Ok(()),
        }
    }
}

fn terminator(emitter: &mut Emitter, function: &Function, terminator: &Terminator) {
    let typed = |value| syntax::typed(function, value);
    match terminator {
        Terminator::Jump(block) => emitter.line(format_args!("br label %{block}")),
        &Terminator::Branch(condition, [taken, other]) => {
            emitter.line(format_args!("br {}, label %{taken}, label %{other}", typed(condition)));
        }
        Terminator::Switch(index, blocks) => {
            let (default, cases) = blocks.split_last().expect("a switch has a target");
            emitter.line(format_args!("switch {}, label %{default} [", typed(*index)));
            for (case, block) in cases.iter().enumerate() {
                emitter.line(format_args!("i32 {case}, label %{block}"));
            }
            emitter.line(format_args!("]"));
        }
        Terminator::Return(values) if values.is_empty() => emitter.line(format_args!("ret void")),
        Terminator::Return(values) => {
            let ty = syntax::results(&function.signature);
            let mut results = "poison".to_owned();
            for (index, &value) in values.iter().enumerate() {
                results = emitter.temporary(format_args!(
                    "insertvalue {ty} {results}, {}, {index}",
                    typed(value)
                ));
            }
            emitter.line(format_args!("ret {ty} {results}"));
        }
        Terminator::Unreachable => emitter.line(format_args!("unreachable")),
        Terminator::Exit | Terminator::Abort => {
            unreachable!("a pass has turned exits into returns")
        }
    }
}
