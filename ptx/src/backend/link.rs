//! Links an object file into a code object with lld, and finds the slots in it that the driver must
//! fill.

use std::{ffi::CString, fs, ptr::null_mut};

use super::{
    Error,
    llvm::{self, take_message},
};

pub fn link(object: &[u8]) -> Result<Vec<u8>, Error> {
    let folder = tempfile::tempdir()?;
    let [input, output] = ["kernel.o", "kernel.hsaco"].map(|name| folder.path().join(name));
    fs::write(&input, object)?;

    // lld resets all of LLVM's options, so it is given ours to set again.
    let for_llvm = llvm::options().flat_map(|option| [b"-mllvm", option.to_bytes()]);
    let options = ["ld.lld", "-shared", "--no-undefined", "--threads=1"].map(str::as_bytes);
    let files =
        ["-o".as_ref(), output.as_os_str(), input.as_os_str()].map(|it| it.as_encoded_bytes());
    let arguments: Result<Vec<_>, _> =
        options.into_iter().chain(for_llvm).chain(files).map(CString::new).collect();
    let arguments = arguments.map_err(std::io::Error::from)?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();

    let _alone = llvm::GLOBALS.write();
    let mut message = null_mut();
    // SAFETY: The arguments outlive the call, the lock is held, and lld always leaves a message.
    let (linked, message) = unsafe {
        let linked = llvm_link::carmine_lld_link(pointers.as_ptr(), pointers.len(), &mut message);
        (linked, take_message(message))
    };
    if linked { Ok(fs::read(output)?) } else { Err(Error::Internal(message)) }
}

/// The offset in the image of each of these symbols.
pub fn locate(image: &[u8], names: impl Iterator<Item = String>) -> Result<Vec<usize>, Error> {
    let offsets = abi::symbols::offsets(image).unwrap_or_default();
    let missing = |name| Error::Internal(format!("the code has no place for {name}"));
    names.map(|name| offsets.get(&*name).copied().ok_or_else(|| missing(name))).collect()
}
