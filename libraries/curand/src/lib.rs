//! cuRAND's host API.
//!
//! | Module | Job |
//! |---|---|
//! | `api`, `generator` | The entry points, and a generator's settings, state and position |
//! | `lanes` | The kernel for `xorwow`, `mrg` and `philox`, in which each thread has a sequence |
//! | `twister` | MTGP32 and MT19937, in which each block has a sequence |
//! | `sobol` | The quasirandom sequences |
//! | `splitmix` | The host's generator, for seeding and scrambling |
//! | `distribution`, `functions`, `poisson` | What turns their words into numbers |
//!
//! A state lives on the device, so each launch of a captured graph gives new numbers.

#[macro_use]
extern crate library_api;

mod api;
mod distribution;
mod functions;
mod generator;
mod lanes;
mod mrg;
mod philox;
mod poisson;
mod sobol;
mod splitmix;
mod twister;
mod xorwow;

// cuDNN's dropout makes its masks with this generator.
pub use philox::next as philox;

library! {
    "cuRAND",
    INVALID: CURAND_STATUS_OUT_OF_RANGE,
    // cuRAND has no status for what is not supported.
    UNSUPPORTED: CURAND_STATUS_TYPE_ERROR,
    NO_MEMORY: CURAND_STATUS_ALLOCATION_FAILED,
    NO_GPU: CURAND_STATUS_INITIALIZATION_FAILED,
    FAILED: CURAND_STATUS_LAUNCH_FAILURE,
    INTERNAL: CURAND_STATUS_INTERNAL_ERROR,
}

math_types::curand_exports!(exports);

releases! {
    { 13 => [10, 4, 5] }
    { "curand" curandGetVersion = number; "curand" curandGetProperty = property; }
}
