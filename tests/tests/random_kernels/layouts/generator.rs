//! Makes the random kernels.

use fastrand::Rng;

use super::{FRAGMENTS, Index, Operand, Statement};

/// Between whom a value may differ, or a branch.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Parts {
    Nobody,
    Warps,
    Lanes,
}

pub struct Generator(pub Rng);

impl Generator {
    fn fragment(&mut self) -> usize {
        4 * self.0.usize(..FRAGMENTS)
    }

    fn index(&mut self, parts: Parts) -> Index {
        let mut factor =
            |least| if parts >= least { self.0.choice([0, 1, 2, 4, 9, 36]).unwrap() } else { 0 };
        let factors = [factor(Parts::Lanes), factor(Parts::Lanes), factor(Parts::Warps)];
        let [swizzles, is_hidden] = [(); 2].map(|()| parts == Parts::Lanes && self.0.u8(..5) == 0);
        Index { factors, constant: self.0.u32(..64), swizzles, is_hidden }
    }

    /// Most instructions treat all four registers of a fragment alike, as real programs do.
    fn arithmetic(&mut self, apart: Parts) -> Statement {
        let (to, other, index) = (self.fragment(), self.fragment(), self.index(Parts::Lanes));
        let from = if self.0.bool() { to } else { self.fragment() };
        let (kind, spread) = (self.0.u8(..6), self.0.choice([0, 1, 2, 3, 3]).unwrap());
        let (step, distance) = (self.0.u32(..9), self.0.u32(1..32));
        let operand = |at: usize| {
            let index = Index { constant: index.constant + step * (at & spread) as u32, ..index };
            match kind {
                0 => Operand::Index(index),
                1 | 2 => Operand::Load(index),
                3 if apart < Parts::Lanes => Operand::Butterfly(other + at, distance),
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

    fn statement(&mut self, apart: Parts, depth: u32) -> Statement {
        match self.0.u8(..20) {
            0..6 if apart < Parts::Lanes => {
                let (count, first) = (self.0.usize(1..=2), self.fragment());
                let sums = (0..count).map(|it| (first + 4 * it) % (4 * FRAGMENTS)).collect();
                let (rows, columns) = (self.fragment(), self.fragment());
                let addend = self.0.choice([None, Some(0), Some(0), Some(8)]).unwrap();
                Statement::Product(
                    sums,
                    rows,
                    vec![columns, columns + 2],
                    addend,
                    self.0.usize(1..=2),
                )
            }
            6..9 if apart < Parts::Lanes => {
                Statement::LoadMatrices(self.fragment(), self.index(Parts::Lanes), self.0.bool())
            }
            9 if apart == Parts::Nobody => Statement::Overwrite(self.0.usize(..4 * FRAGMENTS)),
            10 => Statement::ThroughMemory(self.0.usize(..4 * FRAGMENTS), self.fragment()),
            11..14 if depth < 3 => {
                let parts = self
                    .0
                    .choice([
                        Parts::Nobody,
                        Parts::Nobody,
                        Parts::Nobody,
                        Parts::Warps,
                        Parts::Lanes,
                    ])
                    .unwrap();
                let inner = if parts > apart { parts } else { apart };
                Statement::Repeat(self.index(parts), self.body(inner, depth + 1, 7))
            }
            _ => self.arithmetic(apart),
        }
    }

    fn body(&mut self, apart: Parts, depth: u32, most: usize) -> Vec<Statement> {
        (0..self.0.usize(2..most)).map(|_| self.statement(apart, depth)).collect()
    }

    pub fn kernel(&mut self) -> Vec<Statement> {
        let mut body = self.body(Parts::Nobody, 0, 14);
        if self.0.u8(..4) == 0 {
            body.push(Statement::Exit(self.index(Parts::Warps)));
            body.extend(self.body(Parts::Warps, 0, 8));
        }
        body
    }
}
