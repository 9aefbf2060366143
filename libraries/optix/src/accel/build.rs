//! Queues the steps of a build or an update. None of them waits, so a build can be captured into a graph.

use kernels::*;
use optix_pipeline::layout::{
    self, LEAVES_OFFSET, Leaf, NODE_BYTES, ROOT_OFFSET, header, instance, row,
};
use optix_types::*;

use super::{
    gather::{self, Targets},
    input::{Part, Scene},
    require, size_in,
    tree::{self, Corners, Node, Places, Tree},
};
use crate::{Error, Result, error::valid};

const BOX_BYTES: u64 = size_of::<Corners>() as u64;

/// The places of a structure's parts.
#[derive(Clone, Copy)]
pub struct Plan {
    leaves: u32,
    leaf_words: u32,
    leaf_kind: Leaf,
    rows: u32,
}

impl Plan {
    pub fn of(scene: &Scene) -> Self {
        match *scene {
            Scene::Geometry(shape, ref parts) => Self {
                leaves: parts.iter().map(|it| it.count).sum(),
                leaf_words: layout::leaf_words(shape),
                leaf_kind: Leaf::of(shape),
                rows: parts.iter().map(|it| it.rows.len() as u32).sum(),
            },
            Scene::Instances { count, .. } => Self {
                leaves: count,
                leaf_words: instance::WORDS,
                leaf_kind: Leaf::Instance,
                rows: 0,
            },
        }
    }

    fn leaf_offset(self, leaf: u32) -> u64 {
        LEAVES_OFFSET + u64::from(leaf) * u64::from(4 * self.leaf_words)
    }

    fn table_offset(self) -> u64 {
        self.leaf_offset(self.leaves)
    }

    fn nodes_offset(self) -> u64 {
        (self.table_offset() + u64::from(4 * row::WORDS * self.rows)).next_multiple_of(NODE_BYTES)
    }

    pub fn most_bytes(self) -> u64 {
        self.nodes_offset() + NODE_BYTES * Tree::most_nodes_below_root(self.leaves)
    }

    /// The words of the header that an update leaves as they are.
    fn fixed_words(self) -> [(u32, u32); 4] {
        let table = (self.table_offset() / 4) as u32;
        [
            (header::LEAVES, self.leaves),
            (header::LEAF_WORDS, self.leaf_words),
            (header::TABLE, table),
            (header::ROWS, self.rows),
        ]
    }
}

pub fn build(
    queue: &Queue,
    scene: &Scene,
    options: &OptixAccelBuildOptions,
    output: u64,
    room: u64,
) -> Result {
    let (plan, flags) = (Plan::of(scene), options.buildFlags);
    let is_update = match options.operation {
        OPTIX_BUILD_OPERATION_BUILD => false,
        OPTIX_BUILD_OPERATION_UPDATE => true,
        _ => return Err(Error::invalid("an unknown build operation")),
    };
    valid(
        !is_update || flags & OPTIX_BUILD_FLAG_ALLOW_UPDATE.0 != 0,
        "an update without OPTIX_BUILD_FLAG_ALLOW_UPDATE",
    )?;
    // A structure that is updated may have been compacted, and so have less room than a build needs.
    let least = if is_update { plan.nodes_offset() } else { plan.most_bytes() };
    valid(room >= least, format_args!("an outputBuffer of {room} bytes, where it needs {least}"))?;

    // The host sees the header, the root and the other nodes in a row, and then the boxes.
    let node_bytes = (room.min(plan.most_bytes()) - plan.nodes_offset()) / NODE_BYTES * NODE_BYTES;
    let boxes_offset = LEAVES_OFFSET + node_bytes;
    let staging = queue.staging((boxes_offset + BOX_BYTES * u64::from(plan.leaves)) as usize)?;
    let pieces = [
        (output, staging.address(), LEAVES_OFFSET),
        (output + plan.nodes_offset(), staging.address() + LEAVES_OFFSET, node_bytes),
    ];
    if is_update {
        check_update(queue, plan, output, room)?;
        pieces.iter().try_for_each(|&(device, host, bytes)| queue.copy(host, device, bytes))?;
    }
    gather(queue, scene, plan, output, staging.address() + boxes_offset)?;
    staging.on_host(move |bytes| {
        let (structure, boxes) = bytes.split_at_mut(boxes_offset as usize);
        let (head, nodes) = structure.split_at_mut(ROOT_OFFSET as usize);
        let [head]: &mut [[u32; 32]] = bytemuck::cast_slice_mut(head) else {
            unreachable!("it has that size")
        };
        let (nodes, boxes) = (bytemuck::cast_slice_mut(nodes), bytemuck::cast_slice(boxes));
        tree::on_cores(boxes.len(), || arrange(plan, flags, is_update, head, nodes, boxes));
    })?;
    pieces.iter().try_for_each(|&(device, host, bytes)| queue.copy(device, host, bytes))?;
    check_built(queue, output)
}

/// Fails the context if the host's step has failed. That step then sets every bit of its output, so the size is
/// negative, and every ray would miss.
fn check_built(queue: &Queue, output: u64) -> Result {
    let pass = |pass: &mut Arguments| pass.pointer(output, Type::I32);
    Ok(queue.for_each("optix_check_built", 1, pass, |structure: Pointer, _| {
        require(size_in(structure).gt(0), "the host could build an acceleration structure");
    })?)
}

fn check_update(queue: &Queue, plan: Plan, output: u64, room: u64) -> Result {
    let pass = |pass: &mut Arguments| {
        let words = plan.fixed_words().map(|(place, word)| (place, pass.int(word as i32)));
        (pass.pointer(output, Type::I32), pass.long(room as i64), words)
    };
    type Passed = (Pointer, Value, [(u32, Value); 4]);
    Ok(queue.for_each("optix_check_update", 1, pass, |(old, room, words): Passed, _| {
        let may_change = (old.at(header::BUILD_FLAGS) & OPTIX_BUILD_FLAG_ALLOW_UPDATE.0).ne(0);
        let is_alike =
            words.iter().fold(may_change & size_in(old).le(room), |all, &(place, it)| {
                all & old.at(place).eq(it)
            });
        require(
            is_alike,
            "an update is of a structure that was built from the same counts, to be updated",
        );
    })?)
}

fn gather(queue: &Queue, scene: &Scene, plan: Plan, output: u64, boxes: u64) -> Result {
    let targets = |leaf| Targets {
        leaves: output + plan.leaf_offset(leaf),
        boxes: boxes + BOX_BYTES * u64::from(leaf),
    };
    match *scene {
        Scene::Instances { items, count, are_pointers } => {
            gather::instances(queue, items, count, are_pointers, targets(0))
        }
        Scene::Geometry(shape, ref parts) => {
            let table = output + plan.table_offset();
            let rows = with_starts(parts).flat_map(|(part, [leaf, _])| {
                part.rows.iter().flat_map(move |&flags| {
                    [leaf.wrapping_sub(part.first_primitive) as i32, flags as i32]
                })
            });
            queue.write_words(table, &Vec::from_iter(rows))?;
            with_starts(parts).try_for_each(|(part, [leaf, row])| {
                gather::primitives(queue, shape, part, table, row, targets(leaf))
            })
        }
    }
}

/// Each part with its first leaf and its first row.
fn with_starts(parts: &[Part]) -> impl Iterator<Item = (&Part, [u32; 2])> {
    parts.iter().scan([0; 2], |next, part| {
        let after = [next[0] + part.count, next[1] + part.rows.len() as u32];
        Some((part, std::mem::replace(next, after)))
    })
}

/// The host's step, which makes the nodes and the header, or for an update gives them new boxes.
fn arrange(
    plan: Plan,
    flags: u32,
    is_update: bool,
    head: &mut [u32; 32],
    nodes: &mut [Node],
    boxes: &[Corners],
) {
    let places = Places {
        leaf_bytes: 4 * plan.leaf_words,
        leaf_kind: plan.leaf_kind,
        nodes_offset: plan.nodes_offset(),
    };
    let mut size =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&head[header::SIZE as usize..][..2]));
    if !is_update {
        let below_root = Tree { places, nodes }.build(boxes, flags) - 1;
        size = plan.nodes_offset() + NODE_BYTES * below_root as u64;
        head.fill(0);
        let size = [
            (header::SIZE, size as u32),
            (header::SIZE + 1, (size >> 32) as u32),
            (header::BUILD_FLAGS, flags),
        ];
        plan.fixed_words()
            .into_iter()
            .chain(size)
            .for_each(|(place, word)| head[place as usize] = word);
    }
    let count = 1 + (size - plan.nodes_offset()) / NODE_BYTES;
    let bounds = Tree { places, nodes: &mut nodes[..count as usize] }.fit(boxes);
    head[header::BOUNDS as usize..][..6].copy_from_slice(bytemuck::cast_slice(&bounds));
}
