//! Generates `ext/nvml-types`: the types of NVML that we use, and the list of its entry points.

use anyhow::Result;
use object::{Object, ObjectSymbol};
use std::{collections::BTreeSet, fs, path::Path};

/// Separated by white space. The types that these refer to come with them.
const TYPES: &str = "
    nvmlReturn_t nvmlPciInfo_t nvmlPciInfoExt_v1_t nvmlUUID_v1_t nvmlUUIDType_t nvmlComputeMode_t
    nvmlMemory_t nvmlMemory_v2_t nvmlProcessInfo_v[12]_t nvmlUtilization_t nvmlFieldValue_t
    nvmlTemperature_v1_t nvmlTemperatureThresholds_t nvmlClockType_t nvmlClockId_t
    nvmlGpuP2PStatus_t nvmlGpuP2PCapsIndex_t nvmlGpuFabricInfo(_v[23])?_t
    nvmlConfComputeSystemState_t nvmlSystemConfComputeSettings_v1_t
";

const CONSTANTS: &str = "
    NVML_INIT_FLAG_.* NVML_DEVICE_ARCH_.* NVML_NVLINK_MAX_LINKS NVML_POWER_SCOPE_GPU
    NVML_GPU_FABRIC_STATE_NOT_SUPPORTED
    NVML_CC_SYSTEM_(ENVIRONMENT_UNAVAILABLE|FEATURE_DISABLED|DEVTOOLS_MODE_OFF|MULTIGPU_NONE)
    NVML_FI_DEV_(MEMORY_TEMP|NVLINK_LINK_COUNT|POWER_AVERAGE|POWER_INSTANT|POWER_[A-Z]*_LIMIT)
";

pub fn generate() -> Result<()> {
    let toolkit = toolchain::LIBRARY_HEADERS.prefix().join("targets/x86_64-linux");
    let builder = crate::builder(&toolkit.join("include"), "#include <nvml.h>");
    let builder = crate::allow(builder, TYPES, CONSTANTS);
    crate::write("nvml-types/src/generated.rs", &builder.generate()?.to_string())?;
    crate::write("nvml-types/src/entry_points.rs", &entry_points(&toolkit)?)
}

fn entry_points(toolkit: &Path) -> Result<String> {
    let stub = fs::read(toolkit.join("lib/stubs/libnvidia-ml.so"))?;
    let stub = object::File::parse(&*stub)?;
    let symbols = stub.dynamic_symbols().filter(|symbol| symbol.is_definition());
    let names = symbols.map(|symbol| symbol.name()).collect::<Result<BTreeSet<_>, _>>()?;
    let rows: String = names.iter().map(|name| format!("            {name}\n")).collect();
    Ok(crate::entry_points_macro(&rows))
}
