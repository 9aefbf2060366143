//! Declarations that only old versions of the ISA have: `.tex` variables, kernel parameters in the
//! kernel's body, and registers and local variables at module scope.

use cranelift_entity::EntityRef;

use super::{Checked, Checker, Fault, declaration::Storage, fault, scope::Binding};
use crate::{
    Diagnostic, Span,
    syntax::{Declarator, Qualifier},
    tree::*,
};

impl<'text> Checker<'text> {
    /// Refuses a feature of an old ISA. Only its first use in a unit is reported.
    pub fn refuse_old(&mut self, span: Span, feature: &'static str, note: &str) -> Fault {
        if !self.unit.refused.insert(feature) {
            return Fault::Reported;
        }
        let (major, minor) = self.unit.dialect.version;
        let message = format!("Carmine cannot translate {feature}, in PTX ISA {major}.{minor}");
        Diagnostic::new(span, message).with_note(note).into()
    }

    /// The storage of a `.tex` declaration, which means the same as `.global .texref`. `None` if the
    /// declaration is of another kind.
    pub(super) fn texture_storage(
        &mut self,
        qualifiers: &[Qualifier],
        declarators: &[Box<Declarator>],
    ) -> Option<Checked<Storage>> {
        let [.., Qualifier::Word(space), Qualifier::Word(ty)] = *qualifiers else { return None };
        if space.of(self.text) != ".tex" {
            return None;
        }
        Some(match declarators {
            _ if !self.unit.dialect.is_before((1, 5)) => {
                fault(space, "from ISA 1.5, a texture is declared as `.global .texref`")
            }
            _ if !matches!(ty.of(self.text), ".u32" | ".u64") => {
                fault(ty, "a `.tex` variable is `.u32` or `.u64`")
            }
            [_, second, ..] => Err(self.refuse_old(
                second.name,
                "several names for one `.tex` texture",
                "give each texture a declaration of its own",
            )),
            _ => self.expect_module_scope(space).map(|()| Storage {
                space: Some(Space::Opaque),
                linkage: Linkage::Private,
                ty: Type::Texref,
                lanes: 1,
                size: Some(8),
                alignment: 8,
                is_array: false,
                managed: false,
            }),
        })
    }

    /// Before ISA 1.4, the `.param` variables in a kernel's body are its parameters. This adds the
    /// module's variables from the index `first` on.
    pub(super) fn parameters_in_body(&mut self, first: usize, span: Span) -> Checked {
        let Some(function) = self.body.function.filter(|_| self.unit.dialect.is_before((2, 0)))
        else {
            return Ok(());
        };
        let function = &mut self.module.functions[function];
        if !function.is_kernel {
            return fault(span, "before ISA 2.0, only a kernel has `.param` variables");
        } else if !self.unit.dialect.is_before((1, 4)) {
            return fault(
                span,
                "in ISA 1.4 and 1.5, `.param` is only for a kernel's parameter list",
            );
        }
        let declared = (first..self.module.variables.len()).map(VariableId::new);
        function.parameters.extend(declared.map(Parameter::Variable));
        Ok(())
    }

    /// Before ISA 3.0, a register or a local variable may be declared at module scope. Each thread has
    /// its own, so a kernel that uses one gets a copy of the declaration.
    pub(super) fn adopt_module_name(&mut self, span: Span) -> Checked {
        let name = span.of(self.text);
        if !self.scopes.in_function() {
            return Ok(());
        }
        let owner = self.body.function;
        let copy = match self.scopes.visible_global(name) {
            Some(&Binding::Register { ty, lanes, .. }) => {
                Binding::Register { ty, lanes, first: None }
            }
            Some(&Binding::Symbol(Symbol::Variable(id)))
                if self.module.variables[id].space == Space::Local =>
            {
                let copy = Variable {
                    name: name.into(),
                    owner,
                    initialiser: Initialiser::default(),
                    ..self.module.variables[id]
                };
                Binding::Symbol(Symbol::Variable(self.module.variables.push(copy)))
            }
            _ => return Ok(()),
        };
        if owner.is_some_and(|id| !self.module.functions[id].is_kernel) {
            return Err(self.refuse_old(
                span,
                "a `.func` that uses a module-scope `.reg` or `.local` variable",
                "pass the value as a parameter, or build the program for sm_20 or later",
            ));
        }
        self.scopes.declare_in_function(name, copy);
        Ok(())
    }
}
