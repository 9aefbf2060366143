//! Links an object file into a code object with lld, and finds the slots in it that the driver must
//! fill with addresses.

use std::{ffi::CString, fs, ptr::null_mut};

use object::{Object, ObjectSection, ObjectSymbol};
use rustc_hash::FxHashMap;

use super::{
    Error,
    llvm::{self, take_message},
    syntax,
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

pub fn locate_imports(image: &[u8], addresses: &[abi::Address]) -> Result<Vec<abi::Import>, Error> {
    let file = object::File::parse(image).map_err(|error| Error::Internal(error.to_string()))?;
    let symbols: FxHashMap<_, _> =
        file.symbols().filter_map(|symbol| Some((symbol.name().ok()?, symbol))).collect();
    let locate = |address| {
        let symbol = symbols.get(&*syntax::import_name(address))?;
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let offset = section.file_range()?.0 + (symbol.address() - section.address());
        Some(abi::Import { offset, address })
    };
    let missing = |address| Error::Internal(format!("the code has no place for {address:?}"));
    addresses.iter().map(|&address| locate(address).ok_or_else(|| missing(address))).collect()
}
