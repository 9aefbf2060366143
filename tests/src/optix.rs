//! A client of OptiX 9.1 in the test's own process, on the context of [`Gpu`].

// OptiX's handles are pointers only by their type.
#![allow(clippy::not_unsafe_ptr_arg_deref)]

use std::{
    cell::RefCell,
    env,
    ffi::{CStr, CString, c_char, c_void},
    fs, mem,
    process::Command,
    ptr,
    sync::LazyLock,
};

use bytemuck::Pod;
use libloading::Library;
pub use optix_types::*;

use crate::{Buffer, Gpu, dist, execute, source, toolkit};

pub type Query =
    unsafe extern "C" fn(u32, u32, *const c_void, *const c_void, *mut c_void, usize) -> OptixResult;

pub static QUERY: LazyLock<Query> = LazyLock::new(|| {
    Gpu::get();
    let folder = if cfg!(driver = "nvidia") { Default::default() } else { dist() };
    // SAFETY: the library is OptiX's, and it is never unloaded.
    unsafe {
        let library = Box::leak(Library::new(folder.join("libnvoptix.so.1")).unwrap().into());
        *Library::get(library, b"optixQueryFunctionTable").unwrap()
    }
});

pub static API: LazyLock<OptixFunctionTable> = LazyLock::new(|| {
    let mut table = OptixFunctionTable::default();
    // SAFETY: the table is that of this version.
    let result = unsafe {
        QUERY(118, 0, ptr::null(), ptr::null(), (&raw mut table).cast(), size_of_val(&table))
    };
    assert_eq!(result, OPTIX_SUCCESS);
    table
});

/// Calls a function of OptiX's, and gives its result. With a `?` after the call, that must be success.
#[macro_export]
macro_rules! optix {
    ($function:ident($($argument:expr),* $(,)?)?) => {{
        let result = $crate::optix!($function($($argument),*));
        assert_eq!(result, $crate::optix::OPTIX_SUCCESS, "{}: {}", stringify!($function), $crate::optix::take_log());
    }};
    ($function:ident($($argument:expr),* $(,)?)) => {{
        // SAFETY: the tests pass what OptiX's manual asks for, or what it says is refused.
        #[allow(clippy::macro_metavars_in_unsafe)]
        unsafe { $crate::optix::API.$function.unwrap()($($argument),*) }
    }};
}

thread_local! {
    static LOG: RefCell<String> = RefCell::default();
}

/// The errors that this thread's calls have logged.
pub fn take_log() -> String {
    LOG.take()
}

unsafe extern "C" fn log(
    _level: u32,
    _tag: *const c_char,
    message: *const c_char,
    _data: *mut c_void,
) {
    // SAFETY: OptiX passes a terminated message.
    LOG.with_borrow_mut(|log| *log += &unsafe { CStr::from_ptr(message) }.to_string_lossy());
}

/// Compiles a file under `tests/` with `tests/optix/device.h`, or with NVIDIA's headers in `CARMINE_OPTIX_INCLUDE`.
pub fn compile(path: &str, form: &str) -> Vec<u8> {
    let (folder, mut nvcc) = (tempfile::tempdir().unwrap(), Command::new(toolkit("bin/nvcc")));
    nvcc.args(env::var("CARMINE_OPTIX_INCLUDE").map(|it| format!("-I{it}")));
    nvcc.arg(source(path)).args([form, "-arch=compute_75", "-rdc=true", "-w", "-o"]);
    execute(nvcc.arg(folder.path().join("out"))).success();
    fs::read(folder.path().join("out")).unwrap()
}

/// What a call has created, if it has succeeded.
fn created<T>(result: OptixResult, object: T) -> Result<T, OptixResult> {
    if result == OPTIX_SUCCESS { Ok(object) } else { Err(result) }
}

/// An acceleration structure.
pub struct Structure {
    pub handle: u64,
    /// A guard follows the bytes that OptiX has asked for.
    pub memory: Buffer,
    pub bytes: usize,
}

/// What fills memory that nothing may have written.
pub const GUARD: u8 = 0xa5;

pub struct Context(pub OptixDeviceContext);

/// A program's module and name.
pub type Entry<'a> = Option<(OptixModule, &'a str)>;

impl Default for Context {
    fn default() -> Self {
        Gpu::get().driver();
        let options = OptixDeviceContextOptions {
            logCallbackFunction: Some(log),
            logCallbackLevel: 2,
            ..Default::default()
        };
        let mut context = ptr::null_mut();
        optix!(optixDeviceContextCreate(ptr::null_mut(), &options, &mut context)?);
        Self(context)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        optix!(optixDeviceContextDestroy(self.0));
    }
}

impl Context {
    pub fn module(
        &self,
        options: &OptixPipelineCompileOptions,
        input: &[u8],
    ) -> Result<OptixModule, OptixResult> {
        let (mut module, (log, size)) = (ptr::null_mut(), Default::default());
        let result = optix!(optixModuleCreate(
            self.0,
            &Default::default(),
            options,
            input.as_ptr().cast(),
            input.len(),
            log,
            size,
            &mut module
        ));
        created(result, module)
    }

    /// The entries are in the order of that kind's description.
    pub fn group(
        &self,
        kind: OptixProgramGroupKind,
        entries: &[Entry],
    ) -> Result<OptixProgramGroup, OptixResult> {
        let names = Vec::from_iter(
            entries.iter().map(|it| it.map(|(_, name)| CString::new(name).unwrap())),
        );
        let mut pairs = [[ptr::null::<c_void>(); 2]; 3];
        for ((pair, entry), name) in pairs.iter_mut().zip(entries).zip(&names) {
            let name =
                name.as_ref().filter(|it| !it.is_empty()).map_or(ptr::null(), |it| it.as_ptr());
            *pair = [entry.map_or(ptr::null(), |(module, _)| module as _), name.cast()];
        }
        // SAFETY: each kind's description is such pairs.
        let union = unsafe {
            mem::transmute::<[[*const c_void; 2]; 3], OptixProgramGroupDesc__bindgen_ty_1>(pairs)
        };
        let description = OptixProgramGroupDesc { kind, flags: 0, __bindgen_anon_1: union };
        let (mut group, (log, size)) = (ptr::null_mut(), Default::default());
        let result = optix!(optixProgramGroupCreate(
            self.0,
            &description,
            1,
            &Default::default(),
            log,
            size,
            &mut group
        ));
        created(result, group)
    }

    /// `depths` are those of traces and of the scene.
    pub fn pipeline(
        &self,
        options: &OptixPipelineCompileOptions,
        depths: [u32; 2],
        groups: &[OptixProgramGroup],
    ) -> Result<OptixPipeline, OptixResult> {
        let link = OptixPipelineLinkOptions {
            maxTraceDepth: depths[0],
            maxTraversableGraphDepth: depths[1],
            ..Default::default()
        };
        let (mut pipeline, (log, size)) = (ptr::null_mut(), Default::default());
        let result = optix!(optixPipelineCreate(
            self.0,
            options,
            &link,
            groups.as_ptr(),
            groups.len() as u32,
            log,
            size,
            &mut pipeline
        ));
        created(result, pipeline)
    }

    pub fn allocate(&self, flags: u32, inputs: &[OptixBuildInput]) -> Structure {
        let (options, mut sizes) =
            (build_options(flags, OPTIX_BUILD_OPERATION_BUILD), Default::default());
        optix!(optixAccelComputeMemoryUsage(
            self.0,
            &options,
            inputs.as_ptr(),
            inputs.len() as u32,
            &mut sizes
        )?);
        Structure::empty(sizes.outputSizeInBytes)
    }

    /// Queues a build or an update. `temporary` is large enough for any in the tests.
    pub fn queue_build(
        &self,
        stream: CUstream,
        options: OptixAccelBuildOptions,
        inputs: &[OptixBuildInput],
        structure: &mut Structure,
    ) -> OptixResult {
        const BYTES: usize = if cfg!(driver = "nvidia") { 1 << 28 } else { 1 << 10 };
        static TEMPORARY: LazyLock<Buffer> = LazyLock::new(|| Gpu::get().buffer(&vec![0u8; BYTES]));
        optix!(optixAccelBuild(
            self.0,
            stream,
            &options,
            inputs.as_ptr(),
            inputs.len() as u32,
            TEMPORARY.address(),
            BYTES,
            structure.memory.address(),
            structure.bytes,
            &mut structure.handle,
            ptr::null(),
            0,
        ))
    }

    pub fn build(&self, flags: u32, inputs: &[OptixBuildInput]) -> Structure {
        let mut structure = self.allocate(flags, inputs);
        let result = self.queue_build(
            ptr::null_mut(),
            build_options(flags, OPTIX_BUILD_OPERATION_BUILD),
            inputs,
            &mut structure,
        );
        assert_eq!(result, OPTIX_SUCCESS, "{}", take_log());
        structure.assert_guarded();
        structure
    }
}

impl Structure {
    pub fn empty(bytes: usize) -> Self {
        Self { handle: 0, memory: Gpu::get().buffer(&vec![GUARD; bytes + 256]), bytes }
    }

    /// It also waits for the work so far.
    pub fn assert_guarded(&self) {
        assert!(
            self.memory.read::<u8>()[self.bytes..].iter().all(|it| *it == GUARD),
            "the structure is larger than promised"
        );
    }
}

pub fn build_options(flags: u32, operation: OptixBuildOperation) -> OptixAccelBuildOptions {
    OptixAccelBuildOptions { buildFlags: flags, operation, ..Default::default() }
}

/// Records of a shader binding table, each with eight bytes of data.
pub fn records(groups: impl IntoIterator<Item = (OptixProgramGroup, u64)>) -> Buffer {
    let records = groups.into_iter().map(|(group, data)| {
        let mut record = [0, 0, 0, 0, data, 0];
        optix!(optixSbtRecordPackHeader(group, record.as_mut_ptr().cast())?);
        record
    });
    Gpu::get().buffer(&Vec::from_iter(records))
}

/// The arrays of [`records`] of a launch.
#[derive(Default)]
pub struct Table {
    pub ray_generation: Option<Buffer>,
    pub exception: Option<Buffer>,
    pub miss: Option<Buffer>,
    pub hit: Option<Buffer>,
    pub callables: Option<Buffer>,
}

impl Table {
    pub fn describe(&self) -> OptixShaderBindingTable {
        let address = |it: &Option<Buffer>| it.as_ref().map_or(0, Buffer::address);
        let count =
            |it: &Option<Buffer>| it.as_ref().map_or(0, |it| it.read::<[u64; 6]>().len() as u32);
        OptixShaderBindingTable {
            raygenRecord: address(&self.ray_generation),
            exceptionRecord: address(&self.exception),
            missRecordBase: address(&self.miss),
            missRecordStrideInBytes: 48,
            missRecordCount: count(&self.miss),
            hitgroupRecordBase: address(&self.hit),
            hitgroupRecordStrideInBytes: 48,
            hitgroupRecordCount: count(&self.hit),
            callablesRecordBase: address(&self.callables),
            callablesRecordStrideInBytes: 48,
            callablesRecordCount: count(&self.callables),
        }
    }

    /// Launches a pipeline, and waits for it.
    pub fn launch<T: Pod>(
        &self,
        pipeline: OptixPipeline,
        parameters: T,
        [x, y, z]: [u32; 3],
    ) -> Result<(), crate::Error> {
        let parameters = Gpu::get().buffer(&[parameters]);
        optix!(optixLaunch(
            pipeline,
            ptr::null_mut(),
            parameters.address(),
            size_of::<T>(),
            &self.describe(),
            x,
            y,
            z
        )?);
        // SAFETY: it has no arguments.
        unsafe { driver_client::call!(Gpu::get().driver(), cuCtxSynchronize()) }
    }
}

/// The input for triangles without indices, which points to `vertices` and `flags`.
pub fn triangles(vertices: &u64, count: usize, flags: &u32) -> OptixBuildInput {
    let mut input =
        OptixBuildInput { type_: OPTIX_BUILD_INPUT_TYPE_TRIANGLES, ..Default::default() };
    input.__bindgen_anon_1.triangleArray = OptixBuildInputTriangleArray {
        vertexBuffers: vertices,
        numVertices: 3 * count as u32,
        vertexFormat: OPTIX_VERTEX_FORMAT_FLOAT3,
        flags,
        numSbtRecords: 1,
        ..Default::default()
    };
    input
}
