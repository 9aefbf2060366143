//! Starts and ends a unit, which is the PTX of one source file, and checks the directives that open
//! it: `.version`, `.target` and `.address_size`.

use rustc_hash::FxHashSet;

use super::{Checked, Checker, body::Body, fault, scope::Scopes};
use crate::{Diagnostic, Span, forms::Dialect, syntax::lexemes, tree::FunctionId};

/// The settings of the unit that is being read.
#[derive(Default)]
pub(super) struct Unit {
    start: u32,
    pub dialect: Dialect,
    /// `None` while neither the directive nor a 32-bit address has been seen, which means 64.
    address_size: Option<u32>,
    address_size_span: Span,
    /// The features of old versions of the ISA that have been refused.
    pub refused: FxHashSet<&'static str>,
    /// Whether a register or a local variable is declared at module scope, as was allowed before ISA
    /// 3.0.
    pub has_thread_variables: bool,
    /// Whether `.pragma "nounroll"` was given at module scope, where it is the only pragma that
    /// counts. It is copied to the start of each later function body.
    pub forbids_unrolling: bool,
    /// The functions that `.alias` directives name.
    pub aliased: Vec<(FunctionId, Span)>,
}

impl<'text> Checker<'text> {
    /// The unit is `text[start..]`. Spans count from the start of the first one.
    pub fn start_unit(&mut self, text: &'text str, start: u32) {
        self.text = text;
        self.spellings.clear();
        self.unit = Unit { start, ..Unit::default() };
        (self.scopes, self.body) = (Scopes::default(), Body::default());
    }

    pub fn end_unit(&mut self) {
        self.end_declaration();
        let is_cut_short = self.skipped_to == Some(self.text.len() as u32) || self.has_given_up();
        if self.scopes.in_function() && !is_cut_short {
            self.abandon_function();
        }
        self.check_aliases();
        self.check_preamble();

        let (module, unit) = (&mut self.module, &self.unit);
        let address_size = unit.address_size.unwrap_or(64);
        module.version = module.version.max(unit.dialect.version);
        module.architecture = module.architecture.max(unit.dialect.architecture);
        if unit.start == 0 {
            module.address_size = address_size;
            module.address_size_span = unit.address_size_span;
        } else if address_size != module.address_size && unit.dialect.architecture > 0 {
            let message = format!("the first unit has addresses of {} bits", module.address_size);
            self.report(Diagnostic::new(self.unit.address_size_span, message));
        }
    }

    pub fn version(&mut self, number: Span) -> Checked {
        let parts = number.of(self.text).split_once('.');
        match parts.and_then(|(major, minor)| major.parse().ok().zip(minor.parse().ok())) {
            _ if self.unit.dialect.version.0 > 0 => {
                return fault(number, "a module has one `.version`");
            }
            Some(version @ (1.., _)) => self.unit.dialect.version = version,
            _ => return fault(number, "expected a version such as 7.0"),
        }
        Ok(())
    }

    pub fn target(&mut self, directive: Span, names: &[Span]) -> Checked {
        self.expect_module_scope(directive)?;
        self.spellings.clear();
        for &span in names {
            let name = span.of(self.text);
            let number = name.strip_prefix("sm_").or_else(|| name.strip_prefix("compute_"));
            let number = number.map(|it| it.strip_suffix(['a', 'f']).unwrap_or(it));
            if let Some(architecture) = number.and_then(|number| number.parse().ok()) {
                self.unit.dialect.architecture = architecture;
                if self.unit.address_size.is_none() {
                    self.unit.address_size_span = directive.to(span);
                }
            } else if name == "map_f64_to_f32" {
                self.unit.dialect.maps_f64 = true;
            } else if !matches!(name, "texmode_unified" | "texmode_independent" | "debug") {
                return fault(span, format!("expected a target such as `sm_86`, found `{name}`"));
            }
        }
        if self.unit.dialect.maps_f64 && self.unit.dialect.architecture >= 13 {
            self.unit.dialect.maps_f64 = false;
            return fault(directive, "`map_f64_to_f32` is only for targets before `sm_13`");
        }
        Ok(())
    }

    pub fn address_size(&mut self, directive: Span, size: Span) -> Checked {
        self.expect_module_scope(directive)?;
        match self.number(size)? {
            size @ (32 | 64) => self.unit.address_size = Some(size),
            _ => return fault(size, "the address size is 32 or 64"),
        }
        self.unit.address_size_span = directive.to(size);
        Ok(())
    }

    /// Notes a global or generic address of 32 bits, and returns whether the unit may have one. As in
    /// `ptxas`, the first makes a unit without `.address_size` a 32-bit one.
    pub(super) fn allow_narrow_address(&mut self, span: Span) -> bool {
        if self.unit.address_size.is_none() {
            (self.unit.address_size, self.unit.address_size_span) = (Some(32), span);
        }
        self.unit.address_size == Some(32)
    }

    /// A module starts with `.version` and `.target`.
    fn check_preamble(&mut self) {
        let mut spans = lexemes(self.text, self.unit.start).map(|lexeme| lexeme.span);
        let (first, third) = (spans.next(), spans.nth(1));
        let (found, message) = if first.is_none_or(|it| it.of(self.text) != ".version") {
            (first, "a module starts with `.version`")
        } else if self.unit.dialect.architecture == 0 {
            (third.or(first), "expected `.target` and an architecture after `.version`")
        } else {
            return;
        };
        let found = found.unwrap_or_default();
        let line_end = found.start as usize
            + self.text[found.start as usize..].lines().next().map_or(0, str::len);
        let lines = self.unit.start..=line_end as u32;
        if !self.diagnostics.iter().any(|earlier| lines.contains(&earlier.span.start)) {
            self.report(Diagnostic::new(found, message));
        }
    }
}
