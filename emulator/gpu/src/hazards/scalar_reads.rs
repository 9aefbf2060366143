//! RDNA4's hazard for scalar registers. Once a vector instruction has read a pair of them, a later write to
//! that pair is not interlocked, and its readers must wait with `s_wait_alu`.

use anyhow::{Result, ensure};

use super::waits_for;
use crate::{
    usage::{Span, Unit, Usage},
    wave::{TTMP, VCC},
};

/// The fields of `s_wait_alu`.
const SCALAR_WRITES: u16 = 1;
const VECTOR_WRITES_OF_VCC: u16 = 2;
const OTHER_VECTOR_WRITES: u16 = 7 << 9;

const VCC_BITS: u128 = 3 << VCC;

/// Each field has a bit for each scalar register.
#[derive(Clone, Default, PartialEq)]
pub(super) struct ScalarReads {
    read_by_vector: u128,
    written_by_scalar: u128,
    written_by_vector: u128,
}

/// The special registers, such as EXEC and M0, are always interlocked.
fn bits(spans: &[Span]) -> u128 {
    let registers = spans.iter().filter(|it| it.is_scalar()).flat_map(|it| it.registers());
    let ordinary = registers.map(|it| it - Span::SCALARS).filter(|&it| it < TTMP.into());
    ordinary.fold(0, |bits, it| bits | 1 << it)
}

impl ScalarReads {
    pub(super) fn issue(&mut self, usage: &Usage) -> Result<()> {
        if usage.unit == Unit::ScalarMemory || usage.is("buffer_") || usage.is("image_") {
            (self.written_by_scalar, self.written_by_vector) = (0, 0);
        }
        if waits_for(usage, SCALAR_WRITES) {
            self.written_by_scalar = 0;
        }
        if usage.unit != Unit::Scalar && !usage.is_vector() {
            return Ok(());
        }
        let (reads, writes) = (bits(&usage.reads), bits(&usage.writes));
        // A scalar instruction waits for the vector ALU by itself.
        for (field, registers) in
            [(VECTOR_WRITES_OF_VCC, VCC_BITS), (OTHER_VECTOR_WRITES, !VCC_BITS)]
        {
            if waits_for(usage, field) || !usage.is_vector() && reads & registers != 0 {
                self.written_by_vector &= !registers;
            }
        }
        let early = reads & (self.written_by_scalar | self.written_by_vector);
        ensure!(
            early == 0,
            "it reads s{} before an s_wait_alu covers its write",
            early.trailing_zeros()
        );

        if usage.is_vector() {
            let even = (reads | reads >> 1) & (u128::MAX / 3);
            self.read_by_vector |= even | even << 1;
        }
        let exposed = writes & self.read_by_vector;
        let (own, other) = match usage.is_vector() {
            true => (&mut self.written_by_vector, &mut self.written_by_scalar),
            false => (&mut self.written_by_scalar, &mut self.written_by_vector),
        };
        // In LLVM's rules for this hazard VCC is one register, so its last writer stands for both halves.
        let replaced = if exposed & VCC_BITS == 0 { exposed } else { exposed | *other & VCC_BITS };
        (*own, *other) = (*own | replaced, *other & !replaced);
        Ok(())
    }
}
