//! The table through which `carmine doctor` learns what the driver has found.

use std::ffi::c_char;

use abi::setup::{Gpu, Setup};
use cuda_types::*;

use super::{Api, arguments::Out, export_tables::table, exports::Word};
use crate::{base::settings, device::Driver, hip};

table!(SETUP[2] { 1: <Api>::describe_setup });

implement! { any_time:
    fn describe_setup(text: Out<c_char>[capacity], capacity: usize) {
        let fault = Driver::initialise().err();
        let gpus = Driver::get().into_iter().flat_map(|driver| &driver.devices).map(|device| Gpu {
            name: device.gpu.name.clone(),
            architecture: device.gpu.architecture.clone(),
        });
        let places = hip::places(settings::hip_library());
        let setup = Setup {
            places: places.iter().map(|place| place.display().to_string()).collect(),
            hip: hip::describe(),
            gpus: gpus.collect(),
            fault: fault.map(|it| it.message.map_or(format!("error {}", it.code.0), |it| it.to_string())),
        };
        text.set_text(&serde_json::to_string(&setup).or(Err(CUDA_ERROR_UNKNOWN))?).map(drop)
    }
}
