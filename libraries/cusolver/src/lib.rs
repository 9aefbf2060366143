//! cuSOLVER's dense routines. `api` has the entry points, which check their arguments. The other modules trust
//! theirs.
//!
//! | Module | Job |
//! |---|---|
//! | `lu`, `cholesky`, `ldl`, `qr` | The factorisations. One block takes a narrow panel, and the matrix product the rest. |
//! | `reduction` | To tridiagonal and bidiagonal form |
//! | `eigen`, `svd` | Choose what runs where for those problems |
//! | `jacobi` | Batches of small ones, on the GPU |
//! | `host`, `iterations` | The iterative stages of the others, by `faer` on the host, in stream order |

#[macro_use]
extern crate library_api;

mod api;
mod call;
mod cholesky;
mod eigen;
mod handle;
mod host;
mod iterations;
mod jacobi;
mod ldl;
mod lu;
mod qr;
mod reduction;
mod svd;
mod temporary;

library! {
    "cuSOLVER",
    INVALID: CUSOLVER_STATUS_INVALID_VALUE,
    UNSUPPORTED: CUSOLVER_STATUS_NOT_SUPPORTED,
    NO_MEMORY: CUSOLVER_STATUS_ALLOC_FAILED,
    NO_GPU: CUSOLVER_STATUS_NOT_INITIALIZED,
    FAILED: CUSOLVER_STATUS_EXECUTION_FAILED,
    INTERNAL: CUSOLVER_STATUS_INTERNAL_ERROR,
}

math_types::cusolver_exports!(exports);

releases! {
    { 12 => [11, 7, 5], 13 => [12, 4, 2] }
    { "cusolver" cusolverGetVersion = number; "cusolver" cusolverGetProperty = property; }
}
