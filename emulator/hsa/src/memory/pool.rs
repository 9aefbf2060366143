//! HSA's memory pools, which are the kinds of memory that each agent offers, and allocation from
//! them. The CPU has fine-grained, kernel-argument and coarse-grained pools. A GPU has
//! coarse-grained and fine-grained pools, and one that only describes its LDS.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use hsa_types::*;

use super::{
    Allocation, Published,
    mapping::{PAGE, Shared},
};
use crate::{
    agent::{Agent, Device},
    boundary::{
        Array, INVALID_ARGUMENT, InfoOut, Out, Result, UserData, Visitor, iterate, require, status,
    },
    registry::Registry,
    report,
};

const COARSE: u32 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
const FINE: u32 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
const KERNARG: u32 = FINE | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
/// The pool that describes LDS has no flags.
const GROUP: u32 = 0;

static HOST_MEMORY: Budget = Budget::new(32 << 30);

pub(super) static POOLED: Registry<Pooled> = Registry::new(INVALID_ARGUMENT);

/// The capacity that an agent's pools share. It is spent in whole pages.
pub(crate) struct Budget {
    capacity: usize,
    available: AtomicUsize,
}

impl Budget {
    pub(crate) const fn new(capacity: usize) -> Self {
        Self { capacity, available: AtomicUsize::new(capacity) }
    }

    pub(crate) fn available(&self) -> usize {
        self.available.load(Relaxed)
    }

    pub(super) fn spend(&'static self, len: usize) -> Option<Spent> {
        let len = len.checked_next_multiple_of(PAGE)?;
        self.available.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(len)).ok()?;
        Some(Spent { budget: self, len })
    }
}

pub(super) struct Spent {
    budget: &'static Budget,
    len: usize,
}

impl Drop for Spent {
    fn drop(&mut self) {
        self.budget.available.fetch_add(self.len, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Pool {
    pub(super) owner: Agent,
    pub(super) flags: u32,
}

impl Pool {
    fn all(owner: Agent) -> [Pool; 3] {
        let flags = match owner {
            Agent::Cpu => [FINE, KERNARG, COARSE],
            Agent::Gpu(_) => [COARSE, FINE, GROUP],
        };
        flags.map(|flags| Pool { owner, flags })
    }

    fn handle(self) -> hsa_amd_memory_pool_t {
        hsa_amd_memory_pool_t { handle: self.owner.handle().handle << 8 | u64::from(self.flags) }
    }

    pub(super) fn of(pool: hsa_amd_memory_pool_t) -> Result<Pool> {
        let owner = Agent::of(hsa_agent_t { handle: pool.handle >> 8 });
        let mut pools = owner.into_iter().flat_map(Pool::all);
        let found = pools.find(|it| it.handle().handle == pool.handle);
        found.ok_or(HSA_STATUS_ERROR_INVALID_MEMORY_POOL)
    }

    pub(super) fn budget(self) -> &'static Budget {
        self.owner.device().map_or(&HOST_MEMORY, |device| &device.memory)
    }

    fn size(self) -> usize {
        match self.owner {
            Agent::Gpu(device) if self.flags == GROUP => device.gpu.lds_bytes() as usize,
            _ => self.budget().capacity,
        }
    }

    fn allocate(self, len: usize) -> Option<Pooled> {
        let spent = self.budget().spend(len)?;
        let memory = match self.owner {
            Agent::Cpu => Allocation::host(len)?,
            Agent::Gpu(device) => Allocation::device(len)?.for_gpus(device.bit()),
        };
        Some(Pooled {
            memory: memory.publish(),
            shared: OnceLock::new(),
            pool: self,
            _spent: spent,
        })
    }

    /// The CPU has no access to a GPU's pools, from which HIP concludes that the card has no large BAR.
    fn access(self, agent: Agent) -> hsa_amd_memory_pool_access_t {
        if agent.node() == self.owner.node() {
            HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT
        } else if agent.device().is_none() || self.flags == GROUP {
            HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
        } else {
            HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT
        }
    }
}

pub(super) struct Pooled {
    pub(super) memory: Published,
    /// The file that holds its bytes, once it has been exported to other processes.
    pub(super) shared: OnceLock<Option<Arc<Shared>>>,
    pub(super) pool: Pool,
    _spent: Spent,
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_iterate_memory_pools(
    agent: hsa_agent_t,
    visit: Visitor<hsa_amd_memory_pool_t>,
    data: UserData,
) -> hsa_status_t {
    status(|| {
        let visit = visit.ok_or(INVALID_ARGUMENT)?;
        iterate(Pool::all(Agent::of(agent)?), |pool| visit(pool.handle(), data))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_get_info(
    pool: hsa_amd_memory_pool_t,
    attribute: hsa_amd_memory_pool_info_t,
    value: InfoOut,
) -> hsa_status_t {
    status(|| {
        let pool = Pool::of(pool)?;
        match attribute {
            HSA_AMD_MEMORY_POOL_INFO_SEGMENT if pool.flags == GROUP => {
                value.set(HSA_AMD_SEGMENT_GROUP)
            }
            HSA_AMD_MEMORY_POOL_INFO_SEGMENT => value.set(HSA_AMD_SEGMENT_GLOBAL),
            HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS => value.set(pool.flags),
            HSA_AMD_MEMORY_POOL_INFO_SIZE => value.set(pool.size()),
            HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE
            | HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE => value.set(PAGE),
            _ => Err(report::unsupported(format_args!("pool attribute {attribute:#x}"))),
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agent_memory_pool_get_info(
    agent: hsa_agent_t,
    pool: hsa_amd_memory_pool_t,
    attribute: hsa_amd_agent_memory_pool_info_t,
    value: InfoOut,
) -> hsa_status_t {
    status(|| {
        let access = Pool::of(pool)?.access(Agent::of(agent)?);
        let is_remote = access == HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT;
        match attribute {
            HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS => value.set(access),
            HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS => value.set(u32::from(is_remote)),
            HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO if is_remote => value.set(PCIE_LINK),
            _ => Err(INVALID_ARGUMENT),
        }
    })
}

const PCIE_LINK: hsa_amd_memory_pool_link_info_t = hsa_amd_memory_pool_link_info_t {
    min_latency: 0,
    max_latency: 0,
    min_bandwidth: 0,
    max_bandwidth: 0,
    atomic_support_32bit: true,
    atomic_support_64bit: true,
    coherent_support: true,
    link_type: HSA_AMD_LINK_INFO_TYPE_PCIE,
    numa_distance: 20,
};

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_allocate(
    pool: hsa_amd_memory_pool_t,
    len: usize,
    _flags: u32,
    address: Out<u64>,
) -> hsa_status_t {
    status(|| {
        let pool = Pool::of(pool)?;
        require(len > 0, INVALID_ARGUMENT)?;
        require(pool.flags != GROUP, HSA_STATUS_ERROR_INVALID_ALLOCATION)?;
        let pooled = pool.allocate(len).ok_or(HSA_STATUS_ERROR_OUT_OF_RESOURCES)?;
        address.set(POOLED.insert(pooled.memory.start as u64, Arc::new(pooled)))
    })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_memory_pool_free(address: u64) -> hsa_status_t {
    status(|| if address == 0 { Ok(()) } else { POOLED.remove(address).map(drop) })
}

#[unsafe(no_mangle)]
extern "C" fn hsa_amd_agents_allow_access(
    count: u32,
    agents: Array<hsa_agent_t>,
    _flags: *const u32,
    address: usize,
) -> hsa_status_t {
    status(|| {
        let gpus = Device::bits(&agents, count)?;
        Allocation::containing(address).ok_or(INVALID_ARGUMENT)?.allow(gpus);
        Ok(())
    })
}
