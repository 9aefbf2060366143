//! Tests the emulator without Carmine's compiler or driver. AMD's hipRTC compiles the kernels in
//! `kernels/`, AMD's HIP runs them on the emulator, and the expected results are computed on the host.

mod support {
    pub mod child;
    pub mod hip;
    pub mod hsa;
    pub mod rows;
    pub mod rtc;
}

mod atomic;
mod execution;
mod float;
mod image;
mod integer;
mod loader;
mod math;
mod matrix;
mod queue;
mod runtime;
mod strictness;
