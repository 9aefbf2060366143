//! Each thread's stack of contexts. The one on top is the thread's current context.

use std::cell::{Cell, RefCell};

use cuda_types::*;

use super::{CONTEXTS, Context};
use crate::base::{Handle, Result, require};

thread_local! {
    /// The top of the stack. It has no destructor, so the program's exit handlers still find it.
    static CURRENT: Cell<Handle<Context>> = const { Cell::new(Handle::NULL) };
    static BELOW_CURRENT: RefCell<Vec<Handle<Context>>> = const { RefCell::new(Vec::new()) };
}

/// Null if the thread has no context.
pub fn current() -> Handle<Context> {
    CURRENT.get()
}

pub fn push(handle: Handle<Context>) -> Result {
    CONTEXTS.get(handle)?;
    let previous = CURRENT.replace(handle);
    // The rest of the stack is gone once the thread has begun to exit.
    let _ = BELOW_CURRENT.try_with(|below| below.borrow_mut().push(previous));
    Ok(())
}

pub fn pop() -> Result<Handle<Context>> {
    require(current() != Handle::NULL, CUDA_ERROR_INVALID_CONTEXT)?;
    let previous = BELOW_CURRENT.try_with(|below| below.borrow_mut().pop());
    Ok(CURRENT.replace(previous.ok().flatten().unwrap_or(Handle::NULL)))
}

/// Replaces the top of the stack, or pops it for null.
pub fn set_current(handle: Handle<Context>) -> Result {
    if handle != Handle::NULL {
        CURRENT.set(CONTEXTS.get(handle)?.handle);
    } else if current() != Handle::NULL {
        pop()?;
    }
    Ok(())
}
