//! The facts about a GPU that never change, and the text forms of its UUID and PCI address.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A GPU as the CUDA driver describes it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Identity {
    pub name: String,
    pub uuid: Uuid,
    pub address: PciAddress,
    /// In bytes.
    pub total_memory: u64,
    /// The major and the minor number.
    pub compute_capability: [i32; 2],
    /// In bits.
    pub memory_bus_width: u32,
    /// The value of CUDA's `CUcomputemode`, which NVML numbers alike.
    pub compute_mode: u32,
    /// The GPUs whose memory this one can reach.
    pub peers: Vec<Uuid>,
}

impl Identity {
    /// The driver does not know of the emulator, so the name is the only sign of it.
    pub(crate) fn is_emulated(&self) -> bool {
        self.name.starts_with("Carmine ") && self.name.ends_with(" emulator")
    }

    /// The NVIDIA architecture that has the reported compute capability.
    pub fn architecture(&self) -> Option<Architecture> {
        Some(match self.compute_capability {
            [3, _] => Architecture::Kepler,
            [5, _] => Architecture::Maxwell,
            [6, _] => Architecture::Pascal,
            [7, 5] => Architecture::Turing,
            [7, _] => Architecture::Volta,
            [8, 9] => Architecture::Ada,
            [8, _] => Architecture::Ampere,
            [9, _] => Architecture::Hopper,
            [10..=12, _] => Architecture::Blackwell,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Architecture {
    Kepler,
    Maxwell,
    Pascal,
    Volta,
    Turing,
    Ampere,
    Ada,
    Hopper,
    Blackwell,
}

/// Displays as `GPU-` and the usual five groups of digits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Uuid(pub [u8; 16]);

impl fmt::Display for Uuid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("GPU")?;
        self.0.iter().enumerate().try_for_each(|(index, byte)| {
            let dash = if [0, 4, 6, 8, 10].contains(&index) { "-" } else { "" };
            write!(formatter, "{dash}{byte:02x}")
        })
    }
}

impl Uuid {
    /// Reads the form that it displays as. The prefix may be left out.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix("GPU-").unwrap_or(text).replace('-', "");
        let is_whole = digits.len() == 32 && digits.bytes().all(|it| it.is_ascii_hexdigit());
        Some(Self(u128::from_str_radix(&digits, 16).ok().filter(|_| is_whole)?.to_be_bytes()))
    }
}

/// Displays as NVML writes it, such as `00000000:0A:00.0`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PciAddress {
    pub domain: u32,
    pub bus: u32,
    pub device: u32,
    pub function: u32,
}

impl fmt::Display for PciAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { domain, bus, device, function } = self;
        write!(formatter, "{domain:08X}:{bus:02X}:{device:02X}.{function:X}")
    }
}

impl PciAddress {
    /// Reads `domain:bus:device.function` in hexadecimal, where the domain or the function may be
    /// left out.
    pub fn parse(text: &str) -> Option<Self> {
        let number = |digits| u32::from_str_radix(digits, 16).ok();
        let (slot, function) = match text.split_once('.') {
            Some((slot, function)) => (slot, Some(number(function)?)),
            None => (text, None),
        };
        let (domain, bus, device) =
            match *slot.split(':').map(number).collect::<Option<Vec<_>>>()? {
                [domain, bus, device] => (domain, bus, device),
                [bus, device] if function.is_some() => (0, bus, device),
                _ => return None,
            };
        Some(Self { domain, bus, device, function: function.unwrap_or(0) })
    }

    /// The form with four digits for the domain, which CUDA and Linux use.
    pub fn short_form(&self) -> String {
        let Self { domain, bus, device, function } = self;
        format!("{domain:04X}:{bus:02X}:{device:02X}.{function:X}")
    }
}
