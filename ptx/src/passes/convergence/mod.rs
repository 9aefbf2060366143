//! Passes that make threads behave as PTX says, on hardware that runs a wave in lockstep.
//!
//! From sm_70, each thread of a warp makes progress on its own, and on every NVIDIA GPU each warp
//! does. An AMD wave has one program counter: it runs one side of a divergent branch to the point of
//! reconvergence, and then the other. That gives the same result unless a lane waits for one that is
//! being held up. So lockstep is kept where that is disproved, or is checked while the kernel runs.

pub mod barriers;
pub mod exits;
pub mod suspension;
pub mod waits;
