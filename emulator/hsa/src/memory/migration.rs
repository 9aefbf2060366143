//! Shared virtual memory, with which HIP serves managed memory where Linux has HMM. The GPUs cannot
//! take page faults, so pages go to a GPU only when they are prefetched.
//!
//! The bytes never move here. The emulator only notes where each range was last prefetched to.

use std::collections::BTreeMap;

use hsa_types::*;
use parking_lot::Mutex;

use super::{Allocation, Published, mapping};
use crate::{
    agent::Agent,
    boundary::{Array, INVALID_ARGUMENT, Result, require, status},
    report,
    signal::{Dependencies, Signal},
    system,
};

/// HIP 6 unmaps a range without telling HSA, so an entry stays until its addresses are used again.
static RANGES: Mutex<BTreeMap<usize, Range>> = Mutex::new(BTreeMap::new());

struct Range {
    memory: Published,
    place: Agent,
}

fn with_range<T>(address: usize, work: impl FnOnce(&mut Range) -> T) -> Result<T> {
    let mut ranges = RANGES.lock();
    let found = ranges.range_mut(..=address).next_back().map(|it| it.1);
    found.filter(|it| it.memory.bytes(address, 1).is_some()).map(work).ok_or(INVALID_ARGUMENT)
}

pub(super) fn forget(start: usize) {
    RANGES.lock().remove(&start);
}

/// HIP announces a new range by making it accessible. All other attributes are hints.
#[unsafe(no_mangle)]
extern "C" fn hsa_amd_svm_attributes_set(
    address: usize,
    len: usize,
    attributes: Array<hsa_amd_svm_attribute_pair_t>,
    count: usize,
) -> hsa_status_t {
    status(|| {
        require(len > 0 && mapping::is_mapped(address, len), INVALID_ARGUMENT)?;
        let opens = |it: &hsa_amd_svm_attribute_pair_t| {
            it.attribute == u64::from(HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE)
        };
        let is_part = with_range(address, |it| {
            it.memory.bytes(address, len).is_some() && it.memory.len != len
        });
        if attributes.items(count)?.iter().any(opens) && is_part != Ok(true) {
            let mut ranges = RANGES.lock();
            ranges.retain(|&start, it| start + it.memory.len <= address || address + len <= start);
            let memory = Allocation::in_place(address, len).for_gpus(u64::MAX).publish();
            ranges.insert(address, Range { memory, place: Agent::Cpu });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_svm_attributes_get(
    address: usize,
    _len: usize,
    attribute: Option<&mut hsa_amd_svm_attribute_pair_t>,
    count: usize,
) -> hsa_status_t {
    status(|| {
        let attribute = attribute.ok_or(INVALID_ARGUMENT)?;
        if (count, attribute.attribute) != (1, HSA_AMD_SVM_ATTRIB_PREFETCH_LOCATION.into()) {
            return Err(report::unsupported("reading advice about managed memory"));
        }
        with_range(address, |range| attribute.value = range.place.handle().handle)
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_svm_prefetch_async(
    address: usize,
    _len: usize,
    agent: hsa_agent_t,
    count: u32,
    dependencies: Array<hsa_signal_t>,
    completion: hsa_signal_t,
) -> hsa_status_t {
    status(|| {
        let (place, completion) = (Agent::of(agent)?, Signal::of(completion)?);
        let dependencies = Dependencies::of(&dependencies, count)?;
        with_range(address, |_| ())?;
        report::spawn("emulated prefetch", move || {
            dependencies.wait();
            _ = with_range(address, |range| range.place = place);
            completion.complete(system::timestamp());
        })
    })
}
