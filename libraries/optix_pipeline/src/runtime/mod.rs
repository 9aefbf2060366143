//! Generates all the code of a pipeline that is not the program's own. It is written with the builder of
//! [`kernels`], and has only what the pipeline's options and programs need.
//!
//! The kernel calls the ray generation program. A trace is two functions, as in OptiX 8: `traversal` finds the hit
//! and leaves it in the outgoing hit object, and `shading` runs that object's program.

mod boxes;
mod curve;
mod hit_objects;
pub mod intrinsics;
mod primitives;
mod shading;
mod state;
mod transforms;
mod traversal;

use std::collections::BTreeSet;

use kernels::*;

use crate::{
    Options, Program, Stage,
    launch::{self, Records},
};

/// `(verdict) = ()`: not zero while a program that has ignored a hit or ended its ray is returning.
pub const VERDICT: &str = "__optix_verdict";
/// `(function, the caller's record) = (pointer)`
pub const ENTER_CALLABLE: &str = "__optix_enter_callable";
/// `(the caller's record)`
pub const LEAVE_CALLABLE: &str = "__optix_leave_callable";

pub struct Runtime<'a> {
    options: &'a Options,
    /// In the order of their ids.
    programs: Vec<&'a Program>,
    /// Whether a ray can be traced while a program runs for another.
    is_reentrant: bool,
}

/// Declares the functions that `rewrite` adds calls of.
pub fn declarations() -> String {
    let prototypes = [
        prototype(VERDICT, &[], &[Type::I32]),
        prototype(ENTER_CALLABLE, &[Type::I64], &[Type::I64; 2]),
        prototype(LEAVE_CALLABLE, &[Type::I64], &[]),
    ];
    prototypes.map(|it| format!(" .extern {it};")).concat()
}

fn exported_name(program: &Program) -> String {
    format!("__optix_program{}", program.id())
}

/// The function through which the runtime reaches a program. It goes into the program's own module. For a callable it
/// returns the address and makes no call, since only the callers know the parameters.
pub fn export(program: &Program, name: &str) -> String {
    let (results, body) = match program.stage().is_callable() {
        true => (&[Type::I64][..], format!("mov.u64 result0, {name}")),
        false => (&[][..], format!("call {name}, ()")),
    };
    format!("\n.visible {} {{ {body}; ret; }}", prototype(&exported_name(program), &[], results))
}

/// The runtime as a unit of PTX, with these functions of OptiX's.
pub fn generate(
    options: &Options,
    programs: &[&Program],
    intrinsics: &BTreeSet<&str>,
    parameter_bytes: Option<u64>,
    is_reentrant: bool,
) -> String {
    let mut runtime = Runtime { options, programs: programs.into(), is_reentrant };
    runtime.programs.sort_by_key(|program| program.id());
    let mut unit = Unit::default();
    unit.kernel(launch::KERNEL, launch::THREADS, || {
        if let Some((name, bytes)) = options.parameters.as_ref().zip(parameter_bytes) {
            constants(name, Type::I8, bytes.max(1) as u32);
        }
        runtime.kernel();
    });
    traversal::define(&runtime, &mut unit);
    shading::define(&runtime, &mut unit);
    for name in intrinsics {
        // A module is refused if a program reaches one that is missing, so that one is never called.
        if let Some(intrinsic) = intrinsics::find(name) {
            intrinsic.define(&runtime, name, &mut unit);
        }
    }
    unit.to_string()
}

/// Fails the context unless the condition holds, for a fault that only a kernel can see. NVIDIA's OptiX leaves
/// all these cases undefined.
pub fn require(condition: Condition, claim: &str) {
    when(!condition, || fail("OptiX", claim));
}

fn is_set(flags: Value, flag: u32) -> Condition {
    (flags & flag).ne(0)
}

fn launch_words() -> Pointer {
    constants(launch::VARIABLE, Type::I32, launch::WORDS)
}

fn launch_size(axis: usize) -> Value {
    (launch_words() + launch::SIZE).at(axis)
}

/// Threads go through bands of four rows, column by column. So a warp has a tile of 8 by 4, whose rays are more alike
/// than those of one row. A launch has at most 2³⁰ threads.
fn launch_index(axis: usize) -> Value {
    const BAND: u32 = 4;
    let [width, height, depth] = [0, 1, 2].map(launch_size);
    let linear = block_idx() * launch::THREADS + thread_idx();
    let first_row = (linear / width) & !(BAND - 1);
    let (within, rows) = (linear - first_row * width, (height * depth - first_row).min(BAND));
    let row = first_row + within % rows;
    [within / rows, row % height, row / height][axis]
}

impl Records {
    fn count(self) -> Value {
        (launch_words() + self as u32).at(3)
    }

    fn address(self, index: Value) -> Value {
        let words = launch_words() + self as u32;
        words.cast(Type::I64).load()
            + index.unsigned_to(Type::I64) * words.at(2).unsigned_to(Type::I64)
    }

    /// The header of a record that must be there.
    fn at(self, index: Value) -> Pointer {
        require(
            index.is_within(self.count()),
            "a record's index is within the shader binding table",
        );
        Pointer::global(self.address(index), Type::I32)
    }
}

impl Runtime<'_> {
    fn kernel(&self) {
        return_if(global_thread_idx().ge(launch_size(0) * launch_size(1) * launch_size(2)));
        self.outgoing().clear();
        self.control().clear();
        let record = Records::RayGeneration.at(Type::I32.zero());
        let id = record.at(Stage::RayGeneration as u32);
        require(id.ne(0), "the raygenRecord has a ray generation program");
        self.run(Stage::RayGeneration, record);
    }

    fn has(&self, stage: Stage) -> bool {
        self.programs.iter().any(|program| program.stage() == stage)
    }

    /// Runs the program of that stage in a record, if it has one.
    fn run(&self, stage: Stage, record: Pointer) {
        let id = record.at(stage as u32);
        when(id.ne(0), || {
            state::record().store(record.address());
            self.choose(stage, id, &|program| _ = call(&exported_name(program), &[], &[]));
        });
    }

    /// Runs `case` for the program with this id, by bisection.
    fn choose(&self, stage: Stage, id: Value, case: &dyn Fn(&Program)) {
        fn among(programs: &[&Program], id: Value, found: Var, case: &dyn Fn(&Program)) {
            match programs.split_at(programs.len() / 2) {
                (_, []) => {}
                ([], [only]) => when(id.eq(only.id()), || {
                    found.set(1);
                    case(only);
                }),
                (low, high) => either(
                    id.lt(high[0].id()),
                    || among(low, id, found, case),
                    || among(high, id, found, case),
                ),
            }
        }
        let programs =
            Vec::from_iter(self.programs.iter().copied().filter(|it| it.stage() == stage));
        let found = var(Type::I32.zero());
        among(&programs, id, found, case);
        require(found.get().ne(0), &format!("a record's {stage} program is in the pipeline"));
    }
}
