//! Tests textures and surfaces. The expected values follow the formulas in the section "Image
//! Addressing and Filtering" of OpenCL's specification, which AMD's device library is written to meet.

use std::ptr;

use hip_runtime_sys::*;

use crate::support::hip::{Buffer, hip, kernels};

kernels!("image.hip");

struct Array(hipArray_t, HIP_MEMCPY3D);

impl Array {
    /// A size of 0 leaves that axis out.
    fn new<T>(desc: hipChannelFormatDesc, size: [usize; 3], flags: u32, texels: &[T]) -> Self {
        let ([width, height, depth], mut array) = (size, hipArray_t::default());
        let extent = hipExtent { width, height, depth };
        hip!(hipMalloc3DArray(&raw mut array, &raw const desc, extent, flags));
        // HIP copies layers of lines as rows.
        let [height, depth] =
            if height == 0 { [depth, 1] } else { [height, depth] }.map(|it| it.max(1));
        let row = width * size_of::<T>();
        let mut shape = HIP_MEMCPY3D { WidthInBytes: row, Depth: depth, ..Default::default() };
        (shape.Height, shape.srcHeight, shape.dstHeight) = (height, height, height);
        (shape.srcPitch, shape.dstPitch) = (row, row);
        let mut copy = shape;
        (copy.srcMemoryType, copy.srcHost) = (hipMemoryTypeHost, texels.as_ptr().cast());
        (copy.dstMemoryType, copy.dstArray) = (hipMemoryTypeArray, array);
        hip!(hipDrvMemcpy3D(&raw const copy));
        Self(array, shape)
    }

    fn words(&self) -> Vec<u32> {
        let mut copy = self.1;
        let mut words = vec![0; copy.WidthInBytes * copy.Height / 4];
        (copy.srcMemoryType, copy.srcArray) = (hipMemoryTypeArray, self.0);
        (copy.dstMemoryType, copy.dstHost) = (hipMemoryTypeHost, words.as_mut_ptr().cast());
        hip!(hipDrvMemcpy3D(&raw const copy));
        words
    }

    fn resource(&self) -> hipResourceDesc {
        let mut resource = hipResourceDesc::default();
        resource.res.array.array = self.0;
        resource
    }

    fn fetch(&self, kernel: &str, how: hipTextureDesc, points: &[[f32; 4]]) -> Vec<[f32; 4]> {
        let (resource, mut texture) = (self.resource(), ptr::null_mut());
        hip!(hipCreateTextureObject(
            &raw mut texture,
            &raw const resource,
            &raw const how,
            ptr::null()
        ));
        let [input, out] = [(); 2].map(|()| Buffer::from(points));
        KERNELS.launch(kernel, 1, points.len() as u32).run(&[
            texture as u64,
            input.address(),
            out.address(),
        ]);
        hip!(hipDestroyTextureObject(texture));
        out.read()
    }

    fn surface(&self) -> u64 {
        let (resource, mut surface) = (self.resource(), ptr::null_mut());
        hip!(hipCreateSurfaceObject(&raw mut surface, &raw const resource));
        surface as u64
    }
}

fn channels(count: usize, bits: i32, f: hipChannelFormatKind) -> hipChannelFormatDesc {
    let [x, y, z, w] = [0, 1, 2, 3].map(|channel| if channel < count { bits } else { 0 });
    hipChannelFormatDesc { x, y, z, w, f }
}

/// The texels that a normalised coordinate blends, with their weights. A border has no texel.
fn footprint(how: &hipTextureDesc, at: f32, size: usize) -> Vec<(usize, f32)> {
    let (mode, last) = (how.addressMode[0], size as f32 - 1.0);
    let u = size as f32
        * match mode {
            _ if mode == hipAddressModeWrap => at - at.floor(),
            _ if mode == hipAddressModeMirror => (at - 2.0 * (at / 2.0).round_ties_even()).abs(),
            _ => at,
        };
    let below = (u - 0.5).floor();
    let texels = match how.filterMode == hipFilterModeLinear {
        true => vec![(below, below + 1.5 - u), (below + 1.0, u - 0.5 - below)],
        false => vec![(u.floor(), 1.0)],
    };
    let place = |(index, weight): (f32, f32)| match mode {
        _ if mode == hipAddressModeWrap => Some((index.rem_euclid(size as f32) as usize, weight)),
        _ if mode == hipAddressModeBorder && !(0.0..=last).contains(&index) => None,
        _ => Some((index.clamp(0.0, last) as usize, weight)),
    };
    texels.into_iter().filter_map(place).collect()
}

#[test]
fn each_geometry_is_sampled_in_each_mode() {
    let texels: Vec<_> = (0..64).map(|n| [n, n * n, -n, 100].map(|it| it as f32)).collect();
    let geometries = [
        ("line", [8, 0, 0], 1),
        ("plane", [8, 4, 0], 2),
        ("volume", [8, 4, 2], 3),
        ("lines", [8, 0, 4], 1),
        ("planes", [8, 4, 2], 2),
    ];
    for (kernel, extent, axes) in geometries {
        let layered = kernel.ends_with('s');
        let array =
            Array::new(channels(4, 32, hipChannelFormatKindFloat), extent, layered.into(), &texels);
        let sizes: Vec<_> = extent.into_iter().filter(|&size| size > 0).collect();
        let coordinate = |n: usize, axis: usize| match axis < axes {
            true => (2 * (n * [7, 11, 29][axis] % 128) + 1) as f32 / 64.0 - 1.5,
            false => (n % 2) as f32,
        };
        let points: Vec<_> = (0..128).map(|n| [0, 1, 2, 3].map(|it| coordinate(n, it))).collect();
        for (mode, filter) in (0..4).flat_map(|mode| [(mode, 0), (mode, 1)]) {
            let how = hipTextureDesc {
                addressMode: [hipTextureAddressMode(mode); 3],
                filterMode: hipTextureFilterMode(filter),
                normalizedCoords: 1,
                ..Default::default()
            };
            for (point, got) in points.iter().zip(array.fetch(kernel, how, &points)) {
                let mut blend = vec![(0, 1.0)];
                for (axis, &size) in sizes.iter().enumerate().rev() {
                    let mut along = vec![(point[axis] as usize, 1.0)];
                    if axis < axes {
                        // The library moves a point sample to the lower edge of its texel.
                        let edge = (point[axis] * size as f32).floor() / size as f32 + 1.0 / 64.0;
                        along = footprint(&how, [edge, point[axis]][filter as usize], size);
                    }
                    let both = |&(outer, a): &(usize, f32)| {
                        along.iter().map(move |(inner, b)| (outer * size + inner, a * b))
                    };
                    blend = blend.iter().flat_map(both).collect();
                }
                let sum = |channel| blend.iter().map(|&(at, by)| texels[at][channel] * by).sum();
                let expected: [f32; 4] = std::array::from_fn(sum);
                assert_eq!(got, expected, "{kernel}, mode {mode}, filter {filter}, {point:?}");
            }
        }
    }
}

#[test]
fn formats_are_converted() {
    let (signed, unsigned) = (hipChannelFormatKindSigned, hipChannelFormatKindUnsigned);
    let integers = |values: [i32; 4]| values.map(|it| f32::from_bits(it as u32));
    let cases = [
        (channels(4, 8, unsigned), true, 0xff33_0000u32, [0.0, 0.0, 0.2, 1.0]),
        (channels(4, 8, signed), true, 0x7f00_8180, [-1.0, -1.0, 0.0, 1.0]),
        (channels(2, 16, unsigned), true, 0xffff_3333, [0.2, 1.0, 0.0, 1.0]),
        (channels(4, 8, signed), false, 0x7f00_ff80, integers([-128, -1, 0, 127])),
        (channels(2, 16, unsigned), false, 0xffff_0007, integers([7, 0xffff, 0, 1])),
        (channels(2, 16, hipChannelFormatKindFloat), false, 0xc000_3800, [0.5, -2.0, 0.0, 1.0]),
    ];
    for (format, normalises, texel, expected) in cases {
        let how = hipTextureDesc {
            readMode: hipTextureReadMode(normalises.into()),
            ..Default::default()
        };
        let got = Array::new(format, [2, 1, 0], 0, &[0, texel]).fetch(
            "plane",
            how,
            &[[1.9, 0.0, 0.0, 0.0]],
        );
        assert_eq!(got[0].map(f32::to_bits), expected.map(f32::to_bits), "{texel:#x}");
    }
}

#[test]
fn surfaces_are_read_written_and_updated() {
    let format = channels(1, 32, hipChannelFormatKindUnsigned);
    let texels: Vec<u32> = (0..10).collect();
    let [from, to] = [[2, 5, 0], [5, 2, 0]]
        .map(|size| Array::new(format, size, hipArraySurfaceLoadStore, &texels));
    KERNELS.launch("transpose", 5, 2).run(&[to.surface(), from.surface()]);
    assert_eq!(to.words(), [0, 2, 4, 6, 8, 1, 3, 5, 7, 9]);
    KERNELS.launch("update", 1, 16).run(&[to.surface()]);
    assert_eq!(to.words()[5..], [1 + 120 - 48, -3i32 as u32, 0, 12, u32::MAX]);
}
