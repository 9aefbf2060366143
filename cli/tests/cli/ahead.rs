//! Tests that, after an upgrade, idle cores or `precompile --used` compile the kernel variants in a
//! module's history.

use std::{
    fs, thread,
    time::{Duration, Instant},
};

use abi::Variant;
use compile_service::{Cache, Compiler};
use object::Object;

use crate::{
    CARMINE, Installation, assert_holds, carmine_with_cache, expect,
    service::{module, with_setting},
};

/// The recorded cache entry belongs to exactly this text.
const PTX: &str = ".version 8.1\n.target sm_86\n.address_size 64\n\
    .visible .entry first() { trap; }\n.visible .entry second() { ret; }\n\
    .visible .entry unused() { ret; }\n";

/// The name and the contents of the history that release cd38232 wrote, when a program launched
/// `first` in blocks of 32 threads and then `second` in blocks of 1024.
const RELEASED_ENTRY: (&str, &[u8]) = (
    "8d857f92c60084d3fe658afd8f319f8ac934873773a5757b94956a6376e319e2.carmine",
    b"\xfd\xd0\xa7\x4a\x1a\x20\x69\xfb\x02\xe4\x25\xeb\xae\xda\x6b\x21\
      \x24\x99\x61\xc8\x54\x94\x96\x76\x69\x6e\x44\x9b\xf2\x5d\x36\x0e\
      \x02\x05first\x07gfx1100\x80\x02\x00\x06second\x07gfx1100\x80\x08\x01",
);

/// An installation whose `carmine` differs from the one under test only in its build id.
fn another_build() -> Installation {
    let (installation, mut bytes) = (Installation::new(), fs::read(CARMINE).unwrap());
    let id = object::File::parse(&bytes[..]).unwrap().build_id().unwrap().unwrap();
    let offset = bytes.element_offset(&id[0]).unwrap();
    bytes[offset] ^= 1;
    // The installation's file is a hard link, so it is replaced and not written to.
    fs::remove_file(&installation.carmine).unwrap();
    fs::write(&installation.carmine, bytes).unwrap();
    fs::set_permissions(&installation.carmine, fs::metadata(CARMINE).unwrap().permissions())
        .unwrap();
    installation
}

/// Loads the module as a program does, and asserts that exactly `kernels` then reach the cache.
/// With only one core there is no idle one, and nothing may be compiled ahead.
fn assert_compiled_ahead(installation: &Installation, kernels: &[(&str, Variant)]) {
    let has_idle_core = thread::available_parallelism().unwrap().get() > 1;
    let kernels = if has_idle_core { kernels } else { &[] };
    let (cache, module) = (Cache::from_environment().unwrap(), module(PTX));
    let entries = || cache.usage().unwrap().entries;
    let (expected, start) = (entries() + 1 + kernels.len(), Instant::now());

    let program = Compiler::new(&installation.carmine);
    program.summarise(&module).unwrap();
    while entries() < expected {
        assert!(start.elapsed() < Duration::from_secs(120), "nothing is compiled ahead");
        thread::sleep(Duration::from_millis(10));
    }
    // A kernel that had not been compiled ahead would add an entry here.
    for &(name, variant) in kernels {
        program.compile(&module, name, "gfx1100", variant).unwrap();
    }
    assert_eq!(entries(), expected);
}

#[test]
fn a_new_build_compiles_the_variants_that_the_old_one_was_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    with_setting("CARMINE_CACHE_DIR", folder.path(), || {
        let kernels = [
            ("first", Variant::plain(256)),
            ("second", Variant { guarded: true, piece: true, ..Variant::plain(1024) }),
        ];
        let old = Compiler::new(CARMINE);
        for (name, variant) in kernels {
            old.compile(&module(PTX), name, "gfx1100", variant).unwrap();
        }
        assert_compiled_ahead(&another_build(), &kernels);
    });
}

#[test]
fn precompile_can_keep_to_what_runs_have_used() {
    let folder = tempfile::tempdir().unwrap();
    with_setting("CARMINE_CACHE_DIR", folder.path(), || {
        let (file, cache) = (folder.path().join("kernels.ptx"), Cache::from_environment().unwrap());
        fs::write(&file, PTX).unwrap();
        let precompile = |code, options: &str| {
            let mut command = carmine_with_cache(&format!("precompile {options}"), cache.folder());
            expect(code, command.arg(&file))
        };
        precompile(0, "--arch gfx1100");
        assert_holds(&precompile(1, "--used --arch gfx1100"), &["no record of a run"]);

        // The first is in the cache already, and must be recorded all the same.
        let kernels = [
            ("first", "", Variant::plain(256)),
            ("second", "", Variant { guarded: true, piece: true, ..Variant::plain(1024) }),
            ("second", ":slabs+", Variant::plain(256)),
        ];
        let run = |gpu| {
            let program = Compiler::new(CARMINE);
            for (name, feature, variant) in kernels {
                program.compile(&module(PTX), name, &format!("{gpu}{feature}"), variant).unwrap();
            }
        };
        let entries = || cache.usage().unwrap().entries;
        run("gfx1100");
        let expected = entries() + kernels.len();
        assert_holds(&precompile(0, "--used --arch gfx942"), &["2 of 2 kernels"]);
        assert_eq!(entries(), expected);
        run("gfx942");
        assert_eq!(entries(), expected);
    });
}

#[test]
fn the_history_of_the_first_release_is_used() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(RELEASED_ENTRY.0), RELEASED_ENTRY.1).unwrap();
    with_setting("CARMINE_CACHE_DIR", folder.path(), || {
        let guarded = Variant { guarded: true, ..Variant::plain(1024) };
        let kernels = [("first", Variant::plain(256)), ("second", guarded)];
        assert_compiled_ahead(&Installation::new(), &kernels);
    });
}
