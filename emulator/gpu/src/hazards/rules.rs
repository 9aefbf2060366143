//! The pairs of instructions that must be some distance apart. They are those of "Manually Inserted Wait
//! States" in AMD's manuals, with the distances that LLVM's hazard recogniser keeps.

use crate::{
    gpu::Generation::{self, *},
    usage::{Span, Unit, Usage},
    wave::M0,
};

pub(super) struct Rule {
    pub(super) generations: &'static [Generation],
    /// The distance that the second instruction must keep from the first. It is zero if the rule is not
    /// about them.
    pub(super) distance: fn(&Usage, &Usage) -> u32,
}

const WAVE64: &[Generation] = &[Gcn3, Gcn5, Cdna3];

fn when(applies: bool, distance: u32) -> u32 {
    if applies { distance } else { 0 }
}

/// Whether `first` is a vector instruction that writes one of these registers.
fn feeds<'a>(first: &Usage, sources: impl IntoIterator<Item = &'a Span>) -> bool {
    first.is_vector() && sources.into_iter().any(|&it| first.writes(it))
}

fn scalars(usage: &Usage) -> impl Iterator<Item = &Span> {
    usage.reads.iter().filter(|it| it.is_scalar())
}

fn vectors(usage: &Usage) -> impl Iterator<Item = &Span> {
    usage.reads.iter().filter(|it| !it.is_scalar())
}

fn touches(first: &Usage, second: &Usage) -> bool {
    feeds(first, second.reads.iter().chain(&second.writes))
}

fn picks_lane(usage: &Usage) -> bool {
    usage.is("v_readlane") || usage.is("v_writelane")
}

/// The scalar operands, apart from a carry or a mask.
fn constants(usage: &Usage) -> impl Iterator<Item = &Span> {
    let takes_mask = usage.is("v_cndmask") || usage.name.contains("_co_ci_");
    usage.reads.iter().take(if takes_mask { 2 } else { 3 }).filter(|it| it.is_scalar())
}

/// The data of a store of more than 64 bits, which the GPU reads a cycle late.
fn wide_data(usage: &Usage) -> Option<Span> {
    let is_late = !usage.is("buffer_") || !usage.source(3).is_scalar();
    let data = usage.source(usize::from(!usage.is("buffer_")));
    let stores = usage.name.contains("_store_") || usage.name.contains("_atomic_");
    let applies = usage.unit == Unit::VectorMemory && !usage.is("image_") && stores && is_late;
    Some(data).filter(|it| applies && it.registers().len() > 2)
}

fn overwrites_data(first: &Usage, second: &Usage) -> bool {
    second.is_vector() && wide_data(first).is_some_and(|data| second.writes(data))
}

/// The matrix cores work in passes of four cycles.
pub(super) fn passes(matrix: &Usage) -> u32 {
    matrix.matrix_cycles / 4
}

/// Returns 1 if the factors are narrower than `f32`, because such an MFMA needs one more wait state.
fn is_narrow(matrix: &Usage) -> u32 {
    u32::from(!matrix.name.ends_with("_f32") && !matrix.name.ends_with("_f64"))
}

/// The distance from an MFMA of doubles to a memory instruction that reads its result.
const STORED_DOUBLES: u32 = 18;

fn after_mfma(first: &Usage, second: &Usage) -> u32 {
    let (result, addend) = (first.writes.first().copied().unwrap_or_default(), second.source(2));
    let is_double = u32::from(first.name.ends_with("_f64"));
    let whole = passes(first) + 2 + is_narrow(first) + is_double;
    match second.unit {
        _ if first.unit != Unit::Matrix => 0,
        Unit::Lds | Unit::VectorMemory if is_double == 1 && feeds(first, &second.reads) => {
            STORED_DOUBLES
        }
        Unit::Matrix if feeds(first, &second.reads[..2]) => whole,
        // The cores forward a whole accumulator to the next instruction.
        Unit::Matrix if addend == result => when(passes(first) == 2, 2),
        Unit::Matrix if is_narrow(first) < is_narrow(second) => 0,
        Unit::Matrix => when(result.overlaps(addend), passes(first) + is_narrow(first)),
        _ if touches(first, second) => whole,
        _ => when(is_narrow(first) == 1 && second.writes(first.source(2)), passes(first) - 1),
    }
}

fn after_dot(first: &Usage, second: &Usage) -> u32 {
    let conflicts = match first.name == second.name {
        true => feeds(first, second.reads.iter().take(2)),
        false => second.unit != Unit::Matrix && touches(first, second),
    };
    when(first.is("v_dot") && conflicts, 3)
}

#[rustfmt::skip]
pub(super) const RULES: &[Rule] = &[
    Rule { generations: WAVE64, distance: |a, b| when(b.unit == Unit::VectorMemory && feeds(a, scalars(b)), 5) },
    Rule { generations: WAVE64, distance: |a, b| when(b.is_dpp && feeds(a, vectors(b)), 2) },
    Rule { generations: WAVE64, distance: |a, b| when(b.is_dpp && feeds(a, [&Span::EXEC]), 5) },
    Rule { generations: WAVE64, distance: |a, b| when(b.is("v_div_fmas") && feeds(a, [&Span::VCC]), 4) },
    Rule { generations: WAVE64, distance: |a, b| when(picks_lane(b) && feeds(a, [&b.source(1)]), 4) },
    Rule { generations: WAVE64, distance: |a, b| {
        let same_register = (a.immediate ^ b.immediate) & 63 == 0;
        when(a.is("s_setreg") && (b.is("s_setreg") || b.is("s_getreg")) && same_register, 2)
    } },
    Rule { generations: &[Gcn3, Gcn5], distance: |a, b| when(overwrites_data(a, b), 1) },
    Rule { generations: &[Gcn5, Cdna3], distance: |a, b| when(b.is("s_movrel") && a.writes(Span::scalar(M0, 1)), 1) },

    Rule { generations: &[Cdna3], distance: |a, b| when(overwrites_data(a, b), 2) },
    Rule { generations: &[Cdna3], distance: |a, b| {
        when(a.is_transcendental && b.is_vector() && !b.is_transcendental && feeds(a, &b.reads), 1)
    } },
    Rule { generations: &[Cdna3], distance: |a, b| when(a.shifts_result && b.is_vector() && touches(a, b), 1) },
    Rule { generations: &[Cdna3], distance: |a, b| when(b.is_vector() && feeds(a, constants(b)), 2) },
    Rule { generations: &[Cdna3], distance: |a, b| when(b.is("v_read") && feeds(a, vectors(b)), 1) },
    Rule { generations: &[Cdna3], distance: |a, b| {
        when((b.is("v_read") || picks_lane(b) || b.unit == Unit::Matrix) && feeds(a, [&Span::EXEC]), 4)
    } },
    Rule { generations: &[Cdna3], distance: |a, b| {
        when(a.unit == Unit::Vector && !a.is("v_dot") && b.unit == Unit::Matrix && feeds(a, &b.reads), 2)
    } },
    Rule { generations: &[Cdna3], distance: after_dot },
    Rule { generations: &[Cdna3], distance: after_mfma },

    Rule { generations: &[Rdna3], distance: |a, b| when(a.is_transcendental && b.is_vector() && feeds(a, vectors(b)), 6) },
    Rule { generations: &[Rdna3, Rdna4], distance: |a, b| when(a.is("v_cmpx") && b.is("v_permlane"), 1) },
    Rule { generations: &[Rdna3, Rdna4], distance: |a, b| {
        when(a.unit == Unit::Matrix && b.unit == Unit::Matrix && feeds(a, &b.reads[..2]), 1)
    } },
];

/// The longest distance that any rule asks for after this instruction. Beyond that, it can be forgotten.
pub(super) fn reach(generation: Generation, first: &Usage) -> u32 {
    match generation {
        Cdna3 if first.unit == Unit::Matrix && first.name.ends_with("_f64") => STORED_DOUBLES,
        Gcn3 | Gcn5 | Cdna3 if first.unit == Unit::Matrix => passes(first) + 3,
        Gcn3 | Gcn5 | Cdna3 if first.is_vector() => 5,
        Gcn3 | Gcn5 | Cdna3 => 2,
        Rdna2 => 0,
        Rdna3 if first.is_transcendental => 6,
        Rdna3 | Rdna4 => when(first.unit == Unit::Matrix || first.is("v_cmpx"), 1),
    }
}
