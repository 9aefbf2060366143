//! The bytes of a fatbin's entries, which may be compressed with LZ4 or zstd, and [`Ptx`], which turns
//! them into text on demand.

use std::borrow::Cow;

use ruzstd::decoding::FrameDecoder;
use serde::{Deserialize, Serialize};

use crate::Error;

/// The limit on a module's decompressed size. The largest known module has some tens of megabytes.
pub(crate) const MAX_SIZE: usize = 1 << 30;

/// What `ptx_parser` takes as the end of one translation unit and the start of the next.
pub const UNIT_SEPARATOR: &str = "\n\x0c\n";

/// Part of the private names in NVIDIA's library for launches from the device, which nvcc links into
/// all relocatable code. That library is not ours to translate, and is left out.
pub const DEVICE_RUNTIME: &str = "_cuda_device_runtime_cu_";

/// A module's PTX, as it was stored. Only relocatable device code has several translation units.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ptx<'a>(pub(crate) Vec<Payload<'a>>);

impl Ptx<'_> {
    /// A copy that outlives the image.
    pub fn into_owned(self) -> Ptx<'static> {
        let owned = |unit: Payload| Payload::new(unit.compression, unit.bytes.into_owned());
        Ptx(self.0.into_iter().map(owned).collect())
    }

    /// Each unit's bytes in the image, which may be compressed. They identify the text.
    pub fn stored(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().map(|unit| &*unit.bytes)
    }

    /// The bytes that the text has once it is decompressed, as the image states them.
    pub fn size(&self) -> usize {
        self.0.iter().fold(0, |sum, unit| unit.size().saturating_add(sum))
    }

    /// Decompresses the text. Only comments and file names can hold bytes that are not UTF-8.
    pub fn text(&self) -> Result<String, Error> {
        check_size(self.size())?;
        let mut text = String::new();
        for unit in &self.0 {
            let bytes = unit.decompress()?;
            if let [0xff, 0xfe, ..]
            | [0xfe, 0xff, ..]
            | [1..=255, 0, 1..=255, 0, ..]
            | [0, 1..=255, 0, 1..=255, ..] = *bytes
            {
                return Err(Error::invalid("its text is UTF-16; save it as UTF-8 or ASCII"));
            }
            if !could_be_text(&bytes) {
                return Err(Error::invalid("it is binary data, and not PTX, a fatbin or a cubin"));
            }
            let unit = String::from_utf8_lossy(&bytes);
            if self.0.len() == 1 || !unit.contains(DEVICE_RUNTIME) {
                text += if text.is_empty() { "" } else { UNIT_SEPARATOR };
                text += unit.trim_end_matches('\0');
            }
        }
        Ok(text)
    }
}

/// Whether the bytes start as text does. Comments may hold any bytes, so whatever opens as PTX does is
/// taken for text.
fn could_be_text(bytes: &[u8]) -> bool {
    let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let start = String::from_utf8_lossy(&bytes[..end.min(1024)]);
    let first_word = start.trim_start_matches('\u{feff}').trim_start();
    // The cut may have split the last character.
    let whole = if end > 1024 { start.strip_suffix('\u{fffd}').unwrap_or(&start) } else { &start };
    let is_binary = |it: char| it == '\u{fffd}' || it.is_control() && !it.is_whitespace();
    ["//", "/*", "#", ".version"].iter().any(|it| first_word.starts_with(it))
        || !whole.contains(is_binary)
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Payload<'a> {
    compression: Compression,
    #[serde(serialize_with = "serde_bytes::serialize", deserialize_with = "owned_bytes")]
    bytes: Cow<'a, [u8]>,
}

fn owned_bytes<'de, 'a, D: serde::Deserializer<'de>>(from: D) -> Result<Cow<'a, [u8]>, D::Error> {
    serde_bytes::deserialize(from).map(Cow::Owned)
}

/// `size` is that of the decompressed bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Compression {
    None,
    /// One raw block, with no frame around it.
    Lz4 {
        size: usize,
    },
    Zstd {
        size: usize,
    },
}

impl<'a> Payload<'a> {
    pub fn new(compression: Compression, bytes: impl Into<Cow<'a, [u8]>>) -> Self {
        Self { compression, bytes: bytes.into() }
    }

    fn size(&self) -> usize {
        match self.compression {
            Compression::None => self.bytes.len(),
            Compression::Lz4 { size } | Compression::Zstd { size } => size,
        }
    }

    pub fn decompress(&self) -> Result<Cow<'_, [u8]>, Error> {
        let (Compression::Lz4 { size } | Compression::Zstd { size }) = self.compression else {
            return Ok(Cow::Borrowed(&self.bytes));
        };
        check_size(size)?;
        let mut bytes = vec![0; size];
        let length = match self.compression {
            Compression::Lz4 { .. } => {
                lz4_flex::block::decompress_into(&self.bytes, &mut bytes).map_err(Error::invalid)?
            }
            _ => FrameDecoder::new().decode_all(&self.bytes, &mut bytes).map_err(Error::invalid)?,
        };
        if length != size {
            return Err(Error::invalid("it decompresses to less than its header says"));
        }
        Ok(Cow::Owned(bytes))
    }
}

fn check_size(size: usize) -> Result<(), Error> {
    if size > MAX_SIZE {
        return Err(Error::Invalid(format!(
            "its code has {size} bytes, and the limit is {MAX_SIZE}"
        )));
    }
    Ok(())
}
