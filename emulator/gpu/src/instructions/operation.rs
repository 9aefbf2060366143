//! Binds a lanewise instruction to its operands, and executes it. This is the path that nearly
//! every vector ALU instruction takes.
//!
//! It reads the sources and applies their modifiers (`abs`, `neg`, `op_sel`, DPP and SDWA). It then
//! computes the result, applies the output modifiers, and writes the active lanes.

use anyhow::{Result, ensure};

use super::{
    Action,
    cross_lane::Shuffle,
    effect,
    lanewise::{Environment, Lanewise, Parameter, Sources},
    sdwa::Selection,
    vector_action,
};
use crate::{
    float::{self, Float, Half},
    mode::{Denormals, Mode},
    operand::{Operand, Place, Scalar},
    statement::Statement,
    value::{Type, Value, join, ones},
    wave::{Buffers, EXEC, LANES, Mask, SCC, VCC, Vector, Wave, has},
};

/// Calls `function::<F>` for the float type `F` that `of` names.
macro_rules! for_float {
    ($of:expr, $function:ident $arguments:tt) => {
        match $of {
            Type::F16 => $function::<Half> $arguments,
            Type::F32 => $function::<f32> $arguments,
            _ => $function::<f64> $arguments,
        }
    };
}

static UNUSED: Vector = Vector([0; LANES]);

#[derive(Clone, Copy)]
enum Origin {
    Vgpr(usize),
    Uniform(Scalar),
}

pub(super) struct Source {
    origin: Origin,
    of: Type,
    /// The index of its highest word: 1 for a 64-bit operand, and otherwise 0.
    top: usize,
    denormals: Denormals,
    /// 16 to read the upper half.
    shift: u32,
    /// The sign bit if `abs` clears it, and below, if `neg` then flips it.
    cleared: u32,
    flipped: u32,
    /// It is an `f16` that the instruction wants as an `f32`.
    pub(super) widened: bool,
    /// The DPP lane pattern, which is applied before the other modifiers.
    shuffle: Option<Box<Shuffle>>,
    /// The byte or half that SDWA selects, which is applied next.
    selection: Option<Selection>,
    /// Whether any of the above changes the value.
    modified: bool,
}

impl Source {
    pub(super) fn new(operand: Operand, parameter: Parameter) -> Result<Source> {
        let of = parameter.of;
        ensure!(!operand.high || of.bits() == 16, "op_sel is not emulated on a whole register");
        let origin = match operand.place {
            Place::Vgprs { .. } => Origin::Vgpr(operand.place.vgprs(of.words())?),
            place => Origin::Uniform(place.scalar(of)?),
        };
        let sign = 1 << (of.bits().min(32) - 1);
        Ok(Source {
            origin,
            of,
            top: of.words() - 1,
            denormals: if parameter.flushable {
                Denormals::inputs(of)
            } else {
                Denormals::default()
            },
            shift: if operand.high { 16 } else { 0 },
            cleared: if operand.absolute { sign } else { 0 },
            flipped: if operand.negated { sign } else { 0 },
            widened: false,
            shuffle: None,
            selection: None,
            modified: operand != Operand::plain(operand.place),
        })
    }

    /// The value in every lane. A register that needs no change is not copied.
    #[inline(always)]
    fn read<'a>(&self, wave: &'a Wave, buffer: &'a mut [Vector; 2]) -> [&'a Vector; 2] {
        let (of, top) = (self.of, self.top & 1);
        let flushes = wave.mode.flushes(self.denormals);
        match self.origin {
            Origin::Vgpr(first) if !self.modified && !flushes => {
                return [&wave.vgprs[first], &wave.vgprs[first + top]];
            }
            Origin::Vgpr(first) => {
                buffer[0] = match &self.shuffle {
                    Some(shuffle) => shuffle.gather(&wave.vgprs[first], wave.exec()),
                    None => wave.vgprs[first],
                };
                if top == 1 {
                    buffer[1] = wave.vgprs[first + 1];
                }
            }
            Origin::Uniform(scalar) if of == Type::Flag => {
                let mask = (wave.read(scalar) >> wave.first_lane) as Mask;
                buffer[0] = Vector::from_fn(|lane| has(mask, lane).into());
            }
            Origin::Uniform(scalar) => {
                let bits = wave.read(scalar);
                buffer[0] = Vector([bits as u32; LANES]);
                if top == 1 {
                    buffer[1] = Vector([(bits >> 32) as u32; LANES]);
                }
            }
        }
        if let Some(selection) = self.selection {
            buffer[0] = Vector::from_fn(|lane| selection.read(buffer[0][lane]));
        }
        if self.modified {
            for word in buffer[top].iter_mut() {
                *word = word.wrapping_shr(self.shift) & !self.cleared ^ self.flipped;
            }
        }
        if flushes {
            for_float!(of, flush(buffer));
        }
        if self.widened {
            buffer[0] = Vector::from_fn(
                #[inline(always)]
                |lane| (Half(buffer[0][lane] as u16).widen() as f32).to_bits(),
            );
        }
        [&buffer[0], &buffer[1]]
    }
}

pub(super) struct Operation {
    lanewise: &'static Lanewise,
    sources: Vec<Source>,
    /// The first vector register, and 16 for its upper half.
    destination: (usize, u32),
    /// The part of the destination that takes the result, if the result's type does not decide
    /// that.
    selection: Option<Selection>,
    /// The scalar register that takes the mask.
    mask_destination: u8,
    /// Before RDNA, `v_cmpx` writes its mask both there and to EXEC.
    sets_exec: bool,
    /// The type whose field of MODE gives the rounding mode.
    rounds_as: Type,
    denormals: Denormals,
    pub(super) clamp: bool,
    /// The output modifier, as a power of two.
    scale: i32,
}

impl Operation {
    /// Takes the modifiers that any operation can have. The caller notes the operands in the
    /// footprint.
    pub(super) fn new(
        lanewise: &'static Lanewise,
        destination: Option<Operand>,
        mut sources: Vec<Source>,
        statement: &mut Statement,
    ) -> Result<Operation> {
        let mut operation = Operation {
            lanewise,
            sources: Vec::new(),
            destination: (0, 0),
            selection: None,
            mask_destination: EXEC,
            sets_exec: false,
            rounds_as: Type::F32,
            denormals: lanewise.value.map(Denormals::outputs).unwrap_or_default(),
            clamp: false,
            scale: 0,
        };
        if let (Some(of), Some(Operand { place, high, .. })) = (lanewise.value, destination) {
            ensure!(!high || of.bits() == 16, "op_sel is not emulated on a whole register");
            operation.destination = (place.vgprs(of.words())?, if high { 16 } else { 0 });
            // To direct the rounding of a conversion from `f64`, LLVM sets the `f64` field of MODE.
            operation.rounds_as = if sources[0].of == Type::F64 { Type::F64 } else { of };
            if of.is_float() {
                operation.clamp = statement.flag("clamp");
                let scales = [("mul:2", 1), ("mul:4", 2), ("div:2", -1)];
                let given = scales.into_iter().find(|(name, _)| statement.flag(name));
                operation.scale = given.map_or(0, |(_, scale)| scale);
            }
        }
        sources[0].shuffle = Shuffle::dpp(statement)?.map(Box::new);
        for source in &mut sources {
            source.modified |= source.widened || source.shuffle.is_some();
        }
        Ok(Operation { sources, ..operation })
    }

    /// Applies the first source's DPP pattern to another source, which is the upper half of the
    /// same register.
    pub(super) fn shuffle_also(&mut self, index: usize) {
        self.sources[index].shuffle = self.sources[0].shuffle.clone();
        self.sources[index].modified = true;
    }

    /// Whether it takes its operands as they are, and gives one word.
    fn is_simple(&self) -> bool {
        let is_word = |of| matches!(of, Type::B32 | Type::F32);
        self.sources.iter().all(|it| !it.modified && is_word(it.of))
            && self.lanewise.value.is_some_and(is_word)
            && !(self.lanewise.flag || self.clamp || self.selection.is_some())
    }

    /// Does what [`Self::compute`] does, if no denormal needs flushing either.
    #[inline(always)]
    fn compute_simple(
        &self,
        wave: &Wave,
        buffers: &mut [[Vector; 2]; 5],
        results: &mut [Vector; 3],
    ) {
        let mut sources: Sources = [[&UNUSED; 2]; 5];
        for ((words, source), [buffer, _]) in sources.iter_mut().zip(&self.sources).zip(buffers) {
            words[0] = match source.origin {
                Origin::Vgpr(register) => &wave.vgprs[register],
                Origin::Uniform(scalar) => {
                    *buffer = Vector([wave.read(scalar) as u32; LANES]);
                    buffer
                }
            };
        }
        (self.lanewise.evaluate)(&sources, self.environment(wave), results);
    }

    #[inline(always)]
    fn environment(&self, &Wave { mode, first_lane, .. }: &Wave) -> Environment {
        Environment { mode, rounding: mode.rounding(self.rounds_as), first_lane }
    }

    /// Leaves the results in `results`, and returns the lanes that take them.
    #[inline(always)]
    fn compute(
        &self,
        wave: &Wave,
        buffers: &mut [[Vector; 2]; 5],
        results: &mut [Vector; 3],
    ) -> Mask {
        let mut sources: Sources = [[&UNUSED; 2]; 5];
        for ((words, source), buffer) in sources.iter_mut().zip(&self.sources).zip(buffers) {
            *words = source.read(wave, buffer);
        }
        let mode = wave.mode;
        (self.lanewise.evaluate)(&sources, self.environment(wave), results);
        let flushes = mode.flushes(self.denormals);
        if let Some(of) = self.lanewise.value.filter(|_| flushes || self.clamp) {
            let [words @ .., _] = results;
            if self.scale != 0 && flushes && !mode.ieee() {
                for_float!(of, scale(words, self.scale, mode));
            }
            if flushes {
                for_float!(of, flush(words));
            }
            if self.clamp {
                for_float!(of, clamp(words, mode));
            }
        }
        self.sources[0].shuffle.as_ref().map_or(wave.exec(), |shuffle| shuffle.written(wave.exec()))
    }

    #[inline(always)]
    fn commit(&self, wave: &mut Wave, [low, high, flags]: &[Vector; 3], mask: Mask) {
        let (first, shift) = self.destination;
        match self.lanewise.value {
            None => {}
            Some(of) if let Some(selection) = self.selection => {
                let old = &mut wave.vgprs[first];
                let new = Vector::from_fn(|lane| {
                    selection.write(old[lane], low[lane] & ones(of.bits()) as u32)
                });
                old.merge(&new, mask, u32::MAX);
            }
            Some(Type::B16 | Type::F16) => {
                let moved = Vector::from_fn(|lane| low[lane].wrapping_shl(shift));
                wave.vgprs[first].merge(&moved, mask, (ones(16) << shift) as u32);
            }
            Some(of) => {
                wave.vgprs[first].merge(low, mask, u32::MAX);
                if of.words() == 2 {
                    wave.vgprs[first + 1].merge(high, mask, u32::MAX);
                }
            }
        }
        if self.lanewise.flag {
            let mut bits = 0;
            for (lane, flag) in flags.iter().enumerate() {
                bits |= flag & 1 << lane;
            }
            wave.write_mask(self.mask_destination, bits & mask);
            if self.sets_exec {
                wave.write_mask(EXEC, bits & mask);
            }
        }
    }
}

/// Issues operations together, as dual issue and packed instructions do: all read their sources
/// before any writes its result.
pub(super) fn issue_together<const N: usize>(operations: [Operation; N]) -> Result<Action> {
    let is_simple = operations.iter().all(Operation::is_simple);
    let denormals = operations
        .iter()
        .flat_map(|it| it.sources.iter().map(|it| it.denormals).chain([it.denormals]));
    let denormals = denormals.fold(Denormals::default(), Denormals::or);
    vector_action(
        #[inline(always)]
        move |context| {
            let (wave, buffers) = (&mut *context.wave, &mut *context.buffers);
            if is_simple && !wave.mode.flushes(denormals) {
                for (operation, results) in operations.iter().zip(&mut buffers.results) {
                    operation.compute_simple(wave, &mut buffers.sources, results);
                }
                let exec = wave.exec();
                for (operation, [result, ..]) in operations.iter().zip(&buffers.results) {
                    wave.vgprs[operation.destination.0].merge(result, exec, u32::MAX);
                }
                return Ok(());
            }
            let mut masks = [0; N];
            for (index, operation) in operations.iter().enumerate() {
                let results = &mut buffers.results[index];
                masks[index] = operation.compute(wave, &mut buffers.sources, results);
            }
            for (index, operation) in operations.iter().enumerate() {
                operation.commit(wave, &buffers.results[index], masks[index]);
            }
            Ok(())
        },
    )
}

/// Decodes operands in the order `value, mask, sources...`. On RDNA a comparison into EXEC has no
/// mask. A source that it does not print is VCC if it is a mask, and otherwise the
/// destination, which accumulates.
pub(super) fn decode(name: &str, statement: &mut Statement) -> Result<Operation> {
    let lanewise = super::lanewise(&name.replace("v_cmpx", "v_cmp"), statement)?;
    let mut upper = statement.bits("op_sel", false);
    if name == "v_cndmask_b16" {
        // LLVM prints no `op_sel` for it, and only that tells the half of a scalar source.
        upper = [11, 12, 14, 13].map(|bit| statement.site.immediate >> bit & 1 != 0);
    }
    let mut destination = None;
    if let Some(of) = lanewise.value {
        let values = lanewise.sources.iter().filter(|source| source.of != Type::Flag).count();
        let mut operand = statement.operand()?;
        operand.high |= upper[values];
        statement.note(operand, of);
        destination = Some(operand);
    }
    let sets_exec = name.starts_with("v_cmpx");
    let printed_mask = lanewise.flag && (!sets_exec || statement.site.gpu.is_wave64());
    let mask_destination = if printed_mask { statement.scalar_destination()? } else { EXEC };
    let mut sources = Vec::new();
    for (&parameter, upper) in lanewise.sources.iter().zip(upper) {
        let operand = match destination {
            Some(_) if !statement.has_operand() && parameter.of == Type::Flag => {
                Operand::plain(Place::Sgprs { first: VCC, count: 1 })
            }
            Some(destination) if !statement.has_operand() => destination,
            _ => {
                let operand = statement.operand()?;
                Operand { high: operand.high || upper && parameter.of != Type::Flag, ..operand }
            }
        };
        statement.note(operand, parameter.of);
        let selection = Selection::of_source(sources.len(), operand.extended, statement);
        let source = Source::new(operand, parameter)?;
        sources.push(Source {
            selection,
            modified: source.modified || selection.is_some(),
            ..source
        });
    }
    let selection = Selection::of_result(name, lanewise.value, statement);
    let operation = Operation::new(lanewise, destination, sources, statement)?;
    Ok(Operation { mask_destination, sets_exec, selection, ..operation })
}

/// Decodes one of RDNA4's scalar float instructions. Each computes the same as the vector
/// instruction of that name, and a comparison sets SCC.
pub(super) fn uniform(name: &str, statement: &mut Statement) -> Result<Action> {
    let (row, high) = match name.trim_start_matches("v_").trim_start_matches("s_") {
        "cvt_hi_f32_f16" => ("cvt_f32_f16", true),
        row => (row, false),
    };
    let lanewise = super::lanewise(&format!("v_{row}"), statement)?;
    let first = lanewise.value.map(|_| statement.used()).transpose()?;
    let mut sources = Vec::new();
    for &parameter in &lanewise.sources {
        let accumulator = first.filter(|_| !statement.has_operand()).map(Operand::plain);
        let operand = accumulator.map_or_else(|| statement.operand(), Ok)?;
        statement.note(operand, parameter.of);
        sources.push(Source::new(Operand { high, ..operand }, parameter)?);
    }
    let nowhere = Operand::plain(Place::Vgprs { first: 0, count: 1 });
    let operation = Operation::new(lanewise, Some(nowhere), sources, statement)?;
    let destination = first.map_or(Ok(SCC), Place::sgpr)?;
    effect(move |context| {
        let Buffers { sources, results: [results, _] } = &mut *context.buffers;
        operation.compute(context.wave, sources, results);
        let bits =
            lanewise.value.map_or(results[2][0] & 1, |of| results[0][0] & ones(of.bits()) as u32);
        context.wave.write(destination, 1, bits.into());
    })
}

#[inline(always)]
fn change<F: Value>([low, high]: &mut [Vector; 2], function: impl Fn(F) -> F) {
    for lane in 0..LANES {
        let bits = function(F::with_bits(join(low[lane], high[lane]))).bits();
        low[lane] = bits as u32;
        if F::TYPE.words() == 2 {
            high[lane] = (bits >> 32) as u32;
        }
    }
}

#[inline(always)]
fn flush<F: Float>(words: &mut [Vector; 2]) {
    change(words, F::flushed);
}

/// The output modifier also turns -0 into +0.
#[cold]
fn scale<F: Float>(words: &mut [Vector; 2], scale: i32, mode: Mode) {
    change(words, |value: F| {
        let scaled = float::ldexp(value, scale, mode.rounding(F::TYPE)).flushed();
        if scaled.magnitude() == 0 { F::with_bits(0) } else { scaled }
    });
}

#[inline(never)]
fn clamp<F: Float>(words: &mut [Vector; 2], mode: Mode) {
    change(words, |value: F| match value.widen() {
        1.0.. => F::nearest(1.0),
        number if number > 0.0 || number.is_nan() && !mode.dx10_clamp() => value,
        _ => F::with_bits(0),
    });
}
