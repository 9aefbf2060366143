//! Fuzzes the descriptors of cuDNN, cuBLASLt and cuSPARSE, the plans of cuFFT, and the queries that read them.
//!
//! Random calls would seldom get past the first check. So an input takes a valid script of `descriptors.txt`,
//! changes some of its numbers and leaves out some of its calls. No call may then panic, crash or hang.

#![no_main]

extern crate cublas;
extern crate cudnn;
extern crate cufft;
extern crate cusparse;

use std::{collections::HashMap, ffi::CString, sync::LazyLock};

use libfuzzer_sys::arbitrary::{self, Arbitrary};

/// The elements of each array, and so the largest count.
const ROOM: usize = 16;

/// All arguments are integers or pointers, and a function ignores those that it does not have.
#[rustfmt::skip]
type Function = unsafe extern "C" fn(i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64, i64) -> i32;

#[derive(Arbitrary, Clone, Copy, Debug)]
enum Change {
    Small(i8),
    /// A power of two, plus or minus a little.
    Large {
        exponent: u8,
        offset: i8,
    },
    Any(i64),
    LeaveOut,
}

#[derive(Arbitrary, Debug)]
struct Input {
    script: u8,
    /// Each with the position of its word in the script.
    changes: Vec<(u16, Change)>,
}

struct Call {
    line: &'static str,
    function: Function,
    /// The function's name, and then its arguments.
    words: Vec<&'static str>,
}

static CONSTANTS: LazyLock<HashMap<&str, i64>> = LazyLock::new(|| {
    let constant = |text: &'static str| {
        let (name, value) = (text.split_once(':')?.0, text.split_once('=')?.1.split_once(';')?.0);
        Some((name, value.trim_end_matches(')').rsplit(['(', ' ']).next()?.parse().ok()?))
    };
    include_str!("../../ext/math-types/src/generated.rs")
        .split("pub const ")
        .filter_map(constant)
        .collect()
});

static SCRIPTS: LazyLock<Vec<Vec<Call>>> = LazyLock::new(|| {
    let calls = |script: &'static str| {
        Vec::from_iter(script.lines().filter(|it| !it.starts_with("//")).map(parse))
    };
    let scripts = include_str!("descriptors.txt").split("\n\n").map(calls);
    let scripts = Vec::from_iter(scripts.filter(|it| !it.is_empty()));
    for script in &scripts {
        assert_eq!(run(script, &HashMap::new()), None, "a script fails as it stands");
    }
    scripts
});

fn parse(line: &'static str) -> Call {
    let words = Vec::from_iter(line.split_whitespace());
    let library =
        ["cublasLt", "cudnn", "cufft", "cusparse"].into_iter().find(|it| line.starts_with(it));
    let symbol = CString::new(format!("carmine_{}_{}", library.expect(line), words[0])).unwrap();
    // SAFETY: the name is terminated, and that of a function.
    let function: Option<Function> =
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr())) };
    Call { line, function: function.expect(line), words }
}

/// The state of one run of a script.
struct Run<'a> {
    changes: &'a HashMap<usize, Change>,
    position: usize,
    variables: HashMap<&'static str, Box<i64>>,
    /// What the current call's arguments point to.
    arrays: Vec<Vec<u8>>,
}

/// Makes every call, and gives the first that fails.
fn run(script: &[Call], changes: &HashMap<usize, Change>) -> Option<&'static str> {
    let (mut run, mut failure) =
        (Run { changes, position: 0, variables: HashMap::new(), arrays: Vec::new() }, None);
    for call in script {
        let is_left_out = matches!(run.next_change(), Some(Change::LeaveOut))
            && !call.words[0].to_lowercase().contains("destroy");
        let (mut words, mut it) = (call.words[1..].iter().copied(), Vec::new());
        while let Some(word) = words.next() {
            it.push(run.argument(word, &mut words));
        }
        it.resize(16, 0);
        // SAFETY: the script gives each parameter its kind of argument, and no count exceeds its array.
        #[rustfmt::skip]
        let fails = !is_left_out && unsafe {
            (call.function)(it[0], it[1], it[2], it[3], it[4], it[5], it[6], it[7], it[8], it[9], it[10], it[11], it[12], it[13], it[14], it[15]) != 0
        };
        failure = failure.or(fails.then_some(call.line));
        run.arrays.clear();
    }
    failure
}

impl Run<'_> {
    fn next_change(&mut self) -> Option<Change> {
        self.position += 1;
        self.changes.get(&(self.position - 1)).copied()
    }

    fn argument(
        &mut self,
        word: &'static str,
        rest: &mut impl Iterator<Item = &'static str>,
    ) -> i64 {
        let width = match word {
            "int[" => 4,
            "long[" => 8,
            _ => return self.number(word),
        };
        let elements = rest.take_while(|&it| it != "]").map(|it| self.number(it).to_le_bytes());
        let bytes = elements.flat_map(|it| it.into_iter().take(width)).collect();
        self.array(bytes, ROOM * 16)
    }

    fn number(&mut self, word: &'static str) -> i64 {
        let changed = self.next_change().map(|change| match change {
            Change::Small(value) => value.into(),
            Change::Large { exponent, offset } => {
                (1_i64 << (exponent % 64)).wrapping_add((offset % 3).into())
            }
            Change::Any(value) => value,
            Change::LeaveOut => 0,
        });
        match word.split_at(1) {
            ("_", _) => self.array(Vec::new(), ROOM * 256),
            ("&", name) => &raw mut **self.variables.entry(name).or_default() as i64,
            ("$", name) => *self.variables[name],
            ("=", fixed) => constant(fixed),
            ("#", count) => changed.map_or(constant(count), |it| it.rem_euclid(ROOM as i64 + 1)),
            _ => changed.unwrap_or_else(|| constant(word)),
        }
    }

    fn array(&mut self, mut bytes: Vec<u8>, size: usize) -> i64 {
        bytes.resize(size, 0);
        self.arrays.push_mut(bytes).as_mut_ptr() as i64
    }
}

fn constant(word: &str) -> i64 {
    word.parse().ok().or_else(|| CONSTANTS.get(word).copied()).expect(word)
}

libfuzzer_sys::fuzz_target!(|input: Input| {
    let script = &SCRIPTS[usize::from(input.script) % SCRIPTS.len()];
    let words =
        script.iter().flat_map(|call| &call.words).filter(|it| !it.ends_with(['[', ']'])).count();
    run(
        script,
        &input.changes.iter().map(|&(at, change)| (usize::from(at) % words, change)).collect(),
    );
});
