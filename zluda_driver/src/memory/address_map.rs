//! The map of all allocations in the process, which finds one from any address inside it.

use std::{collections::BTreeMap, iter::successors, sync::Arc};

use cuda_types::*;
use parking_lot::RwLock;

use super::{Allocation, Kind, Owner};
use crate::{
    base::{Result, valid},
    device::Context,
};

/// The allocations by start address. Registered memory is there twice if the GPU has another
/// address for it.
static ALLOCATIONS: RwLock<BTreeMap<u64, Arc<Allocation>>> = RwLock::new(BTreeMap::new());

/// An address inside an allocation.
pub struct Pointer {
    pub allocation: Arc<Allocation>,
    pub offset: u64,
}

impl Pointer {
    pub fn find(address: u64) -> Option<Self> {
        let allocations = ALLOCATIONS.read();
        let (start, allocation) = allocations.range(..=address).next_back()?;
        let offset = address - start;
        (offset < allocation.size as u64).then(|| Self { allocation: allocation.clone(), offset })
    }

    pub fn get(address: u64) -> Result<Self> {
        Ok(Self::find(address).ok_or(CUDA_ERROR_INVALID_VALUE)?)
    }

    /// As [`Self::get`], for pinned or registered memory only.
    pub fn get_on_host(address: u64) -> Result<Self> {
        let pointer = Self::get(address)?;
        valid(pointer.allocation.is_on_host()).map(|()| pointer)
    }

    pub fn device_address(&self) -> u64 {
        self.allocation.addresses[1] + self.offset
    }

    pub fn host_address(&self) -> Option<u64> {
        (self.allocation.kind != Kind::Device).then(|| self.allocation.address() + self.offset)
    }

    /// The bytes from here to the end of the allocation.
    pub fn remaining(&self) -> u64 {
        self.allocation.size as u64 - self.offset
    }

    /// Whether virtual memory mappings follow each other without a gap from here to `end`.
    pub fn is_mapped_up_to(&self, end: u64) -> bool {
        let next = |it: &Self| Self::find(it.device_address() + it.remaining());
        let mut pointers = successors(Self::find(self.device_address()), next)
            .take_while(|it| matches!(it.allocation.owner, Owner::Mapping(_)));
        pointers.any(|it| it.device_address() + it.remaining() >= end)
    }
}

pub(super) fn insert(allocation: &Arc<Allocation>) {
    let entries = allocation.addresses.map(|address| (address, Arc::clone(allocation)));
    ALLOCATIONS.write().extend(entries);
}

pub(super) fn remove(allocation: &Allocation) -> bool {
    let mut allocations = ALLOCATIONS.write();
    let is_there = allocations.get(&allocation.address()).is_some_and(|it| it.id == allocation.id);
    if is_there {
        for address in &allocation.addresses {
            allocations.remove(address);
        }
    }
    is_there
}

/// The first result that `look` gives. No allocation is added or removed meanwhile.
pub(super) fn find_map<T>(look: impl Fn(&Allocation) -> Option<T>) -> Option<T> {
    ALLOCATIONS.read().values().find_map(|allocation| look(allocation))
}

/// The kind of an allocation that has bytes in the range.
pub(super) fn overlapping(start: u64, end: u64) -> Option<Kind> {
    let allocations = ALLOCATIONS.read();
    let (first, last) = allocations.range(..end).next_back()?;
    (first + last.size as u64 > start).then_some(last.kind)
}

pub(super) fn free_all_of(context: &Context) {
    let is_owned = |_: &u64, allocation: &mut Arc<Allocation>| {
        allocation.context().is_some_and(|owner| owner.handle == context.handle)
    };
    // The memory is freed outside the lock.
    let owned: Vec<_> = ALLOCATIONS.write().extract_if(.., is_owned).collect();
    drop(owned);
}
