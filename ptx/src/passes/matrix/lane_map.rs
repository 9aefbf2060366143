//! [`LaneMap`]: the lane from which each lane of a wave takes a value.

use crate::ir::Expr;

/// Says for each lane which lane it reads, and which of a pair of values.
///
/// Between NVIDIA's layouts and AMD's, each bit of a lane's number only moves to another bit. So a map lists
/// where the bits go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct LaneMap {
    /// What the first lane reads.
    pub first: u8,
    /// What each bit of the reader's number flips in that. A wave of 32 lanes never uses the last.
    pub steps: [u8; 6],
}

/// The bit of a lane's number that tells the two warps of a 64-lane wave apart.
pub const WARP: u8 = 32;

/// A further bit, which chooses the second value of a pair.
pub const SECOND: u8 = 64;

/// And one that chooses the second of two pairs.
pub const THIRD: u8 = 128;

impl LaneMap {
    pub const OWN: Self = Self::new([1, 2, 4, 8, 16, WARP]);

    pub const fn new(steps: [u8; 6]) -> Self {
        Self { first: 0, steps }
    }

    pub fn starting_at(self, first: u8) -> Self {
        Self { first, ..self }
    }

    /// Applies a function, which may only move and drop bits, to what each lane reads.
    pub fn then(self, function: impl Fn(u8) -> u8) -> Self {
        Self { first: function(self.first), steps: self.steps.map(function) }
    }

    pub fn only(self, bits: u8) -> Self {
        self.then(|it| it & bits)
    }

    /// Where a lane would choose by [`SECOND`] or [`THIRD`], it flips these bits of its source instead.
    pub fn flipping(self, [second, third]: [u8; 2]) -> Self {
        let flips = |it: u8, choice: u8, bits: u8| if it & choice == 0 { 0 } else { choice ^ bits };
        self.then(|it| it ^ flips(it, SECOND, second) ^ flips(it, THIRD, third))
    }

    /// What all lanes read, if that is the same.
    pub fn constant(self) -> Option<u8> {
        (self.steps == [0; 6]).then_some(self.first)
    }

    /// Computes what this lane reads, from its number in the wave.
    pub fn apply(self, lane: Expr) -> Expr {
        let moves = (0..).zip(self.steps).filter(|&(_, step)| step != 0);
        let moved = moves.map(|(bit, step)| ((lane >> bit) & 1) * u32::from(step));
        moved.fold(lane.literal(0), |all, it| all ^ it) ^ u32::from(self.first)
    }
}
