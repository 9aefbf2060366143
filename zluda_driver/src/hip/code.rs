//! A kernel's code object, loaded on a GPU, and HIP's calls that launch it.

use std::{
    ffi::{CStr, c_void},
    ptr,
};

use abi::{CodeObject, symbols};
use hip_runtime_sys::*;

use super::{Stream, output, report};
use crate::base::Result;

/// HIP does not report spills. A kernel's metadata, which is in MessagePack, has these bytes if there are none.
const NO_SPILLS: &[u8] = b"\xb1.vgpr_spill_count\0";

pub struct Code {
    pub(super) function: hipFunction_t,
    pub registers: u32,
    /// The LDS that it takes before any dynamic shared memory.
    pub static_shared_bytes: u32,
    /// The size of its shared variables. That is the same, unless it keeps them in a slab.
    pub shared_variable_bytes: u32,
    pub local_bytes: u32,
    /// What recursion or `alloca` may use, if the kernel has either.
    pub stack: Option<Stack>,
    pub can_fail: bool,
    /// Whether it keeps vector registers on the stack.
    pub spills: bool,
    /// Whether it launches work from the device.
    pub is_parent: bool,
    /// The offsets in its arguments of the pointers that it assumes to be into device memory.
    pub device_memory_arguments: Vec<u32>,
    /// The lanes for which its blocks must be regular, if it assumes that they are.
    regular_for: Option<u32>,
    _module: Module,
}

// SAFETY: HIP's calls on a module may come from any threads.
unsafe impl Send for Code {}
// SAFETY: as above.
unsafe impl Sync for Code {}

#[derive(Clone, Copy)]
pub struct Stack {
    /// The value of `CU_LIMIT_STACK_SIZE` for which the code was loaded.
    pub limit: usize,
    /// What HIP must give each thread, its fixed frame included.
    pub bytes: usize,
}

struct Module {
    handle: hipModule_t,
    /// HIP does not copy the image, so it must outlive the module.
    _image: Vec<u8>,
}

/// The values of a kernel's parameters.
#[derive(Clone, Copy)]
pub enum Arguments<'a> {
    /// The address of each argument.
    Separate(&'a [*mut c_void]),
    /// All arguments in one buffer, each at its parameter's offset.
    Packed(&'a [u8]),
}

impl Code {
    /// Loads a code object from our compiler on the current GPU.
    pub fn load(object: CodeObject, kernel: &CStr, stack: Option<Stack>) -> Result<Self> {
        let CodeObject { image, can_fail, near_arguments, .. } = object;
        let offsets = symbols::offsets(&image).unwrap_or_default();
        let is_parent = offsets.contains_key(symbols::LAUNCHES);
        let [regular_for, in_slab] =
            [symbols::REGULAR_BLOCKS, symbols::SLAB_VARIABLE_BYTES].map(|name| {
                offsets.get(name).map(|&at| bytemuck::pod_read_unaligned(&image[at..][..4]))
            });
        let spills = !image.windows(NO_SPILLS.len()).any(|it| it == NO_SPILLS);
        // SAFETY: the image is a whole ELF file, and is kept until it is unloaded.
        let handle = output(|to| unsafe { call!(hipModuleLoadData(to, image.as_ptr().cast())) })?;
        let module = Module { handle, _image: image };
        // SAFETY: the module is live.
        let function =
            output(|to| unsafe { call!(hipModuleGetFunction(to, handle, kernel.as_ptr())) })?;
        let attribute = |attribute| {
            // SAFETY: the function is live.
            output(|to| unsafe { call!(hipFuncGetAttribute(to, attribute, function)) })
                .map(i32::cast_unsigned)
        };
        let static_shared_bytes = attribute(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
        Ok(Self {
            function,
            registers: attribute(HIP_FUNC_ATTRIBUTE_NUM_REGS)?,
            static_shared_bytes,
            shared_variable_bytes: in_slab.unwrap_or(static_shared_bytes),
            local_bytes: attribute(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            stack,
            can_fail,
            spills,
            is_parent,
            device_memory_arguments: near_arguments,
            regular_for,
            _module: module,
        })
    }

    pub fn allows_block(&self, block: [u32; 3]) -> bool {
        self.regular_for.is_none_or(|lanes| abi::is_regular_block(block, lanes))
    }

    /// How many such blocks a multiprocessor holds at once.
    pub fn resident_blocks(&self, threads: u32, shared_bytes: usize) -> Result<u32> {
        // SAFETY: the function is live.
        let blocks = output(|to| unsafe {
            call!(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
                to,
                self.function,
                threads.cast_signed(),
                shared_bytes
            ))
        });
        blocks.map(i32::cast_unsigned)
    }

    /// # Safety
    /// The arguments cover the kernel's parameters, and the kernel may run with them.
    pub unsafe fn launch(
        &self,
        [grid_x, grid_y, grid_z]: [u32; 3],
        [x, y, z]: [u32; 3],
        shared_bytes: u32,
        stream: &Stream,
        arguments: Arguments,
    ) -> Result {
        let (size, mut list);
        let (separate, packed) = match arguments {
            Arguments::Separate(addresses) => (addresses.as_ptr().cast_mut(), ptr::null_mut()),
            Arguments::Packed(bytes) => {
                size = bytes.len();
                // HIP takes only this order, and ends the list with 3 where CUDA has 0.
                list = [1, bytes.as_ptr() as usize, 2, &raw const size as usize, 3];
                (ptr::null_mut(), list.as_mut_ptr().cast())
            }
        };
        // SAFETY: function and stream are live, and the caller vouches for the arguments.
        unsafe {
            call!(hipModuleLaunchKernel(
                self.function,
                grid_x,
                grid_y,
                grid_z,
                x,
                y,
                z,
                shared_bytes,
                stream.submission().handle,
                separate,
                packed
            ))
        }
    }

    /// Launches blocks that all run at once.
    ///
    /// # Safety
    /// As for [`Self::launch`].
    pub unsafe fn launch_cooperative(
        &self,
        [grid_x, grid_y, grid_z]: [u32; 3],
        [x, y, z]: [u32; 3],
        shared_bytes: u32,
        stream: &Stream,
        arguments: &[*mut c_void],
    ) -> Result {
        let (code, list) = (self.function, arguments.as_ptr().cast_mut());
        // SAFETY: function and stream are live, and the caller vouches for the arguments.
        unsafe {
            call!(hipModuleLaunchCooperativeKernel(
                code,
                grid_x,
                grid_y,
                grid_z,
                x,
                y,
                z,
                shared_bytes,
                stream.submission().handle,
                list
            ))
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is ours, and its owner has waited for its launches.
        report(unsafe { call!(hipModuleUnload(self.handle)) });
    }
}
