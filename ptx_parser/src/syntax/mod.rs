//! The syntactic layer: it splits the text into units, runs the grammar over each, and defines the
//! parts of a statement that the grammar passes to the checker. Those parts refer to the text by
//! span, and are dropped once the statement is checked.

mod expression;
mod lexer;
mod recovery;

// The generated code is not held to our lints.
lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/syntax/grammar.rs"
);

pub(crate) use expression::{Constant, parse_integer};
pub(crate) use lexer::{MAX_DEPTH, Token, lexemes};

use self::{
    lexer::Lexeme,
    recovery::{Lookahead, Stop},
};
use crate::{Span, UNIT_SEPARATOR, check::Checker};

/// The units of a text, without the zero bytes that may end them. Where no `.version` follows a
/// separator, it is only white space.
pub(crate) fn units(text: &str) -> Vec<Span> {
    let mut units: Vec<Span> = Vec::new();
    let mut start = 0;
    for piece in text.split(UNIT_SEPARATOR) {
        let span = Span::new(start..start + piece.trim_end_matches('\0').len());
        let has_header = lexemes(piece, 0).next().is_some_and(|it| it.token == Token::Version);
        match units.last_mut() {
            Some(last) if !has_header => last.end = span.end,
            _ => units.push(span),
        }
        start += piece.len() + UNIT_SEPARATOR.len();
    }
    units
}

/// Gives the checker every statement of its text from an offset on.
pub(crate) fn read(checker: &mut Checker<'_>, mut from: u32) {
    let mut lookahead = Lookahead::default();
    while !checker.has_given_up() {
        checker.read_to = from;
        match parse(checker, &mut lexemes(checker.text, from)) {
            Ok(()) => break,
            Err(Stop::SyntaxError(error)) => from = error.recover(checker, &mut lookahead),
            // Nothing more can be reported, not even a syntax error.
            Err(Stop::TooManyDiagnostics) => {
                _ = parse(checker, &mut skim(lexemes(checker.text, checker.read_to)))
            }
        }
    }
}

/// Both callers share one instance of the generated parser, since the tokens are a `dyn`.
fn parse(checker: &mut Checker<'_>, tokens: &mut dyn Iterator<Item = Lexeme>) -> Result<(), Stop> {
    let tokens = tokens.map(|it| Ok((it.span.start, it, it.span.end)));
    let outcome = grammar::StatementsParser::new().parse(checker, tokens);
    outcome.map_err(|error| Stop::new(checker.read_to, error))
}

/// Keeps only function headers and braces. That is enough to tell which kernels a module has, and
/// it is many times quicker than checking each statement.
fn skim(tokens: impl Iterator<Item = Lexeme>) -> impl Iterator<Item = Lexeme> {
    let mut is_in_header = false;
    tokens.filter(move |lexeme| match lexeme.token {
        Token::Function => {
            is_in_header = true;
            true
        }
        Token::OpenBrace | Token::CloseBrace => {
            is_in_header = false;
            true
        }
        Token::Semicolon => std::mem::take(&mut is_in_header),
        _ => is_in_header,
    })
}

/// An operand or an initial value.
#[derive(Debug)]
pub(crate) struct Term {
    pub span: Span,
    pub kind: TermKind,
}

#[derive(Debug)]
pub(crate) enum TermKind {
    Name,
    Constant(Constant),
    /// `a + 4`.
    Offset(Box<Term>, i64),
    /// `!p`.
    Not(Span),
    /// `-a`.
    Negated(Span),
    /// `d|p`.
    Pair(Box<[Term; 2]>),
    /// `array[index]`.
    Element(Span, Box<Term>),
    /// `generic(a)` or `0xff00(a)`.
    Applied(Span, Box<Term>),
    Parentheses(Box<[Term]>),
    Braces(Box<[Term]>),
    Brackets(Box<[Term]>),
    /// A term with an error that has been reported already.
    Faulty,
}

impl Term {
    fn group(span: Span, kind: fn(Box<[Term]>) -> TermKind, terms: Option<Vec<Term>>) -> Self {
        Self { span, kind: kind(terms.unwrap_or_default().into()) }
    }

    /// The value of a constant expression.
    pub fn constant(&self) -> Option<Constant> {
        match &self.kind {
            TermKind::Constant(constant) => Some(*constant),
            TermKind::Parentheses(terms) if terms.len() == 1 => terms[0].constant(),
            _ => None,
        }
    }

    /// `a + 4` as `a` and 4, and any other term as itself and 0.
    pub fn split_offset(&self) -> (&Term, i64) {
        match &self.kind {
            TermKind::Offset(base, offset) => (base, *offset),
            _ => (self, 0),
        }
    }

    pub fn is_faulty(&self) -> bool {
        match &self.kind {
            TermKind::Parentheses(terms) | TermKind::Braces(terms) | TermKind::Brackets(terms) => {
                terms.iter().any(Term::is_faulty)
            }
            TermKind::Element(_, term) | TermKind::Applied(_, term) => term.is_faulty(),
            kind => matches!(kind, TermKind::Faulty),
        }
    }
}

/// What comes before the name in a declaration.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Qualifier {
    Word(Span),
    /// The number after `.align`.
    Align(Span),
    /// The word in `.attribute()`.
    Attribute(Span),
}

/// `name<count>` or `name[2][3] = initial`.
#[derive(Debug)]
pub(crate) struct Declarator {
    pub name: Span,
    pub count: Option<Span>,
    pub dimensions: Vec<Option<Span>>,
    pub initial: Option<Initial>,
}

#[derive(Debug)]
pub(crate) enum Initial {
    Value(Term),
    /// `{ filter_mode = nearest }`.
    Fields(Vec<(Span, Span)>),
}

/// A parameter.
#[derive(Debug)]
pub(crate) struct Declaration {
    pub qualifiers: Vec<Qualifier>,
    pub declarator: Box<Declarator>,
}

/// A function up to the end of its parameters.
#[derive(Debug)]
pub(crate) struct Header {
    pub qualifiers: Vec<Qualifier>,
    /// `.entry` or `.func`.
    pub kind: Span,
    pub returns: Vec<Declaration>,
    pub name: Span,
    pub parameters: Vec<Declaration>,
}
