//! Generates `ext/hsa-types`: the types and constants that the emulator needs to act as the HSA
//! runtime under HIP.

use anyhow::Result;

const HEADERS: &str = "
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <hsa/hsa_ext_image.h>
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
";

/// Separated by white space. The types that these refer to come with them.
const TYPES: &str = "
    amd_queue_t amd_signal_kind_t amd_signal_t hsa_agent_info_t hsa_agent_t hsa_barrier_and_packet_t
    hsa_code_object_reader_t hsa_default_float_rounding_mode_t hsa_device_type_t hsa_dim3_t
    hsa_executable_symbol_info_t hsa_executable_symbol_t hsa_executable_t hsa_extension_t
    hsa_isa_info_t hsa_isa_t hsa_kernel_dispatch_packet_t hsa_loaded_code_object_t hsa_packet_type_t
    hsa_profile_t hsa_queue_feature_t hsa_queue_t hsa_signal_condition_t hsa_signal_t
    hsa_signal_value_t hsa_status_t hsa_symbol_kind_t hsa_system_info_t hsa_wait_state_t
    hsa_amd_agent_info_t hsa_amd_agent_memory_pool_info_t hsa_amd_barrier_value_packet_t
    hsa_amd_copy_direction_t hsa_amd_memory_pool_access_t hsa_amd_memory_pool_global_flag_t
    hsa_amd_memory_pool_info_t hsa_amd_memory_pool_link_info_t hsa_amd_memory_pool_t
    hsa_amd_packet_type_t hsa_amd_pointer_info_t hsa_amd_sdma_engine_id_t hsa_amd_segment_t
    hsa_pitched_ptr_t hsa_amd_memory_access_desc_t hsa_amd_vmem_alloc_handle_t
    hsa_amd_svm_attribute_t hsa_amd_svm_attribute_pair_t hsa_queue_type_t
    hsa_ext_image_descriptor_t hsa_ext_image_data_info_t hsa_ext_image_channel_type_t
    hsa_ext_image_channel_order_t hsa_ext_sampler_descriptor_t hsa_ext_sampler_addressing_mode_t
    hsa_ext_sampler_coordinate_mode_t hsa_ext_sampler_filter_mode_t
";

/// These are in enums without a name.
const CONSTANTS: &str =
    "HSA_STATUS_ERROR_INVALID_MEMORY_POOL HSA_EXT_AGENT_INFO_MAX_SAMPLER_HANDLERS";

/// The options for reading HSA's headers.
pub fn builder() -> bindgen::Builder {
    crate::builder(&toolchain::HIP.prefix().join("include"), HEADERS)
        .default_enum_style(bindgen::EnumVariation::Consts)
}

pub fn generate() -> Result<()> {
    let builder = crate::allow(builder(), TYPES, CONSTANTS);
    crate::write("hsa-types/src/generated.rs", &builder.generate()?.to_string())
}
