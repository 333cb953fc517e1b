use serde_json::json;

use super::*;
use crate::hcl::Expr;

fn fill(template: &str, old: &str) -> String {
    let old = Expr::parse(old).unwrap();
    let template = Expr::parse(template).unwrap();
    instantiate(&template, &mut |node: &Expr| (node.as_name() == Some("old")).then(|| old.clone())).to_string()
}

#[test]
fn templates_fold_to_the_smallest_expression() {
    for (template, old, expected) in [
        ("!old", "true", "false"),
        ("!old", "a && b", "!(a && b)"),
        ("!old", "!a", "a"),
        ("!old", "a == b", "a != b"),
        ("old * 2", "a + b", "(a + b) * 2"),
        ("10 - old", "a - b", "10 - (a - b)"),
        ("old[0]", "a[*].b", "(a[*].b)[0]"),
        ("old[0]", "c ? a : b", "(c ? a : b)[0]"),
        ("old == \"Paid\"", "c ? \"Paid\" : \"Free\"", "c"),
        ("old == null ? 0 : (m ? 1 : (old != null ? 2 : 3))", "p", "p == null ? 0 : (m ? 1 : 2)"),
        ("old ? (m ? (old ? 1 : 2) : 3) : (old ? 4 : 5)", "p", "p ? (m ? 1 : 3) : 5"),
        ("lower(old)", "c ? \"A\" : \"B\"", "c ? \"a\" : \"b\""),
        ("upper(old)", "\"ßéﬁᾳᾀŉǆ\"", "\"ßÉﬁᾼᾈŉǄ\""),
        ("lower(old)", "\"İΟΔΟΣÉẞ\\t\"", "\"iοδοσéß\\t\""),
        ("title(old)", "\"ßa éb\"", "\"ßa Éb\""),
        ("\"${old}/x\"", "\"a/${b}\"", "\"a/${b}/x\""),
        ("\"${old}${y}\"", "\"a$\"", "\"a\\u0024${y}\""),
        ("try(regex(\"^(a+)\", old)[0], null)", "\"b\"", "null"),
        ("[for x in old : upper(x)]", "[\"a\", b]", "[\"A\", upper(b)]"),
        ("{ for k, v in old : k => v if k != \"a\" }", "{\n  a = 1\n  b = x # stays\n}", "{\n  b = x # stays\n}"),
        ("startswith(lower(old), \"docker|\")", "\"DOCKER|${image}\"", "true"),
        ("[old]", "<<E\nx\nE", "[(<<E\nx\nE\n)]"),
        ("{ (old) = 1 }", "a.b", "{ (a.b) = 1 }"),
    ] {
        assert_eq!(fill(template, old), expected, "{template} with {old}");
    }
}

#[test]
fn evaluation_reads_attributes_and_reports_errors() {
    let attributes = json!({"id": "a/B", "rules": [{"on": true}]});
    let value = |text| evaluate(&Expr::parse(text).unwrap(), &attributes);
    assert_eq!(value("\"${replace(id, \"/[A-Z]/\", \"b\")},${rules[0].on}\""), Ok(json!("a/b,true")));
    assert_eq!(value("try(length(missing) > 0, missing != null)"), Ok(json!(false)));
    assert!(value("rules[1]").is_err() && value("uuid()").is_err());
}
