//! Finds the options among a command line's words, and the command lines in a seed's comments.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// `--name`, `--no-name` or `--name=value`.
    Flag,
    /// z3's `name=value`.
    Parameter,
}

#[derive(Debug)]
pub struct Setting {
    pub syntax: Syntax,
    pub name: String,
    /// Empty for a bare flag.
    pub value: String,
}

impl fmt::Display for Setting {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let dashes = if self.syntax == Syntax::Flag {
            "--"
        } else {
            ""
        };
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(formatter, "{dashes}{}{equals}{}", self.name, self.value)
    }
}

/// Reads both syntaxes. Short flags mean different things to each family, so only `-i` and `-L` are read.
pub fn settings(words: &[String]) -> Vec<Setting> {
    let mut settings = Vec::new();
    let mut add = |syntax, name: &str, value: &str| {
        settings.push(Setting {
            syntax,
            name: name.to_owned(),
            value: value.to_owned(),
        });
    };
    let mut words = words.iter().peekable();
    while let Some(word) = words.next() {
        if let Some(flag) = word.strip_prefix("--") {
            let (name, value) = flag.split_once('=').unwrap_or_else(|| {
                (
                    flag,
                    words
                        .next_if(|next| !next.starts_with('-') && !next.contains('='))
                        .map_or("", |next| next),
                )
            });
            add(Syntax::Flag, name, value);
        } else if let Some(language) = word.strip_prefix("-L") {
            add(
                Syntax::Flag,
                "lang",
                words
                    .next_if(|_| language.is_empty())
                    .map_or(language, |next| next),
            );
        } else if let Some(letters) = word.strip_prefix('-') {
            if letters.contains('i') && letters.chars().all(|letter| "imq".contains(letter)) {
                add(Syntax::Flag, "incremental", "");
            }
        } else if let Some((name, value)) = word.split_once('=') {
            add(Syntax::Parameter, name, value);
        }
    }
    settings
}

/// The arguments of a command, less what is plainly a wrapper's, as in `env KEY=x z3`. Long flags stay, since a
/// wrapper may hand them on.
pub fn without_wrapper(command: &[String], program: &str) -> Vec<String> {
    let names_program = |word: &String| {
        let name = word.rsplit('/').next().unwrap_or_default();
        !word.contains('=') && name.starts_with(program)
    };
    let (wrapper, own) = command.split_at(command.iter().position(names_program).unwrap_or(0));
    let follows_flag =
        |at: usize| at > 0 && wrapper[at - 1].starts_with("--") && !wrapper[at].contains('=');
    let kept = (0..wrapper.len()).filter(|&at| wrapper[at].starts_with("--") || follows_flag(at));
    let words = kept.map(|at| &wrapper[at]).chain(own.iter().skip(1));
    words.cloned().collect()
}

/// The options of each `; COMMAND-LINE:` comment.
pub fn seed_command_lines(seed_text: &str) -> impl Iterator<Item = Vec<Setting>> {
    seed_text
        .trim_start_matches('\u{feff}')
        .lines()
        .filter_map(|line| {
            let after_mark = line.trim_start().strip_prefix(';')?;
            let comment = after_mark.trim_start_matches([';', ' ', '\t']);
            Some(settings(
                &shlex::split(comment.strip_prefix("COMMAND-LINE:")?).unwrap_or_default(),
            ))
        })
}
