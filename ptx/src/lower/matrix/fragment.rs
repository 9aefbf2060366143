//! Fragments: the registers in which a lane holds its share of a matrix. This file reads and writes
//! them as operands, and emits the shuffles by which a lane reads other lanes' elements.

use ptx_parser::tree::{Operand, OperandKind};

use super::layout::{Layout, Place};
use crate::{
    ir::{Builder, Expr, Op, Query, Type},
    lower::site::Site,
};

impl<'a> Site<'a> {
    fn register_operands(&self, index: usize) -> &'a [Operand] {
        match self.operand(index) {
            Operand { kind: OperandKind::Vector(elements), .. } => elements,
            only => std::slice::from_ref(only),
        }
    }

    /// The bits of each register in an operand.
    pub(super) fn read_fragment(&self, index: usize) -> Vec<Expr<'a>> {
        self.register_operands(index).iter().map(|it| self.value(it).packed()).collect()
    }

    /// Writes a fragment. An operand with more registers than its matrix needs holds the matrix
    /// several times.
    pub(super) fn write_fragment(&self, index: usize, registers: &[Expr]) {
        for (operand, &register) in
            self.register_operands(index).iter().zip(registers.iter().cycle())
        {
            self.assign(operand, register);
        }
    }
}

/// Splits a register into parts of this width, lowest first.
pub fn split(register: Expr, bits: u32) -> impl Iterator<Item = Expr> {
    register.reinterpret(Type::integer(bits).times((register.ty.bits() / bits) as usize)).elements()
}

/// Packs parts into registers.
pub fn join<'a>(parts: &[Expr<'a>]) -> Vec<Expr<'a>> {
    let count = (32 / parts[0].ty.bits()).max(1) as usize;
    parts.chunks(count).map(|chunk| chunk[0].builder.vector(chunk).packed()).collect()
}

/// Computes, at run time, a function of the place of this lane's first element. The function may
/// only move and drop bits, so that it can be applied to each bit of the lane's number separately.
pub fn of_own_place<'a>(
    builder: &'a Builder,
    layout: &Layout,
    function: impl Fn(Place) -> u32,
) -> Expr<'a> {
    let lane = builder.query(Query::Lane);
    let moves = (0..).zip(layout.lane_steps.map(function)).filter(|&(_, to)| to != 0);
    let moves: Vec<(u32, u32)> = moves.map(|(from, to)| (from, to.ilog2())).collect();
    let fields = moves.chunk_by(|low, high| (low.0 + 1, low.1 + 1) == *high).map(|field| {
        let (from, to) = field[0];
        ((lane >> from) & ((1 << field.len()) - 1)) << to
    });
    fields.reduce(|a, b| a | b).unwrap_or(builder.i32(0))
}

#[derive(Clone, Copy)]
pub struct Fragment<'a, 'r> {
    pub layout: &'r Layout,
    pub registers: &'r [Expr<'a>],
}

impl<'a> Fragment<'a, '_> {
    /// Returns a closure that reads the register which starts at a place. The place is relative to
    /// this lane's first element in the layout `reader`. The reading lane may affect which lane
    /// holds the register, but not which of that lane's registers it is.
    pub fn reader(self, reader: &Layout) -> impl Fn(Place) -> Expr<'a> {
        let Self { layout, registers } = self;
        let lane = of_own_place(registers[0].builder, reader, |place| layout.lane(place));
        let is_in_own_quad = reader.lane_steps.map(|step| layout.lane(step)) == [0, 0, 4, 8, 16];
        move |place| {
            let fetch = |word: Expr<'a>| match is_in_own_quad {
                true => word.apply(Op::ShuffleQuad(layout.lane(place) as u8), Type::I32),
                false => word.shuffle(lane | layout.lane(place)),
            };
            let (element, count) = (layout.element(place), layout.per_register());
            let words: Vec<_> =
                split(registers[(element / count) as usize], 32).map(fetch).collect();
            lane.builder.vector(&words).packed() >> (element % count * layout.bits)
        }
    }

    /// The elements that this lane would hold in another layout.
    pub fn elements_in(self, wanted: &Layout) -> Vec<Expr<'a>> {
        let Self { layout, registers } = self;
        if (layout.lane_steps, &layout.element_steps) == (wanted.lane_steps, &wanted.element_steps)
        {
            return registers.iter().flat_map(|&register| split(register, layout.bits)).collect();
        }
        let lane = of_own_place(registers[0].builder, wanted, |place| layout.lane(place));
        let element = of_own_place(registers[0].builder, wanted, |place| layout.element(place));
        // The bits of a register's number that differ between the lanes that read.
        let count = layout.per_register();
        let varying: u32 = wanted.lane_steps.map(|step| layout.element(step) / count).iter().sum();
        let fetch = |place| {
            let (lane, position) =
                (lane | layout.lane(place), (element | layout.element(place)) * layout.bits);
            let first = layout.element(place) / count;
            let read = |index: u32| registers[index as usize].shuffle(lane);
            let others = (first + 1..registers.len() as u32).filter(|it| it & !varying == first);
            let register = others
                .fold(read(first), |chosen, it| chosen.unless((position >> 5).eq(it), read(it)));
            (register >> (position & 31)).low(layout.bits)
        };
        wanted.places().map(fetch).collect()
    }
}
