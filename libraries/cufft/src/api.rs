//! The entry points. A problem can be described in several ways. With each description a program can create a plan,
//! make a plan in an existing handle, or ask for the size of the work area with or without a handle.

use c_api::InArray;
use kernels::Type;
use math_types::*;

use crate::{
    Error, In, Out, Result, data_type,
    plan::{Plan, work_bytes},
    problem::{Layout, Problem, types_of},
    supported,
};

type Sizes<'a, T> = InArray<'a, T, Error>;

/// A problem in cuFFT's basic layout, in which both arrays are dense.
fn basic(lengths: &[i32], kind: cufftType_t, batch: i32) -> Result<Problem> {
    Problem::new(&widened(lengths), batch.into(), types_of(kind)?, None)
}

fn widened<T: Copy + Into<i64>>(sizes: &[T]) -> Vec<i64> {
    sizes.iter().map(|&it| it.into()).collect()
}

/// A problem in cuFFT's advanced layout. Each array has an embedding, a stride and a distance. If either embedding
/// is null, both arrays have the basic layout.
fn advanced<T: Copy + Into<i64>>(
    lengths: Sizes<T>,
    layouts: [(Sizes<T>, T, T); 2],
    types: [Type; 2],
    batch: T,
) -> Result<Problem> {
    let [input, output] = layouts.map(|(embedding, stride, distance)| {
        let embedding = widened(embedding.get().ok()?);
        Some(Layout { embedding, stride: stride.into(), distance: distance.into() })
    });
    Problem::new(&widened(lengths.get()?), batch.into(), types, input.zip(output).map(Into::into))
}

/// The length of an array that has a number for each axis. A rank out of range gives zero, so that nothing is read
/// before the rank is refused.
fn per_axis(rank: i32) -> i32 {
    if rank <= 3 { rank.max(0) } else { 0 }
}

fn named_types(
    input: cudaDataType_t,
    output: cudaDataType_t,
    execution: cudaDataType_t,
) -> Result<[Type; 2]> {
    let types = [data_type(input)?, data_type(output)?];
    supported(
        data_type(execution)?.real() == types[0].real(),
        "a transform in another precision than its data's",
    )?;
    Ok(types)
}

fn create(handle: Out<i32>, problem: Result<Problem>) -> Result {
    handle.make(|| {
        let mut plan = Plan::default();
        plan.make(&problem?).map(|_| plan.into_handle())
    })
}

fn make(handle: i32, size: Out<u64>, problem: Result<Problem>) -> Result {
    Plan::with(handle, |plan| plan.make(&problem?)).map(|bytes| size.set_optional(bytes))
}

fn get_size(handle: i32, size: Out<u64>, problem: Result<Problem>) -> Result {
    Plan::with(handle, |_| size.set(work_bytes(&problem?)))
}

/// Defines the functions that take one kind of description: those that create a plan and that estimate its work
/// area, if there are such, and those that make a plan and that measure it.
macro_rules! planners {
    ($($([$create:ident $estimate:ident])? $make:ident $get_size:ident $parameters:tt $problem:block)*) => {$(
        planners!(@new $($create $estimate)? $parameters $problem);
        planners!(@existing $make $get_size $parameters $problem);
    )*};
    (@new $parameters:tt $problem:block) => {};
    (@new $create:ident $estimate:ident ($($parameters:tt)*) $problem:block) => {
        implement! {
            fn $create(handle: Out<i32>, $($parameters)*) { create(handle, $problem) }
            fn $estimate($($parameters)*, size: Out<u64>) { size.set(work_bytes(&$problem?)) }
        }
    };
    (@existing $make:ident $get_size:ident ($($parameters:tt)*) $problem:block) => {
        implement! {
            fn $make(handle: i32, $($parameters)*, size: Out<u64>) { make(handle, size, $problem) }
            fn $get_size(handle: i32, $($parameters)*, size: Out<u64>) { get_size(handle, size, $problem) }
        }
    };
}

planners! {
    [cufftPlan1d cufftEstimate1d] cufftMakePlan1d cufftGetSize1d (x: i32, kind: cufftType_t, batch: i32) {
        basic(&[x], kind, batch)
    }

    [cufftPlan2d cufftEstimate2d] cufftMakePlan2d cufftGetSize2d (x: i32, y: i32, kind: cufftType_t) {
        basic(&[x, y], kind, 1)
    }

    [cufftPlan3d cufftEstimate3d] cufftMakePlan3d cufftGetSize3d (x: i32, y: i32, z: i32, kind: cufftType_t) {
        basic(&[x, y, z], kind, 1)
    }

    [cufftPlanMany cufftEstimateMany] cufftMakePlanMany cufftGetSizeMany (
        rank: i32, n: In<i32>[per_axis(rank)], inembed: In<i32>[per_axis(rank)], istride: i32, idist: i32,
        onembed: In<i32>[per_axis(rank)], ostride: i32, odist: i32, kind: cufftType_t, batch: i32
    ) {
        advanced(n, [(inembed, istride, idist), (onembed, ostride, odist)], types_of(kind)?, batch)
    }

    cufftMakePlanMany64 cufftGetSizeMany64 (
        rank: i32, n: In<i64>[per_axis(rank)], inembed: In<i64>[per_axis(rank)], istride: i64, idist: i64,
        onembed: In<i64>[per_axis(rank)], ostride: i64, odist: i64, kind: cufftType_t, batch: i64
    ) {
        advanced(n, [(inembed, istride, idist), (onembed, ostride, odist)], types_of(kind)?, batch)
    }
}

fn run(handle: i32, kind: cufftType_t, arrays: [u64; 2], direction: i32) -> Result {
    Plan::with(handle, |plan| plan.run(Some(types_of(kind)?), arrays, direction))
}

fn change(handle: i32, change: impl FnOnce(&mut Plan)) -> Result {
    Plan::with(handle, |plan| {
        change(plan);
        Ok(())
    })
}

implement! {
    fn cufftXtMakePlanMany(
        handle: i32, rank: i32, n: In<i64>[per_axis(rank)], inembed: In<i64>[per_axis(rank)],
        istride: i64, idist: i64, input: cudaDataType_t, onembed: In<i64>[per_axis(rank)],
        ostride: i64, odist: i64, output: cudaDataType_t, batch: i64, size: Out<u64>,
        execution: cudaDataType_t,
    ) {
        let layouts = [(inembed, istride, idist), (onembed, ostride, odist)];
        make(handle, size, advanced(n, layouts, named_types(input, output, execution)?, batch))
    }

    fn cufftXtGetSizeMany(
        handle: i32, rank: i32, n: In<i64>[per_axis(rank)], inembed: In<i64>[per_axis(rank)],
        istride: i64, idist: i64, input: cudaDataType_t, onembed: In<i64>[per_axis(rank)],
        ostride: i64, odist: i64, output: cudaDataType_t, batch: i64, size: Out<u64>,
        execution: cudaDataType_t,
    ) {
        let layouts = [(inembed, istride, idist), (onembed, ostride, odist)];
        get_size(handle, size, advanced(n, layouts, named_types(input, output, execution)?, batch))
    }

    fn cufftCreate(handle: Out<i32>) {
        handle.make(|| Ok(Plan::default().into_handle()))
    }

    fn cufftDestroy(handle: i32) {
        Plan::destroy(handle)
    }

    fn cufftGetSize(handle: i32, size: Out<u64>) {
        size.set(Plan::with(handle, |plan| plan.work_bytes())?)
    }

    fn cufftSetStream(handle: i32, stream: usize) {
        change(handle, |plan| plan.stream = stream)
    }

    fn cufftSetAutoAllocation(handle: i32, allocates: i32) {
        change(handle, |plan| plan.is_work_given = allocates == 0)
    }

    fn cufftSetWorkArea(handle: i32, address: u64) {
        change(handle, |plan| plan.set_work(address))
    }

    fn cufftXtSetWorkArea(handle: i32, addresses: In<u64>) {
        let address = *addresses.get()?;
        change(handle, |plan| plan.set_work(address))
    }

    fn cufftXtExec(handle: i32, input: u64, output: u64, direction: i32) {
        Plan::with(handle, |plan| plan.run(None, [input, output], direction))
    }

    fn cufftExecC2C(handle: i32, input: u64, output: u64, direction: i32) {
        run(handle, CUFFT_C2C, [input, output], direction)
    }

    fn cufftExecZ2Z(handle: i32, input: u64, output: u64, direction: i32) {
        run(handle, CUFFT_Z2Z, [input, output], direction)
    }

    fn cufftExecR2C(handle: i32, input: u64, output: u64) {
        run(handle, CUFFT_R2C, [input, output], 0)
    }

    fn cufftExecD2Z(handle: i32, input: u64, output: u64) {
        run(handle, CUFFT_D2Z, [input, output], 0)
    }

    fn cufftExecC2R(handle: i32, input: u64, output: u64) {
        run(handle, CUFFT_C2R, [input, output], 0)
    }

    fn cufftExecZ2D(handle: i32, input: u64, output: u64) {
        run(handle, CUFFT_Z2D, [input, output], 0)
    }
}
