//! A program that holds only the Windows launcher of `carmine run`. The whole command cannot be
//! cross-built, because it needs an LLVM that is built for Windows.

#[path = "../../../cli/src/run/windows.rs"]
mod windows;

use std::{env, process::Command};

fn main() -> anyhow::Result<()> {
    let arguments: Vec<_> = env::args_os().collect();
    let driver = env::current_exe()?.with_file_name("nvcuda.dll");
    Err(windows::start(Command::new(&arguments[1]).args(&arguments[2..]), &driver, None)?.into())
}
