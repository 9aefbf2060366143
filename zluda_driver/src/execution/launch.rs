//! Checks a kernel launch, chooses the code for it, and hands it to HIP.
//!
//! This is the end of a launch's path. It knows nothing of CUDA's streams or their capture, which
//! [`Queue`](super::Queue) has dealt with.
//!
//! Once its kernel is loaded, an ordinary launch allocates nothing and takes no global lock. A kernel
//! whose atomics need device memory takes a read lock on the address map, and so does one that may be given
//! managed memory to prefetch. A recursive kernel locks HIP's stack limit.

use abi::{BlockSize, Variant};
use cuda_types::*;

use crate::{
    base::{Result, require, valid},
    code::{Call, Function, LaunchImports},
    device::{MAX_BLOCK, MAX_GRID},
    hip::{self, Code},
    memory::{Pointer, managed},
};

/// The shape of a launch: all that the program chooses but the function and its arguments.
#[derive(Clone, Copy)]
pub struct Launch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    /// Whether all its blocks must run at once, so that they can wait for each other.
    pub cooperative: bool,
}

impl Launch {
    /// Checks that the function can be launched in this shape, which compiles it if necessary.
    pub fn check<'a>(&self, function: &'a Function) -> Result<&'a Code> {
        let fits = |sizes: [u32; 3], limits: [u32; 3]| {
            sizes.into_iter().zip(limits).all(|(size, limit)| (1..=limit).contains(&size))
        };
        valid(fits(self.grid, MAX_GRID) && fits(self.block, MAX_BLOCK))?;
        let (threads, allowed) = (self.threads(), function.entry().kernel.block);
        valid(threads <= allowed.max_threads())?;
        valid(!matches!(allowed, BlockSize::Exactly(block) if block != self.block))?;
        let code = function.code_with_shared(threads, self.shared_bytes)?;
        valid(self.shared_bytes <= function.max_dynamic_shared_bytes(code.shared_variable_bytes))?;
        if self.cooperative {
            let each = function.resident_blocks(threads, self.shared_bytes as usize)?;
            let room = each * function.device().multiprocessors();
            let blocks: u64 = self.grid.into_iter().map(u64::from).product();
            require(blocks <= room.into(), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)?;
        }
        Ok(code)
    }

    fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    /// Whether nothing but the context's failures can change the code for this launch.
    pub fn is_plain(&self, function: &Function) -> bool {
        self.check(function).is_ok_and(|code| {
            let varies =
                code.stack.is_some() || code.is_parent || !code.device_memory_arguments.is_empty();
            !varies
                && code.allows_block(self.block)
                && !self.cooperative
                && self.grid[0] <= u32::MAX / self.block[0]
                && !function.needs_slab(code, self.shared_bytes)
        })
    }

    /// Puts the launch on a stream of the function's GPU. `ordinary` is what [`Self::check`] has given, and
    /// `launch_buffer` is for a kernel that launches work.
    pub fn dispatch(
        &self,
        ordinary: &Code,
        call: Call,
        stream: &hip::Stream,
        launch_buffer: u64,
    ) -> Result {
        let function = call.function();
        let (device, runtime) = (function.device(), &function.instance.runtime);
        runtime.flush();
        function.instance.program.note_launch();
        if managed::may_need_prefetch(device) {
            call.words().for_each(|address| managed::prefetch_for_kernel(device, address));
        }
        let limit = ordinary.stack.map(|_| function.instance.context.limit(CU_LIMIT_STACK_SIZE));
        let limit = limit.transpose()?;
        // The ordinary code has the stack limit that held when it was loaded.
        let is_stale = limit != ordinary.stack.map(|it| it.limit);
        let far = !has_device_memory_for(ordinary, call) || !ordinary.allows_block(self.block);

        // An AMD dispatch counts threads, not blocks, in 32 bits. A wider grid runs in slices.
        let (width, most) = (self.grid[0], u32::MAX / self.block[0]);
        let is_sliced = width > most;
        let slab_bytes = Some(self.shared_bytes).filter(|&it| function.needs_slab(ordinary, it));
        for first in (0..width).step_by(most as usize) {
            let code = if far
                || is_sliced
                || self.cooperative
                || is_stale
                || slab_bytes.is_some()
                || ordinary.is_parent
            {
                let variant = Variant { piece: is_sliced, far, ..function.variant(self.threads()) };
                let imports = LaunchImports {
                    grid_barrier: self.cooperative,
                    first_block: first,
                    grid_width: if is_sliced { width } else { 0 },
                    stack_limit: limit,
                    slab_bytes,
                    launch_buffer: if ordinary.is_parent { launch_buffer } else { 0 },
                };
                function.code_for(variant, imports)?
            } else {
                ordinary
            };
            if code.can_fail {
                runtime.expect_failure();
            }
            if let Some(stack) = code.stack {
                device.gpu.reserve_stack(stack.bytes)?;
            }
            let grid = [most.min(width - first), self.grid[1], self.grid[2]];
            // A block with a slab takes all the LDS, so that no more are resident than there are slabs.
            let rest_of_lds = device.shared_bytes() - code.static_shared_bytes;
            let shared_bytes = slab_bytes.map_or(self.shared_bytes, |_| rest_of_lds);
            Self { grid, shared_bytes, ..*self }.dispatch_code(code, call, stream)?;
        }
        Ok(())
    }

    /// `code` is a variant of the call's function.
    fn dispatch_code(&self, code: &Code, call: Call, stream: &hip::Stream) -> Result {
        let Self { grid, block, shared_bytes, cooperative } = *self;
        // SAFETY: the arguments of a `Call` cover its kernel's parameters, and it may run with them.
        let launch = || unsafe { code.launch(grid, block, shared_bytes, stream, call.arguments()) };
        let device = call.function().device();
        if !cooperative {
            launch()
        } else if device.gpu.properties.cooperativeLaunch == 0 {
            device.emulate_cooperative_launch(stream, launch)
        } else {
            // HIP's cooperative launch takes only separate arguments.
            let saved = call.save();
            // SAFETY: as above.
            unsafe { code.launch_cooperative(grid, block, shared_bytes, stream, saved.addresses()) }
        }
    }
}

/// Whether each pointer that the code uses for atomics is null or in its own GPU's memory. Most of the hardware's
/// atomics work only there, so any other launch needs the variant that uses compare-and-swap.
fn has_device_memory_for(code: &Code, call: Call) -> bool {
    let device = call.function().device();
    code.device_memory_arguments.iter().all(|&offset| {
        let address = call.pointer_at(offset);
        address == 0
            || Pointer::find(address).is_some_and(|it| it.allocation.is_device_memory_of(device))
    })
}
