//! Pipelines, and their launches.

use std::{
    ffi::{CStr, c_char, c_void},
    sync::Arc,
};

use c_api::{Handle, Table};
use kernels::Linked;
use optix_pipeline::{Options, Program, Stage, launch, shape::Shape};
use optix_types::*;
use parking_lot::Mutex;

use crate::{
    Error, In, InOut, Out, Result, Text,
    context::{Context, MAX_GRAPH_DEPTH, MAX_TRACE_DEPTH},
    error::{aligned, valid, with_log},
    implement,
    programs::{Group, stack_sizes},
    table::V9_1,
};

pub const MAX_PAYLOAD_WORDS: u32 = 32;
const MAX_THREADS: u128 = 1 << 30;
const RECORD_ALIGNMENT: u64 = 16;

/// A larger `CU_LIMIT_STACK_SIZE` would give a thread no more.
const MAX_STACK_BYTES: u64 = 32 << 10;

/// The setting that keeps rays off the GPU's own test of boxes, if it is `0`.
const HARDWARE: &str = "CARMINE_OPTIX_HARDWARE";

static PIPELINES: Table<Pipeline, Error> = Table::new(4, OPTIX_ERROR_INVALID_VALUE);

/// `OptixPipelineCompileOptions` up to the last field that matters here. OptiX 9.1 has a size before that one.
#[repr(C)]
struct RawOptions<Size> {
    uses_motion_blur: i32,
    graph_flags: u32,
    payload_words: i32,
    attribute_words: i32,
    exceptions: u32,
    parameters: *const c_char,
    _parameter_bytes: Size,
    primitive_flags: u32,
}

pub struct CompileOptions {
    options: Options,
    /// Whether the depth of the scene is the program's to set.
    allows_any_graph: bool,
}

impl CompileOptions {
    pub fn read(context: &Context, options: In<c_void>) -> Result<Self> {
        // SAFETY: the program passes the structure of its version.
        unsafe {
            match context.abi >= V9_1 {
                true => Self::check(context, options.cast::<RawOptions<usize>>().get()?),
                false => Self::check(context, options.cast::<RawOptions<()>>().get()?),
            }
        }
    }

    /// # Safety
    /// The name of the parameters is null or terminated.
    unsafe fn check<Size>(context: &Context, raw: &RawOptions<Size>) -> Result<Self> {
        valid(
            raw.payload_words as u32 <= MAX_PAYLOAD_WORDS,
            "a numPayloadValues that is not from 0 to 32",
        )?;
        valid(raw.attribute_words <= 8, "a numAttributeValues above 8")?;
        valid(raw.graph_flags < 4, "unknown traversableGraphFlags")?;
        // SAFETY: the caller answers for it.
        let name = (!raw.parameters.is_null()).then(|| unsafe { CStr::from_ptr(raw.parameters) });
        let options = Options {
            payload_words: raw.payload_words as u32,
            attribute_words: raw.attribute_words.max(2) as u32,
            levels: (raw.graph_flags != OPTIX_TRAVERSABLE_GRAPH_FLAG_ALLOW_SINGLE_GAS.0).into(),
            shapes: Shape::in_flags(raw.primitive_flags),
            exceptions: raw.exceptions,
            trace_depth: 0,
            parameters: name.map(|it| it.to_string_lossy().into()),
            has_time: raw.uses_motion_blur != 0,
            has_box_test: context.cuda.gpu().has_box_test()
                && std::env::var_os(HARDWARE).is_none_or(|it| it != "0"),
        };
        Ok(Self {
            options,
            allows_any_graph: raw.graph_flags == OPTIX_TRAVERSABLE_GRAPH_FLAG_ALLOW_ANY.0,
        })
    }

    /// Makes room for a graph of this depth, and returns whether the code must change. Zero stands for the default.
    fn deepen(&mut self, depth: u32) -> Result<bool> {
        valid(depth <= MAX_GRAPH_DEPTH, "a maxTraversableGraphDepth above 31")?;
        let is_deeper = self.allows_any_graph && depth > self.options.levels + 1;
        if is_deeper {
            self.options.levels = depth - 1;
        }
        Ok(is_deeper)
    }
}

pub struct Pipeline {
    context: Arc<Context>,
    programs: Vec<Program>,
    state: Mutex<State>,
}

struct State {
    options: CompileOptions,
    code: Code,
    stack_bytes: u64,
    /// Whether its variables may have changed since they were loaded.
    is_used: bool,
}

struct Code {
    module: Linked,
    launch_words: u64,
    /// The address and the size of the variable for the launch parameters.
    parameters: Option<(u64, usize)>,
}

pub fn destroy_all_of(context: &Arc<Context>) {
    PIPELINES.remove_where(|it| Arc::ptr_eq(&it.context, context));
}

impl Code {
    fn new(context: &Context, programs: &[Program], options: &Options) -> Result<Self> {
        let linked = optix_pipeline::link(programs, options)
            .map_err(|(code, message)| Error::new(code, message))?;
        let module = Linked::new(context.cuda, &linked.ptx, launch::KERNEL).map_err(|error| {
            Error::new(
                OPTIX_ERROR_PIPELINE_LINK_ERROR,
                format_args!("cannot make an OptiX pipeline: {error}"),
            )
        })?;
        let parameters = options.parameters.as_ref().filter(|_| linked.parameter_bytes.is_some());
        Ok(Self {
            launch_words: module.variable(launch::VARIABLE)?.0,
            parameters: parameters.map(|name| module.variable(name)).transpose()?,
            module,
        })
    }
}

/// The stack for these depths of traces, of continuation callables and of direct callables.
fn stack_for(programs: &[Program], depths: [u32; 3]) -> u64 {
    let OptixStackSizes { cssRG, cssMS, cssCH, cssAH, cssIS, cssCC, dssDC } = stack_sizes(programs);
    let [traces, continuations, direct] = depths.map(|it| u64::from(it).min(MAX_STACK_BYTES));
    let once: u64 = [cssRG, cssAH, cssIS].map(u64::from).iter().sum();
    let callables = continuations * u64::from(cssCC) + direct * u64::from(dssDC);
    once + callables + traces * (u64::from(cssCH.max(cssMS)) + continuations * u64::from(cssCC))
}

impl Pipeline {
    fn get(handle: Handle<Self>) -> Result<Arc<Self>> {
        PIPELINES.get(handle).inspect(|it| it.context.listen())
    }

    fn new(
        context: Arc<Context>,
        mut options: CompileOptions,
        link: OptixPipelineLinkOptions,
        groups: &[Handle<Group>],
    ) -> Result<Self> {
        valid(link.maxTraceDepth <= MAX_TRACE_DEPTH, "a maxTraceDepth above 31")?;
        options.options.trace_depth = link.maxTraceDepth;
        options.deepen(link.maxTraversableGraphDepth)?;
        let mut programs = Vec::new();
        for &group in groups {
            let (group, Options { payload_words, shapes, .. }) =
                (Group::get(group)?, &mut options.options);
            valid(Arc::ptr_eq(&group.context, &context), "a program group of another context")?;
            let is_allowed = group.built_in.is_none_or(|shape| shapes.contains(&shape));
            valid(
                is_allowed,
                "a built-in intersection whose type is not in usesPrimitiveTypeFlags",
            )?;
            *payload_words = group.payload_words.max(*payload_words);
            programs.extend(group.programs.iter().cloned());
        }
        let starts = programs.iter().any(|it| it.stage() == Stage::RayGeneration);
        valid(starts, "a pipeline with no ray generation program")?;
        let direct = link
            .maxDirectCallableDepthFromState
            .saturating_add(link.maxDirectCallableDepthFromTraversal);
        let stack_bytes = stack_for(
            &programs,
            [link.maxTraceDepth, link.maxContinuationCallableDepth.max(2), direct.max(2)],
        );
        let code = Code::new(&context, &programs, &options.options)?;
        Ok(Self {
            context,
            programs,
            state: State { options, code, stack_bytes, is_used: false }.into(),
        })
    }

    fn set_stack(&self, bytes: u64, graph_depth: u32) -> Result {
        let mut state = self.state.lock();
        let mut options =
            CompileOptions { options: state.options.options.clone(), ..state.options };
        if options.deepen(graph_depth)? {
            let parameters = options.options.parameters.as_deref();
            if state.is_used && self.programs.iter().any(|it| it.has_variables(parameters)) {
                return Err(Error::unsupported(
                    "Raising maxTraversableGraphDepth once a pipeline's variables are in use",
                ));
            }
            state.code = Code::new(&self.context, &self.programs, &options.options)?;
        }
        (state.options, state.stack_bytes) = (options, bytes.max(state.stack_bytes));
        Ok(())
    }
}

fn check_table(sbt: &OptixShaderBindingTable) -> Result {
    aligned(sbt.raygenRecord, RECORD_ALIGNMENT, "raygenRecord")?;
    valid(
        sbt.exceptionRecord.is_multiple_of(RECORD_ALIGNMENT),
        "an exceptionRecord that is not aligned to 16 bytes",
    )?;
    for (name, base, stride, count) in [
        ("missRecordBase", sbt.missRecordBase, sbt.missRecordStrideInBytes, sbt.missRecordCount),
        (
            "hitgroupRecordBase",
            sbt.hitgroupRecordBase,
            sbt.hitgroupRecordStrideInBytes,
            sbt.hitgroupRecordCount,
        ),
        (
            "callablesRecordBase",
            sbt.callablesRecordBase,
            sbt.callablesRecordStrideInBytes,
            sbt.callablesRecordCount,
        ),
    ] {
        if count > 0 {
            aligned(base, RECORD_ALIGNMENT, name)?;
            valid(
                u64::from(stride).is_multiple_of(RECORD_ALIGNMENT),
                format_args!("a stride for {name} that is no multiple of 16"),
            )?;
        }
    }
    Ok(())
}

implement! {
    fn optixPipelineCreate(
        context: Handle<Context>, options: In<c_void>, link: In<u32>, groups: In<Handle<Group>>[count], count: u32,
        log: Out<c_char>[log_size.get().unwrap_or(0)], log_size: InOut<usize>, pipeline: Out<Handle<Pipeline>>,
    ) {
        with_log(log, log_size, || {
            let context = Context::get(context)?;
            let options = CompileOptions::read(&context, options)?;
            let link = match context.abi >= V9_1 {
                // SAFETY: that version passes the whole structure, of which the others share only the first field.
                true => *unsafe { link.cast() }.get()?,
                false => OptixPipelineLinkOptions { maxTraceDepth: *link.get()?, ..Default::default() },
            };
            pipeline.make(|| Ok(PIPELINES.add(Pipeline::new(context, options, link, groups.get()?)?)))
        })
    }

    fn optixPipelineDestroy(pipeline: Handle<Pipeline>) {
        PIPELINES.remove(pipeline).map(drop)
    }

    fn optixPipelineSetStackSize(pipeline: Handle<Pipeline>, from_traversal: u32, from_state: u32, continuation: u32, graph_depth: u32) {
        let bytes = u64::from(from_traversal.max(from_state)) + u64::from(continuation);
        Pipeline::get(pipeline)?.set_stack(bytes, graph_depth)
    }

    fn optixPipelineSetStackSizeFromCallDepths(
        pipeline: Handle<Pipeline>, traces: u32, continuations: u32, from_state: u32, from_traversal: u32, graph_depth: u32,
    ) {
        let pipeline = Pipeline::get(pipeline)?;
        valid(traces <= MAX_TRACE_DEPTH, "a maxTraceDepth above 31")?;
        let depths = [traces, continuations, from_state.saturating_add(from_traversal)];
        pipeline.set_stack(stack_for(&pipeline.programs, depths), graph_depth)
    }

    fn optixPipelineSymbolMemcpyAsync(
        pipeline: Handle<Pipeline>, name: Text, memory: u64, bytes: usize, offset: usize,
        kind: OptixPipelineSymbolMemcpyKind, stream: CUstream,
    ) {
        let (pipeline, name) = (Pipeline::get(pipeline)?, name.get()?);
        let mut state = pipeline.state.lock();
        let missing = |_| Error::new(OPTIX_ERROR_SYMBOL_NOT_FOUND, format_args!("the pipeline has no variable `{name}`"));
        let (variable, size) = state.code.module.variable(&name).map_err(missing)?;
        valid(offset.checked_add(bytes).is_some_and(|end| end <= size), format_args!("a range outside `{name}`"))?;
        let (to, from) = match kind {
            OPTIX_PIPELINE_SYMBOL_MEMCPY_KIND_FROM_DEVICE | OPTIX_PIPELINE_SYMBOL_MEMCPY_KIND_FROM_HOST => (variable + offset as u64, memory),
            OPTIX_PIPELINE_SYMBOL_MEMCPY_KIND_TO_DEVICE | OPTIX_PIPELINE_SYMBOL_MEMCPY_KIND_TO_HOST => (memory, variable + offset as u64),
            _ => return Err(Error::invalid("an unknown kind of copy")),
        };
        state.is_used = true;
        Ok(pipeline.context.queue(stream)?.copy(to, from, bytes as u64)?)
    }

    fn optixLaunch(
        pipeline: Handle<Pipeline>, stream: CUstream, parameters: u64, parameter_bytes: usize,
        sbt: In<OptixShaderBindingTable>, width: u32, height: u32, depth: u32,
    ) {
        let (pipeline, sbt) = (Pipeline::get(pipeline)?, sbt.get()?);
        check_table(sbt)?;
        let threads: u128 = [width, height, depth].map(u128::from).iter().product();
        valid(threads <= MAX_THREADS, "a launch of more than 2^30 threads")?;
        let (mut state, queue) = (pipeline.state.lock(), pipeline.context.queue(stream)?);
        if let Some((variable, size)) = state.code.parameters {
            valid(parameter_bytes <= size, format_args!("{parameter_bytes} bytes of launch parameters for a variable of {size}"))?;
            valid(parameters != 0 || parameter_bytes == 0, "null launch parameters")?;
            queue.copy(variable, parameters, parameter_bytes as u64)?;
        }
        if threads == 0 {
            return Ok(());
        }
        state.is_used = true;
        queue.write_words(state.code.launch_words, &launch::words([width, height, depth], sbt))?;
        let shape = [(threads as u32).div_ceil(launch::THREADS), launch::THREADS];
        Ok(state.code.module.launch(&queue, shape, state.stack_bytes.min(MAX_STACK_BYTES) as usize)?)
    }
}
