//! The real card behind each emulated GPU: how it is built, and how many workgroups it holds at once.

use crate::{Dispatch, descriptor::Descriptor};

/// The figures are those of AMD's specifications and manuals.
#[derive(Debug)]
pub(crate) struct Card {
    pub(crate) name: &'static str,
    pub(crate) compute_units: u32,
    /// The boost clock.
    pub(crate) megahertz: u32,
    /// The clock of the real-time counter that kernels read.
    pub(crate) counter_megahertz: u32,
    pub(crate) memory_gigabytes_per_second: u32,
    pub(crate) l2_bytes_per_cycle: u32,
    /// The SIMDs in each compute unit.
    pub(crate) simds: u32,
    pub(crate) waves_per_simd: u32,
    /// The vector registers that a SIMD's waves share.
    vgprs_per_simd: u32,
    /// A wave's registers and a workgroup's bytes of LDS are allocated in multiples of these.
    vgpr_granule: u32,
    lds_granule: u32,
    /// How many times as long an `f64` instruction takes as an `f32` one.
    pub(crate) double_cost: u32,
}

pub(crate) const RX_580: Card = Card {
    name: "Radeon RX 580",
    compute_units: 36,
    megahertz: 1340,
    counter_megahertz: 25,
    memory_gigabytes_per_second: 256,
    l2_bytes_per_cycle: 512,
    simds: 4,
    waves_per_simd: 10,
    vgprs_per_simd: 256,
    vgpr_granule: 4,
    lds_granule: 512,
    double_cost: 16,
};

pub(crate) const RADEON_VII: Card = Card {
    name: "Radeon VII",
    compute_units: 60,
    megahertz: 1750,
    memory_gigabytes_per_second: 1024,
    l2_bytes_per_cycle: 1024,
    double_cost: 4,
    ..RX_580
};

pub(crate) const MI300X: Card = Card {
    name: "Instinct MI300X",
    compute_units: 304,
    megahertz: 2100,
    counter_megahertz: 100,
    memory_gigabytes_per_second: 5300,
    l2_bytes_per_cycle: 16384,
    waves_per_simd: 8,
    vgprs_per_simd: 512,
    vgpr_granule: 8,
    double_cost: 1,
    ..RX_580
};

pub(crate) const RX_6900_XT: Card = Card {
    name: "Radeon RX 6900 XT",
    compute_units: 80,
    megahertz: 2250,
    counter_megahertz: 100,
    memory_gigabytes_per_second: 512,
    l2_bytes_per_cycle: 2048,
    simds: 2,
    waves_per_simd: 16,
    vgprs_per_simd: 1024,
    vgpr_granule: 16,
    lds_granule: 1024,
    double_cost: 16,
};

pub(crate) const RX_7900_XTX: Card = Card {
    name: "Radeon RX 7900 XTX",
    compute_units: 96,
    megahertz: 2500,
    memory_gigabytes_per_second: 960,
    l2_bytes_per_cycle: 3072,
    vgprs_per_simd: 1536,
    vgpr_granule: 24,
    double_cost: 32,
    ..RX_6900_XT
};

pub(crate) const RX_9070_XT: Card = Card {
    name: "Radeon RX 9070 XT",
    compute_units: 64,
    megahertz: 2970,
    memory_gigabytes_per_second: 640,
    l2_bytes_per_cycle: 4096,
    ..RX_7900_XTX
};

/// A compute unit has this many barriers, and each workgroup of several waves needs one.
const BARRIERS: u32 = 16;

impl Descriptor {
    /// How many of the dispatch's workgroups fit on the one or two compute units that each runs on.
    pub(crate) fn occupancy(&self, dispatch: &Dispatch) -> u32 {
        let (card, units) = (self.gpu.card, self.compute_units);
        let items: u32 = dispatch.workgroup.iter().copied().map(u32::from).product();
        let waves = items.div_ceil(self.lanes()).max(1);
        let vgprs = (self.vgprs as u32).next_multiple_of(card.vgpr_granule);
        let slots = card.waves_per_simd.min(card.vgprs_per_simd / vgprs);
        let lds = dispatch.group_segment_size.next_multiple_of(card.lds_granule);
        let limits = [
            Some(units * card.simds * slots / waves),
            (units * self.gpu.lds_bytes()).checked_div(lds),
            (waves > 1).then_some(units * BARRIERS),
        ];
        limits.into_iter().flatten().min().unwrap_or(0)
    }
}
