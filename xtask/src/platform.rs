//! The systems that `build` and `package` can build for.

use std::path::PathBuf;

use manifest::{File, Names};

use crate::{shell, windows::mingw};

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Platform {
    /// This one
    #[default]
    #[value(name = "host-tuple", alias = "x86_64-unknown-linux-gnu")]
    Host,
    /// Windows, from Linux. The first build also builds LLVM, which takes 75 minutes on two cores
    #[value(name = mingw::TARGET)]
    Mingw,
}

impl Platform {
    pub fn is_windows(self) -> bool {
        cfg!(windows) || self == Self::Mingw
    }

    /// `None` if the file is not shipped there.
    pub fn names(self, file: &File) -> Option<Names> {
        if self.is_windows() { file.windows } else { file.linux }
    }

    /// What cargo calls it.
    pub fn tuple(self) -> &'static str {
        match self {
            Self::Host => "host-tuple",
            Self::Mingw => mingw::TARGET,
        }
    }

    /// Its part of cargo's target folder.
    pub fn target(self) -> PathBuf {
        match self {
            Self::Host => shell::target(),
            Self::Mingw => shell::target().join(mingw::TARGET),
        }
    }
}
