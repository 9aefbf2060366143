//! The GPUs that Carmine compiles for, and how they differ.
//!
//! Each difference is a field of [`Target`], so that no other code compares the names of GPUs.

use std::str::FromStr;

/// An AMD GPU.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub(crate) name: &'static str,
    /// Target features for LLVM, such as `+xnack`.
    pub(crate) features: Vec<String>,
    /// Whether a wave has 64 lanes, and so room for two warps.
    pub(crate) is_wave64: bool,
    /// Whether the hardware has aperture registers, which say where LDS and scratch lie in the flat
    /// address space. Without them, LLVM reads the apertures from the hidden arguments of code
    /// object v5, which only kernels can find and not the functions that they call. So such a GPU
    /// gets code object v4.
    pub(crate) has_apertures: bool,
    /// Whether the hardware sets up each wave's scratch, so that the stack pointer counts one lane's bytes.
    pub(crate) has_flat_scratch: bool,
    /// Whether the sine instruction takes any angle. Otherwise LLVM reduces the angle to its
    /// fractional part first, which turns -0 into +0.
    pub(crate) takes_any_angle: bool,
    /// Whether it has a vector addition that writes no carry.
    pub(crate) has_add_without_carry: bool,
    /// Whether a release at device or system scope must write the L2 cache back.
    pub(crate) writes_back: bool,
    /// Whether it has atomic float additions that work only on device memory, not on host or
    /// managed memory.
    pub(crate) has_device_memory_float_atomics: bool,
    /// Whether its integer atomics all work on host and managed memory too, at the device's scope.
    pub(crate) has_atomics_everywhere: bool,
    /// Whether the vector registers and those of the matrix cores are one file. LLVM then doubles a
    /// limit on their number.
    pub(crate) has_one_register_file: bool,
    pub(crate) dot_products: DotProducts,
    /// Whether its matrix cores and dot products flush 16-bit subnormals.
    pub(crate) flushes_halves: bool,
    pub(crate) cores: Cores,
    pub(crate) images: Images,
    pub(crate) hazard: Hazard,
    /// Whether shared memory is to lie in [slabs](abi::slabs) of device memory, and not in LDS.
    pub(crate) uses_slabs: bool,
}

/// Which signs the instructions for a dot product of four bytes accept. A GPU that has any also has
/// a dot product of two `f16`s.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum DotProducts {
    None,
    SameSign,
    AnySign,
}

/// The kind of matrix cores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cores {
    None,
    /// CDNA's MFMA. CDNA 1 lacks the `bf16` form that Carmine uses.
    Mfma {
        has_bf16: bool,
        /// How many bytes of a factor each lane gives to one instruction.
        bytes: u8,
    },
    /// RDNA 2 has none, but its dot products can read another lane of their row of 16. That gives the
    /// layouts of RDNA 3.
    RowDots,
    /// RDNA 3's WMMA, in which each lane holds a whole row of a factor.
    WmmaWholeRows,
    /// RDNA 4's WMMA, in which two lanes share a row.
    WmmaHalfRows,
}

/// What the image instructions, which serve textures and surfaces, can do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Images {
    None,
    /// The GPU has image instructions, but none that samples an explicit mipmap level.
    Basic,
    Full,
}

/// The results that a vector instruction must wait for explicitly. LLVM inserts those waits
/// everywhere except in inline assembly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Hazard {
    None,
    Transcendental,
    /// The results of matrix, dot product and transcendental instructions, for a fixed number of
    /// cycles.
    Matrix,
}

const GCN: Target = Target {
    name: "",
    features: Vec::new(),
    is_wave64: true,
    has_apertures: true,
    has_flat_scratch: false,
    writes_back: false,
    has_add_without_carry: true,
    takes_any_angle: true,
    has_device_memory_float_atomics: false,
    has_atomics_everywhere: false,
    has_one_register_file: false,
    dot_products: DotProducts::None,
    flushes_halves: false,
    cores: Cores::None,
    images: Images::Full,
    hazard: Hazard::None,
    uses_slabs: false,
};

fn families() -> [(&'static str, Target); 11] {
    let vega = Target { dot_products: DotProducts::SameSign, ..GCN };
    let cdna = Target {
        cores: Cores::Mfma { has_bf16: true, bytes: 4 },
        hazard: Hazard::Matrix,
        has_device_memory_float_atomics: true,
        ..vega.clone()
    };
    let cdna2 = Target { writes_back: true, has_one_register_file: true, ..cdna.clone() };
    let rdna2 = Target { is_wave64: false, cores: Cores::RowDots, ..vega.clone() };
    let rdna3 = Target {
        dot_products: DotProducts::AnySign,
        cores: Cores::WmmaWholeRows,
        has_flat_scratch: true,
        has_device_memory_float_atomics: true,
        ..rdna2.clone()
    };
    [
        (
            "gfx803",
            Target {
                has_apertures: false,
                has_add_without_carry: false,
                takes_any_angle: false,
                ..GCN
            },
        ),
        ("gfx900 gfx902 gfx909 gfx90c", GCN),
        ("gfx906", vega),
        ("gfx908", Target { cores: Cores::Mfma { has_bf16: false, bytes: 4 }, ..cdna }),
        ("gfx90a", Target { images: Images::Basic, flushes_halves: true, ..cdna2.clone() }),
        (
            "gfx942 gfx950",
            Target {
                cores: Cores::Mfma { has_bf16: true, bytes: 8 },
                images: Images::None,
                has_flat_scratch: true,
                has_device_memory_float_atomics: false,
                has_atomics_everywhere: true,
                ..cdna2
            },
        ),
        ("gfx1010 gfx1013", Target { is_wave64: false, ..GCN }),
        ("gfx1011 gfx1012 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036", rdna2),
        (
            "gfx1100 gfx1101 gfx1102 gfx1103",
            Target { hazard: Hazard::Transcendental, ..rdna3.clone() },
        ),
        ("gfx1150 gfx1151 gfx1152 gfx1153", rdna3.clone()),
        (
            "gfx1200 gfx1201",
            Target {
                cores: Cores::WmmaHalfRows,
                has_device_memory_float_atomics: false,
                has_atomics_everywhere: true,
                ..rdna3
            },
        ),
    ]
}

/// A name that is not that of a supported GPU.
#[derive(Debug, thiserror::Error)]
#[error("Carmine cannot compile for `{0}`; it supports {all}", all = Target::names().collect::<Vec<_>>().join(", "))]
pub struct UnknownTarget(String);

impl Target {
    fn all() -> impl Iterator<Item = Self> {
        let members = |(names, family): (&'static str, Self)| {
            names.split(' ').map(move |name| Self { name, ..family.clone() })
        };
        families().into_iter().flat_map(members)
    }

    /// The same GPU, with all waves of a block on one compute unit. Only RDNA has another mode.
    pub(crate) fn in_cu_mode(mut self) -> Self {
        self.features.extend((!self.is_wave64).then(|| "+cumode".into()));
        self
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        Self::all().map(|target| target.name)
    }
}

/// Whether a kernel translates does not depend on the GPU. This GPU has no matrix cores and 32-lane
/// waves, so it takes the least work to find out.
impl Default for Target {
    fn default() -> Self {
        Self { name: "gfx1010", is_wave64: false, ..GCN }
    }
}

/// Takes `gfx1100`, or the form that HIP reports, such as `gfx1010:xnack-`. Either may end in
/// `:slabs+`.
impl FromStr for Target {
    type Err = UnknownTarget;

    fn from_str(text: &str) -> Result<Self, UnknownTarget> {
        let mut parts = text.split(':');
        let uses_slabs = text.rsplit_once(':').is_some_and(|it| it.1 == abi::slabs::FEATURE);
        if uses_slabs {
            parts.next_back();
        }
        let wanted = parts.next();
        let features =
            parts.map(|feature| match feature.split_at_checked(feature.len().checked_sub(1)?)? {
                (name @ ("xnack" | "sramecc"), setting @ ("+" | "-")) => {
                    Some(format!("{setting}{name}"))
                }
                _ => None,
            });
        let features: Option<Vec<_>> = features.collect();
        let target = Self::all().find(|target| Some(target.name) == wanted).zip(features);
        target
            .map(|(it, features)| Self { features, uses_slabs, ..it })
            .ok_or_else(|| UnknownTarget(text.to_owned()))
    }
}
