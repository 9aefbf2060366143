//! HSA's memory interface: pools, locked host memory, managed and virtual memory, sharing between
//! processes, and copies. All of them use the table in `allocation`.

mod allocation;
mod copy;
mod ipc;
mod lock;
mod mapping;
mod migration;
mod pointer;
mod pool;
mod virtual_memory;

pub(crate) use allocation::{Allocation, Published, View};
pub(crate) use copy::DmaEngines;
pub(crate) use pool::Budget;
