//! Stubs for the functions that HIP imports and the emulator does not implement. Each returns an
//! error, and prints its name the first time that it is called.

use hsa_types::hsa_status_t;

use crate::report;

macro_rules! unsupported {
    ($($name:ident,)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> hsa_status_t {
            report::unsupported(stringify!($name))
        }
    )*};
}

unsupported! {
    hsa_amd_coherency_set_type,
    hsa_amd_image_create,
    hsa_amd_interop_map_buffer,
    hsa_amd_interop_unmap_buffer,
    hsa_amd_queue_cu_set_mask,
    hsa_amd_svm_attributes_get,
    hsa_amd_svm_attributes_set,
    hsa_amd_svm_prefetch_async,
    hsa_amd_vmem_get_access,
    hsa_ext_image_export,
    hsa_ext_image_import,
    hsa_memory_deregister,
    hsa_memory_register,
}
