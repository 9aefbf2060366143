//! A dense matrix in device memory, or a batch of them. A vector is a matrix with one column.

use kernels::*;

use crate::product::{Axis, Input, Load};

/// Where the matrices of a batch are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Batch {
    /// Each is this many elements after the one before.
    Strided(i64),
    /// The address is that of an array of pointers to them.
    Pointers,
}

/// A view of memory, without sizes. Transposing it or taking a part of it moves no data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Matrix {
    pub(crate) address: u64,
    pub(crate) ty: Type,
    /// How many elements after the address the first one is.
    pub(crate) offset: i64,
    /// The distance in elements to the next row, and to the next column.
    pub(crate) steps: [i64; 2],
    pub(crate) batch: Batch,
    pub(crate) is_conjugated: bool,
}

impl Matrix {
    /// A matrix whose columns are contiguous, and start `leading` elements apart.
    pub fn new(address: u64, ty: Type, leading: i64) -> Self {
        Self {
            address,
            ty,
            offset: 0,
            steps: [1, leading],
            batch: Batch::Strided(0),
            is_conjugated: false,
        }
    }

    /// A vector as BLAS describes it. With a negative increment, the address is that of the last element.
    pub fn vector(address: u64, ty: Type, length: i64, increment: i64) -> Self {
        let offset = (1 - length.max(1)).wrapping_mul(increment.min(0));
        Self { offset, steps: [increment, 0], ..Self::new(address, ty, 0) }
    }

    pub fn batched(self, batch: Batch) -> Self {
        Self { batch, ..self }
    }

    pub fn ty(self) -> Type {
        self.ty
    }

    /// The address that the view was made from. Taking a part does not change it.
    pub fn address(self) -> u64 {
        self.address
    }

    pub fn t(self) -> Self {
        Self { steps: [self.steps[1], self.steps[0]], ..self }
    }

    pub fn conj(self) -> Self {
        Self { is_conjugated: !self.is_conjugated, ..self }
    }

    /// The part that starts at this element.
    pub fn from(self, row: i64, column: i64) -> Self {
        Self { offset: self.offset + row * self.steps[0] + column * self.steps[1], ..self }
    }

    /// A matrix of these sizes with its rows and its columns in reverse order.
    pub fn reversed(self, [rows, columns]: [i64; 2]) -> Self {
        Self { steps: self.steps.map(|it| -it), ..self.from(rows - 1, columns - 1) }
    }

    /// One of a strided batch.
    pub fn member(self, index: i64) -> Self {
        let Batch::Strided(stride) = self.batch else { panic!("the pointers are on the device") };
        Self { offset: self.offset + index * stride, ..self }
    }

    pub fn is_conjugated(self) -> bool {
        self.is_conjugated
    }

    pub fn has_contiguous_columns(self) -> bool {
        self.steps[0] == 1
    }

    /// Passes it with its strides as arguments, so that one kernel serves all layouts.
    pub fn pass_strided(self, pass: &mut Arguments) -> PassedMatrix {
        self.pass_as(pass, None)
    }

    /// Passes it with the fact that its columns are contiguous, if they are, for wide loads and stores.
    pub fn pass_by_columns(self, pass: &mut Arguments) -> PassedMatrix {
        self.pass_as(pass, self.has_contiguous_columns().then_some(Axis::Rows))
    }

    fn pass_as(self, pass: &mut Arguments, contiguous: Option<Axis>) -> PassedMatrix {
        let stride = if let Batch::Strided(stride) = self.batch { stride } else { 0 };
        PassedMatrix {
            base: pass.pointer(self.address, self.ty),
            offset: pass.long(self.offset),
            steps: [Axis::Rows, Axis::Columns].map(|axis| {
                (contiguous != Some(axis)).then(|| pass.long(self.steps[axis as usize]))
            }),
            stride: pass.long(stride),
            has_pointers: pass.flag(self.batch == Batch::Pointers),
            is_conjugated: self.ty.is_complex().then(|| pass.flag(self.is_conjugated)),
        }
    }
}

impl Input for Matrix {
    type Passed = PassedMatrix;

    fn element(&self) -> Type {
        self.ty
    }

    fn contiguous(&self) -> Option<Axis> {
        [Axis::Columns, Axis::Rows].into_iter().find(|&axis| self.steps[axis as usize] == 1)
    }

    fn pass(&self, pass: &mut Arguments) -> PassedMatrix {
        self.pass_as(pass, self.contiguous())
    }
}

/// A [`Matrix`] in a kernel. Call [`Load::in_batch`] or [`Self::alone`] before using it.
#[derive(Clone, Copy, Hash)]
pub struct PassedMatrix {
    base: Pointer,
    offset: Value,
    /// `None` for a step that is known to be 1.
    steps: [Option<Value>; 2],
    stride: Value,
    has_pointers: Condition,
    is_conjugated: Option<Condition>,
}

impl PassedMatrix {
    pub fn ty(&self) -> Type {
        self.base.element()
    }

    /// The matrix, if it is not one of a batch.
    pub fn alone(&self) -> Self {
        Self { base: self.base + self.offset, ..*self }
    }

    pub fn pointer(&self, row: impl Operand, column: impl Operand) -> Pointer {
        let along = |index: Value, step: Option<Value>| step.map_or(index, |step| index * step);
        self.base
            + along(Type::I64.value(row), self.steps[0])
            + along(Type::I64.value(column), self.steps[1])
    }

    /// An element, widened.
    pub fn get(&self, row: impl Operand, column: impl Operand) -> Value {
        self.finish(self.pointer(row, column).load().to(self.ty().widened()))
    }

    pub fn set(&self, row: impl Operand, column: impl Operand, value: impl Operand) {
        self.pointer(row, column).store(value);
    }

    /// `count` elements of a column, widened.
    pub fn get_run(&self, row: Value, column: impl Operand, count: u32) -> Vec<Value> {
        match self.steps[0] {
            None => {
                let run = self.pointer(row, column).load_vector(count);
                run.elements().map(|it| self.finish(it.to(self.ty().widened()))).collect()
            }
            Some(_) => (0..count).map(|index| self.get(row + index, column)).collect(),
        }
    }

    pub fn set_run(
        &self,
        row: Value,
        column: impl Operand,
        values: impl IntoIterator<Item = Value>,
    ) {
        let values = values.into_iter().map(|it| it.to(self.ty()));
        match self.steps[0] {
            None => self.pointer(row, column).store_vector(&Vector::of(values)),
            Some(_) => (0..).zip(values).for_each(|(index, it)| self.set(row + index, column, it)),
        }
    }
}

impl Load for PassedMatrix {
    fn in_batch(&self, batch: Value) -> Self {
        let strided = self.base + batch * self.stride;
        let address =
            self.has_pointers.then_or(|| self.base.cast(Type::I64).at(batch), strided.address());
        Self { base: Pointer::global(address, self.ty()) + self.offset, ..*self }
    }

    fn load(&self, row: Value, [own, common]: [Value; 2], count: u32) -> Vector {
        (self.pointer(row, own) + self.steps[1].map_or(common, |step| common * step))
            .load_vector(count)
    }

    fn finish(&self, value: Value) -> Value {
        self.is_conjugated.map_or(value, |it| it.select(value.conj(), value))
    }
}
