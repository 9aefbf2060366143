//! Decides which GPUs a program sees, and in what order.
//!
//! HIP obeys `CUDA_VISIBLE_DEVICES` too, but it counts in its own order, in which an integrated GPU
//! may come first. So the driver starts HIP with all GPUs visible, and applies the variable itself.
//! A program that has loaded HIP may have started it too, and then the variable is left to HIP.

use std::{env, ffi::OsStr};

use crate::{base::Result, hip};

const OURS: &str = "CUDA_VISIBLE_DEVICES";
const HIPS: &str = "HIP_VISIBLE_DEVICES";

/// The setting that limits the visible devices, and its value.
pub fn setting() -> Option<(&'static str, String)> {
    [HIPS, OURS].into_iter().find_map(|name| Some((name, env::var(name).ok()?)))
}

/// `start` loads HIP and lists its GPUs.
pub fn gpus(start: impl FnOnce() -> Result<Vec<hip::Gpu>>) -> Result<Vec<hip::Gpu>> {
    let (gpus, list) = match setting() {
        Some((OURS, list)) if !hip::is_held() => {
            let all: Vec<_> = (0..64).map(|index| index.to_string()).collect();
            (with_setting(OURS, &all.join(","), start)?, Some(list))
        }
        Some(_) => return start(),
        None => (start()?, None),
    };
    Ok(choose(gpus, list.as_deref(), |gpu| (gpu.is_integrated(), gpu.uuid())))
}

/// Runs `work` while a variable of the environment, which must be set, has another value.
fn with_setting<T>(name: &str, value: &str, work: impl FnOnce() -> T) -> T {
    let own = env::var_os(name).unwrap_or_default();
    // SAFETY: Windows locks. For a variable that exists, glibc swaps one pointer and frees nothing, so
    // a thread that reads the environment meanwhile sees one value or the other.
    let set = |value: &OsStr| unsafe { env::set_var(name, value) };
    set(value.as_ref());
    let result = work();
    set(&own);
    result
}

/// `describe` says whether a GPU is integrated, and gives its UUID.
fn choose<T>(
    mut gpus: Vec<T>,
    list: Option<&str>,
    describe: impl Fn(&T) -> (bool, [u8; 16]),
) -> Vec<T> {
    gpus.sort_by_key(|gpu| describe(gpu).0);
    let Some(list) = list else { return gpus };
    let uuids: Vec<_> =
        gpus.iter().map(|gpu| format!("{:032x}", u128::from_be_bytes(describe(gpu).1))).collect();
    let index = |name: &str| match name.strip_prefix("GPU-") {
        Some(start) => uuids.iter().position(|uuid| uuid.starts_with(&start.replace('-', ""))),
        None => name.parse().ok(),
    };
    let mut gpus: Vec<_> = gpus.into_iter().map(Some).collect();
    // As in CUDA, the list ends at the first name that is wrong.
    list.split(',').map_while(|name| gpus.get_mut(index(name.trim())?)?.take()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_discrete_gpu_comes_first_and_the_list_counts_in_that_order() {
        let choose =
            |list| super::choose(vec![0xa1, 0xb2, 0xc3], list, |&gpu| (gpu == 0xa1, [gpu; 16]));
        assert_eq!(choose(None), [0xb2, 0xc3, 0xa1]);
        assert_eq!(choose(Some("0")), [0xb2]);
        assert_eq!(choose(Some("2, GPU-c3c3c3c3-c3,7,0")), [0xa1, 0xc3]);
        assert!(choose(Some("")).is_empty() && choose(Some("-1,0")).is_empty());
    }
}
