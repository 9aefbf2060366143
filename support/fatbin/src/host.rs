//! Finds the images inside a file: an ELF or Windows executable or library, an object file, a static
//! library, or several fatbins in a row. The `carmine` command uses this to read programs without
//! running them.

use std::collections::{HashMap, HashSet};

use object::{AddressSize, FileKind, Object, ObjectSection, read::archive::ArchiveFile};

use crate::{
    CONTAINER_MAGIC, ELF_MAGIC, Error, Image, LINKED_WRAPPER, container::Container, cubin, field,
};

const ARCHIVE_MAGIC: [u8; 4] = *b"!<ar";
const WINDOWS_MAGIC: &[u8] = b"MZ";
const WRAPPER_SIZE: usize = 24;

/// Whether a file that starts with these bytes is of a binary format that can hold images. The first 32
/// are enough.
pub fn is_binary(start: &[u8]) -> bool {
    start.starts_with(WINDOWS_MAGIC)
        || is_windows_object(start)
        || matches!(start.first_chunk().copied(), Some(ELF_MAGIC | CONTAINER_MAGIC | ARCHIVE_MAGIC))
}

/// The images in a file's contents. A host binary may hold none. A file of any other format is read
/// as a single image.
pub fn images(file: &[u8]) -> Result<Vec<Image<'_>>, Error> {
    match file.first_chunk().copied() {
        Some(ELF_MAGIC) if !cubin::is_cubin(file) => in_host_binary(file),
        Some(ARCHIVE_MAGIC) => in_archive(file),
        Some(CONTAINER_MAGIC) => {
            Ok(containers(file)?.into_iter().map(|(_, unit)| Image::of(unit)).collect())
        }
        _ if file.starts_with(WINDOWS_MAGIC) || is_windows_object(file) => in_host_binary(file),
        _ => Ok(vec![Image::parse(file)?]),
    }
}

fn is_windows_object(file: &[u8]) -> bool {
    matches!(FileKind::parse(file), Ok(FileKind::Coff | FileKind::CoffBig))
}

fn in_archive(file: &[u8]) -> Result<Vec<Image<'_>>, Error> {
    let mut images = Vec::new();
    for member in ArchiveFile::parse(file).map_err(Error::invalid)?.members() {
        let member = member.and_then(|member| member.data(file)).map_err(Error::invalid)?;
        if member.starts_with(&ELF_MAGIC) || is_windows_object(member) {
            images.extend(in_host_binary(member)?);
        }
    }
    Ok(images)
}

fn in_host_binary(bytes: &[u8]) -> Result<Vec<Image<'_>>, Error> {
    let file = object::File::parse(bytes).map_err(Error::invalid)?;
    // CUDA has no 32-bit hosts.
    if file.architecture().address_size() != Some(AddressSize::U64) {
        return Ok(Vec::new());
    }
    // A linked Windows file keeps only the first eight characters of a section's name.
    let kept =
        |name: &'static str| if bytes.starts_with(WINDOWS_MAGIC) { &name[..8] } else { name };
    let section = |name| match file.section_by_name(kept(name)) {
        Some(section) => Ok((section.address(), section.data().map_err(Error::invalid)?)),
        None => Ok((0, &[][..])),
    };

    // The device linker's output is only machine code, and every executable has one, even with
    // nothing to link. The units that went into it have a section of their own.
    let linked = linked_containers(&file, section(".nvFatBinSegment")?)?;
    let (address, whole_programs) = section(".nv_fatbin")?;
    let mut images: Vec<_> = containers(whole_programs)?
        .into_iter()
        .filter(|(offset, _)| !linked.contains(&address.wrapping_add(*offset as u64)))
        .map(|(_, unit)| Image::of(unit))
        .collect();
    let relocatable = containers(section("__nv_relfatbin")?.1)?;
    if !relocatable.is_empty() {
        let units = relocatable.into_iter().map(|(_, unit)| unit).collect();
        images.push(Image { units, linked: None });
    }
    Ok(images)
}

/// The addresses of the containers that the device linker's wrappers point to.
fn linked_containers(
    file: &object::File,
    (address, wrappers): (u64, &[u8]),
) -> Result<HashSet<u64>, Error> {
    let section = address..address.saturating_add(wrappers.len() as u64);
    let relocated: HashMap<_, _> = file
        .dynamic_relocations()
        .into_iter()
        .flatten()
        .filter(|(place, _)| section.contains(place))
        .map(|(place, relocation)| (place - address, relocation.addend().cast_unsigned()))
        .collect();
    let mut linked = HashSet::new();
    for (index, wrapper) in wrappers.chunks_exact(WRAPPER_SIZE).enumerate() {
        if u32::from_le_bytes(field(wrapper, 4)?) == LINKED_WRAPPER {
            let in_place = u64::from_le_bytes(field(wrapper, 8)?);
            let pointer = (index * WRAPPER_SIZE + 8) as u64;
            linked.insert(relocated.get(&pointer).copied().unwrap_or(in_place));
        }
    }
    Ok(linked)
}

/// The containers that follow one another in `bytes`, with their offsets. Zeros pad between them.
fn containers(bytes: &[u8]) -> Result<Vec<(usize, Container<'_>)>, Error> {
    let mut containers = Vec::new();
    let mut offset = 0;
    while let Some(padding) = bytes[offset..].iter().position(|&byte| byte != 0) {
        offset += padding;
        let (container, size) = Container::parse(&bytes[offset..])?;
        containers.push((offset, container));
        offset += size;
    }
    Ok(containers)
}
