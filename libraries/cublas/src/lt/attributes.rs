//! The storage of cuBLASLt's descriptors. A descriptor is a list of attributes, which a table describes.
//!
//! A program may keep a descriptor in memory of its own and copy it, so it is plain bytes: a mark of its kind,
//! and then each stored attribute in turn.

use std::{marker::PhantomData, ops::Range};

use crate::{Error, Out, Result, valid};

/// The most bytes that a descriptor uses.
const ROOM: usize = 184;
const MARK: usize = 4;

/// What the library allocates for a descriptor. It is as large as the largest of NVIDIA's structures.
type Allocation = [u64; 32];

pub struct Attribute {
    id: u32,
    bytes: usize,
    default: i64,
    /// The feature that another value would ask for, if Carmine lacks it. Such an attribute is not stored.
    lacking: Option<&'static str>,
}

pub const fn stored(id: u32, bytes: usize, default: i64) -> Attribute {
    Attribute { id, bytes, default, lacking: None }
}

/// An attribute that must stay zero.
pub const fn lacking(id: u32, bytes: usize, feature: &'static str) -> Attribute {
    Attribute { id, bytes, default: 0, lacking: Some(feature) }
}

pub trait Kind {
    const MARK: [u8; MARK];
    /// The size of NVIDIA's structure in the release in which it is smallest.
    const BYTES: usize;
    const ATTRIBUTES: &[Attribute];
}

/// A copy of a descriptor.
pub struct Descriptor<K> {
    bytes: [u8; ROOM],
    kind: PhantomData<K>,
}

impl<K: Kind> Descriptor<K> {
    pub fn new(values: &[(u32, i64)]) -> Self {
        let mut this = Self { bytes: [0; ROOM], kind: PhantomData };
        this.bytes[..MARK].copy_from_slice(&K::MARK);
        let defaults = K::ATTRIBUTES.iter().map(|it| (it.id, it.default));
        defaults.chain(values.iter().copied()).for_each(|(id, value)| this.set(id, value));
        this
    }

    /// An attribute, and its place if it is stored.
    fn find(id: u32) -> Result<(&'static Attribute, Range<usize>)> {
        let mut start = MARK;
        for attribute in K::ATTRIBUTES {
            let end = start + if attribute.lacking.is_some() { 0 } else { attribute.bytes };
            assert!(end <= K::BYTES);
            if attribute.id == id {
                return Ok((attribute, start..end));
            }
            start = end;
        }
        Err(Error::invalid(format_args!("the unknown attribute {id} of a descriptor")))
    }

    fn place(id: u32) -> Range<usize> {
        Self::find(id).ok().expect("the library names only attributes in the table").1
    }

    /// The value, with its sign extended.
    pub fn get(&self, id: u32) -> i64 {
        let bytes = &self.bytes[Self::place(id)];
        let sign = bytes.last().map_or(0, |&top| i64::from(top as i8) >> 8);
        bytes.iter().rfold(sign, |value, &byte| value << 8 | i64::from(byte))
    }

    /// The value of an attribute that is one of C's enumerations.
    pub fn code(&self, id: u32) -> u32 {
        self.get(id) as u32
    }

    /// The descriptor as one of NVIDIA's structures of 64 bytes.
    pub fn words(&self) -> [u64; 8] {
        std::array::from_fn(|index| u64::from_le_bytes(self.bytes.as_chunks().0[index]))
    }

    fn set(&mut self, id: u32, value: i64) {
        self.bytes[Self::place(id)]
            .iter_mut()
            .zip(value.to_le_bytes())
            .for_each(|(to, byte)| *to = byte);
    }
}

/// The address of a descriptor. Only an entry point can get one, and its caller promises that it is null or
/// points to NVIDIA's structure for that kind.
#[repr(transparent)]
pub struct Opaque<K>(*mut u8, PhantomData<K>);

impl<K> Clone for Opaque<K> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K> Copy for Opaque<K> {}

impl<K> std::fmt::Debug for Opaque<K> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl<K: Kind> Opaque<K> {
    pub fn create(descriptor: &Descriptor<K>) -> Result<Self> {
        let this = Self(Box::into_raw(Box::new(Allocation::default())).cast(), PhantomData);
        this.write(descriptor).map(|()| this)
    }

    /// Frees one that [`Self::create`] made. Null is allowed.
    pub fn destroy(self) -> Result {
        if !self.is_null() {
            self.read()?;
            // SAFETY: the caller of a `Destroy` function promises that it came from `create`.
            drop(unsafe { Box::from_raw(self.0.cast::<Allocation>()) });
        }
        Ok(())
    }

    /// Fills a structure of the program's, which has that size.
    pub fn initialise(self, size: usize, descriptor: &Descriptor<K>) -> Result {
        valid(size >= K::BYTES, "too little room for a descriptor")?;
        self.write(descriptor)
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn read(self) -> Result<Descriptor<K>> {
        valid(!self.is_null(), "a null descriptor")?;
        let mut bytes = [0; ROOM];
        // SAFETY: the pointer is not null, so it leads to NVIDIA's structure, which has at least that size.
        unsafe { self.0.copy_to(bytes[..K::BYTES].as_mut_ptr(), K::BYTES) };
        valid(
            bytes[..MARK] == K::MARK,
            "a descriptor that is not initialised, or is of another kind",
        )?;
        Ok(Descriptor { bytes, kind: PhantomData })
    }

    fn write(self, descriptor: &Descriptor<K>) -> Result {
        valid(!self.is_null(), "a null descriptor")?;
        // SAFETY: the pointer is not null, so it leads to NVIDIA's structure, which has at least that size.
        unsafe { self.0.copy_from(descriptor.bytes[..K::BYTES].as_ptr(), K::BYTES) };
        Ok(())
    }

    pub fn set_attribute(self, id: u32, value: &[u8]) -> Result {
        let (mut descriptor, (attribute, place)) = (self.read()?, Descriptor::<K>::find(id)?);
        valid(value.len() == attribute.bytes, "a value of the wrong size for an attribute")?;
        match attribute.lacking {
            Some(feature) if value.iter().any(|&byte| byte != 0) => {
                Err(Error::unsupported(format_args!("cuBLASLt with {feature}")))
            }
            Some(_) => Ok(()),
            None => {
                descriptor.bytes[place].copy_from_slice(value);
                self.write(&descriptor)
            }
        }
    }

    pub fn get_attribute(self, id: u32, buffer: Buffer) -> Result {
        let (descriptor, (attribute, _)) = (self.read()?, Descriptor::<K>::find(id)?);
        buffer.answer(&descriptor.get(id).to_le_bytes()[..attribute.bytes])
    }
}

/// Where the value of an attribute goes, and its size.
pub struct Buffer<'a>(pub c_api::OutArray<'a, u8, Error>, pub usize, pub Out<'a, usize>);

impl Buffer<'_> {
    /// A buffer of no size asks only for the size.
    pub fn answer(self, value: &[u8]) -> Result {
        let Self(buffer, room, written) = self;
        if room == 0 {
            return written.set(value.len());
        }
        valid(
            buffer.capacity() == value.len() || value.is_empty(),
            "a buffer of the wrong size for an attribute",
        )?;
        buffer.fill(value.iter().copied());
        written.set_optional(value.len());
        Ok(())
    }
}
