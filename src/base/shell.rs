//! Quoting for the commands that tfhop prints and the scripts that it writes.

/// One word of a POSIX shell, whatever it holds. `shlex` would also quote `-var-file=a.tfvars`, which reads badly.
pub fn quote(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./=,:@".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
