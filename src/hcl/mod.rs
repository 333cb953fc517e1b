//! HCL text, parsing, edits and layout. Knows nothing of Terraform.

#[derive(Clone, Debug)]
pub struct Expr(String);
#[derive(Clone, Debug)]
pub struct Document;
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct ParseError {
    pub line: usize,
    pub column: usize,
    pub message: String,
}

impl Expr {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        Ok(Self(text.to_owned()))
    }
    pub fn text(&self) -> &str {
        &self.0
    }
}
