//! The C entry points, a file for each area.

/// Defines entry points that fail until NVML is initialised, or with `any_time:` those that do not.
macro_rules! implement {
    (any_time: $($functions:tt)*) => {
        c_api::implement! {
            impl[] super::Api, error = crate::error::Error, before = super::no_check;
            $($functions)*
        }
    };
    ($($functions:tt)*) => {
        c_api::implement! {
            impl[] super::Api, error = crate::error::Error, before = crate::state::machine;
            $($functions)*
        }
    };
}

mod absent_hardware;
mod arguments;
mod devices;
mod exports;
mod fields;
mod memory;
mod pci;
mod sensors;
mod system;

/// Holds the entry points.
struct Api;

fn no_check() -> crate::error::Result {
    Ok(())
}
