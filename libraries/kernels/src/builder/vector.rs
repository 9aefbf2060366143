//! Several numbers that are packed in registers as they are in memory.

use super::{Condition, Type, Value, Var, text::list, var};

/// A short array of numbers, packed in 32-bit words. Loading and storing one moves only those words, so a
/// thread does not wait for a load until it takes an element out.
#[derive(Debug, Clone)]
pub struct Vector {
    pub(crate) element: Type,
    pub(crate) count: u32,
    pub(crate) words: Vec<Value>,
}

impl Vector {
    pub fn of(elements: impl IntoIterator<Item = Value>) -> Self {
        let elements = Vec::from_iter(elements);
        let element = elements[0].ty;
        assert!(elements.iter().all(|it| it.ty == element), "a vector has one type");
        let reals: Vec<_> = elements.iter().flat_map(|it| it.reals()).collect();
        let words = match element.real().bytes() {
            1 => reals.chunks(4).map(pack_bytes).collect(),
            2 => reals.chunks(2).map(pack_halves).collect(),
            4 => reals.iter().map(|it| Value::in_register(Type::I32, it.register())).collect(),
            _ => reals.iter().flat_map(|&it| split(it, Type::I32)).collect(),
        };
        Self { element, count: elements.len() as u32, words }
    }

    /// The elements of each vector in turn.
    pub fn joined(vectors: impl IntoIterator<Item = Self>) -> Self {
        let vectors = Vec::from_iter(vectors);
        if vectors.iter().any(|it| !(it.count * it.element.bytes()).is_multiple_of(4)) {
            return Self::of(vectors.iter().flat_map(Self::elements));
        }
        let words = vectors.iter().flat_map(|it| it.words.iter().copied()).collect();
        Self { element: vectors[0].element, count: vectors.iter().map(|it| it.count).sum(), words }
    }

    pub fn get(&self, index: u32) -> Value {
        match self.element.is_complex() {
            true => Value::complex(self.real(2 * index), self.real(2 * index + 1)),
            false => self.real(index),
        }
    }

    pub fn elements(&self) -> impl Iterator<Item = Value> {
        (0..self.count).map(|index| self.get(index))
    }

    /// `count` elements from the one at `start`.
    pub fn slice(&self, start: u32, count: u32) -> Self {
        let [from, to] = [start, start + count].map(|it| it * self.element.bytes());
        match from.is_multiple_of(4) && to.is_multiple_of(4) {
            true => Self {
                count,
                words: self.words[from as usize / 4..to as usize / 4].into(),
                ..*self
            },
            false => Self::of((start..start + count).map(|index| self.get(index))),
        }
    }

    /// These elements if the condition holds, and else zeros.
    pub fn or_zeros(&self, condition: Condition) -> Self {
        Self { words: self.words.iter().map(|&it| condition.select(it, 0)).collect(), ..*self }
    }

    /// These elements, with zeros in place of the first `count`.
    pub fn with_zeros_before(&self, count: Value) -> Self {
        let cleared = |(bit, &word): (i32, &Value)| {
            // As in PTX, a shift by 32 or more leaves nothing.
            word & (Type::I32.value(-1) << (count * (8 * self.element.bytes()) - bit).max(0))
        };
        Self { words: (0..).step_by(32).zip(&self.words).map(cleared).collect(), ..*self }
    }

    fn real(&self, index: u32) -> Value {
        let ty = self.element.real();
        let words = &self.words[(index * ty.bytes() / 4) as usize..];
        match ty.bytes() {
            1 => Value { ty, ..words[0] << (24 - index % 4 * 8) >> 24 },
            2 => split(words[0], ty)[index as usize % 2],
            4 => Value { ty, ..words[0] },
            _ => join(ty, [words[0], words[1]]),
        }
    }
}

/// A variable that holds a [`Vector`].
pub struct VectorVar {
    kind: Vector,
    words: Vec<Var>,
}

impl VectorVar {
    pub fn zeros(element: Type, count: u32) -> Self {
        let words =
            (0..(count * element.bytes()).div_ceil(4)).map(|_| var(Type::I32.zero())).collect();
        Self { kind: Vector { element, count, words: Vec::new() }, words }
    }

    pub fn get(&self) -> Vector {
        Vector { words: self.words.iter().map(|it| it.get()).collect(), ..self.kind }
    }

    pub fn set(&self, vector: &Vector) {
        assert_eq!((vector.element, vector.count), (self.kind.element, self.kind.count));
        self.words.iter().zip(&vector.words).for_each(|(to, &word)| to.set(word));
    }
}

fn pack_bytes(bytes: &[Value]) -> Value {
    let placed = (0..).step_by(8).zip(bytes).map(|(at, byte)| (byte.to(Type::I32) & 0xff) << at);
    placed.reduce(|word, byte| word | byte).expect("a chunk is not empty")
}

/// Packs one or two 16-bit numbers. A single one, at the end of a vector, fills both halves of the word.
fn pack_halves(halves: &[Value]) -> Value {
    join(Type::I32, [halves[0], halves[halves.len() - 1]])
}

fn join(ty: Type, halves: [Value; 2]) -> Value {
    let whole = Value::fresh(ty);
    emit!(
        "mov.{} {}, {{{}}}",
        ty.class().name(),
        whole.register(),
        list(halves.map(Value::register))
    );
    whole
}

fn split(whole: Value, ty: Type) -> [Value; 2] {
    let halves = [(); 2].map(|()| Value::fresh(ty));
    emit!(
        "mov.{} {{{}}}, {}",
        whole.ty.class().name(),
        list(halves.map(Value::register)),
        whole.register()
    );
    halves
}
