//! Emits the code by which a lane gets the values of other lanes.
//!
//! It computes or loads them itself where their `origins` allow that, and shuffles only the rest.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{
    editor::Editor,
    lane_map::{LaneMap, SECOND, THIRD, WARP},
    origins::{Origins, Recipe},
    reload::Reloads,
    survey::{Pair, Place},
};
use crate::ir::*;

const START: Place = Place::Start(Function::ENTRY);

/// The values among which a map chooses with [`SECOND`] and [`THIRD`].
pub type Choices = [Value; 4];

pub fn either([x, y]: Pair) -> Choices {
    [x, y, x, y]
}

pub struct Fetcher<'a> {
    pub editor: &'a Editor<'a>,
    pub origins: &'a Origins<'a>,
    /// Whether `%tid.x` counts through both warps of each wave.
    rows_are_waves: bool,
    numbers: RefCell<FxHashMap<LaneMap, Expr<'a>>>,
    fetched: RefCell<FxHashMap<(LaneMap, Choices), Expr<'a>>>,
    pub(super) reloads: Reloads<'a>,
    /// The new phis that have no operands yet, with what each fetches.
    open_phis: RefCell<Vec<(Value, LaneMap, Choices)>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(editor: &'a Editor<'a>, origins: &'a Origins<'a>, rows_are_waves: bool) -> Self {
        let (numbers, fetched, reloads, open_phis) = Default::default();
        Self { editor, origins, rows_are_waves, numbers, fetched, reloads, open_phis }
    }

    /// What this lane reads by a map.
    pub fn number(&self, map: LaneMap) -> Expr<'a> {
        let compute =
            || self.editor.at(START, || map.apply(self.editor.builder.query(Query::LaneInWave)));
        *self.numbers.borrow_mut().entry(map).or_insert_with(compute)
    }

    /// One of two values, or of four, as the map says for this lane.
    pub fn choose(&self, map: LaneMap, values: &[Expr<'a>]) -> Expr<'a> {
        let (lower, upper) = values.split_at(values.len() / 2);
        if lower
            .iter()
            .zip(upper)
            .all(|(a, b)| a.value == b.value || a.known().is_some() && a.known() == b.known())
        {
            return if lower.is_empty() { upper[0] } else { self.choose(map, lower) };
        }
        let [lower, upper] = [lower, upper].map(|half| self.choose(map, half));
        let bit = if values.len() == 2 { SECOND } else { THIRD };
        self.number(map.only(bit)).ne(0).select(upper.reinterpret(lower.ty), lower)
    }

    /// Fetches from values that are [free](Origins::is_free), or expands an `ldmatrix`. The result has the type
    /// of the first.
    pub fn fetch(&self, map: LaneMap, from: Choices) -> Expr<'a> {
        let Editor { builder, survey, .. } = *self.editor;
        let is_single = from == [from[0]; 4];
        let map = if is_single { map.only(SECOND - 1) } else { map };
        if let Some(&known) = self.fetched.borrow().get(&(map, from)) {
            return known;
        }
        let is_computable =
            from.iter().all(|&it| self.origins.is_computable(&builder.function(), it));
        let loads = from.map(|it| Origins::loaded(&builder.function(), it));
        let result = match loads {
            _ if is_computable && is_single => self.compute(map, from[0]),
            _ if is_computable => self.editor.at(survey.after(from), || {
                self.choose(map, &from.map(|it| self.fetch(map, [it; 4])))
            }),
            [Some(a), Some(b), Some(c), Some(d)] => {
                self.reload(map, [a, b, c, d], builder.expr(from[0]).ty)
            }
            _ => self.repeat(map, from),
        };
        self.fetched.borrow_mut().insert((map, from), result);
        result
    }

    fn compute(&self, map: LaneMap, value: Value) -> Expr<'a> {
        let Editor { builder, survey, .. } = *self.editor;
        let (own, recipe) = (builder.expr(value), self.origins.recipe(&builder.function(), value));
        // A map that leaves the warp names the same one for all lanes.
        let of_warp = |own: Expr<'a>| match map.only(WARP).constant() {
            Some(first) => builder.emit(Op::ReadLane, &[own, builder.i32(first.into())], own.ty),
            None => own,
        };
        match recipe.expect("the value is computable") {
            Recipe::Own => own,
            _ if map == LaneMap::OWN => own,
            Recipe::OfWarp => self.editor.at(survey.after([value]), || of_warp(own)),
            Recipe::Lane => self.number(map.only(WARP - 1)),
            Recipe::Thread => self.editor.at(START, || {
                let own = builder.query(Query::Thread(Axis::X));
                match self.rows_are_waves {
                    true => own & !63 | self.number(map),
                    false => {
                        of_warp(own) & (abi::MAX_BLOCK_THREADS - 32)
                            | self.number(map.only(WARP - 1))
                    }
                }
            }),
            Recipe::Repeat => self.repeat(map, [value; 4]),
        }
    }

    /// Repeats the instruction that gives all these values, on what the map fetches of its operands.
    fn repeat(&self, map: LaneMap, from: Choices) -> Expr<'a> {
        let (Editor { builder, survey, .. }, Instruction { op, ty, .. }) =
            (self.editor, self.editor.builder.instruction(from[0]));
        if let Op::Phi(_) = op {
            let phi = self.editor.at(survey.after(from), || builder.emit(op, &[], ty));
            self.open_phis.borrow_mut().push((phi.value, map, from));
            return phi;
        }
        let operands = self.operands(map, from);
        self.editor.at(survey.after(from), || builder.emit(op, &operands, ty))
    }

    fn operands(&self, map: LaneMap, from: Choices) -> Vec<Expr<'a>> {
        let Editor { builder, survey, .. } = *self.editor;
        let all = from.map(|it| self.editor.builder.instruction(it).operands);
        let fetch = |index: usize| {
            let given = all.each_ref().map(|it| it[index]);
            let fetched = self.fetch(map, given.map(|it| builder.function().without_casts(it)));
            self.editor.at(survey.after(given), || fetched.reinterpret(builder.expr(given[0]).ty))
        };
        (0..all[0].len()).map(fetch).collect()
    }

    /// Gives the new phis their operands. That waits until now because a phi may depend on itself.
    pub fn close_phis(&self) {
        while let Some((phi, map, from)) = { self.open_phis.borrow_mut().pop() } {
            let operands = self.operands(map, from).iter().map(|it| it.value).collect();
            self.editor.builder.function_mut().values[phi].operands = operands;
        }
    }

    pub fn shuffle(&self, map: LaneMap, word: Expr<'a>) -> Expr<'a> {
        word.builder.emit(Op::WaveShuffle, &[word, self.number(map)], Type::I32)
    }

    /// Fetches from a pair by two maps which together read each value of each lane once: `map`, and the same
    /// starting at `bit`.
    ///
    /// It takes two shuffles. In each, half of the lanes offer their first value and half their second.
    pub fn exchange(&self, map: LaneMap, bit: u8, pair: [Expr<'a>; 2]) -> [Expr<'a>; 2] {
        let ty = pair[0].ty;
        let [x, y] = pair.map(|it| it.packed().low(32));
        let offers_second = LaneMap::OWN.then(|it| if it == bit { SECOND } else { 0 });
        let [a, b] = [(0, [x, y]), (bit, [y, x])].map(|(first, offers)| {
            self.shuffle(
                map.flipping([bit, 0]).starting_at(first),
                self.choose(offers_second, &offers),
            )
        });
        [[a, b], [b, a]].map(|it| self.choose(map, &it).low(ty.total_bits()).reinterpret(ty))
    }
}
