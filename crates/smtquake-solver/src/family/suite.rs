//! The conventions of a family's regression suite.

pub struct Suite {
    /// Where a test's files go, as Markdown.
    pub place: &'static str,
    /// The flags that make the solver check its model or its core, where a test has to ask for that.
    pub model_check_flag: Option<&'static str>,
    pub core_check_flag: Option<&'static str>,
    /// Whether a test can leave all replies but the answers out of the comparison.
    pub can_keep_only_answers: bool,
    /// Whether a test can demand that some replies do not come together.
    pub can_forbid_replies: bool,
    /// Whether a `:status` before each check says what is expected.
    pub reads_statuses: bool,
    /// Whether a script without `set-logic` fails.
    pub needs_logic: bool,
    /// What stands between an unsat core's brackets and its members.
    pub core_padding: &'static str,
    /// `None` if the suite has no way to say it.
    pub files: fn(&SuiteTest) -> Option<SuiteFiles>,
}

pub struct SuiteTest<'t> {
    pub script: &'t str,
    pub flags: &'t [String],
    pub expected: &'t str,
    /// Whether the script has queries whose replies cannot be foretold.
    pub ignores_replies: bool,
    /// Whether all that is expected is answers to checks.
    pub has_only_answers: bool,
    /// Replies that no correct solver gives together, each on one line.
    pub forbidden_replies: &'t [String],
}

pub struct SuiteFiles {
    /// Each file's extension and text. The script comes first.
    pub files: Vec<(&'static str, String)>,
    /// Whether the script itself does what the test's flags did.
    pub sets_flags: bool,
}

impl Suite {
    pub(super) const PLAIN: Suite = Suite {
        place: "any suite that compares a script's output with a file",
        model_check_flag: None,
        core_check_flag: None,
        can_keep_only_answers: false,
        can_forbid_replies: false,
        reads_statuses: false,
        needs_logic: false,
        core_padding: "",
        files: plain_files,
    };
}

fn plain_files(test: &SuiteTest) -> Option<SuiteFiles> {
    let script = command_line_comment(test.flags)? + test.script;
    Some(SuiteFiles {
        files: vec![("smt2", script), ("expected", test.expected.into())],
        sets_flags: false,
    })
}

pub(super) fn command_line_comment(flags: &[String]) -> Option<String> {
    // Quoting a word with `=` is needless here, and the suites do not.
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "-_=.,".contains(it);
    let line = match flags.concat().chars().all(is_plain) {
        _ if flags.is_empty() => return Some(String::new()),
        true => flags.join(" "),
        false => shlex::try_join(flags.iter().map(String::as_str)).ok()?,
    };
    Some(format!("; COMMAND-LINE: {line}\n"))
}

pub fn set_option(name: &str, value: &str) -> String {
    format!("(set-option :{name} {value})\n")
}
