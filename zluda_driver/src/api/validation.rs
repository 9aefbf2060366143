//! Answers the undocumented call by which NVIDIA's runtime decides whether to accept a driver. The
//! answer is a keyed digest of facts that both sides know. The README's notice explains why this is
//! a cargo feature.

use std::process;

use hmac::{Mac, SimpleHmac};
use md2::Md2;

use super::{
    Api,
    arguments::Out,
    export_tables::{RUNTIME, table},
    exports::Word,
};
use crate::{
    base::platform,
    device::{Driver, driver},
};

const KEY: u128 = 0x146addae_53a9a752_aa084136_0bf55a9f;

table!(VALIDATION[3] { 1: <Api>::validate });

implement! { after_init:
    fn validate(request: u32, time: u64, answer: Out<[u8; 16]>) {
        let devices = Driver::get()?.devices.iter();
        let facts = Facts {
            driver_version: driver::VERSION.cast_unsigned(),
            request,
            process: process::id(),
            thread: platform::thread_id(),
            runtime_table: RUNTIME.as_ptr() as u64,
            validation_table: VALIDATION.as_ptr() as u64,
            function: VALIDATION[1].0 as u64,
            time,
            devices: devices.map(|device| (device.gpu.uuid(), device.pci_address())).collect(),
        };
        answer.set(facts.answer().to_be_bytes())
    }
}

/// What both sides know, in the order of the message.
struct Facts {
    driver_version: u32,
    request: u32,
    process: u32,
    thread: u32,
    runtime_table: u64,
    validation_table: u64,
    function: u64,
    time: u64,
    /// The UUID and PCI address of each.
    devices: Vec<([u8; 16], [i32; 3])>,
}

impl Facts {
    fn answer(&self) -> u128 {
        match self.request % 10 {
            0 => 0x5c67cb03_1c184133_e8d14c1f_aa83d38e,
            1 => 0x5c67cb03_1c184118_e8d14c1f_aa83d38e,
            _ => self.digest(),
        }
    }

    fn digest(&self) -> u128 {
        let words = [self.driver_version, self.request, self.process, self.thread];
        let long_words = [self.runtime_table, self.validation_table, self.function, self.time];
        let mut digest =
            SimpleHmac::<Md2>::new_from_slice(&KEY.to_be_bytes()).expect("HMAC takes any key");
        digest.update(words.map(u32::to_le_bytes).as_flattened());
        digest.update(long_words.map(u64::to_le_bytes).as_flattened());
        for (uuid, pci_address) in &self.devices {
            digest.update(uuid);
            digest.update(pci_address.map(i32::to_le_bytes).as_flattened());
        }
        u128::from_be_bytes(digest.finalize().into_bytes().into())
    }
}

#[cfg(test)]
mod tests {
    use super::Facts;

    fn answer(words: [u32; 4], addresses: [u64; 3], device_count: u8) -> u128 {
        let [driver_version, request, process, thread] = words;
        let [runtime_table, validation_table, function] = addresses;
        let device = |n: u8| {
            (std::array::from_fn(|i| 0xa0 + 16 * n + i as u8), [n, n + 3, n].map(i32::from))
        };
        Facts {
            driver_version,
            request,
            process,
            thread,
            runtime_table,
            validation_table,
            function,
            time: 1798216285,
            devices: (0..device_count).map(device).collect(),
        }
        .answer()
    }

    #[test]
    fn answers_that_runtimes_13_2_12_1_and_11_8_accepted() {
        let addresses = [0x7f09019fedc0, 0x7f0901a001c0, 0x7f090198d9a2];
        let expected = 0x48d677f2_899b2b66_b4cec162_18ccf1df;
        assert_eq!(answer([13020, 13022, 3038, 0x01ebb000], addresses, 1), expected);

        let addresses = [0x7f956f192dc0, 0x7f956f1941c0, 0x7f956f1219a2];
        let expected = 0xb5f3af11_893eeeb2_7527ecc8_98ed89b0;
        assert_eq!(answer([13020, 12012, 3039, 0x6f1b4000], addresses, 2), expected);

        let addresses = [0x7fc5f51d9dc0, 0x7fc5f51db1c0, 0x7fc5f51689a2];
        let expected = 0xd7828b7b_16202301_5f29c655_57e6bb54;
        assert_eq!(answer([12080, 11082, 3040, 0xf5208740], addresses, 1), expected);
    }
}
