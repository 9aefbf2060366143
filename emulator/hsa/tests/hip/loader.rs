//! Tests that the emulator's loader refuses malformed code objects, and says why. HIP rejects some of
//! them before the loader sees them, so these tests call the HSA interface directly.

use std::{ptr, sync::LazyLock};

use hsa_types::*;
use object::{Object, ObjectSection, ObjectSymbol};

use crate::support::{
    child::in_child,
    hip::Module,
    hsa::{gpu, hsa, try_hsa},
    rtc::compile,
};

static CODE: LazyLock<Vec<u8>> =
    LazyLock::new(|| compile("__device__ u32 target; __device__ u32* pointer = &target;"));

/// The status of loading `code` for the GPU.
fn load(code: &[u8]) -> hsa_status_t {
    let (gpu, no_options, image) = (gpu(), ptr::null(), code.as_ptr().cast());
    let (mut reader, mut executable) = Default::default();
    let rounding = HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT;
    hsa!(hsa_executable_create_alt(HSA_PROFILE_BASE, rounding, no_options, &raw mut executable));
    hsa!(hsa_code_object_reader_create_from_memory(image, code.len(), &raw mut reader));
    let loaded = ptr::null_mut();
    try_hsa!(hsa_executable_load_agent_code_object(executable, gpu, reader, no_options, loaded))
}

fn patched(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut code = CODE.clone();
    code[offset..][..bytes.len()].copy_from_slice(bytes);
    code
}

fn section(name: &str) -> usize {
    let file = object::File::parse(&CODE[..]).unwrap();
    file.section_by_name(name).unwrap().file_range().unwrap().0 as usize
}

/// Clears the section index of the dynamic symbol `target`.
fn with_undefined_symbol() -> Vec<u8> {
    let file = object::File::parse(&CODE[..]).unwrap();
    let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok("target")).unwrap();
    patched(section(".dynsym") + 24 * symbol.index().0 + 6, &[0, 0])
}

macro_rules! refusals {
    ($($name:ident: $code:expr => $status:ident, $why:literal,)*) => {$(
        #[test]
        fn $name() {
            let outcome = in_child(&[], || $code, |code| assert_eq!(load(&code), $status));
            outcome.succeeded().said(&["refused a code object", $why]);
        }
    )*};
}

const INVALID: hsa_status_t = HSA_STATUS_ERROR_INVALID_CODE_OBJECT;
const INCOMPATIBLE: hsa_status_t = HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS;
const UNDEFINED: hsa_status_t = HSA_STATUS_ERROR_VARIABLE_UNDEFINED;

refusals! {
    not_elf: patched(0, b"text") => INVALID, "not a well-formed",
    truncated: CODE[..CODE.len() / 2].to_vec() => INVALID, "",
    os_abi: patched(7, &[65]) => INVALID, "OS ABI is 65",
    abi_version: patched(8, &[1]) => INVALID, "ABI version is 1",
    not_linked: patched(16, &[1]) => INVALID, "ELF type is 1",
    machine: patched(18, &[62]) => INVALID, "ELF machine is 62",
    another_gpu: patched(48, &[0x36]) => INCOMPATIBLE, "flags are 0x36, but gfx1100 needs 0x41",
    xnack: patched(49, &[3]) => INCOMPATIBLE, "flags are 0x341",
    undefined_symbol: with_undefined_symbol() => UNDEFINED, "symbol `target` is undefined",
    unknown_relocation: patched(section(".rela.dyn") + 8, &[99]) => INVALID, "unknown type 99",
    wild_relocation: patched(section(".rela.dyn") + 4, &[1]) => INVALID, "lies outside",
}

#[test]
fn the_unpatched_code_loads() {
    assert_eq!(load(&CODE), HSA_STATUS_SUCCESS);
}

#[test]
fn a_refusal_reaches_the_program_through_hip() {
    let body = |code| assert!(Module::load(code).is_err());
    in_child(&[], with_undefined_symbol, body).succeeded().said(&["`target` is undefined"]);
}
