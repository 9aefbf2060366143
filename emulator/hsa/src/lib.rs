//! An HSA runtime whose GPUs are emulated. HSA is the layer below HIP: it provides memory, queues,
//! signals and the loading of code objects.
//!
//! This library replaces `libhsa-runtime64.so.1` under AMD's real HIP, and runs kernels with
//! `emulated_gpu`. It exports only the `hsa_*` functions that HIP 6.0 to 7.2 import. Each is defined in
//! the file that holds the state it works on.

mod agent;
mod boundary;
mod image;
mod loader;
mod memory;
mod queue;
mod registry;
mod report;
mod settings;
mod signal;
mod system;
mod unsupported;
