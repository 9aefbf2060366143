//! Turns a record of a kernel's `printf` into text.
//!
//! The C library formats each value, as it does for NVIDIA's driver. It never sees the kernel's
//! format: only one conversion at a time, rebuilt here from characters that we know.

use std::{
    ffi::{CStr, c_char, c_int, c_long},
    ptr,
};

use abi::runtime::Argument;

use crate::base::platform;

/// Bounds a field's width and precision, and with them the memory that a record can ask for.
const MAX_FIELD: c_int = 1 << 20;

#[derive(Clone, Copy)]
enum Value<'a> {
    Number(u64),
    Text(&'a CStr),
}

/// The arguments that are left in a record.
struct Values<'a>(&'a [u8]);

impl<'a> Values<'a> {
    fn text(&mut self) -> Option<&'a CStr> {
        let text = CStr::from_bytes_until_nul(self.0).ok()?;
        self.0 = &self.0[text.count_bytes() + 1..];
        Some(text)
    }

    fn next(&mut self) -> Option<Value<'a>> {
        if *self.0.split_off_first()? == Argument::Text as u8 {
            return self.text().map(Value::Text);
        }
        let bytes = self.0.split_off(..size_of::<u64>())?;
        Some(Value::Number(u64::from_le_bytes(bytes.try_into().ok()?)))
    }

    fn number(&mut self) -> Option<u64> {
        match self.next()? {
            Value::Number(number) => Some(number),
            Value::Text(_) => None,
        }
    }
}

/// What lies between a `%` and its conversion's letter.
#[derive(Default)]
struct Field {
    flags: Vec<u8>,
    width: c_int,
    precision: Option<c_int>,
    /// How many `h`s narrow an integer.
    halvings: u32,
    /// What the modifiers that widen it add up to. A `long` has four bytes on Windows.
    bytes: usize,
}

impl Field {
    /// Reads up to and including the letter, which it returns.
    fn read(&mut self, format: &mut &[u8], values: &mut Values) -> Option<u8> {
        loop {
            let at_start = self.width == 0 && self.precision.is_none();
            let number = self.precision.as_mut().unwrap_or(&mut self.width);
            match *format.split_off_first()? {
                flag @ (b'-' | b'+' | b' ' | b'#') => self.flags.push(flag),
                b'0' if at_start => self.flags.push(b'0'),
                digit @ b'0'..=b'9' => *number = bounded(*number * 10 + c_int::from(digit - b'0')),
                b'*' => *number = bounded(values.number()? as c_int),
                b'.' => self.precision = Some(0),
                b'h' => self.halvings += 1,
                b'l' => self.bytes += size_of::<c_long>(),
                b'j' | b'z' | b't' | b'L' => self.bytes += 8,
                letter => return Some(letter),
            }
        }
    }

    /// `None` for a conversion that C does not have.
    fn format(&self, letter: u8, values: &mut Values) -> Option<Vec<u8>> {
        let unused_bits = if self.bytes >= 8 { 0 } else { 64 - (32 >> self.halvings.min(2)) };
        let mut number = || values.number();
        // A negative precision counts as none.
        let (width, precision) = (self.width, self.precision.unwrap_or(-1));
        macro_rules! convert {
            ($conversion:expr, $value:expr) => {{
                let format = [b"%", &self.flags[..], b"*.*", $conversion, b"\0"].concat();
                let (format, value) = (format.as_ptr().cast(), $value);
                // SAFETY: each conversion below is given a value of its type.
                collect(|to, size| unsafe {
                    platform::snprintf(to, size, format, width, precision, value)
                })
            }};
        }
        Some(match letter {
            b'%' => vec![b'%'],
            b'd' | b'i' => convert!(b"lld", (number()? << unused_bits) as i64 >> unused_bits),
            b'o' | b'u' | b'x' | b'X' => {
                convert!(&[b'l', b'l', letter], number()? << unused_bits >> unused_bits)
            }
            b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' => {
                convert!(&[letter], f64::from_bits(number()?))
            }
            b'c' => convert!(b"c", number()? as c_int),
            b'p' => convert!(b"p", number()? as usize),
            b's' => match values.next()? {
                Value::Text(text) => convert!(b"s", text.as_ptr()),
                Value::Number(_) => convert!(b"s", c"(null)".as_ptr()),
            },
            b'n' => number().map(|_| Vec::new())?,
            _ => return None,
        })
    }
}

/// The text from a function that fills a buffer as `snprintf` does.
fn collect(print: impl Fn(*mut c_char, usize) -> c_int) -> Vec<u8> {
    let length = usize::try_from(print(ptr::null_mut(), 0)).unwrap_or(0);
    let mut text = vec![0u8; length + 1];
    print(text.as_mut_ptr().cast(), text.len());
    text.truncate(length);
    text
}

fn bounded(number: c_int) -> c_int {
    number.clamp(-MAX_FIELD, MAX_FIELD)
}

/// `record` is a format and its arguments. What is not a conversion is copied as it stands.
pub fn format(record: &[u8]) -> Vec<u8> {
    let mut values = Values(record);
    let mut rest = values.text().unwrap_or_default().to_bytes();
    let mut text = Vec::new();
    while let Some(start) = rest.iter().position(|&character| character == b'%') {
        text.extend(&rest[..start]);
        let (whole, mut field) = (&rest[start..], Field::default());
        rest = &whole[1..];
        let letter = field.read(&mut rest, &mut values);
        match letter.and_then(|letter| field.format(letter, &mut values)) {
            Some(formatted) => text.extend(formatted),
            None => text.extend(&whole[..whole.len() - rest.len()]),
        }
    }
    text.extend(rest);
    text
}
