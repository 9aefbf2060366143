//! The attributes of streams and launches that only tune NVIDIA's hardware. They change no result,
//! so the driver just stores them for the program to read back.

use std::collections::BTreeMap;

use cuda_types::*;

use crate::base::{Result, valid};

/// The bytes of a `CUlaunchAttributeValue`.
pub type Value = [u32; 16];

pub const OF_STREAMS: &[CUlaunchAttributeID] = &[
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
    CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
];

pub const OF_LAUNCHES: &[CUlaunchAttributeID] = &[
    CU_LAUNCH_ATTRIBUTE_IGNORE,
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
    CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
    CU_LAUNCH_ATTRIBUTE_PORTABLE_CLUSTER_SIZE_MODE,
    CU_LAUNCH_ATTRIBUTE_SHARED_MEMORY_MODE,
];

/// The values that the program has set on one stream or one kernel node.
#[derive(Clone, Default)]
pub struct TuningAttributes(BTreeMap<u32, Value>);

impl TuningAttributes {
    pub fn with_priority(priority: i32) -> Self {
        Self([(CU_LAUNCH_ATTRIBUTE_PRIORITY.0, number(priority.cast_unsigned()))].into())
    }

    pub fn priority(&self) -> i32 {
        self.0.get(&CU_LAUNCH_ATTRIBUTE_PRIORITY.0).map_or(0, |it| it[0].cast_signed())
    }

    pub fn get(&self, known: &[CUlaunchAttributeID], id: CUlaunchAttributeID) -> Result<Value> {
        let automatic = id == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY;
        let default = number(if automatic { CU_SYNC_POLICY_AUTO.0 } else { 0 });
        valid(known.contains(&id)).map(|()| self.0.get(&id.0).copied().unwrap_or(default))
    }

    pub fn set(
        &mut self,
        known: &[CUlaunchAttributeID],
        id: CUlaunchAttributeID,
        value: Value,
    ) -> Result {
        valid(known.contains(&id)).map(|()| _ = self.0.insert(id.0, value))
    }
}

/// The value of an attribute that is a single number.
pub fn number(number: u32) -> Value {
    std::array::from_fn(|index| if index == 0 { number } else { 0 })
}
