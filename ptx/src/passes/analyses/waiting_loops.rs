//! Finds the loops that may wait for another thread.
//!
//! Every loop is taken to wait unless that is disproved: it cannot see another thread's write, or
//! nothing that it sees decides when it ends, or it repeats only after another thread has progressed.

use cranelift_entity::{EntitySet, SecondaryMap, packed_option::PackedOption};
use rustc_hash::FxHashSet;

use super::{
    events::{Events, Summaries, failing_blocks},
    regions::Structure,
};
use crate::ir::*;

/// The blocks at which the rounds of such loops start.
pub fn headers(function: &Function, structure: &Structure, summaries: &Summaries) -> Vec<Block> {
    let (mut homes, mut used) = (SecondaryMap::new(), EntitySet::new());
    for (block, BlockData { body, terminator }) in &function.blocks {
        body.iter().for_each(|&value| homes[value] = block.into());
        let operands = body.iter().flat_map(|&value| &function.values[value].operands);
        used.extend(operands.chain(terminator.operands()).copied());
    }
    let failing = failing_blocks(function);
    let facts = Facts { function, structure, summaries, homes, used, failing };
    let sees_writes = facts.sees(&structure.order.blocks) != Events::NONE;
    let may_wait = |&header: &Block| match structure.starts_irreducible_cycle(header) {
        true => sees_writes,
        false => Candidate { facts: &facts, header }.may_wait(),
    };
    structure.order.blocks.iter().copied().filter(may_wait).collect()
}

struct Facts<'a> {
    function: &'a Function,
    structure: &'a Structure,
    summaries: &'a Summaries,
    homes: SecondaryMap<Value, PackedOption<Block>>,
    used: EntitySet<Value>,
    failing: EntitySet<Block>,
}

impl Facts<'_> {
    fn values<'a>(&'a self, blocks: &'a [Block]) -> impl Iterator<Item = Value> {
        blocks.iter().flat_map(|&block| &self.function.blocks[block].body).copied()
    }

    /// The ways in which some blocks can see a write that another thread makes meanwhile.
    fn sees(&self, blocks: &[Block]) -> Events {
        let of = |value| {
            let is_call = matches!(self.function.values[value].op, Op::Call(_));
            let events = self.summaries.of(self.function, value);
            if is_call || self.used.contains(value) { events } else { events - Events::OBSERVE }
        };
        self.values(blocks).fold(Events::NONE, |all, it| all | of(it))
            & (Events::OBSERVE | Events::FENCE)
    }
}

#[derive(Clone, Copy)]
struct Candidate<'a> {
    facts: &'a Facts<'a>,
    header: Block,
}

impl<'a> Candidate<'a> {
    fn blocks(self) -> &'a [Block] {
        self.facts.structure.loop_blocks(self.header)
    }

    fn holds(self, block: Block) -> bool {
        self.facts.structure.loop_holds(self.header, block)
    }

    fn latches(self) -> impl Iterator<Item = Block> {
        self.facts.structure.flow.latches(self.header)
    }

    fn runs_every_round(self, block: Block) -> bool {
        self.latches().all(|latch| self.facts.structure.flow.dominates(block, latch))
    }

    fn may_wait(self) -> bool {
        let Facts { function, structure, summaries, failing, .. } = self.facts;
        let seen = self.facts.sees(self.blocks());
        if seen == Events::NONE {
            return false;
        }
        let exits = structure.loop_exits(self.header).iter().filter(|it| !failing.contains(it.1));
        let exiting: Vec<_> = exits.map(|&(from, _)| from).collect();
        if exiting.iter().any(|&it| self.is_left_on_success(it)) {
            return false;
        }
        let ends_thread = |it| summaries.of(function, it).has_any(Events::EXIT);
        exiting.is_empty()
            || self.facts.values(self.blocks()).any(ends_thread)
            || self.deciding_values(&exiting).into_iter().any(self.carries_news(seen))
    }

    /// The instructions in the loop that decide whether it is left from one of these blocks.
    fn deciding_values(self, exiting: &[Block]) -> FxHashSet<Value> {
        let function = self.facts.function;
        let conditions = |blocks: &[Block]| -> Vec<_> {
            blocks
                .iter()
                .flat_map(|&it| function.blocks[it].terminator.operands())
                .copied()
                .collect()
        };
        let direct = self.sources(conditions(exiting));
        let has_one_latch = self.latches().count() == 1;
        let depends_on_path = |&value: &Value| {
            let is_carried = has_one_latch && self.facts.homes[value] == self.header.into();
            matches!(function.values[value].op, Op::Phi(_)) && !is_carried
        };
        match direct.iter().any(depends_on_path)
            || !exiting.iter().all(|&it| self.runs_every_round(it))
        {
            true => self.sources(conditions(self.blocks())),
            false => direct,
        }
    }

    /// The instructions in the loop from which some values are computed.
    fn sources(self, mut pending: Vec<Value>) -> FxHashSet<Value> {
        let mut found = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if self.facts.homes[value].expand().is_some_and(|it| self.holds(it))
                && found.insert(value)
            {
                pending.extend(&self.facts.function.values[value].operands);
            }
        }
        found
    }

    /// A test for the instructions whose result may depend on a write that the loop sees.
    fn carries_news(self, seen: Events) -> impl Fn(Value) -> bool {
        let function = self.facts.function;
        let space = |value: Value| function.ty(function.values[value].operands[0]).space();
        // The loop may store what it has seen, and load it again.
        let stored = |value: Value| match function.values[value].op {
            Op::Store(_) | Op::Atomic(..) => space(value),
            Op::Call(_) | Op::Image(ImageOp::Store | ImageOp::Atomic(_), _) => Some(Space::Generic),
            _ => None,
        };
        let stored: FxHashSet<_> = self.facts.values(self.blocks()).filter_map(stored).collect();
        let may_change = move |space: Space| {
            let is_stored = |&it: &Space| it == space || [it, space].contains(&Space::Generic);
            stored.iter().any(is_stored) || (seen.has_any(Events::FENCE) && space != Space::Local)
        };
        move |value| match function.values[value].op {
            Op::Load(_) if space(value) == Some(Space::Constant) => false,
            Op::Load(Access { kind: AccessKind::ReadOnly, .. }) => false,
            Op::Load(Access { kind: AccessKind::Plain | AccessKind::Copy, .. }) => {
                space(value).is_some_and(&may_change)
            }
            Op::LoadMatrix { .. } => may_change(Space::Shared),
            Op::Image(..) => may_change(Space::Global),
            Op::Load(_) | Op::Atomic(..) | Op::Call(_) => true,
            _ => false,
        }
    }

    /// Whether each round ends the loop at this block if a compare-and-swap has succeeded, which
    /// expects what it saw in the round before. It then fails only because another thread has written.
    fn is_left_on_success(self, block: Block) -> bool {
        let Terminator::Branch(condition, [taken, _]) =
            self.facts.function.blocks[block].terminator
        else {
            return false;
        };
        self.runs_every_round(block) && self.implies_failure(condition, self.holds(taken), 4)
    }

    /// Whether such a compare-and-swap has failed if `condition` is `truth`.
    fn implies_failure(self, condition: Value, truth: bool, depth: u32) -> bool {
        let function = self.facts.function;
        let Instruction { op, operands, .. } = &function.values[condition];
        let implies = |operand, truth| depth > 0 && self.implies_failure(operand, truth, depth - 1);
        match (op, truth, &operands[..]) {
            (Op::Compare(Comparison::Ne), true, &[a, b])
            | (Op::Compare(Comparison::Eq), false, &[a, b]) => {
                let [a, b] = [a, b].map(|it| function.without_casts(it));
                self.retries(a, b) || self.retries(b, a)
            }
            (Op::Integer(IntegerOp::And), true, &[a, b])
            | (Op::Integer(IntegerOp::Or), false, &[a, b]) => {
                implies(a, truth) || implies(b, truth)
            }
            (Op::Integer(IntegerOp::Xor), _, &[a, b]) if function.constant(b) == Some(1) => {
                implies(a, !truth)
            }
            _ => false,
        }
    }

    fn retries(self, swap: Value, expected: Value) -> bool {
        let function = self.facts.function;
        let (swap_data, carried) = (&function.values[swap], &function.values[expected]);
        let (Op::Atomic(AtomicOp::CompareExchange, ..), Op::Phi(from)) =
            (&swap_data.op, &carried.op)
        else {
            return false;
        };
        let is_fixed = |value: Value| {
            matches!(function.values[value].op, Op::Cast(_) | Op::Offset | Op::Integer(_))
        };
        let mut incoming = from.iter().zip(&carried.operands);
        function.without_casts(swap_data.operands[1]) == expected
            && self.facts.homes[expected] == self.header.into()
            && incoming.all(|(&from, &it)| !self.holds(from) || function.without_casts(it) == swap)
            && self.sources(vec![swap_data.operands[0]]).into_iter().all(is_fixed)
    }
}
