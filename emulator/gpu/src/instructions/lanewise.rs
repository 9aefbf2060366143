//! Turns a Rust function that computes one lane into a vectorised loop over 32 lanes.
//!
//! The function's parameters are the instruction's source operands, in order. A `bool` is the
//! lane's bit of a mask. Further parameters may ask for the [`Rounding`], the [`Mode`] or the
//! [`Lane`].

use std::sync::Arc;

use crate::{
    mode::{Mode, Rounding},
    value::{Outcome, Type, Value, join},
    wave::{LANES, Vector, vectorised},
};

/// The low and the high word of each source.
pub(super) type Sources<'a> = [[&'a Vector; 2]; 5];

#[derive(Clone, Copy)]
pub(super) struct Environment {
    pub(super) mode: Mode,
    pub(super) rounding: Rounding,
    pub(super) first_lane: u32,
}

type Evaluate = dyn Fn(&Sources, Environment, &mut [Vector; 3]) + Send + Sync;

#[derive(Clone)]
pub(super) struct Lanewise {
    pub(super) sources: Vec<Parameter>,
    pub(super) value: Option<Type>,
    /// Whether it also yields a mask.
    pub(super) flag: bool,
    /// Fills in the low word, the high word, and the flag as all ones or all zeros.
    pub(super) evaluate: Arc<Evaluate>,
}

#[derive(Clone, Copy)]
pub(super) struct Parameter {
    pub(super) of: Type,
    pub(super) flushable: bool,
}

/// The number of a lane.
pub(super) struct Lane(pub(super) u32);

pub(super) trait Argument {
    const SOURCE: Option<Parameter> = None;
    const ROUNDS: bool = false;

    fn get(words: [&Vector; 2], lane: usize, environment: Environment) -> Self;
}

impl<T: Value> Argument for T {
    const SOURCE: Option<Parameter> = Some(Parameter { of: T::TYPE, flushable: T::FLUSHABLE });

    #[inline(always)]
    fn get([low, high]: [&Vector; 2], lane: usize, _: Environment) -> T {
        T::with_bits(join(low[lane], high[lane]))
    }
}

impl Argument for Rounding {
    const ROUNDS: bool = true;

    #[inline(always)]
    fn get(_: [&Vector; 2], _: usize, environment: Environment) -> Rounding {
        environment.rounding
    }
}

impl Argument for Mode {
    #[inline(always)]
    fn get(_: [&Vector; 2], _: usize, environment: Environment) -> Mode {
        environment.mode
    }
}

impl Argument for Lane {
    #[inline(always)]
    fn get(_: [&Vector; 2], lane: usize, environment: Environment) -> Lane {
        Lane(environment.first_lane + lane as u32)
    }
}

pub(super) trait Semantics<Signature> {
    fn over_lanes(self) -> Lanewise;
}

#[inline(always)]
fn fill<R: Outcome>(results: &mut [Vector; 3], outcome: impl Fn(usize) -> R) {
    // A local cannot overlap the sources, so the loop vectorises without checks.
    let [mut low, mut high, mut flags] = [Vector::default(); 3];
    for lane in 0..LANES {
        let (bits, flag) = outcome(lane).split();
        (low[lane], high[lane]) = (bits as u32, (bits >> 32) as u32);
        flags[lane] = if flag { u32::MAX } else { 0 };
    }
    if const { R::VALUE.is_some() } {
        results[0] = low;
    }
    if const { matches!(R::VALUE, Some(of) if of.words() == 2) } {
        results[1] = high;
    }
    if R::FLAG {
        results[2] = flags;
    }
}

macro_rules! semantics {
    ($($argument:ident $index:tt),*) => {
        impl<F, R: Outcome, $($argument: Argument),*> Semantics<fn($($argument),*) -> R> for F
        where
            F: Fn($($argument),*) -> R + Send + Sync + 'static,
        {
            fn over_lanes(self) -> Lanewise {
                let evaluate = move |sources: &Sources, given: Environment, results: &mut _| {
                    if const { $($argument::ROUNDS)||* } && given.rounding != Rounding::Nearest {
                        return fill(results, |lane| {
                            self($($argument::get(sources[$index], lane, given)),*)
                        });
                    }
                    // A constant, so that the other modes are compiled out of the loop.
                    let nearest = move || Environment { rounding: Rounding::Nearest, ..given };
                    vectorised(#[inline(always)] || {
                        fill(results, #[inline(always)] |lane| {
                            self($($argument::get(sources[$index], lane, nearest())),*)
                        })
                    })
                };
                Lanewise {
                    sources: [$($argument::SOURCE),*].into_iter().flatten().collect(),
                    value: R::VALUE,
                    flag: R::FLAG,
                    evaluate: Arc::new(evaluate),
                }
            }
        }
    };
}

semantics!(A 0);
semantics!(A 0, B 1);
semantics!(A 0, B 1, C 2);
semantics!(A 0, B 1, C 2, D 3);
semantics!(A 0, B 1, C 2, D 3, E 4);
