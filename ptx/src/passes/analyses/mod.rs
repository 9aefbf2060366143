//! Analyses that several passes share. None of them changes the program.
//!
//! Dominators and natural loops are in `ir`, because the verifier and lowering need them too.

pub mod block_order;
pub mod bounds;
pub mod call_graph;
pub mod divergence;
pub mod events;
pub mod liveness;
pub mod regions;
pub mod waiting_loops;
