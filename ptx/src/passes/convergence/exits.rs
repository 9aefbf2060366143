//! Turns `exit` into returns.
//!
//! Inside a call, the hardware can end a whole wave but not a single thread. So a function that may
//! exit gets an extra result that says whether it did, and its callers then return at once.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::{ir::*, passes::analyses::call_graph::CallGraph};

pub fn run(program: &mut Program) {
    let calls = CallGraph::new(program);
    let reaching = |ends: fn(&Terminator) -> bool| {
        calls.reaching(|function| function.blocks.values().any(|block| ends(&block.terminator)))
    };
    let exiting = reaching(|it| matches!(it, Terminator::Exit | Terminator::Abort));
    let finishing = reaching(|it| matches!(it, Terminator::Exit));
    // The position of the new result, for the functions that get one.
    let mut flags = SecondaryMap::<FunctionId, Option<u32>>::new();
    for (id, function) in &program.functions {
        if exiting.contains(id) && function.kernel.is_none() {
            flags[id] = Some(function.signature.results.len() as u32);
        }
    }
    for id in exiting.iter() {
        Builder::edit(&mut program.functions[id], |builder| {
            check_calls(builder, &flags, &finishing);
            return_instead(builder, flags[id].is_some());
        });
    }
}

/// Exits after each call whose callee says that it exited.
///
/// If LLVM saw that a call never returns, it could delay the call until the other lanes have ended,
/// although they may wait for what it writes. So the flag is hidden, unless the callee can only fail.
fn check_calls(
    builder: &Builder,
    flags: &SecondaryMap<FunctionId, Option<u32>>,
    finishing: &EntitySet<FunctionId>,
) {
    for block in builder.blocks() {
        let old = builder.reopen(block);
        let is_result = |value| matches!(builder.function().values[value].op, Op::Result(_));
        for group in old.body.chunk_by(|_, &next| is_result(next)) {
            group.iter().for_each(|&value| builder.append(value));
            let op = builder.function().values[group[0]].op.clone();
            if let Op::Call(callee) = op
                && let Some(flag) = flags[callee]
            {
                let exited = builder.expr(group[0]).apply(Op::Result(flag), Type::BOOL);
                let exited = if finishing.contains(callee) { exited.hidden() } else { exited };
                builder.when(exited, || builder.leave(Terminator::Exit));
            }
        }
        let last = builder.current_block();
        for &successor in old.terminator.successors().iter().filter(|_| last != block) {
            builder.function_mut().rename_edges(block, last, successor);
        }
        builder.terminate(old.terminator, block);
    }
}

fn return_instead(builder: &Builder, with_flag: bool) {
    let results = builder.function().signature.results.clone();
    let flag = |exited| with_flag.then(|| builder.bool(exited).value);
    let zeros = results.iter().map(|&ty| builder.constant(ty, 0).value);
    let exit = Terminator::Return(zeros.chain(flag(true)).collect());
    let returned = flag(false);

    let mut function = builder.function_mut();
    function.signature.results.extend(with_flag.then_some(Type::BOOL));
    for block in function.blocks.values_mut() {
        match &mut block.terminator {
            Terminator::Return(values) => values.extend(returned),
            Terminator::Exit | Terminator::Abort => block.terminator = exit.clone(),
            _ => {}
        }
    }
}
