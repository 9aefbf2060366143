//! HSA's loader interface. A code object reader refers to the bytes of a code object. An executable
//! holds the code objects that have been loaded from readers, and their symbols.

mod image;
mod symbol;

use std::collections::BTreeMap;

use hsa_types::*;
use parking_lot::Mutex;

pub(crate) use self::symbol::kernel_at;
use self::{
    image::Refusal,
    symbol::{Registered, Symbol},
};
use crate::{
    agent::Device,
    boundary::{Array, INVALID_ARGUMENT, Out, Result, Text, UserData, iterate, require, status},
    memory::{Allocation, Published},
    registry::Registry,
    report,
};

/// A reader borrows the caller's bytes, as in AMD's runtime: they must outlive it.
struct Reader {
    address: usize,
    len: usize,
}

static READERS: Registry<Reader> = Registry::new(HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER);
static EXECUTABLES: Registry<Mutex<Executable>> =
    Registry::new(HSA_STATUS_ERROR_INVALID_EXECUTABLE);

#[derive(Default)]
struct Executable {
    /// By the agent's handle, then by name.
    symbols: BTreeMap<(u64, String), Registered>,
    images: Vec<Published>,
    is_frozen: bool,
}

impl Executable {
    fn define(&mut self, agent: hsa_agent_t, symbol: Symbol) -> Result {
        let key = (agent.handle, symbol.name().to_owned());
        require(!self.symbols.contains_key(&key), HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED)?;
        self.symbols.insert(key, symbol.register());
        Ok(())
    }

    fn find(&self, agent: hsa_agent_t, name: &str) -> Option<&Registered> {
        self.symbols.get(&(agent.handle, name.to_owned()))
    }

    /// Returns the address of the image.
    fn load(&mut self, agent: hsa_agent_t, file: &[u8]) -> Result<usize> {
        let device = Device::of(agent)?;
        let external = |name: &str| self.find(agent, name).map(|symbol| symbol.address());
        let image = image::load(file, device.gpu, external).map_err(|refusal| {
            report::say(format_args!("refused a code object: {refusal}"));
            match refusal {
                Refusal::Flags { .. } => HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS,
                Refusal::Undefined(_) => HSA_STATUS_ERROR_VARIABLE_UNDEFINED,
                Refusal::TooLarge(_) => HSA_STATUS_ERROR_OUT_OF_RESOURCES,
                _ => HSA_STATUS_ERROR_INVALID_CODE_OBJECT,
            }
        })?;
        let start = image.memory.start;
        self.images.push(image.memory.for_gpus(device.bit()).publish());
        image.objects.into_iter().try_for_each(|object| self.define(agent, Symbol::new(object)))?;
        Ok(start)
    }
}

/// Runs `body` on an executable, unless it is frozen.
fn change(executable: hsa_executable_t, body: impl FnOnce(&mut Executable) -> Result) -> Result {
    let executable = EXECUTABLES.get(executable.handle)?;
    let mut executable = executable.lock();
    require(!executable.is_frozen, HSA_STATUS_ERROR_FROZEN_EXECUTABLE)?;
    body(&mut executable)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_create_from_memory(
    bytes: Array<u8>,
    len: usize,
    reader: Out<hsa_code_object_reader_t>,
) -> hsa_status_t {
    status(|| {
        require(len > 0, INVALID_ARGUMENT)?;
        let handle = READERS.add(Reader { address: bytes.items(len)?.as_ptr() as usize, len });
        reader.set(hsa_code_object_reader_t { handle })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_code_object_reader_destroy(reader: hsa_code_object_reader_t) -> hsa_status_t {
    status(|| READERS.remove(reader.handle).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_create_alt(
    profile: hsa_profile_t,
    _rounding: hsa_default_float_rounding_mode_t,
    _options: Text,
    executable: Out<hsa_executable_t>,
) -> hsa_status_t {
    status(|| {
        require(profile == HSA_PROFILE_BASE || profile == HSA_PROFILE_FULL, INVALID_ARGUMENT)?;
        executable.set(hsa_executable_t { handle: EXECUTABLES.add(Mutex::default()) })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_destroy(executable: hsa_executable_t) -> hsa_status_t {
    status(|| EXECUTABLES.remove(executable.handle).map(drop))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_agent_global_variable_define(
    executable: hsa_executable_t,
    agent: hsa_agent_t,
    name: Text,
    address: usize,
) -> hsa_status_t {
    status(|| {
        let name = name.get()?.to_owned();
        let object = image::Object { name, address, size: 0, is_read_only: false, clang: None };
        change(executable, |executable| executable.define(agent, Symbol::new(object)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_load_agent_code_object(
    executable: hsa_executable_t,
    agent: hsa_agent_t,
    reader: hsa_code_object_reader_t,
    _options: Text,
    loaded: Option<&mut hsa_loaded_code_object_t>,
) -> hsa_status_t {
    status(|| {
        let Reader { address, len } = *READERS.get(reader.handle)?;
        // SAFETY: the caller keeps a reader's bytes until it destroys the reader.
        let file = unsafe { std::slice::from_raw_parts(address as *const u8, len) };
        change(executable, |executable| {
            let handle = executable.load(agent, file)? as u64;
            loaded.into_iter().for_each(|loaded| loaded.handle = handle);
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_freeze(executable: hsa_executable_t, _options: Text) -> hsa_status_t {
    status(|| {
        change(executable, |executable| {
            executable.is_frozen = true;
            Ok(())
        })
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_get_symbol_by_name(
    executable: hsa_executable_t,
    name: Text,
    agent: Option<&hsa_agent_t>,
    symbol: Out<hsa_executable_symbol_t>,
) -> hsa_status_t {
    status(|| {
        let (executable, name) = (EXECUTABLES.get(executable.handle)?, name.get()?);
        let found =
            agent.and_then(|&agent| executable.lock().find(agent, name).map(Registered::handle));
        symbol.set(found.ok_or(HSA_STATUS_ERROR_INVALID_SYMBOL_NAME)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_iterate_symbols(
    executable: hsa_executable_t,
    visit: Option<
        extern "C" fn(hsa_executable_t, hsa_executable_symbol_t, UserData) -> hsa_status_t,
    >,
    data: UserData,
) -> hsa_status_t {
    status(|| {
        let visit = visit.ok_or(INVALID_ARGUMENT)?;
        let found = EXECUTABLES.get(executable.handle)?;
        let symbols: Vec<_> = found.lock().symbols.values().map(Registered::handle).collect();
        iterate(symbols, |symbol| visit(executable, symbol, data))
    })
}

/// Version 1.0 of AMD's loader extension. HIP uses only its first function.
#[repr(C)]
pub(crate) struct Extension {
    query_host_address: extern "C" fn(usize, Out<*mut u8>) -> hsa_status_t,
    query_segment_descriptors: extern "C" fn() -> hsa_status_t,
    query_executable: extern "C" fn() -> hsa_status_t,
}

pub(crate) const EXTENSION: Extension =
    Extension { query_host_address, query_segment_descriptors: query, query_executable: query };

extern "C" fn query_host_address(address: usize, host: Out<*mut u8>) -> hsa_status_t {
    status(|| {
        let allocation = Allocation::containing(address);
        host.set(allocation.and_then(|it| it.bytes(address, 1)).ok_or(INVALID_ARGUMENT)?)
    })
}

extern "C" fn query() -> hsa_status_t {
    report::unsupported("a debugger's query of the loader")
}
