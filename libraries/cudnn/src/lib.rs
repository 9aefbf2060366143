//! cuDNN 9 and 8. `api` and `graph` have the entry points, which check their arguments. The other modules do not.
//!
//! Three kernels do most of the work: the matrix product of `blas`, a chain of pointwise steps, and a sum along
//! rows. All of them see a tensor as an [`unfolded`] matrix.
//!
//! | Module | Job |
//! |---|---|
//! | `tensor`, `unfolded` | Sizes and strides, and the matrix whose indices run over them |
//! | `pointwise`, `functions` | Steps that follow each other in registers, alone or at the end of another kernel |
//! | `sums` | Sums and other reductions along rows |
//! | `convolution` | The convolution and its two gradients |
//! | `batch_norm`, `softmax`, `pooling`, `dropout`, `ctc`, `transformer`, `rnn` | One kind of layer each |
//! | `release` | What differs between cuDNN 8 and 9 |

#[macro_use]
extern crate library_api;

#[macro_use]
mod release;

mod api;
mod batch_norm;
mod convolution;
mod ctc;
mod dropout;
mod functions;
mod graph;
mod pointwise;
mod pooling;
mod rnn;
mod softmax;
mod sums;
mod tensor;
mod transformer;
mod unfolded;

library! {
    "cuDNN",
    INVALID: CUDNN_STATUS_BAD_PARAM,
    UNSUPPORTED: CUDNN_STATUS_NOT_SUPPORTED,
    NO_MEMORY: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED,
    NO_GPU: CUDNN_STATUS_NOT_INITIALIZED,
    FAILED: CUDNN_STATUS_EXECUTION_FAILED,
    INTERNAL: CUDNN_STATUS_INTERNAL_ERROR;

    fn report(status: library_api::Status, message: Option<&str>) -> library_api::Status {
        release::report(status, message)
    }
}

/// What the modules that launch kernels return.
type Queued<T = ()> = std::result::Result<T, kernels::Error>;

/// The workspace that an array of so many bytes needs. Scratch memory is aligned to 256 bytes, and the caller's
/// workspace may start anywhere.
fn workspace_for(bytes: u64) -> u64 {
    if bytes == 0 { 0 } else { bytes + 256 }
}
