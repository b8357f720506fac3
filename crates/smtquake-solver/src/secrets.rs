//! Keeps the secrets in a solver's command out of all that is stored, printed or reported.
//!
//! A secret gives way to a shell variable, so `env KEY=abc z3` becomes `env KEY="$KEY" z3`.

/// The variables that steer a program and hold no secret, by the start or the end of their name.
const PLAIN_STARTS: [&str; 5] = ["LD_", "MALLOC_", "GLIBC_", "LC_", "OMP_"];
const PLAIN_ENDS: [&str; 3] = ["SAN_OPTIONS", "PATH", "LANG"];
/// A flag's value is a secret if the flag's name has one of these words.
const SECRET_WORDS: [&str; 10] = [
    "key",
    "apikey",
    "token",
    "secret",
    "password",
    "passwd",
    "pass",
    "auth",
    "credentials",
    "license",
];
/// A shorter value would match too much of a solver's output.
const SHORTEST_IN_TEXT: usize = 6;

/// Each secret's variable and value.
#[derive(Clone, Debug, Default)]
pub struct Secrets(Vec<(String, String)>);

impl Secrets {
    pub fn of(command: &[String]) -> Secrets {
        let (mut found, mut assigns) = (Vec::new(), false);
        for (at, word) in command.iter().enumerate() {
            // After `env` any name is a variable's. Elsewhere, one in lower case is a parameter of z3.
            match assignment(word).filter(|(name, _)| assigns || is_upper_case(name)) {
                Some((name, value)) => found.extend(of_variable(name, value)),
                None => {
                    let next = command.get(at + 1).filter(|next| !next.starts_with('-'));
                    found.extend(of_word(word, next.map(String::as_str)));
                    let is_option_of_env =
                        word.starts_with('-') || (at > 0 && command[at - 1] == "-u");
                    assigns =
                        word.rsplit('/').next() == Some("env") || (assigns && is_option_of_env);
                }
            }
            // One word may be a whole command, as after `sh -c`.
            if let Some(inner) = shlex::split(word).filter(|inner| inner.len() > 1) {
                found.extend(Secrets::of(&inner).0);
            }
        }
        found.retain(|(_, value)| !value.is_empty() && variable_in(value).is_none());
        found.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Secrets(found)
    }

    /// For what a solver printed.
    pub fn hide(&self, text: &str) -> String {
        let secrets = self.0.iter();
        let long = secrets.filter(|(_, value)| value.len() >= SHORTEST_IN_TEXT);
        long.fold(text.to_owned(), |text, (name, value)| {
            text.replace(value, &format!("${name}"))
        })
    }

    fn hide_in_word(&self, word: &str) -> String {
        let secrets = self.0.iter();
        let own = secrets.filter(|(name, value)| word.starts_with(&format!("{name}={value}")));
        own.chain(&self.0)
            .fold(word.to_owned(), |word, (name, value)| match value.len() {
                _ if word == *value => format!("${name}"),
                SHORTEST_IN_TEXT.. if word.contains(char::is_whitespace) => {
                    word.replace(value, &format!("${name}"))
                }
                _ => word.replace(&format!("={value}"), &format!("=${name}")),
            })
    }
}

pub fn without_secrets(command: &[String]) -> Vec<String> {
    let secrets = Secrets::of(command);
    command
        .iter()
        .map(|word| secrets.hide_in_word(word))
        .collect()
}

/// Words as a shell takes them, with each hidden secret read from the environment.
pub fn shell_words(words: &[String]) -> String {
    // Only a zero byte cannot be quoted, and no argument of a process holds one.
    let quote = |word: &str| shlex::try_quote(word).unwrap_or_default().into_owned();
    let write = |(position, word): (usize, &String)| {
        let (flag, value) = word.split_at(word.find('=').map_or(0, |at| at + 1));
        let is_plain = flag
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || "_-=.".contains(it));
        if is_plain && variable_in(value).is_some() {
            format!("{flag}\"{value}\"")
        } else if is_plain && position > 0 && !flag.is_empty() && !value.is_empty() {
            // Only in the first word does `=` mean something to a shell.
            format!("{flag}{}", quote(value))
        } else {
            quote(word)
        }
    };
    words
        .iter()
        .enumerate()
        .map(write)
        .collect::<Vec<_>>()
        .join(" ")
}

/// The name in `$NAME`.
pub fn variable_in(value: &str) -> Option<&str> {
    value.strip_prefix('$').filter(|name| is_name(name))
}

/// The two sides of `NAME=VALUE`.
pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_name(name))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
}

fn is_upper_case(name: &str) -> bool {
    !name.contains(|it: char| it.is_ascii_lowercase())
}

fn names_a_secret(name: &str) -> bool {
    name.split(['-', '_', '.'])
        .any(|word| SECRET_WORDS.iter().any(|it| word.eq_ignore_ascii_case(it)))
}

/// Nothing says which variables are secret, so all are but those that plainly are not.
fn of_variable(name: &str, value: &str) -> Option<(String, String)> {
    let is_plain = PLAIN_STARTS.iter().any(|start| name.starts_with(start))
        || PLAIN_ENDS.iter().any(|end| name.ends_with(end))
        || value.parse::<u8>().is_ok()
        || ["true", "false"].contains(&value);
    (!is_plain || names_a_secret(name)).then(|| (name.to_owned(), value.to_owned()))
}

/// The value of a flag such as `--api-key`, or an address with a password.
fn of_word(word: &str, next: Option<&str>) -> Option<(String, String)> {
    let is_flag = word.starts_with('-');
    let setting = word.split_once('=').filter(|(name, _)| !name.contains('/'));
    let (name, value) = setting.unzip();
    let name = name.unwrap_or(word).trim_start_matches('-');
    if (is_flag || value.is_some()) && names_a_secret(name) {
        let variable = name
            .to_ascii_uppercase()
            .replace(|it: char| !it.is_ascii_alphanumeric(), "_");
        return Some((variable, value.or(next)?.to_owned()));
    }
    let address = value.unwrap_or(word);
    let authority = address.split_once("://")?.1.split('/').next()?;
    authority
        .contains('@')
        .then(|| ("URL".to_owned(), address.to_owned()))
}

#[test]
fn secrets_become_variables_and_all_else_stays() {
    for (command, shown) in [
        (
            "/bin/env KEY=abc z3 proof=true",
            r#"/bin/env KEY="$KEY" z3 proof=true"#,
        ),
        (
            "env -i 'db=a b' LEVEL=2 z3 a=b",
            r#"env -i db="$db" LEVEL=2 z3 a=b"#,
        ),
        ("env ASAN_OPTIONS=x=1 z3", "env ASAN_OPTIONS='x=1' z3"),
        (
            "run --api-key abc --token=def --seed 7",
            r#"run --api-key "$API_KEY" --token="$TOKEN" --seed 7"#,
        ),
        ("run https://me:word@example.org/z3", r#"run "$URL""#),
        (
            "sh -c 'exec env PIN=1234567 z3'",
            "sh -c 'exec env PIN=$PIN z3'",
        ),
    ] {
        let hidden = without_secrets(&shlex::split(command).unwrap());
        assert_eq!(shell_words(&hidden), shown);
        assert_eq!(without_secrets(&hidden), hidden);
    }
    let secrets = Secrets::of(&["env".into(), "KEY=abcdef".into(), "z3".into()]);
    assert_eq!(secrets.hide("bad key abcdef"), "bad key $KEY");
}
