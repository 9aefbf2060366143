//! Pointers into each kind of memory.

use std::ops::Add;

use super::{
    Condition, Operand, Type, Value, Vector, native,
    text::{self, list},
};

/// The words in the widest load or store.
const WIDEST: usize = 4;

/// A typed pointer. Adding an integer advances it by that many elements.
#[derive(Debug, Clone, Copy, Hash)]
pub struct Pointer {
    /// An `I32` for shared and local memory, and otherwise an `I64`.
    pub(crate) address: Value,
    pub(crate) element: Type,
    /// PTX's modifier, such as `.global`.
    space: &'static str,
}

/// `__shared__ element array[count]`, aligned to 16 bytes.
pub fn shared(element: Type, count: u32) -> Pointer {
    let name = text::unique_name("array");
    text::declare(format!(".shared .align 16 .b8 {name}[{}]", count * element.bytes()));
    let address = Value::fresh(Type::I32);
    emit!("mov.u32 {}, {name}", address.register());
    Pointer { address, element, space: ".shared" }
}

/// An array that all functions of a thread share. Those that give the same number get the same array.
pub fn per_thread(number: u32, element: Type, count: u32) -> Pointer {
    let address = native::thread_variable(number, count * element.bytes());
    Pointer { address, element, space: ".local" }
}

/// `__constant__ element name[count]`, which the host fills.
pub fn constants(name: &str, element: Type, count: u32) -> Pointer {
    text::declare(format!(".visible .const .align 16 .b8 {name}[{}]", count * element.bytes()));
    let address = Value::fresh(Type::I64);
    emit!("mov.u64 {}, {name}", address.register());
    Pointer { address, element, space: ".const" }
}

/// The start of 16 bytes in global memory that are zero. A load that is out of range can take this address instead.
/// It then needs no branch around it, and no `select` after it, which would wait for the result.
pub fn zeros(element: Type) -> Pointer {
    text::declare(".global .align 16 .b8 zeros[16]".into());
    let address = Value::fresh(Type::I64);
    emit!("mov.u64 {}, zeros", address.register());
    Pointer::global(address, element)
}

impl<T: Operand> Add<T> for Pointer {
    type Output = Self;

    fn add(self, elements: T) -> Self {
        let bytes = self.address.ty.value(elements) * self.element.bytes();
        Self { address: self.address + bytes, ..self }
    }
}

impl Pointer {
    /// A pointer into global memory, from an `I64`.
    pub fn global(address: Value, element: Type) -> Self {
        assert_eq!(address.ty, Type::I64);
        Self { address, element, space: ".global" }
    }

    /// A pointer of a program's own, which may be into any kind of memory.
    pub fn generic(address: Value, element: Type) -> Self {
        Self { space: "", ..Self::global(address, element) }
    }

    pub fn address(self) -> Value {
        self.address
    }

    pub fn element(self) -> Type {
        self.element
    }

    pub fn cast(self, element: Type) -> Self {
        Self { element, ..self }
    }

    pub fn is_null(self) -> Condition {
        self.address.eq(0)
    }

    /// `self[index]`
    pub fn at(self, index: impl Operand) -> Value {
        (self + index).load()
    }

    /// `self[index] = value`
    pub fn set(self, index: impl Operand, value: impl Operand) {
        (self + index).store(value);
    }

    /// `*self`
    pub fn load(self) -> Value {
        let value = Value::fresh(self.element);
        self.for_each_part(value, |kind, register, address| {
            emit!("ld{kind} {register}, {address}")
        });
        value
    }

    /// `*self = value`, which converts the value.
    pub fn store(self, value: impl Operand) {
        let value = self.element.value(value);
        self.for_each_part(value, |kind, register, address| {
            emit!("st{kind} {address}, {register}")
        });
    }

    /// `atomicAdd` of a float in global memory. The order of the additions differs from run to run.
    pub fn add_atomically(self, value: Value) {
        let [address, value] = [self.address, self.element.value(value)].map(Value::register);
        emit!("red.global.add.{} [{address}], {value}", self.element.name());
    }

    /// Loads `count` elements with the widest instructions. Global memory needs only the alignment of a
    /// real element, and shared memory that of the vector, up to 16 bytes.
    pub fn load_vector(self, count: u32) -> Vector {
        let Some(words) = self.whole_words(count) else {
            return Vector::of((0..count).map(|index| self.at(index)));
        };
        let words: Vec<_> = (0..words).map(|_| Value::fresh(Type::I32)).collect();
        self.for_each_piece(&words, |address, piece| match self.is_global() {
            true => native::load(address, self.element.real().bytes(), piece),
            false => {
                emit!("ld{}{}, [{}]", self.space, as_vector(piece).join(" "), address.register());
            }
        });
        Vector { element: self.element, count, words }
    }

    pub fn store_vector(self, vector: &Vector) {
        assert_eq!(vector.element, self.element);
        if self.whole_words(vector.count).is_none() {
            return (0..).zip(vector.elements()).for_each(|(index, it)| self.set(index, it));
        }
        self.for_each_piece(&vector.words, |address, piece| match self.is_global() {
            true => native::store(address, self.element.real().bytes(), piece),
            false => {
                let [kind, registers] = as_vector(piece);
                emit!("st{}{kind} [{}], {registers}", self.space, address.register());
            }
        });
    }

    fn is_global(self) -> bool {
        self.space == ".global"
    }

    fn whole_words(self, count: u32) -> Option<u32> {
        let bytes = count * self.element.bytes();
        bytes.is_multiple_of(4).then_some(bytes / 4)
    }

    fn for_each_piece(self, words: &[Value], access: impl Fn(Value, &[Value])) {
        for (offset, piece) in (0..).step_by(4 * WIDEST).zip(words.chunks(WIDEST)) {
            access(self.address + offset, piece);
        }
    }

    fn for_each_part(self, value: Value, access: impl Fn(&str, text::Register, &str)) {
        let Self { element, space, .. } = self;
        let real = element.real();
        let kind = format!("{space}.{}", if real == Type::I8 { "s8" } else { real.class().name() });
        for (offset, part) in (0..).step_by(real.bytes() as usize).zip(value.reals()) {
            access(&kind, part.register(), &format!("[{}+{offset}]", self.address.register()));
        }
    }
}

/// The modifiers and the operand with which `ld` and `st` move these words.
fn as_vector(words: &[Value]) -> [String; 2] {
    let registers = list(words.iter().map(|it| it.register()));
    match words.len() {
        1 => [".b32".into(), registers],
        count => [format!(".v{count}.b32"), format!("{{{registers}}}")],
    }
}
