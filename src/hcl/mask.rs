//! Prepares a same-length copy of a source in which the valid forms that hcl-edit misreads are defused.
//!
//! Spans in the copy fit the original, which is where all text is then taken from.

use std::ops::Range;

use super::lexer::{Lexer, Token};

/// Large files are parsed a few blocks at a time, because hcl-edit's tree takes 27 times the source.
const CHUNK_BYTES: usize = 64 * 1024;

/// A syntax error: its offset and its cause.
pub type Fault = (usize, String);

pub struct Masked {
    pub text: String,
    /// Runs of whole top-level items.
    pub chunks: Vec<Range<usize>>,
    /// The most brackets and templates that are open at once.
    pub nesting: usize,
}

pub fn mask(source: &str) -> Result<Masked, Fault> {
    let mut copy = source.as_bytes().to_vec();
    let mut chunks = Vec::from_iter(std::iter::once(0..source.len()));
    let start = if source.starts_with('\u{feff}') { 3 } else { 0 };
    copy[..start].fill(b' ');

    // For each open bracket, whether a line end inside it is mere white space.
    let mut spaced: Vec<bool> = Vec::new();
    // The last token that was neither a comment nor a line end, and the line ends since.
    let (mut previous, mut previous_range) = (Token::Newline, 0..0);
    let mut line_ends: Vec<usize> = Vec::new();
    let (mut lexer, mut nesting) = (Lexer::new(&source[start..]), 0);
    while let Some((token, range)) = lexer.next() {
        let range = range.start + start..range.end + start;
        let last = chunks.len() - 1;
        nesting = nesting.max(lexer.depth());
        match token {
            Token::Comment => {
                copy[range].fill(b' ');
                continue;
            }
            Token::Newline => {
                copy[range.clone()].fill(b' ');
                let ends_heredoc = previous == Token::HeredocEnd && line_ends.is_empty();
                if ends_heredoc || spaced.last() != Some(&true) {
                    copy[range.end - 1] = b'\n';
                    line_ends.push(range.end - 1);
                }
                if lexer.depth() == 0 && range.end - chunks[last].start > CHUNK_BYTES {
                    chunks[last].end = range.end;
                    chunks.push(range.end..source.len());
                }
                continue;
            }
            Token::Open(bracket) => {
                // An object's next key in parentheses would be read as a call of the value above it.
                if let (b'(', Some(false), Some(&end)) = (bracket, spaced.last(), line_ends.first())
                    && !matches!(previous, Token::Comma | Token::Open(_) | Token::HeredocEnd)
                {
                    copy[end] = b',';
                }
                spaced.push(bracket != b'{');
            }
            Token::Close => drop(spaced.pop()),
            Token::Word if previous == Token::Open(b'{') && starts_for(&source[range.start..]) => {
                spaced.pop();
                spaced.push(true);
                line_ends.iter().for_each(|&end| copy[end] = b' ');
            }
            Token::Quote if range.is_empty() => {
                return Err((range.start, "a quoted string runs past the end of its line".to_owned()));
            }
            Token::HeredocText => copy[range.clone()].iter_mut().filter(|b| **b != b'\n').for_each(|b| *b = b' '),
            Token::HeredocEnd if previous == Token::HeredocStart => {
                copy[previous_range.start..range.end].fill(b' ');
                copy[previous_range.start] = b'"';
                copy[range.end - 1] = b'"';
            }
            _ => {}
        }
        (previous, previous_range) = (token, range);
        line_ends.clear();
    }
    // Whole tokens were overwritten with ASCII, so this cannot fail.
    Ok(Masked { text: String::from_utf8(copy).unwrap_or_default(), chunks, nesting })
}

/// Whether the code starts a `for` expression, and not a key or argument that is called `for`.
fn starts_for(code: &str) -> bool {
    let mut tokens = Lexer::new(code).filter(|(token, _)| !matches!(token, Token::Comment | Token::Newline));
    code.starts_with("for")
        && tokens.next() == Some((Token::Word, 0..3))
        && matches!(tokens.next(), Some((Token::Word, _)))
}
