//! The handle, the older interface's description of a matrix, and the names of the statuses.

use std::ffi::{CStr, c_char};

use c_api::Table;
use kernels::Context;
use library_api::Status;
use math_types::*;
use parking_lot::Mutex;

use crate::{Api, Error, Out, Result, valid};

pub type Handle = c_api::Handle<Mutex<State>>;
pub type Described = c_api::Handle<Mutex<Description>>;

pub const INVALID: Status = Status(CUSPARSE_STATUS_INVALID_VALUE.0);

pub static HANDLES: Table<Mutex<State>, Error> =
    Table::new(1, Status(CUSPARSE_STATUS_NOT_INITIALIZED.0));
static DESCRIPTIONS: Table<Mutex<Description>, Error> = Table::new(2, INVALID);

pub struct State {
    pub context: Context,
    pub stream: usize,
    pub pointer_mode: cusparsePointerMode_t,
}

/// A `cusparseMatDescr_t`. Each field is the value of an enum, and starts at zero.
#[derive(Clone, Copy, Default)]
pub struct Description {
    kind: u32,
    fill: u32,
    diagonal: u32,
    base: u32,
}

impl Description {
    /// The description of a general matrix. The routines take no other type.
    pub fn get(handle: Described) -> Result<Self> {
        let description = *DESCRIPTIONS.get(handle)?.lock();
        match cusparseMatrixType_t(description.kind) {
            CUSPARSE_MATRIX_TYPE_GENERAL => Ok(description),
            _ => Err(Error::given(
                CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED.0,
                "a matrix type other than general",
            )),
        }
    }

    pub fn base(self) -> cusparseIndexBase_t {
        cusparseIndexBase_t(self.base)
    }

    pub fn is_upper(self) -> bool {
        self.fill == CUSPARSE_FILL_MODE_UPPER.0
    }

    pub fn is_unit(self) -> bool {
        self.diagonal == CUSPARSE_DIAG_TYPE_UNIT.0
    }
}

/// The index base in a `cusparseMatDescr_t` of a general matrix. cuSOLVER's sparse solvers call this.
pub fn index_base(description: u64) -> Option<i32> {
    Description::get(Described::from_bits(description)).ok().map(|it| it.base as i32)
}

implement! {
    fn cusparseCreate(handle: Out<Handle>) {
        handle.make(|| {
            let state = State {
                context: Error::context()?,
                stream: 0,
                pointer_mode: CUSPARSE_POINTER_MODE_HOST,
            };
            Ok(HANDLES.add(Mutex::new(state)))
        })
    }

    fn cusparseDestroy(handle: Handle) {
        HANDLES.remove(handle).map(drop)
    }

    fn cusparseSetStream(handle: Handle, stream: usize) {
        HANDLES.get(handle).map(|it| it.lock().stream = stream)
    }

    fn cusparseGetStream(handle: Handle, stream: Out<usize>) {
        stream.set(HANDLES.get(handle)?.lock().stream)
    }

    fn cusparseSetPointerMode(handle: Handle, mode: cusparsePointerMode_t) {
        let state = HANDLES.get(handle)?;
        valid(mode.0 <= CUSPARSE_POINTER_MODE_DEVICE.0, "an unknown pointer mode")
            .map(|()| state.lock().pointer_mode = mode)
    }

    fn cusparseGetPointerMode(handle: Handle, mode: Out<cusparsePointerMode_t>) {
        mode.set(HANDLES.get(handle)?.lock().pointer_mode)
    }

    fn cusparseCreateMatDescr(description: Out<Described>) {
        description.make(|| Ok(DESCRIPTIONS.add(Mutex::default())))
    }

    fn cusparseDestroyMatDescr(description: Described) {
        DESCRIPTIONS.remove(description).map(drop)
    }
}

/// A getter has no status, so for a bad handle it gives a value that the enum does not have.
macro_rules! fields {
    ($($field:ident $set:ident $get:ident $last:ident;)*) => {$(
        implement! {
            fn $set(description: Described, value: u32) {
                let description = DESCRIPTIONS.get(description)?;
                valid(value <= $last.0, "an unknown value for a matrix's description")
                    .map(|()| description.lock().$field = value)
            }
        }

        #[allow(non_snake_case)]
        impl Api {
            pub(crate) extern "system" fn $get(description: Described) -> u32 {
                DESCRIPTIONS.get(description).map_or(u32::MAX, |it| it.lock().$field)
            }
        }
    )*};
}

fields! {
    kind cusparseSetMatType cusparseGetMatType CUSPARSE_MATRIX_TYPE_TRIANGULAR;
    fill cusparseSetMatFillMode cusparseGetMatFillMode CUSPARSE_FILL_MODE_UPPER;
    diagonal cusparseSetMatDiagType cusparseGetMatDiagType CUSPARSE_DIAG_TYPE_UNIT;
    base cusparseSetMatIndexBase cusparseGetMatIndexBase CUSPARSE_INDEX_BASE_ONE;
}

/// The name and the meaning of each status, in order.
const STATUSES: [[&CStr; 2]; 12] = [
    [c"CUSPARSE_STATUS_SUCCESS", c"success"],
    [c"CUSPARSE_STATUS_NOT_INITIALIZED", c"there is no valid handle, or no GPU"],
    [c"CUSPARSE_STATUS_ALLOC_FAILED", c"device memory ran out"],
    [c"CUSPARSE_STATUS_INVALID_VALUE", c"an argument is out of range"],
    [c"CUSPARSE_STATUS_ARCH_MISMATCH", c"Carmine cannot compile for this GPU"],
    [c"CUSPARSE_STATUS_MAPPING_ERROR", c"a copy to or from the GPU failed"],
    [c"CUSPARSE_STATUS_EXECUTION_FAILED", c"a kernel could not be run"],
    [c"CUSPARSE_STATUS_INTERNAL_ERROR", c"an unexpected failure"],
    [
        c"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED",
        c"the routine does not take this type of matrix",
    ],
    [c"CUSPARSE_STATUS_ZERO_PIVOT", c"a pivot is zero or missing"],
    [c"CUSPARSE_STATUS_NOT_SUPPORTED", c"Carmine does not support this"],
    [c"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", c"a buffer or the type of an index is too small"],
];

#[allow(non_snake_case)]
impl Api {
    pub(crate) extern "system" fn cusparseGetErrorName(status: u32) -> *const c_char {
        STATUSES.get(status as usize).map_or(c"<unknown>", |it| it[0]).as_ptr()
    }

    pub(crate) extern "system" fn cusparseGetErrorString(status: u32) -> *const c_char {
        STATUSES.get(status as usize).map_or(c"<unknown>", |it| it[1]).as_ptr()
    }
}
