//! The PTX of the kernel that is being generated. It is in a thread-local variable, so that a value needs no
//! reference to it, and Rust's operators can emit instructions.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    fmt::{self, Display, Write},
};

/// The kinds of register. PTX lets each hold any type of its size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    Predicate,
    Half,
    Word,
    Double,
}

impl Class {
    const ALL: [Self; 4] = [Self::Predicate, Self::Half, Self::Word, Self::Double];

    /// PTX's name for the type of the register.
    pub fn name(self) -> &'static str {
        ["pred", "b16", "b32", "b64"][self as usize]
    }

    fn prefix(self) -> &'static str {
        ["%p", "%h", "%r", "%d"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Register {
    pub class: Class,
    number: u32,
}

impl Register {
    pub fn new(class: Class) -> Self {
        edit(|text| text.registers.next(class))
    }

    pub fn assign(self, from: Self) {
        emit!("mov.{} {self}, {from}", self.class.name());
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.class.prefix(), self.number)
    }
}

/// How many registers of each class are in use.
#[derive(Default, Clone, Copy)]
pub struct Registers([u32; Class::ALL.len()]);

impl Registers {
    pub fn next(&mut self, class: Class) -> Register {
        self.0[class as usize] += 1;
        Register { class, number: self.0[class as usize] - 1 }
    }
}

#[derive(Default)]
struct Text {
    threads: u32,
    registers: Registers,
    names: u32,
    declarations: BTreeSet<String>,
    body: String,
}

thread_local! {
    static TEXT: RefCell<Option<Text>> = const { RefCell::new(None) };
}

fn edit<T>(change: impl FnOnce(&mut Text) -> T) -> T {
    TEXT.with_borrow_mut(|text| change(text.as_mut().expect("this belongs in a kernel's body")))
}

pub fn line(instruction: fmt::Arguments) {
    edit(|text| writeln!(text.body, "    {instruction};")).expect("a string takes any text");
}

pub fn label(name: &str) {
    edit(|text| writeln!(text.body, "{name}:")).expect("a string takes any text");
}

pub fn unique_name(prefix: &str) -> String {
    edit(|text| {
        text.names += 1;
        format!("{prefix}{}", text.names)
    })
}

/// Adds a line before the kernel, unless it is there already.
pub fn declare(declaration: String) {
    edit(|text| text.declarations.insert(declaration + ";\n"));
}

pub fn threads() -> u32 {
    edit(|text| text.threads)
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// A module with one kernel. It loads its `parameters` into those registers, and then runs `body`.
pub fn generate(
    name: &str,
    threads: u32,
    (parameters, registers): (&[Register], Registers),
    body: impl FnOnce(),
) -> String {
    let mut head = Vec::new();
    let (declarations, body) = collect(threads, registers, || {
        for (index, &register) in parameters.iter().enumerate() {
            let is_flag = register.class == Class::Predicate;
            let loaded = if is_flag { Register::new(Class::Word) } else { register };
            head.push(format!(".param .{} parameter{index}", loaded.class.name()));
            emit!("ld.param.{} {loaded}, [parameter{index}]", loaded.class.name());
            if is_flag {
                emit!("setp.ne.b32 {register}, {loaded}, 0");
            }
        }
        body();
    });
    format!(
        ".version 8.0\n.target sm_90\n.address_size 64\n{}.visible .entry {name}({}) .reqntid {threads} {body}",
        String::from_iter(declarations),
        list(head),
    )
}

/// Runs the body of a kernel or a function. Returns the lines that must precede it, and its text in braces.
pub fn collect(
    threads: u32,
    registers: Registers,
    body: impl FnOnce(),
) -> (BTreeSet<String>, String) {
    TEXT.set(Some(Text { threads, registers, ..Text::default() }));
    body();
    let Text { registers, declarations, body, .. } = TEXT.take().expect("it was set above");
    let declare = |class: Class| {
        let count = registers.0[class as usize] + 1;
        format!("    .reg .{} {}<{count}>;\n", class.name(), class.prefix())
    };
    (declarations, format!("{{\n{}{body}    ret;\n}}\n", Class::ALL.map(declare).concat()))
}
