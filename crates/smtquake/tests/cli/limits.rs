//! Large and damaged inputs.

use crate::support::{Lab, Output};

const SCRIPT: &str = "(declare-const a Int)(assert (> a 2))(check-sat)";

/// Runs the program with 4 GB of address space.
fn capped(lab: &Lab, words: &str) -> Output {
    lab.shell(&format!(
        "ulimit -v 4000000; exec {} {words}",
        env!("CARGO_BIN_EXE_smtquake")
    ))
}

#[track_caller]
fn prepare(lab: &Lab, line: &str) {
    let output = lab.shell(line);
    assert_eq!(output.code, 0, "{output:?}");
}

/// Each file that `parse` lists, with the reason if it is not well-sorted.
fn parsed(lab: &Lab, path: &str) -> Vec<String> {
    let lines = lab.run(&format!("parse {path} --json")).json_lines();
    lines
        .iter()
        .map(|line| {
            let text = line["reason"].as_str().or(line["file"].as_str()).unwrap();
            text.to_owned()
        })
        .collect()
}

#[test]
fn a_seed_with_a_long_chain_of_stores_does_not_end_a_campaign() {
    let lab = Lab::new();
    let entries: String = (0..9000).map(|n| format!(" {n} {n})")).collect();
    let chain = format!("{}a{entries}", "(store ".repeat(9000));
    lab.write(
        "a.smt2",
        format!("(declare-const a (Array Int Int))(assert (= (select {chain} 5) 5))(check-sat)"),
    );
    lab.write(
        "a.model",
        "((define-fun a () (Array Int Int) ((as const (Array Int Int)) 1)))",
    );
    assert_eq!(
        capped(&lab, "eval a.smt2 --model a.model --json").json()["value"],
        "true"
    );
    let output = capped(
        &lab,
        "fuzz a.smt2 --solver z3 --strategy diver,opfuzz --tests 2 --jobs 1 --json",
    );
    assert_eq!(output.json()["tests"], 2, "{output:?}");
}

#[test]
fn what_would_not_fit_in_memory_is_refused_with_the_limit() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    lab.write(
        "atoms.smt2",
        format!("(assert (< {}))", "1 ".repeat(8_000_000)),
    );
    lab.write(
        "seed.smt2",
        format!("(assert (< {}))", "1 ".repeat(2_000_000)),
    );
    prepare(&lab, "truncate -s 33M large.model");
    for (words, limit) in [
        ("parse atoms.smt2", "more than 8000000 atoms and lists"),
        (
            "check atoms.smt2 --solver z3",
            "more than 8000000 atoms and lists",
        ),
        (
            "reduce atoms.smt2 out.smt2 true",
            "more than 2000000 atoms and lists",
        ),
        (
            "generate seed.smt2 --out cases",
            "more than 2000000 atoms and lists",
        ),
        (
            "eval a.smt2 --model large.model",
            "large.model: it is larger than 32 MiB",
        ),
        (
            "check a.smt2 --solver z3 --witness large.model",
            "large.model: it is larger than 32 MiB",
        ),
    ] {
        capped(&lab, words).assert_error(limit);
    }
}

#[test]
fn a_damaged_member_is_one_bad_file() {
    let lab = Lab::new();
    ["a", "b", "c"]
        .iter()
        .for_each(|name| lab.write(&format!("{name}.smt2"), SCRIPT));
    prepare(
        &lab,
        "gzip <b.smt2 | head -c 30 >b.smt2.gz && tar -czf member.tgz a.smt2 b.smt2.gz c.smt2 &&
         tar -cf header.tar a.smt2 b.smt2 c.smt2 && printf X | dd of=header.tar bs=1 seek=1024 conv=notrunc",
    );
    let files = parsed(&lab, "member.tgz");
    assert_eq!(
        [&files[0], &files[2]],
        ["member.tgz/a.smt2", "member.tgz/c.smt2"]
    );
    assert!(
        files.len() == 3 && files[1].starts_with("cannot read member.tgz/b.smt2.gz: "),
        "{files:?}"
    );
    let files = parsed(&lab, "header.tar");
    assert_eq!(files[..2], ["header.tar/a.smt2", "header.tar/c.smt2"]);
    assert!(
        files.len() == 3 && files[2].contains("header is damaged"),
        "{files:?}"
    );
}

#[test]
fn an_archive_that_is_cut_off_keeps_the_members_before_the_cut() {
    let lab = Lab::new();
    lab.write("a.smt2", SCRIPT);
    lab.write(
        "b.smt2",
        (0..9000)
            .map(|n| format!("(assert (> {n:05} 0))\n"))
            .collect::<String>(),
    );
    // Between two members, within a header, after a whole command of a member, and in the packed stream.
    for cut in [
        "head -c 1024",
        "head -c 1100",
        "head -c 1557",
        "gzip | head -c 9000",
    ] {
        prepare(&lab, &format!("tar -c a.smt2 b.smt2 | {cut} >cut.tar"));
        let files = parsed(&lab, "cut.tar");
        assert_eq!(files[0], "cut.tar/a.smt2");
        assert!(
            files.len() == 2 && files[1].starts_with("cannot read cut.tar: it is cut off"),
            "{cut}: {files:?}"
        );
    }
    lab.run("check cut.tar --solver z3")
        .assert_error("it is cut off");
}

#[test]
fn packed_members_count_towards_what_an_archive_unpacks_to() {
    let lab = Lab::new();
    prepare(
        &lab,
        "{ printf ';'; head -c 100M /dev/zero | tr '\\0' x; } | zstd -q >1.smt2.zst &&
         for n in 2 3 4; do cp 1.smt2.zst $n.smt2.zst; done && tar -cf all.tar ?.smt2.zst",
    );
    let files = parsed(&lab, "all.tar");
    assert_eq!(files[..2], ["all.tar/1.smt2.zst", "all.tar/2.smt2.zst"]);
    assert!(
        files.len() == 3 && files[2].contains("all.tar: it unpacks to more than 256 MiB"),
        "{files:?}"
    );
}
