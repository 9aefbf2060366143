//! Tells one build of the compiler from another, without starting it.

use std::{
    error,
    fs::File,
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

use crate::Error;

pub(crate) struct Build {
    /// Absolute, because the program may change directory.
    pub executable: PathBuf,
    /// This crate's version, which stands for the protocol, and the linker's hash of the
    /// executable, which covers our compiler and LLVM. A copy of the file has the same identity.
    pub identity: String,
}

impl Build {
    pub fn of(executable: &Path) -> Result<Self, Error> {
        Self::read(executable).map_err(|error| {
            Error::Compiler(format!("cannot use the compiler {}: {error}", executable.display()))
        })
    }

    /// Reads only headers and notes: the symbol table alone has megabytes.
    fn read(executable: &Path) -> Result<Self, Box<dyn error::Error>> {
        let file = &ReadCache::new(File::open(executable)?);
        let id = match FileKind::parse(file)? {
            FileKind::Pe64 => PeFile64::parse(file)?.pdb_info()?.map(|it| it.guid().to_vec()),
            _ => elf_build_id(file)?,
        };
        let id: String =
            id.ok_or("it has no build id")?.iter().map(|it| format!("{it:02x}")).collect();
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
