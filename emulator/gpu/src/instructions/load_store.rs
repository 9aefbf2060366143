//! Vector loads and stores for global memory, scratch and LDS, and scalar loads.

use std::ptr;

use anyhow::{Result, ensure};

use super::{
    Action, Table, action,
    address::{Access, Address, Pointers, Space},
    staging::Staging,
    vector_action,
};
use crate::{
    POISON,
    caches::Location,
    operand::{Operand, Place},
    statement::Statement,
    value::{Type, join},
    waits::{Completion, Registers},
    wave::{Context, LANES, Mask, Vector, lanes},
};

/// The data that one lane loads or stores.
#[derive(Clone, Copy)]
enum Element {
    U8,
    I8,
    U16,
    I16,
    Words(usize),
}

/// The part of the register that the data comes from or goes to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Whole,
    Low,
    High,
}

use {Element::*, Part::*};

/// The name after `global_load_`, `flat_load_` or `scratch_load_`, then after `ds_load_`.
const LOADS: [(&str, &str, Element, Part); 14] = [
    ("u8", "u8", U8, Whole),
    ("i8", "i8", I8, Whole),
    ("u16", "u16", U16, Whole),
    ("i16", "i16", I16, Whole),
    ("b32", "b32", Words(1), Whole),
    ("b64", "b64", Words(2), Whole),
    ("b96", "b96", Words(3), Whole),
    ("b128", "b128", Words(4), Whole),
    ("d16_u8", "u8_d16", U8, Low),
    ("d16_i8", "i8_d16", I8, Low),
    ("d16_b16", "u16_d16", U16, Low),
    ("d16_hi_u8", "u8_d16_hi", U8, High),
    ("d16_hi_i8", "i8_d16_hi", I8, High),
    ("d16_hi_b16", "u16_d16_hi", U16, High),
];

const STORES: [(&str, &str, Element, Part); 8] = [
    ("b8", "b8", U8, Low),
    ("b16", "b16", U16, Low),
    ("b32", "b32", Words(1), Whole),
    ("b64", "b64", Words(2), Whole),
    ("b96", "b96", Words(3), Whole),
    ("b128", "b128", Words(4), Whole),
    ("d16_hi_b8", "b8_d16_hi", U8, High),
    ("d16_hi_b16", "b16_d16_hi", U16, High),
];

pub(super) fn define(table: &mut Table) {
    type Decoder = fn(Space, Shape, &mut Statement) -> Result<Action>;
    for (verb, rows, decode) in [("load", &LOADS[..], load as Decoder), ("store", &STORES, store)] {
        let mut add = |name, space, shape| table.add(name, move |rest| decode(space, shape, rest));
        for &(flat_name, lds_name, element, part) in rows {
            let shape = Shape { element, part, pair_unit: None };
            for (prefix, space) in Space::FLAT_FAMILY {
                add(format!("{prefix}_{verb}_{flat_name}"), space, shape);
            }
            add(format!("ds_{verb}_{lds_name}"), Space::Lds, shape);
        }
        for (words, size) in [(1, "b32"), (2, "b64")] {
            for (form, stride) in [("2addr", 1), ("2addr_stride64", 64)] {
                let pair_unit = Some(4 * words as i64 * stride);
                let shape = Shape { element: Words(words), part: Whole, pair_unit };
                add(format!("ds_{verb}_{form}_{size}"), Space::Lds, shape);
            }
        }
    }
    for words in [1, 2, 3, 4, 8, 16] {
        table.add(format!("s_load_b{}", 32 * words), move |rest| scalar_load(Words(words), rest));
    }
    for &(name, _, element, _) in &LOADS[..4] {
        table.add(format!("s_load_{name}"), move |rest| scalar_load(element, rest));
    }
}

#[derive(Clone, Copy)]
struct Shape {
    element: Element,
    part: Part,
    /// For the `2addr` forms of LDS instructions, the unit of their two offsets, in bytes.
    pair_unit: Option<i64>,
}

impl Shape {
    fn words(self) -> usize {
        if let Words(words) = self.element { words } else { 1 }
    }

    fn elements(self) -> usize {
        1 + usize::from(self.pair_unit.is_some())
    }

    fn access(self, writes: bool) -> Access {
        let bytes = match self.element {
            U8 | I8 => 1,
            U16 | I16 => 2,
            Words(words) => 4 * words as u64,
        };
        Access { bytes, writes }
    }

    fn shift(self) -> u32 {
        if self.part == High { 16 } else { 0 }
    }

    /// The address of each element.
    fn addresses(
        self,
        space: Space,
        vector: Place,
        statement: &mut Statement,
    ) -> Result<Vec<Address>> {
        let address = Address::decode(space, vector, statement)?;
        let Some(unit) = self.pair_unit else { return Ok(vec![address]) };
        let offsets = ["offset0", "offset1"].map(|name| statement.number(name).unwrap_or(0));
        Ok(offsets.map(|offset| address.with_offset(unit * offset)).into())
    }
}

/// The host address of each lane's data, which no other thread uses meanwhile.
type Hosts = [usize; LANES];

/// Calls `each` for every active lane. If all lanes are active, the loop has no test.
#[inline(always)]
fn for_lanes(exec: Mask, mut each: impl FnMut(usize)) {
    if exec == Mask::MAX {
        for lane in 0..LANES {
            each(lane);
        }
    } else {
        lanes(exec).for_each(each);
    }
}

/// # Safety
///
/// The pointer of each lane of `exec` is valid for a `T` at `offset`.
#[inline(always)]
unsafe fn gather<T: Copy>(from: &Hosts, offset: usize, exec: Mask, mut put: impl FnMut(usize, T)) {
    for_lanes(exec, |lane| {
        // SAFETY: the caller's promise.
        put(lane, unsafe {
            ptr::with_exposed_provenance::<T>(from[lane] + offset).read_unaligned()
        });
    });
}

/// # Safety
///
/// The pointer of each lane of `exec` is valid for writing a `T` at `offset`.
#[inline(always)]
unsafe fn scatter<T: Copy>(to: &Hosts, offset: usize, exec: Mask, get: impl Fn(usize) -> T) {
    for_lanes(exec, |lane| {
        // SAFETY: the caller's promise.
        unsafe {
            ptr::with_exposed_provenance_mut::<T>(to[lane] + offset).write_unaligned(get(lane))
        }
    });
}

fn load(space: Space, shape: Shape, statement: &mut Statement) -> Result<Action> {
    let count = shape.words() * shape.elements();
    let first = statement.place()?.vgprs(count)?;
    let vector = statement.used()?;
    let addresses = shape.addresses(space, vector, statement)?;
    let keeps_half = shape.part != Whole && !statement.site.gpu.loads_whole_registers();
    let loaded = match keeps_half {
        true => Registers::half(first, shape.part == High),
        false => Registers::vector(first, count),
    };
    statement.accesses(space.completion(statement), Some(loaded));
    let access = shape.access(false);
    let (bytes, level) = (access.bytes as usize, addresses[0].load_level);
    vector_action(
        #[inline(always)]
        move |context| {
            // The first element may overwrite the register that the second's address is in.
            let (mut first_element, mut second) = (Pointers::default(), None);
            addresses[0].resolve(context, access, &mut first_element)?;
            if let Some(address) = addresses.get(1) {
                address.resolve(context, access, second.insert(Pointers::default()))?;
            }
            for (index, pointers) in [&first_element].into_iter().chain(&second).enumerate() {
                let first = first + index * shape.words();
                let (mut staging, staged);
                let hosts = if pointers.global | pointers.outside == 0 {
                    &pointers.hosts
                } else {
                    staging = Staging::ZERO;
                    staging.load(context, pointers, bytes, level);
                    staged = staging.redirect(pointers, bytes);
                    &staged
                };
                // SAFETY: `resolve` has checked the pointers for this shape, and the buffer has room for it.
                unsafe { read(context, shape, keeps_half, hosts, first) };
            }
            Ok(())
        },
    )
}

/// # Safety
///
/// The pointer of each active lane is valid for an element of `shape`.
#[inline(always)]
unsafe fn read(context: &mut Context, shape: Shape, keeps_half: bool, from: &Hosts, first: usize) {
    let exec = context.wave.exec();
    let registers = &mut context.wave.vgprs[first..first + shape.words()];
    let (shift, bits) = (shape.shift(), if shape.part == Whole { u32::MAX } else { 0xffff });
    let kept = if keeps_half { !(bits << shift) } else { 0 };
    let narrow = |registers: &mut [Vector], lane: usize, value: i32| {
        let word = &mut registers[0][lane];
        *word = *word & kept | (value as u32 & bits) << shift;
    };
    // SAFETY: the caller's promise covers every word of the element.
    unsafe {
        match shape.element {
            U8 => gather(from, 0, exec, |lane, value: u8| narrow(registers, lane, value.into())),
            I8 => gather(from, 0, exec, |lane, value: i8| narrow(registers, lane, value.into())),
            U16 => gather(from, 0, exec, |lane, value: u16| narrow(registers, lane, value.into())),
            I16 => gather(from, 0, exec, |lane, value: i16| narrow(registers, lane, value.into())),
            Words(_) => {
                let (pairs, odd) = registers.as_chunks_mut();
                for (index, [low, high]) in pairs.iter_mut().enumerate() {
                    gather(from, 8 * index, exec, |lane, value: u64| {
                        (low[lane], high[lane]) = (value as u32, (value >> 32) as u32);
                    });
                }
                if let [last] = odd {
                    gather(from, 8 * pairs.len(), exec, |lane, value| last[lane] = value);
                }
            }
        }
    }
}

fn store(space: Space, shape: Shape, statement: &mut Statement) -> Result<Action> {
    let vector = (space != Space::Buffer).then(|| statement.used()).transpose()?;
    let mut sources = Vec::new();
    for _ in 0..shape.elements() {
        let place = statement.place()?;
        let operand = Operand { high: shape.part == High, ..Operand::plain(place) };
        statement.note(operand, if shape.part == Whole { Type::B32 } else { Type::B16 });
        sources.push(place.vgprs(shape.words())?);
    }
    // A buffer's data comes before its address.
    let vector = vector.map_or_else(|| statement.used(), Ok)?;
    let elements: Vec<_> =
        shape.addresses(space, vector, statement)?.into_iter().zip(sources).collect();
    space.note_store(statement);
    let access = shape.access(true);
    let (bytes, level) = (access.bytes as usize, elements[0].0.store_level);
    vector_action(
        #[inline(always)]
        move |context| {
            for (address, first) in &elements {
                let mut pointers = Pointers::default();
                address.resolve(context, access, &mut pointers)?;
                // SAFETY: `resolve` has checked the pointers for writing this shape, and the buffer has room for it.
                unsafe {
                    if pointers.global | pointers.outside == 0 {
                        write(context, shape, &pointers.hosts, *first);
                    } else {
                        let mut staging = Staging::ZERO;
                        write(context, shape, &staging.redirect(&pointers, bytes), *first);
                        staging.store(context, &pointers, bytes, level);
                    }
                }
            }
            Ok(())
        },
    )
}

/// # Safety
///
/// The pointer of each active lane is valid for writing an element of `shape`.
#[inline(always)]
unsafe fn write(context: &Context, shape: Shape, to: &Hosts, first: usize) {
    let exec = context.wave.exec();
    let registers = &context.wave.vgprs[first..first + shape.words()];
    let narrow = |lane: usize| registers[0][lane] >> shape.shift();
    // SAFETY: the caller's promise covers every word of the element.
    unsafe {
        match shape.element {
            U8 | I8 => scatter(to, 0, exec, |lane| narrow(lane) as u8),
            U16 | I16 => scatter(to, 0, exec, |lane| narrow(lane) as u16),
            Words(_) => {
                let (pairs, odd) = registers.as_chunks();
                for (index, [low, high]) in pairs.iter().enumerate() {
                    scatter(to, 8 * index, exec, |lane| join(low[lane], high[lane]));
                }
                if let [last] = odd {
                    scatter(to, 8 * pairs.len(), exec, |lane| last[lane]);
                }
            }
        }
    }
}

/// LLVM widens a scalar load as far as its alignment allows. So a load may run past the end of a
/// region, up to the next multiple of this many bytes. The extra bytes read as poison.
const SCALAR_OVERRUN: u64 = 64;

fn scalar_load(element: Element, statement: &mut Statement) -> Result<Action> {
    let shape = Shape { element, part: Whole, pair_unit: None };
    let (words, size) = (shape.words(), shape.access(false).bytes);
    let first = statement.place()?.sgpr()?;
    let base = statement.scalar(Type::U64)?;
    let (register, immediate) = match statement.used()? {
        Place::Literal(offset) | Place::Integer(offset) => (Place::Nothing, offset),
        register => (register, statement.number("offset").unwrap_or(0)),
    };
    let register = register.scalar(Type::B32)?;
    // A scalar load always goes through the scalar cache here, whatever these say.
    for policy in ["glc", "slc", "dlc"] {
        statement.flag(policy);
    }
    let loaded = Registers::scalar(first, words);
    statement.accesses(Completion::Unordered, Some(loaded));
    action(move |context| {
        let wave = &mut *context.wave;
        let offset = immediate + i64::from(wave.read(register) as u32);
        // Hardware ignores the low bits.
        let address = wave.read(base).wrapping_add_signed(offset) & !(size.min(4) - 1);
        let mut data = [POISON.to_le_bytes(); 16];
        let data = &mut data[..words];
        let (host, count) = context.global.find(address, 4 * words)?;
        let (at, end) = (Location { address, host: host.addr() }, address + count as u64);
        context.scalar_cache.load(at, &mut data.as_flattened_mut()[..count], context.global);
        ensure!(
            address + size <= end.next_multiple_of(SCALAR_OVERRUN),
            "it reads {size} bytes at address {address:#x}, past the allocation's end at {end:#x}"
        );
        for (register, bytes) in wave.sgprs[first.into()..].iter_mut().zip(data) {
            let word = u32::from_le_bytes(*bytes);
            *register = match element {
                U8 => word & 0xff,
                I8 => word as i8 as u32,
                U16 => word & 0xffff,
                I16 => word as i16 as u32,
                Words(_) => word,
            };
        }
        Ok(())
    })
}
