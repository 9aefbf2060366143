//! Turns a problem into passes.

use kernels::Type;

use crate::{
    ends::{Array, Buffer, End, Form},
    pass::{Part, Pass},
    problem::Problem,
    stages::{ROOM, factors, primes},
    tables::Table,
};

/// A pass over a long line takes at least this many columns at once, so that it uses whole cache lines.
const FEWEST_COLUMNS: i64 = 8;

/// A real line of even length is transformed as its pairs, from this length on.
const SHORTEST_IN_PAIRS: i64 = 32;

pub struct Schedule {
    pub passes: Vec<Pass>,
    pub work_bytes: u64,
    /// The complex type in which the passes compute.
    pub ty: Type,
    /// The part of the work area that is in use at this point of the schedule.
    taken: u64,
}

impl Schedule {
    pub fn new(problem: &Problem, is_in_place: bool) -> Self {
        let ty = problem.types[0].widened().complex();
        let mut schedule = Self { passes: Vec::new(), work_bytes: 0, ty, taken: 0 };
        let [mut input, output] =
            [(0, Buffer::Input), (1, Buffer::Output)].map(|(side, buffer)| Array {
                buffer,
                ty: problem.types[side],
                strides: problem.strides(side, is_in_place),
            });
        let last = problem.sizes.len() - 1;
        if is_in_place && !lines_coincide(problem, &input, &output) {
            input = schedule.copy(&problem.extents(0), input);
        }
        // As in NVIDIA's cuFFT, a transform to real numbers overwrites its input if it has several axes.
        let (complex, extents) = match output.ty.is_complex() {
            true => (output.clone(), problem.extents(1)),
            false => (input.clone(), problem.extents(0)),
        };
        let other_axes = |schedule: &mut Self| {
            for axis in (1..last).rev().filter(|&it| extents[it] > 1) {
                let end = End::outer(complex.clone(), Form::Plain, 0);
                schedule.axis(&extents, axis, extents[axis], [end.clone(), end]);
            }
        };
        if output.ty.is_complex() {
            schedule.last_axis(&problem.sizes, input, output);
            other_axes(&mut schedule);
        } else {
            other_axes(&mut schedule);
            schedule.last_axis(&problem.sizes, input, output);
        }
        schedule
    }

    /// The longest line that a block can transform.
    fn room(&self) -> i64 {
        (ROOM / self.ty.bytes()).into()
    }

    /// Copies an array to the work area, by transforms of length one.
    fn copy(&mut self, extents: &[i64], mut from: Array) -> Array {
        let mut to = self.take_work(extents, &from, from.ty);
        let copy = to.clone();
        from.strides.push(0);
        to.strides.push(0);
        self.passes(&[extents, &[1]].concat(), extents.len(), 1, [from, to].map(End::new));
        copy
    }

    /// Transforms the last axis, which is the only one that can have real numbers at an end.
    fn last_axis(&mut self, sizes: &[i64], input: Array, output: Array) {
        let (axis, n) = (sizes.len() - 1, sizes[sizes.len() - 1]);
        let in_pairs = n % 2 == 0 && n >= SHORTEST_IN_PAIRS && primes(n).is_some();
        let (length, forms, limit) = match (input.ty.is_complex(), output.ty.is_complex()) {
            (true, true) => (n, [Form::Plain; 2], None),
            (true, false) if in_pairs => (n / 2, [Form::Folded, Form::Pairs], None),
            (true, false) => (n, [Form::Mirrored, Form::Plain], None),
            // Unfolding needs the whole line in one block.
            _ if in_pairs && n / 2 <= self.room() => (n / 2, [Form::Pairs, Form::Folded], None),
            _ => (n, [Form::Plain; 2], Some(n / 2 + 1)),
        };
        let ends =
            [End::outer(input, forms[0], n), End { limit, ..End::outer(output, forms[1], n) }];
        self.axis(sizes, axis, length, ends);
    }

    /// Transforms lines of any length.
    fn axis(&mut self, extents: &[i64], axis: usize, length: i64, ends: [End; 2]) {
        let taken = self.taken;
        match primes(length) {
            Some(_) => self.passes(extents, axis, length, ends),
            None => self.bluestein(extents, axis, length, ends),
        }
        self.taken = taken;
    }

    /// Bluestein's method: between two products with a chirp, the transform is a convolution, which can have a
    /// longer and more convenient length.
    fn bluestein(&mut self, extents: &[i64], axis: usize, length: i64, [source, sink]: [End; 2]) {
        let candidates = [1, 3, 5, 9, 15]
            .map(|odd| odd * (2 * length as u64 - 1).div_ceil(odd).next_power_of_two());
        let padded = candidates.into_iter().min().expect("there are five") as i64;
        let filter = Table::Filter { length: length as u64, padded: padded as u64 };
        let source =
            End { limit: Some(length), factors: Some(Table::Chirp(length as u64)), ..source };
        // The second transform of the convolution is an inverse one, so its results come conjugated.
        let sink = End {
            limit: sink.limit.or(Some(length)),
            factors: Some(Table::ConjugateChirp(length as u64)),
            conjugates: sink.conjugates.map(|it| !it),
            ..sink
        };
        if padded <= self.room() {
            let part = Part { whole: padded, radix: padded, done: 1 };
            return self.passes.push(Pass::new(extents, axis, part, [source, sink], Some(filter)));
        }
        let spectrum = End::new(self.take_lines(extents, axis, padded, &source.array));
        let filtered = End { factors: Some(filter), conjugates: [true; 2], ..spectrum.clone() };
        self.axis(extents, axis, padded, [source, filtered]);
        self.axis(extents, axis, padded, [spectrum, sink]);
    }

    /// Transforms lines whose length has only small primes.
    fn passes(&mut self, extents: &[i64], axis: usize, whole: i64, [mut source, sink]: [End; 2]) {
        let radices = if whole <= self.room() {
            vec![whole]
        } else {
            factors(whole, self.room() / FEWEST_COLUMNS)
        };
        let between = (1..radices.len().min(3))
            .map(|_| End::new(self.take_lines(extents, axis, whole, &source.array)));
        let (between, mut done) = (Vec::from_iter(between), 1);
        for (number, radix) in radices.into_iter().enumerate() {
            let target = if done * radix == whole { &sink } else { &between[number % 2] };
            let ends = [std::mem::replace(&mut source, target.clone()), target.clone()];
            self.passes.push(Pass::new(extents, axis, Part { whole, radix, done }, ends, None));
            done *= radix;
        }
    }

    /// An array of complex numbers in the work area, in which this axis has another length.
    fn take_lines(&mut self, extents: &[i64], axis: usize, length: i64, like: &Array) -> Array {
        let mut extents = extents.to_vec();
        extents[axis] = length;
        self.take_work(&extents, like, self.ty)
    }

    /// A dense array in the work area, whose axes are nested as those of another.
    fn take_work(&mut self, extents: &[i64], like: &Array, ty: Type) -> Array {
        let mut order = Vec::from_iter(0..extents.len());
        order.sort_by_key(|&axis| like.strides[axis]);
        let (mut strides, mut elements) = (vec![0; extents.len()], 1);
        for axis in order {
            strides[axis] = elements;
            elements *= extents[axis];
        }
        let buffer = Buffer::Work(self.taken);
        self.taken += (elements as u64 * u64::from(ty.bytes())).next_multiple_of(256);
        self.work_bytes = self.work_bytes.max(self.taken);
        Array { buffer, ty, strides }
    }
}

/// Whether the results of each line replace that line's own input and no other's. A block loads all of a line
/// before it stores any, so it can then work in place.
fn lines_coincide(problem: &Problem, input: &Array, output: &Array) -> bool {
    let (last, bytes) = (problem.sizes.len() - 1, |it: &Array, axis: usize| {
        it.strides[axis] * i64::from(it.ty.bytes())
    });
    let is_same = |axis| problem.sizes[axis] == 1 || bytes(input, axis) == bytes(output, axis);
    let is_dense = [input, output].iter().all(|it| it.strides[last] == 1);
    (0..last).all(is_same) && if problem.is_real() { is_dense } else { is_same(last) }
}
