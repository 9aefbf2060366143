//! Prints a notice when compiling takes long, so that a user at a terminal knows why the program
//! has paused.

use std::{
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

const PATIENCE: Duration = Duration::from_secs(3);

pub fn announce<T>(what: &str, work: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return work();
    }
    let notice = || {
        let advice = "the result is cached, and `carmine precompile` can fill the cache ahead";
        _ = writeln!(io::stderr(), "carmine: still {what}; {advice}");
    };
    when_slow(PATIENCE, notice, work)
}

fn when_slow<T>(limit: Duration, notice: impl FnOnce() + Send, work: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        let watch =
            move || (done.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(notice);
        _ = thread::Builder::new().spawn_scoped(scope, watch);
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slow_work_is_announced_and_that_while_it_lasts() {
        let (notice, noticed) = mpsc::channel();
        when_slow(Duration::from_secs(600), || notice.send("quick").unwrap(), || {});
        let seen = when_slow(Duration::ZERO, || notice.send("slow").unwrap(), || noticed.recv());
        assert_eq!(seen, Ok("slow"));
    }
}
