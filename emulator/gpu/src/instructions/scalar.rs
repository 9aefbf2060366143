//! Scalar ALU instructions, including those that change EXEC.
//!
//! Each is a Rust closure whose parameters are the printed source operands, followed by the
//! destination's old value if the instruction reads that. A `bool` parameter or result is SCC.

use anyhow::{Context as _, Result};

use super::{Action, Table, action, effect};
use crate::{
    operand::Scalar,
    statement::Statement,
    value::{Outcome, Type, Value, field, found, ones, pack, signed},
    waits::Registers,
    wave::{DISCARD, EXEC, M0, SCC, VCC},
};

trait Semantics<Signature>: Copy + Send + Sync + 'static {
    fn bind(self, statement: &mut Statement) -> Result<Action>;
}

fn source(statement: &mut Statement, of: Type, destination: u8) -> Result<Scalar> {
    match of {
        Type::Flag => Ok(Scalar::Register(SCC)),
        _ if statement.has_operand() => statement.scalar(of),
        _ => Ok(Scalar::Register(destination)),
    }
}

macro_rules! semantics {
    ($($argument:ident $name:ident),*) => {
        impl<F, R: Outcome, $($argument: Value),*> Semantics<fn($($argument),*) -> R> for F
        where
            F: Fn($($argument),*) -> R + Copy + Send + Sync + 'static,
        {
            fn bind(self, statement: &mut Statement) -> Result<Action> {
                let destination =
                    if R::VALUE.is_some() { statement.scalar_destination()? } else { DISCARD };
                $(let $name = source(statement, $argument::TYPE, destination)?;)*
                effect(move |context| {
                    let wave = &mut *context.wave;
                    let (bits, flag) = self($($argument::with_bits(wave.read($name))),*).split();
                    if let Some(of) = R::VALUE {
                        wave.write(destination, of.words(), bits);
                    }
                    if R::FLAG {
                        wave.write(SCC, 1, flag.into());
                    }
                })
            }
        }
    };
}

semantics!(A a);
semantics!(A a, B b);
semantics!(A a, B b, C c);

impl Table {
    fn scalar<Signature>(&mut self, name: impl Into<String>, semantics: impl Semantics<Signature>) {
        self.add(name, move |statement| semantics.bind(statement));
    }
}

/// Sets SCC if the result is not zero.
fn tested<T: Value>(result: T) -> (T, bool) {
    (result, result.bits() != 0)
}

/// Sets SCC if the result does not fit.
fn carried(wide: u64) -> (u32, bool) {
    (wide as u32, wide >> 32 != 0)
}

pub(super) fn define(table: &mut Table) {
    arithmetic(table);
    bitwise::<u32, i32>(table);
    bitwise::<u64, i64>(table);
    comparisons::<i32, i16>(table, "i32");
    comparisons::<u32, u16>(table, "u32");
    table.scalar("s_cmp_eq_u64", |a: u64, b: u64| a == b);
    table.scalar("s_cmp_lg_u64", |a: u64, b: u64| a != b);
    table.scalar("s_cls_i32", |a: i32| found((a ^ a >> 31).leading_zeros(), 32));
    table.scalar("s_cls_i32_i64", |a: i64| found((a ^ a >> 63).leading_zeros(), 64));
    table.scalar("s_movk_i32", |k: i16| i32::from(k));
    table.scalar("s_cmovk_i32", |k: i16, old: i32, scc: bool| if scc { k.into() } else { old });
    table.scalar("s_sext_i32_i8", |a: i32| i32::from(a as i8));
    table.scalar("s_sext_i32_i16", |a: i32| i32::from(a as i16));
    table.scalar("s_bitreplicate_b64_b32", |a: u32| {
        (0..32).map(|bit| (3 * u64::from(field(a, bit, 1))) << (2 * bit)).sum::<u64>()
    });
    for (halves, low, high) in [("ll", 0, 0), ("lh", 0, 16), ("hl", 16, 0), ("hh", 16, 16)] {
        let name = format!("s_pack_{halves}_b32_b16");
        table.scalar(name, move |a: u32, b: u32| pack((a >> low) as u16, (b >> high) as u16));
    }
}

fn arithmetic(table: &mut Table) {
    table.scalar("s_add_u32", u32::overflowing_add);
    table.scalar("s_sub_u32", u32::overflowing_sub);
    table.scalar("s_add_i32", i32::overflowing_add);
    table.scalar("s_sub_i32", i32::overflowing_sub);
    table.scalar("s_addc_u32", u32::carrying_add);
    table.scalar("s_subb_u32", u32::borrowing_sub);
    table.scalar("s_addk_i32", |k: i16, a: i32| a.overflowing_add(k.into()));
    table.scalar("s_mulk_i32", |k: i16, a: i32| a.wrapping_mul(k.into()));
    table.scalar("s_mul_i32", i32::wrapping_mul);
    table.scalar("s_mul_hi_u32", |a: u32, b: u32| a.carrying_mul(b, 0).1);
    table.scalar("s_mul_hi_i32", |a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32);
    table.scalar("s_add_nc_u64", u64::wrapping_add);
    table.scalar("s_sub_nc_u64", u64::wrapping_sub);
    table.scalar("s_mul_u64", u64::wrapping_mul);
    table.scalar("s_abs_i32", |a: i32| tested(a.wrapping_abs()));
    table.scalar("s_absdiff_i32", |a: i32, b: i32| tested(a.wrapping_sub(b).wrapping_abs()));
    table.scalar("s_min_i32", |a: i32, b: i32| (a.min(b), a < b));
    table.scalar("s_min_u32", |a: u32, b: u32| (a.min(b), a < b));
    table.scalar("s_max_i32", |a: i32, b: i32| (a.max(b), a >= b));
    table.scalar("s_max_u32", |a: u32, b: u32| (a.max(b), a >= b));
    for shift in 1..=4 {
        let name = format!("s_lshl{shift}_add_u32");
        table.scalar(name, move |a: u32, b: u32| carried((a.bits() << shift) + b.bits()));
    }
}

/// `K` is the type of the 16-bit immediate that `T` is compared with.
fn comparisons<T: Value + Ord, K: Value + Into<T>>(table: &mut Table, suffix: &str) {
    // Whether it holds for less, equal and greater.
    for (name, holds) in [
        ("lt", [true, false, false]),
        ("le", [true, true, false]),
        ("eq", [false, true, false]),
        ("lg", [true, false, true]),
        ("ge", [false, true, true]),
        ("gt", [false, false, true]),
    ] {
        let compare = move |a: T, b: T| holds[(a.cmp(&b) as i8 + 1) as usize];
        table.scalar(format!("s_cmp_{name}_{suffix}"), compare);
        table.scalar(format!("s_cmpk_{name}_{suffix}"), move |a: T, k: K| compare(a, k.into()));
    }
}

/// The instructions that come in two widths. `S` is the signed form of `T`.
fn bitwise<T: Value, S: Value>(table: &mut Table) {
    let width = T::TYPE.bits();
    let name = |stem: &str| format!("s_{stem}{width}");
    let result = |bits: u64| tested(T::with_bits(bits));
    let place = move |index: u32| index & (width - 1);

    logic::<T>(table, "and", |a, b| a & b);
    logic::<T>(table, "or", |a, b| a | b);
    logic::<T>(table, "xor", |a, b| a ^ b);
    logic::<T>(table, "nand", |a, b| !(a & b));
    logic::<T>(table, "nor", |a, b| !(a | b));
    logic::<T>(table, "xnor", |a, b| !(a ^ b));
    logic::<T>(table, "and_not1", |a, b| a & !b);
    logic::<T>(table, "or_not1", |a, b| a | !b);
    change_exec::<T>(table, name("and_not0_saveexec_b"), |a, b| !a & b, false);
    change_exec::<T>(table, name("or_not0_saveexec_b"), |a, b| !a | b, false);
    change_exec::<T>(table, name("and_not0_wrexec_b"), |a, b| !a & b, true);
    change_exec::<T>(table, name("and_not1_wrexec_b"), |a, b| a & !b, true);
    table.scalar(name("not_b"), move |a: T| result(!a.bits()));

    table.scalar(name("mov_b"), |a: T| a);
    for stem in ["cselect_b", "cmov_b"] {
        table.scalar(name(stem), |a: T, b: T, scc: bool| if scc { a } else { b });
    }
    table.add(name("movrels_b"), |statement| move_relative(statement, T::TYPE, false));
    table.add(name("movreld_b"), |statement| move_relative(statement, T::TYPE, true));

    let extended = move |a: S| signed(a.bits(), width);
    table.scalar(name("lshl_b"), move |a: T, by: u32| result(a.bits() << place(by)));
    table.scalar(name("lshr_b"), move |a: T, by: u32| result(a.bits() >> place(by)));
    table.scalar(name("ashr_i"), move |a: S, by: u32| result((extended(a) >> place(by)) as u64));
    table.scalar(name("bfe_u"), move |a: T, b: u32| {
        result(a.bits() >> place(b) & ones(field(b, 16, 7)))
    });
    table.scalar(name("bfe_i"), move |a: S, b: u32| {
        result(signed((extended(a) >> place(b)) as u64, field(b, 16, 7)) as u64)
    });
    table.scalar(name("bfm_b"), move |a: u32, b: u32| T::with_bits(ones(place(a)) << place(b)));
    table.scalar(name("brev_b"), move |a: T| T::with_bits(a.bits().reverse_bits() >> (64 - width)));
    table.scalar(name("bcnt0_i32_b"), move |a: T| tested(width - a.bits().count_ones()));
    table.scalar(name("bcnt1_i32_b"), |a: T| tested(a.bits().count_ones()));
    table.scalar(name("ctz_i32_b"), |a: T| found(a.bits().trailing_zeros(), 64));
    table.scalar(name("clz_i32_u"), move |a: T| {
        found((a.bits() << (64 - width)).leading_zeros(), 64)
    });
    for value in [0, 1] {
        table.scalar(name(&format!("bitset{value}_b")), move |bit: u32, old: T| {
            T::with_bits(old.bits() & !(1 << place(bit)) | value << place(bit))
        });
        table.scalar(name(&format!("bitcmp{value}_b")), move |a: T, bit: u32| {
            a.bits() >> place(bit) & 1 == value
        });
    }
    let quads = |a: T| (0..16).filter(move |quad| a.bits() >> (4 * quad) & 15 != 0);
    table.scalar(name("quadmask_b"), move |a: T| result(quads(a).map(|quad| 1 << quad).sum()));
    table.scalar(name("wqm_b"), move |a: T| result(quads(a).map(|quad| 15 << (4 * quad)).sum()));
}

fn logic<T: Value>(table: &mut Table, stem: &str, combine: fn(u64, u64) -> u64) {
    let width = T::TYPE.bits();
    table.scalar(format!("s_{stem}_b{width}"), move |a: T, b: T| {
        tested(T::with_bits(combine(a.bits(), b.bits())))
    });
    change_exec::<T>(table, format!("s_{stem}_saveexec_b{width}"), combine, false);
}

/// Combines a source with EXEC, and gives the old EXEC or the new one.
fn change_exec<T: Value>(
    table: &mut Table,
    name: String,
    combine: fn(u64, u64) -> u64,
    gives_new: bool,
) {
    table.add(name, move |statement| {
        let (destination, source) = (statement.scalar_destination()?, statement.scalar(T::TYPE)?);
        effect(move |context| {
            let wave = &mut *context.wave;
            let old = wave.read(Scalar::Register(EXEC));
            let new = T::with_bits(combine(wave.read(source), old)).bits();
            wave.write(EXEC, T::TYPE.words(), new);
            wave.write(destination, T::TYPE.words(), if gives_new { new } else { old });
            wave.write(SCC, 1, (new != 0).into());
        })
    });
}

/// A move in which M0 is added to the number of one of the registers.
fn move_relative(statement: &mut Statement, of: Type, to_indexed: bool) -> Result<Action> {
    let (destination, source) = (statement.used()?, statement.used()?);
    let base = if to_indexed { destination } else { source }.sgpr()?;
    let (destination, source) = (destination.sgpr()?, source.scalar(of)?);
    statement.ends_block = true;
    action(move |context| {
        let wave = &mut *context.wave;
        let index = usize::from(base) + wave.sgpr(M0) as usize;
        let index = (index + of.words() <= VCC.into())
            .then_some(index as u8)
            .with_context(|| format!("s{index} is beyond the scalar registers"))?;
        context.indexed.get_or_insert_default().insert(&Registers::scalar(index, of.words()));
        let bits = wave.read(if to_indexed { source } else { Scalar::Register(index) });
        wave.write(if to_indexed { index } else { destination }, of.words(), bits);
        Ok(())
    })
}
