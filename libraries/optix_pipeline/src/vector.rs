//! Points, directions and affine transforms in a kernel.

use std::{
    array,
    ops::{Add, Mul, Sub},
};

use kernels::{Condition, Pointer, Type, Value, Var, var};

/// Three `F32`s. The operators work on each coordinate.
#[derive(Debug, Clone, Copy)]
pub struct Vec3(pub [Value; 3]);

impl Vec3 {
    /// The first three of some values.
    pub fn of(values: &[Value]) -> Self {
        Self(array::from_fn(|axis| values[axis]))
    }

    pub fn load(from: Pointer) -> Self {
        Self(array::from_fn(|axis| from.cast(Type::F32).at(axis)))
    }

    pub fn splat(value: Value) -> Self {
        Self([value; 3])
    }

    pub fn map(self, change: impl Fn(Value) -> Value) -> Self {
        Self(self.0.map(change))
    }

    pub fn zip(self, other: Self, combine: impl Fn(Value, Value) -> Value) -> Self {
        Self(array::from_fn(|axis| combine(self.0[axis], other.0[axis])))
    }

    pub fn largest(self) -> Value {
        self.0[0].max(self.0[1]).max(self.0[2])
    }

    pub fn smallest(self) -> Value {
        self.0[0].min(self.0[1]).min(self.0[2])
    }

    pub fn dot(self, other: Self) -> Value {
        (1..3).fold(self.0[0] * other.0[0], |sum, axis| self.0[axis].mul_add(other.0[axis], sum))
    }

    pub fn cross(self, other: Self) -> Self {
        Self(array::from_fn(|axis| {
            let (next, last) = ((axis + 1) % 3, (axis + 2) % 3);
            self.0[next] * other.0[last] - self.0[last] * other.0[next]
        }))
    }

    /// `self + direction * distance`
    pub fn along(self, direction: Self, distance: Value) -> Self {
        direction.zip(self, |direction, start| direction.mul_add(distance, start))
    }
}

/// A variable that holds a [`Vec3`].
#[derive(Clone, Copy)]
pub struct Vec3Var([Var; 3]);

impl Vec3Var {
    pub fn new(initial: Vec3) -> Self {
        Self(initial.0.map(var))
    }

    pub fn get(self) -> Vec3 {
        Vec3(self.0.map(Var::get))
    }

    pub fn set(self, to: Vec3) {
        self.0.into_iter().zip(to.0).for_each(|(variable, value)| variable.set(value));
    }
}

pub fn are_finite(values: &[Value]) -> Condition {
    values.iter().fold(Condition::constant(true), |all, it| all & it.abs().lt(f64::INFINITY))
}

impl Add for Vec3 {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, Value::add)
    }
}

impl Sub for Vec3 {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, Value::sub)
    }
}

impl Mul<Value> for Vec3 {
    type Output = Self;

    fn mul(self, factor: Value) -> Self {
        self.map(|it| it * factor)
    }
}

/// A matrix of three rows and four columns.
#[derive(Debug, Clone, Copy)]
pub struct Affine {
    pub rows: [Vec3; 3],
    pub translation: Vec3,
}

impl Affine {
    /// From twelve floats in rows.
    pub fn of(floats: &[Value]) -> Self {
        Self {
            rows: array::from_fn(|row| Vec3::of(&floats[4 * row..])),
            translation: Vec3(array::from_fn(|row| floats[4 * row + 3])),
        }
    }

    pub fn load(from: Pointer) -> Self {
        Self::of(&Vec::from_iter(from.cast(Type::F32).load_vector(12).elements()))
    }

    pub fn floats(self) -> Vec<Value> {
        let rows = self.rows.into_iter().zip(self.translation.0);
        rows.flat_map(|(row, last)| row.0.into_iter().chain([last])).collect()
    }

    pub fn direction(self, direction: Vec3) -> Vec3 {
        Vec3(self.rows.map(|row| row.dot(direction)))
    }

    pub fn point(self, point: Vec3) -> Vec3 {
        self.direction(point) + self.translation
    }

    /// The inverse is computed in doubles, whose range holds the determinant of any matrix of floats. For a singular
    /// matrix it is not finite.
    pub fn inverse(self) -> Self {
        let convert = |matrix: Self, ty| Self {
            rows: matrix.rows.map(|row| row.map(|it| it.to(ty))),
            translation: matrix.translation.map(|it| it.to(ty)),
        };
        let Self { rows: [a, b, c], translation } = convert(self, Type::F64);
        let columns = [b.cross(c), c.cross(a), a.cross(b)];
        let scale = Type::F64.value(1) / a.dot(columns[0]);
        let rows = array::from_fn(|row| Vec3(columns.map(|column| column.0[row] * scale)));
        let translation = Vec3(rows.map(|row| -row.dot(translation)));
        convert(Self { rows, translation }, Type::F32)
    }
}
