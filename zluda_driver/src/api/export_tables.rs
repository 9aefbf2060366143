//! The undocumented tables of functions that NVIDIA's runtime gets from `cuGetExportTable`.
//! `docs/driver.md` says what each is for.

use std::{ffi::c_void, ptr, sync::atomic::AtomicU32};

use cuda_types::*;

use super::{
    Api,
    arguments::{Image, Out},
    exports::Word,
    module::load_module,
};
use crate::{
    base::{Error, Handle, Result},
    code::Module,
    device::{Context, Device, StoredValue, context_stack},
};

/// Defines a table. Slot 0 holds its size in bytes, unless it is given a function.
macro_rules! table {
    ($name:ident[$length:literal] { $($slot:literal: $function:expr),* $(,)? }) => {
        pub static $name: [Word; $length] = {
            extern "system" fn unknown<const SLOT: usize>() -> cuda_types::CUresult {
                $crate::api::export_tables::refuse_slot(stringify!($name), SLOT)
            }
            let mut slots = [Word(std::ptr::null()); $length];
            seq_macro::seq!(SLOT in 0..$length { slots[SLOT] = Word(unknown::<SLOT> as _); });
            slots[0] = Word(std::ptr::without_provenance($length * size_of::<Word>()));
            $(slots[$slot] = Word($function as _);)*
            slots
        };
    };
}

pub(super) fn refuse_slot(table: &str, slot: usize) -> CUresult {
    let name = format!("function {slot} of the export table {table}");
    c_api::call(&name, &[], || Err(Error::unsupported(&name)))
}

pub(super) use table;

table!(RUNTIME[13] {
    1: <Api>::load_fatbin,
    2: <Api>::get_primary_context,
    // This has three more arguments, which have only been seen as zero.
    6: <Api>::load_fatbin,
    7: <Api>::acknowledge,
    12: <Api>::acknowledge,
});
table!(HOOKS[7] { 2: get_switches::<1024>, 6: get_switches::<14> });
table!(THREAD_STATE[4] { 2: <Api>::get_current_context });
table!(CONTEXT_STORAGE[4] {
    0: <Api>::store_in_context,
    1: <Api>::remove_from_context,
    2: <Api>::find_in_context,
    3: ptr::null::<c_void>(),
});
table!(CONTEXT_CHECK[4] { 2: <Api>::check_context, 3: <Api>::acknowledge });
table!(CONTEXT_QUERY[96] { 4: <Api>::cuCtxGetId });

/// `identifier` has the table's 16 bytes in memory order.
pub fn find(identifier: u128) -> Result<&'static [Word]> {
    Ok(match identifier {
        0x6bd5fb6c_5bf4e74a_8987d939_12fd9df9 => &RUNTIME,
        0xa094798c_2e742e74_93f20800_200c0a66 => &HOOKS,
        0x42d85a81_23f6cb47_8298f6e7_8a3aecdc => &THREAD_STATE,
        0xc693336e_1121df11_a8c368f3_55d89593 => &CONTEXT_STORAGE,
        0x263e8860_7cd26143_92f6bbd5_006dfa7e => &CONTEXT_CHECK,
        0x21318c60_97143248_8ca641ff_7324c8f2 => &CONTEXT_QUERY,
        abi::interop::TABLE => &super::interop_table::INTEROP,
        abi::setup::TABLE => &super::doctor_table::SETUP,
        #[cfg(feature = "validation")]
        VALIDATION_IDENTIFIER => &super::validation::VALIDATION,
        #[cfg(not(feature = "validation"))]
        VALIDATION_IDENTIFIER => {
            let what = "NVIDIA's runtime, in a build without the `validation` feature,";
            return Err(Error::unsupported(what));
        }
        DRIVERS_RUNTIME_IDENTIFIER => {
            let message = "this program's CUDA runtime cannot start. From CUDA 13 on, the runtime for Windows \
                hands its work to nvcudart_hybrid64.dll, which only NVIDIA's display driver has. Use a \
                build of the program for CUDA 12 or 11";
            return Err(Error::new(CUDA_ERROR_INVALID_VALUE, message));
        }
        _ if OPTIONAL.contains(&identifier) => return Err(CUDA_ERROR_INVALID_VALUE.into()),
        _ => {
            let message = format!(
                "the export table {identifier:032x}, which is private to NVIDIA's libraries, is not supported"
            );
            return Err(Error::new(CUDA_ERROR_INVALID_VALUE, message));
        }
    })
}

/// Every runtime since 12.9 asks for the first of these tables, and NVRTC and nvJitLink for the second. They do without
/// them, so these are refused in silence.
const OPTIONAL: [u128; 2] =
    [0xf8cff951_21468b4e_b9e2fb46_9e7c0dd9, 0xda9151d3_3ae6cc41_a5c04f26_d533e328];

/// Through this table, a runtime asks for the copy of itself that comes with NVIDIA's driver.
const DRIVERS_RUNTIME_IDENTIFIER: u128 = 0xdd9e98a4_f4104844_99b0e2ae_b7b432b5;

const VALIDATION_IDENTIFIER: u128 = 0xd4082055_bde6704b_8d34ba12_3c66e1f2;

/// Yields `COUNT` switches, all off, that seem to turn on a profiler's callbacks.
extern "system" fn get_switches<const COUNT: usize>(
    switches: Out<*const AtomicU32>,
    count: Out<usize>,
) {
    static SWITCHES: [AtomicU32; 4096] = [const { AtomicU32::new(0) }; _];
    switches.set_optional(SWITCHES.as_ptr());
    count.set_optional(COUNT);
}

type Destructor = Option<extern "system" fn(Handle<Context>, usize, usize)>;

implement! { any_time:
    fn acknowledge() {
        Ok(())
    }
}

implement! { after_init:
    fn load_fatbin(module: Out<Handle<Module>>, wrapper: Image) {
        module.make(|| load_module(&wrapper.get()?))
    }

    // This neither retains nor activates the context.
    fn get_primary_context(context: Out<Handle<Context>>, device: CUdevice) {
        context.set(Device::get(device)?.primary_context().handle)
    }

    fn get_current_context(context: Out<Handle<Context>>) {
        context.set(context_stack::current())
    }

    fn store_in_context(context: Handle<Context>, key: usize, value: usize, destructor: Destructor) {
        let context = Context::named_or_current(context)?;
        let handle = context.handle;
        let destructor = move || destructor.into_iter().for_each(|run| run(handle, key, value));
        context.store(StoredValue { key, value, destructor: Box::new(destructor) });
        Ok(())
    }

    fn remove_from_context(context: Handle<Context>, key: usize) {
        Context::named_or_current(context).map(|context| context.forget(key))
    }

    // Nearly every call of the runtime starts with this.
    fn find_in_context(value: Out<usize>, context: Handle<Context>, key: usize) {
        let stored = Context::named_or_current(context).ok().and_then(|c| c.stored(key));
        value.set(stored.ok_or(CUDA_ERROR_INVALID_HANDLE)?)
    }

    fn check_context(_context: Handle<Context>, result: Out<u32>) {
        result.set(0)
    }
}
