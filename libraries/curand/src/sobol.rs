//! Sobol's sequences in the order of the Gray code, with Joe and Kuo's direction numbers, which the crate
//! `sobol` carries. A 32-bit sequence is the high half of the 64-bit one.

use std::{array, sync::LazyLock};

use kernels::*;
use sobol::params::JoeKuoD6;

use crate::{
    distribution::{Output, PassedOutput, Words},
    splitmix::random_words,
};

pub const MOST_DIMENSIONS: u32 = 20_000;

/// The points that a thread makes. It computes the first from all direction numbers, and each later one from the
/// point before and two direction numbers.
const RUN: u32 = 16;

static JOE_AND_KUO: LazyLock<JoeKuoD6> = LazyLock::new(JoeKuoD6::extended);

/// The direction numbers of a dimension, which counts from zero. The scrambling is Matoušek's: a product with a
/// random triangular matrix, and then the sum with [`shift`].
pub fn directions(dimension: u32, is_scrambled: bool) -> [u64; 64] {
    let mut numbers = array::from_fn(|bit| 1 << (63 - bit));
    if let Some(index) = dimension.checked_sub(1) {
        let set = &JOE_AND_KUO.dim_params[index as usize];
        let degree = set.m.len();
        for bit in 0..64 {
            numbers[bit] =
                set.m.get(bit).map(|&it| u64::from(it) << (63 - bit)).unwrap_or_else(|| {
                    let terms = (1..degree).filter(|back| set.a >> (degree - 1 - back) & 1 == 1);
                    let oldest: u64 = numbers[bit - degree];
                    terms.fold(oldest ^ oldest >> degree, |sum, back| sum ^ numbers[bit - back])
                });
        }
    }
    if !is_scrambled {
        return numbers;
    }
    let columns = random_words(dimension.into())
        .skip(1)
        .zip(0..64)
        .map(|(it, bit)| (it | 1 << 63) >> (63 - bit));
    let columns = Vec::from_iter(columns);
    numbers.map(|it| (0..64).fold(0, |sum, bit| sum ^ (columns[bit] * (it >> bit & 1))))
}

/// The digital shift of a dimension of the scrambled sequence.
pub fn shift(dimension: u32) -> u64 {
    random_words(dimension.into()).next().expect("they never end")
}

#[derive(Clone, Copy)]
pub struct Sobol {
    pub is_wide: bool,
    pub is_scrambled: bool,
}

impl Sobol {
    /// For each dimension, its direction numbers and then its shift.
    pub fn start(self, dimensions: u32) -> Vec<u32> {
        let shift = |dimension| if self.is_scrambled { shift(dimension) } else { 0 };
        let words = (0..dimensions)
            .flat_map(|it| directions(it, self.is_scrambled).into_iter().chain([shift(it)]));
        words.flat_map(|it| [it as u32, (it >> 32) as u32]).collect()
    }

    pub fn generate(
        self,
        queue: &Queue,
        table: u64,
        dimensions: u32,
        offset: u64,
        output: Output,
    ) -> Result<(), Error> {
        let points = (output.count / u64::from(dimensions)) as i64;
        let each = blocks_for(points, THREADS * RUN);
        queue.launch(each.saturating_mul(dimensions.into()), |pass| Points {
            is_wide: self.is_wide,
            table: pass.pointer(table, Type::I64),
            offset: pass.long(offset as i64),
            points: pass.long(points),
            blocks: pass.int(each as i32),
            output: output.pass(pass),
        })
    }
}

#[derive(Hash)]
struct Points {
    is_wide: bool,
    table: Pointer,
    offset: Value,
    /// The points in each dimension.
    points: Value,
    /// The blocks that share a dimension.
    blocks: Value,
    output: PassedOutput,
}

impl Kernel for Points {
    fn name(&self) -> String {
        format!("sobol{}_{}", if self.is_wide { 64 } else { 32 }, self.output.name())
    }

    fn body(&self) {
        let dimension = block_idx() / self.blocks;
        let first = (block_idx() % self.blocks).to(Type::I64) * (THREADS * RUN) + thread_idx();
        return_if(first.ge(self.points));
        let (ty, words) =
            if self.is_wide { (Type::I64, Words::Wide) } else { (Type::I32, Words::Single) };
        let direction = |bit: Value| {
            let number = self.table + dimension * 65 + bit;
            if self.is_wide { number.load() } else { number.cast(Type::I32).at(1) }
        };
        let position = |point: Value| (self.offset + point).to(ty);
        let (code, word) = (
            position(first) ^ position(first).shr_unsigned(1),
            var(direction(Type::I32.value(64))),
        );
        for_loop(0, 8 * ty.bytes(), 1, |bit| {
            word.update(|it| it ^ (direction(bit) & -((code >> bit) & 1)))
        });
        // From a point to the thread's next, two bits of the Gray code change.
        let always = direction(Type::I32.value(THREADS.ilog2() - 1));
        rolled_loop(first, self.points.min(first + THREADS * RUN), THREADS, |point| {
            let number = self.output.numbers(words, &mut || word.get())[0];
            self.output.start.set(self.points * dimension + point, number);
            word.update(|it| {
                it ^ always ^ direction((position(point) ^ position(point + THREADS)).highest_bit())
            });
        });
    }
}
