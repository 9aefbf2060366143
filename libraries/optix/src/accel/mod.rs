//! Acceleration structures, in the form of [`optix_pipeline::layout`].
//!
//! `input` checks what the program describes. `build` then queues three steps: kernels of `gather` write the leaves
//! and their boxes, the host makes a `tree` of those boxes, and its nodes are copied to the device.

mod build;
mod gather;
mod input;
mod tree;

use c_api::Handle;
use kernels::*;
use optix_pipeline::{
    layout::{self, LEAVES_OFFSET, TAG, Traversable, header, instance},
    require,
    shape::Shape,
};
use optix_types::*;

use self::{build::Plan, input::Scene};
use crate::{
    Error, In, Out, Result,
    context::Context,
    error::{aligned, valid},
    implement,
    table::V7_6,
};

const ALIGNMENT: u64 = 128;

/// A build uses no temporary buffer, but programs expect to allocate one.
const TEMPORARY_BYTES: usize = 128;

/// The first word of an `OptixRelocationInfo`. A change of the layout must change it, because programs may store
/// structures in files.
const FORMAT: u64 = u64::from_le_bytes(*b"Carmine1");

pub fn shape(ty: OptixPrimitiveType) -> Result<Shape> {
    Shape::of(ty).ok_or_else(|| match ty {
        OPTIX_PRIMITIVE_TYPE_FLAT_QUADRATIC_BSPLINE => {
            Error::unsupported("A flat curve (a ribbon)")
        }
        _ => Error::invalid(format_args!("the unknown primitive type {:#x}", ty.0)),
    })
}

/// The address of a structure, and the low bits of its handle.
fn split(handle: u64) -> Result<(u64, u64)> {
    let kind = handle & u64::from(TAG);
    let is_structure =
        [Traversable::Geometry, Traversable::Instances].iter().any(|&it| kind == it as u64);
    valid(
        is_structure && (handle - kind).is_multiple_of(ALIGNMENT),
        "a handle that is not of an acceleration structure",
    )?;
    Ok((handle - kind, kind))
}

/// Where in a structure a property lies, and its size.
fn property(wanted: &OptixAccelEmitDesc) -> Result<[u64; 2]> {
    aligned(wanted.result, 4, "result for a property")?;
    match wanted.type_ {
        OPTIX_PROPERTY_TYPE_COMPACTED_SIZE => Ok([4 * u64::from(header::SIZE), 8]),
        OPTIX_PROPERTY_TYPE_AABBS => Ok([4 * u64::from(header::BOUNDS), 24]),
        _ => Err(Error::invalid("an unknown property to emit")),
    }
}

fn emit(queue: &Queue, structure: u64, wanted: &OptixAccelEmitDesc) -> Result {
    let [offset, bytes] = property(wanted)?;
    Ok(queue.copy(wanted.result, structure + offset, bytes)?)
}

fn size_in(structure: Pointer) -> Value {
    (structure + header::SIZE).cast(Type::I64).load()
}

fn compact(queue: &Queue, to: u64, from: u64, room: u64) -> Result {
    const WORDS: u32 = 16;
    let pieces = (room / u64::from(4 * WORDS)) as i64;
    let pass = |pass: &mut Arguments| {
        ([to, from].map(|it| pass.pointer(it, Type::I32)), pass.long(room as i64))
    };
    Ok(queue.for_each(
        "optix_compact",
        pieces,
        pass,
        |([to, from], room): ([Pointer; 2], Value), piece| {
            when(piece.eq(0), || {
                require(size_in(from).le(room), "optixAccelCompact has room for the compacted size")
            });
            when((piece * (4 * WORDS)).lt(size_in(from)), || {
                (to + piece * WORDS).store_vector(&(from + piece * WORDS).load_vector(WORDS));
            });
        },
    )?)
}

/// Gives the instances of a structure new children, whose bounds are those of the old.
fn replace_children(queue: &Queue, structure: u64, handles: u64, count: u32) -> Result {
    let pass = |pass: &mut Arguments| {
        (pass.long(structure as i64), pass.pointer(handles, Type::I64), pass.int(count as i32))
    };
    Ok(queue.for_each(
        "optix_relocate",
        count.into(),
        pass,
        |(structure, handles, count): (Value, Pointer, Value), index| {
            let structure = layout::Handle(structure);
            require(
                structure.words().at(header::LEAVES).eq(count),
                "optixAccelRelocate has a handle for each instance",
            );
            (structure.leaves() + index * instance::WORDS + instance::CHILD)
                .cast(Type::I64)
                .store(handles.at(index));
        },
    )?)
}

implement! {
    fn optixAccelComputeMemoryUsage(
        context: Handle<Context>, options: In<OptixAccelBuildOptions>, inputs: In<OptixBuildInput>[count], count: u32,
        sizes: Out<OptixAccelBufferSizes>,
    ) {
        let context = Context::get(context)?;
        let scene = Scene::read(context.abi, options.get()?, inputs.get()?, false)?;
        sizes.set(OptixAccelBufferSizes {
            outputSizeInBytes: Plan::of(&scene).most_bytes() as usize,
            tempSizeInBytes: TEMPORARY_BYTES,
            tempUpdateSizeInBytes: TEMPORARY_BYTES,
        })
    }

    fn optixAccelBuild(
        context: Handle<Context>, stream: CUstream, options: In<OptixAccelBuildOptions>,
        inputs: In<OptixBuildInput>[count], count: u32, temporary: u64, temporary_bytes: usize, output: u64,
        output_bytes: u64, handle: Out<u64>, properties: In<OptixAccelEmitDesc>[property_count], property_count: u32,
    ) {
        let context = Context::get(context)?;
        let (options, properties) = (options.get()?, properties.get()?);
        let scene = Scene::read(context.abi, options, inputs.get()?, true)?;
        aligned(output, ALIGNMENT, "outputBuffer")?;
        aligned(temporary, ALIGNMENT, "tempBuffer")?;
        valid(temporary_bytes >= TEMPORARY_BYTES, "a tempBuffer that is too small")?;
        properties.iter().try_for_each(|it| property(it).map(drop))?;
        handle.make(|| {
            let queue = context.queue(stream)?;
            build::build(&queue, &scene, options, output, output_bytes)?;
            properties.iter().try_for_each(|it| emit(&queue, output, it))?;
            Ok(output | scene.kind() as u64)
        })
    }

    fn optixAccelEmitProperty(context: Handle<Context>, stream: CUstream, handle: u64, wanted: In<OptixAccelEmitDesc>) {
        emit(&Context::get(context)?.queue(stream)?, split(handle)?.0, wanted.get()?)
    }

    fn optixAccelCompact(context: Handle<Context>, stream: CUstream, input: u64, output: u64, bytes: u64, handle: Out<u64>) {
        let (context, (input, kind)) = (Context::get(context)?, split(input)?);
        aligned(output, ALIGNMENT, "outputBuffer")?;
        valid(bytes >= LEAVES_OFFSET, "an outputBuffer that is too small")?;
        handle.make(|| compact(&context.queue(stream)?, output, input, bytes).map(|()| output | kind))
    }

    fn optixAccelGetRelocationInfo(context: Handle<Context>, handle: u64, info: Out<OptixRelocationInfo>) {
        Context::get(context)?;
        info.set(OptixRelocationInfo { info: [FORMAT, split(handle)?.1, 0, 0] })
    }

    fn optixCheckRelocationCompatibility(context: Handle<Context>, info: In<OptixRelocationInfo>, is_compatible: Out<i32>) {
        Context::get(context)?;
        is_compatible.set((info.get()?.info[0] == FORMAT).into())
    }

    // Before OptiX 7.6, `inputs` and `count` are the instances' handles on the device, and their number.
    fn optixAccelRelocate(
        context: Handle<Context>, stream: CUstream, info: In<OptixRelocationInfo>, inputs: In<OptixRelocateInput>,
        count: usize, target: u64, bytes: u64, handle: Out<u64>,
    ) {
        let (context, [format, kind, ..]) = (Context::get(context)?, info.get()?.info);
        if format != FORMAT {
            return Err(OPTIX_ERROR_NOT_COMPATIBLE.into());
        }
        aligned(target, ALIGNMENT, "targetAccel")?;
        valid(bytes >= LEAVES_OFFSET, "a targetAccel that is too small")?;
        let (handles, instances) = match () {
            _ if count == 0 || kind != Traversable::Instances as u64 => (0, 0),
            _ if context.abi < V7_6 => (inputs.as_ptr() as u64, count as u32),
            _ => {
                // SAFETY: any bits are a count and an address, and a structure of instances has this one input.
                let input = unsafe { inputs.get()?.__bindgen_anon_1.instanceArray };
                (input.traversableHandles, input.numInstances)
            }
        };
        handle.make(|| {
            if handles != 0 {
                replace_children(&context.queue(stream)?, target, handles, instances)?;
            }
            Ok(target | kind)
        })
    }

    fn optixConvertPointerToTraversableHandle(context: Handle<Context>, address: u64, ty: OptixTraversableType, handle: Out<u64>) {
        Context::get(context)?;
        aligned(address, 64, "transform")?;
        match ty {
            OPTIX_TRAVERSABLE_TYPE_STATIC_TRANSFORM => handle.set(address | Traversable::StaticTransform as u64),
            OPTIX_TRAVERSABLE_TYPE_MATRIX_MOTION_TRANSFORM | OPTIX_TRAVERSABLE_TYPE_SRT_MOTION_TRANSFORM => {
                Err(Error::unsupported("Motion blur (a motion transform)"))
            }
            _ => Err(Error::invalid("an unknown type of traversable")),
        }
    }
}
