//! Diagnostics about PTX: their spans in the source text, their lines and columns, and their
//! rendering as plain text with the source line and carets.

use std::{fmt::Display, ops::Range};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

/// A range of bytes in the source text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The line and the column of the span's start, from 1. Columns count characters.
    ///
    /// This reads the text from its start. Use a [`Locator`] for more than a few spans.
    pub fn position(self, text: &str) -> (usize, usize) {
        Locator::new(text).position(self)
    }

    pub(crate) fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of this span to the end of a later one.
    pub(crate) fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub(crate) fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// One mistake in the text, or one construct that cannot be translated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Diagnostic {
    pub span: Span,
    pub message: String,
    /// The likely cause, or a remedy.
    pub note: Option<String>,
}

impl Diagnostic {
    pub fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into(), note: None }
    }

    pub fn with_note(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}

/// Joins choices as "a, b or c".
pub(crate) fn either(choices: impl IntoIterator<Item = impl Display>) -> String {
    let choices: Vec<String> = choices.into_iter().map(|choice| choice.to_string()).collect();
    match choices.split_last() {
        Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
        _ => choices.concat(),
    }
}

/// A number with its noun, as in "1 operand" or "2 operands".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The most bytes of a source line that are shown on each side of a diagnostic's start.
const CONTEXT: usize = 160;

/// Finds the lines and columns of spans in one text, and renders diagnostics about it.
///
/// It goes on from the span that it was last given, so any number of spans in source order cost one
/// pass over the text. An earlier span makes it start again.
pub struct Locator<'text> {
    text: &'text str,
    /// The start of the last span, in bytes. `line` and `column` are those of this offset, from 1.
    offset: usize,
    line: usize,
    column: usize,
}

impl<'text> Locator<'text> {
    pub fn new(text: &'text str) -> Self {
        Self { text, offset: 0, line: 1, column: 1 }
    }

    /// The line and the column of the span's start, from 1. Columns count characters.
    pub fn position(&mut self, span: Span) -> (usize, usize) {
        let offset = self.text.floor_char_boundary(span.start as usize);
        if offset < self.offset {
            *self = Self::new(self.text);
        }
        let mut passed = &self.text[self.offset..offset];
        if let Some((_, last_line)) = passed.rsplit_once('\n') {
            self.line += passed.bytes().filter(|&byte| byte == b'\n').count();
            self.column = 1;
            passed = last_line;
        }
        self.column += passed.chars().count();
        self.offset = offset;
        (self.line, self.column)
    }

    /// One diagnostic as plain text, with `file:line:column`, its source line and carets.
    pub fn render(&mut self, diagnostic: &Diagnostic, file: &str) -> String {
        let Diagnostic { span, message, note } = diagnostic;
        let (line, column) = self.position(*span);
        let (before, after) = self.text.split_at(self.offset);
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
        let before = before.rsplit('\n').next().unwrap_or_default();
        let after = after[..after.floor_char_boundary(CONTEXT)].lines().next().unwrap_or_default();
        let length = after.floor_char_boundary(span.end.saturating_sub(span.start) as usize);

        let snippet = Snippet::source(format!("{before}{after}"))
            .path(file)
            .line_start(line)
            .annotation(AnnotationKind::Primary.span(before.len()..before.len() + length));
        let report = Level::ERROR.primary_title(message).element(snippet);
        let report = report.elements(note.iter().map(|note| Level::NOTE.message(note)));
        let rendered = Renderer::plain().term_width(4 * CONTEXT).render(&[report]);

        // The renderer counts columns in the snippet, which may lack the start of a long line.
        let [shown, real] =
            [before.chars().count() + 1, column].map(|column| format!(":{line}:{column}\n"));
        rendered.replacen(&shown, &real, 1) + "\n"
    }
}

/// The diagnostics as plain text, each with `file:line:column`, its source line and carets.
pub fn render(diagnostics: &[Diagnostic], file: &str, text: &str) -> String {
    let mut locator = Locator::new(text);
    let reports = diagnostics.iter().map(|diagnostic| locator.render(diagnostic, file));
    reports.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_locator_takes_spans_in_any_order() {
        let mut locator = Locator::new("ab\néé x\n\ny");
        for (offset, position) in
            [(1, (1, 2)), (5, (2, 2)), (8, (2, 4)), (11, (4, 1)), (3, (2, 1)), (4, (2, 1))]
        {
            assert_eq!(locator.position(Span::new(offset..offset)), position, "at {offset}");
        }
    }
}
