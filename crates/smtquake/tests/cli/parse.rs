use crate::support::Lab;

const SCRIPT: &str =
    "; caf\u{e9}\n(declare-const n Int)\n(assert (let ((m (+ n 1))) (> m 2)))\n(check-sat)\n";

#[test]
fn tells_unreadable_from_ill_sorted_and_names_the_place() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    lab.write("b.smt2", "(declare-const n Int)\n(assert (and n true))\n");
    lab.write("c.smt2", "(check-sat)\n\n(assert (> 1 2)\n");
    let output = lab.run("parse a.smt2 b.smt2 c.smt2 gone.smt2 --json");
    let lines = output.json_lines();
    let flags: Vec<_> = lines
        .iter()
        .map(|line| (line["read"] == true, line["sorted"] == true))
        .collect();
    assert_eq!(
        flags,
        [(true, true), (true, false), (false, false), (false, false)]
    );
    assert!(
        lines[1]["reason"]
            .as_str()
            .unwrap()
            .starts_with("b.smt2:2:")
    );
    output.assert_error("c.smt2:3:1: this `(` is never closed");
    assert_eq!(lab.run("parse a.smt2").code, 0);
}

#[test]
fn prints_the_same_script_however_it_was_saved() {
    let lab = Lab::new();
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        ("\u{feff}".to_owned() + SCRIPT)
            .encode_utf16()
            .flat_map(unit)
            .collect()
    };
    let forms: [Vec<u8>; 6] = [
        SCRIPT.into(),
        format!("\u{feff}{SCRIPT}").into(),
        SCRIPT.replace('\n', "\r\n").trim_end().into(),
        SCRIPT.chars().map(|character| character as u8).collect(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for form in forms {
        lab.write("my seeds/A.SMT2", form);
        let printed = lab.run("parse --print 'my seeds'").stdout;
        assert_eq!(
            printed,
            "(declare-fun n () Int)\n(assert (> (+ n 1) 2))\n(check-sat)\n"
        );
    }
}

#[test]
fn every_built_in_seed_is_well_sorted_and_embedded() {
    let lab = Lab::new();
    let seeds = lab.run(&format!(
        "parse '{}/../smtquake-files/seeds' --json",
        env!("CARGO_MANIFEST_DIR")
    ));
    assert_eq!(seeds.code, 0, "{seeds:?}");
    let generated = lab
        .run("generate --strategy identity --count 1000 --out cases --json")
        .json();
    assert_eq!(generated["written"], seeds.json_lines().len());
}
