//! Generates inputs for the `MAP` kernels, which apply one operation to each row of three values, and
//! checks their results against a model on the host.

use std::{fmt::Debug, iter};

use half::f16;

use super::hip::{Buffer, Module};

/// Not a multiple of the wave size, so that each kernel ends with a partial wave.
const RANDOM_ROWS: usize = 1003;

pub trait Value: Copy + Debug + PartialEq {
    /// Values at which operations change their behaviour.
    fn edges() -> Vec<Self>;

    fn from_random(bits: u64) -> Self;

    fn same(self, other: Self) -> bool {
        self == other
    }
}

macro_rules! integers {
    ($($T:ty)*) => {$(
        impl Value for $T {
            fn edges() -> Vec<Self> {
                let middle: Self = 1 << (Self::BITS / 2);
                let extremes = [Self::MAX / 2 + 1, Self::MAX, Self::MIN + 1, Self::MIN, !1, !0];
                [[0, 1, 2, 7, middle - 1, middle], extremes].concat()
            }

            /// Half of them are short, or division would mostly give 0 or 1.
            fn from_random(bits: u64) -> Self {
                let shift = (bits.reverse_bits() % 251) as u32 % (2 * Self::BITS);
                (bits as Self).checked_shr(shift).unwrap_or(bits as Self)
            }
        }
    )*};
}

integers!(u8 i8 u16 i16 u32 i32 u64 i64);

macro_rules! floats {
    ($($T:ident)*) => {$(
        impl Value for $T {
            fn edges() -> Vec<Self> {
                let (one, least) = (Self::from(1u8), Self::MIN_POSITIVE);
                let denormals = [1, 3, least.to_bits() - 1].map(Self::from_bits);
                let halves = [1u8, 3, 5].map(|n| Self::from(n) / (one + one));
                let small = [one - one, least, one, one + Self::EPSILON];
                let large = [Self::MAX, Self::INFINITY];
                let positive = [&denormals[..], &halves, &small, &large].concat();
                positive.into_iter().flat_map(|x| [x, -x]).chain([Self::NAN]).collect()
            }

            /// Half of them lie between 2^-8 and 2^8, where sums round; the rest lie anywhere.
            fn from_random(bits: u64) -> Self {
                let fraction = Self::MANTISSA_DIGITS - 1;
                let exponents = u64::from(Self::INFINITY.to_bits());
                let one = u64::from(Self::from(1u8).to_bits());
                let near_one = one + (bits % 17 << fraction) - (8 << fraction);
                let bits = if bits % 7 < 4 { bits & !exponents | near_one } else { bits };
                Some(Self::from_bits(bits as _)).filter(|x| !x.is_nan()).unwrap_or(Self::NAN)
            }

            fn same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || self.is_nan() && other.is_nan()
            }
        }
    )*};
}

floats!(f16 f32 f64);

/// The same sequence on every run.
pub fn random<T: Value>() -> impl Iterator<Item = T> {
    let mut generator = fastrand::Rng::with_seed(1);
    iter::repeat_with(move || T::from_random(generator.u64(..)))
}

/// Every pair of edge values, then random rows.
pub fn rows<T: Value>() -> Vec<[T; 3]> {
    let edges = T::edges();
    let count = edges.len();
    let pair = |i| [i / count, i % count, (i / count + i * 3) % count].map(|at: usize| edges[at]);
    let mut random = random();
    let random = iter::repeat_with(|| [(); 3].map(|()| random.next().unwrap()));
    (0..count * count).map(pair).chain(random.take(RANDOM_ROWS)).collect()
}

impl Module {
    /// Runs a `MAP` kernel, or a `UNIFORM_MAP` kernel if its name says so.
    pub fn map<In: Copy, Out: Copy>(&self, kernel: &str, rows: &[[In; 3]]) -> Vec<Out> {
        let (input, output) = (Buffer::from(rows), Buffer::fresh(rows.len()));
        let count = rows.len() as u32;
        let block = if kernel.starts_with("uniform_") { 1 } else { 128 };
        let arguments = [input.address(), output.address(), count.into()];
        self.launch(kernel, count.div_ceil(block), block).run(&arguments);
        output.read()
    }

    /// Checks that `holds` for each row and the kernel's result for it.
    pub fn check_that<In: Value, Out: Value>(
        &self,
        kernel: &str,
        holds: impl Fn([In; 3], Out) -> Result<(), Out>,
    ) {
        let rows = rows();
        for (&row, found) in rows.iter().zip(self.map(kernel, &rows)) {
            if let Err(expected) = holds(row, found) {
                panic!("{kernel}{row:?} gives {found:?}, not {expected:?}");
            }
        }
    }

    /// Checks that the kernel computes exactly what `model` does.
    pub fn check<In: Value, Out: Value>(&self, kernel: &str, model: impl Fn(In, In, In) -> Out) {
        self.check_that(kernel, |[a, b, c], found: Out| {
            let expected = model(a, b, c);
            if found.same(expected) { Ok(()) } else { Err(expected) }
        });
    }
}
