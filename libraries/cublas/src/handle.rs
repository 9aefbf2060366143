//! A cuBLAS handle: its context, stream, workspace and modes.

use c_api::Table;
use kernels::Context;
use math_types::*;
use parking_lot::Mutex;

use crate::{Error, Out, Result, valid};

pub type Handle = c_api::Handle<Mutex<State>>;

pub static HANDLES: Table<Mutex<State>, Error> =
    Table::new(1, library_api::Status(CUBLAS_STATUS_NOT_INITIALIZED.0));

/// The alignment that a workspace must have.
const ALIGNMENT: u64 = 256;

pub struct State {
    pub context: Context,
    /// A `cudaStream_t`.
    pub stream: usize,
    /// Its address and size.
    pub workspace: Option<(u64, u64)>,
    pub pointer_mode: cublasPointerMode_t,
    // The rest allow shortcuts that Carmine never takes, or are hints. They are only kept to be read back.
    atomics: cublasAtomicsMode_t,
    math: cublasMath_t,
    emulation: cublasEmulationStrategy_t,
    processors: i32,
}

/// Changes a handle, if the new setting `is_valid`.
fn set(handle: Handle, is_valid: bool, otherwise: &str, change: impl FnOnce(&mut State)) -> Result {
    let state = HANDLES.get(handle)?;
    valid(is_valid, otherwise).map(|()| change(&mut state.lock()))
}

implement! {
    fn cublasCreate_v2(handle: Out<Handle>) {
        handle.make(|| {
            let state = State {
                context: Error::context()?,
                stream: 0,
                workspace: None,
                pointer_mode: CUBLAS_POINTER_MODE_HOST,
                atomics: CUBLAS_ATOMICS_NOT_ALLOWED,
                math: CUBLAS_DEFAULT_MATH,
                emulation: CUBLAS_EMULATION_STRATEGY_DEFAULT,
                processors: 0,
            };
            Ok(HANDLES.add(Mutex::new(state)))
        })
    }

    fn cublasDestroy_v2(handle: Handle) {
        HANDLES.remove(handle).map(drop)
    }

    // As the manual says, this also forgets the workspace, which work on the old stream may still be using.
    fn cublasSetStream_v2(handle: Handle, stream: usize) {
        let state = HANDLES.get(handle)?;
        let mut state = state.lock();
        (state.stream, state.workspace) = (stream, None);
        Ok(())
    }

    fn cublasGetStream_v2(handle: Handle, stream: Out<usize>) {
        stream.set(HANDLES.get(handle)?.lock().stream)
    }

    fn cublasSetWorkspace_v2(handle: Handle, address: u64, bytes: u64) {
        let is_aligned = address.is_multiple_of(ALIGNMENT);
        set(handle, is_aligned, "a workspace that is not aligned to 256 bytes", |state| {
            state.workspace = Some((address, bytes))
        })
    }

    fn cublasSetPointerMode_v2(handle: Handle, mode: cublasPointerMode_t) {
        set(handle, mode.0 <= CUBLAS_POINTER_MODE_DEVICE.0, "an unknown pointer mode", |state| {
            state.pointer_mode = mode
        })
    }

    fn cublasGetPointerMode_v2(handle: Handle, mode: Out<cublasPointerMode_t>) {
        mode.set(HANDLES.get(handle)?.lock().pointer_mode)
    }

    fn cublasSetAtomicsMode(handle: Handle, mode: cublasAtomicsMode_t) {
        set(handle, mode.0 <= CUBLAS_ATOMICS_ALLOWED.0, "an unknown atomics mode", |state| {
            state.atomics = mode
        })
    }

    fn cublasGetAtomicsMode(handle: Handle, mode: Out<cublasAtomicsMode_t>) {
        mode.set(HANDLES.get(handle)?.lock().atomics)
    }

    fn cublasSetMathMode(handle: Handle, mode: cublasMath_t) {
        let flags = CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION.0
            | CUBLAS_FP64_EMULATED_FIXEDPOINT_MATH.0;
        let is_known = mode.0 & !flags <= CUBLAS_FP32_EMULATED_BF16X9_MATH.0;
        set(handle, is_known, "an unknown math mode", |state| state.math = mode)
    }

    fn cublasGetMathMode(handle: Handle, mode: Out<cublasMath_t>) {
        mode.set(HANDLES.get(handle)?.lock().math)
    }

    fn cublasSetEmulationStrategy(handle: Handle, strategy: cublasEmulationStrategy_t) {
        let is_known = strategy.0 <= CUBLAS_EMULATION_STRATEGY_EAGER.0;
        set(handle, is_known, "an unknown emulation strategy", |state| state.emulation = strategy)
    }

    fn cublasGetEmulationStrategy(handle: Handle, strategy: Out<cublasEmulationStrategy_t>) {
        strategy.set(HANDLES.get(handle)?.lock().emulation)
    }

    fn cublasSetSmCountTarget(handle: Handle, count: i32) {
        set(handle, count >= 0, "a negative number of multiprocessors", |state| {
            state.processors = count
        })
    }

    fn cublasGetSmCountTarget(handle: Handle, count: Out<i32>) {
        count.set(HANDLES.get(handle)?.lock().processors)
    }
}
