//! Computes each lane's address for a vector memory instruction, checks it against the bounds of
//! its allocation, LDS or scratch, and converts it to a host pointer.

use anyhow::{Error, Result, anyhow, ensure};

use crate::{
    Region,
    caches::{Level, Location},
    gpu::{Generation, PRIVATE_APERTURE, SCRATCH_BASE, SCRATCH_OFFSET, SHARED_APERTURE},
    operand::{Place, Scalar},
    statement::Statement,
    value::{Type, join, ones},
    waits::{Completion, Counter},
    wave::{Context, LANES, Mask, Vector, Wave, lanes},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Scratch,
    /// Scratch or global memory, through a buffer descriptor. It has no stride and no format.
    Buffer,
    Lds,
    /// Global memory, scratch or LDS, as each lane's address decides.
    Flat,
}

impl Space {
    /// The spaces whose instructions share their names, by prefix.
    pub(super) const FLAT_FAMILY: [(&str, Space); 4] = [
        ("buffer", Space::Buffer),
        ("global", Space::Global),
        ("scratch", Space::Scratch),
        ("flat", Space::Flat),
    ];

    pub(super) fn completion(self, statement: &Statement) -> Completion {
        match self {
            // Polaris reaches global memory with flat instructions, and its code waits for them
            // with `vmcnt` alone.
            Space::Flat if statement.site.gpu.generation == Generation::Gcn3 => {
                Space::Global.completion(statement)
            }
            Space::Global | Space::Scratch | Space::Buffer => Completion::InOrder(&[Counter::Vm]),
            Space::Lds => Completion::InOrder(&[Counter::Lgkm]),
            Space::Flat => Completion::InOrder(&[Counter::Vm, Counter::Lgkm]),
        }
    }

    /// Notes an access that returns no value. Before RDNA a store counts on the same counter as a
    /// load. From RDNA on, that holds only for `lgkmcnt`.
    pub(super) fn note_store(self, statement: &mut Statement) {
        let completion = match self {
            _ if statement.site.gpu.is_wave64() => self.completion(statement),
            Space::Lds => self.completion(statement),
            Space::Flat => Completion::InOrder(&[Counter::Vs, Counter::Lgkm]),
            _ => Completion::InOrder(&[Counter::Vs]),
        };
        statement.accesses(completion, None);
    }

    #[inline(always)]
    fn of_flat(address: u64) -> Space {
        match address >> 32 << 32 {
            SHARED_APERTURE => Space::Lds,
            PRIVATE_APERTURE => Space::Scratch,
            _ => Space::Global,
        }
    }
}

/// On a card, a read beyond the end of LDS gives zero. That is nearly always a bug, so here it is a fault,
/// except in this range. Hand-written kernels clear registers by reading from it, and an index that is only a
/// little off cannot reach it.
const FAR_BEYOND_LDS: std::ops::Range<u64> = 1 << 20..1 << 24;

/// Where the accesses of the active lanes go.
#[derive(Default)]
pub(super) struct Pointers {
    /// The host addresses, each valid for the access that was asked for. They are integers, because
    /// arithmetic on pointers does not vectorise.
    pub(super) hosts: [usize; LANES],
    addresses: [u64; LANES],
    /// The lanes that address global memory.
    pub(super) global: Mask,
    /// The lanes that are wholly beyond the end of their buffer or of LDS, and have no host address.
    pub(super) outside: Mask,
    /// For a lane whose access is only partly beyond that end, the number of bytes that are.
    pub(super) missing: [u8; LANES],
}

impl Pointers {
    #[inline(always)]
    pub(super) fn location(&self, lane: usize) -> Location {
        Location { address: self.addresses[lane], host: self.hosts[lane] }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub(super) bytes: u64,
    pub(super) writes: bool,
}

/// An address operand: the sum of a vector register, a scalar and an immediate offset.
#[derive(Clone, Copy)]
pub(super) struct Address {
    space: Space,
    /// The first register and how many there are.
    vector: (usize, usize),
    scalar: Scalar,
    offset: i64,
    /// The first register of a buffer's descriptor. In scratch the scalar offset is scaled by the wave
    /// size, so the offset of one lane is that much smaller.
    descriptor: Option<u8>,
    /// The first cache that a load uses.
    pub(super) load_level: Level,
    /// The first cache that a store uses.
    pub(super) store_level: Level,
}

impl Address {
    /// Takes what follows the data operands: the scalar base, the offset and the cache policy.
    pub(super) fn decode(
        space: Space,
        vector: Place,
        statement: &mut Statement,
    ) -> Result<Address> {
        let descriptor = (space == Space::Buffer).then(|| statement.used()?.sgpr()).transpose()?;
        // A buffer is treated as scratch, unless `resolve` finds that its descriptor points elsewhere.
        let space = if descriptor.is_some() { Space::Scratch } else { space };
        let scalar = match space {
            Space::Global => statement.scalar(Type::U64)?,
            Space::Scratch | Space::Buffer => statement.scalar(Type::B32)?,
            Space::Lds | Space::Flat => Scalar::Constant(0),
        };
        let vector = match vector {
            Place::Vgprs { first, count } => (first, count),
            _ => (0, 0),
        };
        let [glc, _, dlc, _] = ["glc", "slc", "dlc", "offen"].map(|it| statement.flag(it));
        if glc || dlc {
            statement.may_poll();
        }
        let generation = statement.site.gpu.generation;
        Ok(Address {
            load_level: Level::of_load(generation, glc, dlc),
            store_level: Level::of_store(generation, dlc),
            space,
            vector,
            scalar,
            offset: statement.number("offset").unwrap_or(0),
            descriptor,
        })
    }

    pub(super) fn with_offset(self, offset: i64) -> Address {
        Address { offset, ..self }
    }

    /// Each lane's address.
    #[inline(always)]
    fn in_lanes<'a>(&self, wave: &'a Wave) -> impl Fn(usize) -> u64 + use<'a> {
        static ZERO: Vector = Vector([0; LANES]);
        let (first, count) = self.vector;
        let low = if count > 0 { &wave.vgprs[first] } else { &ZERO };
        let high = if count > 1 { &wave.vgprs[first + 1] } else { &ZERO };
        let base = match self.descriptor {
            Some(_) => (wave.read(self.scalar) as u32 / wave.lanes() as u32).into(),
            None => wave.read(self.scalar),
        };
        let base = base.wrapping_add_signed(self.offset);
        let kept = ones(if matches!(self.space, Space::Lds | Space::Scratch) { 32 } else { 64 });
        move |lane| join(low[lane], high[lane]).wrapping_add(base) & kept
    }

    /// Faults unless every active lane's access lies in one region that allows it.
    #[inline(always)]
    pub(super) fn resolve(
        &self,
        context: &mut Context,
        access: Access,
        pointers: &mut Pointers,
    ) -> Result<()> {
        let base = self.descriptor.map(|it| context.wave.read(Scalar::Register(it)));
        if base.is_some_and(|it| it != SCRATCH_BASE + u64::from(SCRATCH_OFFSET)) {
            self.resolve_in_buffer(context, access, pointers)?;
        } else if !self.resolve_together(context, access, pointers) {
            self.resolve_each(context, access, pointers)?;
        }
        if context.meter.is_some() {
            self.meter(context, access, pointers);
        }
        Ok(())
    }

    /// A word that lies beyond the buffer's size reads as zero, and is not written. The scalar offset counts
    /// towards that, but is added without wrapping.
    #[inline(never)]
    fn resolve_in_buffer(
        &self,
        context: &mut Context,
        access: Access,
        pointers: &mut Pointers,
    ) -> Result<()> {
        let (wave, first) = (&*context.wave, self.descriptor.unwrap_or_default());
        let (base, size) = (wave.read(Scalar::Register(first)), u64::from(wave.sgpr(first + 2)));
        ensure!(base >> 48 == 0, "a buffer with a stride is not emulated");
        let skipped = u64::from(wave.read(self.scalar) as u32);
        let (start, size) = (base + skipped, size.saturating_sub(skipped));
        let offset = Address { scalar: Scalar::Constant(0), ..*self }.in_lanes(wave);
        for lane in lanes(wave.exec()) {
            let (address, room) = (start + offset(lane), size.saturating_sub(offset(lane)));
            let bytes = access.bytes.min(room.next_multiple_of(4));
            if bytes == 0 {
                pointers.outside |= 1 << lane;
                continue;
            }
            let region = context.global.region(address);
            pointers.hosts[lane] =
                locate(lane, Space::Global, address, region, Access { bytes, ..access })?;
            (pointers.addresses[lane], pointers.missing[lane]) =
                (address, (access.bytes - bytes) as u8);
            pointers.global |= 1 << lane;
        }
        Ok(())
    }

    #[cold]
    fn meter(&self, context: &mut Context, access: Access, pointers: &Pointers) {
        let Some(meter) = &mut context.meter else { return };
        let (traffic, lds) = (&mut meter.traffic, context.lds.region(0));
        let reaches_lds = |&lane: &usize| lds.contains(pointers.hosts[lane] as _);
        let others = context.wave.exec() & !pointers.global & !pointers.outside;
        let in_lds = lanes(others).filter(reaches_lds).fold(0, |mask, lane| mask | 1 << lane);
        traffic.in_lds(&pointers.addresses, in_lds, access.bytes);
        traffic.scratch_accesses += u64::from(others != in_lds);
        if in_lds != context.wave.exec() {
            traffic.moves(access.bytes);
        }
        for address in lanes(pointers.global).map(|lane| pointers.addresses[lane]) {
            let start = context.global.region(address).map_or(0, |it| it.start);
            traffic.in_allocation(start, address..address + access.bytes, access.writes);
        }
    }

    /// The fast path, for when one region holds the accesses of all active lanes. Returns whether
    /// it does.
    #[inline(always)]
    fn resolve_together(
        &self,
        context: &mut Context,
        access: Access,
        pointers: &mut Pointers,
    ) -> bool {
        let exec = context.wave.exec();
        let leader = self.in_lanes(context.wave)(exec.trailing_zeros() as usize % LANES);
        let region = match self.space {
            Space::Lds => Some(context.lds.region(0)),
            Space::Scratch => Some(context.wave.scratch.region(0)),
            Space::Flat if Space::of_flat(leader) != Space::Global => None,
            _ => context.global.region(leader),
        };
        let Some(region) = region.filter(|region| allows(region, leader, access)) else {
            return false;
        };
        let (address, last) = (self.in_lanes(context.wave), region.len - access.bytes);
        let host = region.host.expose_provenance();
        let mut outside = 0;
        for (lane, pointer) in pointers.hosts.iter_mut().enumerate() {
            pointers.addresses[lane] = address(lane);
            let offset = address(lane).wrapping_sub(region.start);
            // The top bit is set below the region and above it.
            outside |= (offset | last.wrapping_sub(offset)) & u64::from(exec) << (63 - lane);
            *pointer = host.wrapping_add(offset as usize);
        }
        if self.space == Space::Scratch {
            for (lane, pointer) in pointers.hosts.iter_mut().enumerate() {
                *pointer = pointer.wrapping_add(lane.wrapping_mul(context.wave.scratch.stride()));
            }
        }
        pointers.global = if matches!(self.space, Space::Lds | Space::Scratch) { 0 } else { exec };
        outside >> 63 == 0
    }

    #[inline(never)]
    fn resolve_each(
        &self,
        context: &mut Context,
        access: Access,
        pointers: &mut Pointers,
    ) -> Result<()> {
        let addresses: [u64; LANES] = std::array::from_fn(self.in_lanes(context.wave));
        pointers.global = 0;
        for lane in lanes(context.wave.exec()) {
            let space = match self.space {
                // Hardware chooses the aperture before it adds the offset.
                Space::Flat => Space::of_flat(addresses[lane].wrapping_sub(self.offset as u64)),
                space => space,
            };
            let segment_address = addresses[lane] & u64::from(u32::MAX);
            // The idle lanes of some tuned kernels read just beyond LDS, and an estimate must be able to run
            // those kernels.
            let is_excused = FAR_BEYOND_LDS.contains(&segment_address)
                || context.meter.is_some()
                    && !allows(&context.lds.region(0), segment_address, access);
            if space == Space::Lds && !access.writes && is_excused {
                pointers.outside |= 1 << lane;
                continue;
            }
            let (address, region) = match space {
                Space::Lds if access.writes => (segment_address, Some(context.lds.region(0))),
                Space::Lds => (segment_address, Some(context.lds.granules())),
                Space::Scratch => (segment_address, Some(context.wave.scratch.region(lane))),
                _ => (addresses[lane], context.global.region(addresses[lane])),
            };
            pointers.hosts[lane] = locate(lane, space, address, region, access)?;
            pointers.addresses[lane] = address;
            pointers.global |= Mask::from(space == Space::Global) << lane;
        }
        Ok(())
    }
}

#[inline(always)]
fn allows(region: &Region, address: u64, access: Access) -> bool {
    region.holds(address, access.bytes) & (region.writable | !access.writes)
}

/// The host address of a lane's access, if the region allows it.
fn locate(
    lane: usize,
    space: Space,
    address: u64,
    region: Option<Region>,
    access: Access,
) -> Result<usize> {
    let allowed = region.filter(|region| allows(region, address, access));
    let region = allowed.ok_or_else(|| refusal(lane, space, address, region, access))?;
    Ok(region.locate(address).expose_provenance())
}

#[cold]
fn refusal(
    lane: usize,
    space: Space,
    address: u64,
    region: Option<Region>,
    access: Access,
) -> Error {
    let problem = match (space, region) {
        (_, None) => "outside every allocation".to_owned(),
        (Space::Lds, Some(Region { len, .. })) => format!("beyond the {len} bytes of LDS"),
        (Space::Scratch, Some(Region { len, .. })) => format!("beyond the {len} bytes of scratch"),
        (_, Some(region)) if region.holds(address, access.bytes) => "which is read-only".to_owned(),
        (_, Some(Region { start, len, .. })) => {
            format!("past the end of the {len}-byte allocation at {start:#x}")
        }
    };
    let verb = if access.writes { "writes" } else { "reads" };
    anyhow!("lane {lane} {verb} {} bytes at address {address:#x}, {problem}", access.bytes)
}
