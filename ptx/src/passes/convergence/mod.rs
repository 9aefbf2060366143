//! Passes that make threads behave as PTX says, on hardware that runs a wave in lockstep.
//!
//! From sm_70, each thread of a warp makes progress on its own. An AMD wave has one program
//! counter: it runs one side of a divergent branch to the point of reconvergence, and then the
//! other. These passes rewrite the patterns in which that difference shows. `docs/ptx.md` lists the
//! patterns that they miss, under "Known wrong results".

pub mod exits;
mod lane_scheduler;
pub mod reconvergence;
pub mod restructure;
pub mod spin_loops;
pub mod wave_sharing;
