//! Turns the paths on the command line into PTX modules, for `check`, `compile` and `precompile`. A
//! path may name a PTX file, a fatbin, a cubin, a host binary with fatbins in it, or a folder.
//! A file may be compressed with zstd.

use std::{
    fs::{self, File},
    io::{self, Read},
    ops::Deref,
    path::{Path, PathBuf},
};

use anyhow::Result;
use fatbin::Ptx;
use memmap2::Mmap;
use walkdir::WalkDir;

/// A larger file is mapped into memory instead of read. Only a part of such a library is PTX, and a
/// module that is too large is refused by its size alone.
const LARGEST_READ: u64 = 256 << 20;

/// The files in a folder that are read whatever their first bytes are. Other `.zst` files are left
/// alone, because they may be large archives.
const SUFFIXES: [&str; 4] = [".ptx", ".ptx.zst", ".cubin.zst", ".fatbin.zst"];

type Contents = Box<dyn Deref<Target = [u8]>>;

/// The contents of a file, decompressed if it is a zstd file.
pub fn read(path: &Path) -> Result<Contents> {
    let stored = read_stored(path)?;
    Ok(fatbin::decompress_file(&stored)?.map_or(stored, |contents| Box::new(contents)))
}

fn read_stored(path: &Path) -> io::Result<Contents> {
    if path.metadata()?.len() > LARGEST_READ {
        // SAFETY: the mapping is read-only, so its bytes change only if another process rewrites the
        // file. Like a linker, `carmine` requires its inputs to stay as they are while it runs.
        if let Ok(mapping) = unsafe { Mmap::map(&File::open(path)?) } {
            return Ok(Box::new(mapping));
        }
    }
    Ok(Box::new(fs::read(path)?))
}

/// A module in a file, which may be one of many.
pub struct Module<'a> {
    /// The file's path, and the module's number if it has several: `libggml.so#12`.
    pub name: String,
    pub ptx: Result<Ptx<'a>, fatbin::Error>,
}

impl Module<'_> {
    pub fn text(&self) -> Result<String, fatbin::Error> {
        self.ptx.as_ref().map_err(Clone::clone)?.text()
    }
}

/// The modules of a file. Of each fatbin it takes the PTX that the driver would.
pub fn modules<'a>(path: &Path, contents: &'a [u8]) -> Result<Vec<Module<'a>>> {
    let capability = manifest::compute_capability().map_err(anyhow::Error::msg)?;
    let images = fatbin::images(contents)?;
    let units: Vec<_> = images.iter().map(|image| image.select(capability)).collect();
    let several = units.len() > 1;
    let name = |number| match several {
        true => format!("{}#{number}", path.display()),
        false => path.display().to_string(),
    };
    Ok(units.into_iter().zip(1..).map(|(ptx, number)| Module { name: name(number), ptx }).collect())
}

/// Lists `input` itself, or the files under it that could hold device code.
/// Links inside a folder are not followed, so that a library with three names is read once.
pub fn files(input: &Path) -> Result<Vec<PathBuf>> {
    if !input.is_dir() {
        return Ok(vec![input.into()]);
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(input).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_file() && could_hold_code(entry.path()) {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// A file that cannot be opened counts, so that the caller tries it and reports the error.
fn could_hold_code(path: &Path) -> bool {
    let mut start = Vec::new();
    SUFFIXES.iter().any(|suffix| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes()))
        || File::open(path).map_or(true, |file| {
            file.take(32).read_to_end(&mut start).is_ok() && fatbin::is_binary(&start)
        })
}
