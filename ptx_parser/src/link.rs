//! Links the units of a program that was compiled in parts, as with `nvcc -rdc=true`.
//!
//! The checker adds all units to one module, so a public name first has an entry for each unit that
//! declares it. Linking keeps the strongest definition, redirects all uses to it, and reports
//! declarations that conflict with it.

use std::{cmp::Reverse, mem};

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::{Diagnostic, Span, tree::*};

/// Ranks the declarations of one name. The strongest is kept, or the first of them if several are
/// equally strong.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    Declared,
    Weak,
    Common,
    Strong,
}

/// A declaration of a public name.
struct Claim<'a> {
    name: &'a str,
    strength: Strength,
    span: Span,
    symbol: Symbol,
}

pub(crate) fn link(module: &mut Module) -> Vec<Diagnostic> {
    let mut claims = claims(module);
    claims.sort_by_key(|claim| (claim.name, Reverse(claim.strength), claim.span));
    let (mut replaced, mut faults) = (FxHashMap::default(), Vec::new());
    for rivals in claims.chunk_by(|one, other| one.name == other.name) {
        for loser in &rivals[1..] {
            match conflict(module, &rivals[0], loser) {
                Some(how) => {
                    let message = format!("another unit {how}");
                    faults.push(Diagnostic::new(loser.span, message));
                }
                None => drop(replaced.insert(loser.symbol, rivals[0].symbol)),
            }
        }
    }
    if !replaced.is_empty() {
        grow_variables(module, &replaced);
        renumber(module, &replaced);
    }
    faults
}

fn claims(module: &Module) -> Vec<Claim<'_>> {
    let claim = |symbol, name, span, linkage, is_defined: bool| {
        let strength = match linkage {
            Linkage::Private => return None,
            Linkage::Common if !is_defined => Strength::Common,
            _ if !is_defined => Strength::Declared,
            Linkage::Weak => Strength::Weak,
            _ => Strength::Strong,
        };
        Some(Claim { name, strength, span, symbol })
    };
    let functions = module.functions.iter().filter_map(|(id, it)| {
        let is_defined = !matches!(it.definition, Definition::Missing);
        claim(Symbol::Function(id), &*it.name, it.span, it.linkage, is_defined)
    });
    let variables = module.variables.iter().filter_map(|(id, it)| {
        let is_defined = match it.linkage {
            Linkage::Common => !it.initialiser.bytes.is_empty(),
            linkage => linkage != Linkage::Extern,
        };
        claim(Symbol::Variable(id), &*it.name, it.span, it.linkage, is_defined)
    });
    functions.chain(variables).collect()
}

/// Says why `winner` cannot replace `loser`, if it cannot. The text completes "another unit ...".
fn conflict(module: &Module, winner: &Claim, loser: &Claim) -> Option<String> {
    let difference = match (winner.symbol, loser.symbol) {
        _ if loser.strength == Strength::Strong => {
            return Some(format!("already defines `{}`", loser.name));
        }
        (Symbol::Function(_), Symbol::Variable(_)) => "as a function",
        (Symbol::Variable(_), Symbol::Function(_)) => "as a variable",
        // No unit defines it, so it may be the device runtime's, which adapts to each call.
        (Symbol::Function(one), Symbol::Function(other))
            if winner.strength == Strength::Declared
                && module.functions[one].is_kernel == module.functions[other].is_kernel =>
        {
            return None;
        }
        (Symbol::Function(winner), Symbol::Function(loser)) => {
            let [winner, loser] = [winner, loser].map(|id| interface(module, id));
            (winner != loser).then_some("with other parameters")?
        }
        (Symbol::Variable(winner), Symbol::Variable(loser)) => {
            let pair @ [winner, loser] = [winner, loser].map(|id| &module.variables[id]);
            let may_grow = pair.iter().any(|it| it.linkage == Linkage::Common || it.size.is_none());
            match () {
                _ if winner.space != loser.space => "in another state space",
                _ if winner.size != loser.size && !may_grow => "with another size",
                _ => return None,
            }
        }
    };
    Some(format!("declares `{}` {difference}", loser.name))
}

/// All that a caller and its callee must agree on.
fn interface(module: &Module, id: FunctionId) -> impl PartialEq {
    let function = &module.functions[id];
    let layout = |parameter: &Parameter| match *parameter {
        Parameter::Register(id) => (Some(function.registers[id].bits().into()), None),
        Parameter::Variable(id) => {
            let variable = &module.variables[id];
            (variable.size, Some((variable.is_array, variable.alignment)))
        }
    };
    let lists = [&function.returns, &function.parameters];
    (function.is_kernel, lists.map(|list| list.iter().map(layout).collect::<Vec<_>>()))
}

/// Gives each variable that is kept the largest size and alignment that any unit declares for it.
fn grow_variables(module: &mut Module, replaced: &FxHashMap<Symbol, Symbol>) {
    for pair in replaced {
        if let (&Symbol::Variable(loser), &Symbol::Variable(winner)) = pair {
            let Variable { size, alignment, .. } = module.variables[loser];
            let winner = &mut module.variables[winner];
            (winner.size, winner.alignment) =
                (winner.size.max(size), winner.alignment.max(alignment));
        }
    }
}

/// Drops the replaced symbols, with the variables of their bodies, and redirects their uses.
fn renumber(module: &mut Module, replaced: &FxHashMap<Symbol, Symbol>) {
    let is_kept = |symbol| !replaced.contains_key(&symbol);
    let numbers = Numbers {
        replaced,
        functions: retain(&mut module.functions, |id, _| is_kept(Symbol::Function(id))),
        variables: retain(&mut module.variables, |id, variable| match variable.linkage {
            Linkage::Private => variable.owner.is_none_or(|it| is_kept(Symbol::Function(it))),
            _ => is_kept(Symbol::Variable(id)),
        }),
    };
    for variable in module.variables.values_mut() {
        variable.owner.iter_mut().for_each(|owner| numbers.function(owner));
        variable.initialiser.addresses.iter_mut().for_each(|it| numbers.symbol(&mut it.symbol));
    }
    for function in module.functions.values_mut() {
        for parameter in function.returns.iter_mut().chain(&mut function.parameters) {
            if let Parameter::Variable(id) = parameter {
                numbers.variable(id);
            }
        }
        match &mut function.definition {
            Definition::Missing => {}
            Definition::Alias(target) => numbers.function(target),
            Definition::Body(statements) => {
                statements.iter_mut().for_each(|it| numbers.statement(it))
            }
        }
    }
}

/// Removes entries from a table, and returns the new id of each that is left.
fn retain<K: EntityRef, V>(
    table: &mut PrimaryMap<K, V>,
    keep: impl Fn(K, &V) -> bool,
) -> PrimaryMap<K, Option<K>> {
    let entries = mem::take(table).into_iter();
    entries.map(|(id, entry)| keep(id, &entry).then(|| table.push(entry))).collect()
}

struct Numbers<'a> {
    replaced: &'a FxHashMap<Symbol, Symbol>,
    functions: PrimaryMap<FunctionId, Option<FunctionId>>,
    variables: PrimaryMap<VariableId, Option<VariableId>>,
}

impl Numbers<'_> {
    fn function(&self, id: &mut FunctionId) {
        if let Some(&Symbol::Function(winner)) = self.replaced.get(&Symbol::Function(*id)) {
            *id = winner;
        }
        *id = self.functions[*id].expect("a function is kept or replaced");
    }

    fn variable(&self, id: &mut VariableId) {
        if let Some(&Symbol::Variable(winner)) = self.replaced.get(&Symbol::Variable(*id)) {
            *id = winner;
        }
        *id = self.variables[*id].expect("only a dropped body uses its variables");
    }

    fn symbol(&self, symbol: &mut Symbol) {
        match symbol {
            Symbol::Function(id) => self.function(id),
            Symbol::Variable(id) => self.variable(id),
        }
    }

    fn statement(&self, statement: &mut Statement) {
        if let Statement::Instruction(instruction) = statement {
            self.operands(&mut instruction.operands);
        }
    }

    fn operands(&self, operands: &mut [Operand]) {
        for operand in operands {
            match &mut operand.kind {
                OperandKind::Symbol(symbol, _) => self.symbol(symbol),
                OperandKind::Address(Base::Variable(id), _) => self.variable(id),
                OperandKind::Vector(inner) | OperandKind::List(inner) => self.operands(inner),
                _ => {}
            }
        }
    }
}
