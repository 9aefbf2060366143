//! Loads one code object: checks its ELF header against the GPU, copies its segments to device
//! memory, resolves its symbols and applies its relocations.

use std::{ops::Range, slice};

use emulated_gpu::Gpu;
use object::{
    LittleEndian as Little, SectionIndex, elf,
    read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym},
};

use crate::memory::Allocation;

type Header = elf::FileHeader64<Little>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
/// `EI_ABIVERSION` of code objects v4 to v6.
const ABI_VERSIONS: Range<u8> = 2..5;

const R_AMDGPU_ABS32_LO: u32 = 1;
const R_AMDGPU_ABS32_HI: u32 = 2;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_ABS32: u32 = 6;
const R_AMDGPU_RELATIVE64: u32 = 13;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("it is not a well-formed little-endian ELF64 file: {0}")]
    Malformed(#[from] object::Error),
    #[error("its ELF machine is {0}, not AMDGPU's 224")]
    Machine(u16),
    #[error("its OS ABI is {0}, not HSA's 64")]
    OsAbi(u8),
    #[error("its ABI version is {0}, but code objects v4 to v6 have 2 to 4")]
    AbiVersion(u8),
    #[error("its ELF type is {0}, not a linked shared object's 3")]
    Type(u16),
    #[error("its ELF flags are {found:#x}, but {gpu} needs {needed:#x}")]
    Flags { found: u32, gpu: &'static str, needed: u32 },
    #[error("{0} lies outside its segments")]
    Outside(String),
    #[error("symbol `{0}` is undefined")]
    Undefined(String),
    #[error("the relocation at {offset:#x} has the unknown type {kind}")]
    Relocation { offset: u64, kind: u32 },
    #[error("its {0} bytes do not fit in memory")]
    TooLarge(u64),
}

/// A global object: a variable, or a kernel's descriptor.
pub(crate) struct Object {
    pub(crate) name: String,
    pub(crate) address: usize,
    pub(crate) size: usize,
    pub(crate) is_read_only: bool,
    /// The major version of the clang that compiled it, if that was clang.
    pub(crate) clang: Option<u32>,
}

/// A relocated code object.
pub(crate) struct Image {
    pub(crate) memory: Allocation,
    pub(crate) objects: Vec<Object>,
}

/// Loads `file` for `gpu`. `external` gives the address of a symbol that the file does not define.
pub(crate) fn load(
    file: &[u8],
    gpu: &Gpu,
    external: impl Fn(&str) -> Option<usize>,
) -> Result<Image, Refusal> {
    let header = Header::parse(file)?;
    header.endian()?;
    check_header(header, gpu)?;

    let segments = header.program_headers(Little, file)?;
    let segments = segments.iter().filter(|segment| segment.p_type(Little) == elf::PT_LOAD);
    let ends = segments.clone().map(|it| it.p_vaddr(Little).saturating_add(it.p_memsz(Little)));
    let len = ends.max().unwrap_or(0);
    let memory = Allocation::device(len as usize).ok_or(Refusal::TooLarge(len))?;
    // SAFETY: the allocation has `len` initialised bytes, and nobody else knows of it yet.
    let bytes = unsafe { slice::from_raw_parts_mut(memory.host as *mut u8, memory.len) };
    for segment in segments {
        let outside = || Refusal::Outside("a segment's data".into());
        let data = segment.data(Little, file).map_err(|()| outside())?;
        let place = &mut bytes[segment.p_vaddr(Little) as usize..][..segment.p_memsz(Little) as _];
        let (initialised, zeroed) = place.split_at_mut_checked(data.len()).ok_or_else(outside)?;
        initialised.copy_from_slice(data);
        zeroed.fill(0);
    }

    let sections = header.sections(Little, file)?;
    let (addresses, objects) = resolve_symbols(file, &sections, &memory, external)?;
    for section in sections.iter() {
        let is_dynamic = section.sh_info(Little) == 0;
        if let Some((relocations, _)) = section.rela(Little, file)?.filter(|_| is_dynamic) {
            for relocation in relocations {
                relocate(bytes, memory.start, relocation, &addresses)?;
            }
        }
    }
    Ok(Image { memory, objects })
}

fn check_header(header: &Header, gpu: &Gpu) -> Result<(), Refusal> {
    let (machine, kind) = (header.e_machine(Little), header.e_type(Little));
    let (os_abi, version) = (header.e_ident.os_abi.0, header.e_ident.abi_version);
    // The ELF flags have two bits for each of `sramecc` and `xnack`: 0 if the GPU lacks the
    // feature, 1 for any setting, 2 for off and 3 for on.
    let (found, mut needed) = (header.e_flags(Little).0, gpu.elf_machine());
    for (is_on, first) in gpu.features().into_iter().zip([10, 8]) {
        let takes_any = found >> first & 3 == 1;
        needed |=
            is_on.map_or(0, |is_on| if takes_any { 1 } else { 2 + u32::from(is_on) }) << first;
    }
    let checks = [
        (machine == elf::EM_AMDGPU, Refusal::Machine(machine.0)),
        (os_abi == ELFOSABI_AMDGPU_HSA, Refusal::OsAbi(os_abi)),
        (ABI_VERSIONS.contains(&version), Refusal::AbiVersion(version)),
        (kind == elf::ET_DYN, Refusal::Type(kind.0)),
        (found == needed, Refusal::Flags { found, gpu: gpu.name(), needed }),
    ];
    checks.into_iter().try_for_each(|(holds, refusal)| if holds { Ok(()) } else { Err(refusal) })
}

fn clang_version(file: &[u8], sections: &SectionTable<Header>) -> Option<u32> {
    let (_, comment) = sections.section_by_name(Little, b".comment")?;
    let comment = String::from_utf8_lossy(comment.data(Little, file).ok()?);
    comment.split_once("clang version ")?.1.split_once('.')?.0.parse().ok()
}

/// A symbol's address, or its name if it has neither a definition nor a type. That is an error only if a
/// relocation needs it.
type Address = Result<usize, String>;

/// The address of every dynamic symbol by index, and the objects that the file defines.
fn resolve_symbols(
    file: &[u8],
    sections: &SectionTable<Header>,
    memory: &Allocation,
    external: impl Fn(&str) -> Option<usize>,
) -> Result<(Vec<Address>, Vec<Object>), Refusal> {
    let symbols = sections.symbols(Little, file, elf::SHT_DYNSYM)?;
    let (mut addresses, mut objects) = (vec![Ok(0)], Vec::new());
    let clang = clang_version(file, sections);
    for symbol in symbols.iter().skip(1) {
        let name = String::from_utf8_lossy(symbols.symbol_name(Little, symbol)?).into_owned();
        let (value, size) = (symbol.st_value(Little) as usize, symbol.st_size(Little) as usize);
        addresses.push(match symbol.st_shndx(Little) {
            elf::SHN_UNDEF if symbol.st_type() == elf::STT_NOTYPE => external(&name).ok_or(name),
            elf::SHN_UNDEF => Ok(external(&name).ok_or(Refusal::Undefined(name))?),
            elf::SHN_ABS => Ok(value),
            section => {
                let address = memory.start.wrapping_add(value);
                if memory.bytes(address, size).is_none() {
                    return Err(Refusal::Outside(format!("symbol `{name}`")));
                }
                if symbol.st_type() == elf::STT_OBJECT {
                    let flags = sections.section(SectionIndex(section.0.into()))?.sh_flags(Little);
                    let is_read_only = !flags.contains(elf::SHF_WRITE);
                    objects.push(Object { name, address, size, is_read_only, clang });
                }
                Ok(address)
            }
        });
    }
    Ok((addresses, objects))
}

fn relocate(
    bytes: &mut [u8],
    base: usize,
    relocation: &elf::Rela64<Little>,
    addresses: &[Address],
) -> Result<(), Refusal> {
    let (offset, kind) = (relocation.r_offset(Little), relocation.r_type(Little, false).0);
    let outside = || Refusal::Outside(format!("the relocation at {offset:#x}"));
    let symbol = addresses.get(relocation.r_sym(Little, false) as usize).ok_or_else(outside)?;
    let symbol = symbol.clone().map_err(Refusal::Undefined)?;
    let (origin, part) = match kind {
        R_AMDGPU_ABS32_LO | R_AMDGPU_ABS32 => (symbol, 0..4),
        R_AMDGPU_ABS32_HI => (symbol, 4..8),
        R_AMDGPU_ABS64 => (symbol, 0..8),
        R_AMDGPU_RELATIVE64 => (base, 0..8),
        _ => return Err(Refusal::Relocation { offset, kind }),
    };
    let value = (origin as u64).wrapping_add_signed(relocation.r_addend(Little)).to_le_bytes();
    let place = bytes.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..part.len()));
    place.ok_or_else(outside)?.copy_from_slice(&value[part]);
    Ok(())
}
