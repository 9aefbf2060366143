//! Computes each lane's address for a vector memory instruction, checks it against the bounds of
//! its allocation, LDS or scratch, and converts it to a host pointer.

use anyhow::{Error, Result, anyhow, ensure};

use crate::{
    Region,
    gpu::{Generation, PRIVATE_APERTURE, SCRATCH_BASE, SCRATCH_OFFSET, SHARED_APERTURE},
    operand::{Place, Scalar},
    statement::Statement,
    value::{Type, join, ones},
    waits::{Completion, Counter},
    wave::{Context, LANES, Vector, Wave, lanes, vectorised},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Scratch,
    /// Scratch, through a buffer descriptor. No other buffer is emulated.
    Buffer,
    Lds,
    /// Any of the others, as each lane's address decides.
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
        if statement.site.gpu.is_wave64() {
            statement.accesses(self.completion(statement), None);
        } else if matches!(self, Space::Lds | Space::Flat) {
            statement.accesses(Space::Lds.completion(statement), None);
        }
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

/// The host addresses of the active lanes, each valid for the access that was asked for.
#[derive(Default)]
pub(super) struct Pointers(
    /// Integers, because arithmetic on pointers does not vectorise.
    [usize; LANES],
);

impl Pointers {
    #[inline(always)]
    pub(super) fn get(&self, lane: usize) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.0[lane])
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
    /// The descriptor of a buffer access. Its scalar offset is scaled by the wave size, so the
    /// offset of one lane is that much smaller.
    descriptor: Option<Scalar>,
}

impl Address {
    /// Takes what follows the data operands: the scalar base, the offset and the cache policy.
    pub(super) fn decode(
        space: Space,
        vector: Place,
        statement: &mut Statement,
    ) -> Result<Address> {
        let descriptor =
            (space == Space::Buffer).then(|| statement.scalar(Type::U64)).transpose()?;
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
        Ok(Address {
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
    pub(super) fn resolve(
        &self,
        context: &mut Context,
        access: Access,
        pointers: &mut Pointers,
    ) -> Result<()> {
        let is_scratch = |base| context.wave.read(base) == SCRATCH_BASE + u64::from(SCRATCH_OFFSET);
        ensure!(self.descriptor.is_none_or(is_scratch), "its buffer is not the wave's scratch");
        if vectorised(
            #[inline(always)]
            || self.resolve_together(context, access, pointers),
        ) {
            return Ok(());
        }
        self.resolve_each(context, access, pointers)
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
        for (lane, pointer) in pointers.0.iter_mut().enumerate() {
            let offset = address(lane).wrapping_sub(region.start);
            // The top bit is set below the region and above it.
            outside |= (offset | last.wrapping_sub(offset)) & u64::from(exec) << (63 - lane);
            *pointer = host.wrapping_add(offset as usize);
        }
        if self.space == Space::Scratch {
            for (lane, pointer) in pointers.0.iter_mut().enumerate() {
                *pointer = pointer.wrapping_add(lane.wrapping_mul(context.wave.scratch.stride()));
            }
        }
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
        for lane in lanes(context.wave.exec()) {
            let space = match self.space {
                // Hardware chooses the aperture before it adds the offset.
                Space::Flat => Space::of_flat(addresses[lane].wrapping_sub(self.offset as u64)),
                space => space,
            };
            let segment_address = addresses[lane] & u64::from(u32::MAX);
            let (address, region) = match space {
                Space::Lds => (segment_address, Some(context.lds.region(0))),
                Space::Scratch => (segment_address, Some(context.wave.scratch.region(lane))),
                _ => (addresses[lane], context.global.region(addresses[lane])),
            };
            pointers.0[lane] = region
                .filter(|region| allows(region, address, access))
                .ok_or_else(|| refusal(lane, space, address, region, access))?
                .locate(address)
                .expose_provenance();
        }
        Ok(())
    }
}

#[inline(always)]
fn allows(region: &Region, address: u64, access: Access) -> bool {
    region.holds(address, access.bytes) & (region.writable | !access.writes)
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
