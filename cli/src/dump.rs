//! Saves the PTX, LLVM IR and assembly of each kernel in `CARMINE_DUMP_DIR`, for a bug report.
//!
//! Files are named by hashes, because a kernel's name comes from the program and may not be a safe
//! file name. The files of a kernel start with the hash that names its module's PTX.

use std::{fs, path::Path};

use compile_service::{Failure, FailureKind, dump_folder};

pub fn module(ptx: &str) -> Result<(), Failure> {
    dump_folder().map_or(Ok(()), |folder| save(&folder, &format!("{}.ptx", hash(ptx)), ptx))
}

pub fn kernel(ptx: &str, title: &str, program: &ptx::Program) -> Result<(), Failure> {
    let Some(folder) = dump_folder() else { return Ok(()) };
    let stem = format!("{}-{}", hash(ptx), hash(title));
    let save = |extension, text: Result<String, ptx::Error>| {
        let text = text.unwrap_or_else(|error| error.to_string());
        save(&folder, &format!("{stem}.{extension}"), &format!("; {title}\n{text}"))
    };
    save("ll", program.llvm())?;
    save("s", program.assembly())
}

fn hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..12].into()
}

fn save(folder: &Path, name: &str, text: &str) -> Result<(), Failure> {
    fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(name), text)).map_err(|error| {
        let message = format_args!("cannot save the code in {}: {error}", folder.display());
        Failure::new(FailureKind::Io, message)
    })
}
