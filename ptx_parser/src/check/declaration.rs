//! Checks declarations of variables and registers, and works out the state space, linkage, size and
//! alignment of each name.

use rustc_hash::FxHashMap;

use super::{
    Checked, Checker, fault,
    scope::{Binding, Family, expect_plain_name},
};
use crate::{
    Diagnostic, Span,
    syntax::{Declarator, Qualifier},
    tree::{FunctionId, Initialiser, Kind, Linkage, Space, Symbol, Type, Variable},
};

/// Sizes stay far enough below 2⁶⁴ that sums of them cannot overflow.
const MAX_SIZE: u64 = 1 << 40;

/// The limit for a shared or local variable, or a parameter. It is CUDA's limit on a thread's local
/// memory, which is the largest of those three spaces.
const MAX_ON_CHIP_SIZE: u64 = 512 << 10;

/// The properties that a declaration gives one name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Storage {
    /// `None` for a register.
    pub space: Option<Space>,
    pub linkage: Linkage,
    pub ty: Type,
    pub lanes: u8,
    pub size: Option<u64>,
    pub alignment: u32,
    pub is_array: bool,
    pub managed: bool,
}

impl Storage {
    pub fn variable(self, name: &str, span: Span, owner: Option<FunctionId>) -> Option<Variable> {
        let Self { linkage, ty, size, alignment, is_array, managed, .. } = self;
        let (name, space, initialiser) = (name.into(), self.space?, Initialiser::default());
        Some(Variable {
            name,
            span,
            space,
            linkage,
            owner,
            ty,
            size,
            alignment,
            is_array,
            managed,
            initialiser,
        })
    }

    pub fn register(self) -> Binding {
        Binding::Register { ty: self.ty, lanes: self.lanes, first: None }
    }
}

pub(super) fn linkage(word: &str) -> Option<Linkage> {
    Some(match word {
        ".visible" => Linkage::Visible,
        ".weak" => Linkage::Weak,
        ".common" => Linkage::Common,
        ".extern" => Linkage::Extern,
        _ => return None,
    })
}

/// The state space that a word names; `.reg` is `Some(None)`.
fn space(word: &str) -> Option<Option<Space>> {
    Some(match word {
        ".reg" => None,
        ".global" => Some(Space::Global),
        ".const" => Some(Space::Const),
        ".shared" => Some(Space::Shared),
        ".local" => Some(Space::Local),
        ".param" => Some(Space::Param),
        _ => return None,
    })
}

fn set_once<T>(slot: &mut Option<T>, value: T, span: Span, what: &str) -> Checked {
    if slot.replace(value).is_some() {
        return fault(span, format!("this declaration already has {what}"));
    }
    Ok(())
}

impl Checker<'_> {
    pub fn variables(
        &mut self,
        qualifiers: &[Qualifier],
        declarators: &[Box<Declarator>],
    ) -> Checked {
        let texture = self.texture_storage(qualifiers, declarators);
        let element = texture.unwrap_or_else(|| self.element_storage(qualifiers, false));
        let outcome = element.and_then(|element| {
            let first = self.module.variables.len();
            declarators.iter().try_for_each(|declarator| self.variable(element, declarator))?;
            match element.space {
                Some(Space::Param) => self.parameters_in_body(first, declarators[0].name),
                _ => Ok(()),
            }
        });
        if outcome.is_err() {
            declarators.iter().for_each(|it| self.scopes.excuse(it.name.of(self.text)));
        }
        outcome
    }

    fn variable(&mut self, element: Storage, declarator: &Declarator) -> Checked {
        let span = declarator.name;
        let name = span.of(self.text);
        expect_plain_name(span, name)?;
        let (mut storage, dimensions) = self.array_storage(element, declarator)?;
        if matches!(storage.space, None | Some(Space::Local))
            && !self.scopes.in_function()
            && self.unit.dialect.is_before((3, 0))
        {
            self.unit.has_thread_variables = true;
        } else if matches!(storage.space, None | Some(Space::Param)) {
            self.expect_function_scope(span, "a `.reg` or `.param` variable")?;
        }
        let mut initialiser = Initialiser::default();
        if let Some(initial) = &declarator.initial {
            let can_have_one =
                matches!(storage.space, Some(Space::Global | Space::Const | Space::Opaque));
            if !can_have_one || storage.linkage == Linkage::Extern || declarator.count.is_some() {
                return fault(
                    span,
                    "only the definition of one `.global` or `.const` variable has an initial value",
                );
            }
            initialiser = self.initialiser(&mut storage, &dimensions, initial, span)?;
        }
        if storage.size.is_none() && storage.linkage != Linkage::Extern {
            return fault(span, format!("`{name}` needs a length, an initial value or `.extern`"));
        }
        if let Some(count) = declarator.count {
            return self.family(storage, span, count);
        }
        self.note_vector_array(storage, span);
        let Some(variable) = storage.variable(name, span, self.body.function) else {
            return self.scopes.declare(span, name, storage.register());
        };
        let variable = Variable { initialiser, ..variable };

        // `.extern` may come before or after the definition, any number of times.
        if let Some(Symbol::Variable(id)) = self.scopes.earlier_symbol(name)
            && let earlier = &mut self.module.variables[id]
            && [earlier.linkage, variable.linkage].contains(&Linkage::Extern)
        {
            let sizes_differ = earlier.size.zip(variable.size).is_some_and(|(a, b)| a != b);
            if earlier.space != variable.space || sizes_differ {
                return fault(
                    span,
                    format!("`{name}` was declared with another state space or size"),
                );
            }
            let alignment = earlier.alignment.max(variable.alignment);
            if variable.linkage != Linkage::Extern {
                *earlier = variable;
            }
            earlier.alignment = alignment;
            return Ok(());
        }
        let symbol = Symbol::Variable(self.module.variables.next_key());
        self.scopes.declare(span, name, Binding::Symbol(symbol))?;
        self.module.variables.push(variable);
        Ok(())
    }

    pub(super) fn note_vector_array(&mut self, storage: Storage, name: Span) {
        if storage.is_array && storage.lanes > 1 {
            self.vector_arrays.insert(name.start, storage.lanes);
        }
    }

    /// Declares the numbered names of `stem<count>`. A register is created at its first use, so a
    /// large count costs nothing. Variables are all created here.
    fn family(&mut self, storage: Storage, span: Span, count: Span) -> Checked {
        let stem = span.of(self.text);
        let mut family =
            Family { count: self.number(count)?, model: None, members: FxHashMap::default() };
        if storage.is_array {
            return fault(count, "an array cannot be declared with `<>`");
        } else if storage.space.is_none() {
            family.model = Some(storage.register());
        } else {
            let each = 2 * size_of::<Variable>() + stem.len();
            self.expand(count, u64::from(family.count).saturating_mul(each as u64))?;
            for number in 0..family.count {
                let variable =
                    storage.variable(&format!("{stem}{number}"), span, self.body.function);
                let id = variable.map(|variable| self.module.variables.push(variable));
                family.members.extend(id.map(|id| (number, Binding::Symbol(Symbol::Variable(id)))));
            }
        }
        self.scopes.declare_family(span, stem, family)
    }

    /// The storage that the qualifiers describe, before any array dimensions are applied.
    pub(super) fn element_storage(
        &self,
        qualifiers: &[Qualifier],
        is_parameter: bool,
    ) -> Checked<Storage> {
        let (mut state_space, mut linked, mut lanes, mut ty) = (None, None, None, None);
        let (mut alignment, mut managed) = (None, None);
        let mut last = Span::default();
        for qualifier in qualifiers {
            let (Qualifier::Word(span) | Qualifier::Align(span) | Qualifier::Attribute(span)) =
                *qualifier;
            let word = span.of(self.text);
            last = span;
            match qualifier {
                // After a parameter's type comes the description of what it points to.
                Qualifier::Align(_) if ty.is_some() && is_parameter => drop(self.alignment(span)?),
                Qualifier::Word(_) if ty.is_some() && is_parameter && describes_pointee(word) => {}
                _ if ty.is_some() => return fault(span, "expected a name after the type"),
                Qualifier::Align(_) => alignment = alignment.max(Some(self.alignment(span)?)),
                Qualifier::Attribute(_) => match word {
                    ".managed" => managed = Some(span),
                    ".unified" => {}
                    _ => return fault(span, "the attributes are `.managed` and `.unified`"),
                },
                Qualifier::Word(_) => match (space(word), linkage(word), word) {
                    (Some(space), ..) => set_once(&mut state_space, space, span, "a state space")?,
                    (_, Some(linkage), _) => {
                        set_once(&mut linked, (linkage, span), span, "a linkage")?
                    }
                    (.., ".v2") => set_once(&mut lanes, 2, span, "a vector length")?,
                    (.., ".v4") => set_once(&mut lanes, 4, span, "a vector length")?,
                    _ => ty = Some((declared_type(span, word)?, span)),
                },
            }
        }
        let Some((ty, type_span)) = ty else { return fault(last, "expected a type after this") };
        let Some(mut space) = state_space else {
            return fault(
                type_span,
                "expected a state space before the type, such as `.reg` or `.global`",
            );
        };
        let (linkage, linkage_span) = linked.unwrap_or((Linkage::Private, last));
        let lanes: u8 = lanes.unwrap_or(1);
        let size = ty.bits().div_ceil(8) * u32::from(lanes);
        match (ty.kind(), space) {
            (Kind::Predicate, _) if space.is_some() || lanes > 1 => {
                return fault(type_span, "a predicate is a scalar in `.reg`");
            }
            _ if size > 16 => return fault(type_span, "a vector has at most 128 bits"),
            (Kind::Opaque, Some(Space::Global)) => space = Some(Space::Opaque),
            (Kind::Opaque, _) if space != Some(Space::Param) => {
                return fault(type_span, format!("a `.{ty}` is in `.global` or `.param`"));
            }
            (_, None | Some(Space::Param | Space::Local)) if linkage != Linkage::Private => {
                return fault(
                    linkage_span,
                    "only `.global`, `.const` and `.shared` variables have a linkage",
                );
            }
            (_, Some(Space::Global)) => {}
            _ if linkage == Linkage::Common => {
                return fault(linkage_span, "a `.common` variable is in `.global`");
            }
            _ if let Some(span) = managed => {
                return fault(span, "a `.managed` variable is in `.global`");
            }
            _ => {}
        }
        // A variable is never aligned less than its type, whatever `.align` says.
        let alignment = alignment.unwrap_or(1).max(size);
        let (size, managed) = (Some(size.into()), managed.is_some());
        Ok(Storage { space, linkage, ty, lanes, size, alignment, is_array: false, managed })
    }

    /// The storage of a declared name, and its dimensions. An unknown first dimension is 0.
    pub(super) fn array_storage(
        &self,
        element: Storage,
        declarator: &Declarator,
    ) -> Checked<(Storage, Vec<u64>)> {
        let span = declarator.name;
        let lengths = declarator.dimensions.iter().map(|it| it.map_or(Ok(0), |it| self.number(it)));
        let dimensions = lengths.collect::<Checked<Vec<u64>>>()?;
        if element.space.is_none() && !dimensions.is_empty() {
            return fault(span, "a register cannot be an array; `name<4>` declares four registers");
        } else if dimensions.iter().skip(1).any(|&length| length == 0) {
            return fault(span, "only an array's first dimension may be left open");
        }
        let size =
            dimensions.iter().fold(element.size, |size, &length| size?.checked_mul(length.max(1)));
        if size.is_none_or(|size| size > MAX_SIZE) {
            return fault(span, format!("a variable has at most {} GiB", MAX_SIZE >> 30));
        }
        let is_on_chip = matches!(element.space, Some(Space::Shared | Space::Local | Space::Param));
        if is_on_chip && size > Some(MAX_ON_CHIP_SIZE) {
            let limit = MAX_ON_CHIP_SIZE >> 10;
            return fault(
                span,
                format!("a shared or local variable, or a parameter, has at most {limit} KiB"),
            );
        }
        let size = size.filter(|_| dimensions.first() != Some(&0));
        Ok((Storage { size, is_array: !dimensions.is_empty(), ..element }, dimensions))
    }

    fn alignment(&self, span: Span) -> Checked<u32> {
        let alignment: u32 = self.number(span)?;
        if alignment.is_power_of_two() {
            Ok(alignment)
        } else {
            fault(span, "an alignment is a power of two")
        }
    }
}

fn describes_pointee(word: &str) -> bool {
    matches!(word, ".ptr" | ".texref" | ".samplerref" | ".surfref")
        || space(word).flatten().is_some()
}

fn declared_type(span: Span, word: &str) -> Checked<Type> {
    match word[1..].parse::<Type>() {
        Ok(ty) if ty.is_fundamental() || ty.kind() == Kind::Opaque => Ok(ty),
        Ok(ty) => Err(Diagnostic::new(span, format!("only instructions have the type `{word}`"))
            .with_note(format!("declare it as `.b{}`", ty.bits().clamp(8, 128)))
            .into()),
        Err(_) => fault(span, format!("`{word}` is not a directive, a state space or a type")),
    }
}
