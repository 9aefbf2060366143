//! A card's sensors and PCI link, from amdgpu's files in sysfs, converted to NVML's units.

#[cfg(all(test, unix))]
mod tests;

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use crate::{Identity, sysfs};

const AMD: u32 = 0x1002;

/// The readings of one GPU. Each is `None` if sysfs does not have it.
pub struct Card {
    /// The PCI device's folder.
    folder: Option<PathBuf>,
    /// The bytes of memory that the CUDA driver reports.
    total_memory: u64,
}

#[derive(Clone, Copy)]
pub enum Temperature {
    Gpu,
    Memory,
    /// The GPU's temperature at which it slows down.
    Slowdown,
    /// The GPU's temperature at which it shuts down.
    Shutdown,
    /// The memory's temperature at which the GPU slows down.
    MemorySlowdown,
}

#[derive(Clone, Copy)]
pub enum Power {
    /// The average if the card has one, and otherwise the present draw.
    Draw,
    Average,
    Instant,
    Limit,
    DefaultLimit,
    MinLimit,
    MaxLimit,
}

#[derive(Clone, Copy)]
pub enum Clock {
    Shader,
    Memory,
}

/// Which state of the PCIe link is meant.
#[derive(Clone, Copy)]
pub enum Link {
    Current,
    /// The best that both the card and its slot can do.
    Max,
}

#[derive(Default)]
pub struct PciIds {
    /// The device in the upper half, and the vendor in the lower.
    pub device: u32,
    /// The same for the maker of the board.
    pub subsystem: u32,
    pub base_class: u32,
    pub sub_class: u32,
}

impl Card {
    /// An emulated GPU has no readings, whichever real device lies at its address.
    pub(crate) fn find(root: &Path, gpu: &Identity) -> Self {
        let link = root.join("bus/pci/devices").join(gpu.address.short_form().to_lowercase());
        let is_the_gpu = |folder: &PathBuf| !gpu.is_emulated() && is_amds(folder);
        Self { folder: link.canonicalize().ok().filter(is_the_gpu), total_memory: gpu.total_memory }
    }

    fn read<T: FromStr>(&self, file: &str) -> Option<T> {
        sysfs::read(self.folder.as_ref()?.join(file))
    }

    fn sensor_file(&self, file: &str) -> Option<PathBuf> {
        let monitors = sysfs::entries(self.folder.as_ref()?.join("hwmon"))?;
        monitors.map(|monitor| monitor.join(file)).find(|file| file.exists())
    }

    fn sensor(&self, file: &str, divisor: u64) -> Option<u32> {
        (sysfs::read::<u64>(self.sensor_file(file)?)? / divisor).try_into().ok()
    }

    /// In degrees Celsius.
    pub fn temperature(&self, which: Temperature) -> Option<u32> {
        // The channels are the die's edge, its hottest spot and the memory. Some cards lack the first.
        let gpu = if self.sensor_file("temp1_input").is_some() { 1 } else { 2 };
        let (channel, item) = match which {
            Temperature::Gpu => (gpu, "input"),
            Temperature::Slowdown => (gpu, "crit"),
            Temperature::Shutdown => (gpu, "emergency"),
            Temperature::Memory => (3, "input"),
            Temperature::MemorySlowdown => (3, "crit"),
        };
        self.sensor(&format!("temp{channel}_{item}"), 1000)
    }

    /// In milliwatts.
    pub fn power(&self, which: Power) -> Option<u32> {
        let file = match which {
            Power::Draw => {
                return self.power(Power::Average).or_else(|| self.power(Power::Instant));
            }
            Power::Average => "power1_average",
            Power::Instant => "power1_input",
            Power::Limit => "power1_cap",
            Power::DefaultLimit => "power1_cap_default",
            Power::MinLimit => "power1_cap_min",
            Power::MaxLimit => "power1_cap_max",
        };
        self.sensor(file, 1000)
    }

    /// In megahertz.
    pub fn clock(&self, which: Clock) -> Option<u32> {
        let file = match which {
            Clock::Shader => "freq1_input",
            Clock::Memory => "freq2_input",
        };
        self.sensor(file, 1_000_000)
    }

    /// The highest of a clock's levels, in megahertz. Each is a line such as `1: 800Mhz *`.
    pub fn max_clock(&self, which: Clock) -> Option<u32> {
        let levels: String = self.read(match which {
            Clock::Shader => "pp_dpm_sclk",
            Clock::Memory => "pp_dpm_mclk",
        })?;
        let levels = levels.to_lowercase();
        levels.split_whitespace().filter_map(|word| word.strip_suffix("mhz")?.parse().ok()).max()
    }

    /// The speed that the fan is driven at, in percent.
    pub fn fan_speed(&self) -> Option<u32> {
        const FULL: u32 = 255;
        let level = self.sensor("pwm1", 1).filter(|&level| level <= FULL)?;
        Some((level * 100 + FULL / 2) / FULL)
    }

    /// In percent.
    pub fn gpu_load(&self) -> Option<u32> {
        self.read("gpu_busy_percent")
    }

    /// In percent.
    pub fn memory_load(&self) -> Option<u32> {
        self.read("mem_busy_percent")
    }

    pub fn vbios_version(&self) -> Option<String> {
        self.read("vbios_version")
    }

    /// In bytes. sysfs counts the card's whole video memory. That is not what CUDA allocates from on
    /// a partition, or on an integrated GPU that uses the host's memory, so there this gives `None`.
    pub(crate) fn free_memory(&self) -> Option<u64> {
        let total: u64 = self.read("mem_info_vram_total")?;
        let free = total.saturating_sub(self.read("mem_info_vram_used")?);
        (total.abs_diff(self.total_memory) <= total / 16).then_some(free)
    }

    pub fn pci_ids(&self) -> Option<PciIds> {
        let read = |file| sysfs::read_hex(self.folder.as_ref()?.join(file));
        let class = read("class")?;
        Some(PciIds {
            device: read("device")? << 16 | read("vendor")?,
            subsystem: read("subsystem_device")? << 16 | read("subsystem_vendor")?,
            base_class: class >> 16,
            sub_class: class >> 8 & 0xff,
        })
    }

    /// The processors that are nearest to the card, as 32 bits to a word from processor 0 up.
    pub fn near_processors(&self) -> Option<Vec<u32>> {
        let mask: String = self.read("local_cpus")?;
        mask.rsplit(',').map(|word| u32::from_str_radix(word, 16).ok()).collect()
    }

    pub fn link_generation(&self, which: Link) -> Option<u32> {
        self.link(which, "speed", |speed| {
            const GIGATRANSFERS: [f32; 6] = [2.5, 5.0, 8.0, 16.0, 32.0, 64.0];
            let rate: f32 = speed.split(' ').next()?.parse().ok()?;
            Some(GIGATRANSFERS.iter().position(|&it| it == rate)? as u32 + 1)
        })
    }

    /// In lanes.
    pub fn link_width(&self, which: Link) -> Option<u32> {
        // An integrated GPU has no link, and gives 0 or 255.
        self.link(which, "width", |lanes| lanes.parse().ok().filter(|it| (1..=32).contains(it)))
    }

    fn link(&self, which: Link, item: &str, parse: fn(&str) -> Option<u32>) -> Option<u32> {
        // Newer cards put bridges of their own before the GPU, and the first of those meets the slot.
        let card = self.folder.as_ref()?.ancestors().take_while(|it| is_amds(it)).last()?;
        let read = |folder: &Path, state| {
            parse(&sysfs::read::<String>(folder.join(format!("{state}_link_{item}")))?)
        };
        match which {
            Link::Current => read(card, "current"),
            Link::Max => {
                let slot = card.parent().and_then(|slot| read(slot, "max"));
                Some(read(card, "max")?.min(slot.unwrap_or(u32::MAX)))
            }
        }
    }
}

/// Whether a PCI device is part of an AMD GPU. The ports of AMD's processors have another vendor number.
fn is_amds(device: &Path) -> bool {
    sysfs::read_hex(device.join("vendor")) == Some(AMD)
}
