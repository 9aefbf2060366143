//! The instruction that tests a ray against a node of a bounding volume hierarchy.
//!
//! AMD's manuals give its operands and its descriptor. The layout of a node and the arithmetic are those of the
//! model of this instruction in AMD's GPURT. Only nodes with four boxes of `f32`s are emulated.

use std::array;

use anyhow::{Result, ensure};

use super::{Action, Table, action};
use crate::{
    gpu::Generation,
    statement::Statement,
    value::join,
    waits::{Completion, Counter, Registers},
    wave::lanes,
};

const BOX_NODE: u64 = 5;
const NODE_BYTES: usize = 128;
const MISS: u32 = u32::MAX;

pub(super) fn define(table: &mut Table) {
    table.add("image_bvh64_intersect_ray", intersect);
}

struct Descriptor {
    base: u64,
    /// The factor by which the distance to a box's far side grows.
    growth: f32,
    sorts: bool,
    /// In units of 64 bytes.
    last_node: u64,
}

impl Descriptor {
    fn decode(words: &[u32]) -> Result<Self> {
        let bits = words.iter().rfold(0, |bits, &word| bits << 32 | u128::from(word));
        let field = |first: u32, width: u32| (bits >> first & ((1 << width) - 1)) as u64;
        ensure!(field(124, 4) == 8, "the descriptor is not that of a BVH");
        ensure!(field(40, 15) | field(106, 14) == 0, "this mode of a BVH is not emulated");
        Ok(Self {
            base: field(0, 40) << 8,
            growth: 1.0 + field(55, 8) as f32 / (1 << 24) as f32,
            sorts: field(63, 1) == 1,
            last_node: field(64, 42),
        })
    }
}

struct Ray {
    extent: f32,
    origin: [f32; 3],
    inverse_direction: [f32; 3],
}

impl Ray {
    /// The distance at which the ray enters a box, if it does. An axis whose distance is a NaN limits nothing.
    fn entry(&self, corners: [[f32; 3]; 2], growth: f32) -> Option<f32> {
        let (mut near, mut far) = (f32::NAN, f32::NAN);
        for (axis, inverse) in self.inverse_direction.into_iter().enumerate() {
            let [low, high] = corners.map(|corner| (corner[axis] - self.origin[axis]) * inverse);
            let (first, last) = if inverse >= 0.0 { (low, high) } else { (high, low) };
            (near, far) = (near.max(first), far.min(last));
        }
        let is_hit = near.max(0.0) <= far.min(self.extent) * growth;
        (is_hit && !near.is_nan() && !far.is_nan()).then(|| near.max(0.0))
    }

    fn children(&self, node: &[u8; NODE_BYTES], descriptor: &Descriptor) -> [u32; 4] {
        let word = |index: usize| u32::from_le_bytes(node.as_chunks().0[index]);
        let mut hits: [_; 4] = array::from_fn(|child| {
            let corner = |first| array::from_fn(|axis| f32::from_bits(word(first + axis)));
            let entry = self.entry([4 + 6 * child, 7 + 6 * child].map(corner), descriptor.growth);
            entry.map_or((MISS, 0.0), |distance| (word(child), distance))
        });
        if descriptor.sorts {
            hits.sort_by(|a, b| (a.0 == MISS).cmp(&(b.0 == MISS)).then(a.1.total_cmp(&b.1)));
        }
        hits.map(|(child, _)| child)
    }
}

fn intersect(statement: &mut Statement) -> Result<Action> {
    let first = statement.place()?.vgprs(4)?;
    let sources = statement.vgpr_list()?;
    ensure!(sources.len() >= 12, "directions of 16 bits are not emulated");
    let descriptor = usize::from(statement.scalar_destination()?);
    let is_apart = statement.site.gpu.generation == Generation::Rdna4;
    let counter: &[_] = if is_apart { &[Counter::Bvh] } else { &[Counter::Vm] };
    statement.accesses(Completion::InOrder(counter), Some(Registers::vector(first, 4)));
    action(move |context| {
        let wave = &mut *context.wave;
        if let Some(meter) = &mut context.meter {
            meter.traffic.moves(NODE_BYTES as u64);
        }
        // The descriptor need not be valid if no lane is active.
        if wave.exec() == 0 {
            return Ok(());
        }
        let descriptor = Descriptor::decode(&wave.sgprs[descriptor..][..4])?;
        for lane in lanes(wave.exec()) {
            let word = |index: usize| wave.vgprs[sources[index]][lane];
            let floats = |first| array::from_fn(|axis| f32::from_bits(word(first + axis)));
            let pointer = join(word(0), word(1));
            ensure!(pointer & 7 == BOX_NODE, "a node of type {} is not emulated", pointer & 7);
            ensure!(pointer >> 3 <= descriptor.last_node, "node {pointer:#x} is outside the BVH");
            let (address, mut node) = (descriptor.base + (pointer >> 3 << 6), [0; NODE_BYTES]);
            let is_whole = context.global.read(address, &mut node)? == NODE_BYTES;
            ensure!(is_whole, "the node at {address:#x} ends outside its allocation");
            if let Some(meter) = &mut context.meter {
                let start = context.global.region(address).map_or(0, |it| it.start);
                meter.traffic.in_allocation(start, address..address + NODE_BYTES as u64, false);
            }
            let extent = f32::from_bits(word(2));
            let ray = Ray { extent, origin: floats(3), inverse_direction: floats(9) };
            for (register, child) in (first..).zip(ray.children(&node, &descriptor)) {
                wave.vgprs[register][lane] = child;
            }
        }
        Ok(())
    })
}
