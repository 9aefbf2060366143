//! The trial of the image hardware, whose descriptors only a real GPU can judge.

use std::ptr;

use anyhow::{Result, ensure};
use cuda_types::*;
use driver_client::call;

use super::Fixture;

const WIDTH: usize = 40;
const HEIGHT: usize = 24;

/// The texels rise evenly, so linear filtering gives a point of the same plane.
fn plane(x: f32, y: f32) -> f32 {
    x + 64.0 * y
}

pub fn sampling(fixture: &Fixture) -> Result<String> {
    let array = match ramp(fixture) {
        Err(error) if error.code == CUDA_ERROR_NOT_SUPPORTED => {
            return Ok("not tried, since this GPU has no image hardware".into());
        }
        result => result?,
    };
    // Odd quarters of a texel are exact in the hardware's eight bits. The points go beyond each edge.
    let mut random = fastrand::Rng::with_seed(1);
    let mut coordinate = |size: usize| random.i32(-4..2 * size as i32 + 4) as f32 / 2.0 + 0.25;
    let points: Vec<_> = (0..256).map(|_| [WIDTH, HEIGHT].map(&mut coordinate)).collect();
    let words: Vec<_> = points.as_flattened().iter().map(|it| it.to_bits()).collect();

    for (name, filter) in [("point", CU_TR_FILTER_MODE_POINT), ("linear", CU_TR_FILTER_MODE_LINEAR)]
    {
        let texture = texture(fixture, array, filter)?;
        // SAFETY: each thread has two words, and the texture is never destroyed.
        let got = unsafe { fixture.run("sample", [1, points.len() as u32], &words, &[texture]) }?;
        let texel = |at: f32, size: usize| {
            let at = if filter == CU_TR_FILTER_MODE_POINT { at.floor() } else { at - 0.5 };
            at.clamp(0.0, size as f32 - 1.0)
        };
        for (&[x, y], got) in points.iter().zip(got.chunks(2).map(|it| f32::from_bits(it[0]))) {
            let wanted = plane(texel(x, WIDTH), texel(y, HEIGHT));
            // A step of the filter's weights is worth 1/256 of a texel.
            let is_right = (got - wanted).abs() < 1.0 / 256.0;
            ensure!(is_right, "{name} filtering at ({x}, {y}) gives {got}, not {wanted}");
        }
    }
    Ok("point and linear filtering of a 2D array are right".into())
}

/// An array whose texels hold [`plane`].
fn ramp(fixture: &Fixture) -> Result<CUarray, driver_client::Error> {
    let texels: Vec<_> =
        (0..WIDTH * HEIGHT).map(|it| plane((it % WIDTH) as f32, (it / WIDTH) as f32)).collect();
    let shape = CUDA_ARRAY_DESCRIPTOR {
        Width: WIDTH,
        Height: HEIGHT,
        Format: CU_AD_FORMAT_FLOAT,
        NumChannels: 1,
    };
    let mut copy = CUDA_MEMCPY2D {
        srcMemoryType: CU_MEMORYTYPE_HOST,
        srcHost: texels.as_ptr().cast(),
        srcPitch: 4 * WIDTH,
        dstMemoryType: CU_MEMORYTYPE_ARRAY,
        WidthInBytes: 4 * WIDTH,
        Height: HEIGHT,
        ..Default::default()
    };
    // SAFETY: the pointers are to local variables, and both the texels and the array have the copy's size.
    unsafe {
        call!(fixture.context.driver(), cuArrayCreate_v2(&mut copy.dstArray, &shape))?;
        call!(fixture.context.driver(), cuMemcpy2D_v2(&copy))?;
    }
    Ok(copy.dstArray)
}

fn texture(fixture: &Fixture, array: CUarray, filter: CUfilter_mode) -> Result<u64> {
    let mut resource = CUDA_RESOURCE_DESC { resType: CU_RESOURCE_TYPE_ARRAY, ..Default::default() };
    resource.res.array.hArray = array;
    let sampling = CUDA_TEXTURE_DESC {
        addressMode: [CU_TR_ADDRESS_MODE_CLAMP; 3],
        filterMode: filter,
        ..Default::default()
    };
    let (driver, mut texture) = (fixture.context.driver(), 0);
    // SAFETY: the array exists, and the pointers are to local variables.
    unsafe { call!(driver, cuTexObjectCreate(&mut texture, &resource, &sampling, ptr::null())) }?;
    Ok(texture)
}
