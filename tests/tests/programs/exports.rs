//! Tests of the driver's library as the dynamic loader sees it: it exports every name of NVIDIA's
//! link stub and nothing foreign, and it depends only on the C runtime.

use std::{collections::BTreeSet, fs, path::Path};

use carmine_tests::{dist, toolkit};
use object::{Object, ObjectSymbol, SymbolKind};

fn functions(library: &Path) -> BTreeSet<String> {
    let bytes = fs::read(library).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let defined = file.dynamic_symbols().filter(|it| it.is_definition());
    let functions = defined.filter(|it| it.kind() == SymbolKind::Text);
    functions.map(|symbol| symbol.name().unwrap().into()).collect()
}

#[test]
fn every_name_of_the_link_stub_is_exported_and_only_cuda_s() {
    let ours = functions(&dist().join("libcuda.so.1"));
    let stub = functions(&toolkit("targets/x86_64-linux/lib/stubs/libcuda.so"));
    let missing: Vec<_> = stub.difference(&ours).filter(|name| name.starts_with("cu")).collect();
    let foreign: Vec<_> = ours.iter().filter(|name| !name.starts_with("cu")).collect();
    assert!(
        stub.len() > 600 && missing.is_empty() && foreign.is_empty(),
        "{missing:?} {foreign:?}"
    );
}

#[test]
fn it_needs_only_the_c_runtime() {
    let bytes = fs::read(dist().join("libcuda.so.1")).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let needed =
        file.import_libraries().unwrap().map(|it| str::from_utf8(it.unwrap().name()).unwrap());
    let needed: Vec<_> = needed.collect();
    let runtime =
        ["libc.so", "libm.so", "libdl.so", "libpthread.so", "librt.so", "libgcc_s.so", "ld-linux"];
    let is_runtime = |name: &&str| runtime.iter().any(|it| name.starts_with(it));
    assert!(needed.contains(&"libc.so.6") && needed.iter().all(is_runtime), "{needed:?}");
}
