//! The incomplete factorisations. A matrix in BSR is factorised element by element, which gives the same factors
//! as the block algorithm.

use kernels::Type;
use math_types::*;

use super::solves::{ANALYSES, Info};
use crate::{
    Number, Out, Result,
    call::{Call, Device},
    handle::Described,
    levels::Part,
    sparse::Sparse,
    triangular,
};

fn lu(call: &Call, a: Sparse, info: Info) -> Result {
    let analysis = ANALYSES.get(info)?;
    let analysis = analysis.lock();
    Ok(triangular::incomplete_lu(&call.queue, analysis.levels(a)?, a.values, analysis.boost)?)
}

fn cholesky(call: &Call, a: Sparse, info: Info) -> Result {
    Ok(triangular::incomplete_cholesky(
        &call.queue,
        ANALYSES.get(info)?.lock().levels(a)?,
        a.values,
    )?)
}

/// Defines the three steps of a factorisation, for CSR and for blocks.
macro_rules! factorisations {
    ($($name:ident $part:ident $factorise:ident;)*) => {$(
        factorisations!(@format csr $name $part $factorise (
            call, m: Int, entries: Int, description: Described, values: Device, offsets: Device, columns: Device,
        ) call call.csr(description, [m, m], entries, [values, offsets, columns])?.checked()?);
        factorisations!(@format bsr $name $part $factorise (
            call, direction: cusparseDirection_t, m: Int, blocks: Int, description: Described, values: Device,
            offsets: Device, columns: Device, order: Int,
        ) call call.bsr(description, (direction, order), [m, m], blocks, [values, offsets, columns])?);
    )*};
    (@format $format:ident $name:ident $part:ident $factorise:ident ($($parameters:tt)*) $call:ident $a:expr) => {
        library_api::pastey::paste! { typed! { cusparse:
            fn [<$format $name _bufferSize>]($($parameters)* _info: Info, size: Out<i32>) {
                $a;
                size.set(1)
            }

            fn [<$format $name _analysis>]($($parameters)* info: Info) {
                ANALYSES.get(info)?.lock().analyse($call, $a, Part::$part, false)
            }

            fn [<$format $name>]($($parameters)* info: Info) {
                $factorise($call, $a, info)
            }
        }}
    };
}

factorisations! {
    ilu02 Whole lu;
    ic02 Lower cholesky;
}

typed! { cusparse:
    fn csrilu02_numericBoost | bsrilu02_numericBoost(
        call, info: Info, is_on: Int, tolerance: Number, boost: Number,
    ) {
        let boost = if is_on != 0 {
            Some([call.scalar(tolerance, Type::F64)?, call.scalar(boost, call.ty)?])
        } else {
            None
        };
        ANALYSES.get(info).map(|it| it.lock().boost = boost)
    }
}
