//! The layouts and instructions of AMD's matrix cores.
//!
//! In NVIDIA's layout, lane `4 * g + t` has a part of rows `g` and `g + 8` of A and of the sums, and a part of
//! column `g` of B. The cores compute the transposed product, with their columns in an order that is chosen
//! here. A lane then has a single row of A and of the sums, and two words of that row in place of each pair.
//!
//! The instructions' layouts are in "Wave Matrix Multiply Accumulate" in AMD's RDNA3 manual (7.9) and RDNA4
//! manual (7.12), and in "Matrix fused-multiply-add" in its CDNA3 manual (7.1).

use super::lane_map::{LaneMap, SECOND, THIRD, WARP};
use crate::{
    Target,
    ir::*,
    lower::{narrow, widen},
    target::Cores,
};

/// How a pair becomes the two words that a lane has in one of AMD's layouts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Exchange {
    /// For the first word.
    pub map: LaneMap,
    /// The second word comes from the lane that differs in this bit.
    pub bit: u8,
}

impl Exchange {
    const fn new(steps: [u8; 6], bit: u8) -> Self {
        Self { map: LaneMap::new(steps), bit }
    }

    pub fn maps(self) -> [LaneMap; 2] {
        [0, self.bit].map(|first| self.map.starting_at(first))
    }

    /// The maps by which each half of a warp gets the four words of a row from one of two pairs. That too
    /// gives each lane half of a row, and suits a wide load.
    pub fn maps_by_halves(self) -> [LaneMap; 4] {
        let map = self.map.then(|it| if it == 2 { THIRD } else { it });
        [0, 1, 2, 3].map(|first| map.starting_at(first))
    }

    /// The maps for all four words of a row, on a GPU whose lanes hold whole rows.
    pub fn maps_of_whole_row(self) -> [LaneMap; 4] {
        [0, 1, 2, 3].map(|first| self.map.only(!3).starting_at(first))
    }
}

/// The exchanges for one kind of cores.
pub struct Layouts {
    /// For A, and for the sums.
    pub rows: Exchange,
    /// Undoes that.
    pub back: Exchange,
    /// For the B of two tiles. It is `None` if B stays as it is.
    pub columns: Option<Exchange>,
    /// Whether the instruction needs all of a row or column in each lane, and not half of it.
    pub has_whole_rows: bool,
}

impl Layouts {
    pub fn of(cores: Cores) -> Self {
        // The two words are those of neighbouring lanes, and the two halves of the warp share a row.
        let rdna = |columns: Option<_>, has_whole_rows| Self {
            rows: Exchange::new([4, 8, 16, SECOND, 2, WARP], 1),
            back: Exchange::new([SECOND, 16, 1, 2, 4, WARP], 8),
            columns: columns.map(|steps| Exchange::new(steps, 1)),
            has_whole_rows,
        };
        match cores {
            // The two words are those of the two warps, and each row is spread over the whole wave.
            Cores::Mfma { .. } => Self {
                rows: Exchange::new([4, 8, 16, SECOND, 1, 2], WARP),
                back: Exchange::new([16, WARP, 1, 2, 4, SECOND], 8),
                columns: Some(Exchange::new([4, SECOND, 8, 16, 1, 2], WARP)),
                has_whole_rows: false,
            },
            Cores::WmmaHalfRows => rdna(Some([4, 8, SECOND, 16, 2, WARP]), false),
            Cores::WmmaWholeRows => rdna(Some([16, 4, 8, SECOND, 2, WARP]), true),
            Cores::RowDots | Cores::None => rdna(None, true),
        }
    }
}

/// The operands of one tile, or of two that share their A, in AMD's layouts. Each pair has become a list of
/// two words, or of four for a whole row.
pub struct Operands<'a> {
    /// The pairs of each tile.
    pub sums: Vec<Vec<[Expr<'a>; 2]>>,
    /// A pair for each step along K.
    pub rows: Vec<Vec<Expr<'a>>>,
    pub columns: Vec<Vec<Expr<'a>>>,
}

/// Multiplies, and returns the new sums. Those are two pairs of 32-bit numbers for each tile.
pub fn multiply<'a>(
    target: &Target,
    factors: Factors,
    given: &Operands<'a>,
) -> Vec<Vec<[Expr<'a>; 2]>> {
    let (Operands { sums, rows, columns }, builder) = (given, given.rows[0][0].builder);
    // A single tile is computed twice, to fill the instruction.
    let both = || sums.iter().cycle().take(2);
    if let Cores::Mfma { .. } = target.cores {
        let [first, second] = [0, 1].map(|warp| {
            let [rows, columns] =
                [rows, columns].map(|it| Vec::from_iter(it.iter().map(|pair| pair[warp])));
            let sums: Vec<_> = both().flatten().map(|pair| pair[warp]).collect();
            on_cores(target, factors, rows, columns, builder.vector(&sums))
        });
        let pairs: Vec<_> = first.elements().zip(second.elements()).map(<[_; 2]>::from).collect();
        return pairs.chunks(2).map(Vec::from).collect();
    }

    let words = both().flat_map(|it| [it[0][0], it[1][0], it[0][1], it[1][1]]);
    let sums = match target.cores {
        Cores::RowDots => rows.iter().zip(columns).fold(
            builder.vector(&Vec::from_iter(words.take(4))),
            |sums, (row, column)| {
                builder.emit(Op::RowDots(factors), &[builder.vector(row), column[0], sums], sums.ty)
            },
        ),
        _ => on_cores(
            target,
            factors,
            rows.concat(),
            columns.concat(),
            builder.vector(&Vec::from_iter(words)),
        ),
    };
    Vec::from_iter(sums.elements())
        .chunks(4)
        .map(|it| vec![[it[0], it[2]], [it[1], it[3]]])
        .collect()
}

/// Adds the products of each lane's words, with as many instructions as that takes.
fn on_cores<'a>(
    target: &Target,
    factors: Factors,
    rows: Vec<Expr<'a>>,
    columns: Vec<Expr<'a>>,
    sums: Expr<'a>,
) -> Expr<'a> {
    let builder = sums.builder;
    if target.flushes_halves && matches!(factors, Factors::F16 | Factors::Bf16) {
        let half = if factors == Factors::F16 { Type::F16 } else { Type::BF16 };
        let [rows, columns] = [rows, columns]
            .map(|words| words.into_iter().flat_map(|word| widened(word, half)).collect());
        return on_cores(target, Factors::F32, rows, columns, sums);
    }
    let elements = match target.cores {
        Cores::WmmaWholeRows => 16,
        Cores::Mfma { bytes, .. } if matches!(factors, Factors::Bytes(..)) => bytes.into(),
        Cores::Mfma { .. } => 4,
        _ => 8,
    };
    let (factor, sum, factors) = match factors {
        Factors::F16 => (Type::F16.times(elements), Type::F32, factors),
        Factors::Bf16 => (Type::I16.times(elements), Type::F32, factors),
        Factors::F32 => (Type::F32, Type::F32, factors),
        Factors::Bytes(a, b) if target.is_wave64 => {
            (Type::integer(8 * elements as u32), Type::I32, Factors::Bytes(b, a))
        }
        Factors::Bytes(a, b) => (Type::I32.times(elements / 4), Type::I32, Factors::Bytes(b, a)),
    };
    let count = factor.total_bits() as usize / 32;
    let steps = rows.chunks(count).zip(columns.chunks(count));
    let product = steps.fold(sums.reinterpret(sums.ty.with_element(sum)), |sums, (row, column)| {
        let [row, column] = [row, column].map(|words| {
            let mut words = words.to_vec();
            words.resize(count, builder.i32(0));
            builder.vector(&words).reinterpret(factor)
        });
        builder.emit(Op::Matrix(factors), &[column, row, sums], sums.ty)
    });
    product.bits()
}

/// Completes a row of which each half of the warp has two words. `choose` picks by the lane's half.
pub fn whole_row<'a>(
    own: [Expr<'a>; 2],
    choose: impl Fn([Expr<'a>; 2]) -> Expr<'a>,
) -> Vec<Expr<'a>> {
    let [a, b] = own.map(|word| [word, word.apply(Op::ShuffleXor(16), Type::I32)]);
    [a, b, [a[1], a[0]], [b[1], b[0]]].map(choose).into()
}

/// The two 16-bit floats of a word, as the bits of `f32`s.
pub fn widened(word: Expr, half: Type) -> [Expr; 2] {
    [0, 1].map(|it| {
        widen(word.reinterpret(half.times(2)).element(it), Type::F32, Subnormals::Either).bits()
    })
}

/// Rounds two `f32`s to a word of `f16`s.
pub fn narrowed(sums: [Expr; 2]) -> Expr {
    let halves = sums.map(|it| narrow(it.reinterpret(Type::F32), Type::F16, FloatMode::NORMAL));
    sums[0].builder.vector(&halves).packed()
}
