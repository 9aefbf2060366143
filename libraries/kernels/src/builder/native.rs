//! What AMD's GPUs have and PTX cannot name. `abi::native` describes the calls that stand for it.

use abi::native::{self, Multiplier};

use super::{
    Type, Value, Vector, functions,
    text::{self, list},
};

/// Calls a function that takes and returns any number of 32-bit words. For a load or a store, `arguments` has the
/// address and the alignment, which come before the `words`. Each count of words gets a name of its own, because PTX
/// has no overloading.
fn call(name: &str, results: &[Value], arguments: &[String], words: &[Value]) {
    let name = format!("{name}${}", results.len() + words.len());
    let word = |index| format!(".reg .b32 word{index}");
    let head = [".reg .b64 address", ".reg .b32 alignment"].map(String::from);
    let parameters = head.into_iter().take(arguments.len()).chain((0..words.len()).map(word));
    let registers =
        |values: &[Value]| Vec::from_iter(values.iter().map(|it| it.register().to_string()));
    let (returns, assigned) = match results {
        [] => Default::default(),
        _ => (
            format!("({})", list((words.len()..words.len() + results.len()).map(word))),
            format!("({}),", list(registers(results))),
        ),
    };
    text::declare(format!(".extern .func {returns} {name}({})", list(parameters)));
    emit!("call {assigned} {name}, ({})", list([arguments, &registers(words)].concat()));
}

pub fn load(address: Value, alignment: u32, words: &[Value]) {
    call(native::LOAD, words, &[address.register().to_string(), alignment.to_string()], &[]);
}

pub fn store(address: Value, alignment: u32, words: &[Value]) {
    call(native::STORE, &[], &[address.register().to_string(), alignment.to_string()], words);
}

/// `a * b + sums` on the GPU's matrix cores or by its dot product, in the layout of the [`Multiplier`]. All
/// lanes of the wave must come here together.
pub fn multiply_add(multiplier: Multiplier, a: &Vector, b: &Vector, sums: &Vector) -> Vector {
    assert_eq!(
        [a.count, b.count, sums.count],
        [multiplier.elements, multiplier.elements, multiplier.sums]
    );
    let words: Vec<_> = sums.words.iter().map(|_| Value::fresh(Type::I32)).collect();
    let name = [native::MULTIPLY, multiplier.factor.name()].concat();
    call(&name, &words, &[], &[&a.words[..], &b.words, &sums.words].concat());
    Vector { words, ..*sums }
}

/// Keeps the compiler from moving an instruction past this place. It would otherwise delay a load until its
/// result is needed, to save registers.
pub fn keep_order() {
    call(native::KEEP_ORDER, &[], &[], &[]);
}

/// Keeps each block on one compute unit. On RDNA that doubles the bandwidth of shared memory for each wave.
pub fn keep_to_one_compute_unit() {
    call(native::ONE_COMPUTE_UNIT, &[], &[], &[]);
}

/// The address of a variable that all functions of a thread share. The compiler needs both arguments as constants.
pub fn thread_variable(number: u32, bytes: u32) -> Value {
    functions::call_with(native::THREAD_VARIABLE, &[Type::I32; 2], [number, bytes], &[Type::I32])[0]
}

/// The hardware's test of a ray against the boxes of a node, which [`native::INTERSECT_BOXES`] describes. `ray`
/// is the origin, the direction and its inverse.
pub fn intersect_boxes(node: Value, extent: Value, ray: [[Value; 3]; 3]) -> [Value; 4] {
    let arguments = [&[node, extent], ray.as_flattened()].concat();
    let children = functions::call(native::INTERSECT_BOXES, &arguments, &[Type::I32; 4]);
    std::array::from_fn(|index| children[index])
}

/// Keeps the compiler from unrolling the loop that holds this, and any loop around it.
pub fn keep_rolled() {
    call(native::KEEP_ROLLED, &[], &[], &[]);
}
