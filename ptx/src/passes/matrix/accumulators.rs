//! Keeps an accumulator in the layout of AMD's matrix cores from one product to the next.
//!
//! Lowering converts the accumulator to AMD's layout before each product, and back to NVIDIA's
//! after it. This pass cancels a conversion against the opposite one that feeds it, also through
//! phis. Then it moves the remaining conversions out of loops that do not use their results.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ir::*, passes::optimisation::dead_code};

pub fn run(function: &mut Function) {
    let conversions =
        function.instructions().filter(|(_, it)| it.op == Op::Relayout(Direction::ToAmd));
    let pending: Vec<_> = conversions.map(|(value, _)| value).collect();
    if pending.is_empty() {
        return;
    }
    Chains::new(function).cancel(function, pending);
    dead_code::run(function);
    while sink_from_one_loop(function) {}
}

struct Chains {
    flow: Flow,
    /// The blocks that hold a product, which the whole warp is known to run together.
    products: Vec<Block>,
    phis: FxHashMap<Value, Block>,
    replacements: Replacements,
}

impl Chains {
    fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        let with = |test: fn(&Op) -> bool| {
            let placed = flow
                .order
                .iter()
                .flat_map(|&it| function.blocks[it].body.iter().map(move |&value| (value, it)));
            placed.filter(move |&(value, _)| test(&function.values[value].op))
        };
        let products = with(|op| *op == Op::Relayout(Direction::ToNvidia)).map(|it| it.1).collect();
        let phis = with(|op| matches!(op, Op::Phi(_))).collect();
        Self { flow, products, phis, replacements: Replacements::new() }
    }

    /// The value that has the same bits, behind casts and earlier replacements.
    fn origin(&self, function: &Function, value: Value) -> Value {
        let value = function.without_casts(value);
        self.replacements[value].expand().map_or(value, |new| self.origin(function, new))
    }

    fn cancel(mut self, function: &mut Function, mut pending: Vec<Value>) {
        while let Some(conversion) = pending.pop() {
            let Instruction { ref operands, ty, .. } = function.values[conversion];
            let given = function.values[operands[0]].operands.iter();
            let words: Vec<_> = given.map(|&it| self.origin(function, it)).collect();
            let first = &function.values[words[0]];
            let is_part = |(index, &word): (u8, &Value)| {
                let Instruction { op, operands, .. } = &function.values[word];
                *op == Op::Extract(index) && *operands == first.operands
            };
            let whole = first.operands.first().map(|&it| &function.values[it]);
            if let Some(out) =
                whole.filter(|it| it.op == Op::Relayout(Direction::ToNvidia) && it.ty == ty)
                && (0..).zip(&words).all(is_part)
            {
                self.replacements[conversion] = out.operands[0].into();
            } else if words.iter().all(|&it| function.constant(it) == Some(0)) {
                self.replacements[conversion] = function.create(Op::Constant(0), &[], ty).into();
            } else if let Some(block) = self.common_join(&words) {
                self.replacements[conversion] =
                    self.convert_phis(function, block, &words, &mut pending).into();
            }
        }
        function.replace(&self.replacements);
    }

    /// The block in which these values are distinct phis, if all lanes of the warp enter it by the
    /// same edge. A conversion is a shuffle, so it can move to an edge only if the whole warp takes
    /// that edge.
    fn common_join(&self, words: &[Value]) -> Option<Block> {
        let &block = self.phis.get(&words[0])?;
        let are_its_phis = words.iter().all(|word| self.phis.get(word) == Some(&block));
        let differ = words.iter().collect::<FxHashSet<_>>().len() == words.len();
        let &[a, b] = &self.flow.predecessors[block][..] else { return None };
        // A product needs the whole warp. So if one lane comes by a path through a product, all
        // lanes do.
        let is_witness = |product, (by, other)| {
            self.flow.dominates(product, by)
                && (self.flow.dominates(block, product) || !self.leads(product, other, block))
        };
        let has_witness =
            self.products.iter().any(|&it| is_witness(it, (a, b)) || is_witness(it, (b, a)));
        (are_its_phis && differ && has_witness).then_some(block)
    }

    fn leads(&self, from: Block, to: Block, avoiding: Block) -> bool {
        let (mut pending, mut seen) = (vec![to], FxHashSet::from_iter([avoiding]));
        while let Some(block) = pending.pop() {
            if seen.insert(block) {
                pending.extend(&self.flow.predecessors[block]);
            }
        }
        seen.contains(&from)
    }

    /// Replaces these phis by one phi of the fragment in AMD's layout, and returns the new phi.
    fn convert_phis(
        &mut self,
        function: &mut Function,
        block: Block,
        words: &[Value],
        pending: &mut Vec<Value>,
    ) -> Value {
        let (edges, ty) = (self.flow.predecessors[block].clone(), Type::I32.times(words.len()));
        let mut incoming = Vec::new();
        Builder::edit(function, |builder| {
            for &edge in &edges {
                builder.switch_to(edge);
                let along = |&phi: &Value| {
                    let Instruction { op: Op::Phi(blocks), operands, .. } =
                        builder.function().values[phi].clone()
                    else {
                        unreachable!("these are phis")
                    };
                    let index =
                        blocks.iter().position(|&it| it == edge).expect("a phi lists each edge");
                    builder.expr(operands[index]).packed()
                };
                let vector = builder.vector(&words.iter().map(along).collect::<Vec<_>>());
                incoming.push(vector.apply(Op::Relayout(Direction::ToAmd), ty).value);
            }
        });
        pending.extend(&incoming);

        let phi = function.create(Op::Phi(edges.into()), &incoming, ty);
        Builder::edit(function, |builder| {
            let old = builder.reopen(block);
            let count = old
                .body
                .partition_point(|&it| matches!(builder.function().values[it].op, Op::Phi(_)));
            old.body[..count].iter().chain([&phi]).for_each(|&value| builder.append(value));
            let converted = builder.expr(phi).apply(Op::Relayout(Direction::ToNvidia), ty);
            for (&word, part) in words.iter().zip(converted.elements()) {
                self.replacements[word] = part.reinterpret(builder.expr(word).ty).value.into();
            }
            old.body[count..].iter().for_each(|&value| builder.append(value));
            builder.terminate(old.terminator, block);
        });
        phi
    }
}

/// Finds a loop with one exit and with conversions that only code after it uses, and moves those to
/// the exit. Returns whether there was one. LLVM cannot do this, because it never moves a shuffle.
fn sink_from_one_loop(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    for body in Loops::new(&flow).all.iter().rev() {
        let blocks: Vec<_> =
            flow.order.iter().copied().filter(|it| body.blocks.contains(it)).collect();
        let edges = blocks.iter().flat_map(|&from| {
            function.blocks[from].terminator.successors().iter().map(move |&to| (from, to))
        });
        let &[(from, to)] =
            &edges.filter(|it| !body.blocks.contains(&it.1)).collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let moved = unused_conversions(function, &blocks);
        if moved.is_empty() {
            continue;
        }
        let is_moved: FxHashSet<_> = moved.iter().copied().collect();
        blocks.iter().for_each(|&it| function.blocks[it].body.retain(|it| !is_moved.contains(it)));
        let exit =
            function.blocks.push(BlockData { body: moved, terminator: Terminator::Jump(to) });
        let targets = function.blocks[from].terminator.successors_mut().iter_mut();
        targets.filter(|target| **target == to).for_each(|target| *target = exit);
        function.rename_edges(from, exit, to);
        return true;
    }
    false
}

/// The conversions to NVIDIA's layout that nothing in these blocks uses, with the instructions that
/// take their results apart, in order.
fn unused_conversions(function: &Function, blocks: &[Block]) -> Vec<Value> {
    let values = || blocks.iter().flat_map(|&it| &function.blocks[it].body).copied();
    let mut conversion_of = FxHashMap::default();
    for value in values() {
        let Instruction { op, operands, .. } = &function.values[value];
        let conversion = match op {
            Op::Relayout(Direction::ToNvidia) => Some(value),
            Op::Extract(_) | Op::Cast(Cast::Reinterpret) => {
                conversion_of.get(&operands[0]).copied()
            }
            _ => None,
        };
        conversion_of.extend(conversion.map(|conversion| (value, conversion)));
    }
    let others = values()
        .filter(|it| !conversion_of.contains_key(it))
        .flat_map(|it| &function.values[it].operands);
    let uses =
        others.chain(blocks.iter().flat_map(|&it| function.blocks[it].terminator.operands()));
    let used: FxHashSet<_> = uses.filter_map(|it| conversion_of.get(it)).collect();
    values()
        .filter(|it| conversion_of.get(it).is_some_and(|conversion| !used.contains(conversion)))
        .collect()
}
