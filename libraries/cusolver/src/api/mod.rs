//! The entry points. A routine has a function that checks its arguments and runs it. Its typed forms and its `X`
//! form, which has 64-bit sizes and names its types, only lead there.

mod eigen;
mod factors;
mod orthogonal;
mod singular;
mod sparse;
mod systems;
