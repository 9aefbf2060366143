//! Joins the modules of a pipeline's programs, and the runtime that is generated for them.

use std::collections::BTreeSet;

use optix_types::*;
use ptx_parser::{Span, UNIT_SEPARATOR};
use strum::VariantArray;

use crate::{
    Program, Stage,
    module::{Function, Module},
    rewrite::{Demands, Rewritten, rewrite},
    runtime::{self, intrinsics},
    shape::Shape,
};

/// All of a pipeline's options that change its code.
#[derive(Debug, Clone)]
pub struct Options {
    pub payload_words: u32,
    pub attribute_words: u32,
    /// The most instances and transforms above a primitive.
    pub levels: u32,
    pub shapes: Vec<Shape>,
    /// `OptixExceptionFlags`.
    pub exceptions: u32,
    pub trace_depth: u32,
    /// The name of the variable for the launch parameters.
    pub parameters: Option<String>,
    /// `usesMotionBlur`. Without it, the time of a ray reads as zero.
    pub has_time: bool,
    /// Whether the GPU tests boxes in hardware.
    pub has_box_test: bool,
}

impl Default for Options {
    /// Options that allow whatever any program may do.
    fn default() -> Self {
        Self {
            payload_words: 32,
            attribute_words: 8,
            levels: 1,
            shapes: Shape::VARIANTS.into(),
            exceptions: u32::MAX,
            trace_depth: 1,
            parameters: None,
            has_time: true,
            has_box_test: false,
        }
    }
}

pub struct Linked {
    /// Its kernel is [`KERNEL`](crate::launch::KERNEL).
    pub ptx: String,
    /// The size of the variable for the launch parameters, if any module has that.
    pub parameter_bytes: Option<u64>,
    first_module: Option<Rewritten>,
}

impl Linked {
    /// The place in the text of the first program's module, if it is in that module.
    pub fn original(&self, span: Span) -> Option<Span> {
        let first = self.first_module.as_ref().filter(|it| span.end as usize <= it.text.len())?;
        Some(first.original(span))
    }
}

/// Makes the PTX of a pipeline. The error has OptiX's code, and a sentence.
pub fn link(programs: &[Program], options: &Options) -> Result<Linked, (OptixResult, String)> {
    let mut seen = BTreeSet::new();
    let programs = Vec::from_iter(programs.iter().filter(|it| seen.insert(it.id())));
    let mut seen = BTreeSet::new();
    let modules = programs.iter().map(|it| &*it.module);
    let modules: Vec<&Module> = modules.filter(|it| seen.insert(*it.digest.as_bytes())).collect();
    check_attributes(&programs, options)?;

    let functions = || modules.iter().flat_map(|module| module.functions.values());
    let constants = modules.iter().flat_map(|module| &module.constants);
    let parameters = constants.filter(|it| Some(&it.name) == options.parameters.as_ref());
    let parameter_bytes = parameters.map(|it| it.bytes).max();
    let functions_unwind = modules.iter().any(|module| {
        let callers = module.functions.values().filter(|it| !it.is_kernel);
        let callees = callers.flat_map(|it| &it.calls).filter_map(|call| call.callee);
        callees.filter_map(|id| module.functions[&id].intrinsic()).any(intrinsics::may_end_program)
    });

    let (mut taken, mut units) = (BTreeSet::new(), Vec::new());
    for (index, module) in modules.iter().enumerate() {
        let programs =
            programs.iter().copied().filter(|it| it.module.digest == module.digest).collect();
        let parameters = options.parameters.as_deref();
        let demands = Demands { index, programs, parameters, taken: &taken, functions_unwind };
        units.push(rewrite(module, &demands));
        let own = module.functions.values().filter(|it| it.is_kernel || it.stage().is_some());
        taken.extend(own.map(|it| &*it.name));
    }
    let intrinsics = functions().filter_map(Function::intrinsic).collect();
    let is_reentrant = programs.iter().any(|it| may_trace_within_a_trace(it));
    let runtime = runtime::generate(options, &programs, &intrinsics, parameter_bytes, is_reentrant);
    let texts = Vec::from_iter(units.iter().map(|it| &*it.text).chain([&*runtime]));
    Ok(Linked {
        ptx: texts.join(UNIT_SEPARATOR),
        parameter_bytes,
        first_module: units.into_iter().next(),
    })
}

fn check_attributes(programs: &[&Program], options: &Options) -> Result<(), (OptixResult, String)> {
    for program in programs {
        let called = program.module.reached_from(program.function).filter_map(Function::intrinsic);
        let (needed, allowed) =
            (called.map(intrinsics::attributes).max().unwrap_or(0), options.attribute_words);
        if needed > allowed {
            let message = format!(
                "`{}` uses {needed} attributes, but the pipeline's numAttributeValues is {allowed}",
                program.name()
            );
            return Err((OPTIX_ERROR_INVALID_ATTRIBUTE_ACCESS, message));
        }
    }
    Ok(())
}

/// Whether the program runs for a ray, and may trace another. A function of another module, or one behind a pointer,
/// may do anything.
fn may_trace_within_a_trace(program: &Program) -> bool {
    let may_trace = |function: &Function| match function.intrinsic() {
        Some(name) => intrinsics::may_start_programs(name),
        None => !function.is_defined || function.calls.iter().any(|call| call.callee.is_none()),
    };
    matches!(program.stage(), Stage::ClosestHit | Stage::Miss)
        && program.module.reached_from(program.function).any(may_trace)
}
