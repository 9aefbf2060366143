//! Appends instructions and blocks to a function, with helpers for structured control flow.

use std::cell::{Cell, Ref, RefCell, RefMut};

use smallvec::SmallVec;

use super::*;

/// A function under construction, and the block being filled. The methods take `&self`, so that the
/// expressions built with them can nest.
pub struct Builder {
    function: RefCell<Function>,
    block: Cell<Block>,
    /// The blocks that [`Self::end_with_shared`] has made, by their keys.
    shared_endings: RefCell<Vec<(u32, Block)>>,
}

impl Builder {
    /// Starts at the end of the entry block, which it makes if there is none.
    pub fn new(mut function: Function) -> Self {
        if function.blocks.is_empty() {
            function.blocks.push(BlockData::default());
        }
        Self {
            function: RefCell::new(function),
            block: Cell::new(Function::ENTRY),
            shared_endings: RefCell::default(),
        }
    }

    /// Runs `edit` on a function in place.
    pub fn edit(function: &mut Function, edit: impl FnOnce(&Self)) {
        let builder = Self::new(std::mem::take(function));
        edit(&builder);
        *function = builder.finish();
    }

    pub fn finish(self) -> Function {
        self.function.into_inner()
    }

    pub fn function(&self) -> Ref<'_, Function> {
        self.function.borrow()
    }

    pub fn function_mut(&self) -> RefMut<'_, Function> {
        self.function.borrow_mut()
    }

    pub fn expr(&self, value: Value) -> Expr<'_> {
        Expr { builder: self, value, ty: self.function().ty(value) }
    }

    /// A copy of an instruction, so that the function is free to change.
    pub fn instruction(&self, value: Value) -> Instruction {
        self.function().values[value].clone()
    }

    pub fn emit(&self, op: Op, operands: &[Expr], ty: Type) -> Expr<'_> {
        let is_leaf = op.is_leaf();
        let operands: SmallVec<[Value; 3]> = operands.iter().map(|operand| operand.value).collect();
        let value = self.function_mut().values.push(Instruction { op, operands, ty });
        if !is_leaf {
            self.append(value);
        }
        Expr { builder: self, value, ty }
    }

    /// Puts an existing instruction at the end of the current block.
    pub fn append(&self, value: Value) {
        self.function_mut().blocks[self.block.get()].body.push(value);
    }

    pub fn constant(&self, ty: Type, bits: u64) -> Expr<'_> {
        let mask = u64::MAX >> 64u32.saturating_sub(ty.bits());
        self.emit(Op::Constant(bits & mask), &[], ty)
    }

    pub fn i32(&self, value: u32) -> Expr<'_> {
        self.constant(Type::I32, value.into())
    }

    pub fn bool(&self, value: bool) -> Expr<'_> {
        self.constant(Type::BOOL, value.into())
    }

    pub fn float(&self, ty: Type, value: f64) -> Expr<'_> {
        let bits = match ty.scalar {
            Scalar::F16 => half::f16::from_f64(value).to_bits().into(),
            Scalar::Bf16 => half::bf16::from_f64(value).to_bits().into(),
            Scalar::F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        };
        self.constant(ty, bits)
    }

    /// A vector of the elements, or the only one.
    pub fn vector<'a>(&'a self, elements: &[Expr<'a>]) -> Expr<'a> {
        match elements {
            [only] => *only,
            _ => self.emit(Op::Vector, elements, elements[0].ty.times(elements.len())),
        }
    }

    pub fn query(&self, query: Query) -> Expr<'_> {
        let is_wide = matches!(query, Query::Ticks | Query::Launch | Query::Import(_));
        self.emit(Op::Query(query), &[], if is_wide { Type::I64 } else { Type::I32 })
    }

    pub fn import(&self, address: abi::Address) -> Expr<'_> {
        self.emit(Op::Import(address), &[], Type::pointer(Space::Global))
    }

    pub fn fence(&self, ordering: Ordering, scope: Scope) {
        self.emit(Op::Fence(ordering, scope), &[], Type::VOID);
    }

    /// Emits a hardware barrier, with the fences that order memory among the threads of its scope.
    pub fn synchronise(&self, scope: Scope) {
        self.fence(Ordering::Release, scope);
        self.emit(Op::Barrier(scope), &[], Type::VOID);
        self.fence(Ordering::Acquire, scope);
    }

    /// Makes the lanes that come here run on together, whatever LLVM knows of their paths.
    pub fn reconverge(&self) {
        self.emit(Op::Reconverge, &[], Type::VOID);
    }

    /// The lanes of the wave that run this code together.
    pub fn active_in_wave(&self) -> Expr<'_> {
        self.bool(true).wave_ballot()
    }

    /// Declares the function's parameters.
    pub fn parameters(&self, types: impl IntoIterator<Item = Type>) -> Vec<Expr<'_>> {
        let parameter = |(index, ty)| self.emit(Op::Parameter(index), &[], ty);
        let parameters: Vec<_> = (0..).zip(types).map(parameter).collect();
        self.function_mut().signature.parameters = parameters.iter().map(|it| it.ty).collect();
        parameters
    }

    pub fn call(&self, callee: FunctionId, arguments: &[Expr], results: &[Type]) -> Vec<Expr<'_>> {
        self.emit_with_results(Op::Call(callee), arguments, results)
    }

    /// Emits a synchronising operation, whose first operand is the member mask.
    pub fn sync(&self, op: SyncOp, operands: &[Expr]) -> Vec<Expr<'_>> {
        self.emit_with_results(Op::Sync(op), operands, &op.signature().unwrap_or_default().results)
    }

    fn emit_with_results(&self, op: Op, operands: &[Expr], results: &[Type]) -> Vec<Expr<'_>> {
        let whole = self.emit(op, operands, Type::VOID);
        (0..).zip(results).map(|(index, &ty)| whole.apply(Op::Result(index), ty)).collect()
    }

    /// A new register, set to `initial`.
    pub fn variable(&self, initial: Expr) -> Register {
        let register = self.new_register(initial.ty);
        self.set(register, initial);
        register
    }

    pub fn new_register(&self, ty: Type) -> Register {
        self.function_mut().registers.push(ty)
    }

    pub fn get(&self, register: Register) -> Expr<'_> {
        let ty = self.function().registers[register];
        self.emit(Op::Get(register), &[], ty)
    }

    pub fn set(&self, register: Register, value: Expr) {
        self.emit(Op::Set(register), &[value], Type::VOID);
    }

    /// A pointer to a new stack slot.
    pub fn new_slot(&self, layout: Layout) -> Expr<'_> {
        let slot = self.function_mut().slots.push(layout);
        self.emit(Op::Slot(slot), &[], Type::pointer(Space::Local))
    }

    pub fn new_block(&self) -> Block {
        self.function_mut().blocks.push(BlockData::default())
    }

    /// The blocks that exist at the time of the call. Blocks made while iterating are left out.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        self.function().blocks.keys()
    }

    /// Empties a block and makes it the current one, to build it again. Returns what it held.
    pub fn reopen(&self, block: Block) -> BlockData {
        self.switch_to(block);
        std::mem::take(&mut self.function_mut().blocks[block])
    }

    /// Builds a block again. `each` gets its instructions in order, and appends each or what replaces it.
    ///
    /// If that adds blocks, the last of them gets the terminator, so the function must have no phis.
    pub fn rebuild(&self, block: Block, each: impl FnMut(Value)) {
        let old = self.reopen(block);
        old.body.into_iter().for_each(each);
        self.terminate(old.terminator, block);
    }

    /// Inserts code at the start of the function.
    pub fn prepend(&self, code: impl FnOnce()) {
        let old = self.reopen(Function::ENTRY);
        let successors = old.terminator.successors().to_vec();
        let rest = self.function_mut().blocks.push(old);
        for successor in successors {
            self.function_mut().rename_edges(Function::ENTRY, rest, successor);
        }
        code();
        self.enter(rest);
    }

    pub fn current_block(&self) -> Block {
        self.block.get()
    }

    pub fn switch_to(&self, block: Block) {
        self.block.set(block);
    }

    /// Ends the current block and goes on in `next`.
    pub fn terminate(&self, terminator: Terminator, next: Block) {
        self.function_mut().blocks[self.block.replace(next)].terminator = terminator;
    }

    /// Ends the current block and goes on in a new one, which nothing reaches.
    pub fn leave(&self, terminator: Terminator) {
        self.terminate(terminator, self.new_block());
    }

    /// Like [`Self::leave`], but jumps to the function's one ending with this key, which `build` makes
    /// at its first use. An ending leaves the function, and uses no value from outside itself.
    pub fn end_with_shared(&self, key: u32, build: impl FnOnce()) {
        let known = self.shared_endings.borrow().iter().find(|it| it.0 == key).map(|it| it.1);
        if let Some(ending) = known {
            return self.leave(Terminator::Jump(ending));
        }
        self.enter(self.new_block());
        self.shared_endings.borrow_mut().push((key, self.block.get()));
        build();
    }

    /// Falls through into `block`.
    pub fn enter(&self, block: Block) {
        self.terminate(Terminator::Jump(block), block);
    }

    pub fn jump_if(&self, condition: Expr, target: Block) {
        let next = self.new_block();
        self.terminate(Terminator::Branch(condition.value, [target, next]), next);
    }

    /// Ends the current block with a binary search. It jumps to the last target whose lower bound is
    /// not above `key`, or else to the first. The bounds are unsigned, and in ascending order.
    pub fn jump_by_range(&self, key: Expr, targets: &[(u64, Block)]) {
        if targets.len() < 2 {
            let only = targets.first().map(|&(_, block)| Terminator::Jump(block));
            return self.leave(only.unwrap_or(Terminator::Unreachable));
        }
        let ((lower, upper), lower_half) = (targets.split_at(targets.len() / 2), self.new_block());
        self.jump_if(key.below(upper[0].0), lower_half);
        self.jump_by_range(key, upper);
        self.switch_to(lower_half);
        self.jump_by_range(key, lower);
    }

    pub fn when(&self, condition: Expr, body: impl FnOnce()) {
        let [taken, after] = [self.new_block(), self.new_block()];
        self.terminate(Terminator::Branch(condition.value, [taken, after]), taken);
        body();
        self.enter(after);
    }

    pub fn either(&self, condition: Expr, then: impl FnOnce(), otherwise: impl FnOnce()) {
        let [taken, other, after] = [(); 3].map(|()| self.new_block());
        self.terminate(Terminator::Branch(condition.value, [taken, other]), taken);
        then();
        self.terminate(Terminator::Jump(after), other);
        otherwise();
        self.enter(after);
    }

    /// A loop. Its body gets the block after the loop, and jumps there to end it.
    pub fn repeat(&self, body: impl FnOnce(Block)) {
        let [start, after] = [self.new_block(), self.new_block()];
        self.enter(start);
        body(after);
        self.terminate(Terminator::Jump(start), after);
    }

    /// A loop over the numbers below `end`. Its body gets the number, and the block after the loop.
    pub fn count_to<'a>(&'a self, end: Expr<'a>, body: impl FnOnce(Expr<'a>, Block)) {
        let counter = self.variable(end.literal(0));
        self.repeat(|after| {
            let number = self.get(counter);
            self.jump_if(number.at_least(end), after);
            self.set(counter, number + 1);
            body(number, after);
        });
    }
}
