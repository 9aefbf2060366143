//! The kernel variants that programs have used, recorded in the cache for each module.
//!
//! An upgrade makes all cached code useless, because its keys include the compiler's build. The key
//! of a history does not, so the new build can read it and compile those variants ahead. Builds
//! must therefore agree on the bytes under a key: a new layout, including a new field in
//! [`Variant`], needs a new key.

use abi::Variant;
use serde::{Deserialize, de::DeserializeOwned};

use crate::{
    Cache, Module,
    protocol::{self, KernelVariant},
};

/// The key of a list of [`KernelVariant`].
const KEY: &[u8] = b"history 2";
/// The key of a list of [`FirstLayout`]. It is only read, so release cd38232 can share the cache.
const FIRST_KEY: &[u8] = b"history 1";

/// A history stops growing at this length.
const MAX_LENGTH: usize = 1024;

/// An entry as release cd38232 writes it.
#[derive(Deserialize)]
struct FirstLayout {
    name: String,
    gpu: String,
    max_threads: u32,
    guarded: bool,
}

impl From<FirstLayout> for KernelVariant {
    fn from(FirstLayout { name, gpu, max_threads, guarded }: FirstLayout) -> Self {
        Self { name, gpu, variant: Variant { guarded, ..Variant::plain(max_threads) } }
    }
}

/// The history of a module, without duplicates.
pub(crate) fn read(cache: &Cache, module: &Module) -> Vec<KernelVariant> {
    let mut history = entries(cache, module, KEY);
    for entry in entries::<FirstLayout>(cache, module, FIRST_KEY) {
        push(&mut history, entry.into());
    }
    history
}

/// Adds a kernel variant to the history of its module.
pub(crate) fn record(cache: &Cache, module: &Module, kernel: &KernelVariant) {
    let mut history = read(cache, module);
    if push(&mut history, kernel.clone()) {
        cache.put(&key(module, KEY), &protocol::encode(&history));
    }
}

/// Returns whether the history has changed.
fn push(history: &mut Vec<KernelVariant>, kernel: KernelVariant) -> bool {
    let is_added = history.len() < MAX_LENGTH && !history.contains(&kernel);
    history.extend(is_added.then_some(kernel));
    is_added
}

fn key(module: &Module, layout: &[u8]) -> blake3::Hash {
    blake3::keyed_hash(module.hash.as_bytes(), layout)
}

fn entries<T: DeserializeOwned>(cache: &Cache, module: &Module, layout: &[u8]) -> Vec<T> {
    let bytes = cache.get(&key(module, layout));
    bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What release cd38232 stores for `first` in blocks of 256, and a guarded `second` in blocks of
    /// 1024.
    const FIRST_BYTES: &[u8] =
        b"\x02\x05first\x07gfx1100\x80\x02\x00\x06second\x07gfx1100\x80\x08\x01";

    fn set_up() -> (tempfile::TempDir, Cache, Module) {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().into(), 1 << 20);
        let image = fatbin::Image::parse(b".version 8.1\n.target sm_86\n").unwrap();
        (folder, cache, Module::new(image.select(86).unwrap().into_owned()))
    }

    fn kernel(name: &str, variant: Variant) -> KernelVariant {
        KernelVariant::new(name, "gfx1100", variant)
    }

    #[test]
    fn a_history_of_the_first_layout_is_used_and_left_as_it_is() {
        let (_folder, cache, module) = set_up();
        cache.put(&key(&module, b"history 1"), FIRST_BYTES);
        let mut expected = vec![
            kernel("first", Variant::plain(256)),
            kernel("second", Variant { guarded: true, ..Variant::plain(1024) }),
        ];
        assert_eq!(read(&cache, &module), expected);

        expected.push(kernel("first", Variant { far: true, ..Variant::plain(256) }));
        expected.iter().for_each(|kernel| record(&cache, &module, kernel));
        assert_eq!(read(&cache, &module), expected);
        assert_eq!(cache.get(&key(&module, b"history 1")).unwrap(), FIRST_BYTES);
    }

    /// If this fails, the layout has changed and needs a new key.
    #[test]
    fn the_layout_is_the_one_that_its_key_stands_for() {
        let (_folder, cache, module) = set_up();
        record(&cache, &module, &kernel("a", Variant { guarded: true, ..Variant::plain(256) }));
        record(&cache, &module, &kernel("b", Variant { piece: true, ..Variant::plain(1024) }));
        assert_eq!(
            cache.get(&key(&module, b"history 2")).unwrap(),
            b"\x02\x01a\x07gfx1100\x80\x02\x01\x00\x00\x01b\x07gfx1100\x80\x08\x00\x01\x00"
        );
    }
}
