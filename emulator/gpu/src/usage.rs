//! Which unit runs an instruction, and which registers it reads and writes. The checks for hazards and the
//! estimate of cycles both start from this, and it is taken from the instruction's text alone.

use std::ops::Range;

use crate::{
    instructions::matrix_cycles,
    operand::Place,
    statement::{Site, Statement},
    wave::{EXEC, VCC},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Unit {
    Scalar,
    Vector,
    Matrix,
    ScalarMemory,
    VectorMemory,
    Lds,
}

impl Unit {
    pub(crate) fn of(name: &str) -> Unit {
        match name.split('_').take(2).collect::<Vec<_>>()[..] {
            ["v", "wmma" | "mfma"] => Unit::Matrix,
            ["v", ..] => Unit::Vector,
            ["s", "load"] => Unit::ScalarMemory,
            ["s", ..] => Unit::Scalar,
            ["ds", ..] => Unit::Lds,
            _ => Unit::VectorMemory,
        }
    }
}

/// The registers of one operand. Vector registers are numbered from zero, and scalar ones from
/// [`Span::SCALARS`]. A constant has none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    first: u16,
    count: u16,
}

impl Span {
    pub(crate) const SCALARS: usize = 512;
    pub(crate) const END: usize = Span::SCALARS + 256;
    pub(crate) const VCC: Span = Span::scalar(VCC, 2);
    pub(crate) const EXEC: Span = Span::scalar(EXEC, 2);

    pub(crate) const fn scalar(first: u8, count: usize) -> Span {
        Span { first: Span::SCALARS as u16 + first as u16, count: count as u16 }
    }

    fn of(place: Place) -> Span {
        match place {
            Place::Vgprs { first, count } => Span { first: first as u16, count: count as u16 },
            Place::Sgprs { first, count } => Span::scalar(first, count),
            _ => Span::default(),
        }
    }

    pub(crate) fn registers(self) -> Range<usize> {
        self.first.into()..(self.first + self.count).into()
    }

    pub(crate) fn is_scalar(self) -> bool {
        usize::from(self.first) >= Span::SCALARS
    }

    pub(crate) fn overlaps(self, other: Span) -> bool {
        self.first.max(other.first) < (self.first + self.count).min(other.first + other.count)
    }
}

#[derive(Clone)]
pub(crate) struct Usage {
    /// Its RDNA3 mnemonic. For a dual-issue pair, that of the first.
    pub(crate) name: Box<str>,
    pub(crate) unit: Unit,
    pub(crate) writes: Vec<Span>,
    /// In the order of the operands. An accumulator that is not printed comes last.
    pub(crate) reads: Vec<Span>,
    pub(crate) immediate: u16,
    pub(crate) is_transcendental: bool,
    pub(crate) is_dpp: bool,
    /// Whether it shifts its result into a part of the destination.
    pub(crate) shifts_result: bool,
    /// How long a matrix instruction occupies its unit.
    pub(crate) matrix_cycles: u32,
}

const TRANSCENDENTALS: [&str; 7] = ["rcp", "rsq", "sqrt", "exp", "log", "sin", "cos"];
const WITHOUT_RESULT: [&str; 7] =
    ["s_cmp", "s_bitcmp", "s_setreg", "s_setpc", "s_cbranch", "s_wait", "v_nop"];
const WITH_CARRY: [&str; 6] =
    ["v_add_co", "v_sub_co", "v_subrev_co", "v_div_scale", "v_mad_u64", "v_mad_i64"];
const ACCUMULATING: [&str; 10] = [
    "fmac_",
    "_mac_",
    "acc_",
    "dot4c_",
    "dot8c_",
    "writelane",
    "s_addk",
    "s_mulk",
    "s_cmov",
    "s_bitset",
];

impl Usage {
    /// `printed` is the disassembler's text, and `common` is the same with RDNA3's names. `loads` says that
    /// it is a memory instruction with a result.
    pub(crate) fn new(printed: &str, common: &str, site: Site, loads: bool) -> Usage {
        let name = common.split(' ').next().unwrap_or_default();
        let stem = name.trim_start_matches("v_s_").trim_start_matches("v_").split('_').next();
        let selects_upper =
            common.split(' ').any(|it| it.starts_with("op_sel:") && it.ends_with("1]"));
        let selects_part = common.contains("dst_sel:") && !common.contains("dst_sel:DWORD");
        let mut usage = Usage {
            name: name.into(),
            unit: Unit::of(name),
            writes: Vec::new(),
            reads: Vec::new(),
            immediate: site.immediate,
            is_transcendental: stem.is_some_and(|it| TRANSCENDENTALS.contains(&it)),
            is_dpp: printed.split(' ').next().is_some_and(|it| it.ends_with("_dpp")),
            shifts_result: selects_part
                || selects_upper && !name.starts_with("v_pk") && !name.contains("_mix"),
            matrix_cycles: matrix_cycles(name, site.gpu.generation),
        };
        common.split(" :: ").for_each(|half| usage.add_operands(half, site, loads));
        usage
    }

    fn add_operands(&mut self, text: &str, site: Site, loads: bool) {
        let mut statement = Statement::new(site);
        let name = statement.begin(text);
        let starts = |prefixes: &[&str]| prefixes.iter().any(|it| name.starts_with(it));
        let results = match self.unit {
            Unit::ScalarMemory | Unit::VectorMemory | Unit::Lds => usize::from(loads),
            _ if starts(&WITHOUT_RESULT) => 0,
            _ if name.starts_with("v_cmpx") => usize::from(site.gpu.is_wave64()),
            _ => 1 + usize::from(starts(&WITH_CARRY)),
        };
        let mut operands: Vec<_> = statement.places().into_iter().map(Span::of).collect();
        let sources = operands.split_off(results.min(operands.len()));
        let accumulates = ACCUMULATING.iter().any(|it| name.contains(it));
        self.reads
            .extend(sources.into_iter().chain(operands.first().copied().filter(|_| accumulates)));
        self.reads.extend(
            starts(&["v_div_fmas", "v_dual_cndmask", "s_cbranch_vcc"])
                .then(|| Span::scalar(VCC, site.gpu.wave_size() as usize / 32)),
        );
        self.writes.extend(operands);
        self.writes.extend(starts(&["v_cmpx"]).then_some(Span::EXEC));
    }

    pub(crate) fn is(&self, prefix: &str) -> bool {
        self.name.starts_with(prefix)
    }

    /// Whether it runs on the vector ALU or the matrix cores.
    pub(crate) fn is_vector(&self) -> bool {
        matches!(self.unit, Unit::Vector | Unit::Matrix)
    }

    pub(crate) fn writes(&self, registers: Span) -> bool {
        self.writes.iter().any(|it| it.overlaps(registers))
    }

    /// A source operand, by its position.
    pub(crate) fn source(&self, index: usize) -> Span {
        self.reads.get(index).copied().unwrap_or_default()
    }
}
