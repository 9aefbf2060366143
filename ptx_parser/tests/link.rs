//! Tests of linking the units of a program that was compiled with `-rdc=true`: which definition is
//! kept, where uses lead, and which conflicts are reported.

use ptx_parser::{UNIT_SEPARATOR, parse, tree::*};

const HEADER: &str = ".version 7.0\n.target sm_70\n.address_size 64\n";

fn joined(units: &[&str]) -> String {
    units.iter().map(|unit| format!("{HEADER}{unit}\0")).collect::<Vec<_>>().join(UNIT_SEPARATOR)
}

fn linked(units: &[&str]) -> Module {
    let (module, diagnostics) = parse(&joined(units));
    assert_eq!(diagnostics, []);
    module
}

fn function<'a>(module: &'a Module, name: &str) -> &'a Function {
    let named: Vec<_> = module.functions.values().filter(|it| &*it.name == name).collect();
    assert_eq!(named.len(), 1, "functions named {name}");
    named[0]
}

fn variable<'a>(module: &'a Module, name: &str) -> &'a Variable {
    let named: Vec<_> = module.variables.values().filter(|it| &*it.name == name).collect();
    assert_eq!(named.len(), 1, "variables named {name}");
    named[0]
}

/// The second operand of a function's first instruction: a callee, an address or a value.
fn subject(function: &Function) -> &OperandKind {
    match &function.definition {
        Definition::Body(body) if let Statement::Instruction(it) = &body[0] => &it.operands[1].kind,
        other => panic!("{other:?}"),
    }
}

/// A function that can be told from others of its name by its mark.
fn marked(linkage: &str, mark: u64) -> String {
    format!(
        "{linkage} .func f() {{ .reg .u32 r; .local .u32 own{mark}; mov.u32 r, {mark}; st.local.u32 [own{mark}], r; }}"
    )
}

fn mark_of_callee(module: &Module, caller: &Function) -> u64 {
    match *subject(caller) {
        OperandKind::Symbol(Symbol::Function(id), 0)
            if let OperandKind::Immediate(mark) = subject(&module.functions[id]) =>
        {
            *mark
        }
        ref other => panic!("{other:?}"),
    }
}

const CALLER: &str = ".extern .func f(); .visible .entry k() { call f; }";

#[test]
fn the_first_of_the_strongest_definitions_wins_wherever_it_is() {
    let [weak, later_weak, strong, private] =
        [(".weak", 1), (".weak", 2), (".visible", 3), ("", 4)].map(|(it, mark)| marked(it, mark));
    for (units, mark) in [
        (vec![CALLER, &strong], 3),
        (vec![&strong, CALLER], 3),
        (vec![&weak, CALLER, &later_weak], 1),
        (vec![&weak, CALLER, &strong, &later_weak], 3),
        (vec![&private, CALLER, &later_weak], 2),
        (vec![&format!("{weak} .entry k() {{ call f; }}"), &strong], 3),
    ] {
        let module = linked(&units);
        assert_eq!(mark_of_callee(&module, function(&module, "k")), mark, "{units:?}");
    }
}

#[test]
fn a_replaced_body_takes_its_variables_along() {
    let module = linked(&[&marked(".weak", 1), &marked(".visible", 2)]);
    let [own] = module.variables.values().as_slice() else { panic!("{module:?}") };
    assert_eq!((&*own.name, own.owner), ("own2", module.functions.keys().next()));
    assert_eq!(function(&module, "f").linkage, Linkage::Visible);
}

#[test]
fn private_names_stay_in_their_unit() {
    let unit = |mark| format!("{} .global .u32 v; .entry k() {{ call f; }}", marked("", mark));
    let module = linked(&[&unit(1), &marked(".visible", 3), &unit(2)]);
    let kernels = module.functions.values().filter(|it| it.is_kernel);
    assert_eq!(kernels.map(|it| mark_of_callee(&module, it)).collect::<Vec<_>>(), [1, 2]);
    assert_eq!(module.variables.values().filter(|it| &*it.name == "v").count(), 2);
}

#[test]
fn uses_of_a_variable_reach_its_definition() {
    let module = linked(&[
        ".extern .global .u32 v[]; .global .u64 p = generic(v);
         .entry k(.param .u32 own) { .reg .u32 r; ld.global.u32 r, [v+4]; }",
        ".weak .global .align 16 .u32 v[2] = {1, 2};",
        ".visible .global .u32 v[2] = {3, 4};",
    ]);
    let (defined, kernel) = (variable(&module, "v"), function(&module, "k"));
    assert_eq!((defined.initialiser.bytes[0], defined.size, defined.alignment), (3, Some(8), 16));
    let &OperandKind::Address(Base::Variable(id), 4) = subject(kernel) else {
        panic!("{kernel:?}")
    };
    assert_eq!(module.variables[id].span, defined.span);
    assert_eq!(variable(&module, "p").initialiser.addresses[0].symbol, Symbol::Variable(id));
    let [Parameter::Variable(own)] = kernel.parameters[..] else { panic!("{kernel:?}") };
    assert_eq!(&*module.variables[own].name, "own");
}

#[test]
fn common_variables_merge() {
    let module = linked(&[
        ".common .global .align 32 .b8 c[4]; .common .global .u32 d;",
        ".common .global .align 4 .b8 c[12]; .common .global .u32 d[2] = {7, 8};",
        ".extern .global .b8 c[4];",
    ]);
    let [c, d] = ["c", "d"].map(|name| variable(&module, name));
    assert_eq!((c.size, c.alignment, c.linkage), (Some(12), 32, Linkage::Common));
    assert_eq!((d.size, d.initialiser.bytes[0]), (Some(8), 7));
}

#[test]
fn what_no_unit_defines_stays_external() {
    let unit = ".extern .func f(); .extern .global .u32 v; .extern .shared .b8 dynamic[];";
    let module = linked(&[unit, unit]);
    assert!(matches!(function(&module, "f").definition, Definition::Missing));
    assert_eq!(variable(&module, "v").linkage, Linkage::Extern);
    assert_eq!(variable(&module, "dynamic").size, None);
}

#[test]
fn units_may_declare_a_function_of_the_runtime_differently() {
    let module =
        linked(&[".extern .func free(.reg .b64 a);", ".extern .func free(.param .b64 a);"]);
    assert!(matches!(function(&module, "free").definition, Definition::Missing));
}

#[test]
fn the_module_has_the_highest_version_and_architecture() {
    let newer = ".version 8.1\n.target sm_60\n.address_size 64";
    let (module, diagnostics) =
        parse(&[HEADER, newer, "// No header: the same unit."].join(UNIT_SEPARATOR));
    assert_eq!((module.version, module.architecture, diagnostics), ((8, 1), 70, vec![]));
}

/// Each case marks the place of its one diagnostic with `/**/`.
#[test]
fn a_conflict_is_one_diagnostic() {
    let narrow = format!("{HEADER}{UNIT_SEPARATOR}.version 7.0 .target sm_70 /**/.address_size 32");
    let cases: [(&[&str], &str); 9] = [
        (&[".visible .func f() {}", CALLER, ".visible .func /**/f() {}"], "already defines `f`"),
        (&[".visible .global .u8 v;", ".visible .global .u8 /**/v;"], "already defines `v`"),
        (&[".common .global .u8 v = 1;", ".common .global .u8 /**/v = 1;"], "already defines `v`"),
        (
            &[".extern .func /**/f(.param .b32 a);", ".weak .func f() {}", CALLER],
            "other parameters",
        ),
        (&[".extern .global .u8 /**/v;", ".visible .global .u16 v;"], "another size"),
        (&[".visible .const .u8 v;", ".extern .global .u8 /**/v;"], "another state space"),
        (&[".visible .global .u8 f;", ".extern .func /**/f();"], "as a variable"),
        (&[".visible .func f() {}", ".entry k() { call /**/f; }"], "`f` is not declared"),
        (&[".entry k() /**/{", CALLER], "lacks a closing `}`"),
    ];
    let cases = cases.map(|(units, message)| (joined(units), message));
    for (text, message) in cases.into_iter().chain([(narrow, "addresses of 64 bits")]) {
        let (_, diagnostics) = parse(&text);
        let [fault] = &diagnostics[..] else { panic!("{text}: {diagnostics:?}") };
        assert!(fault.message.contains(message), "{text}: {fault:?}");
        assert!(text[..fault.span.start as usize].ends_with("/**/"), "{text}: {fault:?}");
    }
}
