//! Sub-dword addressing (SDWA), with which an operand or a result before RDNA3 can be one byte or
//! half of a register. The same code clears the upper half of a 16-bit result on the GPUs that do
//! so.

use crate::{
    gpu::Generation,
    statement::Statement,
    value::{Type, field, ones, signed},
};

/// Each name, with its first bit and its width.
const PARTS: [(&str, u32, u32); 7] = [
    ("BYTE_0", 0, 8),
    ("BYTE_1", 8, 8),
    ("BYTE_2", 16, 8),
    ("BYTE_3", 24, 8),
    ("WORD_0", 0, 16),
    ("WORD_1", 16, 16),
    ("DWORD", 0, 32),
];

/// The 16-bit instructions of Vega and CDNA that leave the rest of their register alone.
const PRESERVING: [&str; 9] = [
    "v_mad",
    "v_mac",
    "v_fma",
    "v_div_fixup",
    "v_min3",
    "v_max3",
    "v_med3",
    "v_add_nc_i16",
    "v_sub_nc_i16",
];

#[derive(Clone, Copy)]
pub(super) struct Selection {
    first: u32,
    bits: u32,
    extends_sign: bool,
    /// A result leaves the other bits as they are.
    preserves: bool,
}

impl Selection {
    fn take(name: &str, statement: &mut Statement) -> Option<Selection> {
        let part = statement.take(|word| {
            let given = word.strip_prefix(name)?.strip_prefix("_sel:")?;
            PARTS.into_iter().find(|part| part.0 == given)
        });
        part.map(|(_, first, bits)| Selection {
            first,
            bits,
            extends_sign: false,
            preserves: false,
        })
    }

    pub(super) fn of_source(
        index: usize,
        extends_sign: bool,
        statement: &mut Statement,
    ) -> Option<Selection> {
        Self::take(&format!("src{index}"), statement).map(|it| Selection { extends_sign, ..it })
    }

    pub(super) fn of_result(
        name: &str,
        of: Option<Type>,
        statement: &mut Statement,
    ) -> Option<Selection> {
        let [_, extends_sign, preserves] = ["PAD", "SEXT", "PRESERVE"]
            .map(|how| statement.flag(&format!("dst_unused:UNUSED_{how}")));
        let given =
            Self::take("dst", statement).map(|it| Selection { extends_sign, preserves, ..it });
        let clears = match statement.site.gpu.generation {
            Generation::Gcn3 => true,
            Generation::Gcn5 | Generation::Cdna3 => {
                name.contains("legacy") || !PRESERVING.iter().any(|it| name.starts_with(it))
            }
            _ => false,
        };
        let whole = Selection { first: 0, bits: 32, extends_sign: false, preserves: false };
        given.or((clears && of?.bits() == 16).then_some(whole))
    }

    #[inline(always)]
    fn extend(self, part: u32) -> u32 {
        if self.extends_sign {
            signed(part.into(), self.bits) as u32
        } else {
            field(part, 0, self.bits)
        }
    }

    #[inline(always)]
    pub(super) fn read(self, word: u32) -> u32 {
        self.extend(word >> self.first)
    }

    #[inline(always)]
    pub(super) fn write(self, old: u32, result: u32) -> u32 {
        let kept = if self.preserves { old & !(ones(self.bits) << self.first) as u32 } else { 0 };
        kept | self.extend(result) << self.first
    }
}
