//! The memory layer: allocations of every kind, copies between them, and the arrays and textures
//! that are built on them.
//!
//! This layer knows nothing of CUDA's streams or their capture. Work that it starts goes on a HIP
//! stream that the caller passes in.

mod address_map;
mod allocation;
mod gauge;
mod graph_memory;
pub mod graphics;
pub mod managed;
mod pool;
pub mod texture;
mod transfer;
pub mod virtual_memory;

pub use self::{
    address_map::Pointer,
    allocation::{Allocation, Kind, Owner},
    graph_memory::{GraphMemory, GraphUsage},
    managed::{Managed, RangeAttributes},
    pool::{ExportedPointer, POOLS, Pool, PoolSource, Reuse, trim_pools},
    transfer::{CheckedTransfer, Place, Source, Transfer},
};
use crate::device::Context;

/// Frees the graphics resources, textures, arrays and allocations of a context.
pub fn free_all_of(context: &Context) {
    graphics::free_all_of(context);
    texture::free_all_of(context);
    address_map::free_all_of(context);
}
