//! Parses the fatbin container, and chooses which of its entries to translate.
//!
//! A container is a header followed by entries. Each entry holds the same translation unit as PTX,
//! machine code or link-time IR for one architecture, and may be compressed.

use std::{cmp::Reverse, fmt};

use crate::{
    CONTAINER_MAGIC, Error, cubin, field,
    payload::{Compression, Payload},
    truncated,
};

pub(crate) const HEADER_SIZE: usize = 16;
const ENTRY_HEADER_SIZE: usize = 64;

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;
/// Targets such as `sm_90a` and `sm_100f`, which may use what only that hardware has.
const FLAGS_SPECIFIC_TARGET: u64 = 0x10_0000 | 0x20_0000;

#[derive(Debug, Clone)]
pub(crate) struct Container<'a> {
    pub entries: Vec<Entry<'a>>,
}

#[derive(Debug, Clone)]
pub(crate) struct Entry<'a> {
    pub kind: Kind,
    /// 86 for `sm_86`. Unknown outside a fatbin.
    pub architecture: Option<u32>,
    specific_target: bool,
    payload: Payload<'a>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Ptx,
    Cubin,
    LinkTimeIr,
    Unknown,
}

impl<'a> Container<'a> {
    /// PTX text or a cubin that came without a container.
    pub fn bare(kind: Kind, bytes: &'a [u8]) -> Self {
        let payload = Payload::new(Compression::None, bytes);
        let architecture = (kind == Kind::Cubin).then(|| cubin::architecture(bytes)).flatten();
        Self { entries: vec![Entry { kind, architecture, specific_target: false, payload }] }
    }

    /// The size of a whole container, from its header.
    pub fn size(header: &[u8]) -> Result<usize, Error> {
        Ok(Self::entries_range(header)?.end)
    }

    fn entries_range(header: &[u8]) -> Result<std::ops::Range<usize>, Error> {
        if field(header, 0)? != CONTAINER_MAGIC {
            return Err(Error::invalid("a fatbin does not start with its magic number"));
        }
        let start = usize::from(u16::from_le_bytes(field(header, 6)?));
        if start < HEADER_SIZE {
            return Err(Error::invalid("a fatbin's header is too short"));
        }
        let end = start.checked_add(usize::from_le_bytes(field(header, 8)?));
        Ok(start..end.filter(|&end| isize::try_from(end).is_ok()).ok_or_else(truncated)?)
    }

    /// The container at the start of `bytes`, and its size.
    pub fn parse(bytes: &'a [u8]) -> Result<(Self, usize), Error> {
        let range = Self::entries_range(bytes)?;
        let mut rest = bytes.get(range.clone()).ok_or_else(truncated)?;
        let mut entries = Vec::new();
        while !rest.is_empty() {
            entries.push(Entry::take(&mut rest)?);
        }
        Ok((Self { entries }, range.end))
    }

    /// Returns the best PTX entry. If there is none, returns the PTX that the best cubin carries, as
    /// one text for each unit that was linked into it. The result is empty if there is no PTX at all.
    pub fn select(&self, compute_capability: u32) -> Result<Vec<Payload<'a>>, Error> {
        let mut entries: Vec<_> = self.entries.iter().collect();
        entries.sort_by_key(|entry| entry.rank(compute_capability));
        for entry in entries {
            let found = match entry.kind {
                Kind::Ptx => vec![entry.payload.clone()],
                Kind::Cubin => cubin::embedded_ptx(&entry.payload.decompress()?)?,
                Kind::LinkTimeIr | Kind::Unknown => break,
            };
            if !found.is_empty() {
                return Ok(found);
            }
        }
        Ok(Vec::new())
    }
}

impl<'a> Entry<'a> {
    /// Splits the first entry off `rest`.
    fn take(rest: &mut &'a [u8]) -> Result<Self, Error> {
        let header_size = u32::from_le_bytes(field(rest, 4)?) as usize;
        if header_size < ENTRY_HEADER_SIZE {
            return Err(Error::invalid("a fatbin entry's header is too short"));
        }
        let header = rest.split_off(..header_size).ok_or_else(truncated)?;
        let padded = rest.split_off(..usize::from_le_bytes(field(header, 8)?));
        let padded = padded.ok_or_else(truncated)?;

        let kind = match u16::from_le_bytes(field(header, 0)?) {
            1 => Kind::Ptx,
            2 => Kind::Cubin,
            8 => Kind::LinkTimeIr,
            _ => Kind::Unknown,
        };
        let flags = u64::from_le_bytes(field(header, 40)?);
        let size = usize::from_le_bytes(field(header, 56)?);
        let compression = if flags & FLAG_ZSTD != 0 {
            Compression::Zstd { size }
        } else if flags & FLAG_LZ4 != 0 {
            Compression::Lz4 { size }
        } else {
            Compression::None
        };
        let stored = match (kind, compression) {
            (Kind::Ptx | Kind::Cubin, Compression::Lz4 { .. } | Compression::Zstd { .. }) => {
                let compressed_size = u32::from_le_bytes(field(header, 16)?) as usize;
                padded.get(..compressed_size).ok_or_else(truncated)?
            }
            _ => padded,
        };
        Ok(Self {
            kind,
            architecture: Some(u32::from_le_bytes(field(header, 28)?)),
            specific_target: flags & FLAGS_SPECIFIC_TARGET != 0,
            payload: Payload::new(compression, stored),
        })
    }

    /// A sort key that puts the preferred entry first. That is the newest architecture which the
    /// device supports, or else the oldest one that is too new: some libraries carry PTX only for the
    /// newest architecture.
    fn rank(&self, compute_capability: u32) -> impl Ord {
        let architecture = self.architecture.unwrap_or(0);
        let too_new_by = architecture.saturating_sub(compute_capability);
        (self.kind, too_new_by, Reverse(architecture), self.specific_target)
    }
}

impl fmt::Display for Entry<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self.kind {
            Kind::Ptx => "PTX",
            Kind::Cubin => "machine code",
            Kind::LinkTimeIr => "link-time IR",
            Kind::Unknown => "code of an unknown kind",
        })?;
        match self.architecture {
            Some(architecture) => write!(formatter, " for sm_{architecture}"),
            None => Ok(()),
        }
    }
}
