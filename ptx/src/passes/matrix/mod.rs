//! Passes that cut the cost of running NVIDIA's matrix instructions on AMD's matrix cores.
//!
//! The two vendors spread a matrix over the lanes in different layouts, and each conversion takes
//! shuffles. Lowering converts around every product, and these passes remove what they can of that.

pub mod accumulators;
pub mod shuffle_offsets;
pub mod tiles;
