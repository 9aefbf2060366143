//! The transform of some lines within a block, by Stockham's method.
//!
//! In each stage a thread has a few butterflies in its registers. Between stages the values pass through LDS,
//! and change places as they do, so the result is in its natural order.

use kernels::*;

use crate::butterfly;

/// The largest prime that has a butterfly.
const LARGEST_PRIME: i64 = 31;

/// The largest butterfly whose size is not a prime.
const LARGEST_RADIX: i64 = 16;

/// The most bytes of values that a block can transform.
pub const ROOM: u32 = 64 << 10;

/// A block takes as many short lines as fit in this many bytes.
const USUAL_BYTES: u32 = 16 << 10;

/// Lines that are neighbours in memory are read this many bytes at a time, if there is room.
const SEGMENT: u32 = 128;

/// The primes of `n`, from the largest. `None` if one has no butterfly.
pub fn primes(mut n: i64) -> Option<Vec<i64>> {
    let mut primes = Vec::new();
    for prime in 2..=LARGEST_PRIME {
        while n % prime == 0 {
            primes.insert(0, prime);
            n /= prime;
        }
    }
    (n == 1).then_some(primes)
}

/// Writes `n` as few factors of similar size, from the largest. Only a prime exceeds the `limit`.
pub fn factors(n: i64, limit: i64) -> Vec<i64> {
    let primes = primes(n).expect("the length has only small primes");
    let in_groups = |count| {
        let mut groups = vec![1; count];
        for prime in &primes {
            groups[count - 1] *= prime;
            groups.sort_unstable_by(|a, b| b.cmp(a));
        }
        groups.iter().all(|it| *it <= limit || primes.contains(it)).then_some(groups)
    };
    (1..).find_map(in_groups).expect("each prime can be alone")
}

/// A stage joins `radix` transforms of length `done` into one.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Stage {
    pub radix: u32,
    pub done: u32,
}

/// The constants of a block's work.
#[derive(Clone, Hash)]
pub struct Shape {
    pub ty: Type,
    pub length: u32,
    pub lines: u32,
    pub threads: u32,
    /// For a convolution, a second transform follows, with the radices reversed. It starts with the values in
    /// the registers in which the first one ends.
    pub stages: Vec<Stage>,
    /// Whether neighbouring threads take neighbouring lines, rather than neighbouring elements, as they load
    /// and as they store.
    pub goes_across: [bool; 2],
}

/// Where one of this thread's butterflies is. A thread with nothing left to do gets a place that is not live: it
/// repeats another thread's butterfly, and must not store the results to memory.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: Value,
    pub index: Value,
    pub is_live: Condition,
}

impl Shape {
    /// `available` is the number of lines that lie side by side.
    pub fn new(
        ty: Type,
        length: u32,
        available: i64,
        convolves: bool,
        goes_across: [bool; 2],
    ) -> Self {
        let radices = factors(length.into(), LARGEST_RADIX);
        let stages_of = |radices: Vec<i64>| {
            radices.into_iter().scan(1, |done, radix| {
                Some(Stage {
                    radix: radix as u32,
                    done: std::mem::replace(done, *done * radix as u32),
                })
            })
        };
        let back = Vec::from_iter(radices.iter().rev().copied().filter(|_| convolves));
        let stages = Vec::from_iter(stages_of(radices).chain(stages_of(back)));

        let fitting = |bytes: u32| (bytes / ty.bytes() / length).max(1);
        let wide = if goes_across.contains(&true) { SEGMENT / ty.bytes() } else { 1 };
        let lines = fitting(USUAL_BYTES).min(THREADS).max(wide.min(1 << fitting(ROOM).ilog2()));
        let lines = lines.min((available.min(lines.into()) as u32).next_power_of_two());
        let threads = (lines * length / stages[0].radix).next_multiple_of(64).min(512);
        Self { ty, length, lines, threads, stages, goes_across }
    }

    /// The items that this thread works on, if every line has `each` of them.
    pub fn places(&self, each: u32, goes_across: bool) -> Vec<Place> {
        let total = self.lines * each;
        let place = |start| {
            let item = thread_idx() + start;
            let (is_live, item) = (item.lt(total), item.min(total - 1));
            match goes_across {
                true => Place { line: item % self.lines, index: item / self.lines, is_live },
                false => Place { line: item / each, index: item % each, is_live },
            }
        };
        (0..total).step_by(self.threads as usize).map(place).collect()
    }

    /// Runs all stages. `load` gets a place and the offset from its index. `filter` gets the index and the
    /// value of each element between two transforms. The result is each element's place, offset and value.
    pub fn run(
        &self,
        shared: &mut Exchange,
        twiddles: Pointer,
        load: impl Fn(Place, u32) -> Value,
        filter: impl Fn(Value, Value) -> Value,
    ) -> Vec<(Place, u32, Value)> {
        let (mut results, mut twiddles) = (Vec::<(Place, u32, Value)>::new(), twiddles);
        for (number, &Stage { radix, done }) in self.stages.iter().enumerate() {
            let (is_last, each) = (number + 1 == self.stages.len(), self.length / radix);
            let goes_across =
                if number == 0 { self.goes_across[0] } else { is_last && self.goes_across[1] };
            let places = self.places(each, goes_across);
            let inputs =
                places.iter().flat_map(|&place| (0..radix).map(move |m| (place, m * each)));
            let inputs = match (number, done) {
                (0, _) => inputs.map(|(place, offset)| load(place, offset)).collect(),
                (_, 1) => {
                    results.iter().map(|&(at, offset, it)| filter(at.index + offset, it)).collect()
                }
                _ => {
                    // After the first stage a thread writes neighbours, so an even radix would
                    // cause bank conflicts.
                    let padding = u32::from(done == self.stages[number - 1].radix && done % 2 == 0);
                    shared.exchange(&results, inputs, [done, padding])
                }
            };
            results.clear();
            for (place, inputs) in places.into_iter().zip(inputs.chunks(radix as usize)) {
                let within = place.index % done;
                let twiddled = (0..).zip(inputs).map(|(m, &it)| match m > 0 && done > 1 {
                    true => it * (twiddles + within).at((m - 1) * done),
                    false => it,
                });
                let outputs = butterfly::transform(&Vec::from_iter(twiddled));
                let place = Place { index: (place.index - within) * radix + within, ..place };
                results.extend((0..).zip(outputs).map(|(k, it)| (place, k * done, it)));
            }
            twiddles = twiddles + (radix - 1) * done;
        }
        results
    }
}

/// The block's LDS. If the values would take more than half of [`ROOM`], their real parts pass through it first,
/// and then their imaginary parts.
pub struct Exchange {
    array: Pointer,
    /// The elements from one line to the next. It is odd, so that threads which go across lines have no bank
    /// conflicts.
    pitch: u32,
    has_been_read: bool,
}

impl Exchange {
    pub fn new(shape: &Shape) -> Self {
        let padded = shape.stages.iter().filter(|it| it.done == 1 && it.radix % 2 == 0);
        let pitch =
            (shape.length + padded.map(|it| shape.length / it.radix).max().unwrap_or(0)) | 1;
        let is_whole = shape.lines * pitch * shape.ty.bytes() <= ROOM / 2;
        let array = shared(if is_whole { shape.ty } else { shape.ty.real() }, shape.lines * pitch);
        Self { array, pitch, has_been_read: false }
    }

    /// Writes values, and reads those at other places. Each `span` of a line is followed by `padding`. An offset
    /// is a multiple of the span, or stays within it.
    pub fn exchange(
        &mut self,
        values: &[(Place, u32, Value)],
        wanted: impl Iterator<Item = (Place, u32)>,
        [span, padding]: [u32; 2],
    ) -> Vec<Value> {
        let (array, pitch) = (self.array, self.pitch);
        let pointer = |place: Place, offset: u32| {
            array
                + (place.line * pitch + place.index + place.index / span * padding)
                + (offset + offset / span * padding)
        };
        let wanted = Vec::from_iter(wanted.map(|(place, offset)| pointer(place, offset)));
        let mut pass = |part: fn(Value) -> Value| {
            if std::mem::replace(&mut self.has_been_read, true) {
                syncthreads();
            }
            values.iter().for_each(|&(place, offset, it)| pointer(place, offset).store(part(it)));
            syncthreads();
            Vec::from_iter(wanted.iter().map(|it| it.load()))
        };
        match array.element().is_complex() {
            true => pass(|it| it),
            false => pass(Value::re)
                .into_iter()
                .zip(pass(Value::im))
                .map(|it| Value::complex(it.0, it.1))
                .collect(),
        }
    }
}
