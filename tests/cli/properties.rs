//! What must hold for any configuration, checked on seeded random ones in one run.

use crate::support::Sandbox;
use crate::support::samples::{MODULES, write_samples};
use crate::support::toy::upgrade;

#[test]
fn output_parses_keeps_comments_and_other_bytes_and_is_final() {
    let sandbox = Sandbox::new();
    let samples = write_samples(&sandbox);
    let first = upgrade(&sandbox, &[]).json();
    let once = sandbox.files();
    // The second run parses what the first wrote.
    for report in [first, upgrade(&sandbox, &[]).json()] {
        let findings = report["findings"].as_array().unwrap();
        let broken = findings.iter().find(|finding| finding["rule"] == "tfhop/syntax");
        assert!(broken.is_none(), "{broken:?}\n{}", sandbox.read(broken.unwrap()["file"].as_str().unwrap()));
    }

    let mut edited = 0;
    for (index, sample) in samples.iter().enumerate() {
        let name = format!("m{index}/main.tf");
        let new = sandbox.read(&name);
        let context = format!("{sample:?}\n---- became ----\n{new}");
        assert_eq!(new, String::from_utf8_lossy(&once[&name]), "a second run changed it");
        assert!(new.starts_with(&sample.before) && new.ends_with(&sample.after), "other code changed:\n{context}");
        if let Some(lost) = sample.comments.iter().find(|comment| !new.contains(*comment)) {
            panic!("{lost} is lost:\n{context}");
        }
        let crlf = new.matches("\r\n").count();
        assert!(crlf == 0 || crlf == new.matches('\n').count(), "line ends are mixed:\n{}", new.escape_debug());
        edited += usize::from(new != sample.text);
    }
    assert!(edited > MODULES * 3 / 4, "only {edited} modules were edited");
}
