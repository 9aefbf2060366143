//! Calls through a function pointer.
//!
//! A call through a real address would hide the callee's registers and shared memory from LLVM. So a
//! function pointer is a number, and an indirect call chooses among direct calls of the candidates:
//! the functions of its signature whose address is taken.

use cranelift_entity::EntityRef;
use ptx_parser::tree::{self, Definition, OperandKind, Statement, Symbol};
use rustc_hash::FxHashMap;

use super::{Unit, call::signature, runtime};
use crate::{ir::*, summary};

/// The most candidates that are tested one after another at the call itself. With more, all calls of
/// the signature share one dispatcher, so that the code does not grow with calls times candidates.
const FEW: usize = 8;

/// The candidates for each signature, in the order of their addresses.
pub type Candidates = FxHashMap<Signature, Vec<tree::FunctionId>>;

pub fn call<'a>(
    unit: &Unit,
    address: Expr<'a>,
    arguments: &[Expr<'a>],
    signature: &Signature,
) -> Vec<Expr<'a>> {
    let all = unit.candidates.get_or_init(|| candidates(unit.module));
    let (candidates, results) = (all.get(signature).map_or(&[][..], |it| it), &signature.results);
    if candidates.len() <= FEW {
        return dispatch(unit, candidates, address, arguments, results);
    }
    let (name, inputs) =
        (format!("dispatch.{}", candidates[0].index()), [&[address], arguments].concat());
    unit.call_generated(Role::Dispatcher, address.builder, &name, &inputs, |_, inputs| {
        dispatch(unit, candidates, inputs[0], &inputs[1..], results)
    })
}

/// Calls the candidate with this address. The thread fails if there is none.
fn dispatch<'a>(
    unit: &Unit,
    candidates: &[tree::FunctionId],
    address: Expr<'a>,
    arguments: &[Expr<'a>],
    result_types: &[Type],
) -> Vec<Expr<'a>> {
    let builder = address.builder;
    let address_of = |callee| summary::function_address(unit.module, callee);
    let results: Vec<_> = result_types.iter().map(|&ty| builder.new_register(ty)).collect();
    let [invalid, after] = [builder.new_block(), builder.new_block()];

    let groups = candidates.chunks(FEW).map(|it| (address_of(it[0]), builder.new_block()));
    let groups: Vec<_> = groups.collect();
    let no_candidates = [(0, invalid)];
    builder.jump_by_range(address, if groups.is_empty() { &no_candidates } else { &groups });
    for (group, &(_, block)) in candidates.chunks(FEW).zip(&groups) {
        builder.switch_to(block);
        for &callee in group {
            builder.when(address.eq(address_of(callee)), || {
                let values = builder.call(unit.reach(callee), arguments, result_types);
                results.iter().zip(values).for_each(|(&to, value)| builder.set(to, value));
                builder.leave(Terminator::Jump(after));
            });
        }
        builder.leave(Terminator::Jump(invalid));
    }
    builder.switch_to(invalid);
    runtime::fail(unit, builder, abi::runtime::Failure::InvalidCall);
    builder.switch_to(after);
    results.into_iter().map(|register| builder.get(register)).collect()
}

fn candidates(module: &tree::Module) -> Candidates {
    let mut candidates = Candidates::default();
    for id in address_taken(module) {
        candidates.entry(signature(module, &module.functions[id])).or_default().push(id);
    }
    candidates
}

/// The device functions whose address appears anywhere in the module.
fn address_taken(module: &tree::Module) -> Vec<tree::FunctionId> {
    let initialisers = module.variables.values().flat_map(|it| &it.initialiser.addresses);
    let mut symbols: Vec<_> = initialisers.map(|address| address.symbol).collect();
    let mut operands: Vec<&tree::Operand> = Vec::new();
    for function in module.functions.values() {
        let Definition::Body(statements) = &function.definition else { continue };
        for statement in statements {
            let Statement::Instruction(instruction) = statement else { continue };
            let callee_and_results = if instruction.opcode == tree::Opcode::Call { 2 } else { 0 };
            operands.extend(&instruction.operands[callee_and_results..]);
            while let Some(operand) = operands.pop() {
                match &operand.kind {
                    OperandKind::Symbol(symbol, _) => symbols.push(*symbol),
                    OperandKind::Vector(inner) | OperandKind::List(inner) => operands.extend(inner),
                    _ => {}
                }
            }
        }
    }
    let functions = symbols.into_iter().filter_map(|symbol| match symbol {
        Symbol::Function(id) => Some(summary::resolve_alias(module, id)),
        Symbol::Variable(_) => None,
    });
    let is_callable = |&id: &tree::FunctionId| {
        let function = &module.functions[id];
        !function.is_kernel && matches!(function.definition, Definition::Body(_))
    };
    let mut functions: Vec<_> = functions.filter(is_callable).collect();
    functions.sort();
    functions.dedup();
    functions
}
