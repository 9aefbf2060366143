//! The entry points for device resources and green contexts. A green context's handle is also its `CUcontext`.

use std::{iter, sync::Arc};

use cuda_types::*;

use super::arguments::{In, InOut, Out};
use crate::{
    base::{Error, Handle, HandleKind, Result, Table, require, valid},
    device::{CONTEXTS, Context, Device, Partition},
    execution::{self, Stream},
};

static DESCRIPTORS: Table<Resource> = HandleKind::Resources.table();

/// How many hardware queues HIP spreads its streams over.
const WORK_QUEUES: u32 = 4;

/// Some multiprocessors of a device.
#[derive(Clone, Copy)]
pub struct Resource {
    device: &'static Device,
    partition: Partition,
}

/// What a `CUdevResource` holds in its private bytes: the partition, and one more than the device's ordinal.
type Private = [u32; 17];

implement! { after_init:
    fn cuDeviceGetDevResource(device: CUdevice, resource: Out<CUdevResource>, kind: CUdevResourceType) {
        let device = Device::get(device)?;
        resource.set(Resource { device, partition: Partition::whole(device) }.describe_as(kind)?)
    }

    fn cuCtxGetDevResource | cuGreenCtxGetDevResource(context: Handle<Context>, resource: Out<CUdevResource>, kind: CUdevResourceType) {
        resource.set(Resource::of(&*Context::including_green(context)?).describe_as(kind)?)
    }

    fn cuStreamGetDevResource(stream: Handle<Stream>, resource: Out<CUdevResource>, kind: CUdevResourceType) {
        require(kind == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE)?;
        resource.set(Resource::of(Self::queue(stream)?.home()).describe())
    }

    // The flags are about clusters, which there are none of.
    fn cuDevSmResourceSplitByCount(
        groups: Out<CUdevResource>[count.get().unwrap_or(0)], count: InOut<u32>, input: In<CUdevResource>, remainder: Out<CUdevResource>,
        flags: u32, least: u32,
    ) {
        let mut rest = Resource::read(input.get()?)?;
        valid(flags < 2 * CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE.0 && least <= rest.partition.count())?;
        let size = least.max(1).next_multiple_of(rest.device.gpu.mask_granule());
        let most = if groups.is_null() { usize::MAX } else { groups.capacity() };
        let made = Vec::from_iter(iter::from_fn(|| rest.take(size)).take(most));
        groups.fill(made.iter().map(Resource::describe));
        remainder.set_optional(rest.describe());
        count.set(made.len() as u32)
    }

    fn cuDevSmResourceSplit(
        groups: Out<CUdevResource>[count], count: u32, input: In<CUdevResource>, remainder: Out<CUdevResource>, flags: u32,
        wishes: Out<CU_DEV_SM_RESOURCE_GROUP_PARAMS>[count],
    ) {
        let (mut rest, mut made) = (valid(flags == 0).and(Resource::read(input.get()?))?, Vec::new());
        let granule = rest.device.gpu.mask_granule();
        for index in 0..count as usize {
            // SAFETY: the program has filled in each entry.
            let mut wish = *unsafe { In::from_pointer(wishes.at(index).as_ptr()) }.get()?;
            if wish.smCount == 0 {
                wish.smCount = rest.partition.count() / granule * granule;
            }
            let is_possible = wish.smCount % granule == 0 && wish.coscheduledSmCount <= granule && (wish.smCount > 0 || groups.is_null());
            made.push(rest.take(wish.smCount).filter(|_| is_possible).ok_or(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)?);
            wishes.at(index).set(CU_DEV_SM_RESOURCE_GROUP_PARAMS { coscheduledSmCount: granule, ..wish })?;
        }
        groups.fill(made.iter().map(Resource::describe));
        remainder.set_optional(rest.describe());
        Ok(())
    }

    // Each stream of a green context has its own hardware queue, so a wish for work queues changes nothing.
    fn cuDevResourceGenerateDesc(descriptor: Out<Handle<Resource>>, resources: In<CUdevResource>[count], count: u32) {
        let mut parts = resources.get()?.iter().filter(|it| it.type_ != CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG).map(Resource::read);
        let first = parts.next().ok_or(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)??;
        let all = parts.try_fold(first, |all, part| all.join(part?))?;
        descriptor.make(|| Ok(DESCRIPTORS.add(all)))
    }

    fn cuGreenCtxCreate(context: Out<Handle<Context>>, descriptor: Handle<Resource>, device: CUdevice, flags: u32) {
        let Resource { device: own, partition } = *DESCRIPTORS.get(descriptor)?;
        valid(flags <= CU_GREEN_CTX_DEFAULT_STREAM.0 && Device::get(device)?.ordinal == own.ordinal)?;
        require(partition.count() >= own.gpu.mask_granule(), CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)?;
        context.make(|| Context::green(own, partition))
    }

    fn cuGreenCtxDestroy(context: Handle<Context>) {
        green(CONTEXTS.get(context)?)?.destroy(execution::free_all_of)
    }

    fn cuCtxFromGreenCtx(context: Out<Handle<Context>>, given: Handle<Context>) {
        context.set(green(CONTEXTS.get(given)?)?.handle)
    }

    fn cuGreenCtxGetId(context: Handle<Context>, id: Out<u64>) {
        id.set(green(Context::including_green(context)?)?.options.lock().id)
    }

    fn cuGreenCtxStreamCreate(stream: Out<Handle<Stream>>, context: Handle<Context>, flags: u32, priority: i32) {
        let context = valid(flags == CU_STREAM_NON_BLOCKING).and(green(CONTEXTS.get(context)?))?;
        Arc::clone(&context).owner().enter()?;
        stream.make(|| Ok(Stream::create(context, flags, priority)?.handle))
    }
}

fn green(context: Arc<Context>) -> Result<Arc<Context>> {
    require(context.partition.is_some(), CUDA_ERROR_INVALID_CONTEXT).map(|()| context)
}

impl Resource {
    fn of(context: &Context) -> Self {
        Self {
            device: context.device,
            partition: context.partition.unwrap_or_else(|| Partition::whole(context.device)),
        }
    }

    fn take(&mut self, count: u32) -> Option<Self> {
        self.partition.take(count).map(|partition| Self { partition, ..*self })
    }

    fn join(self, other: Self) -> Result<Self> {
        let partition = self
            .partition
            .join(other.partition)
            .filter(|_| self.device.ordinal == other.device.ordinal);
        Ok(Self { partition: partition.ok_or(CUDA_ERROR_INVALID_RESOURCE_CONFIGURATION)?, ..self })
    }

    fn read(given: &CUdevResource) -> Result<Self> {
        require(given.type_ == CU_DEV_RESOURCE_TYPE_SM, CUDA_ERROR_INVALID_RESOURCE_TYPE)?;
        let [words @ .., number]: Private =
            bytemuck::pod_read_unaligned(&given._internal_padding[..size_of::<Private>()]);
        let device = Device::get(number.wrapping_sub(1).cast_signed())
            .map_err(|_| CUDA_ERROR_INVALID_VALUE)?;
        Ok(Self { device, partition: Partition(words) })
    }

    /// An empty one is described as invalid.
    fn describe(&self) -> CUdevResource {
        let (mut it, count, granule) =
            (CUdevResource::default(), self.partition.count(), self.device.gpu.mask_granule());
        if count > 0 {
            let private =
                [&self.partition.0[..], &[self.device.ordinal.cast_unsigned() + 1]].concat();
            it._internal_padding[..size_of::<Private>()]
                .copy_from_slice(bytemuck::cast_slice(&private));
            it.__bindgen_anon_1.sm = CUdevSmResource {
                smCount: count,
                minSmPartitionSize: granule,
                smCoscheduledAlignment: granule,
                flags: 0,
            };
            it.type_ = CU_DEV_RESOURCE_TYPE_SM;
        }
        it
    }

    fn describe_as(&self, kind: CUdevResourceType) -> Result<CUdevResource> {
        match kind {
            CU_DEV_RESOURCE_TYPE_SM => Ok(self.describe()),
            CU_DEV_RESOURCE_TYPE_WORKQUEUE_CONFIG => {
                let mut it = CUdevResource { type_: kind, ..CUdevResource::default() };
                it.__bindgen_anon_1.wqConfig = CUdevWorkqueueConfigResource {
                    device: self.device.ordinal,
                    wqConcurrencyLimit: WORK_QUEUES,
                    sharingScope: CU_WORKQUEUE_SCOPE_DEVICE_CTX,
                };
                Ok(it)
            }
            CU_DEV_RESOURCE_TYPE_WORKQUEUE => {
                Err(Error::unsupported("sharing a work queue between contexts"))
            }
            _ => Err(CUDA_ERROR_INVALID_RESOURCE_TYPE.into()),
        }
    }
}
