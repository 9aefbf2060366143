//! Reads `programs.txt`, the table of settings by program.

use std::path::Path;

/// The file name under which the table has the settings for all programs.
pub const EVERY_PROGRAM: &str = "*";

/// The name and the value of each setting for a process that runs or loads this file.
pub fn settings_for(file: &Path) -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("programs.txt").lines().filter(|line| !line.starts_with('#'));
    rows.filter_map(move |row| {
        let (pattern, setting) = row.split_once(' ')?;
        setting.trim().split_once('=').filter(|_| file.ends_with(pattern))
    })
}
