//! Instructions that move data between lanes: DPP, `v_permlane`, `v_readlane`, `ds_swizzle` and
//! `ds_bpermute`. The register swaps and the moves that M0 indexes are here too.

use anyhow::{Result, bail, ensure};

use super::{
    Action, Table, action, effect, lanewise,
    operation::{Operation, Source, issue_together},
};
use crate::{
    operand::{Operand, Place},
    statement::Statement,
    value::{Type, field, join},
    waits::{Completion, Counter, Registers},
    wave::{EXEC, LANES, M0, Mask, Vector, has, lanes},
};

/// Says which lane each lane reads from.
#[derive(Clone)]
pub(super) struct Shuffle {
    /// The source of each lane, or `None` if that would be outside the lane's row of 16.
    from: [Option<u8>; LANES],
    /// The lanes that may be written.
    enabled: Mask,
    /// Whether a lane with no valid source reads zero. If this is not set, that lane is not
    /// written.
    zero_fill: bool,
    /// An inactive lane can be a source.
    fetch_inactive: bool,
}

/// The patterns of DPP16 that take a number, as the source of a lane in its row of 16.
type RowPattern = fn(i64, i64) -> i64;
const ROW_PATTERNS: [(&str, RowPattern); 5] = [
    ("row_shl", |lane, by| lane + by),
    ("row_shr", |lane, by| lane - by),
    ("row_ror", |lane, by| (lane - by) & 15),
    ("row_share", |_, source| source),
    ("row_xmask", |lane, mask| lane ^ mask),
];

impl Shuffle {
    /// Every lane is written, with zero if its source is inactive.
    fn new(source: impl Fn(usize) -> usize) -> Shuffle {
        let from = std::array::from_fn(|lane| Some((source(lane) % LANES) as u8));
        Shuffle { from, enabled: Mask::MAX, zero_fill: true, fetch_inactive: false }
    }

    /// Applies `pattern` to each consecutive group of `pattern.len()` lanes.
    fn repeating(pattern: &[usize]) -> Shuffle {
        Shuffle::new(|lane| lane - lane % pattern.len() + pattern[lane % pattern.len()])
    }

    /// Takes the DPP modifiers, if there are any.
    pub(super) fn dpp(statement: &mut Statement) -> Result<Option<Shuffle>> {
        let mut shuffle = match statement.list("dpp8") {
            Some(pattern) => Shuffle::repeating(&pattern),
            None => {
                let Some(pattern) = Shuffle::dpp16_pattern(statement) else { return Ok(None) };
                let [rows, banks] =
                    ["row_mask", "bank_mask"].map(|name| statement.number(name).unwrap_or(15));
                // Both halves of a wave64 share one shuffle, so their row masks must be equal.
                ensure!(
                    !statement.site.gpu.is_wave64() || rows & 3 == rows >> 2,
                    "a row mask that differs between the halves of the wave is not emulated"
                );
                let enabled = (0..LANES)
                    .filter(|lane| rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 != 0)
                    .fold(0, |mask, lane| mask | 1 << lane);
                Shuffle { enabled, zero_fill: statement.flag("bound_ctrl:1"), ..pattern }
            }
        };
        shuffle.fetch_inactive = statement.flag("fi:1");
        Ok(Some(shuffle))
    }

    fn dpp16_pattern(statement: &mut Statement) -> Option<Shuffle> {
        if let Some(pattern) = statement.list("quad_perm") {
            return Some(Shuffle::repeating(&pattern));
        }
        for (name, flipped) in [("row_mirror", 15), ("row_half_mirror", 7)] {
            if statement.flag(name) {
                return Some(Shuffle::new(|lane| lane ^ flipped));
            }
        }
        let mut patterns = ROW_PATTERNS.iter();
        let (pattern, number) =
            patterns.find_map(|(name, pattern)| Some((pattern, statement.number(name)?)))?;
        let from = std::array::from_fn(|lane| {
            let source = pattern(lane as i64 & 15, number);
            (0..16).contains(&source).then_some(lane as u8 & !15 | source as u8)
        });
        Some(Shuffle { from, ..Shuffle::new(|lane| lane) })
    }

    fn source(&self, lane: usize, exec: Mask) -> Option<usize> {
        self.from[lane].map(usize::from).filter(|&source| self.fetch_inactive || has(exec, source))
    }

    pub(super) fn gather(&self, values: &Vector, exec: Mask) -> Vector {
        if exec == Mask::MAX {
            return Vector::from_fn(|lane| {
                self.from[lane].map_or(0, |it| values[usize::from(it) % LANES])
            });
        }
        Vector::from_fn(|lane| self.source(lane, exec).map_or(0, |source| values[source]))
    }

    pub(super) fn written(&self, exec: Mask) -> Mask {
        if self.zero_fill {
            return exec & self.enabled;
        }
        let supplied = lanes(exec & self.enabled).filter(|&lane| self.source(lane, exec).is_some());
        supplied.fold(0, |mask, lane| mask | 1 << lane)
    }

    fn apply(&self, vgprs: &mut [Vector], destination: usize, source: usize, exec: Mask) {
        let values = self.gather(&vgprs[source], exec);
        vgprs[destination].merge(&values, self.written(exec), u32::MAX);
    }
}

pub(super) fn define(table: &mut Table) {
    single_lanes(table);
    crossbar(table);
    table.add("v_permlane16_b32", |statement| permute_rows(statement, 0));
    table.add("v_permlanex16_b32", |statement| permute_rows(statement, 16));
    // It swaps the halves of a wave64, and does nothing in a wave32.
    table.add("v_permlane64_b32", |statement| {
        statement.vgprs(1).and(statement.vgprs(1)).and(effect(|_| {}))
    });
    table.add("v_swap_b16", |statement| swap("v_mov_b16", statement));
    table.add("v_swap_b32", |statement| swap("v_mov_b32", statement));
    // The bits of M0 that are added to the destination's number and to the source's.
    for (name, fields) in [
        ("v_movreld_b32", [(0, 32), (0, 0)]),
        ("v_movrels_b32", [(0, 0), (0, 32)]),
        ("v_movrelsd_b32", [(0, 32), (0, 32)]),
        ("v_movrelsd_2_b32", [(16, 10), (0, 10)]),
    ] {
        table.add(name, move |statement| move_relative(statement, fields));
    }
}

/// These ignore EXEC, except to find the first lane.
fn single_lanes(table: &mut Table) {
    for (name, is_first) in [("v_readfirstlane_b32", true), ("v_readlane_b32", false)] {
        table.add(name, move |statement| {
            statement.spans_wave = true;
            let (destination, source) = (statement.scalar_destination()?, statement.vgprs(1)?);
            let lane = (!is_first).then(|| statement.scalar(Type::B32)).transpose()?;
            effect(move |context| {
                let wave = &mut *context.wave;
                let first = wave.whole_mask(EXEC).trailing_zeros();
                let value =
                    *wave.lane(source, lane.map_or(first, |it| wave.read(it) as u32) as usize);
                wave.write(destination, 1, value.into());
            })
        });
    }
    table.add("v_writelane_b32", |statement| {
        statement.spans_wave = true;
        let destination = statement.vgprs(1)?;
        let (value, lane) = (statement.scalar(Type::B32)?, statement.scalar(Type::B32)?);
        effect(move |context| {
            let wave = &mut *context.wave;
            *wave.lane(destination, wave.read(lane) as u32 as usize) = wave.read(value) as u32;
        })
    });
}

/// Four bits for each lane choose a source in its own row, or in the other if `across` is 16.
fn permute_rows(statement: &mut Statement, across: usize) -> Result<Action> {
    let (destination, source) = (statement.vgprs(1)?, statement.vgprs(1)?);
    let (low, high) = (statement.scalar(Type::B32)?, statement.scalar(Type::B32)?);
    let [fetch_inactive, zero_fill, ..] = statement.bits("op_sel", false);
    effect(move |context| {
        let wave = &mut *context.wave;
        let (selectors, exec) = (join(wave.read(low) as u32, wave.read(high) as u32), wave.exec());
        let from = |lane: usize| lane & !15 ^ across | (selectors >> (lane % 16 * 4)) as usize & 15;
        let shuffle = Shuffle { fetch_inactive, zero_fill, ..Shuffle::new(from) };
        shuffle.apply(&mut wave.vgprs, destination, source, exec);
    })
}

/// These go through the LDS's crossbar without touching its memory, and are waited for like loads.
fn crossbar(table: &mut Table) {
    fn destination(statement: &mut Statement) -> Result<usize> {
        let destination = statement.place()?.vgprs(1)?;
        let loaded = Registers::vector(destination, 1);
        statement.accesses(Completion::InOrder(&[Counter::Lgkm]), Some(loaded));
        Ok(destination)
    }
    table.add("ds_swizzle_b32", |statement| {
        let (destination, source) = (destination(statement)?, statement.vgprs(1)?);
        statement.take(|word| word.strip_prefix("offset:"));
        let shuffle = swizzle(statement.site.immediate)?;
        effect(move |context| {
            let exec = context.wave.exec();
            shuffle.apply(&mut context.wave.vgprs, destination, source, exec);
        })
    });
    for (name, backward) in [("ds_permute_b32", false), ("ds_bpermute_b32", true)] {
        table.add(name, move |statement| {
            let destination = destination(statement)?;
            let (addresses, source) = (statement.vgprs(1)?, statement.vgprs(1)?);
            let offset = statement.number("offset").unwrap_or(0) as usize;
            statement.spans_wave = true;
            effect(move |context| {
                let wave = &mut *context.wave;
                let (exec, last) = (wave.whole_mask(EXEC), wave.lanes() - 1);
                let (addresses, mut given) =
                    (wave.in_all_lanes(addresses), wave.in_all_lanes(source));
                let other = |lane: usize| ((addresses[lane] as usize + offset) / 4) & last;
                let mut values = [0; 2 * LANES];
                for lane in (0..=last).filter(|lane| exec >> lane & 1 == 0) {
                    given[lane] = 0;
                }
                match backward {
                    true => (0..=last).for_each(|lane| values[lane] = given[other(lane)]),
                    false => (0..=last)
                        .filter(|it| exec >> it & 1 != 0)
                        .for_each(|it| values[other(it)] = given[it]),
                }
                wave.set_lanes(destination, &values, exec);
            })
        });
    }
}

fn swizzle(pattern: u16) -> Result<Shuffle> {
    let bits = |first, count| field(pattern.into(), first, count) as usize;
    Ok(match pattern {
        ..0x8000 => Shuffle::new(|lane| (lane & bits(0, 5) | bits(5, 5)) ^ bits(10, 5)),
        0x8000..0xc000 => Shuffle::repeating(&[0, 2, 4, 6].map(|first| bits(first, 2))),
        0xc000..0xe000 => {
            let (kept, by) =
                (bits(0, 5), if bits(10, 1) == 1 { 32 - bits(5, 5) } else { bits(5, 5) });
            Shuffle::new(|lane| lane & kept | (lane + by) & !kept)
        }
        _ => bail!("the FFT pattern is not emulated"),
    })
}

fn swap(row: &str, statement: &mut Statement) -> Result<Action> {
    let lanewise = lanewise(row, statement)?;
    let (parameter, a, b) = (lanewise.sources[0], statement.operand()?, statement.operand()?);
    let [first, second] = [(a, b), (b, a)].map(|(to, from)| {
        statement.note(to, parameter.of);
        Operation::new(lanewise, Some(to), vec![Source::new(from, parameter)?], statement)
    });
    issue_together([first?, second?])
}

fn move_relative(statement: &mut Statement, fields: [(u32, u32); 2]) -> Result<Action> {
    let destination = statement.place()?.vgprs(1)?;
    let source = statement.place()?;
    if let Place::Sgprs { .. } = source {
        statement.note(Operand::plain(source), Type::B32);
    }
    statement.ends_block = true;
    action(move |context| {
        let wave = &mut *context.wave;
        let mut register = |base: usize, (first, count)| {
            let (index, vgprs) =
                (base + field(wave.sgpr(M0), first, count) as usize, wave.vgprs.len());
            ensure!(index < vgprs, "v{index} is beyond the kernel's {vgprs} vector registers");
            context.indexed.get_or_insert_default().insert(&Registers::vector(index, 1));
            Ok(index)
        };
        let values = match source {
            Place::Vgprs { first, .. } => wave.vgprs[register(first, fields[1])?],
            _ => Vector([wave.read(source.scalar(Type::B32)?) as u32; LANES]),
        };
        let (destination, exec) = (register(destination, fields[0])?, wave.exec());
        wave.vgprs[destination].merge(&values, exec, u32::MAX);
        Ok(())
    })
}
