//! The libraries of NVIDIA's that a program may need, and whether Carmine replaces each.
//!
//! Most of those that are not replaced hold some PTX, which the driver compiles like any other. But
//! they also need NVIDIA's machine code or NVIDIA's hardware, so a call into them is likely to fail.

use crate::{
    DRIVER, File,
    files::{CUBLAS, CUDNN, CUFFT, CURAND, CUSOLVER, CUSPARSE, NCCL, NVML, OPTIX},
};

/// One library, or a family such as cuBLAS with cuBLASLt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct NvidiaLibrary {
    /// NVIDIA's name for it.
    pub title: &'static str,
    /// How the names of its files start, in lower case and without `lib`.
    pub prefixes: &'static [&'static str],
    /// File names that its headers pass to `dlopen` or `LoadLibrary`. A program that uses it holds
    /// one of these as a string, and has no import.
    pub loaded_as: &'static [&'static str],
    /// The file that Carmine ships in its place. If there are several, that for the newest CUDA.
    pub replacement: Option<File>,
}

pub const NVIDIA_LIBRARIES: &[NvidiaLibrary] = &[
    NvidiaLibrary { replacement: Some(DRIVER), ..library("CUDA driver", &["cuda.", "nvcuda."]) },
    NvidiaLibrary { replacement: Some(CUBLAS), ..library("cuBLAS", &["cublas"]) },
    NvidiaLibrary { replacement: Some(CUDNN), ..library("cuDNN", &["cudnn"]) },
    NvidiaLibrary { replacement: Some(CUFFT), ..library("cuFFT", &["cufft"]) },
    NvidiaLibrary { replacement: Some(CURAND), ..library("cuRAND", &["curand"]) },
    NvidiaLibrary { replacement: Some(CUSOLVER), ..library("cuSOLVER", &["cusolver"]) },
    NvidiaLibrary { replacement: Some(CUSPARSE), ..library("cuSPARSE", &["cusparse"]) },
    library("cuTENSOR", &["cutensor"]),
    NvidiaLibrary { replacement: Some(NCCL), ..library("NCCL", &["nccl"]) },
    library("NPP", &["npp"]),
    library("NVDEC", &["nvcuvid"]),
    library("TensorRT", &["nvinfer"]),
    library("nvJPEG", &["nvjpeg"]),
    NvidiaLibrary { replacement: Some(NVML), ..library("NVML", &["nvidia-ml", "nvml."]) },
    NvidiaLibrary {
        loaded_as: &["libnvoptix.so", "nvoptix.dll"],
        replacement: Some(OPTIX),
        ..library("OptiX", &["nvoptix"])
    },
    OPTIX_6,
];

/// Unlike its successors, it is a library that comes with the program.
pub const OPTIX_6: NvidiaLibrary = NvidiaLibrary {
    loaded_as: &["liboptix.so.6"],
    ..library("OptiX 6", &["optix.so.", "optix.5", "optix.6"])
};

const fn library(title: &'static str, prefixes: &'static [&'static str]) -> NvidiaLibrary {
    NvidiaLibrary { title, prefixes, loaded_as: &[], replacement: None }
}

impl NvidiaLibrary {
    /// Whether a program gets Carmine's in its place, on this platform and with the settings of this process.
    pub fn is_replaced(&self) -> bool {
        let shipped = self.replacement.filter(|file| file.names().is_some());
        shipped.is_some_and(|file| file == DRIVER || crate::replaces_libraries())
    }

    /// The library that a file of either platform belongs to, such as cuFFT for `libcufft.so.12`.
    pub fn of_file(name: &[u8]) -> Option<&'static Self> {
        let name = name.strip_prefix(b"lib").unwrap_or(name).to_ascii_lowercase();
        let starts_name = |prefix: &&str| name.starts_with(prefix.as_bytes());
        NVIDIA_LIBRARIES.iter().find(|library| library.prefixes.iter().any(starts_name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FILES;

    fn title(file: &str) -> Option<&'static str> {
        NvidiaLibrary::of_file(file.as_bytes()).map(|library| library.title)
    }

    #[test]
    fn files_of_both_platforms_are_recognised() {
        assert_eq!(title("libcublasLt.so.12"), Some("cuBLAS"));
        assert_eq!(title("CUFFT64_11.DLL"), Some("cuFFT"));
        // NVIDIA's runtime works as it is, and its name starts like the driver's.
        assert_eq!(title("libcudart.so.12"), None);
    }

    #[test]
    fn a_replacement_counts_only_on_a_platform_that_has_it() {
        let elsewhere = if cfg!(windows) { NCCL } else { File { linux: None, ..NVML } };
        assert!(!NvidiaLibrary { replacement: Some(elsewhere), ..OPTIX_6 }.is_replaced());
        assert!(NvidiaLibrary { replacement: Some(DRIVER), ..OPTIX_6 }.is_replaced());
    }

    #[test]
    fn a_replacement_is_shipped_under_the_names_of_what_it_replaces() {
        for library in NVIDIA_LIBRARIES {
            let Some(file) = library.replacement else { continue };
            assert!(FILES.contains(&file), "{file:?}");
            for names in file.linux.iter().chain(&file.windows) {
                assert_eq!(title(names.installed), Some(library.title));
            }
        }
    }
}
