//! Links OptiX programs into one module of plain PTX, so that the compiler and the driver need to know nothing of
//! OptiX. It touches no GPU: both the OptiX library and `carmine check` use it.
//!
//! | Module | Job |
//! |---|---|
//! | `module` | Parses a module, finds its programs, and checks their calls. |
//! | `rewrite` | Edits a module's text: programs become functions, and calls get what must surround them. |
//! | `link` | Joins the edited modules and the runtime. |
//! | `runtime` | Generates the kernel, the traversal and the `_optix_` functions, for one pipeline's options. |
//! | [`layout`] | The acceleration structures in memory, which the library builds and the runtime reads. |
//! | [`launch`] | What the library tells the kernel about a launch. |
//! | [`shape`], [`vector`] | The kinds of primitive, and arithmetic on points. |

pub mod launch;
pub mod layout;
mod link;
mod module;
mod rewrite;
mod runtime;
pub mod shape;
mod stage;
pub mod vector;

pub use self::{
    link::{Linked, Options, link},
    module::{Module, Program, Refusal, calls_optix, refuse_optix_ir},
    runtime::require,
    stage::Stage,
};
