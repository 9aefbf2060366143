//! Turns a generator's words into numbers. The integers and the uniform floats are rounded as cuRAND's are.

use std::f64::consts::LOG2_E;

use kernels::*;

use crate::{functions, poisson};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Distribution {
    Bits(Type),
    Uniform(Type),
    Normal(Type),
    LogNormal(Type),
    Poisson,
}

impl Distribution {
    pub fn ty(self) -> Type {
        match self {
            Self::Bits(ty) | Self::Uniform(ty) | Self::Normal(ty) | Self::LogNormal(ty) => ty,
            Self::Poisson => Type::I32,
        }
    }

    /// Whether a number takes only a few instructions beyond its words.
    pub fn is_plain(self) -> bool {
        matches!(self, Self::Bits(_) | Self::Uniform(_))
    }
}

/// What a generator's words are, and how many a number takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Words {
    /// They have 32 bits. A double takes two, and normal numbers come in pairs, by Box and Muller's method.
    Pairs,
    /// They go from 1 to a little below 2^32. A double takes one, and normal numbers come in pairs.
    Mrg,
    /// They have 32 bits, and any number takes one.
    Single,
    /// The same with 64 bits.
    Wide,
}

const TO_32: f64 = 1.0 / (1_u64 << 32) as f64;
const TWO_TO_31: f64 = (1_u64 << 31) as f64;

/// cuRAND's factors from MRG32k3a's words to the unit interval, and to 32 bits.
const MRG_TO_UNIT: f64 = 2.328_306_549_837_829e-10;
const MRG_TO_BITS: f64 = 1.000_000_048_662;

impl Words {
    /// How many numbers are made together.
    pub fn group(self, distribution: Distribution) -> u32 {
        let is_normal =
            matches!(distribution, Distribution::Normal(_) | Distribution::LogNormal(_));
        if is_normal && matches!(self, Self::Pairs | Self::Mrg) { 2 } else { 1 }
    }

    /// How many words such a group of numbers takes.
    pub fn each_draw(self, distribution: Distribution) -> u32 {
        self.group(distribution) << u32::from(self == Self::Pairs && distribution.ty() == Type::F64)
    }

    /// A number above 0, and at most 1.
    fn uniform(self, ty: Type, next: &mut dyn FnMut() -> Value) -> Value {
        let word = next();
        match (self, ty) {
            (Self::Mrg, _) => (word.unsigned_to(Type::F64) * MRG_TO_UNIT).to(ty),
            (Self::Single, Type::F64) => word.unsigned_to(ty).mul_add(TO_32, TO_32),
            (Self::Pairs, Type::F64) => {
                centre(word.unsigned_to(Type::I64) ^ (next().unsigned_to(Type::I64) << 21), ty)
            }
            _ => centre(narrowed(word, ty), ty),
        }
    }
}

/// The high bits of a wide word that count for this type: 53 in an `I64`, or 32.
fn narrowed(word: Value, ty: Type) -> Value {
    match (word.ty(), ty) {
        (Type::I64, Type::F64) => word.shr_unsigned(11),
        (Type::I64, _) => (word >> 32).to(Type::I32),
        _ => word,
    }
}

/// Cuts the unit interval into 2^32 equal parts, or 2^53 for an `I64`, and gives the middle of the part that has
/// this number.
fn centre(bits: Value, ty: Type) -> Value {
    match bits.ty() {
        Type::I64 => {
            // Conversions are slow on RDNA. So each half goes into the fraction of a constant, and only the last
            // sum is rounded.
            let above = |constant: f64, fraction: Value| {
                (fraction | constant.to_bits() as i64).reinterpret(ty)
            };
            (above(TWO_TO_31, bits >> 32) - (TWO_TO_31 + 0.25))
                + above(0.25, ((bits & 0xffff_ffff_i64) << 1) | 1)
        }
        _ => bits.unsigned_to(ty).mul_add(TO_32, TO_32 / 2.0),
    }
}

/// Where numbers go, and what kind they are.
#[derive(Clone, Copy)]
pub struct Output {
    pub distribution: Distribution,
    pub address: u64,
    pub count: u64,
    /// The mean and the standard deviation, or the mean of a Poisson distribution.
    pub parameters: [f64; 2],
    pub poisson: Option<poisson::Aliases>,
}

impl Output {
    pub fn pass(self, pass: &mut Arguments) -> PassedOutput {
        PassedOutput {
            distribution: self.distribution,
            start: pass.pointer(self.address, self.distribution.ty()),
            count: pass.long(self.count as i64),
            parameters: self.parameters.map(|it| pass.float(Type::F64, it)),
            poisson: self.poisson.map(|it| it.pass(pass)),
        }
    }
}

#[derive(Hash)]
pub struct PassedOutput {
    pub distribution: Distribution,
    pub start: Pointer,
    pub count: Value,
    parameters: [Value; 2],
    poisson: Option<poisson::PassedAliases>,
}

impl PassedOutput {
    pub fn name(&self) -> String {
        let name = match self.distribution {
            Distribution::Bits(_) => "bits",
            Distribution::Uniform(_) => "uniform",
            Distribution::Normal(_) => "normal",
            Distribution::LogNormal(_) => "log_normal",
            Distribution::Poisson => "poisson",
        };
        format!("{name}_{}", self.distribution.ty())
    }

    pub fn store_if_inside(&self, index: Value, number: Value) {
        when(index.ge(0) & index.lt(self.count), || self.start.set(index, number));
    }

    /// The next [`Words::group`] of numbers.
    pub fn numbers(&self, words: Words, next: &mut dyn FnMut() -> Value) -> Vec<Value> {
        match self.distribution {
            Distribution::Bits(_) if words == Words::Mrg => {
                let scaled = next().unsigned_to(Type::F64) * MRG_TO_BITS;
                vec![scaled.floor().min(u32::MAX).to(Type::I32)]
            }
            Distribution::Bits(_) => vec![next()],
            Distribution::Uniform(ty) => vec![words.uniform(ty, next)],
            Distribution::Normal(ty) => self.normal(words, ty, next).collect(),
            Distribution::LogNormal(ty) => {
                self.normal(words, ty, next).map(|it| (it * LOG2_E).exp2()).collect()
            }
            Distribution::Poisson => {
                let aliases = self.poisson.as_ref().expect("the generator has made the table");
                vec![aliases.sample(centre(narrowed(next(), Type::F32), Type::F64))]
            }
        }
    }

    fn normal(
        &self,
        words: Words,
        ty: Type,
        next: &mut dyn FnMut() -> Value,
    ) -> impl Iterator<Item = Value> {
        let standard = if words.group(self.distribution) == 2 {
            let radius = (words.uniform(ty, next).ln() * -2).sqrt();
            functions::sin_cos_of_turns(words.uniform(ty, next)).map(|it| it * radius).into()
        } else {
            // The upper half is mirrored while it is an integer, so that both tails have the same resolution.
            let word = next();
            let is_upper = word.lt(0) & (narrowed(word << 1, ty) >> 1).ne(0);
            let lower = functions::normal_quantile(centre(
                narrowed(is_upper.select(word ^ -1, word), ty),
                ty,
            ));
            vec![is_upper.select(-lower, lower)]
        };
        let [mean, deviation] = self.parameters.map(|it| it.to(ty));
        standard.into_iter().map(move |it| it.mul_add(deviation, mean))
    }
}
