//! The instruction table, which maps each RDNA3 mnemonic to a decoder. A decoder takes the operands
//! from the instruction's text, and returns an [`Action`] that executes it.
//!
//! Most files here add one family of instructions to the table. `lanewise`, `operation`, `sdwa`,
//! `address` and `staging` hold what the families share.

mod address;
mod approximate;
mod atomic;
mod cache_control;
mod compare;
mod control;
mod convert;
mod cross_lane;
mod division;
mod float;
mod image;
mod integer;
mod lanewise;
mod load_store;
mod matrix;
mod operation;
mod packed;
mod ray;
mod scalar;
mod sdwa;
mod staging;

use std::sync::LazyLock;

use anyhow::{Context as _, Result};
use rustc_hash::FxHashMap;

use self::lanewise::{Lanewise, Semantics};
pub(crate) use self::matrix::cycles as matrix_cycles;
use crate::{
    Counts,
    statement::Statement,
    usage::Unit,
    wave::{Context, vectorised},
};

/// An instruction with its operands bound.
pub(crate) type Action = Box<dyn Fn(&mut Context) -> Result<()> + Send + Sync>;

type Decoder = Box<dyn Fn(&mut Statement) -> Result<Action> + Send + Sync>;

#[derive(Default)]
struct Table {
    /// Vector instructions that compute each lane from the same lane of their operands.
    lanewise: FxHashMap<String, Lanewise>,
    /// The saturating forms of the integer instructions above, which the `clamp` modifier selects.
    saturating: FxHashMap<String, Lanewise>,
    others: FxHashMap<String, Decoder>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let families = [
        approximate::define,
        atomic::define,
        cache_control::define,
        compare::define,
        control::define,
        convert::define,
        cross_lane::define,
        division::define,
        float::define,
        image::define,
        integer::define,
        matrix::define,
        packed::define,
        ray::define,
        scalar::define,
        load_store::define,
    ];
    let mut table = Table::default();
    families.into_iter().for_each(|define| define(&mut table));
    // Vega's names for the forms that clear the rest of their register.
    for name in ["mad_u16", "mad_i16", "mad_f16", "fma_f16", "div_fixup_f16"] {
        let (stem, suffix) = name.rsplit_once('_').expect("each has a type");
        table.alias(format!("v_{stem}_legacy_{suffix}"), &format!("v_{name}"));
    }
    table
});

impl Table {
    fn add(
        &mut self,
        name: impl Into<String>,
        decoder: impl Fn(&mut Statement) -> Result<Action> + Send + Sync + 'static,
    ) {
        insert(&mut self.others, name.into(), Box::new(decoder));
    }

    fn vector<Signature>(&mut self, name: impl Into<String>, lane: impl Semantics<Signature>) {
        insert(&mut self.lanewise, name.into(), lane.over_lanes());
    }

    fn clamped<Signature>(&mut self, name: impl Into<String>, lane: impl Semantics<Signature>) {
        insert(&mut self.saturating, name.into(), lane.over_lanes());
    }

    /// Gives a lanewise instruction another name.
    fn alias(&mut self, name: impl Into<String>, original: &str) {
        let lanewise = self.lanewise[original].clone();
        insert(&mut self.lanewise, name.into(), lanewise);
    }
}

fn insert<T>(rows: &mut FxHashMap<String, T>, name: String, row: T) {
    assert!(!rows.contains_key(&name), "{name} is defined twice");
    rows.insert(name, row);
}

fn action(run: impl Fn(&mut Context) -> Result<()> + Send + Sync + 'static) -> Result<Action> {
    Ok(Box::new(run))
}

/// An action that loops over the lanes. Only inlined code is compiled for AVX2, so `run` and whatever it calls
/// for those loops must be `#[inline(always)]`.
fn vector_action(
    run: impl Fn(&mut Context) -> Result<()> + Send + Sync + 'static,
) -> Result<Action> {
    action(move |context| {
        vectorised(
            #[inline(always)]
            || run(context),
        )
    })
}

/// An action that cannot fault.
fn effect(run: impl Fn(&mut Context) + Send + Sync + 'static) -> Result<Action> {
    action(move |context| {
        run(context);
        Ok(())
    })
}

/// The action of an instruction that matters only to the checks and the estimate.
fn nothing(statement: &mut Statement) -> Result<Action> {
    statement.does_nothing = true;
    effect(|_| {})
}

/// The lanewise instruction `name`, in its saturating form if it has one and `clamp` is given.
fn lanewise(name: &str, statement: &mut Statement) -> Result<&'static Lanewise> {
    let saturating = TABLE.saturating.get(name).filter(|_| statement.flag("clamp"));
    saturating.or(TABLE.lanewise.get(name)).context("this instruction is not emulated")
}

pub(crate) fn decode<'a>(text: &'a str, statement: &mut Statement<'a>) -> Result<Action> {
    if let Some((first, second)) = text.split_once(" :: ") {
        let [first, second] = [first, second].map(|half| {
            let name = statement.begin(half).replace("_dual", "");
            let decode = if name.contains("dot2") { packed::dot_pairs } else { operation::decode };
            let operation = decode(&name, statement)?;
            statement.finish().map(|()| operation)
        });
        return operation::issue_together([first?, second?]);
    }
    let name = statement.begin(text);
    let action = match TABLE.others.get(name) {
        Some(decoder) => decoder(statement)?,
        None if name.starts_with("s_") || name.starts_with("v_s_") => {
            operation::uniform(name, statement)?
        }
        None => operation::issue_together([operation::decode(name, statement)?])?,
    };
    statement.finish()?;
    let runs_per_half =
        statement.site.gpu.is_wave64() && !name.starts_with("s_") && !statement.spans_wave;
    if runs_per_half { in_halves(action) } else { Ok(action) }
}

fn in_halves(half: Action) -> Result<Action> {
    action(move |context| {
        half(context)?;
        context.wave.swap_halves();
        let upper = half(context).context("counting lanes from 32");
        context.wave.swap_halves();
        upper
    })
}

/// The counts for executing one instruction.
pub(crate) fn count(unit: Unit) -> Counts {
    let mut counts = Counts { instructions: 1, ..Counts::default() };
    *match unit {
        Unit::Matrix => &mut counts.matrix,
        Unit::Vector => &mut counts.vector,
        Unit::Scalar => &mut counts.scalar,
        Unit::ScalarMemory | Unit::VectorMemory | Unit::Lds => &mut counts.memory,
    } = 1;
    counts
}
