//! The locations that memory calls name: a device or the host.

use cuda_types::*;

use super::Device;
use crate::base::{Result, valid};

/// `CU_DEVICE_CPU` and `CU_DEVICE_INVALID`.
const HOST: CUdevice = -1;
pub const NO_DEVICE: CUdevice = -2;

/// A `CUmemLocation`.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Location {
    pub kind: CUmemLocationType,
    pub id: i32,
}

impl Location {
    pub fn of_ordinal(id: CUdevice) -> Self {
        Self {
            kind: if id == HOST { CU_MEM_LOCATION_TYPE_HOST } else { CU_MEM_LOCATION_TYPE_DEVICE },
            id,
        }
    }

    pub fn ordinal(self) -> CUdevice {
        if self.kind == CU_MEM_LOCATION_TYPE_DEVICE { self.id } else { HOST }
    }

    /// `None` for the host.
    pub fn device(self) -> Result<Option<&'static Device>> {
        match self.kind {
            CU_MEM_LOCATION_TYPE_DEVICE => Device::get(self.id).map(Some),
            kind => valid((1..=CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT.0).contains(&kind.0))
                .map(|()| None),
        }
    }
}

impl From<CUmemLocation> for Location {
    fn from(location: CUmemLocation) -> Self {
        // SAFETY: the union has one member.
        Self { kind: location.type_, id: unsafe { location.__bindgen_anon_1.id } }
    }
}

impl From<Location> for CUmemLocation {
    fn from(Location { kind, id }: Location) -> Self {
        Self { type_: kind, __bindgen_anon_1: CUmemLocation_st__bindgen_ty_1 { id } }
    }
}
