//! The registers of a wave, and the [`Context`] that an instruction executes in.
//!
//! Vector registers always hold 32 lanes. A wave64 has two sets of them, and swaps the sets to run
//! an instruction on its upper half.

use std::{
    mem,
    ops::{Deref, DerefMut},
};

use crate::{
    POISON,
    caches::{Caches, ScalarCache},
    estimate::Meter,
    memory::{Global, Segment},
    mode::Mode,
    operand::Scalar,
    value::join,
    waits::RegisterSet,
};

/// The lanes in a wave32, or in one half of a wave64.
pub(crate) const LANES: usize = 32;

/// A bit for each lane.
pub(crate) type Mask = u32;

/// Indices into the scalar registers.
pub(crate) const VCC: u8 = 106;
pub(crate) const TTMP: u8 = 108;
pub(crate) const M0: u8 = 125;
pub(crate) const EXEC: u8 = 126;
/// These indices exist only in the emulator. The pair at `DISCARD` takes writes to `null`, and
/// `SCC` holds the scalar condition code.
pub(crate) const DISCARD: u8 = 128;
pub(crate) const SCC: u8 = 130;

/// One 32-bit register of every lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Vector(pub(crate) [u32; LANES]);

impl Vector {
    #[inline(always)]
    pub(crate) fn from_fn(mut lane_value: impl FnMut(usize) -> u32) -> Vector {
        let mut vector = Vector::default();
        for lane in 0..LANES {
            vector[lane] = lane_value(lane);
        }
        vector
    }

    /// Takes the `bits` of `new` in the lanes of `mask`.
    #[inline(always)]
    pub(crate) fn merge(&mut self, new: &Vector, mask: Mask, bits: u32) {
        if mask == Mask::MAX && bits == u32::MAX {
            *self = *new;
            return;
        }
        for lane in 0..LANES {
            let taken = if has(mask, lane) { bits } else { 0 };
            self[lane] = self[lane] & !taken | new[lane] & taken;
        }
    }
}

impl Deref for Vector {
    type Target = [u32; LANES];

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Vector {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

#[inline(always)]
pub(crate) fn has(mask: Mask, lane: usize) -> bool {
    mask & 1 << lane != 0
}

/// The lanes of `mask`, in order.
#[inline(always)]
pub(crate) fn lanes(mask: Mask) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |&lane| has(mask, lane))
}

/// Runs `work`. The code that is inlined into it uses AVX2 and FMA if the host has them.
#[multiversion::multiversion(targets("x86_64+avx2+fma+bmi1+bmi2+lzcnt+popcnt"))]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    work()
}

pub(crate) struct Wave {
    /// It has 256 entries, so that indexing with a `u8` needs no bounds check.
    pub(crate) sgprs: [u32; 256],
    pub(crate) vgprs: Vec<Vector>,
    pub(crate) mode: Mode,
    pub(crate) scratch: Segment,
    pub(crate) is_wave64: bool,
    /// The first lane of the half that `vgprs` and `scratch` hold. It is 0 between instructions.
    pub(crate) first_lane: u32,
    other_half: (Vec<Vector>, Segment),
    /// The mask bits that the lower half has computed. They are written only with the upper half's,
    /// because that half may still read the register's old value.
    lower_mask: Mask,
}

impl Default for Wave {
    fn default() -> Self {
        Wave {
            sgprs: [POISON; 256],
            vgprs: Vec::new(),
            mode: Mode::default(),
            scratch: Segment::default(),
            is_wave64: false,
            first_lane: 0,
            other_half: Default::default(),
            lower_mask: 0,
        }
    }
}

impl Wave {
    #[inline(always)]
    pub(crate) fn sgpr(&self, index: u8) -> u32 {
        self.sgprs[usize::from(index)]
    }

    #[inline(always)]
    pub(crate) fn exec(&self) -> Mask {
        self.sgpr(EXEC + (self.first_lane / 32) as u8)
    }

    pub(crate) fn lanes(&self) -> usize {
        LANES << usize::from(self.is_wave64)
    }

    /// The mask in a register, for the whole wave.
    #[inline(always)]
    pub(crate) fn whole_mask(&self, first: u8) -> u64 {
        join(self.sgpr(first), if self.is_wave64 { self.sgpr(first + 1) } else { 0 })
    }

    #[inline(always)]
    pub(crate) fn write_mask(&mut self, first: u8, mask: Mask) {
        match (self.is_wave64, self.first_lane) {
            (false, _) => self.write(first, 1, mask.into()),
            (true, 0) => self.lower_mask = mask,
            (true, _) => self.write(first, 2, join(self.lower_mask, mask)),
        }
    }

    #[inline(always)]
    pub(crate) fn swap_halves(&mut self) {
        mem::swap(&mut self.vgprs, &mut self.other_half.0);
        mem::swap(&mut self.scratch, &mut self.other_half.1);
        self.first_lane ^= 32;
    }

    pub(crate) fn each_half(&mut self, mut work: impl FnMut(&mut Wave)) {
        work(self);
        if self.is_wave64 {
            self.swap_halves();
            work(self);
            self.swap_halves();
        }
    }

    /// One lane of a VGPR, from either half. The lane number wraps at the wave size. It must not be
    /// called while the halves are swapped.
    #[inline]
    pub(crate) fn lane(&mut self, register: usize, lane: usize) -> &mut u32 {
        let is_upper = self.is_wave64 && lane & LANES != 0;
        &mut (if is_upper { &mut self.other_half.0 } else { &mut self.vgprs })[register]
            [lane % LANES]
    }

    /// Reads a VGPR of both halves. It must not be called while they are swapped.
    #[inline(always)]
    pub(crate) fn in_all_lanes(&self, register: usize) -> [u32; 2 * LANES] {
        let mut values = [0; 2 * LANES];
        values[..LANES].copy_from_slice(&*self.vgprs[register]);
        if self.is_wave64 {
            values[LANES..].copy_from_slice(&*self.other_half.0[register]);
        }
        values
    }

    /// Writes a VGPR in the lanes of `mask`. It must not be called while the halves are swapped.
    #[inline(always)]
    pub(crate) fn set_lanes(&mut self, register: usize, values: &[u32; 2 * LANES], mask: u64) {
        self.vgprs[register].merge(&Vector::from_fn(|lane| values[lane]), mask as Mask, u32::MAX);
        if self.is_wave64 {
            let upper = Vector::from_fn(|lane| values[LANES + lane]);
            self.other_half.0[register].merge(&upper, (mask >> LANES) as Mask, u32::MAX);
        }
    }

    /// Reads 64 bits. A narrower operand is in the low bits.
    #[inline(always)]
    pub(crate) fn read(&self, source: Scalar) -> u64 {
        match source {
            Scalar::Register(index) => join(self.sgpr(index), self.sgpr(index.wrapping_add(1))),
            Scalar::Constant(bits) => bits,
        }
    }

    /// Writes one or two scalar registers.
    #[inline(always)]
    pub(crate) fn write(&mut self, first: u8, words: usize, bits: u64) {
        self.sgprs[usize::from(first)] = bits as u32;
        if words == 2 {
            self.sgprs[usize::from(first.wrapping_add(1))] = (bits >> 32) as u32;
        }
    }
}

/// Where a wave goes at the end of a block.
#[derive(Clone, Copy)]
pub(crate) enum Flow {
    Next,
    Jump(u64),
    Barrier,
    End,
}

/// Temporary storage for the operands and results of vector instructions. It is reused, so that no
/// instruction has to zero its own.
#[derive(Default)]
pub(crate) struct Buffers {
    pub(crate) sources: [[Vector; 2]; 5],
    /// The low word, the high word and the flag, for each of two operations issued together.
    pub(crate) results: [[Vector; 3]; 2],
}

/// Everything that an instruction can read or change.
pub(crate) struct Context<'a, 'kernel, 'memory> {
    pub(crate) wave: &'a mut Wave,
    pub(crate) lds: &'a mut Segment,
    pub(crate) global: &'a mut Global<'memory>,
    pub(crate) caches: &'a mut Caches,
    pub(crate) scalar_cache: &'a ScalarCache,
    pub(crate) meter: Option<&'a mut Meter<'kernel>>,
    pub(crate) buffers: &'a mut Buffers,
    pub(crate) flow: Flow,
    /// The registers that the block's last instruction has chosen by an index. Their loads must be complete.
    pub(crate) indexed: Option<RegisterSet>,
}
