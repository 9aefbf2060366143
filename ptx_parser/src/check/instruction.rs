//! Checks one instruction: decodes its opcode and modifiers, then finds a form in the instruction
//! tables that accepts its operands.

use std::rc::Rc;

use smallvec::SmallVec;

use super::{Checked, Checker, Fault, fault};
use crate::{
    Span,
    diagnostic::either,
    forms::{Decoded, Pattern, decode},
    syntax::{Term, TermKind},
    tree::*,
};

impl Checker<'_> {
    pub fn instruction(
        &mut self,
        guard: Option<(bool, Span)>,
        spelling: Span,
        terms: &[Term],
        semicolon: Span,
    ) -> Checked {
        self.expect_function_scope(spelling, "an instruction")?;
        if terms.iter().any(Term::is_faulty) {
            return Err(Fault::Reported);
        }
        let span = spelling.to(semicolon);
        let guard = match guard {
            Some((negated, name)) => {
                Some(Guard { register: self.register(name, Type::Pred, false)?, negated })
            }
            None => None,
        };
        let decoded = self.decoded(spelling)?;
        let operands = match decoded.opcode {
            Opcode::Call => self.call_operands(spelling, terms)?,
            Opcode::Tex if self.unit.dialect.is_before((1, 2)) && terms.len() == 3 => {
                self.unbracketed_texture_operands(&decoded, spelling, terms)?
            }
            _ => self.operands(&decoded, spelling, terms)?,
        };
        let (modifiers, types) =
            (SmallVec::from_slice(&decoded.modifiers), SmallVec::from_slice(&decoded.types));
        let mut instruction =
            Instruction { span, guard, opcode: decoded.opcode, modifiers, types, operands };
        self.check_parameter_access(&instruction)?;
        if self.unit.dialect.maps_f64 {
            self.map_doubles(&mut instruction)?;
        }
        self.body.statements.push(Statement::Instruction(instruction));
        Ok(())
    }

    fn decoded(&mut self, spelling: Span) -> Checked<Rc<Decoded>> {
        let text = spelling.of(self.text);
        if let Some(decoded) = self.spellings.get(text) {
            return Ok(decoded.clone());
        }
        let decoded = Rc::new(decode(spelling, self.text, self.unit.dialect)?);
        self.spellings.insert(text, decoded.clone());
        Ok(decoded)
    }

    /// Checks the operands against each list of patterns, and returns the first match. If none
    /// matches, the diagnostic comes from the list that the operands resemble most.
    fn operands(
        &mut self,
        decoded: &Decoded,
        spelling: Span,
        terms: &[Term],
    ) -> Checked<Box<[Operand]>> {
        let lists = || decoded.operands.iter().filter(|patterns| patterns.len() == terms.len());
        let likeness = |patterns: &[Pattern]| {
            patterns.iter().zip(terms).filter(|(it, term)| resembles(it, term)).count()
        };
        let best = lists().map(|patterns| likeness(patterns)).max();
        let statements = self.body.statements.len();
        let mut furthest: Option<(usize, Fault)> = None;
        // A vector register's name looks like a scalar, so the less likely lists are tried too.
        let likely = lists().filter(|patterns| Some(likeness(patterns)) == best);
        for (patterns, is_likely) in
            likely.map(|it| (it, true)).chain(lists().map(|it| (it, false)))
        {
            let mut operands = Vec::with_capacity(terms.len());
            let outcome = patterns.iter().zip(terms).try_for_each(|(pattern, term)| {
                self.operand(pattern, term).map(|operand| operands.push(operand))
            });
            let Err(fault) = outcome else { return Ok(operands.into()) };
            self.body.statements.truncate(statements);
            if is_likely && furthest.as_ref().is_none_or(|(reached, _)| operands.len() > *reached) {
                furthest = Some((operands.len(), fault));
            }
        }
        if let Some((_, fault)) = furthest {
            return Err(fault);
        }
        let mut counts: Vec<usize> = decoded.operands.iter().map(Vec::len).collect();
        counts.sort_unstable();
        counts.dedup();
        let noun = if counts == [1] { "operand" } else { "operands" };
        let (name, expected) = (spelling.of(self.text), either(counts));
        let span = terms
            .first()
            .zip(terms.last())
            .map_or(spelling, |(first, last)| first.span.to(last.span));
        fault(span, format!("`{name}` takes {expected} {noun}, not {}", terms.len()))
    }

    /// Before ISA 1.2, `tex` needs no brackets around the texture and its coordinates.
    fn unbracketed_texture_operands(
        &mut self,
        decoded: &Decoded,
        spelling: Span,
        terms: &[Term],
    ) -> Checked<Box<[Operand]>> {
        for patterns in &decoded.operands {
            if let [texel @ Pattern::Vector(..), Pattern::List(list)] = &patterns[..]
                && let [texture, coordinates @ Pattern::Vector(_, 4)] = &list[..]
            {
                let texel = self.operand(texel, &terms[0])?;
                let list =
                    [self.operand(texture, &terms[1])?, self.operand(coordinates, &terms[2])?];
                let list = Operand { ty: Type::U64, kind: OperandKind::List(list.into()) };
                return Ok([texel, list].into());
            }
        }
        self.operands(decoded, spelling, terms)
    }

    pub(super) fn operand(&mut self, pattern: &Pattern, term: &Term) -> Checked<Operand> {
        let kind = match (pattern, &term.kind) {
            (Pattern::Scalar(scalar), _) => return self.scalar(scalar, term),
            (Pattern::Vector(element, length), _) => return self.vector(element, *length, term),
            (Pattern::Pair(patterns), TermKind::Pair(terms)) => {
                let pair = [
                    self.operand(&patterns[0], &terms[0])?,
                    self.operand(&patterns[1], &terms[1])?,
                ];
                if pair.iter().all(|operand| matches!(operand.kind, OperandKind::Sink)) {
                    return fault(term.span, "only one of these results can be `_`");
                }
                return Ok(Operand { ty: pair[0].ty, kind: OperandKind::Pair(Box::new(pair)) });
            }
            (Pattern::Address(space), _) => self.address(*space, term)?,
            (Pattern::List(patterns), TermKind::Brackets(terms))
                if patterns.len() == terms.len() =>
            {
                let operands = patterns.iter().zip(terms).map(|(it, term)| self.operand(it, term));
                OperandKind::List(operands.collect::<Checked<_>>()?)
            }
            (Pattern::Label, TermKind::Name) => {
                OperandKind::Label(self.scopes.use_label(term.span.of(self.text).into(), term.span))
            }
            (Pattern::Targets, TermKind::Name) => self.targets_operand(term.span)?,
            (Pattern::Pair(_), _) => return fault(term.span, "expected two results, as in `d|p`"),
            (Pattern::List(patterns), _) => {
                return fault(
                    term.span,
                    format!("expected {} operands in brackets", patterns.len()),
                );
            }
            (Pattern::Label | Pattern::Targets, _) => return fault(term.span, "expected a label"),
        };
        Ok(Operand { ty: Type::U64, kind })
    }
}

/// Whether a term has the brackets that a pattern asks for.
fn resembles(pattern: &Pattern, term: &Term) -> bool {
    match (pattern, &term.kind) {
        (Pattern::Vector(_, length), TermKind::Braces(terms)) => *length == terms.len(),
        (Pattern::List(patterns), TermKind::Brackets(terms)) => patterns.len() == terms.len(),
        (Pattern::Pair(_), TermKind::Pair(_)) | (Pattern::Address(_), TermKind::Brackets(_)) => {
            true
        }
        (Pattern::Vector(..) | Pattern::List(_) | Pattern::Pair(_) | Pattern::Address(_), _) => {
            false
        }
        (_, kind) => {
            !matches!(kind, TermKind::Braces(_) | TermKind::Brackets(_) | TermKind::Pair(_))
        }
    }
}
