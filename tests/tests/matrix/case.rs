//! [`Case`], the unit of these tests: a PTX kernel of one block that works on one buffer, with the
//! bytes that the buffer must hold afterwards.

use std::{
    collections::BTreeMap,
    fmt::Display,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use carmine_tests::{Gpu, Module};

/// The first lines of a module.
pub type Header = &'static str;
pub const SM_80: Header = ".version 8.7\n.target sm_80";
pub const SM_89: Header = ".version 8.7\n.target sm_89";
pub const SM_90: Header = ".version 8.7\n.target sm_90";

/// What a result holds until the kernel writes it.
pub const UNWRITTEN: u8 = 0xa5;

/// Its PTX can use `%thread`, the buffer's address `%memory`, and some scratch registers.
pub struct Case {
    pub title: String,
    header: Header,
    threads: usize,
    before: Vec<u8>,
    after: Vec<u8>,
    body: String,
    ending: String,
    registers: usize,
}

impl Case {
    pub fn new(title: impl Display, header: Header, threads: usize) -> Self {
        let (before, after, body, ending, registers) = Default::default();
        Self { title: title.to_string(), header, threads, before, after, body, ending, registers }
    }

    pub fn write(&mut self, lines: impl Display) {
        self.body += &format!("{lines}\n");
    }

    /// Adds to the end of the buffer, and gives the offset.
    pub fn region(&mut self, before: &[u8], after: &[u8]) -> usize {
        let offset = self.before.len().next_multiple_of(32);
        for (buffer, bytes) in [(&mut self.before, before), (&mut self.after, after)] {
            buffer.resize(offset, 0);
            buffer.extend(bytes);
        }
        offset
    }

    /// Declares a register, and gives its name and its value in each thread.
    fn register(&mut self, bits: usize, value: impl Fn(usize) -> u64) -> (String, Vec<u8>) {
        self.registers += 1;
        let name = format!("%value{}", self.registers);
        self.write(format!(".reg .b{bits} {name};"));
        let slot = |thread| (value(thread) & u64::MAX >> (64 - bits)).to_le_bytes();
        (name, (0..self.threads).flat_map(slot).collect())
    }

    /// A register that holds a value for each thread.
    pub fn input(&mut self, bits: usize, value: impl Fn(usize) -> u64) -> String {
        let (name, bytes) = self.register(bits, value);
        let offset = self.region(&bytes, &bytes);
        self.write(format!("ld.global.b{bits} {name}, [%slot + {offset}];"));
        name
    }

    /// A register that must hold a value for each thread at the end.
    pub fn output(&mut self, bits: usize, value: impl Fn(usize) -> u64) -> String {
        let (name, bytes) = self.register(bits, value);
        let blank = |(index, &byte)| if index % 8 < bits / 8 { UNWRITTEN } else { byte };
        let offset = self.region(&bytes.iter().enumerate().map(blank).collect::<Vec<_>>(), &bytes);
        self.ending += &format!("st.global.b{bits} [%slot + {offset}], {name};\n");
        name
    }

    /// Declares `tile` in shared memory, with what it holds now and must hold at the end.
    pub fn tile(&mut self, before: &[u8], after: &[u8]) {
        let (offset, size) = (self.region(before, after), before.len());
        let copy = |label: &str, word: String| {
            format!(
                "bar.sync 0; mul.lo.u32 %index, %thread, 4;
                {label}:
                cvt.u64.u32 %address, %index; add.u64 %address, %address, %memory;
                mov.u32 %shared, tile; add.u32 %shared, %shared, %index;
                {word}
                add.u32 %index, %index, {}; setp.lt.u32 %p, %index, {size}; @%p bra {label};
                bar.sync 0;\n",
                4 * self.threads
            )
        };
        let fill = copy(
            "fill",
            format!("ld.global.b32 %word, [%address + {offset}]; st.shared.b32 [%shared], %word;"),
        );
        let drain = copy(
            "drain",
            format!("ld.shared.b32 %word, [%shared]; st.global.b32 [%address + {offset}], %word;"),
        );
        self.write(format!(".shared .align 32 .b8 tile[{size}];\n{fill}"));
        self.ending += &drain;
    }

    fn kernel(&self, name: &str) -> String {
        let Self { body, ending, .. } = self;
        format!(
            ".visible .entry {name}(.param .u64 memory) {{
            .reg .pred %p; .reg .b32 %thread, %index, %shared, %word; .reg .b64 %memory, %slot, %address;
            ld.param.u64 %memory, [memory]; cvta.to.global.u64 %memory, %memory;
            mov.u32 %thread, %tid.x; mad.wide.u32 %slot, %thread, 8, %memory;
            {body}{ending}ret;
            }}\n"
        )
    }

    /// What is wrong when it runs, if anything.
    fn fault(&self, module: &Module, name: &str) -> Option<String> {
        let buffer = Gpu::get().buffer(&self.before);
        if let Err(error) =
            module.launch(name, [1; 3], [self.threads as u32, 1, 1], &[buffer.address()])
        {
            return Some(error.to_string());
        }
        let found = buffer.read::<u8>();
        let mut words = (0..).step_by(8).zip(found.chunks(8).zip(self.after.chunks(8)));
        let (offset, (found, wanted)) = words.find(|(_, (found, wanted))| found != wanted)?;
        Some(format!("the bytes at {offset} are {found:02x?}, not {wanted:02x?}"))
    }
}

/// Runs the cases, and fails with a line for each that is wrong.
pub fn check(cases: Vec<Case>) {
    let mut modules = BTreeMap::<_, Vec<_>>::new();
    for (index, case) in cases.iter().enumerate() {
        modules.entry(case.header).or_default().push((format!("case{index}"), case));
    }
    let mut faults = String::new();
    for (header, cases) in modules {
        let kernels: String = cases.iter().map(|(name, case)| case.kernel(name)).collect();
        let module = Gpu::get().load(format!("{header}\n.address_size 64\n{kernels}")).unwrap();
        for (name, case) in cases {
            if let Some(fault) = case.fault(&module, &name) {
                faults += &format!("{name}, {}: {fault}\n", case.title);
            }
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

pub fn braces(registers: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", registers.collect::<Vec<_>>().join(", "))
}

/// Bits that look random, and are the same in every run.
pub fn noise(seed: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(seed)
}

pub fn noisy_bytes(count: usize) -> Vec<u8> {
    (0..count).map(|index| noise(index) as u8).collect()
}
