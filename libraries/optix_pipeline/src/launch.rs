//! What the library tells a pipeline's kernel about a launch: some words in constant memory, and the headers of the
//! records in the shader binding table.

use optix_types::OptixShaderBindingTable;

use crate::Program;

pub const KERNEL: &str = "__optix_pipeline";
pub const THREADS: u32 = 64;

/// The variable that [`words`] are for.
pub const VARIABLE: &str = "__optix_launch";

/// The place of the width, the height and the depth among the words.
pub(crate) const SIZE: u32 = 0;
pub(crate) const WORDS: u32 = 24;

/// An array of records, as the place of its description among the words. That has two words for its address, and
/// then its stride and its length.
#[derive(Clone, Copy)]
pub(crate) enum Records {
    RayGeneration = 4,
    Exception = 8,
    Miss = 12,
    HitGroup = 16,
    Callables = 20,
}

pub fn words([width, height, depth]: [u32; 3], sbt: &OptixShaderBindingTable) -> Vec<i32> {
    let records = [
        (sbt.raygenRecord, 0, 1),
        (sbt.exceptionRecord, 0, (sbt.exceptionRecord != 0).into()),
        (sbt.missRecordBase, sbt.missRecordStrideInBytes, sbt.missRecordCount),
        (sbt.hitgroupRecordBase, sbt.hitgroupRecordStrideInBytes, sbt.hitgroupRecordCount),
        (sbt.callablesRecordBase, sbt.callablesRecordStrideInBytes, sbt.callablesRecordCount),
    ];
    let records =
        records.map(|(base, stride, count)| [base as u32, (base >> 32) as u32, stride, count]);
    [width, height, depth, 0].iter().chain(records.as_flattened()).map(|&it| it as i32).collect()
}

/// A record's header has a word for each [`Stage`](crate::Stage): the id of its program, or zero.
pub type Header = [u32; 8];

pub fn header<'a>(programs: impl IntoIterator<Item = &'a Program>) -> Header {
    let mut header = Header::default();
    programs.into_iter().for_each(|program| header[program.stage() as usize] = program.id());
    header
}
