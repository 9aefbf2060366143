//! Reads the identity of a build of the compiler from its executable, without starting it.
//!
//! The identity is part of the key of all cached code, so an upgrade never runs old code. A worker
//! also sends its identity first, so the driver notices if the executable has been replaced.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use object::{
    Endianness, FileKind, Object, ReadCache,
    elf::{ELF_NOTE_GNU, FileHeader64, NT_GNU_BUILD_ID},
    read::{
        elf::{FileHeader, ProgramHeader},
        pe::PeFile64,
    },
};

use crate::{Failure, FailureKind};

pub(crate) struct Build {
    /// Absolute, because the program may change directory.
    pub executable: PathBuf,
    /// This crate's version, which stands for the protocol, and the linker's hash of the
    /// executable, which covers our compiler and LLVM. A copy of the file has the same identity.
    pub identity: String,
}

/// The executable has no identity that can be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the compiler {}: {cause}", executable.display())]
pub(crate) struct Unusable {
    executable: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    NotExecutable(#[from] object::Error),
    #[error("it has no build id")]
    NoBuildId,
}

impl From<Unusable> for Failure {
    fn from(error: Unusable) -> Self {
        Self::new(FailureKind::CompilerMissing, error)
    }
}

impl Build {
    pub fn of(executable: &Path) -> Result<Self, Unusable> {
        Self::read(executable).map_err(|cause| Unusable { executable: executable.into(), cause })
    }

    /// Reads only headers and notes: the symbol table alone has megabytes.
    fn read(executable: &Path) -> Result<Self, Cause> {
        let file = &ReadCache::new(File::open(executable)?);
        let id = match FileKind::parse(file)? {
            FileKind::Pe64 => PeFile64::parse(file)?.pdb_info()?.map(|it| it.guid().to_vec()),
            _ => elf_build_id(file)?,
        };
        let id: String = id.ok_or(Cause::NoBuildId)?.iter().map(|it| format!("{it:02x}")).collect();
        let identity = format!("{} {id}", env!("CARGO_PKG_VERSION"));
        Ok(Self { executable: std::path::absolute(executable)?, identity })
    }
}

fn elf_build_id(file: &ReadCache<File>) -> object::Result<Option<Vec<u8>>> {
    let header = FileHeader64::<Endianness>::parse(file)?;
    let endian = header.endian()?;
    for segment in header.program_headers(endian, file)? {
        for note in segment.notes(endian, file)?.into_iter().flatten() {
            let note = note?;
            if note.name() == ELF_NOTE_GNU && note.n_type(endian) == NT_GNU_BUILD_ID {
                return Ok(Some(note.desc().into()));
            }
        }
    }
    Ok(None)
}
