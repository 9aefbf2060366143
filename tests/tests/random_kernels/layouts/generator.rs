//! Makes the random kernels.

use fastrand::Rng;

use self::Divergence::*;
use super::{FRAGMENTS, Index, Operand, Statement};

/// Between which threads a value or a branch may differ, from the most uniform to the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Divergence {
    Uniform,
    BetweenWarps,
    BetweenLanes,
}

pub struct Generator(pub Rng);

impl Generator {
    fn fragment(&mut self) -> usize {
        4 * self.0.usize(..FRAGMENTS)
    }

    fn index(&mut self, divergence: Divergence) -> Index {
        let mut factor = |least| {
            if divergence >= least { self.0.choice([0, 1, 2, 4, 9, 36]).unwrap() } else { 0 }
        };
        let factors = [factor(BetweenLanes), factor(BetweenLanes), factor(BetweenWarps)];
        let [swizzles, is_hidden] =
            [(); 2].map(|()| divergence == BetweenLanes && self.0.u8(..5) == 0);
        Index { factors, constant: self.0.u32(..64), swizzles, is_hidden }
    }

    /// Most instructions treat all four registers of a fragment alike, as real programs do.
    fn arithmetic(&mut self, control: Divergence) -> Statement {
        let (to, other, index) = (self.fragment(), self.fragment(), self.index(BetweenLanes));
        let from = if self.0.bool() { to } else { self.fragment() };
        let (kind, spread) = (self.0.u8(..6), self.0.choice([0, 1, 2, 3, 3]).unwrap());
        let (step, distance) = (self.0.u32(..9), self.0.u32(1..32));
        let operand = |at: usize| {
            let index = Index { constant: index.constant + step * (at & spread) as u32, ..index };
            match kind {
                0 => Operand::Index(index),
                1 | 2 => Operand::Load(index),
                3 if control < BetweenLanes => Operand::Butterfly(other + at, distance),
                _ => Operand::Register(other + (at & spread)),
            }
        };
        let count = self.0.choice([1, 3, 4, 4, 4, 4]).unwrap();
        let name = self.0.choice(["add.u32", "xor.b32", "mul.lo.u32", "max.u32"]).unwrap();
        Statement::Arithmetic(
            name,
            (0..count).map(|at| (to + at, from + at, operand(at))).collect(),
        )
    }

    /// `control` is the divergence of the branches around the statement.
    fn statement(&mut self, control: Divergence, depth: u32) -> Statement {
        match self.0.u8(..20) {
            0..6 if control < BetweenLanes => {
                let (count, first) = (self.0.usize(1..=2), self.fragment());
                let sums = (0..count).map(|it| (first + 4 * it) % (4 * FRAGMENTS)).collect();
                let (rows, columns) = (self.fragment(), self.fragment());
                let addend = self.0.choice([None, Some(0), Some(0), Some(8)]).unwrap();
                let (columns, depth) = (vec![columns, columns + 2], self.0.usize(1..=2));
                Statement::Product { sums, rows, columns, addend, depth }
            }
            6..9 if control < BetweenLanes => {
                Statement::LoadMatrices(self.fragment(), self.index(BetweenLanes), self.0.bool())
            }
            9 if control == Uniform => Statement::Overwrite(self.0.usize(..4 * FRAGMENTS)),
            10 => Statement::ThroughMemory(self.0.usize(..4 * FRAGMENTS), self.fragment()),
            11..14 if depth < 3 => {
                let divergence =
                    self.0.choice([Uniform, Uniform, Uniform, BetweenWarps, BetweenLanes]).unwrap();
                let inner = divergence.max(control);
                Statement::Repeat(self.index(divergence), self.body(inner, depth + 1, 7))
            }
            _ => self.arithmetic(control),
        }
    }

    fn body(&mut self, control: Divergence, depth: u32, most: usize) -> Vec<Statement> {
        (0..self.0.usize(2..most)).map(|_| self.statement(control, depth)).collect()
    }

    pub fn kernel(&mut self) -> Vec<Statement> {
        let mut body = self.body(Uniform, 0, 14);
        if self.0.u8(..4) == 0 {
            body.push(Statement::Exit(self.index(BetweenWarps)));
            body.extend(self.body(BetweenWarps, 0, 8));
        }
        body
    }
}
