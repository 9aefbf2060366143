//! A view of memory with sizes and strides. Taking a part of it, or exchanging its dimensions, moves no data.

use std::array;

use kernels::*;

/// The most dimensions that a tensor has.
pub const RANK: usize = 8;

/// The dimensions from `rank` on have the size 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tensor {
    pub address: u64,
    pub ty: Type,
    pub rank: usize,
    pub sizes: [i64; RANK],
    /// In elements, and never negative.
    pub strides: [i64; RANK],
}

impl Tensor {
    pub fn new(ty: Type, sizes: &[i64], strides: &[i64]) -> Self {
        let padded = |all: &[i64]| array::from_fn(|at| all.get(at).copied().unwrap_or(1));
        Self { address: 0, ty, rank: sizes.len(), sizes: padded(sizes), strides: padded(strides) }
    }

    /// A tensor without gaps, whose dimensions lie in this order, from the contiguous one.
    pub fn packed(ty: Type, sizes: &[i64], order: impl IntoIterator<Item = usize>) -> Self {
        let mut tensor = Self::new(ty, sizes, &[]);
        order.into_iter().fold(1, |stride: i64, dimension| {
            tensor.strides[dimension] = stride;
            stride.saturating_mul(sizes[dimension])
        });
        tensor
    }

    /// A tensor without gaps whose last dimension is contiguous, as in C.
    pub fn dense(ty: Type, sizes: &[i64]) -> Self {
        Self::packed(ty, sizes, (0..sizes.len()).rev())
    }

    pub fn at(self, address: u64) -> Self {
        Self { address, ..self }
    }

    pub fn shape(&self) -> &[i64] {
        &self.sizes[..self.rank]
    }

    pub fn count(&self) -> i64 {
        self.sizes.iter().product()
    }

    /// From its first element to the end of its last.
    pub fn bytes(&self) -> u64 {
        let last: i64 = self.sizes.iter().zip(self.strides).map(|(size, it)| (size - 1) * it).sum();
        (last + 1) as u64 * u64::from(self.ty.bytes())
    }

    /// Its dimensions, from the one with the shortest stride.
    pub fn order(&self) -> Vec<usize> {
        let mut order = Vec::from_iter((0..self.rank).rev());
        order.sort_by_key(|&it| self.strides[it]);
        order
    }

    /// Repeats it along each dimension of size 1.
    pub fn broadcast(self, like: &Self) -> Self {
        let strides = array::from_fn(|at| if self.sizes[at] == 1 { 0 } else { self.strides[at] });
        Self { rank: like.rank, sizes: like.sizes, strides, ..self }
    }

    /// `count` of the indices along a dimension, `step` apart.
    pub fn slice(mut self, dimension: usize, first: i64, step: i64, count: i64) -> Self {
        let bytes = (first * self.strides[dimension]) as u64 * u64::from(self.ty.bytes());
        // While a graph is planned, the address is the tensor's id, which may be any 64-bit number.
        self.address = self.address.wrapping_add(bytes);
        self.strides[dimension] *= step;
        self.sizes[dimension] = count;
        self
    }

    /// A tensor whose dimensions are these of its own.
    pub fn permuted(self, order: &[usize]) -> Self {
        let [sizes, strides] =
            [self.sizes, self.strides].map(|all| Vec::from_iter(order.iter().map(|&it| all[it])));
        Self::new(self.ty, &sizes, &strides).at(self.address)
    }

    /// Splits a dimension in two. The outer one has the size `parts`.
    pub fn split(self, dimension: usize, parts: i64) -> Self {
        let mut split = self.permuted(&Vec::from_iter((0..=dimension).chain(dimension..self.rank)));
        split.sizes[dimension + 1] /= parts;
        split.slice(dimension, 0, split.sizes[dimension + 1], parts)
    }

    pub fn pass(&self, pass: &mut Arguments) -> PassedTensor {
        let ty = if self.count() < 1 << 31 { Type::I32 } else { Type::I64 };
        PassedTensor {
            base: pass.pointer(self.address, self.ty),
            sizes: self.shape().iter().map(|&it| pass.long(it)).collect(),
            strides: self.strides[..self.rank].iter().map(|&it| pass.long(it)).collect(),
            order: self
                .order()
                .into_iter()
                .map(|it| (it, Divisor::new(pass, ty, self.sizes[it])))
                .collect(),
        }
    }
}

/// A [`Tensor`] in a kernel that computes its own coordinates, which are `I64`s.
#[derive(Clone, Hash)]
pub struct PassedTensor {
    base: Pointer,
    pub sizes: Vec<Value>,
    strides: Vec<Value>,
    order: Vec<(usize, Divisor)>,
}

impl PassedTensor {
    /// The type in which to compute with its elements.
    pub fn ty(&self) -> Type {
        self.base.element().widened()
    }

    /// The coordinates of the element with this index, if the elements are counted in the order of memory.
    pub fn coordinates(&self, mut index: Value) -> Vec<Value> {
        let mut coordinates = self.sizes.clone();
        for &(dimension, size) in &self.order {
            let [rest, own] = size.divide(index);
            (index, coordinates[dimension]) = (rest, own.to(Type::I64));
        }
        coordinates
    }

    pub fn pointer(&self, coordinates: &[Value]) -> Pointer {
        coordinates.iter().zip(&self.strides).fold(self.base, |at, (&it, &stride)| at + it * stride)
    }

    pub fn get(&self, coordinates: &[Value]) -> Value {
        self.pointer(coordinates).load().to(self.ty())
    }
}

/// The factors in `result = alpha * value + beta * result`. The result is not read if `beta` is zero.
#[derive(Debug, Clone, Copy)]
pub struct Blend {
    pub alpha: f64,
    pub beta: f64,
}

impl Blend {
    /// For results of this type.
    pub fn pass(self, pass: &mut Arguments, ty: Type) -> PassedBlend {
        PassedBlend([self.alpha, self.beta].map(|it| pass.float(ty.widened(), it)))
    }
}

#[derive(Clone, Copy, Hash)]
pub struct PassedBlend([Value; 2]);

impl PassedBlend {
    pub fn store(self, result: Pointer, value: Value) {
        let [alpha, beta] = self.0;
        let value = alpha * value;
        result
            .store(beta.ne(0).then_or(|| beta.mul_add(result.load().to(beta.ty()), value), value));
    }
}
