//! Maps and unmaps graphics resources in a stream's order.

use super::Queue;
use crate::{
    base::{Handle, Result},
    memory::graphics::{Batch, Resource},
};

impl Queue {
    /// The resources are ready for every stream when this returns. It does not wait for the stream, whose earlier
    /// work cannot use them.
    pub fn map(&self, resources: &[Handle<Resource>]) -> Result {
        self.refuse_capture()?;
        Batch::new(resources, self.context())?.map()
    }

    /// OpenGL cannot wait for a stream, so the host does.
    pub fn unmap(&self, resources: &[Handle<Resource>]) -> Result {
        self.refuse_capture()?;
        Batch::new(resources, self.context())?.unmap(|| self.synchronize())
    }
}
