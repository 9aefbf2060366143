//! Intel's Embree 4, as the baseline for building a tree and as the judge of hits.

use std::{ffi::c_void, ptr, sync::LazyLock};

use libloading::Library;

use crate::rays::{Point, Triangle};

type Object = *mut c_void;

static EMBREE: LazyLock<Library> = LazyLock::new(|| {
    // SAFETY: its initialisers ask nothing of the process.
    unsafe { Library::new(toolchain::EMBREE.prefix().join("lib/libembree4.so.4")) }.unwrap()
});

macro_rules! embree {
    ($name:ident($($argument:expr => $ty:ty),*) $(-> $result:ty)?) => {
        // SAFETY: each call has the signature and the arguments of Embree's manual.
        unsafe { EMBREE.get::<unsafe extern "C" fn($($ty),*) $(-> $result)?>(stringify!($name)).unwrap()($($argument),*) }
    };
}

#[derive(Clone, Copy)]
pub struct Device(Object);

pub struct Scene(Object);

// The values of Embree's `RTC_GEOMETRY_TYPE_*`, `RTC_BUFFER_TYPE_*`, `RTC_FORMAT_*` and `RTC_BUILD_QUALITY_*`.
const TRIANGLE: u32 = 0;
const INDEX: u32 = 0;
const VERTEX: u32 = 1;
const UINT3: u32 = 0x5003;
const FLOAT3: u32 = 0x9003;
const LOW: u32 = 0;
const MEDIUM: u32 = 1;

/// `RTCRayHit`, as words. The origin starts at word 0 and the direction at 4. Word 8 is the farthest distance, which
/// a hit shortens, and word 9 is the mask.
#[repr(C, align(16))]
struct RayHit([f32; 24]);

impl Device {
    /// A device that builds on all cores.
    pub fn new() -> Self {
        Self(embree!(rtcNewDevice(ptr::null() => *const c_void) -> Object))
    }

    /// Embree reads a word beyond the last vertex, so `triangles` must have one more than `indices`. The scene
    /// points into both, and so they must outlive its use.
    pub fn build(self, triangles: &[Triangle], indices: &[[u32; 3]], is_fast: bool) -> Scene {
        let scene = embree!(rtcNewScene(self.0 => Object) -> Object);
        let geometry = embree!(rtcNewGeometry(self.0 => Object, TRIANGLE => u32) -> Object);
        let buffers = [
            (INDEX, UINT3, indices.as_ptr().cast(), indices.len()),
            (VERTEX, FLOAT3, triangles.as_ptr().cast(), 3 * indices.len()),
        ];
        for (kind, format, start, count) in buffers {
            embree!(rtcSetSharedGeometryBuffer(
                geometry => Object, kind => u32, 0 => u32, format => u32, start => *const c_void, 0 => usize, 12 => usize, count => usize
            ));
        }
        let quality = if is_fast { LOW } else { MEDIUM };
        embree!(rtcSetGeometryBuildQuality(geometry => Object, quality => u32));
        embree!(rtcCommitGeometry(geometry => Object));
        embree!(rtcAttachGeometry(scene => Object, geometry => Object));
        embree!(rtcReleaseGeometry(geometry => Object));
        embree!(rtcSetSceneBuildQuality(scene => Object, quality => u32));
        embree!(rtcCommitScene(scene => Object));
        Scene(scene)
    }
}

impl Scene {
    /// The distance to the nearest triangle along a ray, or 1e30 if it hits none.
    pub fn distance(&self, [origin, direction]: [Point; 2]) -> f32 {
        let mut ray = RayHit([0.0; 24]);
        ray.0[..3].copy_from_slice(&origin);
        ray.0[4..7].copy_from_slice(&direction);
        (ray.0[8], ray.0[9]) = (1e30, f32::from_bits(u32::MAX));
        embree!(rtcIntersect1(self.0 => Object, &raw mut ray => *mut RayHit, ptr::null() => *const c_void));
        ray.0[8]
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        embree!(rtcReleaseScene(self.0 => Object));
    }
}
