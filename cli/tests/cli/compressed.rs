//! Tests of inputs that are compressed with zstd, and of binary files that hold no CUDA code.

use std::{fs, path::Path, process::Command};

use crate::{assert_holds, carmine, carmine_with_cache, expect, nvcc};

const KERNELS: &[u8] = include_bytes!("../inputs/kernels.ptx");
const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// A frame with a checksum. It does not state its size, as when `zstd` reads a pipe.
fn frame(bytes: &[u8]) -> Vec<u8> {
    ruzstd::encoding::compress_to_vec(bytes, ruzstd::encoding::CompressionLevel::Fastest)
}

fn on_file(code: i32, arguments: &str, bytes: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    expect(code, carmine(arguments).arg(file.path()))
}

fn precompile(cache: &Path) -> Command {
    carmine_with_cache("precompile --arch gfx1100", cache)
}

#[test]
fn compressed_ptx_gives_the_same_code() {
    const COMPILE: &str = "compile --arch gfx1100 --emit asm -o -";
    let (first, second) = KERNELS.split_at(100);
    let skippable = vec![0x50, 0x2a, 0x4d, 0x18, 2, 0, 0, 0, 7, 7];
    // One frame that states its size in four bytes, and has one block of raw bytes.
    let size = KERNELS.len() as u32;
    let block = (size << 3 | 1).to_le_bytes();
    let sized = [&MAGIC[..], &[0xa0], &size.to_le_bytes(), &block[..3], KERNELS].concat();
    let long = frame(&[KERNELS, &b"// padding\n".repeat(500_000)].concat());
    let plain = on_file(0, COMPILE, KERNELS);
    for file in [frame(KERNELS), sized, long, [skippable, frame(first), frame(second)].concat()] {
        assert_eq!(on_file(0, COMPILE, &file), plain);
    }
}

#[test]
fn a_folder_s_compressed_kernels_are_found() {
    let [folder, scratch] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let built = |options: &str| {
        nvcc(&format!("{options} ../demo/demo.cu"), &scratch.path().join("built"));
        fs::read(scratch.path().join("built")).unwrap()
    };
    for (name, bytes) in [
        ("a.ptx.zst", KERNELS),
        ("b.fatbin.zst", &built("-fatbin")),
        ("c.cubin.zst", &built("-cubin -lineinfo")),
        ("d.tar.zst", b"\x01 not code"),
    ] {
        fs::write(folder.path().join(name), frame(bytes)).unwrap();
    }
    let text = expect(0, carmine("check").arg(folder.path()));
    assert_eq!(text, "Translated 8 of 8 kernels in 3 modules; 0 faults\n");
    let text = expect(0, precompile(scratch.path()).arg(folder.path()));
    assert_holds(&text, &["holds 8 of 8 kernels"]);
}

#[test]
fn a_damaged_or_oversized_file_is_one_fault() {
    let whole = frame(KERNELS);
    let mut altered = whole.clone();
    *altered.last_mut().unwrap() ^= 1;
    let terabyte = [&MAGIC[..], &[0xe0], &(1_u64 << 40).to_le_bytes()].concat();
    // No size is stated, and each block is a run of 128 KiB of spaces.
    let endless = [&MAGIC[..], &[0, 0x38], &[0x02, 0, 0x10, b' '].repeat(10_000)].concat();
    for (file, message) in [
        (&whole[..whole.len() / 2], "damaged or truncated"),
        (&altered, "damaged or truncated"),
        (&terabyte, "the limit is 1073741824"),
        (&endless, "the limit is 1073741824"),
    ] {
        assert_holds(&on_file(1, "check", file), &[message, "; 1 fault\n"]);
    }
}

#[test]
fn any_other_binary_file_gets_one_short_message() {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = (0..100_000).map(|_| random.u8(..)).collect();
    let archive = [b"kernels.ptx", &[0; 501][..], KERNELS].concat();
    let starts: [&[u8]; 4] = [b"\x89PNG\r\n", b"\x1f\x8b\x08", b"BC\xc0\xde", b"%PDF-1.7\n"];
    let files = starts.map(|start| [start, &noise].concat());
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    for file in files.into_iter().chain([archive, frame(&noise)]) {
        fs::write(&path, file).unwrap();
        let compile = carmine("compile --arch gfx1100 -o -");
        for mut command in [carmine("check"), compile, precompile(&folder.path().join("cache"))] {
            let text = expect(1, command.arg(&path));
            assert!(text.matches("binary data").count() == 1 && text.len() < 400, "{text}");
        }
    }
}
