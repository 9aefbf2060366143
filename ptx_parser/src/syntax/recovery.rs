//! Recovery from syntax errors. It turns the grammar's error into a diagnostic, and finds where the
//! next statement starts so that parsing can resume there.

use lalrpop_util::ParseError;

use super::lexer::{Lexeme, MAX_DEPTH, Token, lexemes};
use crate::{Diagnostic, Span, check::Checker, diagnostic::either};

/// Why the parser stopped before the end of the text.
#[derive(Debug)]
pub(crate) enum Stop {
    SyntaxError(SyntaxError),
    TooManyDiagnostics,
}

/// How far the recovery from earlier errors has looked ahead. Without it, each of a thousand errors
/// could search the whole rest of the text for a `;` or for the end of a line.
#[derive(Default)]
pub(crate) struct Lookahead {
    /// The furthest token that a search for the end of a statement has reached.
    searched_to: u32,
    /// The end of the last line whose end was needed.
    line_end: u32,
}

/// The most bytes that are searched a second time to tell a block's `{` from a vector's. Where more
/// would be, the brace is taken to open a block.
const MAX_SECOND_SEARCH: u32 = 4096;

impl Lookahead {
    /// The end of the line that holds `offset`. Offsets come in rising order.
    fn end_of_line(&mut self, text: &str, offset: u32) -> u32 {
        if offset >= self.line_end {
            let rest = text[offset as usize..].find('\n');
            self.line_end = rest.map_or(text.len(), |rest| offset as usize + rest) as u32;
        }
        self.line_end
    }
}

#[derive(Debug)]
pub(crate) struct SyntaxError {
    /// Where the faulty statement starts.
    start: u32,
    /// `None` at the end of the text.
    found: Option<Lexeme>,
    /// The grammar's names for the tokens that would fit, in quotes.
    expected: Vec<String>,
}

/// Short descriptions of what is expected. If one of these tokens would fit, the first such row
/// replaces the full list.
const SUMMARIES: [(&str, &str); 2] = [(".version", "a statement"), ("WARP_SZ", "an operand")];

/// Tokens that are worth naming, and their names. Operators would only add noise.
const DESCRIPTIONS: [(&str, &str); 12] = [
    ("name", "a name"),
    ("integer", "an integer"),
    ("float", "a number such as 7.0"),
    ("string", "a string"),
    (".align", "a state space or a type"),
    (",", "`,`"),
    (")", "`)`"),
    ("]", "`]`"),
    ("}", "`}`"),
    (";", "`;`"),
    (".func", "`.entry`"),
    (".func", "`.func`"),
];

impl Stop {
    pub fn new(start: u32, error: ParseError<u32, Lexeme, Self>) -> Self {
        let (found, expected) = match error {
            ParseError::User { error } => return error,
            ParseError::UnrecognizedToken { token, expected } => (Some(token.1), expected),
            ParseError::UnrecognizedEof { expected, .. } => (None, expected),
            ParseError::ExtraToken { token } => (Some(token.1), Vec::new()),
            ParseError::InvalidToken { .. } => (None, Vec::new()),
        };
        let start = found.map_or(start, |found| start.min(found.span.start));
        Self::SyntaxError(SyntaxError { start, found, expected })
    }
}

impl SyntaxError {
    /// Reports the error, and returns the offset at which to go on reading.
    pub fn recover(self, checker: &mut Checker<'_>, lookahead: &mut Lookahead) -> u32 {
        let text = checker.text;
        let fault = self.found.map_or(text.len() as u32, |found| found.span.start);
        let before = lexemes(text, self.start).take_while(|lexeme| lexeme.span.start < fault);
        let last = before.last().map_or(Span { start: fault, end: fault }, |lexeme| lexeme.span);
        let on_new_line = Span { start: last.end, end: fault }.of(text).contains('\n');
        let is_one_line =
            lexemes(text, self.start).next().is_some_and(|it| ends_with_line(it.token));
        let found = self.found.map(|found| found.token);

        let limit = match is_one_line {
            true => lookahead.end_of_line(text, last.end),
            false => text.len() as u32,
        };
        let mut end = |limit: u32| self.end(text, fault, limit, lookahead).min(limit);

        let (diagnostic, resume) = if self.expects(";")
            && !self.expects(".version")
            && (on_new_line || found == Some(Token::CloseBrace) && end(fault + 1) == fault)
        {
            (Diagnostic::new(last, "expected `;` after this"), fault)
        } else if is_one_line {
            let span = if on_new_line { last } else { self.found.map_or(last, |it| it.span) };
            (self.describe(span, text), end(limit))
        } else {
            (self.describe(self.found.map_or(last, |it| it.span), text), end(limit))
        };
        let reason = match self.constant_bank(text, fault) {
            Some(span) => checker.refuse_old(
                span,
                "a numbered bank of constant memory",
                "use `.const` without a number, as ISA 2.2 and later require",
            ),
            None => diagnostic.into(),
        };
        checker.skip_statement(reason, self.declared_names(text, resume), resume);
        resume
    }

    /// The word before the bracket of `.const[2]` or `ld.const[2]`, if the statement has one up to the
    /// offset `fault`.
    fn constant_bank(&self, text: &str, fault: u32) -> Option<Span> {
        let spans = lexemes(text, self.start).map(|lexeme| lexeme.span);
        spans.take_while(|span| span.start < fault).find(|span| {
            span.of(text).ends_with(".const") && text[span.end as usize..].starts_with('[')
        })
    }

    fn expects(&self, token: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == token)
    }

    fn describe(&self, span: Span, text: &str) -> Diagnostic {
        let found = match self.found {
            None => "the end of the text".to_owned(),
            Some(Lexeme { token, span }) => match (token, span.of(text)) {
                (Token::UnclosedComment, _) => {
                    return Diagnostic::new(span, "this comment has no `*/`");
                }
                (Token::UnclosedString, _) => {
                    return Diagnostic::new(span, "this string has no closing `\"`");
                }
                (Token::TooDeep, _) => {
                    return Diagnostic::new(
                        span,
                        format!("brackets nest at most {MAX_DEPTH} deep"),
                    );
                }
                (Token::Unknown, "#") => {
                    return Diagnostic::new(span, "PTX has no `#` directive but `#line`")
                        .with_note("run the text through the C preprocessor first");
                }
                (Token::Unknown, found) => format!("`{}`", found.escape_debug()),
                (_, found) => format!("`{found:.60}`"),
            },
        };
        let names = |table: &[(&str, &'static str)]| -> Vec<&str> {
            table.iter().filter(|(token, _)| self.expects(token)).map(|row| row.1).collect()
        };
        let expected = match (names(&SUMMARIES).first(), names(&DESCRIPTIONS)) {
            (Some(summary), _) => summary.to_string(),
            (None, names) if !names.is_empty() => either(names),
            (None, _) => either(self.expected.iter().map(|token| token.replace('"', "`"))),
        };
        Diagnostic::new(span, format!("expected {expected}, found {found}"))
    }

    /// The end of the statement: after its `;`, or before a brace that opens or closes a block.
    /// The search gives up as soon as that cannot lie before `limit`.
    fn end(&self, text: &str, fault: u32, limit: u32, lookahead: &mut Lookahead) -> u32 {
        let is_second_search = lookahead.searched_to.saturating_sub(fault) > MAX_SECOND_SEARCH;
        let mut tokens = lexemes(text, self.start).peekable();
        let mut open_braces = Vec::new();
        let (mut is_header, mut is_section) = (false, false);
        while let Some(Lexeme { token, span }) = tokens.next() {
            let is_past_fault = span.start >= fault;
            if span.start >= limit && open_braces.last().is_none_or(|&brace| brace < fault) {
                return limit;
            }
            lookahead.searched_to = lookahead.searched_to.max(span.start);
            let next = tokens.peek().map(|next| next.token);
            let ends_operand = matches!(next, Some(Token::Comma | Token::Semicolon));
            match token {
                Token::Function => is_header = true,
                Token::Section => is_section = true,
                Token::OpenBrace if is_header && is_past_fault => return span.start,
                Token::OpenBrace | Token::TooDeep if is_second_search && is_past_fault => {
                    return span.start;
                }
                Token::OpenBrace | Token::TooDeep => open_braces.push(span.start),
                Token::CloseBrace if is_section && is_past_fault => return span.end,
                Token::CloseBrace
                    if open_braces.pop().is_none() && is_past_fault && !ends_operand =>
                {
                    return span.start;
                }
                // A brace with a `;` inside is a block, not a vector.
                Token::Semicolon if is_past_fault && !is_section => {
                    let block = open_braces.into_iter().find(|&brace| brace >= fault);
                    let is_too_deep = self.found.is_some_and(|it| it.token == Token::TooDeep);
                    return block.filter(|_| !is_too_deep).unwrap_or(span.end);
                }
                _ => {}
            }
        }
        text.len() as u32
    }

    /// The names that the statement may have been meant to declare.
    fn declared_names(&self, text: &str, end: u32) -> Vec<Span> {
        let mut tokens = lexemes(text, self.start).take_while(|it| it.span.start < end).peekable();
        let mut names = Vec::new();
        let mut is_declaration = false;
        while let Some(Lexeme { token, span }) = tokens.next() {
            is_declaration |= matches!(token, Token::Word | Token::Function);
            let is_label = tokens.peek().is_some_and(|next| next.token == Token::Colon);
            if token == Token::Name && (is_declaration || is_label) {
                names.push(span);
            }
        }
        names
    }
}

/// Whether the token starts a directive that has no `;`.
fn ends_with_line(token: Token) -> bool {
    use Token::*;
    matches!(token, Version | Target | AddressSize | File | Location | Tuning)
}
