//! Decompresses a whole file that the `zstd` command wrote, such as Blender's `kernel.ptx.zst`.
//!
//! Unlike a fatbin's entry, such a file need not state its size, and may hold several frames.

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

use crate::{Error, payload::MAX_SIZE, truncated};

/// The least that one step of decoding produces, unless it ends a frame.
const STEP: usize = 1 << 20;

/// The decompressed contents of a file, or `None` if it is not compressed with zstd.
pub fn decompress_file(mut file: &[u8]) -> Result<Option<Vec<u8>>, Error> {
    // The second magic number is that of a skippable frame, with which `pzstd` starts a file.
    if !matches!(file, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]) {
        return Ok(None);
    }
    let mut contents = Vec::new();
    while !file.is_empty() {
        let mut decoder = FrameDecoder::new();
        match decoder.init(&mut file) {
            Ok(()) => read_frame(&mut decoder, &mut file, &mut contents)?,
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length,
                ..
            })) => file = file.get(length as usize..).ok_or_else(truncated)?,
            Err(_) => return Err(damaged()),
        }
    }
    Ok(Some(contents))
}

fn read_frame(
    decoder: &mut FrameDecoder,
    file: &mut &[u8],
    contents: &mut Vec<u8>,
) -> Result<(), Error> {
    let start = contents.len();
    // This is zero if the frame does not state its size.
    let stated = usize::try_from(decoder.content_size()).unwrap_or(usize::MAX);
    check_size(start.saturating_add(stated))?;
    // The decoder holds back a window of any size that the frame asks for, so the steps are counted.
    let mut decoded = start;
    while !decoder.is_finished() {
        check_size(decoded)?;
        let strategy = BlockDecodingStrategy::UptoBytes(STEP);
        decoder.decode_blocks(&mut *file, strategy).map_err(|_| damaged())?;
        decoded += STEP;
        let size = contents.len() + decoder.can_collect();
        check_size(size)?;
        contents.reserve_exact(size.next_power_of_two() - contents.len());
        decoder.collect_to_writer(&mut *contents).map_err(Error::invalid)?;
    }
    let checksum = decoder.get_checksum_from_data();
    if checksum.is_some() && checksum != decoder.get_calculated_checksum()
        || stated != 0 && stated != contents.len() - start
    {
        return Err(damaged());
    }
    Ok(())
}

fn check_size(size: usize) -> Result<(), Error> {
    if size > MAX_SIZE {
        let reason = format!("it decompresses to too many bytes, and the limit is {MAX_SIZE}");
        return Err(Error::Invalid(reason));
    }
    Ok(())
}

fn damaged() -> Error {
    Error::invalid("its zstd data is damaged or truncated")
}
