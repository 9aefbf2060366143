//! Kernels with one thread for each item, which are written as a closure and need no struct.

use std::hash::{Hash, Hasher};

use super::{Arguments, Error, Kernel, Queue, THREADS, blocks_for};
use crate::{Value, global_thread_idx, when};

struct ForEach<A, F> {
    name: &'static str,
    count: Value,
    arguments: A,
    body: F,
}

/// The closure needs no hash, because it captures nothing, and its type is part of the kernel's key.
impl<A: Hash, F> Hash for ForEach<A, F> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.arguments.hash(state);
    }
}

impl<A: Hash + Clone + 'static, F: Fn(A, Value) + 'static> Kernel for ForEach<A, F> {
    fn name(&self) -> String {
        self.name.into()
    }

    fn body(&self) {
        let index = global_thread_idx();
        when(index.lt(self.count), || (self.body)(self.arguments.clone(), index));
    }
}

impl Queue {
    /// Launches a thread for each `I64` below `count`. The `body` gets what `pass` returns, and that index. It
    /// must capture nothing.
    pub fn for_each<A: Hash + Clone + 'static, F: Fn(A, Value) + 'static>(
        &self,
        name: &'static str,
        count: i64,
        pass: impl FnOnce(&mut Arguments) -> A,
        body: F,
    ) -> Result<(), Error> {
        const { assert!(size_of::<F>() == 0, "the body of a kernel captures something") };
        self.launch(blocks_for(count, THREADS), |arguments| ForEach {
            name,
            count: arguments.long(count),
            arguments: pass(arguments),
            body,
        })
    }
}
