//! The generators in which each thread has a sequence of its own.
//!
//! The sequences take turns. In its turn, one makes a "draw": a number, a pair of normal ones, or for Philox
//! always four. It uses as many of its words as those need. That is cuRAND's order, also when calls for several
//! distributions follow each other.

use kernels::*;

use crate::{
    distribution::{Distribution, Output, PassedOutput, Words},
    mrg, philox, xorwow,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Engine {
    Xorwow,
    Mrg,
    Philox,
}

#[derive(Clone, Copy, Hash)]
pub struct Lanes {
    engine: Engine,
    count: u32,
}

impl Lanes {
    pub fn new(engine: Engine, is_legacy: bool) -> Self {
        let count = match engine {
            Engine::Philox => 65_536,
            Engine::Mrg if !is_legacy => 81_920,
            _ => 4096,
        };
        Self { engine, count }
    }

    fn state_words(self) -> u32 {
        if self.engine == Engine::Philox { 5 } else { 6 }
    }

    /// The units of a generator's offset that a draw takes.
    fn units(self) -> u64 {
        if self.engine == Engine::Philox { 4 } else { 1 }
    }

    fn words(self) -> Words {
        if self.engine == Engine::Mrg { Words::Mrg } else { Words::Pairs }
    }

    /// The numbers in a draw.
    pub fn group(self, distribution: Distribution) -> u64 {
        self.units().max(self.words().group(distribution).into())
    }

    /// The generator's state on the device: the first word of each sequence's state, then the second, and so on.
    /// For XORWOW, room for a copy of those follows, and then [`xorwow::JUMPS`].
    pub fn start(self, seed: u64, offset: u64) -> Vec<u32> {
        let (count, draws) = (self.count as usize, offset / self.units());
        let (rounds, ahead) = (draws / count as u64, draws % count as u64);
        let states: Vec<_> = match self.engine {
            Engine::Xorwow => xorwow::states(seed, rounds, ahead).take(count).collect(),
            Engine::Mrg => mrg::states(seed, rounds, ahead).take(count).collect(),
            Engine::Philox => philox::states(seed, rounds, ahead).take(count).collect(),
        };
        let words = Vec::from_iter(
            (0..states[0].len()).flat_map(|word| states.iter().map(move |it| it[word])),
        );
        if self.engine == Engine::Xorwow {
            [&words[..], &words, &xorwow::JUMPS].concat()
        } else {
            words
        }
    }

    /// Fills the output from this position. Returns how far the position advances, and how many draws are finished.
    pub fn generate(
        self,
        queue: &Queue,
        state: u64,
        position: u64,
        output: Output,
    ) -> Result<[u64; 2], Error> {
        let (group, count) = (self.group(output.distribution), u64::from(self.count));
        let (turn, skipped) = (position / self.units() % count, position % self.units());
        let draws = (skipped + output.count).div_ceil(group);
        let bytes = 4 * count * u64::from(self.state_words());
        let rounds = match self.engine {
            Engine::Xorwow => {
                (xorwow::SEGMENT / self.words().each_draw(output.distribution)).into()
            }
            _ => draws.div_ceil(count),
        };
        let most = rounds * count * u64::from(xorwow::MOST_SEGMENTS);
        for first in (0..draws).step_by(most as usize) {
            let draws = most.min(draws - first);
            let segments = draws.div_ceil(rounds * count);
            // Other segments may not yet have read the state that the last one replaces.
            let next_state = if segments > 1 { state + bytes } else { state };
            queue.launch(blocks_for(draws.min(segments * count) as i64, THREADS), |pass| Draw {
                lanes: self,
                states: [state, next_state, state + 2 * bytes]
                    .map(|it| pass.pointer(it, Type::I32)),
                turn: pass.int(turn as i32),
                draws: pass.long(draws as i64),
                rounds: pass.int(rounds as i32),
                first: pass.long((first * group) as i64 - skipped as i64),
                output: output.pass(pass),
            })?;
            if segments > 1 {
                queue.copy(state, next_state, bytes)?;
            }
        }
        Ok(if self.engine == Engine::Philox {
            [output.count, (skipped + output.count) / 4]
        } else {
            [draws; 2]
        })
    }
}

#[derive(Hash)]
struct Draw {
    lanes: Lanes,
    /// The states before and after, and XORWOW's jumps.
    states: [Pointer; 3],
    /// The sequence that makes the first draw.
    turn: Value,
    draws: Value,
    /// The most draws that a thread makes.
    rounds: Value,
    /// The index of the first draw's first number. It is negative if an earlier call has used part of that draw.
    first: Value,
    output: PassedOutput,
}

impl Kernel for Draw {
    fn name(&self) -> String {
        let engine = ["xorwow", "mrg32k3a", "philox"][self.lanes.engine as usize];
        format!("{engine}_{}", self.output.name())
    }

    fn body(&self) {
        let (Lanes { engine, count }, [before, after, jumps]) = (self.lanes, self.states);
        let segment = block_idx() / (count / THREADS);
        let place = block_idx() % (count / THREADS) * THREADS + thread_idx();
        let first = (segment * self.rounds).to(Type::I64) * count + place;
        return_if(first.ge(self.draws));
        let left = (self.draws - first).div_ceil(count);
        let rounds = left.min(self.rounds).to(Type::I32);

        let lane = (place + self.turn) % count;
        let state = Vec::from_iter(
            (0..self.lanes.state_words()).map(|word| var((before + lane).at(word * count))),
        );
        if engine == Engine::Xorwow {
            when(segment.gt(0), || xorwow::jump(&state, jumps, segment));
        }
        let group = self.lanes.group(self.output.distribution) as u32;
        let index = var(self.first + first * group);
        let draw = |times| {
            let mut words = Vec::from_iter(state.iter().map(|it| it.get()));
            for _ in 0..times {
                let is_whole = self.draw(&mut words, index.get());
                // A draw that is cut short is made again by the next call.
                state
                    .iter()
                    .zip(&words)
                    .for_each(|(to, &it)| to.update(|old| is_whole.select(it, old)));
                index.update(|it| it + count * group);
            }
        };
        // After five steps, XORWOW's words are back in their registers.
        let is_unrolled = engine == Engine::Xorwow && self.output.distribution.is_plain();
        let unrolled = if is_unrolled { rounds - rounds % 5 } else { Type::I32.zero() };
        if is_unrolled {
            rolled_loop(0, unrolled, 5, |_| draw(5));
        }
        rolled_loop(unrolled, rounds, 1, |_| draw(1));
        when(left.le(self.rounds), || {
            (0..).zip(&state).for_each(|(word, it)| (after + lane).set(word * count, it.get()))
        });
    }
}

impl Draw {
    /// Makes a draw whose first number has this index. Returns whether the output has room for its last.
    fn draw(&self, state: &mut [Value], index: Value) -> Condition {
        let (engine, mut spare, mut numbers) = (self.lanes.engine, Vec::new(), Vec::new());
        let mut next = || match engine {
            Engine::Xorwow => xorwow::next(state),
            Engine::Mrg => mrg::next(state),
            Engine::Philox => {
                if spare.is_empty() {
                    spare.extend(philox::next(state));
                }
                spare.remove(0)
            }
        };
        while (numbers.len() as u64) < self.lanes.group(self.output.distribution) {
            numbers.extend(self.output.numbers(self.lanes.words(), &mut next));
        }
        let store_all =
            || (self.output.start + index).store_vector(&Vector::of(numbers.iter().copied()));
        if engine != Engine::Philox {
            store_all();
            return Condition::constant(true);
        }
        let is_whole = (index + 4).le(self.output.count);
        either(index.ge(0) & is_whole, store_all, || {
            (0..)
                .zip(&numbers)
                .for_each(|(within, &it)| self.output.store_if_inside(index + within, it))
        });
        is_whole
    }
}
