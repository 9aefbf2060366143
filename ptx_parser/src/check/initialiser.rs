//! Evaluates a variable's initial value into bytes, and a list of the symbol addresses that must be
//! stored among them when the module is loaded.

use super::{Checked, Checker, Fault, declaration::Storage, fault, operand::Named};
use crate::{
    Span,
    diagnostic::counted,
    syntax::{Constant, Initial, Term, TermKind},
    tree::{InitialAddress, Initialiser, Kind, Space, Symbol, Type},
};

impl Checker<'_> {
    /// Evaluates an initial value. If the array's length was left open, this gives it its size.
    pub(super) fn initialiser(
        &mut self,
        storage: &mut Storage,
        dimensions: &[u64],
        initial: &Initial,
        name: Span,
    ) -> Checked<Initialiser> {
        let mut initialiser = Initialiser::default();
        match (initial, storage.ty) {
            (Initial::Fields(fields), ty) if ty.kind() == Kind::Opaque => {
                let text = |span: &Span| span.of(self.text).into();
                initialiser.fields =
                    fields.iter().map(|(field, value)| (text(field), text(value))).collect();
            }
            (Initial::Fields(_), _) => {
                return fault(name, "only textures, samplers and surfaces have fields");
            }
            (Initial::Value(term), _) if term.is_faulty() => return Err(Fault::Reported),
            (Initial::Value(term), ty)
                if ty.kind() == Kind::Opaque || matches!(ty, Type::F16 | Type::F16x2) =>
            {
                return fault(term.span, format!("a `.{ty}` cannot have this initial value"));
            }
            (Initial::Value(term), ty) => {
                let lanes = (storage.lanes > 1).then_some(storage.lanes.into());
                let dimensions: Vec<u64> = dimensions.iter().copied().chain(lanes).collect();
                let size = self.fill(&mut initialiser, 0, ty, &dimensions, term)?;
                storage.size = storage.size.or((size > 0).then_some(size));
            }
        }
        Ok(initialiser)
    }

    /// Stores a value or a list at an offset, and returns the size of the elements that it lists.
    fn fill(
        &mut self,
        into: &mut Initialiser,
        offset: u64,
        ty: Type,
        dimensions: &[u64],
        term: &Term,
    ) -> Checked<u64> {
        let width = u64::from(ty.bits() / 8);
        match (dimensions.split_first(), &term.kind) {
            (Some((&length, inner)), TermKind::Braces(elements)) => {
                if let Some(extra) = elements.get(length as usize).filter(|_| length > 0) {
                    return fault(
                        extra.span,
                        format!("there is room for only {}", counted(length as usize, "element")),
                    );
                }
                let stride = inner.iter().product::<u64>() * width;
                let mut size = 0_u64;
                for element in elements {
                    self.fill(into, offset.saturating_add(size), ty, inner, element)?;
                    size = size.saturating_add(stride);
                }
                return Ok(size);
            }
            (Some(_), _) => return fault(term.span, "expected a list in braces"),
            (None, _) => {}
        }
        self.expand(term.span, offset - into.bytes.len() as u64)?;
        into.bytes.resize(offset as usize, 0);
        let bits = self.initial_scalar(into, ty, term)?;
        into.bytes.extend(&u128::from(bits).to_le_bytes()[..width as usize]);
        Ok(width)
    }

    /// The bits of a constant. An address is recorded for the end of `into`, and its bits are zero.
    fn initial_scalar(&mut self, into: &mut Initialiser, ty: Type, whole: &Term) -> Checked<u64> {
        let mismatch = || fault(whole.span, format!("expected a value of type `.{ty}`"));
        if let Some(constant) = whole.constant() {
            return constant.converted_bits(ty).map_or_else(mismatch, Ok);
        }
        let (mut term, mut first_byte, mut length) = (whole, 0, (ty.bits() / 8) as u8);
        if let TermKind::Applied(mask, argument) = &whole.kind
            && mask.of(self.text).starts_with(|first: char| first.is_ascii_digit())
        {
            let bits: u64 = self.number(*mask)?;
            let Some(byte) = (0..8).find(|byte| bits == 0xff << (8 * byte)) else {
                return fault(*mask, "a mask selects one byte: 0xff, 0xff00 and so on");
            };
            if let Some(value) = argument.constant().and_then(Constant::integer) {
                return Ok((value & bits) >> (8 * byte));
            }
            (term, first_byte, length) = (argument, byte, 1);
        } else if !matches!(length, 4 | 8) {
            return mismatch();
        }
        let (base, addend) = term.split_offset();
        let (base, generic) = match &base.kind {
            TermKind::Applied(operator, base) if operator.of(self.text) == "generic" => {
                (&**base, true)
            }
            _ => (base, false),
        };
        if !matches!(base.kind, TermKind::Name) || ty.kind() == Kind::Float {
            return mismatch();
        }
        let space = |checker: &Self, variable| checker.module.variables[variable].space;
        let (symbol, generic) = match self.named(base.span)? {
            Named::Symbol(symbol @ Symbol::Function(_)) if !generic => (symbol, false),
            Named::Symbol(symbol @ Symbol::Variable(id))
                if matches!(space(self, id), Space::Global | Space::Const) =>
            {
                // Before ISA 3.1 the address of a global variable was generic without being asked.
                let is_old = self.unit.dialect.version < (3, 1);
                (symbol, generic || is_old && space(self, id) == Space::Global)
            }
            _ => {
                return fault(
                    base.span,
                    "expected a `.global` or `.const` variable, or a function without `generic`",
                );
            }
        };
        if length == 4 && matches!(symbol, Symbol::Variable(_)) {
            self.allow_narrow_address(whole.span);
        }
        let (span, offset) = (whole.span, into.bytes.len() as u64);
        into.addresses.push(InitialAddress {
            span,
            offset,
            symbol,
            addend,
            generic,
            first_byte,
            length,
        });
        Ok(0)
    }
}
