//! Splits PTX text into tokens, with logos. An opcode and its modifiers, as in `ld.global.u32`,
//! form one token.

use logos::{FilterResult, Lexer, Logos};

use crate::Span;

/// Deeper brackets are refused, so that no walk over a statement can overflow the stack.
pub(crate) const MAX_DEPTH: usize = 200;

#[derive(Logos, Debug, Clone, Copy, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\f\x0B\u{FEFF}]+")]
#[logos(skip(r"(//|@@DWARF|#[ \t]*(line|[0-9]))[^\n]*", allow_greedy = true))]
#[rustfmt::skip]
pub(crate) enum Token {
    /// A name with the dotted words that touch it: `%r1`, `%tid.x`, `ld.global.u32`.
    #[regex(r"([a-zA-Z_]|[$%][a-zA-Z0-9_$])[a-zA-Z0-9_$]*(\.[a-zA-Z0-9_$]+(::[a-zA-Z0-9_]+|::[0-9]+:[0-9]+)*)*")]
    Name,
    /// A dotted word that has no syntax of its own: `.global`, `.u32`.
    #[regex(r"\.[a-zA-Z0-9_]+(::[a-zA-Z0-9_]+|::[0-9]+:[0-9]+)*", priority = 1)]
    Word,
    #[regex(r"([0-9]+|0[xX][0-9a-fA-F]+|0[bB][01]+)U?")]
    Integer,
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?|[0-9]+[eE][+-]?[0-9]+")]
    #[regex(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")]
    Float,
    #[token("WARP_SZ")] WarpSize,
    #[regex(r#""[^"\n]*""#)] String,

    #[token(".version")] Version,
    #[token(".target")] Target,
    #[token(".address_size")] AddressSize,
    #[token(".entry")] #[token(".func")] Function,
    #[token(".alias")] Alias,
    #[token(".align")] Align,
    #[token(".attribute")] Attribute,
    #[token(".branchtargets")] BranchTargets,
    #[token(".calltargets")] CallTargets,
    #[token(".callprototype")] CallPrototype,
    #[token(".pragma")] Pragma,
    #[token(".file")] File,
    #[token(".loc")] #[token(".loc_intermediate")] Location,
    #[token(".section")] Section,
    /// A directive between a function's parameters and its body.
    #[regex(r"\.(maxnreg|maxntid|reqntid|minnctapersm|maxnctapersm|minperctamemory|noreturn)")]
    #[regex(r"\.(reqnctapercluster|explicitcluster|maxclusterrank|blocksareclusters)")]
    #[regex(r"\.(abi_preserve|abi_preserve_control|language)")]
    Tuning,

    #[token("(")] OpenParenthesis,
    #[token(")")] CloseParenthesis,
    #[token("[")] OpenBracket,
    #[token("]")] CloseBracket,
    #[token("{")] OpenBrace,
    #[token("}")] CloseBrace,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token("?")] Question,
    #[token("@")] At,
    #[token("=")] Equals,
    #[token("<")] Less,
    #[token(">")] Greater,
    #[token("!")] Not,
    #[token("~")] Complement,
    #[regex(r"[+-]")] Sign,
    /// The other binary operators.
    #[regex(r"[*/%&|^]|<<|>>|<=|>=|==|!=|&&|\|\|")] Operator,

    // No rule of the grammar takes these.
    #[token("/*", skip_comment)] UnclosedComment,
    #[regex(r#""[^"\n]*"#, allow_greedy = true)] UnclosedString,
    TooDeep,
    Unknown,
}

fn skip_comment(lexer: &mut Lexer<'_, Token>) -> FilterResult<(), ()> {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    if end.is_some() { FilterResult::Skip } else { FilterResult::Emit(()) }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Lexeme {
    pub token: Token,
    pub span: Span,
}

/// The tokens from a byte offset on.
pub(crate) fn lexemes(text: &str, from: u32) -> impl Iterator<Item = Lexeme> {
    let mut lexer = Token::lexer(text);
    lexer.bump(from as usize);
    let mut depth = 0_usize;
    lexer.spanned().map(move |(token, range)| {
        let mut token = token.unwrap_or(Token::Unknown);
        match token {
            Token::OpenParenthesis | Token::OpenBracket | Token::OpenBrace => {
                depth += 1;
                if depth > MAX_DEPTH {
                    token = Token::TooDeep;
                }
            }
            Token::CloseParenthesis | Token::CloseBracket | Token::CloseBrace => {
                depth = depth.saturating_sub(1);
            }
            Token::Semicolon => depth = 0,
            _ => {}
        }
        Lexeme { token, span: Span::new(range) }
    })
}
