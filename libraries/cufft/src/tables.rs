//! The factors that kernels load. They are computed in double precision when a plan is made.

use std::f64::consts::FRAC_PI_2;

use kernels::{Allocation, Arguments, Context, Error, Pointer, Type};
use num_complex::Complex64;
use rustc_hash::FxHashMap;

use crate::stages::Stage;

/// `exp(-2 pi i k / n)`. Whole quarter turns are taken out first, so that the angle is small and exact.
pub fn root(k: u64, n: u64) -> Complex64 {
    let quarters = (4 * (k % n) + n / 2) / n;
    let rest = (4 * (k % n)) as i64 - (quarters * n) as i64;
    let turned = Complex64::cis(-FRAC_PI_2 * (rest as f64 / n as f64));
    (0..quarters).fold(turned, |it, _| Complex64::new(it.im, -it.re))
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Table {
    /// For each stage in turn, and each input of its butterflies but the first, the twiddle factors.
    Stages(Vec<Stage>),
    /// The roots of this order, for exponents below two to the power of `bits`, and then for multiples of that.
    Roots {
        order: u64,
        bits: u32,
    },
    /// The factors that turn the spectrum of a real line of this length into that of its pairs.
    Fold(u64),
    /// The factors for the reverse of [`Self::Fold`]. By symmetry only the first half of them is needed.
    Unfold(u64),
    /// Bluestein's factors for a line of this length.
    Chirp(u64),
    ConjugateChirp(u64),
    /// The spectrum of the conjugate chirp, wrapped round a `padded` line and divided by that length.
    Filter {
        length: u64,
        padded: u64,
    },
}

impl Table {
    fn values(&self) -> Vec<Complex64> {
        let chirp = |n: u64| (0..n).map(move |k| root(k * k, 2 * n));
        match *self {
            Self::Stages(ref stages) => {
                let of_stage = |&Stage { radix, done }| {
                    let order = u64::from(radix * done);
                    (1..radix)
                        .flat_map(move |m| (0..done).map(move |j| root((m * j).into(), order)))
                };
                stages.iter().flat_map(of_stage).collect()
            }
            Self::Roots { order, bits } => {
                let exponents = (0..1 << bits).chain((0..order).step_by(1 << bits));
                exponents.map(|k| root(k, order)).collect()
            }
            Self::Fold(n) => (0..n / 2).map(|k| Complex64::I * root(k, n).conj()).collect(),
            Self::Unfold(n) => (0..=n / 4).map(|k| -0.5 * Complex64::I * root(k, n)).collect(),
            Self::Chirp(n) => chirp(n).collect(),
            Self::ConjugateChirp(n) => chirp(n).map(|it| it.conj()).collect(),
            Self::Filter { length, padded } => {
                let mut line = vec![Complex64::ZERO; padded as usize];
                for (k, value) in (0..).zip(chirp(length)) {
                    line[k as usize] = value.conj() / padded as f64;
                    line[((padded - k) % padded) as usize] = line[k as usize];
                }
                rustfft::FftPlannerScalar::new().plan_fft_forward(line.len()).process(&mut line);
                line
            }
        }
    }
}

/// The tables of a plan, on the device.
pub struct Tables {
    ty: Type,
    memory: Allocation,
    offsets: FxHashMap<Table, u64>,
}

impl Tables {
    pub fn new(
        context: Context,
        ty: Type,
        tables: impl Iterator<Item = Table>,
    ) -> Result<Self, Error> {
        let (mut bytes, mut offsets) = (Vec::new(), FxHashMap::default());
        for table in tables {
            offsets.entry(table).or_insert_with_key(|table: &Table| {
                let offset = bytes.len() as u64;
                for part in table.values().into_iter().flat_map(|it| [it.re, it.im]) {
                    match ty {
                        Type::C64 => bytes.extend(part.to_le_bytes()),
                        _ => bytes.extend((part as f32).to_le_bytes()),
                    }
                }
                offset
            });
        }
        let memory = Allocation::new(context, bytes.len() as u64)?;
        memory.write(&bytes)?;
        Ok(Self { ty, memory, offsets })
    }

    pub fn pass(&self, table: &Table, pass: &mut Arguments) -> Pointer {
        pass.pointer(self.memory.address() + self.offsets[table], self.ty)
    }
}
