//! The handles, and the objects that hold settings.

use c_api::Table;
use kernels::Context;
use library_api::Status;
use math_types::*;
use parking_lot::Mutex;

use crate::{Error, Out, jacobi::Settings, valid};

pub type Handle = c_api::Handle<Mutex<State>>;
pub type Jacobi = c_api::Handle<Mutex<Settings>>;
type Parameters = c_api::Handle<()>;

const NOT_INITIALIZED: Status = Status(CUSOLVER_STATUS_NOT_INITIALIZED.0);
const INVALID: Status = Status(CUSOLVER_STATUS_INVALID_VALUE.0);

pub static HANDLES: Table<Mutex<State>, Error> = Table::new(1, NOT_INITIALIZED);
pub static JACOBI: Table<Mutex<Settings>, Error> = Table::new(2, INVALID);
static PARAMETERS: Table<(), Error> = Table::new(3, INVALID);

pub struct State {
    pub context: Context,
    pub stream: usize,
    // These allow shortcuts that Carmine never takes. They are only kept to be read back.
    determinism: cusolverDeterministicMode_t,
    math: cusolverMathMode_t,
}

implement! {
    fn cusolverDnCreate | cusolverSpCreate(handle: Out<Handle>) {
        handle.make(|| {
            let (determinism, math) = (CUSOLVER_DETERMINISTIC_RESULTS, CUSOLVER_DEFAULT_MATH);
            Ok(HANDLES.add(Mutex::new(State {
                context: Error::context()?,
                stream: 0,
                determinism,
                math,
            })))
        })
    }

    fn cusolverDnDestroy | cusolverSpDestroy(handle: Handle) {
        // Freeing the pinned memory fails only if the context has gone, and its memory with it.
        HANDLES.remove(handle).map(|it| _ = it.lock().context.free_staging())
    }

    fn cusolverDnSetStream | cusolverSpSetStream(handle: Handle, stream: usize) {
        HANDLES.get(handle).map(|it| it.lock().stream = stream)
    }

    fn cusolverDnGetStream | cusolverSpGetStream(handle: Handle, stream: Out<usize>) {
        stream.set(HANDLES.get(handle)?.lock().stream)
    }

    fn cusolverDnSetDeterministicMode(handle: Handle, mode: cusolverDeterministicMode_t) {
        let state = HANDLES.get(handle)?;
        valid(matches!(mode.0, 1 | 2), "an unknown deterministic mode")
            .map(|()| state.lock().determinism = mode)
    }

    fn cusolverDnGetDeterministicMode(handle: Handle, mode: Out<cusolverDeterministicMode_t>) {
        mode.set(HANDLES.get(handle)?.lock().determinism)
    }

    fn cusolverDnSetMathMode(handle: Handle, mode: cusolverMathMode_t) {
        let state = HANDLES.get(handle)?;
        valid(matches!(mode.0, 1 | 2 | 4 | 6), "an unknown math mode").map(|()| state.lock().math = mode)
    }

    fn cusolverDnGetMathMode(handle: Handle, mode: Out<cusolverMathMode_t>) {
        mode.set(HANDLES.get(handle)?.lock().math)
    }

    fn cusolverDnCreateParams(parameters: Out<Parameters>) {
        parameters.make(|| Ok(PARAMETERS.add(())))
    }

    fn cusolverDnDestroyParams(parameters: Parameters) {
        PARAMETERS.remove(parameters).map(drop)
    }

    // The options only choose among NVIDIA's algorithms, so they make no difference here.
    fn cusolverDnSetAdvOptions(parameters: Parameters) {
        PARAMETERS.get(parameters).map(drop)
    }

    fn cusolverDnCreateSyevjInfo | cusolverDnCreateGesvdjInfo(settings: Out<Jacobi>) {
        settings.make(|| Ok(JACOBI.add(Mutex::default())))
    }

    fn cusolverDnDestroySyevjInfo | cusolverDnDestroyGesvdjInfo(settings: Jacobi) {
        JACOBI.remove(settings).map(drop)
    }

    fn cusolverDnXsyevjSetTolerance | cusolverDnXgesvdjSetTolerance(
        settings: Jacobi, tolerance: f64,
    ) {
        JACOBI.get(settings).map(|it| it.lock().tolerance = tolerance)
    }

    fn cusolverDnXsyevjSetMaxSweeps | cusolverDnXgesvdjSetMaxSweeps(settings: Jacobi, sweeps: i32) {
        JACOBI.get(settings).map(|it| {
            it.lock().sweeps = if sweeps > 0 { sweeps } else { Settings::default().sweeps }
        })
    }

    // The values are always sorted. A program that turns sorting off accepts any order, and so also that one.
    fn cusolverDnXsyevjSetSortEig | cusolverDnXgesvdjSetSortEig(settings: Jacobi) {
        JACOBI.get(settings).map(drop)
    }
}
