//! The files of the built product, and the symbols that Carmine's libraries among them export.

use std::fs;

use carmine_tests::dist;
use object::{Object, ObjectSymbol};

use crate::listing::{Listing, assert_kept};

/// The other libraries in the product are AMD's HIP and what it loads.
const OUR_LIBRARIES: [&str; 3] =
    ["libcuda.so.1", "libcarmine_hooks.so", "emulator/libhsa-runtime64.so.1"];

/// The files in each folder of the product. A link that leads nowhere does not count.
pub fn files() -> Listing {
    let (mut listing, mut folders) = (Listing::new(), vec![String::from(".")]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(dist().join(&folder)).unwrap().map(Result::unwrap) {
            let name = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                folders.push(format!("{folder}/{name}"));
            } else if entry.path().is_file() {
                listing.insert((folder.clone(), name));
            }
        }
    }
    listing
}

pub fn exports() -> Listing {
    let mut listing = Listing::new();
    for library in OUR_LIBRARIES {
        let bytes = fs::read(dist().join(library)).unwrap();
        let file = object::File::parse(&bytes[..]).unwrap();
        let defined = file.dynamic_symbols().filter(|symbol| symbol.is_definition());
        listing.extend(defined.map(|symbol| (library.into(), symbol.name().unwrap().into())));
    }
    listing
}

#[test]
fn every_file_is_still_built() {
    assert_kept("files.txt", &files());
}

#[test]
fn every_symbol_is_still_exported() {
    assert_kept("exports.txt", &exports());
}
