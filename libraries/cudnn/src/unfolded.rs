//! A tensor seen as a batch of matrices, without a copy.
//!
//! Each of the three indices is a number in a mixed radix, and each of its digits steps along some dimension of
//! the tensor. Two digits may step along the same one, as a pixel and a tap of a convolution do. Where that leads
//! outside the tensor, an element reads as zero and is not written.

use blas::product::{Axis, Input, Load};
use kernels::*;

use crate::tensor::{RANK, Tensor};

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;
pub const BATCH: usize = 2;

/// The most elements, and the most bytes, in one access.
const LONGEST: u32 = 8;
const WIDEST: u32 = 16;

#[derive(Debug, Clone, Copy)]
pub struct Digit {
    pub dimension: usize,
    pub count: i64,
    pub step: i64,
}

impl Tensor {
    /// The digits that go through these dimensions.
    pub fn digits(&self, dimensions: &[usize]) -> Vec<Digit> {
        let digit = |&dimension: &usize| Digit { dimension, count: self.sizes[dimension], step: 1 };
        dimensions.iter().map(digit).collect()
    }

    /// Each index goes through its list of dimensions, the first of them fastest.
    pub fn unfold(&self, axes: [&[usize]; 3]) -> Unfolded {
        Unfolded::new(self, axes.map(|it| self.digits(it)), [0; RANK])
    }
}

/// A digit in terms of memory.
#[derive(Debug, Clone, Copy)]
struct Stride {
    count: i64,
    bytes: i64,
    /// The number of the coordinate that it may take outside the tensor, and its step there.
    guard: Option<(usize, i64)>,
}

/// Where the elements with neighbouring indices are.
#[derive(Debug, Clone, Copy, PartialEq, Hash)]
enum Neighbours {
    Adjacent,
    Same,
    Apart,
}

#[derive(Debug, Clone)]
pub struct Unfolded {
    address: u64,
    pub ty: Type,
    /// The type of indices, coordinates and offsets. 32 bits are much faster, and are enough below 4 GiB.
    index: Type,
    offset: i64,
    axes: [Vec<Stride>; 3],
    /// The first value and the end of each coordinate that needs checking.
    guards: Vec<[i64; 2]>,
}

impl Unfolded {
    /// With all indices zero, the coordinates are `first`.
    pub fn new(tensor: &Tensor, axes: [Vec<Digit>; 3], first: [i64; RANK]) -> Self {
        let strides = tensor.strides.map(|it| it * i64::from(tensor.ty.bytes()));
        let (mut least, mut most) = (first, first);
        for digit in axes.iter().flatten() {
            let bound = if digit.step < 0 { &mut least } else { &mut most };
            bound[digit.dimension] += (digit.count - 1) * digit.step;
        }
        let guarded =
            Vec::from_iter((0..RANK).filter(|&it| least[it] < 0 || most[it] >= tensor.sizes[it]));
        let extents =
            axes.each_ref().map(|digits| digits.iter().map(|it| it.count).product::<i64>());
        let is_narrow = tensor.bytes() < 1 << 32
            && least.iter().chain(&most).chain(&extents).all(|it| it.abs() < 1 << 31);
        let stride = |Digit { dimension, count, step }| Stride {
            count,
            bytes: step * strides[dimension],
            guard: guarded.iter().position(|&it| it == dimension && step != 0).map(|it| (it, step)),
        };
        Self {
            address: tensor.address,
            ty: tensor.ty,
            index: if is_narrow { Type::I32 } else { Type::I64 },
            offset: first.iter().zip(strides).map(|(first, bytes)| first * bytes).sum(),
            axes: axes.map(|digits| merged(digits.into_iter().map(stride))),
            guards: guarded.iter().map(|&it| [first[it], tensor.sizes[it]]).collect(),
        }
    }

    pub fn t(mut self) -> Self {
        self.axes.swap(ROWS, COLUMNS);
        self
    }

    pub fn extent(&self, axis: usize) -> i64 {
        self.axes[axis].iter().map(|it| it.count).product()
    }

    fn neighbours(&self, axis: usize) -> Neighbours {
        match self.axes[axis].first() {
            None | Some(Stride { bytes: 0, guard: None, .. }) => Neighbours::Same,
            Some(&Stride { bytes, guard: None, .. }) if bytes == i64::from(self.ty.bytes()) => {
                Neighbours::Adjacent
            }
            Some(_) => Neighbours::Apart,
        }
    }

    /// How many neighbouring indices differ only in their lowest digit, if the first is a multiple of that number.
    pub fn span(&self, axis: usize) -> u32 {
        match self.axes[axis][..] {
            [lowest, _, ..] => power_of_two_in(lowest.count),
            _ => LONGEST,
        }
    }

    /// How many elements along an axis one access can take.
    pub fn run(&self, axis: usize) -> u32 {
        match self.neighbours(axis) {
            Neighbours::Adjacent => self.span(axis).min(WIDEST / self.ty.bytes()),
            _ => 1,
        }
    }

    /// The longest such run that also divides the axis's extent.
    pub fn even_run(&self, axis: usize) -> u32 {
        self.run(axis).min(power_of_two_in(self.extent(axis)))
    }

    /// The bytes between the elements with the first two indices.
    pub fn stride(&self, axis: usize) -> i64 {
        self.axes[axis].first().map_or(i64::MAX, |it| it.bytes.abs())
    }

    pub fn is_adjacent(&self, axis: usize) -> bool {
        self.neighbours(axis) == Neighbours::Adjacent
    }

    fn pass_axis(&self, pass: &mut Arguments, axis: usize) -> PassedAxis {
        let (strides, neighbours) = (&self.axes[axis], self.neighbours(axis));
        let digit = |(at, stride): (usize, &Stride)| {
            let mut number = |value: i64| pass.number(self.index, [value as u64, 0]);
            PassedDigit {
                bytes: (at > 0 || neighbours == Neighbours::Apart).then(|| number(stride.bytes)),
                guard: stride.guard.map(|(coordinate, step)| (coordinate, number(step))),
                count: (at + 1 < strides.len())
                    .then(|| Divisor::new(pass, self.index, stride.count)),
            }
        };
        PassedAxis {
            digits: strides.iter().enumerate().map(digit).collect(),
            neighbours,
            span: self.span(axis),
        }
    }
}

/// The largest power of two that divides a count, up to the longest access.
pub fn power_of_two_in(count: i64) -> u32 {
    1 << count.trailing_zeros().min(LONGEST.ilog2())
}

/// Merges each digit into the one before, if it continues that one in memory. Every digit costs a division.
fn merged(strides: impl Iterator<Item = Stride>) -> Vec<Stride> {
    let mut all: Vec<Stride> = Vec::new();
    for next in strides.filter(|it| it.count > 1) {
        match all.last_mut() {
            Some(last)
                if last.guard.or(next.guard).is_none() && last.bytes * last.count == next.bytes =>
            {
                last.count *= next.count
            }
            _ => all.push(next),
        }
    }
    all
}

impl Input for Unfolded {
    type Passed = Cursor;

    fn element(&self) -> Type {
        self.ty
    }

    fn contiguous(&self) -> Option<Axis> {
        [Axis::Columns, Axis::Rows].into_iter().find(|&axis| self.run(axis as usize) > 1)
    }

    fn pass(&self, pass: &mut Arguments) -> Cursor {
        let mut number = |value: i64| pass.number(self.index, [value as u64, 0]);
        Cursor {
            offset: number(self.offset),
            guards: self.guards.iter().map(|it| it.map(&mut number)).collect(),
            base: pass.pointer(self.address, self.ty),
            axes: [ROWS, COLUMNS, BATCH].map(|axis| self.pass_axis(pass, axis)),
            contiguous: self.contiguous(),
        }
    }
}

#[derive(Clone, Hash)]
struct PassedDigit {
    /// `None` for the highest digit, which takes what is left of the index.
    count: Option<Divisor>,
    /// `None` if the axis's [`Neighbours`] say it.
    bytes: Option<Value>,
    guard: Option<(usize, Value)>,
}

#[derive(Clone, Hash)]
struct PassedAxis {
    digits: Vec<PassedDigit>,
    neighbours: Neighbours,
    span: u32,
}

/// Some neighbouring elements along an axis. Their number is a power of two, and their first index is a
/// multiple of it.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: [Value; 3],
    pub axis: usize,
    pub count: u32,
}

impl Run {
    pub fn of_rows(row: Value, count: u32) -> Self {
        Self { first: [row, Type::I32.zero(), Type::I32.zero()], axis: ROWS, count }
    }
}

/// An [`Unfolded`] in a kernel, and a place in it.
#[derive(Clone, Hash)]
pub struct Cursor {
    base: Pointer,
    offset: Value,
    /// Each coordinate that needs checking, and its end.
    guards: Vec<[Value; 2]>,
    axes: [PassedAxis; 3],
    contiguous: Option<Axis>,
}

impl Cursor {
    /// The type in which to compute with its elements.
    pub fn ty(&self) -> Type {
        self.base.element().widened()
    }

    /// The elements, widened.
    pub fn get(&self, run: Run) -> Vec<Value> {
        self.load_run(run).elements().map(|it| it.to(self.ty())).collect()
    }

    pub fn load_run(&self, run: Run) -> Vector {
        self.beside(run).load_along(run.axis, run.first[run.axis], run.count)
    }

    pub fn set(&self, run: Run, values: &[Value]) {
        let each = self.together(run.axis, run.count);
        let places = self.beside(run).neighbours(run.axis, run.first[run.axis], run.count, each);
        for (place, values) in places.iter().zip(values.chunks(each as usize)) {
            let vector = Vector::of(values.iter().map(|it| it.to(self.base.element())));
            let store = || place.pointer().store_vector(&vector);
            place.is_inside().map_or_else(store, |is_inside| when(is_inside, store));
        }
    }

    /// Moves along the two axes other than the run's.
    fn beside(&self, run: Run) -> Self {
        let others = [BATCH, COLUMNS, ROWS].into_iter().filter(|&it| it != run.axis);
        others.fold(self.clone(), |place, axis| place.moved(axis, run.first[axis]))
    }

    fn moved(&self, axis: usize, index: Value) -> Self {
        let (mut place, mut rest) = (self.clone(), index.to(self.offset.ty()));
        for (at, digit) in self.axes[axis].digits.iter().enumerate() {
            let own;
            [rest, own] = digit.count.map_or([rest; 2], |count| count.divide(rest));
            place.step(axis, at, own);
        }
        place
    }

    fn step(&mut self, axis: usize, digit: usize, steps: Value) {
        let axis = &self.axes[axis];
        let Some(digit) = axis.digits.get(digit) else { return };
        self.offset = match (digit.bytes, axis.neighbours) {
            (Some(bytes), _) => self.offset + steps * bytes,
            (None, Neighbours::Adjacent) => self.offset + steps * self.base.element().bytes(),
            (None, _) => self.offset,
        };
        if let Some((coordinate, step)) = digit.guard {
            self.guards[coordinate][0] = self.guards[coordinate][0] + steps * step;
        }
    }

    /// The place of every `each`-th of `count` indices. Those that share their upper digits divide only once.
    fn neighbours(&self, axis: usize, first: Value, count: u32, each: u32) -> Vec<Self> {
        let span = self.axes[axis].span.min(count);
        let within = |head: Self| {
            (0..span).step_by(each as usize).map(move |steps| {
                let mut place = head.clone();
                place.step(axis, 0, head.offset.ty().value(steps));
                place
            })
        };
        (0..count)
            .step_by(span as usize)
            .flat_map(|at| within(self.moved(axis, first + at)))
            .collect()
    }

    /// How many of `count` elements go in one access.
    fn together(&self, axis: usize, count: u32) -> u32 {
        match self.axes[axis].neighbours {
            Neighbours::Adjacent => {
                self.axes[axis].span.min(count).min(WIDEST / self.base.element().bytes())
            }
            _ => 1,
        }
    }

    fn load_along(&self, axis: usize, first: Value, count: u32) -> Vector {
        let each = self.together(axis, count);
        let load = |place: &Self| {
            let (own, ty) = (place.pointer().address(), self.base.element());
            let address = place.is_inside().map_or(own, |it| it.select(own, zeros(ty).address()));
            Pointer::global(address, ty).load_vector(each)
        };
        Vector::joined(self.neighbours(axis, first, count, each).iter().map(load))
    }

    fn pointer(&self) -> Pointer {
        let offset = if self.offset.ty() == Type::I32 {
            self.offset.unsigned_to(Type::I64)
        } else {
            self.offset
        };
        Pointer::global(self.base.address() + offset, self.base.element())
    }

    fn is_inside(&self) -> Option<Condition> {
        self.guards.iter().map(|&[coordinate, end]| coordinate.is_within(end)).reduce(|a, b| a & b)
    }

    fn column(&self, parts: [Value; 2]) -> Value {
        parts[0].to(self.offset.ty()) + parts[1].to(self.offset.ty())
    }
}

impl Load for Cursor {
    fn in_batch(&self, batch: Value) -> Self {
        self.moved(BATCH, batch)
    }

    fn load(&self, row: Value, column: [Value; 2], count: u32) -> Vector {
        self.load_columns(row, column, count, 1).remove(0)
    }

    fn load_columns(
        &self,
        row: Value,
        column: [Value; 2],
        count: u32,
        columns: u32,
    ) -> Vec<Vector> {
        let column = self.column(column);
        if self.contiguous == Some(Axis::Columns) && count > 1 {
            return vec![self.moved(ROWS, row).load_along(COLUMNS, column, count)];
        }
        let places = self.neighbours(COLUMNS, column, columns, 1);
        places.iter().map(|it| it.load_along(ROWS, row, count)).collect()
    }
}
