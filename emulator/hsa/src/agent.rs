//! HSA's agents, which are its devices: one CPU and the emulated GPUs. This file lists them, and
//! answers queries about their properties and instruction sets.

use std::iter;

use emulated_gpu::Gpu;
use hsa_types::*;

use crate::{
    boundary::{Array, INVALID_ARGUMENT, InfoOut, Out, Result, UserData, Visitor, iterate, status},
    image,
    memory::{Budget, DmaEngines},
    queue, report,
    system::System,
};

const DEVICE_MEMORY: usize = 8 << 30;

/// HIP lets a cooperative launch have up to 32 waves for each compute unit. All of its workgroups must be
/// able to run at once, even if each is a single wave.
pub(crate) const COMPUTE_UNITS: u32 = 8;
const _: () = assert!(COMPUTE_UNITS * 32 <= emulated_gpu::RESIDENT_WORKGROUPS);

const WORKGROUP_LIMIT: u16 = 1024;

/// The attributes for the highest and the current limit on the scratch that a queue keeps between
/// dispatches. They are newer than the headers that the bindings are generated from.
const SCRATCH_LIMITS: [u32; 2] = [0xa116, 0xa117];

/// One emulated card.
pub(crate) struct Device {
    index: usize,
    pub(crate) gpu: &'static Gpu,
    pub(crate) memory: Budget,
    pub(crate) engines: DmaEngines,
}

impl Device {
    pub(crate) fn new(index: usize, gpu: &'static Gpu) -> Self {
        Self { index, gpu, memory: Budget::new(DEVICE_MEMORY), engines: DmaEngines::default() }
    }

    pub(crate) fn of(agent: hsa_agent_t) -> Result<&'static Device> {
        Agent::of(agent)?.device().ok_or(HSA_STATUS_ERROR_INVALID_AGENT)
    }

    /// Its bit in a set of GPUs.
    pub(crate) fn bit(&self) -> u64 {
        1 << self.index
    }

    /// The set of the GPUs among `agents`.
    pub(crate) fn bits(agents: &Array<hsa_agent_t>, count: u32) -> Result<u64> {
        agents.items(count as usize)?.iter().try_fold(0, |bits, &agent| {
            Ok(bits | Agent::of(agent)?.device().map_or(0, Device::bit))
        })
    }

    /// The same for the calls in which an empty list stands for every GPU.
    pub(crate) fn bits_or_all(agents: &Array<hsa_agent_t>, count: u32) -> Result<u64> {
        if count == 0 { Ok(u64::MAX) } else { Device::bits(agents, count) }
    }

    fn info(&'static self, attribute: u32, value: &InfoOut) -> Result {
        let name = self.gpu.name();
        let node = Agent::Gpu(self).node() as u32;
        let (simds, waves) = self.gpu.simds();
        match attribute {
            HSA_AGENT_INFO_NAME => value.set_text(name, 64),
            HSA_AMD_AGENT_INFO_PRODUCT_NAME => {
                value.set_text(&format!("Carmine {name} emulator"), 64)
            }
            HSA_AMD_AGENT_INFO_UUID => value.set_text(&format!("GPU-ca{node:014x}"), 21),
            HSA_AMD_AGENT_INFO_BDFID => value.set(node << 8),
            HSA_AMD_AGENT_INFO_DRIVER_NODE_ID => value.set(node),
            HSA_AGENT_INFO_WAVEFRONT_SIZE => value.set(self.gpu.wave_size()),
            HSA_AGENT_INFO_WORKGROUP_MAX_DIM => value.set([WORKGROUP_LIMIT; 3]),
            HSA_AGENT_INFO_CACHE_SIZE => value.set::<[u32; 4]>([32 << 10, 6 << 20, 0, 0]),
            HSA_AGENT_INFO_EXTENSIONS => {
                let mut bits = [0u8; 128];
                bits[0] = u8::from(self.gpu.has_images()) << HSA_EXTENSION_IMAGES;
                value.set(bits)
            }
            HSA_AGENT_INFO_VERSION_MAJOR | HSA_AGENT_INFO_VERSION_MINOR => value.set(1u16),
            HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES => value.set(true),
            HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS => value.set(false),
            HSA_AMD_AGENT_INFO_MEMORY_AVAIL => value.set(self.memory.available()),
            HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES => value.set([0u8; 8]),
            HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY => value.set(self.gpu.counter_hertz()),
            HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT
            | HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT => {
                let is_whole = System::get()?.settings.reports_whole_card;
                value.set(if is_whole { self.gpu.compute_units() } else { COMPUTE_UNITS })
            }
            HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU => value.set(simds),
            HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU => value.set(simds * waves),
            _ if SCRATCH_LIMITS.contains(&attribute) => value.set(DEVICE_MEMORY),
            // Two register addresses, which only a card with a large BAR needs.
            HSA_AMD_AGENT_INFO_HDP_FLUSH => value.set([0usize; 2]),
            _ => image::info(attribute, value).unwrap_or_else(|| {
                let row = NUMBERS.iter().find(|(key, _)| *key == attribute);
                value.set(row.ok_or_else(|| unknown(attribute))?.1)
            }),
        }
    }
}

/// The 32-bit attributes that are the same for every GPU.
const NUMBERS: [(u32, u32); 13] = [
    (HSA_AGENT_INFO_DEVICE, HSA_DEVICE_TYPE_GPU),
    (HSA_AGENT_INFO_PROFILE, HSA_PROFILE_BASE),
    (HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, WORKGROUP_LIMIT as u32),
    (HSA_AGENT_INFO_QUEUE_MAX_SIZE, queue::MAX_PACKETS),
    (HSA_AMD_AGENT_INFO_CHIP_ID, 0),
    (HSA_AMD_AGENT_INFO_ASIC_REVISION, 0),
    (HSA_AMD_AGENT_INFO_DOMAIN, 0),
    (HSA_AMD_AGENT_INFO_CACHELINE_SIZE, 128),
    (HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, 1000),
    (HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, 1000),
    (HSA_AMD_AGENT_INFO_MEMORY_WIDTH, 64),
    (HSA_AMD_AGENT_INFO_NUM_SDMA_ENG, DmaEngines::COUNT as u32),
    (HSA_AMD_AGENT_INFO_NUM_XCC, 1),
];

fn unknown(attribute: u32) -> hsa_status_t {
    report::unsupported(format_args!("agent attribute {attribute:#x}"))
}

#[derive(Clone, Copy)]
pub(crate) enum Agent {
    Cpu,
    Gpu(&'static Device),
}

impl Agent {
    fn all() -> Result<impl Iterator<Item = Agent>> {
        Ok(iter::once(Agent::Cpu).chain(System::get()?.devices.iter().map(Agent::Gpu)))
    }

    pub(crate) fn of(agent: hsa_agent_t) -> Result<Agent> {
        let found = Agent::all()?.find(|it| it.handle().handle == agent.handle);
        found.ok_or(HSA_STATUS_ERROR_INVALID_AGENT)
    }

    pub(crate) fn device(self) -> Option<&'static Device> {
        match self {
            Agent::Cpu => None,
            Agent::Gpu(device) => Some(device),
        }
    }

    pub(crate) fn node(self) -> usize {
        self.device().map_or(0, |device| device.index + 1)
    }

    pub(crate) fn handle(self) -> hsa_agent_t {
        hsa_agent_t { handle: self.node() as u64 + 1 }
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_iterate_agents(visit: Visitor<hsa_agent_t>, data: UserData) -> hsa_status_t {
    status(|| {
        let visit = visit.ok_or(INVALID_ARGUMENT)?;
        iterate(Agent::all()?, |agent| visit(agent.handle(), data))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_get_info(
    agent: hsa_agent_t,
    attribute: u32,
    value: InfoOut,
) -> hsa_status_t {
    status(|| match (Agent::of(agent)?, attribute) {
        (Agent::Gpu(device), _) => device.info(attribute, &value),
        (Agent::Cpu, HSA_AGENT_INFO_DEVICE) => value.set(HSA_DEVICE_TYPE_CPU),
        (Agent::Cpu, _) => Err(unknown(attribute)),
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_extension_supported(
    extension: u16,
    agent: hsa_agent_t,
    _major: u16,
    _minor: u16,
    supported: Out<bool>,
) -> hsa_status_t {
    status(|| {
        let has_images = Agent::of(agent)?.device().is_some_and(|it| it.gpu.has_images());
        supported.set(has_images && u32::from(extension) == HSA_EXTENSION_IMAGES)
    })
}

/// A GPU has one instruction set, which shares its handle.
#[unsafe(no_mangle)]
extern "C" fn hsa_agent_iterate_isas(
    agent: hsa_agent_t,
    visit: Visitor<hsa_isa_t>,
    data: UserData,
) -> hsa_status_t {
    status(|| {
        let visit = visit.ok_or(INVALID_ARGUMENT)?;
        iterate(Agent::of(agent)?.device(), |_| visit(hsa_isa_t { handle: agent.handle }, data))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_isa_get_info_alt(
    isa: hsa_isa_t,
    attribute: hsa_isa_info_t,
    value: InfoOut,
) -> hsa_status_t {
    status(|| {
        let device = Device::of(hsa_agent_t { handle: isa.handle });
        let gpu = device.map_err(|_| HSA_STATUS_ERROR_INVALID_ISA)?.gpu;
        let mut name = format!("amdgcn-amd-amdhsa--{}", gpu.name());
        for (feature, is_on) in ["sramecc", "xnack"].into_iter().zip(gpu.features()) {
            name.extend(is_on.map(|is_on| format!(":{feature}{}", if is_on { '+' } else { '-' })));
        }
        match attribute {
            HSA_ISA_INFO_NAME_LENGTH => value.set(name.len() as u32),
            HSA_ISA_INFO_NAME => value.set_text(&name, name.len()),
            _ => Err(report::unsupported(format_args!("ISA attribute {attribute:#x}"))),
        }
    })
}
