//! Device functions, for code that is linked with a program's own PTX. A plain kernel needs none, because a Rust
//! function that it calls while it is generated is inlined.

use std::{
    collections::BTreeSet,
    fmt::{self, Display},
    hash::{BuildHasher, BuildHasherDefault},
};

use rustc_hash::FxHasher;

use super::{
    Type, Value,
    text::{self, Registers, list},
};

/// Functions and kernels that display as one unit of PTX. All are visible to the units that it is linked with.
#[derive(Default)]
pub struct Unit {
    declarations: BTreeSet<String>,
    /// The prototype of each function, as [`call`] declares it.
    defined: Vec<String>,
    definitions: String,
}

impl Unit {
    /// Adds a function, whose `body` gets its arguments and returns its results.
    pub fn function(
        &mut self,
        name: &str,
        parameters: &[Type],
        body: impl FnOnce(&[Value]) -> Vec<Value>,
    ) {
        let mut results = Vec::new();
        let (declarations, body) = text::collect(0, Registers::default(), || {
            let receive = |(index, &ty): (usize, &Type)| {
                let value = Value::fresh(ty);
                emit!("mov.{} {}, argument{index}", ty.class().name(), value.register());
                value
            };
            results = body(&Vec::from_iter(parameters.iter().enumerate().map(receive)));
            for (index, result) in results.iter().enumerate() {
                emit!("mov.{} result{index}, {}", result.ty.class().name(), result.register());
            }
        });
        let head = prototype(name, parameters, &Vec::from_iter(results.iter().map(|it| it.ty)));
        self.declarations.extend(declarations);
        self.definitions += &format!(".visible {head} {body}");
        self.defined.push(head);
    }

    /// Adds a kernel without parameters, for blocks of that many threads.
    pub fn kernel(&mut self, name: &str, threads: u32, body: impl FnOnce()) {
        let (declarations, body) = text::collect(threads, Registers::default(), body);
        self.declarations.extend(declarations);
        self.definitions += &format!(".visible .entry {name}() .reqntid {threads} {body}");
    }
}

impl Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // The newest target among linked units decides how all are compiled, so this one names an old target.
        f.write_str(".version 6.0\n.target sm_50\n.address_size 64\n")?;
        for line in &self.declarations {
            let head = line.strip_prefix(".extern ").and_then(|it| it.strip_suffix(";\n"));
            match head.filter(|head| self.defined.iter().any(|it| it == head)) {
                Some(head) => writeln!(f, ".visible {head};")?,
                None => f.write_str(line)?,
            }
        }
        f.write_str(&self.definitions)
    }
}

/// The head of a function of a [`Unit`], by which another unit declares it.
pub fn prototype(name: &str, parameters: &[Type], results: &[Type]) -> String {
    let registers = |prefix, types: &[Type]| {
        let declare =
            |(index, ty): (_, &Type)| format!(".reg .{} {prefix}{index}", ty.class().name());
        list(types.iter().enumerate().map(declare))
    };
    match results {
        [] => format!(".func {name}({})", registers("argument", parameters)),
        _ => {
            let results = registers("result", results);
            format!(".func ({results}) {name}({})", registers("argument", parameters))
        }
    }
}

/// Calls a function of this unit or of another.
pub fn call(name: &str, arguments: &[Value], results: &[Type]) -> Vec<Value> {
    let parameters = Vec::from_iter(arguments.iter().map(|it| it.ty));
    call_with(name, &parameters, arguments.iter().map(|it| it.register()), results)
}

/// A [`call`] whose arguments are operands as PTX writes them, so that they can be constants.
pub(super) fn call_with(
    name: &str,
    parameters: &[Type],
    operands: impl IntoIterator<Item = impl Display>,
    results: &[Type],
) -> Vec<Value> {
    text::declare(format!(".extern {}", prototype(name, parameters, results)));
    let results = Vec::from_iter(results.iter().map(|&ty| Value::fresh(ty)));
    emit!("call ({}), {name}, ({})", list(results.iter().map(|it| it.register())), list(operands));
    results
}

/// Ends the thread, even from inside a function.
pub fn exit() {
    emit!("exit");
}

/// Fails as `assert` does. The message has `claim` as its condition, and `library` as its file and function.
pub fn fail(library: &str, claim: &str) {
    let [library, claim] = [library, claim].map(string);
    call("__assertfail", &[claim, library, Type::I32.zero(), library, Type::I64.value(1)], &[]);
}

/// The address of a text that ends in a zero byte.
fn string(text: &str) -> Value {
    let name = format!("string{:x}", BuildHasherDefault::<FxHasher>::new().hash_one(text));
    let bytes = list(text.bytes().chain([0]));
    text::declare(format!(".global .b8 {name}[{}] = {{{bytes}}}", text.len() + 1));
    let address = Value::fresh(Type::I64);
    emit!("cvta.global.u64 {}, {name}", address.register());
    address
}
