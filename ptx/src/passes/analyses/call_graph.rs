//! The call graph: which functions call which, and an order that puts callees first.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::ir::*;

pub struct CallGraph<'a> {
    program: &'a Program,
    callers: SecondaryMap<FunctionId, Vec<FunctionId>>,
}

impl<'a> CallGraph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut callers = SecondaryMap::<FunctionId, Vec<FunctionId>>::new();
        for (id, function) in &program.functions {
            function.callees().for_each(|callee| callers[callee].push(id));
        }
        Self { program, callers }
    }

    /// The functions that pass a test, and all that call them, however indirectly.
    pub fn reaching(&self, test: impl Fn(&Function) -> bool) -> EntitySet<FunctionId> {
        let functions = self.program.functions.iter();
        self.with_callers(functions.filter(|(_, it)| test(it)).map(|(id, _)| id).collect())
    }

    pub fn callers(&self, id: FunctionId) -> &[FunctionId] {
        &self.callers[id]
    }

    pub fn is_recursive(&self, id: FunctionId) -> bool {
        self.with_callers(self.callers[id].clone()).contains(id)
    }

    fn with_callers(&self, mut found: Vec<FunctionId>) -> EntitySet<FunctionId> {
        let mut reaching = EntitySet::new();
        while let Some(id) = found.pop() {
            if reaching.insert(id) {
                found.extend(&self.callers[id]);
            }
        }
        reaching
    }

    /// All functions, each after its callees, as far as recursion allows.
    pub fn bottom_up(&self) -> Vec<FunctionId> {
        let functions = &self.program.functions;
        let mut waiting_for: Vec<_> = functions.values().map(|it| it.callees().count()).collect();
        let mut order: Vec<_> =
            functions.keys().filter(|id| waiting_for[id.as_u32() as usize] == 0).collect();
        let mut next = 0;
        while let Some(&id) = order.get(next) {
            next += 1;
            for &caller in &self.callers[id] {
                let count = &mut waiting_for[caller.as_u32() as usize];
                *count -= 1;
                order.extend((*count == 0).then_some(caller));
            }
        }
        // The rest are recursive or call recursive functions. A callee is numbered after the
        // function that first calls it, so descending order puts most callees first.
        order.extend(functions.keys().rev().filter(|id| waiting_for[id.as_u32() as usize] > 0));
        order
    }
}
