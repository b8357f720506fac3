//! The page, used in a real browser as a maintainer would.

pub mod browser;

use browser::{Browser, ENTER, TAB};
use serde_json::json;

use crate::gallery::triggers;
use crate::support::{EACH_SEED_ONCE, Lab};

const SHOWN: &str =
    "[...document.querySelectorAll('details:not([hidden])')].map(bug => bug.dataset.kind)";
const OPEN: &str = "[...document.querySelectorAll('details[open]')].map(bug => bug.id)";

#[test]
fn a_maintainer_finds_opens_links_and_copies_a_bug() {
    let lab = Lab::new();
    for (name, solver) in [
        ("z3-set-filter-model", "z3@5.5.0"),
        ("z3-set-intersect-model", "z3@5.5.0"),
        ("z3-array-subset", "z3@5.5.0"),
        ("cvc5-pow2-crash", "cvc5@1.4.2"),
    ] {
        let trigger = triggers()
            .into_iter()
            .find(|it| it.path.file_stem().unwrap() == name)
            .unwrap();
        lab.run(&format!(
            "fuzz '{}' --solver {solver} {EACH_SEED_ONCE} --time 10m --out out",
            trigger.path.display()
        ));
    }
    let bugs = lab.run("bugs out --json").json();
    let crash = bugs
        .as_array()
        .unwrap()
        .iter()
        .find(|bug| bug["kind"] == "crash")
        .unwrap();
    let (id, alias) = (
        crash["id"].as_str().unwrap(),
        crash["aliases"][0].as_str().unwrap(),
    );
    assert_eq!(lab.run("report out").code, 0);
    let (browser, page) = (
        Browser::start(&lab),
        format!("file://{}", lab.path("out/report/index.html").display()),
    );

    browser.open(&page);
    assert_eq!(
        browser.value(SHOWN),
        json!(["wrong-sat", "invalid-model", "invalid-model", "crash"])
    );
    let text = browser.value("document.body.innerText");
    for part in [
        "ranked",
        "experimental",
        "finite sets · 2 bugs",
        "What was tested",
        "Operators never reached",
    ] {
        assert!(text.as_str().unwrap().contains(part), "{part}: {text}");
    }

    for (words, kinds) in [
        ("unsat", json!([])),
        ("cvc5 crash", json!(["crash"])),
        ("filter", json!(["invalid-model"])),
    ] {
        browser.type_in("input", words);
        assert_eq!(browser.value(SHOWN), kinds, "{words}");
        browser.click("form button");
        assert_eq!(
            browser.value(&format!("[{SHOWN}.length, location.hash]")),
            json!([4, ""])
        );
    }

    // By the keyboard alone: open the bug, pass the link to its report, and press the button after that.
    let summary = format!("[id='{id}'] summary");
    browser.type_in(&summary, ENTER);
    assert_eq!(browser.value("location.hash"), format!("#bug={id}"));
    browser.post("/goog/cdp/execute", json!({ "cmd": "Browser.grantPermissions", "params": { "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"] } }));
    browser.type_in(&summary, &[TAB, TAB, ENTER].concat());
    let copied = || browser.value("navigator.clipboard.readText()");
    assert_eq!(
        copied(),
        lab.read(&format!("out/report/bugs/{id}/report.md"))
    );
    browser.click(&format!("[data-copy='input-{id}']"));
    assert_eq!(
        copied(),
        lab.read(&format!("out/report/bugs/{id}/input.smt2"))
    );
    browser.click(&format!("[data-copy='command-{id}']"));
    assert_eq!(copied(), "cvc5 bug.smt2");
    assert!(
        browser
            .value("document.querySelector('details[open]').innerText")
            .as_str()
            .unwrap()
            .contains("Pow2Solver::checkFullRefine")
    );

    for (wanted, open, notice) in [
        (alias, json!([id]), "is now part of bug"),
        ("000000000000", json!([]), "has no bug 000000000000"),
    ] {
        browser.open(&format!("{page}#kind=wrong-sat&bug={wanted}"));
        assert_eq!(browser.value(OPEN), open);
        assert!(
            browser
                .value("document.body.innerText")
                .as_str()
                .unwrap()
                .contains(notice)
        );
    }

    browser.post("/goog/cdp/execute", json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": { "width": 360, "height": 640, "deviceScaleFactor": 1, "mobile": true } }));
    browser.open(&page);
    let fits = "[document.documentElement.scrollWidth, document.querySelector('details').getBoundingClientRect().bottom < 640]";
    assert_eq!(browser.value(fits), json!([360, true]));
    browser.click(&summary);
    assert_eq!(browser.value(fits)[0], 360);
}
