//! Measures the wall time, the CPU time and the peak memory of some work.

use std::{
    mem,
    process::{self, Command, Stdio},
    ptr,
    time::{Duration, Instant},
};

#[derive(Clone, Copy, Default)]
pub struct Times {
    pub wall: Duration,
    /// The CPU time of this process, and of the child processes that it has waited for.
    pub cpu: Duration,
}

fn usage(whose: i32) -> libc::rusage {
    // SAFETY: the structure is plain data, which the call fills in.
    unsafe {
        let mut usage = mem::zeroed();
        assert_eq!(libc::getrusage(whose, &mut usage), 0);
        usage
    }
}

fn cpu() -> Duration {
    let parts = [libc::RUSAGE_SELF, libc::RUSAGE_CHILDREN].map(usage);
    let times = parts.iter().flat_map(|it| [it.ru_utime, it.ru_stime]);
    times.map(|it| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000)).sum()
}

pub fn of(work: impl FnOnce()) -> Times {
    let (start, used) = (Instant::now(), cpu());
    work();
    Times { wall: start.elapsed(), cpu: cpu() - used }
}

/// Like [`of`], for work that starts compile workers. The driver detaches those from the process that it is in, so
/// their CPU time counts only if this process adopts them and waits for them.
pub fn with_workers(work: impl FnOnce()) -> Times {
    let adopt = |is_on: u64| {
        // SAFETY: the call takes no pointer.
        assert_eq!(unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, is_on) }, 0);
    };
    of(|| {
        adopt(1);
        work();
        // SAFETY: `wait` accepts a null pointer for the status.
        while unsafe { libc::wait(ptr::null_mut()) } > 0 {}
        adopt(0);
    })
}

/// Prints the peak memory of a command in KiB, or exits if it fails. This runs in a process of its own,
/// because a child's peak includes that of the process which started it.
pub fn print_peak(command: &[&str]) {
    let status = Command::new(command[0]).args(&command[1..]).stdout(Stdio::null()).status();
    if !status.unwrap().success() {
        process::exit(1);
    }
    print!("{}", usage(libc::RUSAGE_CHILDREN).ru_maxrss);
}

pub fn median<T: Ord>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort();
    values.swap_remove(values.len() / 2)
}
