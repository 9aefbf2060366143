//! Generates `ext/optix-types` from the headers of OptiX 9.1, in the folder that `CARMINE_OPTIX_INCLUDE` names.
//! NVIDIA publishes them in its repository `optix-dev`.

use std::{env, path::PathBuf};

use anyhow::{Context, Result};

/// Separated by white space. The types that these refer to come with them.
const TYPES: &str = "
    OptixFunctionTable OptixInstance OptixStaticTransform OptixTransformType OptixHitKind OptixExceptionCodes
    Optix(Geometry|Instance|Build|Ray|PrimitiveType|CurveEndcap|Exception|TraversableGraph)Flags
";

/// Only functions that are not served take these types, so they are left opaque.
const UNUSED: &str =
    "Optix(Denoiser[A-Z]|Image|Cluster|Network|CoopVec|Micromap|OpacityMicromapArrayBuild).*";

pub fn generate() -> Result<()> {
    let include =
        env::var_os("CARMINE_OPTIX_INCLUDE").context("CARMINE_OPTIX_INCLUDE is not set")?;
    let source = "#define OPTIX_DONT_INCLUDE_CUDA
        typedef void *CUcontext, *CUstream;
        #include <optix_function_table.h>";
    let builder = crate::builder(&PathBuf::from(include), source).opaque_type(UNUSED);
    let builder = crate::allow(builder, TYPES, "").allowlist_type(UNUSED);
    crate::write("optix-types/src/generated.rs", &builder.generate()?.to_string())
}
