//! Shows a user at a terminal how a long cold start goes on, so that the program does not seem to hang.
//!
//! Many short compilations count as one long one. The line is erased after each, before the program can print.

use std::{
    io::{self, IsTerminal, Write},
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// Nothing is shown until the program has waited this long in all.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often the line is drawn. An answer from the cache comes sooner, and so does not count.
const TICK: Duration = Duration::from_millis(100);

/// The line must fit on one row of the terminal, or it could not be erased.
const WIDTH: usize = 78;

const ADVICE: &str = "carmine: compiling for this GPU; the result is cached, and `carmine precompile` can fill the cache ahead";

#[derive(Default)]
struct Progress {
    waited: Duration,
    finished: usize,
    has_advised: bool,
}

static PROGRESS: Mutex<Progress> =
    Mutex::new(Progress { waited: Duration::ZERO, finished: 0, has_advised: false });

pub fn announce<T>(what: &str, work: impl FnOnce() -> T) -> T {
    match io::stderr().is_terminal() {
        true => show(&PROGRESS, what, |text| _ = io::stderr().write_all(text.as_bytes()), work),
        false => work(),
    }
}

fn show<T>(
    progress: &Mutex<Progress>,
    what: &str,
    print: impl Fn(String) + Send,
    work: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        let ((_working, done), start) = (mpsc::channel::<()>(), Instant::now());
        let watch = move || {
            let mut is_drawn = false;
            while done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let Progress { waited, finished, has_advised } = &mut *progress.lock();
                let waited = *waited + start.elapsed();
                if waited >= PATIENCE {
                    if !std::mem::replace(has_advised, true) {
                        print(format!("{ADVICE}\n"));
                    }
                    let line =
                        format!("carmine: {finished} compiled in {} s; {what}", waited.as_secs());
                    print(format!("\r{line:WIDTH$.WIDTH$}"));
                    is_drawn = true;
                }
            }
            if is_drawn {
                print(format!("\r{:WIDTH$}\r", ""));
            }
            if start.elapsed() >= TICK {
                let mut progress = progress.lock();
                progress.waited += start.elapsed();
                progress.finished += 1;
            }
        };
        _ = thread::Builder::new().spawn_scoped(scope, watch);
        work()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_wait_shows_how_far_it_has_come_and_is_then_erased() {
        let (progress, (sender, printed)) = (Mutex::default(), mpsc::channel());
        let print = |text| sender.send(text).unwrap();
        show(&progress, "compiling kernel quick", print, || {});
        assert_eq!(printed.try_iter().count(), 0);

        *progress.lock() = Progress { waited: PATIENCE, finished: 7, has_advised: false };
        let seen = show(&progress, "compiling kernel slow", print, || {
            [(); 2].map(|()| printed.recv().unwrap())
        });
        assert_eq!(seen[0].trim_end(), ADVICE);
        assert!(
            seen[1].starts_with("\rcarmine: 7 compiled in ") && seen[1].contains("kernel slow")
        );
        assert_eq!(printed.try_iter().last().unwrap().trim(), "");
        assert_eq!(progress.lock().finished, 8);
    }
}
