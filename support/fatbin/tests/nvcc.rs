//! Tests that the PTX is found in the files that the real nvcc writes, with its various options.

use std::{fs, process::Command};

use fatbin::{Error, Image, images};

const KERNEL: &str = ".entry double_it";

fn nvcc(arguments: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("output");
    let mut command = Command::new(toolchain::CUDA.prefix().join("bin/nvcc"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs"));
    let status = command.args(arguments.split(' ')).arg("-o").arg(&output).status();
    assert!(status.expect("no nvcc: run `cargo xtask setup`").success(), "nvcc {arguments}");
    fs::read(output).unwrap()
}

fn texts(image: &Image, compute_capability: u32) -> Result<Vec<String>, Error> {
    Ok(image.select(compute_capability)?.text()?.split('\x0c').map(String::from).collect())
}

fn only_text(image: &Image, compute_capability: u32) -> String {
    let [text] = texts(image, compute_capability).unwrap().try_into().unwrap();
    text
}

fn at<T>(image: &[T]) -> Image<'_> {
    // SAFETY: each caller passes a whole image.
    unsafe { Image::from_pointer(image.as_ptr().cast()) }.unwrap()
}

fn wrapper(version: usize, container: &[u8], units: &[*const u8]) -> [usize; 3] {
    [version << 32 | 0x4662_43b1, container.as_ptr() as usize, units.as_ptr() as usize]
}

#[test]
fn every_compression_gives_the_same_text_and_damage_never_panics() {
    let [plain, lz4, zstd] = ["none", "speed", "size"]
        .map(|mode| nvcc(&format!("-fatbin -arch=compute_75 --compress-mode={mode} kernel.cu")));
    let expected = only_text(&at(&plain), 86);
    assert!(expected.contains(KERNEL) && !expected.contains('\0'));
    for fatbin in [plain, lz4, zstd] {
        assert_eq!(only_text(&at(&wrapper(1, &fatbin, &[])), 86), expected);
        for length in 4..fatbin.len() {
            assert!(matches!(Image::parse(&fatbin[..length]), Err(Error::Invalid(_))), "{length}");
        }
        let refused = (0..fatbin.len()).filter(|&index| {
            let mut damaged = fatbin.clone();
            damaged[index] ^= 0xff;
            Image::parse(&damaged).and_then(|image| texts(&image, 86)).is_err()
        });
        assert!(refused.count() >= 16, "the size fields are checked");
    }
}

#[test]
fn selects_the_newest_that_fits_or_else_the_oldest() {
    let targets = ["89", "75", "90a", "80", "90"]
        .map(|target| format!("-gencode=arch=compute_{target},code=compute_{target}"));
    let fatbin = nvcc(&format!("-fatbin {} kernel.cu", targets.join(" ")));
    for (compute_capability, target) in [(86, 80), (89, 89), (52, 75), (120, 90)] {
        let text = only_text(&at(&fatbin), compute_capability);
        assert!(text.contains(&format!(".target sm_{target}\n")), "{compute_capability}: {text}");
    }
}

#[test]
fn machine_code_alone_is_listed() {
    let fatbin = nvcc("-fatbin -gencode=arch=compute_80,code=[sm_86,sm_80] kernel.cu");
    let held = "machine code for sm_80, machine code for sm_86".into();
    assert_eq!(at(&fatbin).select(86), Err(Error::NoPtx { held }));
}

#[test]
fn ptx_is_recovered_from_a_cubin_with_line_information() {
    let cubin = nvcc("-cubin -lineinfo kernel.cu");
    let text = only_text(&at(&cubin), 86);
    assert!(text.contains(KERNEL) && text.contains("\n.target sm_75"), "{text}");
}

#[test]
fn text_ends_at_its_zero_byte() {
    assert_eq!(only_text(&at(b"// caf\xe9\0rest"), 86), "// caf\u{fffd}");
    assert_eq!(only_text(&at(b"\0"), 86), "");
}

#[test]
fn a_linked_wrapper_gives_each_unit() {
    let [kernel, twice] =
        ["kernel", "twice"].map(|name| nvcc(&format!("-fatbin -rdc=true {name}.cu")));
    let linked = nvcc("-fatbin -gencode=arch=compute_75,code=sm_75 kernel.cu");
    let units = [kernel.as_ptr(), twice.as_ptr(), std::ptr::null()];
    let texts = texts(&at(&wrapper(2, &linked, &units)), 86).unwrap();
    assert_eq!(texts.iter().map(|text| text.contains(KERNEL)).collect::<Vec<_>>(), [true, false]);
}

#[test]
fn host_binaries_give_their_images_without_the_device_linker_s_own() {
    for (arguments, units) in [
        ("-shared -Xcompiler=-fPIC kernel.cu", 1),
        ("-shared -Xcompiler=-fPIC -rdc=true kernel.cu twice.cu", 2),
        ("-lib kernel.cu", 1),
    ] {
        let file = nvcc(arguments);
        let [image] = images(&file).unwrap().try_into().expect(arguments);
        let texts = texts(&image, 86).unwrap();
        assert!(texts.len() == units && texts[0].contains(KERNEL), "{arguments}");
    }
    let this_test = fs::read(std::env::current_exe().unwrap()).unwrap();
    assert!(images(&this_test).unwrap().is_empty());
}

/// nvcc writes no object for Windows here, so binutils wrap a fatbin in one.
#[test]
fn objects_and_static_libraries_for_windows_give_their_images() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("fatbin"), nvcc("-fatbin kernel.cu")).unwrap();
    let make = |program, arguments: &str, output| {
        let mut command = Command::new(program);
        assert!(
            command.current_dir(&folder).args(arguments.split(' ')).status().unwrap().success()
        );
        fs::read(folder.path().join(output)).unwrap()
    };
    for format in ["pe-x86-64", "pe-bigobj-x86-64"] {
        let wrap = format!(
            "-I binary -B i386:x86-64 -O {format} --rename-section .data=.nv_fatbin fatbin k.obj"
        );
        for file in [make("objcopy", &wrap, "k.obj"), make("ar", "rc k.lib k.obj", "k.lib")] {
            let [image] = images(&file).unwrap().try_into().expect(format);
            assert!(only_text(&image, 86).contains(KERNEL));
        }
    }
}
