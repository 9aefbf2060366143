//! The two ends of a pass: how the elements of a line are loaded, and how they are stored.

use kernels::*;

use crate::tables::{Table, Tables};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Buffer {
    Input,
    Output,
    /// The work area, from this byte.
    Work(u64),
}

#[derive(Clone)]
pub struct Array {
    pub buffer: Buffer,
    pub ty: Type,
    /// The stride of the batch and of each axis, in elements.
    pub strides: Vec<i64>,
}

/// How the complex numbers of a line relate to what is in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Form {
    /// Each is an element. A real element has no imaginary part.
    Plain,
    /// Each is two real elements.
    Pairs,
    /// Memory has the first half of a spectrum, and the rest is its conjugate mirror image. Only for loads.
    Mirrored,
    /// Memory has the first half of a real line's spectrum, and the numbers are the spectrum of its pairs.
    Folded,
}

#[derive(Clone)]
pub struct End {
    pub array: Array,
    pub form: Form,
    /// The length of the real line, for [`Form::Mirrored`] and [`Form::Folded`].
    pub length: i64,
    /// Numbers from this index on are loaded as zeros, and are not stored.
    pub limit: Option<i64>,
    /// Whether to conjugate after a load or before a store, for a forward transform and for an inverse one.
    pub conjugates: [bool; 2],
    /// A factor for each number. It is applied on the transform's side of the conjugation.
    pub factors: Option<Table>,
}

/// What the program gives when it runs a plan.
pub struct Execution<'a> {
    /// The input, the output and the work area.
    pub addresses: [u64; 3],
    pub is_inverse: bool,
    pub tables: &'a Tables,
}

impl End {
    pub fn new(array: Array) -> Self {
        Self {
            array,
            form: Form::Plain,
            length: 0,
            limit: None,
            conjugates: [false; 2],
            factors: None,
        }
    }

    /// An end of a whole transform, rather than one between its passes.
    pub fn outer(array: Array, form: Form, length: i64) -> Self {
        Self { form, length, conjugates: [false, true], ..Self::new(array) }
    }

    pub fn pass(&self, axis: usize, execution: &Execution, pass: &mut Arguments) -> PassedEnd {
        let address = match self.array.buffer {
            Buffer::Input => execution.addresses[0],
            Buffer::Output => execution.addresses[1],
            Buffer::Work(offset) => execution.addresses[2] + offset,
        };
        let step = self.array.strides[axis];
        PassedEnd {
            base: pass.pointer(address, self.array.ty),
            step: (step != 1).then(|| pass.long(step)),
            form: self.form,
            length: pass.int(self.length as i32),
            limit: self.limit.map(|it| pass.int(it as i32)),
            conjugates: pass.flag(self.conjugates[usize::from(execution.is_inverse)]),
            factors: self.factors.as_ref().map(|it| execution.tables.pass(it, pass)),
        }
    }
}

/// An [`End`] in a kernel. Its methods take an index as two terms to be added. The second is the same for all
/// threads, so keeping the two apart makes the address cheaper to compute.
#[derive(Clone, Copy, Hash)]
pub struct PassedEnd {
    base: Pointer,
    /// The stride along the line, or `None` if that is 1.
    step: Option<Value>,
    pub form: Form,
    length: Value,
    limit: Option<Value>,
    conjugates: Condition,
    factors: Option<Pointer>,
}

impl PassedEnd {
    /// The line that starts this many elements further on.
    pub fn line(self, offset: Value) -> Self {
        Self { base: self.base + offset, ..self }
    }

    /// `folding` is the [`Table::Fold`], which only [`Form::Folded`] reads.
    pub fn load(&self, index: [Value; 2], folding: Pointer) -> Value {
        let (k, zero) = (index[0] + index[1], Type::I32.zero());
        let index = self.limit.map_or(index, |limit| [k.min(limit - 1), zero]);
        let (within, ty) = (index[0] + index[1], self.base.element().widened().complex());
        let at = |index| self.pointer(index).load().to(ty);
        // The first and the middle element of a real line's spectrum are real, whatever is stored.
        let of_half = |k: Value| {
            let value = at([k, zero]);
            (k.eq(0) | (k * 2).eq(self.length)).select(value.re(), value)
        };
        let value = match self.form {
            Form::Plain => at(index),
            Form::Pairs if self.step.is_none() => self
                .pointer(index.map(|it| it * 2))
                .load_vector(2)
                .elements()
                .reduce(Value::complex)
                .expect("there are two")
                .to(ty),
            Form::Pairs => {
                let part = |which| at([index[0] * 2, index[1] * 2 + which]).re();
                Value::complex(part(0), part(1))
            }
            Form::Mirrored => {
                let value = of_half(within.min(self.length - within));
                (within * 2).gt(self.length).select(value.conj(), value)
            }
            Form::Folded => {
                let [own, mirror] = [at(index), at([self.length / 2 - index[0], -index[1]]).conj()]
                    .map(|it| k.eq(0).select(it.re(), it));
                (folding + index[0]).at(index[1]).mul_add(own - mirror, own + mirror)
            }
        };
        let value = self.conjugates.select(value.conj(), value);
        let value = self.factors.map_or(value, |it| value * it.at(within));
        self.limit.map_or(value, |limit| k.lt(limit).select(value, 0))
    }

    pub fn store(&self, index: [Value; 2], value: Value) {
        let k = index[0] + index[1];
        when(self.limit.map_or(Condition::constant(true), |limit| k.lt(limit)), || {
            let value = self.factors.map_or(value, |it| value * it.at(k));
            let value = self.conjugates.select(value.conj(), value);
            let element = self.base.element();
            match self.form {
                Form::Pairs if self.step.is_none() => self
                    .pointer(index.map(|it| it * 2))
                    .store_vector(&Vector::of([value.re().to(element), value.im().to(element)])),
                Form::Pairs => {
                    self.pointer([index[0] * 2, index[1] * 2]).store(value.re());
                    self.pointer([index[0] * 2, index[1] * 2 + 1]).store(value.im());
                }
                _ => {
                    self.pointer(index).store(if element.is_complex() { value } else { value.re() })
                }
            }
        });
    }

    fn pointer(&self, index: [Value; 2]) -> Pointer {
        index.into_iter().fold(self.base, |sum, it| sum + self.step.map_or(it, |step| it * step))
    }
}
