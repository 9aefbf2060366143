//! The modifiers that old versions of the ISA and the sm_1x targets leave unwritten. The parser adds
//! them, so that the compiler sees every instruction in its present spelling.

use super::table::Word;
use crate::tree::{Modifier, Modifier::*, Opcode, Type};

/// The settings of a unit that decide what the spelling of an instruction means.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Dialect {
    /// `(0, 0)` until `.version` has been read.
    pub version: (u32, u32),
    /// 13 for `sm_13`, and 0 until `.target` has been read.
    pub architecture: u32,
    /// Whether `.target` has the option `map_f64_to_f32`.
    pub maps_f64: bool,
}

impl Dialect {
    /// Whether the unit has a version, and it is older than this one.
    pub fn is_before(self, version: (u32, u32)) -> bool {
        self.version.0 > 0 && self.version < version
    }

    fn is_sm_1x(self) -> bool {
        (1..20).contains(&self.architecture)
    }

    /// The rounding, or `.approx`, that a float instruction has when it names neither.
    pub(super) fn default_precision(self, opcode: Opcode, words: &[Word]) -> Option<Modifier> {
        use Opcode::*;
        let is_precision =
            |it: &Word| matches!(it, Word::Modifier(Rn | Rz | Rm | Rp | Approx | Full));
        if words.iter().any(is_precision) {
            return None;
        }
        let ty = [Type::F32, Type::F64].into_iter().find(|&ty| words.contains(&Word::Type(ty)))?;
        match (opcode, ty) {
            // On sm_1x this truncates the product, but the manual makes it an `fma` on later GPUs.
            (Mad, Type::F32) if self.is_sm_1x() || self.is_before((3, 2)) => Some(Rn),
            _ if !self.is_before((1, 4)) => None,
            (Mad | Div | Rcp | Sqrt, Type::F64) => Some(Rn),
            (Div | Rcp | Sqrt | Sin | Cos | Lg2 | Ex2, Type::F32) | (Rsqrt, _) => Some(Approx),
            _ => None,
        }
    }

    /// Whether an instruction on these types flushes subnormals without `.ftz`, provided that it has
    /// a form with `.ftz`.
    pub(super) fn flushes(self, opcode: Opcode, types: &[Type]) -> bool {
        let keeps_subnormals = opcode == Opcode::Cvt
            && self.is_before((1, 5))
            && types.iter().any(|ty| ty.bits() == 64);
        self.is_sm_1x() && types.contains(&Type::F32) && !keeps_subnormals
    }
}
