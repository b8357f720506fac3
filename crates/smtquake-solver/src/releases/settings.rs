//! The user's package index settings, read from pip's files and variables. pip itself is not needed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

const DEFAULT_INDEX: &str = "https://pypi.org/simple";

/// Not `Debug`, because values can hold passwords.
pub struct Settings {
    values: HashMap<String, String>,
}

impl Settings {
    pub fn load() -> Settings {
        let files: Vec<_> =
            configuration_files().iter().filter_map(|path| fs::read_to_string(path).ok()).collect();
        let mut values = HashMap::new();
        for section in ["global", "install"] {
            values.extend(files.iter().flat_map(|text| read_section(text, section)));
        }
        values.extend(env::vars_os().filter_map(|(name, value)| {
            let value = value.into_string().ok().filter(|value| !value.is_empty())?;
            Some((key(name.to_str()?.strip_prefix("PIP_")?), value))
        }));
        Settings { values }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.get(name).unwrap_or_default().split_whitespace()
    }

    pub fn indexes(&self) -> Vec<&str> {
        let is_yes =
            |value: &str| ["1", "true", "yes", "on", "y", "t"].contains(&&*value.to_ascii_lowercase());
        if self.get("no-index").is_some_and(is_yes) {
            return Vec::new();
        }
        [self.get("index-url").unwrap_or(DEFAULT_INDEX)]
            .into_iter()
            .chain(self.list("extra-index-url"))
            .collect()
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
    let mut files: Vec<_> = env::split_paths(&shared).map(|folder| folder.join("pip/pip.conf")).collect();
    files.push("/etc/pip.conf".into());
    if let Some(home) = env::home_dir().filter(|_| !chosen.as_deref().is_some_and(Path::exists)) {
        let own = variable("XDG_CONFIG_HOME").map_or(home.join(".config"), PathBuf::from);
        files.extend([home.join(".pip/pip.conf"), own.join("pip/pip.conf")]);
    }
    files.extend(variable("VIRTUAL_ENV").map(|folder| Path::new(&folder).join("pip.conf")));
    files.extend(chosen);
    files
}

/// One section of an INI file, in which a further-indented line continues the value above.
fn read_section(text: &str, section: &str) -> Vec<(String, String)> {
    let mut entries: Vec<(String, String)> = Vec::new();
    let mut inside = false;
    let mut entry_indent = usize::MAX;
    for line in text.lines() {
        let (content, indent) = (line.trim(), line.len() - line.trim_start().len());
        if let Some(name) = content.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (inside, entry_indent) = (name == section, usize::MAX);
        } else if !inside || content.is_empty() || content.starts_with(['#', ';']) {
            continue;
        } else if let Some((_, value)) = entries.last_mut().filter(|_| indent > entry_indent) {
            value.extend([" ", content]);
        } else if let Some((name, value)) = content.split_once(['=', ':']) {
            entries.push((key(name), value.to_owned()));
            entry_indent = indent;
        }
    }
    entries
}

fn key(name: &str) -> String {
    name.trim().to_ascii_lowercase().replace('_', "-")
}
