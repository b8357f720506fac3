//! Lists a project's wheels from package indexes (PEP 503 pages) and `find-links` places.

use std::collections::HashMap;
use std::fs;

use super::location::{Location, decode};
use super::{Client, Settings, Version};
use crate::Error;

pub struct Wheel {
    pub file_name: String,
    pub version: Version,
    pub post_release: Option<u32>,
    pub location: Location,
    pub sha256: Option<String>,
    pub yanked: bool,
}

/// A source that cannot be read is an error only if no other has the project.
pub fn wheels(client: &Client, settings: &Settings, project: &str) -> Result<Vec<Wheel>, Error> {
    let indexes =
        settings.indexes().into_iter().map(|index| format!("{}/{project}/", index.trim_end_matches('/')));
    let mut wheels = Vec::new();
    let mut failure = None;
    for source in indexes.chain(settings.list("find-links").map(str::to_owned)) {
        match list(client, Location::parse(&source), project) {
            Ok(listed) => wheels.extend(listed),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    // A copy in a folder comes with no hash, but an index may know the file's.
    let hashes: HashMap<_, _> =
        wheels.iter().filter_map(|wheel| Some((wheel.file_name.clone(), wheel.sha256.clone()?))).collect();
    for wheel in wheels.iter_mut().filter(|wheel| wheel.sha256.is_none()) {
        wheel.sha256 = hashes.get(&wheel.file_name).cloned();
    }
    failure.filter(|_| wheels.is_empty()).map_or(Ok(wheels), Err)
}

fn list(client: &Client, mut source: Location, project: &str) -> Result<Vec<Wheel>, Error> {
    if let Location::Local(path) = &source {
        let files = if path.join("index.html").is_file() {
            source = Location::Local(path.join("index.html"));
            None
        } else if path.is_dir() {
            Some(fs::read_dir(path).map_err(Error::at(path))?.flatten().map(|entry| entry.path()).collect())
        } else if path.is_file() && path.extension().is_none_or(|extension| extension == "whl") {
            Some(vec![path.clone()])
        } else {
            // pip passes over a place that does not exist.
            (!path.exists()).then(Vec::new)
        };
        if let Some(files) = files {
            let read = |file: &std::path::PathBuf| {
                wheel(file.file_name()?.to_str()?, Location::Local(file.clone()), project)
            };
            return Ok(files.iter().filter_map(read).collect());
        }
    }
    let (page, base) = client.page(&source)?;
    Ok(page.split('<').filter_map(|tag| read_anchor(tag, &base, project)).collect())
}

fn read_anchor(tag: &str, base: &Location, project: &str) -> Option<Wheel> {
    let attributes = tag.strip_prefix(['a', 'A']).filter(|rest| rest.starts_with(char::is_whitespace))?;
    let value = attributes.split_once("href=")?.1;
    let link = match value.chars().next()? {
        quote @ ('"' | '\'') => value[1..].split(quote).next()?,
        _ => value.split([' ', '>']).next()?,
    };
    let link = html_escape::decode_html_entities(link);
    let (target, fragment) = link.split_once('#').unwrap_or((&link, ""));
    let file_name = decode(target.split('?').next()?.rsplit('/').next()?);
    Some(Wheel {
        sha256: fragment.strip_prefix("sha256=").map(str::to_ascii_lowercase),
        yanked: attributes.contains("data-yanked"),
        ..wheel(&file_name, base.follow(target)?, project)?
    })
}

fn wheel(file_name: &str, location: Location, project: &str) -> Option<Wheel> {
    let mut parts = file_name.strip_suffix(".whl")?.split('-');
    parts.next().filter(|name| name.replace('_', "-").eq_ignore_ascii_case(project))?;
    let version = parts.next()?;
    let (version, post) = version.split_once(".post").unwrap_or((version, ""));
    let (file_name, version) = (file_name.to_owned(), Version::parse(version)?);
    Some(Wheel { file_name, version, post_release: post.parse().ok(), location, sha256: None, yanked: false })
}
