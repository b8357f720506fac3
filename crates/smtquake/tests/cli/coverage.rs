use crate::support::Lab;

/// Reads its file, and has a function for negations and one that no script reaches.
const SOLVER: &str = r#"#include <stdio.h>
#include <string.h>
static char text[1 << 20];
void negation(void) {
    fputs("; a negation\n", stderr);
}
void never(void) {
    puts("never");
}
int main(int count, char **words) {
    FILE *file = fopen(words[count - 1], "r");
    if (!file || !fread(text, 1, sizeof text - 1, file)) return 1;
    if (strstr(text, "(not ")) negation();
    if (strstr(text, "nothing has this")) never();
    puts("unknown");
}
"#;

#[test]
fn each_strategy_gets_the_lines_and_functions_that_its_own_cases_reach() {
    let lab = Lab::new();
    lab.write("solver.c", SOLVER);
    lab.write(
        "seed.smt2",
        "(declare-const a Int)(assert (or (< a 2) (> a 7)))",
    );
    assert_eq!(lab.shell("gcc --coverage solver.c -o solver").code, 0);
    let table = lab
        .run("coverage seed.smt2 --solver ./solver --strategy storm --tests 20 --json")
        .json();
    let (seeds, storm) = (&table["strategies"][0], &table["strategies"][1]);
    assert_eq!(
        [&seeds["strategy"], &storm["strategy"]],
        ["identity", "storm"]
    );
    assert_eq!(
        [
            &seeds["functions"],
            &storm["functions"],
            &table["all"]["functions"],
            &table["functions"]
        ],
        [1, 2, 2, 3]
    );
    assert_eq!(
        [&seeds["own_lines"], &storm["own_lines"], &storm["tests"]],
        [0, 3, 20]
    );

    lab.run("coverage seed.smt2 --solver z3 --tests 2 --out plain")
        .assert_error("build it with `smtquake instrument`, or with gcc --coverage");
}
