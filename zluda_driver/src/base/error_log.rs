//! Keeps the latest error messages for `cuLogsDumpToMemory` and its relatives, and passes each to
//! the program's callbacks.

use std::{collections::VecDeque, ffi::CString, sync::Arc};

use parking_lot::Mutex;

use super::{HandleKind, Table};

const KEPT: usize = 100;

pub static LISTENERS: Table<Listener> = HandleKind::Listener.table();

/// The number of messages so far, and the most recent ones.
static MESSAGES: Mutex<(u32, VecDeque<Arc<str>>)> = Mutex::new((0, VecDeque::new()));

pub struct Listener(pub Box<dyn Fn(CString) + Send + Sync>);

pub fn add(message: &Arc<str>) {
    {
        let (count, kept) = &mut *MESSAGES.lock();
        *count = count.wrapping_add(1);
        kept.push_back(Arc::clone(message));
        kept.drain(..kept.len().saturating_sub(KEPT));
    }
    for listener in LISTENERS.all() {
        listener.0(CString::new(message.trim_end()).unwrap_or_default());
    }
}

/// The messages from number `first` on, and the number that the next will have. If they need more
/// than `room` bytes, or are not all kept, one line stands for the oldest.
pub fn since(first: u32, room: usize) -> (String, u32) {
    const LOST: &str = "[earlier messages are left out]\n";
    let (count, kept) = &*MESSAGES.lock();
    let wanted = count.wrapping_sub(first) as usize;
    let lines = kept.iter().skip(kept.len().saturating_sub(wanted));
    let mut lines: VecDeque<_> = lines.map(|it| format!("{}\n", it.trim_end())).collect();
    let text = |lines: &VecDeque<String>| {
        let start = if lines.len() < wanted { LOST } else { "" };
        lines.iter().fold(start.to_owned(), |text, line| text + line)
    };
    while text(&lines).len() > room && lines.pop_front().is_some() {}
    (if lines.is_empty() { String::new() } else { text(&lines) }, *count)
}
