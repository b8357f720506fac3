//! Keeps the manual's table of operators current.

use std::fs;

use smtquake_lang::theory::{self, Op, Theory};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/theories.md");
const HEADER: &str =
    "| Theory | Parsed, evaluated and generated | Parsed and evaluated | Parsed only |\n";

/// A name stands in the column of its most capable row.
fn row((theory, title): (Theory, &str)) -> Option<String> {
    let column = |op: &Op| usize::from(!op.generated) + usize::from(!op.evaluated);
    let mut ops: Vec<&Op> = theory::all()
        .iter()
        .filter(|op| op.theory == theory)
        .collect();
    ops.sort_by_key(|op| column(op));
    let mut cells: [Vec<String>; 3] = Default::default();
    for (position, op) in ops.iter().enumerate() {
        let mut before = ops[..position].iter();
        if before.all(|earlier| earlier.name() != op.name()) {
            cells[column(op)].push(format!(
                "`{}`{}",
                op.name(),
                if op.standard { "" } else { "†" }
            ));
        }
    }
    (!ops.is_empty()).then(|| {
        format!(
            "| `{title}` | {} |\n",
            cells.map(|names| names.join(" ")).join(" | ")
        )
    })
}

#[test]
fn the_manual_lists_the_operator_table() {
    let rows: String = Theory::ALL.into_iter().filter_map(row).collect();
    let page = fs::read_to_string(PAGE).unwrap();
    let (before, rest) = page.split_once(HEADER).unwrap();
    let current = format!(
        "{before}{HEADER}|---|---|---|---|\n{rows}\n{}",
        rest.split_once("\n\n").unwrap().1
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, current).unwrap();
    }
    assert!(
        page == current,
        "run `UPDATE_DOCS=1 cargo test -p smtquake-lang manual`"
    );
}
