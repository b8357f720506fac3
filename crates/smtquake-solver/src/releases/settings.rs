//! The user's package index settings, read from pip's files and variables. pip itself is not needed.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::{env, fs};

use configparser::ini::Ini;

use crate::Error;

const DEFAULT_INDEX: &str = "https://pypi.org/simple";

/// Not `Debug`, because values can hold passwords.
pub struct Settings {
    values: HashMap<String, String>,
}

impl Settings {
    pub fn load() -> Result<Settings, Error> {
        let mut files = Vec::new();
        for path in configuration_files() {
            // As with pip, a file that cannot be opened does not count.
            let Ok(bytes) = fs::read(&path) else { continue };
            let file = read_ini(&String::from_utf8_lossy(&bytes));
            files.push(
                file.map_err(|cause| Error::IndexSetting(format!("{}: {cause}", path.display())))?,
            );
        }
        let mut values = HashMap::new();
        for section in ["global", "install"] {
            values.extend(files.iter().flat_map(|file| entries(file, section)));
        }
        values.extend(env::vars_os().filter_map(|(name, value)| {
            let value = value.into_string().ok().filter(|value| !value.is_empty())?;
            Some((key(name.to_str()?.strip_prefix("PIP_")?), value))
        }));
        Ok(Settings { values })
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values
            .get(name)
            .map(|value| value.trim())
            .filter(|value| !value.is_empty())
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split_whitespace()
    }

    pub fn indexes(&self) -> Vec<&str> {
        let is_yes = |value: &str| {
            ["1", "true", "yes", "on", "y", "t"].contains(&&*value.to_ascii_lowercase())
        };
        if self.get("no-index").is_some_and(is_yes) {
            return Vec::new();
        }
        let main_index = [self.get("index-url").unwrap_or(DEFAULT_INDEX)].into_iter();
        main_index.chain(self.list("extra-index-url")).collect()
    }
}

/// In pip's order: a later file overrides an earlier one.
fn configuration_files() -> Vec<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let chosen = variable("PIP_CONFIG_FILE").map(PathBuf::from);
    if chosen.as_deref() == Some(Path::new("/dev/null")) {
        return Vec::new();
    }
    let shared = variable("XDG_CONFIG_DIRS").unwrap_or("/etc/xdg".into());
    let mut files: Vec<_> = env::split_paths(&shared)
        .map(|folder| folder.join("pip/pip.conf"))
        .collect();
    files.push("/etc/pip.conf".into());
    if let Some(home) = env::home_dir().filter(|_| !chosen.as_deref().is_some_and(Path::exists)) {
        let own = variable("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        files.extend([home.join(".pip/pip.conf"), own.join("pip/pip.conf")]);
    }
    files.extend(variable("VIRTUAL_ENV").map(|folder| Path::new(&folder).join("pip.conf")));
    files.extend(chosen);
    files
}

/// In Python's dialect: an indented line continues a value, and a `#` or `;` inside one starts no comment.
fn read_ini(text: &str) -> Result<Ini, String> {
    let mut file = Ini::new();
    file.set_multiline(true);
    file.set_inline_comment_symbols(Some(&[]));
    file.read(text.to_owned())?;
    Ok(file)
}

/// A section inherits from `[DEFAULT]`.
fn entries(file: &Ini, section: &str) -> Vec<(String, String)> {
    let sections = file.get_map_ref();
    let Some(own) = sections.get(section) else {
        return Vec::new();
    };
    let both = sections.get("default").into_iter().chain([own]);
    let in_order = both.flat_map(BTreeMap::from_iter);
    in_order
        .filter_map(|(name, value)| Some((key(name), value.clone()?)))
        .collect()
}

/// One name for all that pip takes for an option, such as `index_url` and `--index-url`.
fn key(name: &str) -> String {
    let tidied = name.to_ascii_lowercase().replace('_', "-");
    match tidied.trim_start_matches("--") {
        "default-timeout" => "timeout".into(),
        name => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_pip_reads() {
        let text = "[DEFAULT]\nretries = 1\n[global]\n--index-url = http://a/#b;c\n; a comment\n\
                    Find_Links:\n  one\n\n  two\n--default-timeout=3\n[freeze]\ncert = other";
        let settings = Settings {
            values: entries(&read_ini(text).unwrap(), "global")
                .into_iter()
                .collect(),
        };
        assert_eq!(settings.indexes(), ["http://a/#b;c"]);
        assert_eq!(
            settings.list("find-links").collect::<Vec<_>>(),
            ["one", "two"]
        );
        assert_eq!(
            ["timeout", "retries", "cert"].map(|name| settings.get(name)),
            [Some("3"), Some("1"), None]
        );
        assert!(read_ini("\n[global").is_err_and(|cause| cause.starts_with("line 2")));
    }
}
