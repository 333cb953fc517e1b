//! Reports and pipeline examples, judged by the programs and schemas that will read them.

use crate::support::reports::{awkward, full};
use crate::support::{Lab, Run, Sandbox, repository, skip};

fn rendered(file: &str) -> Sandbox {
    let sandbox = awkward();
    sandbox.write("full.json", full(&sandbox).to_string());
    sandbox.tfhop(&["report", "full.json", "--report", file]).exits(3);
    sandbox
}

#[test]
#[ignore = "needs the lab"]
fn sarif_and_json_fit_their_schemas() {
    let Some(_) = Lab::with(&["check-jsonschema"]) else { return };
    let sarif = std::env::var_os("TFHOP_TEST_SARIF_SCHEMA").map(std::path::PathBuf::from).filter(|path| path.exists());
    let Some(sarif) = sarif.or_else(|| skip("the SARIF schema is not installed")) else { return };
    for (file, schema, level) in
        [("out.sarif.json", sarif, "\"error\""), ("out.json", repository().join("docs/report.schema.json"), "\"plan\"")]
    {
        let sandbox = rendered(file);
        let check = || {
            Run::of(
                sandbox
                    .command("check-jsonschema")
                    .args(["--regex-variant", "python", "--schemafile"])
                    .arg(&schema)
                    .arg(file),
            )
        };
        check().exits(0);
        sandbox.replace(file, level, "\"nonsense\"");
        check().exits(1);
    }
}

#[test]
#[ignore = "needs the lab"]
fn the_pipeline_examples_are_valid() {
    let Some(lab) = Lab::with(&["actionlint", "check-jsonschema"]) else { return };
    let examples =
        |system| ["matrix", "bot", "apply"].map(|name| repository().join(format!("docs/ci/{system}-{name}.yml")));
    Run::of(lab.command("actionlint").args(examples("github")).arg(repository().join(".github/workflows/release.yml")))
        .exits(0);
    let action = ["--builtin-schema", "vendor.github-actions"];
    Run::of(lab.command("check-jsonschema").args(action).arg(repository().join("action.yml"))).exits(0);
    let azure = "--builtin-schema vendor.azure-pipelines --data-transform azure-pipelines --regex-variant nonunicode";
    Run::of(lab.command("check-jsonschema").args(azure.split(' ')).args(examples("azure"))).exits(0);
}

/// Shows the page twice, with and without its script, uses the filters, and writes down what can be seen.
const PROBE: &str = r#"<!doctype html>
<meta name="color-scheme" content="light dark">
<iframe src="page.html" width="1200"></iframe>
<iframe src="page.html" width="400" sandbox="allow-same-origin"></iframe>
<script>
onload = () => {
  const [scripted, plain] = [frames[0].document, frames[1].document];
  const seen = (page, selector) => [...page.querySelectorAll(selector)].filter((one) => one.checkVisibility());
  const ids = (page) => seen(page, "main > section").map((one) => one.id).join();
  const facts = [
    `title=${scripted.title.slice(0, 19)} images=${scripted.images.length}`,
    `background=${frames[1].getComputedStyle(plain.body).backgroundColor}`,
    `all=${ids(plain)} bars=${seen(plain, ".bars i").filter((bar) => bar.offsetWidth > 0).length}`,
    `search=${seen(scripted, "[type=search]").length},${seen(plain, "[type=search]").length}`,
    `overflows=${plain.documentElement.scrollWidth > 400}`,
  ];
  const edit = [...scripted.querySelectorAll("td.old")].find((cell) => cell.textContent.includes("colour"));
  const beside = edit.parentElement.querySelector("td.new");
  facts.push(`beside=${beside.offsetTop == edit.offsetTop && beside.offsetLeft > edit.offsetLeft}`);
  plain.querySelector("[value=manual]").checked = true;
  Object.assign(scripted.getElementById("search"), { value: "drifted" }).dispatchEvent(new Event("input"));
  facts.push(`filtered=${ids(plain)} found=${seen(scripted, ".item").length}`);
  document.documentElement.textContent = facts.join(" ");
};
</script>"#;

#[test]
#[ignore = "needs the lab"]
fn the_page_works_in_a_browser_with_and_without_script_in_light_and_dark() {
    let Some(_) = Lab::with(&["chromium"]) else { return };
    let sandbox = rendered("page.html");
    sandbox.write("probe.html", PROBE);
    for (scheme, background) in [(1, "rgb(255, 255, 255)"), (0, "rgb(18, 21, 26)")] {
        let mut chromium = sandbox.command("chromium");
        chromium.args(["--headless", "--no-sandbox", "--disable-gpu", "--allow-file-access-from-files", "--dump-dom"]);
        chromium.arg(format!("--blink-settings=preferredColorScheme={scheme}")).arg(sandbox.path("probe.html"));
        Run::of(&mut chromium)
            .says(&format!("title=tfhop: Do not apply images=0 background={background}"))
            .says("all=destroyed,manual,plan,pinned,steps,edits,chart,files bars=4")
            .says("search=1,0 overflows=false beside=true filtered=manual found=1");
    }
}
