//! Reads and writes the text files in which a release is recorded.
//!
//! A file is a list of groups. A group is a `[heading]` and then entries, which are separated by
//! commas or line ends. A line that starts with `#` is a comment.

use std::{
    collections::BTreeSet,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

/// Pairs of a heading and an entry.
pub type Listing = BTreeSet<(String, String)>;

pub fn folder() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The folder of each release.
pub fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(folder()).unwrap().map(Result::unwrap);
    let is_commit = |entry: &fs::DirEntry| {
        entry.file_name().as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
    };
    entries.filter(is_commit).map(|entry| entry.path()).collect()
}

/// What the file of this name holds, over all releases.
pub fn released(name: &str) -> Listing {
    let mut listing = Listing::new();
    for release in releases() {
        let (text, mut heading) = (fs::read_to_string(release.join(name)).unwrap(), "");
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
                Some(next) => heading = next,
                None => listing.extend(line.split(", ").map(|it| (heading.into(), it.into()))),
            }
        }
    }
    assert!(!listing.is_empty(), "no release has any {name}");
    listing
}

/// Asserts that `is_present` holds for the heading and the entry of all that was released.
#[track_caller]
pub fn assert_each(name: &str, is_present: impl Fn(&str, &str) -> bool) {
    let missing = released(name).into_iter().filter(|(heading, it)| !is_present(heading, it));
    let missing: Listing = missing.collect();
    assert!(missing.is_empty(), "these were released, and are gone:\n{}", format(&missing));
}

/// Asserts that `current` holds all that was released.
#[track_caller]
pub fn assert_kept(name: &str, current: &Listing) {
    assert_each(name, |heading, entry| current.contains(&(heading.into(), entry.into())));
}

pub fn format(listing: &Listing) -> String {
    let (mut text, mut current, mut column) = (String::new(), None, 0);
    for (heading, entry) in listing {
        if current.replace(heading) != Some(heading) {
            write!(text, "{}[{heading}]", if text.is_empty() { "" } else { "\n\n" }).unwrap();
            column = usize::MAX;
        }
        let fits = column <= 98usize.saturating_sub(entry.len());
        column = if fits { column + 2 } else { 0 } + entry.len();
        text.extend([if fits { ", " } else { "\n" }, entry]);
    }
    text + "\n"
}
