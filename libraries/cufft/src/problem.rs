//! What a program asks for: sizes, types and the layout of both arrays.

use kernels::Type;
use math_types::*;

use crate::{Error, Result, supported, valid};

/// Indices along an axis are 32-bit integers, also after Bluestein's padding.
const LONGEST: i64 = 1 << 29;

/// Whether the product is a number of elements whose bytes, with any padding, can be counted in an `i64`. The bound
/// is far above any memory.
fn is_addressable(factors: &[i64]) -> bool {
    factors.iter().map(|&it| it as f64).product::<f64>() < 1e15
}

/// cuFFT's "advanced layout" of one array.
pub struct Layout {
    pub embedding: Vec<i64>,
    pub stride: i64,
    pub distance: i64,
}

pub struct Problem {
    /// The batch size, and then the length of each axis. A real transform halves the last axis.
    pub sizes: Vec<i64>,
    /// The element types of the input and of the output. One of them may be real.
    pub types: [Type; 2],
    layouts: Option<[Layout; 2]>,
}

pub fn types_of(kind: cufftType_t) -> Result<[Type; 2]> {
    Ok(match kind {
        CUFFT_R2C => [Type::F32, Type::C32],
        CUFFT_C2R => [Type::C32, Type::F32],
        CUFFT_C2C => [Type::C32; 2],
        CUFFT_D2Z => [Type::F64, Type::C64],
        CUFFT_Z2D => [Type::C64, Type::F64],
        CUFFT_Z2Z => [Type::C64; 2],
        _ => return Err(Error::given(CUFFT_INVALID_TYPE.0, "an unknown type of transform")),
    })
}

impl Problem {
    pub fn new(
        lengths: &[i64],
        batch: i64,
        types: [Type; 2],
        layouts: Option<[Layout; 2]>,
    ) -> Result<Self> {
        let sizes = [&[batch], lengths].concat();
        if !(1..=3).contains(&lengths.len()) || sizes.iter().any(|&it| it < 1) {
            return Err(Error::given(
                CUFFT_INVALID_SIZE.0,
                "a rank, a length or a batch out of range",
            ));
        }
        let [from, to] = types;
        if from.real() != to.real() || from.is_integer() || !(from.is_complex() || to.is_complex())
        {
            return Err(Error::given(
                CUFFT_INVALID_TYPE.0,
                "types between which there is no transform",
            ));
        }
        supported(
            lengths.iter().all(|&it| it <= LONGEST) && is_addressable(&sizes),
            "a transform with an axis longer than 2^29, or larger than any memory,",
        )?;
        for layout in layouts.iter().flatten() {
            let factors = [&[layout.stride], &layout.embedding[1..]].concat();
            valid(
                factors.iter().all(|&it| it > 0)
                    && is_addressable(&factors)
                    && layout.distance >= 0,
                "a stride, a distance or an embedding out of range",
            )?;
        }
        let problem = Self { sizes, types, layouts };
        for side in [0, 1] {
            let mut axes = problem.strides(side, false).into_iter().zip(&problem.sizes);
            valid(
                axes.all(|(stride, &size)| size == 1 || is_addressable(&[stride, size])),
                "a stride or a distance that reaches beyond any memory",
            )?;
        }
        Ok(problem)
    }

    pub fn is_real(&self) -> bool {
        self.types[0] != self.types[1]
    }

    /// The sizes of the input (0) or of the output (1), in its own elements.
    pub fn extents(&self, side: usize) -> Vec<i64> {
        let mut extents = self.sizes.clone();
        if self.is_real() && self.types[side].is_complex() {
            extents[self.sizes.len() - 1] = self.sizes[self.sizes.len() - 1] / 2 + 1;
        }
        extents
    }

    /// The stride of the batch and of each axis.
    pub fn strides(&self, side: usize, is_in_place: bool) -> Vec<i64> {
        let nested = |extents: &[i64], stride: i64| {
            Vec::from_iter(
                (1..=extents.len()).map(|it| stride * extents[it..].iter().product::<i64>()),
            )
        };
        if let Some(layouts) = &self.layouts {
            let Layout { embedding, stride, distance } = &layouts[side];
            return [vec![*distance], nested(embedding, *stride)].concat();
        }
        let mut extents = self.extents(side);
        // In place, a real row is padded to the size of the complex row that replaces it.
        if is_in_place && !self.types[side].is_complex() {
            extents[self.sizes.len() - 1] = 2 * self.extents(1 - side)[self.sizes.len() - 1];
        }
        nested(&extents, 1)
    }
}
