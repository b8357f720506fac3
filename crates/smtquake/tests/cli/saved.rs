//! Files as people save them, and the limits on them.

use crate::support::Lab;

const SCRIPT: &str = "; caf\u{e9}\n(declare-const |a\nb| String)\n(assert (or (= |a\nb| \"x\") (= (str.len |a\nb|) 3)))\n(check-sat)\n";

#[test]
fn every_way_of_saving_a_seed_gives_the_same_script_and_cases() {
    let lab = Lab::new();
    lab.write("clean/a.smt2", SCRIPT);
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    lab.write("mark/a.smt2", format!("\u{feff}{SCRIPT}"));
    lab.write("crlf/a.smt2", SCRIPT.replace('\n', "\r\n"));
    lab.write(
        "wide/a.smt2",
        utf16(
            &format!("\u{feff}{}", SCRIPT.replace('\n', "\r\n")),
            u16::to_le_bytes,
        ),
    );
    let marked = format!("\u{feff}{SCRIPT}");
    lab.write("big-end/a.smt2", utf16(&marked, u16::to_be_bytes));
    lab.write("unmarked.smt2", utf16(SCRIPT, u16::to_le_bytes));
    lab.run("parse unmarked.smt2")
        .assert_error("If it is UTF-16, save it as UTF-8");
    lab.write(
        "latin/a.smt2",
        SCRIPT.chars().map(|it| it as u8).collect::<Vec<u8>>(),
    );
    lab.write("with space/A B.SMT2", SCRIPT.trim_end());
    let packed = lab.shell(
        "mkdir link gz xz zst tar both && ln -s ../clean/a.smt2 link/a.smt2 && ln -s . link/loop && ln -s clean linked &&
         gzip <wide/a.smt2 >gz/a.smt2.gz && xz <clean/a.smt2 >xz/a.SMT2.XZ && zstd -q --long=31 <clean/a.smt2 >zst/a.smt2.zst &&
         tar -c clean | zstd -q >tar/QF_S.tar.zst && tar -czf both/all.tgz xz",
    );
    assert_eq!(packed.code, 0, "{packed:?}");

    let results = |path: &str| {
        let generated = lab.run(&format!(
            "generate '{path}' --strategy storm,diver --count 5 --rng-seed 1 --out cases"
        ));
        assert_eq!(generated.code, 0, "{generated:?}");
        [
            lab.run(&format!("parse --print '{path}'")).stdout,
            lab.shell("cat cases/*").stdout,
        ]
    };
    let clean = results("clean");
    let folders = [
        "mark",
        "crlf",
        "wide",
        "big-end",
        "latin",
        "with space",
        "link",
        "linked",
        "gz",
        "xz",
        "zst",
        "tar",
        "both",
    ];
    for path in folders
        .into_iter()
        .chain(["tar/QF_S.tar.zst", "gz/a.smt2.gz"])
    {
        assert_eq!(results(path), clean, "{path}");
    }
    lab.write("a.model", "((define-fun |a\nb| () String \"x\"))");
    for file in ["tar/QF_S.tar.zst", "xz/a.SMT2.XZ"] {
        assert_eq!(
            lab.run(&format!("eval {file} --model a.model --json"))
                .json()["value"],
            "true"
        );
        assert_eq!(
            lab.run(&format!("check {file} --solver z3 --json")).json()["answers"]["z3"][0],
            "sat"
        );
    }
    let piped = lab.shell(&format!(
        "cat clean/a.smt2 | {} fuzz /dev/stdin --solver z3 --tests 30 --json",
        env!("CARGO_BIN_EXE_smtquake")
    ));
    assert_eq!(piped.json()["tests"], 30);
}

#[test]
fn what_is_past_a_limit_or_cut_off_is_refused_by_name() {
    let lab = Lab::new();
    lab.write("deep.smt2", "(".repeat(5_000_001));
    lab.write(
        "long.smt2",
        format!("(assert (> {} 0))", "9".repeat(1_000_001)),
    );
    lab.write("wide.smt2", "(declare-const a (_ BitVec 99999999999))");
    lab.write("seeds/good.smt2", "(declare-const a Int)(assert (> a 2))");
    let made = lab.shell(
        "head -c 130M /dev/zero | tr '\\0' ' ' | zstd -q >bomb.smt2.zst && truncate -s 5G huge.smt2 &&
         seq 9999 | gzip | head -c 999 >cut.smt2.gz && tar -c long.smt2 | zstd -q | head -c 60 >seeds/cut.tar.zst",
    );
    assert_eq!(made.code, 0, "{made:?}");
    for (file, words) in [
        (
            "deep.smt2",
            "deep.smt2:1:5000001: lists are nested more than",
        ),
        ("long.smt2", "long.smt2:1:"),
        ("wide.smt2", "wide.smt2:1:"),
        ("bomb.smt2.zst", "bomb.smt2.zst: it is larger than 128 MiB"),
        ("huge.smt2", "huge.smt2: it is larger than 128 MiB"),
        ("cut.smt2.gz", "cannot read cut.smt2.gz"),
        ("/dev/zero", "this is not text"),
    ] {
        lab.run(&format!("parse {file}")).assert_error(words);
    }
    let output = lab.run("fuzz seeds --solver z3 --tests 5 --verbose --json");
    assert_eq!(
        [
            &output.json()["seeds_used"],
            &output.json()["seeds_skipped"]
        ],
        [1, 1]
    );
    assert!(
        output.stderr.contains("cannot read seeds/cut.tar.zst"),
        "{output:?}"
    );
}

#[test]
fn a_seed_s_commands_that_write_files_never_reach_a_solver() {
    let lab = Lab::new();
    lab.write(
        "seed.smt2",
        r#"; COMMAND-LINE: --out=stolen --err=stolen sat.drat.file=stolen
        (set-option :diagnostic-output-channel "stolen")(set-option :regular-output-channel "stolen")
        (set-option :sat.drat.file stolen)(set-option :solver.smtlib2_log stolen)(set-option :trace true)
        (set-option :trace_file_name stolen)(set-option :dot_proof_file stolen)(set-option :out stolen)
        (declare-const a Int)(assert (> a 2))(check-sat)(get-proof-graph)(echo "stolen")"#,
    );
    lab.stand_in(
        "z3-log",
        r#"echo "$@" >>log; for last; do :; done; [ -f "$last" ] && cat "$last" >>log; exec z3 "$@""#,
    );
    for strategy in ["identity", "storm,diver,opfuzz"] {
        let summary = lab
            .run(&format!(
                "fuzz seed.smt2 --solver ./z3-log --solver cvc5 --strategy {strategy} --tests 8 --json"
            ))
            .json();
        assert!(summary["tests"].as_u64() > Some(0));
    }
    assert!(!lab.read("log").contains("stolen") && !lab.read("log").contains("trace"));
    assert_eq!(
        lab.shell("ls").stdout,
        "log\nseed.smt2\nsmtquake-out\nz3-log\n"
    );
}
