//! The Poisson distribution, as a table for Walker's method of aliases. The table has the form that the
//! functions in cuRAND's device headers read.

use kernels::*;
use math_types::CURAND_M2;

pub const LARGEST_MEAN: f64 = 400_000.0;

/// An outcome is left out if it is this much rarer than the commonest.
const NEGLIGIBLE: f64 = 1e-15;

/// The unit interval has an equal slot for each outcome. Below its threshold a slot gives that outcome, and
/// above it another.
pub struct Table {
    smallest: u32,
    thresholds: Vec<f64>,
    aliases: Vec<u32>,
}

impl Table {
    pub fn new(mean: f64) -> Self {
        let mode = mean as u32;
        let side = |ratios: &mut dyn Iterator<Item = f64>| {
            let weights = ratios.scan(1.0, |weight, ratio| {
                *weight *= ratio;
                Some(*weight)
            });
            Vec::from_iter(weights.take_while(|&it| it > NEGLIGIBLE))
        };
        let below = side(&mut (1..=mode).rev().map(|k| f64::from(k) / mean));
        let above = side(&mut (mode + 1..).map(|k| mean / f64::from(k)));
        let mut shares = Vec::from_iter(below.iter().rev().chain(&[1.0]).chain(&above).copied());
        let (slots, total) = (shares.len(), shares.iter().sum::<f64>());
        shares.iter_mut().for_each(|it| *it *= slots as f64 / total);

        let (mut rare, mut common): (Vec<_>, Vec<_>) = (0..slots).partition(|&it| shares[it] < 1.0);
        let mut aliases = Vec::from_iter(0..slots as u32);
        while let (Some(slot), Some(&filler)) = (rare.pop(), common.last()) {
            aliases[slot] = filler as u32;
            shares[filler] -= 1.0 - shares[slot];
            if shares[filler] < 1.0 {
                rare.extend(common.pop());
            }
        }
        let mut thresholds =
            Vec::from_iter((0..slots).map(|it| (it as f64 + shares[it]) / slots as f64));
        // A uniform number can be exactly 1, which is one slot further.
        thresholds.push(0.0);
        aliases.push(below.len() as u32);
        Self { smallest: mode - below.len() as u32, thresholds, aliases }
    }

    pub fn bytes(&self) -> Vec<u8> {
        [bytemuck::cast_slice(&self.thresholds), bytemuck::cast_slice(&self.aliases)].concat()
    }

    /// What a kernel needs to know of the table, once [`Self::bytes`] have been copied to this address.
    pub fn at(&self, address: u64) -> Aliases {
        Aliases { address, smallest: self.smallest, slots: self.aliases.len() as u32 - 1 }
    }

    /// A `curandDiscreteDistribution_st` for this address, followed by the two structs and the table that it
    /// leads to.
    pub fn as_struct(&self, address: u64) -> Vec<u8> {
        let [shifted, histogram, table] = [6, 10, 15].map(|words| address + 8 * words);
        let Aliases { smallest, slots, .. } = self.at(table);
        let structs: [&[u64]; 3] = [
            &[0, shifted, 0, 0, 0, CURAND_M2.0.into()],
            &[histogram, 0, u64::from(smallest) | u64::from(slots) << 32, 0],
            &[table, 0, table + 8 * u64::from(slots + 1), 0, 0],
        ];
        [bytemuck::cast_slice(&structs.concat()), &self.bytes()[..]].concat()
    }
}

#[derive(Clone, Copy)]
pub struct Aliases {
    address: u64,
    smallest: u32,
    slots: u32,
}

impl Aliases {
    pub fn pass(self, pass: &mut Arguments) -> PassedAliases {
        let [smallest, slots] = [self.smallest, self.slots].map(|it| pass.int(it as i32));
        PassedAliases { thresholds: pass.pointer(self.address, Type::F64), smallest, slots }
    }
}

#[derive(Hash)]
pub struct PassedAliases {
    thresholds: Pointer,
    smallest: Value,
    slots: Value,
}

impl PassedAliases {
    pub fn sample(&self, uniform: Value) -> Value {
        let slot = (uniform * self.slots.to(Type::F64)).floor().to(Type::I32);
        let alias = (self.thresholds + self.slots + 1).cast(Type::I32).at(slot);
        uniform.lt(self.thresholds.at(slot)).select(slot, alias) + self.smallest
    }
}
