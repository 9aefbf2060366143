//! Reads the header of a cubin, and the PTX that it carries if it was built with `-lineinfo` or `-G`.
//! The machine code in a cubin is never read.

use object::{Endianness, Object, ObjectSection, read::elf::ElfFile64};

use crate::{
    Error, field,
    payload::{Compression, Payload},
};

pub(crate) const HEADER_SIZE: usize = 64;
const MACHINE_CUDA: u16 = 190;

/// Made by `-lineinfo` and `-G`. A linked cubin has one for each unit, with a number appended.
const PTX_SECTION: &str = ".nv_debug_ptx_txt";

/// Whether an ELF file is for NVIDIA's GPUs.
pub(crate) fn is_cubin(header: &[u8]) -> bool {
    field(header, 18).map(u16::from_le_bytes) == Ok(MACHINE_CUDA)
}

/// Returns 86 for sm_86. The number is in the second byte of the ELF flags from version 8 of the ABI,
/// and in the first byte before that.
pub(crate) fn architecture(header: &[u8]) -> Option<u32> {
    let ([version], flags) = (field(header, 8).ok()?, field::<2>(header, 48).ok()?);
    Some(flags[usize::from(version >= 8)].into())
}

/// The size of a whole cubin, from its header: one of its two tables of headers comes last.
pub(crate) fn size(header: &[u8]) -> Result<usize, Error> {
    let table_end = |start_field, entry_size_field, count_field| {
        let entry_size = usize::from(u16::from_le_bytes(field(header, entry_size_field)?));
        let count = usize::from(u16::from_le_bytes(field(header, count_field)?));
        let end = usize::from_le_bytes(field(header, start_field)?).checked_add(entry_size * count);
        end.filter(|&end| isize::try_from(end).is_ok()).ok_or_else(crate::truncated)
    };
    Ok(table_end(32, 54, 56)?.max(table_end(40, 58, 60)?))
}

pub(crate) fn embedded_ptx(cubin: &[u8]) -> Result<Vec<Payload<'static>>, Error> {
    let file = ElfFile64::<Endianness>::parse(cubin).map_err(Error::invalid)?;
    let mut units: Vec<Vec<u8>> = Vec::new();
    let mut room = cubin.len();
    for section in
        file.sections().filter(|it| it.name().is_ok_and(|name| name.starts_with(PTX_SECTION)))
    {
        let data = section.data().map_err(Error::invalid)?;
        room = room.checked_sub(data.len()).ok_or(Error::invalid("its sections overlap"))?;
        // Its lines end in a zero byte. The linker may have put several units in one section.
        let mut has_version = false;
        units.push(Vec::new());
        for line in data.split(|&byte| byte == 0) {
            if line.starts_with(b".version") && std::mem::replace(&mut has_version, true) {
                units.push(Vec::new());
            }
            units.last_mut().into_iter().for_each(|unit| unit.extend(line.iter().chain(b"\n")));
        }
    }
    Ok(units.into_iter().map(|text| Payload::new(Compression::None, text)).collect())
}
