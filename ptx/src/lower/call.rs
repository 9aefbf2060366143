//! Calls, and the passing of parameters.
//!
//! A parameter is passed by value, as integers whose types depend only on its size. So the caller
//! and the callee agree, whether each declares it as a register or as a `.param`.

use ptx_parser::tree::{self, Definition, Modifier, OperandKind, Parameter, Symbol};

use super::{function::Context, indirect_call, native, runtime, site::Site};
use crate::{ir::*, summary};

pub const UNDEFINED: &str = "none of the PTX that was loaded together with this defines it";

/// Whether the module declares anything that neither it nor the device runtime defines.
pub fn has_undefined_symbols(module: &tree::Module) -> bool {
    let is_missing = |it: &tree::Function| {
        matches!(it.definition, Definition::Missing) && !runtime::provides(&it.name)
    };
    let is_elsewhere = |it: &tree::Variable| {
        it.linkage == tree::Linkage::Extern && it.space != tree::Space::Shared
    };
    module.functions.values().any(is_missing) || module.variables.values().any(is_elsewhere)
}

/// The offsets and types of the integers that make up `size` bytes.
fn chunks(size: u64) -> impl Iterator<Item = (i64, Type)> {
    let chunk =
        move |offset: u64| (offset < size).then(|| (offset, 1 << (size - offset).ilog2().min(3)));
    std::iter::successors(chunk(0), move |&(offset, bytes): &(u64, u64)| chunk(offset + bytes))
        .map(|(offset, bytes)| (offset as i64, Type::integer(bytes as u32 * 8)))
}

fn variable_chunks(
    module: &tree::Module,
    id: tree::VariableId,
) -> impl Iterator<Item = (i64, Type)> {
    chunks(summary::layout(&module.variables[id]).size)
}

pub fn signature(module: &tree::Module, function: &tree::Function) -> Signature {
    let types = |parameters: &[Parameter]| {
        let mut types = Vec::new();
        for &parameter in parameters {
            match parameter {
                Parameter::Register(id) => types.push(Type::integer(function.registers[id].bits())),
                Parameter::Variable(id) => types.extend(variable_chunks(module, id).map(|it| it.1)),
            }
        }
        types
    };
    Signature { parameters: types(&function.parameters), results: types(&function.returns) }
}

fn load_variable<'a>(context: &'a Context, id: tree::VariableId) -> impl Iterator<Item = Expr<'a>> {
    let pointer = context.frame(id);
    variable_chunks(context.unit.module, id)
        .map(move |(offset, ty)| pointer.offset(offset).load(AccessKind::Plain, ty))
}

fn store_variable<'a>(
    context: &'a Context,
    id: tree::VariableId,
    values: &mut impl Iterator<Item = Expr<'a>>,
) {
    for ((offset, _), value) in variable_chunks(context.unit.module, id).zip(values) {
        context.frame(id).offset(offset).store(AccessKind::Plain, value);
    }
}

pub fn enter_function(context: &Context) {
    let Context { unit, source, builder, .. } = context;
    let signature = signature(unit.module, source);
    builder.function_mut().signature.results = signature.results;
    let mut values = builder.parameters(signature.parameters).into_iter();
    for &parameter in &source.parameters {
        match parameter {
            Parameter::Register(id) => {
                values.by_ref().take(1).for_each(|value| context.set(id, value, Sign::Unsigned));
            }
            Parameter::Variable(id) if unit.module.variables[id].size.is_none() => {
                unit.refuse(unit.module.variables[id].span, "a parameter of unknown size");
            }
            Parameter::Variable(id) => store_variable(context, id, &mut values),
        }
    }
}

pub fn leave_function(context: &Context) {
    let mut values = Vec::new();
    for &result in &context.source.returns {
        match result {
            Parameter::Register(id) => values.push(context.get(id).packed()),
            Parameter::Variable(id) => values.extend(load_variable(context, id)),
        }
    }
    context.builder.leave(Terminator::Return(values.iter().map(|it| it.value).collect()));
}

pub fn call<'a>(site: &Site<'a>) {
    site.ignore(&[Modifier::Uni]);
    let module = site.context.unit.module;
    let [OperandKind::List(results), callee, OperandKind::List(parameters)] =
        [0, 1, 2].map(|index| &site.operand(index).kind)
    else {
        return site.unsupported();
    };

    let mut arguments = Vec::new();
    for parameter in parameters {
        match passed_variable(module, parameter) {
            Some(id) => arguments.extend(load_variable(site.context, id)),
            None => arguments.push(site.value(parameter).packed()),
        }
    }
    let mut wanted = Signature::default();
    wanted.parameters.extend(arguments.iter().map(|argument| argument.ty));
    for result in results {
        match passed_variable(module, result) {
            Some(id) => wanted.results.extend(variable_chunks(module, id).map(|it| it.1)),
            None => wanted.results.push(Type::integer(result.ty.bits())),
        }
    }

    let (unit, builder) = (site.context.unit, site.builder);
    let receive = |values: Vec<Expr<'a>>| {
        let mut values = values.into_iter();
        for result in results {
            match passed_variable(module, result) {
                Some(id) => store_variable(site.context, id, &mut values),
                None => values.by_ref().take(1).for_each(|value| site.assign(result, value)),
            }
        }
    };
    let call = |callee| receive(builder.call(unit.reach(callee), &arguments, &wanted.results));
    let fits = |callee| signature(module, &module.functions[callee]) == wanted;

    if let OperandKind::Symbol(Symbol::Function(callee), _) = *callee {
        let callee = summary::resolve_alias(module, callee);
        let function = &module.functions[callee];
        return match function.definition {
            Definition::Missing => {
                let provided = [runtime::call, native::call].into_iter().find_map(|call| {
                    call(unit, builder, &function.name, &wanted.results, &arguments)
                });
                match provided {
                    Some(Ok(values)) => receive(values),
                    Some(Err(difference)) => site.explain(
                        format!("`{}` is declared with {difference}", function.name),
                        "the device runtime provides this function; declare it as nvcc does",
                    ),
                    None => undefined(site, &function.name),
                }
            }
            _ if function.is_kernel || !fits(callee) => {
                site.refuse(format_args!("a call that does not match `{}`", function.name));
            }
            _ => call(callee),
        };
    }

    receive(indirect_call::call(unit, site.read(1), &arguments, &wanted));
}

/// The `.param` variable that an argument or a result names.
fn passed_variable(module: &tree::Module, operand: &tree::Operand) -> Option<tree::VariableId> {
    let OperandKind::Symbol(Symbol::Variable(id), _) = operand.kind else { return None };
    (module.variables[id].space == tree::Space::Param).then_some(id)
}

fn undefined(site: &Site, name: &str) {
    let (message, note) = match name {
        _ if name.starts_with("_optix_") => (
            format!("this is an OptiX program: it calls `{name}`"),
            "only a pipeline provides that function, so give this module to OptiX and not to the driver",
        ),
        _ if name.starts_with("cuda") || name.starts_with("__cudaCDP") => (
            format!("Carmine cannot translate a call of `{name}` from the device"),
            "the device runtime has launches, streams, events, `cudaMemcpyAsync` and `cudaMemsetAsync`, but not this",
        ),
        _ => (format!("`{name}` is called but not defined"), UNDEFINED),
    };
    site.explain(message, note);
}
