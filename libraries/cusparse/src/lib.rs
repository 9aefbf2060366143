//! cuSPARSE. `api` has the entry points, which check their arguments. The other modules trust theirs.
//!
//! Every format can tell a kernel the row and the column of an entry. So one sort serves all conversions, and
//! brings any format or transpose into the rows that the products and the solvers want.
//!
//! | Module | Job |
//! |---|---|
//! | `sparse` | The formats |
//! | `scan`, `order` | Prefix sums, and a stable sort of entries |
//! | `product` | Products with dense vectors and matrices |
//! | `sums` | Sums and products of sparse matrices, as sorted terms |
//! | `dense` | Conversions from and to dense matrices |
//! | `levels`, `triangular` | Triangular solves and incomplete factorisations, a level of rows at a time |
//! | `banded` | Tridiagonal and pentadiagonal systems |
//!
//! There are no atomics, so the same call gives the same bits.

#[macro_use]
extern crate library_api;

mod api;
mod banded;
mod call;
mod dense;
mod handle;
mod levels;
mod order;
mod product;
mod scan;
mod sparse;
mod sums;
mod triangular;

pub use handle::index_base;

library! {
    "cuSPARSE",
    INVALID: CUSPARSE_STATUS_INVALID_VALUE,
    UNSUPPORTED: CUSPARSE_STATUS_NOT_SUPPORTED,
    NO_MEMORY: CUSPARSE_STATUS_ALLOC_FAILED,
    NO_GPU: CUSPARSE_STATUS_NOT_INITIALIZED,
    FAILED: CUSPARSE_STATUS_EXECUTION_FAILED,
    INTERNAL: CUSPARSE_STATUS_INTERNAL_ERROR,
}

math_types::cusparse_exports!(exports);

releases! {
    { 11 => [11, 7, 5], 13 => [12, 9, 8] }
    { "cusparse" cusparseGetVersion = get_version; "cusparse" cusparseGetProperty = property; }
}

c_api::implement! {
    impl[const CUDA: u32] Release<CUDA>, error = Error, before = any_time;

    fn get_version(_handle: usize, version: Out<i32>) {
        version.set(Self::NUMBER)
    }
}
