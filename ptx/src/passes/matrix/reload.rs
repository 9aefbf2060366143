//! Loads from shared memory what another lane loads there, by finding that lane's address. It also expands
//! `ldmatrix`.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use super::{
    distances,
    editor::Editor,
    fetch::{Choices, Fetcher},
    lane_map::{LaneMap, SECOND, THIRD, WARP},
    origins::Loaded,
    survey::Place,
};
use crate::ir::*;

/// What has been emitted or proved already.
#[derive(Default)]
pub struct Reloads<'a> {
    distances: RefCell<FxHashMap<(LaneMap, Value), Option<u32>>>,
    /// The pointer for each address of another lane, by the place at which it is computed.
    pointers: RefCell<FxHashMap<(LaneMap, Value, Place), Expr<'a>>>,
    /// The loads that several maps take parts of.
    shared: RefCell<FxHashMap<([LaneMap; 3], Choices), Expr<'a>>>,
}

/// One of the addresses among which a lane chooses: a value in the lane that a map names, plus a constant.
#[derive(Clone, Copy)]
struct Source {
    map: LaneMap,
    value: Value,
    offset: u32,
}

fn load(pointer: Expr, alignment: u32, ty: Type) -> Expr {
    pointer.apply(Op::Load(Access { kind: AccessKind::Plain, alignment }), ty)
}

impl<'a> Fetcher<'a> {
    pub(super) fn reload(&self, map: LaneMap, loads: [Loaded; 4], ty: Type) -> Expr<'a> {
        let (by, editor) = (loads.map(|it| it.by), self.editor);
        let place = editor.survey.after(by);
        editor.at(place, || match editor.builder.instruction(by[0]).op {
            Op::LoadMatrix { is_transposed: false, .. } => self.along_row(map, by),
            Op::LoadMatrix { .. } => self.along_column(map, by),
            _ => {
                let mut alignments = 0;
                let sources = loads.map(|Loaded { by, offset }| {
                    let Instruction { op, operands, .. } = editor.builder.instruction(by);
                    alignments |= offset | if let Op::Load(it) = op { it.alignment } else { 1 };
                    Source { map, value: operands[0], offset }
                });
                load(self.pointer(map, sources, place), 1 << alignments.trailing_zeros(), ty)
            }
        })
    }

    /// In `ldmatrix`, lane `4 * g + t` gets word `t` of row `g`. The maps for neighbouring words share one load.
    fn along_row(&self, map: LaneMap, by: Choices) -> Expr<'a> {
        let bytes = map.then(|it| 4 * (it & 3));
        let width = 1 << bytes.steps.iter().fold(16, |all, it| all | it).trailing_zeros();
        let row = map.then(|it| (it >> 2) & 7 | it & WARP);
        let words = self.in_matrices(map, by, [row, bytes.only(!(width - 1))], width);
        words.element(usize::from(bytes.first % width / 4))
    }

    /// With `.trans`, it gets the elements of column `g` in rows `2 * t` and the next.
    ///
    /// The lanes for two neighbouring columns share that work: each loads both columns for every other `t`.
    fn along_column(&self, map: LaneMap, by: Choices) -> Expr<'a> {
        let builder = self.editor.builder;
        let elements = |map: LaneMap, width: u8| {
            let row = map.then(|it| (2 * (it & 3)) | it & WARP);
            let bytes = map.then(|it| (2 * ((it >> 2) & 7)) & !(width - 1));
            [0, 1].map(|next| {
                self.in_matrices(map, by, [row.starting_at(row.first ^ next), bytes], width)
            })
        };
        let has_both_words = map.only(1).constant().is_some();
        let Some(bit) = map.steps[..2].iter().position(|&it| it == 4).filter(|_| has_both_words)
        else {
            return builder.vector(&elements(map, 2)).packed();
        };
        let [upper, lower] = elements(map.then(|it| it & !5 | (it >> 2) & 1), 4);
        let is_odd = map.then(|it| if it & 4 == 0 { 0 } else { SECOND });
        let column = |selectors: [u32; 2]| {
            let selector = self.choose(is_odd, &selectors.map(|it| builder.i32(it)));
            builder.emit(Op::PermuteBytes, &[upper, lower, selector], Type::I32)
        };
        let (even, odd) = (0x0504_0100, 0x0706_0302);
        let key = ([map.starting_at(map.first & !1), is_odd, is_odd], by);
        let exchange = || column([odd, even]).apply(Op::ShuffleXor(1 << bit), Type::I32);
        let given = *self.reloads.shared.borrow_mut().entry(key).or_insert_with(exchange);
        let mut words = [column([even, odd]), given];
        words.rotate_left((map.first & 1).into());
        self.choose(is_odd, &words)
    }

    /// Loads `width` bytes of an 8x8 matrix. Lane `8 * index + r` has given the address of its row `r`.
    fn in_matrices(
        &self,
        choice: LaneMap,
        by: Choices,
        [row, bytes]: [LaneMap; 2],
        width: u8,
    ) -> Expr<'a> {
        let emit = || {
            let sources = by.map(|by| match self.editor.builder.instruction(by) {
                Instruction { op: Op::LoadMatrix { index, .. }, operands, .. } => Source {
                    map: row.starting_at(row.first ^ (8 * index)),
                    value: operands[0],
                    offset: bytes.first.into(),
                },
                _ => unreachable!("all are loads of one kind"),
            });
            let start = self.pointer(choice, sources, self.editor.survey.after(by));
            let ty = if width == 2 { Type::I16 } else { Type::I32.times(usize::from(width / 4)) };
            load(start.index(self.number(bytes.starting_at(0))), width.into(), ty)
        };
        *self
            .reloads
            .shared
            .borrow_mut()
            .entry(([row, bytes, choice.only(SECOND | THIRD)], by))
            .or_insert_with(emit)
    }

    /// One of these addresses, as `choice` says. Constants are added last, so that the addresses of an unrolled
    /// loop share their registers.
    fn pointer(&self, choice: LaneMap, sources: [Source; 4], place: Place) -> Expr<'a> {
        let builder = self.editor.builder;
        let sources = sources.map(|it| {
            let (value, constant) = builder.function().without_constants(it.value);
            Source { value, offset: it.offset.wrapping_add(constant), ..it }
        });
        let mut found = sources.map(|it| self.address(it.map, it.value, place));
        // If they are the same value in different lanes, one map can name those lanes.
        let [a, b, c, d] = sources.map(|it| it.map.first);
        if found.iter().any(|it| it.0.value != found[0].0.value)
            && sources.iter().all(|it| it.value == sources[0].value)
            && a ^ b == c ^ d
        {
            let (own, flips) =
                (sources[0].map, choice.only(SECOND | THIRD).flipping([a ^ b, a ^ c]));
            let steps = std::array::from_fn(|bit| own.steps[bit] ^ flips.steps[bit]);
            found = [self.address(LaneMap { steps, ..own }, sources[0].value, place); 4];
        }
        let offsets = [0, 1, 2, 3].map(|it| sources[it].offset.wrapping_add(found[it].1));
        let mut base = self.choose(choice, &found.map(|it| it.0));
        let distance =
            self.choose(choice, &offsets.map(|it| builder.i32(it.wrapping_sub(offsets[0]))));
        if distance.known() != Some(0) {
            base = base.index(distance);
        }
        base.offset(offsets[0].cast_signed().into())
    }

    /// Another lane's address in shared memory, as a value and a constant to add to it.
    fn address(&self, map: LaneMap, value: Value, place: Place) -> (Expr<'a>, u32) {
        let Editor { builder, survey, .. } = *self.editor;
        let (map, first) = (map.only(SECOND - 1), survey.after([value]));
        let as_number =
            |it: Expr<'a>| if it.ty.space().is_some() { it.address() } else { it.packed() }.low(32);
        if !self.origins.is_computable(&builder.function(), value) {
            let place = survey.for_shuffle(first, survey.block(place)).unwrap_or(place);
            let shuffle = || {
                self.editor.at(place, || {
                    self.shuffle(map, as_number(builder.expr(value))).pointer(Space::Shared)
                })
            };
            return (
                *self
                    .reloads
                    .pointers
                    .borrow_mut()
                    .entry((map, value, place))
                    .or_insert_with(shuffle),
                0,
            );
        }
        let prove = || distances::of(&builder.function(), self.origins, map, value);
        let distance =
            *self.reloads.distances.borrow_mut().entry((map, value)).or_insert_with(prove);
        let map = if distance.is_some() { map.starting_at(map.first & WARP) } else { map };
        let address = self.fetch(map, [value; 4]);
        let convert = || match address.ty.space() {
            Some(Space::Shared) => address,
            _ => self.editor.at(first, || as_number(address).pointer(Space::Shared)),
        };
        (
            *self.reloads.pointers.borrow_mut().entry((map, value, first)).or_insert_with(convert),
            distance.unwrap_or(0),
        )
    }
}
