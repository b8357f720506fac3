use crate::support::Lab;

#[test]
fn flags_override_the_file_and_its_paths_start_from_its_folder() {
    let lab = Lab::new();
    lab.write(
        "lab/seeds/a.smt2",
        "(declare-const a Int)(assert (or (< a 2) (> a 7)))",
    );
    lab.stand_in("lab/mine", r#"exec z3 "$@""#);
    let settings = "version = 1\r\nseeds = ['seeds']\r\nsolver = ['m=./mine']\r\nstrategies = ['storm']\r\ntests = 7\r\nrng_seed = 5\r\njson = true\r\nout = 'kept'";
    lab.write("lab/smtquake.toml", format!("\u{feff}{settings}"));
    let summary = lab.run("fuzz --config lab/smtquake.toml").json();
    assert_eq!(
        [
            &summary["strategies"]["storm"],
            &summary["rng_seed"],
            &summary["seeds_used"]
        ],
        [7, 5, 1]
    );
    assert!(lab.path("lab/kept/campaign.json").exists());

    let mut inside = lab.command("fuzz --strategy opfuzz --tests 3");
    let summary: serde_json::Value =
        serde_json::from_slice(&inside.current_dir(lab.path("lab")).output().unwrap().stdout)
            .unwrap();
    assert_eq!(
        [
            &summary["strategies"]["opfuzz"],
            &summary["totals"]["tests"]
        ],
        [3, 10]
    );
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    let lab = Lab::new();
    for (text, message) in [
        (
            "jobs = 1\ntiem = '1m'",
            "smtquake.toml:2: `tiem` is no setting",
        ),
        ("\n\ntime = 'soon'", "smtquake.toml:3: invalid value 'soon'"),
        (
            "no-reduce = 'yes'",
            "smtquake.toml:1: `no-reduce` takes true or false",
        ),
        ("jobs = 1\ntime = 1m", "smtquake.toml:2:"),
        (
            "later = 1\nversion = 2",
            "smtquake.toml:2: this smtquake reads only version 1",
        ),
    ] {
        lab.write("smtquake.toml", text);
        lab.run("fuzz --solver z3 --tests 1").assert_error(message);
    }
    lab.write("a.smt2", "(declare-const p Bool)(assert p)");
    let line = "fuzz a.smt2 --solver z3 --strategy identity --no-config";
    assert_eq!(lab.run(line).code, 0);
}

#[test]
fn completions_know_the_commands_and_every_command_s_help_has_an_example() {
    let lab = Lab::new();
    lab.write("completions", lab.run("completions bash").stdout);
    let asked = "bash -c '. ./completions; COMP_WORDS=(smtquake fuzz --sha); COMP_CWORD=2; _smtquake smtquake --sha fuzz; echo $COMPREPLY'";
    assert_eq!(lab.shell(asked).stdout, "--shard\n");
    let help = lab.run("--help").stdout;
    let after_heading = help.split("Commands:\n").nth(1).unwrap().lines();
    let listed = after_heading.take_while(|line| !line.is_empty());
    let listed_commands = listed.filter(|line| !line.starts_with("   "));
    for command in listed_commands.filter_map(|line| line.split_whitespace().next()) {
        assert!(
            command == "help"
                || lab
                    .run(&format!("{command} --help"))
                    .stdout
                    .contains("Example"),
            "{command}"
        );
    }
}

#[test]
fn no_color_holds_on_a_terminal() {
    let lab = Lab::new();
    let on_terminal = |variables: &str| {
        let program = env!("CARGO_BIN_EXE_smtquake");
        let spawn = format!("import pty; pty.spawn(['{program}', '--help'])");
        lab.shell(&format!(
            "env -u NO_COLOR -u CLICOLOR_FORCE TERM=xterm {variables} python3 -c \"{spawn}\" </dev/null"
        ))
        .stdout
    };
    assert!(on_terminal("").contains('\x1b'));
    assert!(!on_terminal("NO_COLOR=1").contains('\x1b'));
}
