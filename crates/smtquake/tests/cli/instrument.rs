//! Instrumented builds: making them, campaigns on them, and their failed checks.

use std::fs;

use serde_json::{Value, json};

use crate::support::{EACH_SEED_ONCE, Lab};

const SOURCE: &str = include_str!("instrument/stand_in.c");
const BITS: &str = "(declare-const a (_ BitVec 4))(assert (bvult (bvadd a #x1) #x7))(check-sat)";
const FUZZ: &str = "--solver ./toy --jobs 1 --rng-seed 1 --no-reduce --json";

impl Lab {
    fn instrument(&self, switches: &str, build: &str) {
        let output = self.run(&format!("instrument {switches} -- sh -c '{build}'"));
        assert!(
            output.code == 0 && !output.stderr.contains("never called"),
            "{output:?}"
        );
    }

    /// With `./toy`, which counts edges.
    pub fn with_toy() -> Lab {
        let lab = Lab::new();
        lab.write("toy.c", SOURCE);
        lab.write("bits.smt2", BITS);
        lab.instrument("", "$CC -DNDEBUG toy.c -o toy");
        lab
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        entries
            .map(|it| fs::read_to_string(it.unwrap().path()).unwrap())
            .collect()
    }
}

fn line_of(text: &str) -> usize {
    1 + SOURCE.lines().position(|line| line.contains(text)).unwrap()
}

#[test]
fn a_campaign_counts_edges_and_keeps_them_through_resuming_and_merging() {
    let lab = Lab::with_toy();
    assert_eq!(lab.shell("./toy bits.smt2").stdout, "sat\n");
    let edges = |line: &str| {
        lab.run(&format!("fuzz {line} {FUZZ}")).json()["edges"]
            .as_u64()
            .unwrap()
    };
    let plain = edges("bits.smt2 --strategy identity --out plain");
    lab.write("product.smt2", BITS.replace("bvadd", "bvmul"));
    let product = edges("product.smt2 --strategy identity --out product");
    // The probes have used `bvmul`, and they do not count.
    assert!(0 < plain && plain < product, "{plain} {product}");
    assert_eq!(
        edges("bits.smt2 --strategy identity --out product"),
        product
    );

    lab.run("merge all plain product");
    lab.run("report all");
    let page = lab.read("all/report/index.html");
    assert!(
        page.contains(&format!("Tests reached {product} of")) && page.contains("Edges over time")
    );
    assert!(
        page.contains(&format!("never:{}", line_of("void never"))) && !page.contains("multiply:")
    );

    let release = lab
        .run("fuzz bits.smt2 --solver z3 --tests 3 --out release --json")
        .json();
    assert_eq!(release.get("edges"), Some(&Value::Null));
    let table = lab
        .run("coverage product.smt2 --solver ./toy --strategy storm --tests 5 --json")
        .json();
    assert_eq!(
        [&table["functions"], &table["strategies"][0]["functions"]],
        [4, 2]
    );
    assert_eq!(table["strategies"][0]["edges"], product);
}

#[test]
fn the_corpus_has_witnesses_and_can_be_minimized_and_exported() {
    let lab = Lab::with_toy();
    let summary = lab
        .run(&format!(
            "fuzz bits.smt2 --strategy diver --layer none --tests 300 {FUZZ}"
        ))
        .json();
    let corpus = lab.files_in("smtquake-out/seeds");
    assert!(corpus.iter().any(|it| it.contains("bvmul")), "{summary}");
    assert!(
        corpus.len() < 6 && corpus.iter().all(|it| it.contains("; witness: ")),
        "{corpus:?}"
    );

    assert_eq!(
        lab.run("corpus export smtquake-out plain --json").json()["cases"],
        corpus.len()
    );
    let script = lab.shell("ls plain/*.smt2 | head -1").stdout;
    let script = script.trim();
    assert!(!lab.read(script).contains("witness"));
    let verdict = lab.run(&format!(
        "eval {script} --model {}",
        script.replace(".smt2", ".model")
    ));
    assert_eq!(verdict.code, 0, "{verdict:?}");
    lab.write(script, "mine");
    lab.run("corpus export smtquake-out plain")
        .assert_error("will not replace");

    let larger = format!(
        "{}{}",
        corpus[0].split("(check-sat)").next().unwrap(),
        "(assert true)".repeat(300) + "(check-sat)"
    );
    smtquake_triage::store::KeptSeeds::new(&lab.path("smtquake-out"))
        .add(&larger)
        .unwrap();
    let minimize = || {
        lab.run("corpus minimize smtquake-out --solver ./toy --json")
            .json()
    };
    let (first, second) = (minimize(), minimize());
    assert!(
        !lab.files_in("smtquake-out/seeds").contains(&larger),
        "{first}"
    );
    assert_eq!(
        [&first["after"], &first["edges"]],
        [&second["before"], &second["edges"]]
    );
    lab.run("corpus minimize smtquake-out --solver z3")
        .assert_error("counts no edges");

    let resumed = lab
        .run(&format!(
            "fuzz bits.smt2 --strategy diver --tests 20 {FUZZ}"
        ))
        .json();
    assert!(
        resumed["strategies"]["identity"].as_u64() > Some(0),
        "{resumed}"
    );
}

#[test]
fn changed_lines_are_reported_as_reached_or_never() {
    let lab = Lab::with_toy();
    let old = SOURCE
        .replace("weight += 2", "weight += 3")
        .replace("\"never\"", "\"no\"")
        .replace("/* A", "/* The");
    lab.write("toy.c", old);
    lab.write("notes.txt", "old");
    let git = "git init -q . && git add toy.c notes.txt && git -c user.name=a -c user.email=a@example.org commit -qm old";
    assert_eq!(lab.shell(git).code, 0);
    lab.write("toy.c", SOURCE);
    lab.write("notes.txt", "new");
    lab.instrument("", "$CC -O2 -DNDEBUG toy.c -o toy");

    let line = "fuzz bits.smt2 --solver ./toy --strategy diver --tests 400 --jobs 1 --rng-seed 1 --no-reduce --changed HEAD";
    let output = lab.run(line);
    for part in [
        "changed since HEAD: 2 lines with code, 1 reached".into(),
        format!(
            "    reached: {}\n    never reached: {}\n",
            line_of("weight += 2"),
            line_of("\"never\"")
        ),
        "never, run by 0 tests".into(),
        "not built notes.txt".into(),
    ] {
        assert!(output.stdout.contains(&part), "{part}: {output:?}");
    }
    let changed = &lab.run(&format!("{line} --json")).json()["changed"][1];
    assert_eq!(
        [&changed["path"], &changed["lines_without_code"]],
        [&json!("toy.c"), &json!(1)]
    );
    lab.run(&line.replace("HEAD", "no-such-branch"))
        .assert_error("cannot read the diff");
    lab.run(&line.replace("./toy", "z3"))
        .assert_error("smtquake instrument");
}

#[test]
fn a_failed_assertion_is_followed_into_the_release_and_ranked_by_that() {
    let lab = Lab::with_toy();
    lab.instrument("--assertions", "$CC -static -DNDEBUG toy.c -o debug");
    lab.write(
        "seeds/harmless.smt2",
        "(declare-const x Int)(assert (> (* 7002 x) 1))",
    );
    lab.write(
        "seeds/harmful.smt2",
        "(declare-const longer_name Int)(assert (> (* 7001 longer_name) 1))",
    );
    let output = lab.run(&format!(
        "fuzz seeds --solver ./debug --solver ./toy {EACH_SEED_ONCE} --no-reduce --json"
    ));
    let bugs = output.json()["bugs"].clone();
    let summary = |bug: &Value| json!([bug["kind"], bug["solver"], bug["on_release"]["effect"]]);
    assert_eq!(
        Value::from_iter(bugs.as_array().unwrap().iter().map(summary)),
        json!([
            ["wrong-unsat", "toy", null],
            ["crash", "debug", "wrong-answer"],
            ["crash", "debug", "nothing-seen"]
        ]),
    );
    assert!(lab.run("bugs smtquake-out").stdout.contains("debug"));
    lab.run("report smtquake-out");
    let report = lab.read(&format!(
        "smtquake-out/report/bugs/{}/report.md",
        bugs[1]["id"].as_str().unwrap()
    ));
    assert!(
        report.contains("** clang and assertions")
            && report.contains("toy gives a proved wrong answer"),
        "{report}"
    );

    // A build without the assertion has not fixed it, and one in which its line has moved has the same bug.
    assert!(
        lab.run("replay smtquake-out --solver ./toy")
            .stdout
            .contains("smtquake instrument --assertions")
    );
    lab.write("toy.c", format!("\n\n\n{SOURCE}"));
    lab.instrument("--assertions --no-coverage", "$CC toy.c -o debug");
    let again = lab
        .run(&format!(
            "fuzz seeds --solver ./debug {EACH_SEED_ONCE} --no-reduce --json"
        ))
        .json();
    assert_eq!(
        (again["bugs"].as_array().unwrap().len(), &again["edges"]),
        (3, &Value::Null)
    );
}

#[test]
fn sanitizers_report_by_the_solver_s_frame_and_leaks_only_when_asked() {
    let lab = Lab::with_toy();
    for name in ["overflowing", "leaking"] {
        lab.write(
            &format!("{name}.smt2"),
            format!("(declare-const {name} Bool)(assert {name})(check-sat)\n"),
        );
    }
    let site = |file: &str| {
        lab.run(&format!("check {file}.smt2 --solver ./toy --json"))
            .json()["findings"][0]["site"]
            .clone()
    };
    lab.instrument("--sanitize address,undefined", "$CC -static toy.c -o toy");
    assert_eq!(
        site("overflowing"),
        "AddressSanitizer: heap-buffer-overflow in copy"
    );
    assert_eq!(
        (site("leaking"), lab.shell("./toy leaking.smt2").code),
        (Value::Null, 0)
    );
    lab.instrument("--sanitize address,leak", "$CC toy.c -o toy");
    assert_eq!(
        site("leaking"),
        "LeakSanitizer: detected memory leaks in main"
    );
    assert_eq!(lab.shell("gcc -g -fsanitize=address toy.c -o toy").code, 0);
    assert_eq!(site("leaking"), Value::Null);
}

#[test]
fn cmake_builds_a_program_and_its_library_and_both_are_counted() {
    let lab = Lab::new();
    lab.write(
        "lib/solve.cpp",
        SOURCE
            .replace("int main", "extern \"C\" int solve")
            .replace("malloc(3)", "new char[3]"),
    );
    lab.write("main.c", "int solve(int, char **);\nint main(int count, char **words) { return solve(count, words); }\n");
    let project = "cmake_minimum_required(VERSION 3.16)\nproject(toy C CXX)\nadd_library(solve SHARED lib/solve.cpp)\n\
                   add_executable(toy main.c)\ntarget_link_libraries(toy solve)\n";
    lab.write("CMakeLists.txt", project);
    lab.write("product.smt2", BITS.replace("bvadd", "bvmul"));
    lab.instrument("", "cmake -DCMAKE_BUILD_TYPE=Release . && cmake --build .");
    let output = lab.run("fuzz product.smt2 --solver ./toy --strategy identity");
    assert!(
        output.stdout.contains("edges, and 3 of 5 functions"),
        "{output:?}"
    );
    assert!(
        lab.run("instrument -- cmake --build .")
            .stderr
            .contains("never called our compilers")
    );
}

#[test]
fn what_is_missing_or_fails_is_named() {
    let lab = Lab::new();
    let output = lab
        .command("instrument -- make")
        .env("PATH", lab.path(""))
        .env_remove("CC")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("needs the compiler clang"));
    lab.run("instrument -- false")
        .assert_error("the build failed");
    lab.run("instrument --no-coverage -- true")
        .assert_error("nothing to add");
    lab.run("solvers install cvc5 --assertions")
        .assert_error("publish no source");
    assert!(
        lab.run("instrument --assertions -- true")
            .stderr
            .contains("-DCMAKE_BUILD_TYPE=Debug")
    );
}

#[test]
fn an_install_from_source_resumes_and_lies_beside_the_release() {
    let lab = Lab::new();
    let source = SOURCE.replace(
        "    static char line",
        "    if (!strcmp(words[1], \"--version\")) return !puts(\"Z3 version 1.2.3\");\n    static char line",
    );
    lab.write("z3_solver-1.2.3/core/z3.c", source + "#include <later.h>\n");
    lab.write(
        "z3_solver-1.2.3/core/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(z3 C)\nadd_executable(z3 z3.c)\n",
    );
    assert_eq!(
        lab.shell("mkdir links && tar czf links/z3_solver-1.2.3.tar.gz z3_solver-1.2.3")
            .code,
        0
    );
    let run = |words: &str| {
        let settings =
            "SMTQUAKE_HOME=home PIP_NO_INDEX=1 PIP_FIND_LINKS=$PWD/links CPATH=$PWD/headers";
        lab.shell(&format!(
            "{settings} {} {words}",
            env!("CARGO_BIN_EXE_smtquake")
        ))
    };
    run("solvers install z3@1.2.3 --assertions").assert_error("'later.h' file not found");
    lab.write(
        "home/solvers/z3/.1.2.3+assertions.build/compilers/c++",
        "the script for another library",
    );
    let changed = run("solvers install z3@1.2.3 --assertions");
    assert!(changed.stderr.contains("configuring"), "{changed:?}");
    lab.write("headers/later.h", "");
    let resumed = run("solvers install z3@1.2.3+assertions");
    let has_begun_anew = ["downloading", "configuring"].map(|it| resumed.stderr.contains(it));
    assert!(
        resumed.code == 0 && has_begun_anew == [false; 2],
        "{resumed:?}"
    );
    assert!(run("solvers").stdout.contains("z3@1.2.3+assertions"));
    assert!(!lab.path("home/solvers/z3/.1.2.3+assertions.build").exists());

    lab.write(
        "a.smt2",
        "(declare-const x Int)(assert (> (* 7002 x) 1))(check-sat)\n",
    );
    let checked = run("check a.smt2 --solver z3@1.2.3+assertions");
    assert!(
        checked.stdout.contains("assertion failed in z3.c"),
        "{checked:?}"
    );
    run("check a.smt2 --solver z3@1.2.3").assert_error("is not installed");
}

/// Its own `configure` names gcc, and its build has no switch for any of this.
#[test]
fn boolector_is_instrumented_with_no_edit_and_answers_as_before() {
    let lab = Lab::new();
    let fetch = concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/debian-source");
    let fetched = lab.shell(&format!("'{fetch}' boolector source"));
    assert_eq!(fetched.code, 0, "{fetched:?}");
    lab.instrument("--assertions", "cd source/lingeling && ./configure -g && make liblgl.a && cd .. && ./configure -g && make boolector");
    lab.write("bits.smt2", format!("(set-logic QF_BV){BITS}(exit)"));
    assert_eq!(
        lab.shell("source/boolector bits.smt2").stdout,
        lab.shell("boolector bits.smt2").stdout
    );
    let edges = |more: &str| {
        let line = format!(
            "fuzz bits.smt2 --solver source/boolector --jobs 1 --rng-seed 1 --no-reduce --json {more}"
        );
        lab.run(&line).json()["edges"].as_u64().unwrap()
    };
    let of_seed = edges("--strategy identity");
    assert!(of_seed > 1000 && edges("--tests 100") > of_seed);
}
