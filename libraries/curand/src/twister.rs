//! The Mersenne Twisters. Each block has a sequence, whose last words are in a ring in LDS. In a step each
//! thread adds a word, and the sequences take turns in such groups.

use kernels::*;

use crate::{
    distribution::{Output, PassedOutput, Words},
    splitmix::random_words,
};

const RING: u32 = 1024;

/// The words that follow MTGP's state: its middle position and two shifts, and its two tables of 16.
const PARAMETERS: u32 = 3 + 32;

#[derive(Clone, Copy, Hash)]
pub struct Twister {
    is_mtgp: bool,
    sequences: u32,
}

impl Twister {
    pub const MT19937: Self = Self { is_mtgp: false, sequences: 384 };

    pub fn mtgp(is_legacy: bool) -> Self {
        Self { is_mtgp: true, sequences: if is_legacy { 64 } else { 192 } }
    }

    fn state_words(self) -> u32 {
        if self.is_mtgp { 351 } else { 624 }
    }

    /// The words that a block makes in one step. None of them depends on another of the same step.
    fn group(self) -> u32 {
        if self.is_mtgp { 256 } else { 192 }
    }

    /// The state and the parameters of each sequence.
    pub fn start(self, seed: u64) -> Vec<u32> {
        if !self.is_mtgp {
            let words = self.sequences * (self.state_words() + PARAMETERS);
            return random_words(seed).map(|it| it as u32).take(words as usize).collect();
        }
        let sets = include_str!("mtgp32.txt").lines().filter(|line| !line.starts_with('#'));
        let seeds = (1..=self.sequences).map(|it| ((seed ^ seed >> 32) as u32).wrapping_add(it));
        sets.zip(seeds).flat_map(|(set, seed)| self.start_mtgp(set, seed)).collect()
    }

    /// The seeding is that of MTGP's authors.
    fn start_mtgp(self, set: &str, seed: u32) -> Vec<u32> {
        let set = Vec::from_iter(
            set.split(' ').map(|it| u32::from_str_radix(it, 16).expect("it is hexadecimal")),
        );
        let hidden = set[5] ^ set[6] << 16;
        let filler = [16, 8].into_iter().fold(hidden, |it, shift| it.wrapping_add(it >> shift));
        let mut words = vec![seed];
        for index in 1..self.state_words() {
            let (last, initial) = (
                words[words.len() - 1],
                if index == 1 { hidden } else { (filler & 0xff) * 0x0101_0101 },
            );
            words.push(
                initial ^ (last ^ last >> 30).wrapping_mul(1_812_433_253).wrapping_add(index),
            );
        }
        let product = |rows: &[u32], bits: usize| {
            (0..4).fold(0, |sum, row| sum ^ (rows[row] * (bits >> row & 1) as u32))
        };
        words.extend(&set[..3]);
        words.extend(
            set[3..].chunks(4).flat_map(|rows| (0..16).map(move |bits| product(rows, bits))),
        );
        words
    }

    pub fn generate(
        self,
        queue: &Queue,
        state: u64,
        offset: u64,
        output: Output,
    ) -> Result<(), Error> {
        let (group, sequences) = (u64::from(self.group()), u64::from(self.sequences));
        let groups = (offset % group + output.count).div_ceil(group);
        queue.launch(groups.min(sequences) as i64, |pass| Twist {
            twister: self,
            states: pass.pointer(state, Type::I32),
            turn: pass.int((offset / group % sequences) as i32),
            skipped: pass.int((offset % group) as i32),
            output: output.pass(pass),
        })
    }
}

#[derive(Hash)]
struct Twist {
    twister: Twister,
    states: Pointer,
    /// The sequence of the first group, and the words of that group that an earlier call has used.
    turn: Value,
    skipped: Value,
    output: PassedOutput,
}

impl Kernel for Twist {
    fn name(&self) -> String {
        format!(
            "{}_{}",
            if self.twister.is_mtgp { "mtgp32" } else { "mt19937" },
            self.output.name()
        )
    }

    fn threads(&self) -> u32 {
        self.twister.group()
    }

    fn body(&self) {
        let (sequences, words, group) =
            (self.twister.sequences, self.twister.state_words(), self.threads());
        let state = self.states + (block_idx() + self.turn) % sequences * (words + PARAMETERS);
        let (ring, parameters) = (shared(Type::I32, RING), shared(Type::I32, PARAMETERS));
        rolled_loop(thread_idx(), words, group, |it| ring.set(it, state.at(it)));
        when(thread_idx().lt(PARAMETERS), || {
            parameters.set(thread_idx(), state.at(thread_idx() + words))
        });
        syncthreads();

        let oldest = var(Type::I32.zero());
        let word = |index: Value| ring + ((oldest.get() + index) & (RING - 1));
        rolled_loop(
            (block_idx() * group - self.skipped).to(Type::I64),
            self.output.count,
            group * sequences,
            |index| {
                let at = |ahead: Value| word(thread_idx() + ahead).load();
                let (new, tempered) =
                    if self.twister.is_mtgp { step_mtgp(at, parameters) } else { step_mt19937(at) };
                word(thread_idx() + words).store(new);
                let number = self.output.numbers(Words::Single, &mut || tempered)[0];
                self.output.store_if_inside(index + thread_idx(), number);
                syncthreads();
                // A group that is cut short is made again by the next call.
                oldest.update(|it| (index + group).le(self.output.count).select(it + group, it));
            },
        );
        rolled_loop(thread_idx(), words, group, |it| state.set(it, word(it).load()));
    }
}

/// The next word, and that word tempered. `at` counts from the oldest word on which it depends.
fn step_mtgp(at: impl Fn(Value) -> Value, parameters: Pointer) -> (Value, Value) {
    let ([middle, left, right], zero) = ([0, 1, 2].map(|it| parameters.at(it)), Type::I32.zero());
    let joined = (at(zero) & 0xfff8_0000_u32) ^ at(zero + 1);
    let mixed = joined ^ (joined << left) ^ at(middle).shr_unsigned(right);
    let new = mixed ^ parameters.at((mixed & 15) + 3);
    let folded = [16, 8].into_iter().fold(at(middle - 1), |it, shift| it ^ it.shr_unsigned(shift));
    (new, new ^ parameters.at((folded & 15) + 19))
}

fn step_mt19937(at: impl Fn(Value) -> Value) -> (Value, Value) {
    let [oldest, next, middle] = [0, 1, 397].map(|it| at(Type::I32.value(it)));
    let joined = (oldest & 0x8000_0000_u32) | (next & 0x7fff_ffff);
    let new = middle ^ joined.shr_unsigned(1) ^ (-(joined & 1) & 0x9908_b0df_u32);
    let tempered = new ^ new.shr_unsigned(11);
    let tempered = tempered ^ ((tempered << 7) & 0x9d2c_5680_u32);
    let tempered = tempered ^ ((tempered << 15) & 0xefc6_0000_u32);
    (new, tempered ^ tempered.shr_unsigned(18))
}
