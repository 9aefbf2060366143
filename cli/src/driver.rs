//! Carmine's own driver, loaded into this process. `carmine doctor` and `carmine precompile` ask it
//! which GPUs there are, and `doctor` runs its test kernels on it.

use abi::setup::Setup;
use anyhow::{Context as _, Result, bail};
use driver_client::Context;

use crate::installation;

pub struct Driver(driver_client::Driver);

impl Driver {
    pub fn open() -> Result<Self> {
        let path = installation::driver()?;
        // SAFETY: the file is our own driver.
        let client = unsafe { driver_client::Driver::load(&path) }
            .with_context(|| format!("cannot load {}", path.display()))?;
        Ok(Self(client))
    }

    /// Tries to initialise the driver, and returns what it found or why it failed.
    pub fn setup(&self) -> Result<Setup> {
        Ok(self.0.setup()?)
    }

    /// The architecture of each GPU, such as `gfx1100`.
    pub fn architectures(&self) -> Result<Vec<String>> {
        match self.setup()? {
            Setup { fault: Some(fault), .. } => bail!(fault),
            Setup { gpus, .. } => Ok(gpus.into_iter().map(|gpu| gpu.architecture).collect()),
        }
    }

    pub fn context(&self, device: i32) -> Result<Context> {
        Ok(self.0.primary_context(device)?)
    }
}
