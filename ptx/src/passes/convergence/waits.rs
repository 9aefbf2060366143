//! Marks the places at which a thread may wait without a synchronising operation: a `yield` starts
//! each round of a loop that may wait, and a `gather` comes before matrix operations.

use cranelift_entity::EntitySet;

use crate::{
    ir::*,
    passes::analyses::{
        events::{Events, Summaries},
        regions::Structure,
        waiting_loops,
    },
};

pub fn mark_yields(program: &mut Program) {
    let summaries = Summaries::new(program);
    for (id, function) in &mut program.functions {
        let may_see = summaries.of_function(id).has_any(Events::OBSERVE | Events::FENCE);
        if function.role.may_wait() && may_see {
            for header in waiting_loops::headers(function, &Structure::new(function), &summaries) {
                function.mark(header, Op::Yield);
            }
        }
    }
}

pub fn mark_gathers(program: &mut Program) {
    if !program.lanes_are_independent {
        return;
    }
    let summaries = Summaries::new(program);
    let roles: Vec<_> = program.functions.values().map(|it| it.role).collect();
    for (id, function) in &mut program.functions {
        if function.role.may_wait() && summaries.of_function(id).has_any(Events::EXCHANGE) {
            gather_in(function, &summaries, &roles);
        }
    }
}

/// Lanes that have passed a matrix operation stay together until they next wait. So only the first
/// such operation after a wait needs a mark.
fn gather_in(function: &mut Function, summaries: &Summaries, roles: &[Role]) {
    // Whether the lanes may have drifted apart after an instruction, if it changes that.
    let scatters = |function: &Function, value: Value| match function.values[value].op {
        Op::Call(callee) if roles[callee.as_u32() as usize].may_wait() => Some(true),
        Op::Sync(_) | Op::Yield => Some(true),
        Op::Gather(_) => Some(false),
        _ => summaries.of(function, value).has_any(Events::EXCHANGE).then_some(false),
    };
    let mut pending = Vec::from_iter(function.kernel.is_none().then_some(Function::ENTRY));
    for BlockData { body, terminator } in function.blocks.values() {
        if body.iter().rev().find_map(|&it| scatters(function, it)) == Some(true) {
            pending.extend(terminator.successors());
        }
    }
    let mut entered_scattered = EntitySet::new();
    while let Some(block) = pending.pop() {
        let BlockData { body, terminator } = &function.blocks[block];
        if entered_scattered.insert(block)
            && body.iter().all(|&it| scatters(function, it).is_none())
        {
            pending.extend(terminator.successors());
        }
    }

    for block in function.blocks.keys() {
        let mut is_scattered = entered_scattered.contains(block);
        for value in std::mem::take(&mut function.blocks[block].body) {
            let after = scatters(function, value).unwrap_or(is_scattered);
            if std::mem::replace(&mut is_scattered, after)
                && !after
                && !matches!(function.values[value].op, Op::Gather(_))
            {
                let gather = function.create(Op::Gather(Group::Warp), &[], Type::VOID);
                function.blocks[block].body.push(gather);
            }
            function.blocks[block].body.push(value);
        }
    }
}
