//! A GPU's place on the PCI bus.

use std::{
    ffi::{c_char, c_ulong},
    iter,
};

use gpu_monitor::{Gpu, Link};
use nvml_types::*;

use super::arguments::{Out, Revision, Versioned, text_member};
use crate::{
    error::{known, valid},
    state::{Device, gpu},
};

/// The bytes of `nvmlPciInfo_t` that the first two revisions of the function fill. Their callers have
/// only a few reserved words after these, with no room for the long `busId`.
#[repr(C)]
pub struct OldPciInfo {
    bus_id: [c_char; 16],
    numbers: [u32; 5],
}

/// The address is always known. The structure cannot say that the ids are not, so they are 0 then.
fn info(gpu: &Gpu) -> nvmlPciInfo_t {
    let (address, ids) = (gpu.identity.address, gpu.card.pci_ids().unwrap_or_default());
    nvmlPciInfo_t {
        busIdLegacy: text_member(&address.short_form()),
        domain: address.domain,
        bus: address.bus,
        device: address.device,
        pciDeviceId: ids.device,
        pciSubSystemId: ids.subsystem,
        busId: text_member(&address.to_string()),
    }
}

implement! {
    fn nvmlDeviceGetPciInfo | nvmlDeviceGetPciInfo_v2(device: Device, pci: Out<OldPciInfo>) {
        let it = info(gpu(device)?);
        let numbers = [it.domain, it.bus, it.device, it.pciDeviceId, it.pciSubSystemId];
        pci.set(OldPciInfo { bus_id: it.busIdLegacy, numbers })
    }

    fn nvmlDeviceGetPciInfo_v3(device: Device, pci: Out<nvmlPciInfo_t>) {
        pci.set(info(gpu(device)?))
    }

    fn nvmlDeviceGetPciInfoExt(device: Device, pci: Versioned) {
        let gpu = gpu(device)?;
        let nvmlPciInfo_t { domain, bus, device, busId, .. } = info(gpu);
        let ids = gpu.card.pci_ids().unwrap_or_default();
        pci.get()?.set(nvmlPciInfoExt_v1_t {
            version: nvmlPciInfoExt_v1_t::VERSION,
            domain,
            bus,
            device,
            pciDeviceId: ids.device,
            pciSubSystemId: ids.subsystem,
            baseClass: ids.base_class,
            subClass: ids.sub_class,
            busId,
        })
    }

    fn nvmlDeviceGetCurrPcieLinkGeneration(device: Device, generation: Out<u32>) {
        generation.make(|| known(gpu(device)?.card.link_generation(Link::Current)))
    }

    fn nvmlDeviceGetMaxPcieLinkGeneration(device: Device, generation: Out<u32>) {
        generation.make(|| known(gpu(device)?.card.link_generation(Link::Max)))
    }

    fn nvmlDeviceGetCurrPcieLinkWidth(device: Device, lanes: Out<u32>) {
        lanes.make(|| known(gpu(device)?.card.link_width(Link::Current)))
    }

    fn nvmlDeviceGetMaxPcieLinkWidth(device: Device, lanes: Out<u32>) {
        lanes.make(|| known(gpu(device)?.card.link_width(Link::Max)))
    }

    fn nvmlDeviceGetCpuAffinity(device: Device, room: u32, mask: Out<c_ulong>[room]) {
        valid(mask.capacity() > 0)?;
        let words = known(gpu(device)?.card.near_processors())?;
        let join = |parts: &[u32]| parts.iter().rfold(0, |high: u64, &low| high << 32 | u64::from(low));
        let longs = words.chunks(size_of::<c_ulong>() / size_of::<u32>()).map(|it| join(it) as c_ulong);
        mask.fill(longs.chain(iter::repeat(0)));
        Ok(())
    }
}
