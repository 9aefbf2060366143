//! The device's `printf`, and the message of a failed `assert`. The kernel copies the format and
//! its arguments into a ring buffer, and the driver formats them on the host.

use std::{ffi::c_long, mem::offset_of};

use abi::{
    Address,
    runtime::{Argument, Control, Mailbox, TO_STANDARD_ERROR},
};

use super::{DEVICE, SYSTEM, field};
use crate::{ir::*, lower::Unit};

const HEADER_BYTES: u32 = 4;

const ASSERTION: &[u8] =
    b"%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n\0";

/// Prints, given the generic addresses of a format and of its arguments. Returns the number of
/// arguments.
pub fn print<'a>(unit: &Unit, format: Expr<'a>, arguments: Expr<'a>, flags: u32) -> Expr<'a> {
    let inputs = [format, arguments, format.builder.i32(flags)];
    unit.call_helper(format.builder, "runtime.print", &inputs, |builder, inputs| {
        let count = builder.variable(builder.i32(u32::MAX));
        builder.when(inputs[0].ne(0), || builder.set(count, send(unit, builder, inputs)));
        vec![builder.get(count)]
    })[0]
}

/// Takes the condition's text, the file, the line and the function.
pub fn print_assertion<'a>(unit: &Unit, builder: &'a Builder, inputs: &[Expr<'a>]) {
    unit.call_helper(builder, "runtime.assertion", inputs, |builder, inputs| {
        let axes = [Axis::X, Axis::Y, Axis::Z];
        let place = axes.map(Query::Block).into_iter().chain(axes.map(Query::Thread));
        let mut arguments = inputs[1..].to_vec();
        arguments.extend(place.map(|query| builder.query(query)).chain([inputs[0]]));
        let text = ASSERTION.iter().map(|&byte| builder.constant(Type::I8, byte.into()));
        let format = on_stack(builder, &text.collect::<Vec<_>>());
        print(unit, format, on_stack(builder, &arguments), TO_STANDARD_ERROR);
        vec![]
    });
}

/// The generic address of the values, laid out as in a C structure.
fn on_stack<'a>(builder: &'a Builder, values: &[Expr<'a>]) -> Expr<'a> {
    let widths = values.iter().map(|value| u64::from(value.ty.bits() / 8));
    let size = widths.clone().max().unwrap_or(0) * values.len() as u64;
    let slot = builder.new_slot(Layout { size, alignment: 8 });
    let mut end = 0u64;
    for (&value, width) in values.iter().zip(widths) {
        end = end.next_multiple_of(width) + width;
        slot.offset((end - width) as i64).store(AccessKind::Plain, value);
    }
    slot.in_space(Space::Generic).address()
}

/// Measures the record, claims room for it, and writes it.
fn send<'a>(unit: &Unit, builder: &'a Builder, inputs: &[Expr<'a>]) -> Expr<'a> {
    let encode = |start, room| {
        let inputs = [inputs[0], inputs[1], start, room];
        unit.call_helper(builder, "runtime.encode", &inputs, |builder, inputs| {
            Encoder::new(builder, inputs).run()
        })
    };
    let mailbox = |offset| field(builder, Address::Mailbox, offset);
    let measured = encode(builder.i32(0), builder.i32(0));
    let size = (measured[0] + 3) & !3;

    let claimed = field(builder, Address::Control, offset_of!(Control, claimed));
    builder.repeat(|done| {
        // `consumed` is read first, so that it cannot be ahead of `claimed`.
        let acquire = AccessKind::Atomic(Ordering::Acquire, Scope::System);
        let consumed = mailbox(offset_of!(Mailbox, consumed)).load(acquire, Type::I32);
        let start = claimed.load(DEVICE, Type::I32);
        builder.when(capacity(builder).below(start - consumed + size), || {
            mailbox(offset_of!(Mailbox, overflowed)).store(SYSTEM, builder.i32(1));
            builder.leave(Terminator::Jump(done));
        });
        let seen = claimed.compare_exchange(Ordering::Relaxed, Scope::Device, start, start + size);
        builder.when(seen.eq(start), || {
            encode(start, size);
            let release = AccessKind::Atomic(Ordering::Release, Scope::System);
            ring(builder, start).store(release, size | inputs[2]);
            builder.leave(Terminator::Jump(done));
        });
    });
    measured[1]
}

fn capacity(builder: &Builder) -> Expr<'_> {
    let capacity = field(builder, Address::Mailbox, offset_of!(Mailbox, capacity));
    capacity.load(AccessKind::ReadOnly, Type::I32)
}

fn ring<'a>(builder: &'a Builder, position: Expr<'a>) -> Expr<'a> {
    let ring = field(builder, Address::Mailbox, size_of::<Mailbox>());
    ring.index((position & (capacity(builder) - 1)).low(64))
}

/// Writes a record's body, as far as there is room, and gives its size and number of arguments.
struct Encoder<'a> {
    builder: &'a Builder,
    format: Expr<'a>,
    start: Expr<'a>,
    room: Expr<'a>,
    next_argument: Register,
    size: Register,
    count: Register,
}

impl<'a> Encoder<'a> {
    fn new(builder: &'a Builder, inputs: &[Expr<'a>]) -> Self {
        let [next_argument, size, count] =
            [inputs[1], builder.i32(HEADER_BYTES), builder.i32(0)].map(|it| builder.variable(it));
        Self {
            builder,
            format: inputs[0],
            start: inputs[2],
            room: inputs[3],
            next_argument,
            size,
            count,
        }
    }

    fn run(self) -> Vec<Expr<'a>> {
        let builder = self.builder;
        self.put_text(self.format, builder.i32(u32::MAX));
        let cursor = builder.variable(self.format);
        builder.repeat(|end| {
            let character = self.take(cursor, Type::I8);
            builder.jump_if(character.eq(0), end);
            builder.when(is_any(character, b"%"), || self.conversion(cursor, end));
        });
        vec![builder.get(self.size), builder.get(self.count)]
    }

    /// Reads what follows a `%`, and copies the arguments that it takes.
    fn conversion(&self, cursor: Register, end_of_format: Block) {
        let builder = self.builder;
        // What the length modifiers add up to. A kernel's `long` is the host's, which has four bytes on Windows.
        let bytes = builder.variable(builder.i32(0));
        // Negative if there is none. It bounds a string, which then need not end in a zero.
        let precision = builder.variable(builder.i32(u32::MAX));
        builder.repeat(|done| {
            let character = self.take(cursor, Type::I8);
            builder.jump_if(character.eq(0), end_of_format);
            let after_point = !builder.get(precision).is_negative();
            let digit = (character - u32::from(b'0')).low(32);
            builder.when(digit.below(10) & after_point, || {
                builder.set(precision, builder.get(precision) * 10 + digit)
            });
            builder.when(is_any(character, b"."), || builder.set(precision, builder.i32(0)));
            for (letters, size) in [(&b"l"[..], size_of::<c_long>() as u32), (b"jztL", 8)] {
                builder.when(is_any(character, letters), || {
                    builder.set(bytes, builder.get(bytes) + size)
                });
            }

            let is_integer = is_any(character, b"diouxX");
            let long = builder.get(bytes).at_least(8);
            builder.when((is_integer & !long) | is_any(character, b"c*"), || {
                let value = self.argument(Type::I32);
                self.put_number(value.low(64));
                builder.when(after_point, || builder.set(precision, value));
            });
            builder.when((is_integer & long) | is_any(character, b"aAeEfFgGnps"), || {
                let value = self.argument(Type::I64);
                builder.when(is_any(character, b"s") & value.ne(0), || {
                    self.put(builder.constant(Type::I8, Argument::Text as u64));
                    self.put_text(value, builder.get(precision));
                    builder.leave(Terminator::Jump(done));
                });
                self.put_number(value);
            });
            builder.jump_if(!(digit.below(10) | is_any(character, b"-+ #.*hljztL")), done);
        });
    }

    /// Loads through a register that holds a generic address, and moves that on.
    fn take(&self, cursor: Register, ty: Type) -> Expr<'a> {
        let width = ty.bits() / 8;
        let address = (self.builder.get(cursor) + (width - 1)) & -i64::from(width);
        self.builder.set(cursor, address + width);
        address.pointer(Space::Generic).load(AccessKind::Plain, ty)
    }

    fn argument(&self, ty: Type) -> Expr<'a> {
        self.builder.set(self.count, self.builder.get(self.count) + 1);
        self.take(self.next_argument, ty)
    }

    fn put(&self, byte: Expr<'a>) {
        let size = self.builder.get(self.size);
        self.builder.when(size.below(self.room), || {
            ring(self.builder, self.start + size).store(AccessKind::Plain, byte);
        });
        self.builder.set(self.size, size + 1);
    }

    fn put_number(&self, number: Expr<'a>) {
        self.put(self.builder.constant(Type::I8, Argument::Number as u64));
        number.reinterpret(Type::I8.times(8)).elements().for_each(|byte| self.put(byte));
    }

    fn put_text(&self, address: Expr<'a>, limit: Expr<'a>) {
        let builder = self.builder;
        let cursor = builder.variable(address);
        builder.repeat(|done| {
            builder.jump_if((builder.get(cursor) - address).low(32).at_least(limit), done);
            let byte = self.take(cursor, Type::I8);
            builder.jump_if(byte.eq(0), done);
            self.put(byte);
        });
        self.put(builder.constant(Type::I8, 0));
    }
}

fn is_any<'a>(character: Expr<'a>, set: &[u8]) -> Expr<'a> {
    let none = character.builder.bool(false);
    set.iter().fold(none, |found, &member| found | character.eq(u32::from(member)))
}
