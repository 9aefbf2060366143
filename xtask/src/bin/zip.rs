//! `zip OUTPUT FOLDER...` writes a zip file of some folders. If the last is a wheel's `.dist-info`, it gets the record
//! of all files that a wheel must have.
//!
//! Like the fetcher, it is a program of its own so that `xtask` starts in seconds.

use std::{
    env,
    fmt::Write as _,
    fs::{self, File},
    io::{BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::PathBuf,
};

use anyhow::{Context, Result};
use base64::prelude::*;
use ring::digest;
use walkdir::WalkDir;
use zip::{ZipWriter, write::SimpleFileOptions};

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    let (output, folders) = arguments.split_first().context("name the output and the folders")?;
    let (mut zip, mut record) =
        (ZipWriter::new(BufWriter::new(File::create(output)?)), String::new());
    let options = SimpleFileOptions::default();
    for folder in folders {
        for file in WalkDir::new(folder).sort_by_file_name() {
            let file = file?;
            if file.file_type().is_dir() {
                continue;
            }
            let name = file.path().strip_prefix(folder.parent().unwrap_or(folder))?.display();
            let (bytes, is_program) =
                (fs::read(file.path())?, file.metadata()?.permissions().mode() & 0o100 != 0);
            zip.start_file(
                &name,
                options.unix_permissions(if is_program { 0o755 } else { 0o644 }),
            )?;
            zip.write_all(&bytes)?;
            let hash = BASE64_URL_SAFE_NO_PAD.encode(digest::digest(&digest::SHA256, &bytes));
            writeln!(record, "\"{name}\",sha256={hash},{}", bytes.len())?;
        }
    }
    if let Some(info) =
        folders.last().filter(|it| it.extension().is_some_and(|it| it == "dist-info"))
    {
        let name = format!("{}/RECORD", info.file_name().unwrap_or_default().display());
        zip.start_file(&name, options)?;
        writeln!(zip, "{record}{name},,")?;
    }
    Ok(zip.finish()?.flush()?)
}
