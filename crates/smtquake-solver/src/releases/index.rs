//! Lists a project's wheels and source archives from package indexes (PEP 503 pages) and `find-links` places.

use std::collections::{HashMap, HashSet};
use std::fs;

use super::location::{Location, decode};
use super::page::{Link, Page};
use super::{Client, Settings, Version};
use crate::Error;

/// A wheel, or an archive of the source.
#[derive(Clone)]
pub struct Distribution {
    pub file_name: String,
    pub version: Version,
    pub post_release: Option<u32>,
    pub location: Location,
    pub sha256: Option<String>,
    pub yanked: bool,
}

const SOURCE_SUFFIX: &str = ".tar.gz";

impl Distribution {
    pub fn is_source(&self) -> bool {
        self.file_name.ends_with(SOURCE_SUFFIX)
    }
}

/// The wheels of all sources, and the failure of one that may have had more.
pub fn wheels(
    client: &Client,
    settings: &Settings,
    project: &str,
) -> (Vec<Distribution>, Option<Error>) {
    let (mut wheels, mut failure, mut absence) = (Vec::new(), None, None);
    for (position, index) in settings.indexes().into_iter().enumerate() {
        let page = Location::parse(&format!("{}/{project}/", index.trim_end_matches('/')));
        match list(client, page.clone(), project) {
            Ok(listed) if listed.is_empty() => {
                let reason = format!("it lists no wheel of {project}");
                absence.get_or_insert(Error::Fetch {
                    location: page.to_string(),
                    reason,
                });
            }
            Ok(listed) => wheels.extend(listed),
            // An extra index in a storage bucket says 403 for a project that it lacks.
            Err(error @ Error::HttpStatus { status, .. })
                if matches!(status, 404 | 410) || (status == 403 && position > 0) =>
            {
                absence.get_or_insert(error);
            }
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    // One index may lack the project. If all do, their address is wrong or they are out of order.
    failure = failure.or(absence.filter(|_| wheels.is_empty()));
    for place in settings.list("find-links") {
        match list(client, Location::parse(place), project) {
            Ok(listed) => wheels.extend(listed),
            Err(Error::HttpStatus {
                status: 404 | 410, ..
            }) => {}
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    inform_copies(&mut wheels);
    (wheels, failure)
}

/// A copy in a folder says neither its hash nor that it was withdrawn, but an index may know.
fn inform_copies(wheels: &mut [Distribution]) {
    let hashes: HashMap<_, _> = wheels
        .iter()
        .filter_map(|wheel| Some((wheel.file_name.clone(), wheel.sha256.clone()?)))
        .collect();
    let withdrawn = wheels.iter().filter(|wheel| wheel.yanked);
    let yanked: HashSet<_> = withdrawn.map(|wheel| wheel.file_name.clone()).collect();
    for wheel in wheels.iter_mut().filter(|wheel| wheel.sha256.is_none()) {
        wheel.sha256 = hashes.get(&wheel.file_name).cloned();
        wheel.yanked |= yanked.contains(&wheel.file_name);
    }
}

fn list(client: &Client, mut source: Location, project: &str) -> Result<Vec<Distribution>, Error> {
    if let Location::Local(path) = &source {
        let files = if path.join("index.html").is_file() {
            source = Location::Local(path.join("index.html"));
            None
        } else if path.is_dir() {
            Some(
                fs::read_dir(path)
                    .map_err(Error::at(path))?
                    .flatten()
                    .map(|entry| entry.path())
                    .collect(),
            )
        } else if path.is_file() && path.extension().is_none_or(|extension| extension == "whl") {
            Some(vec![path.clone()])
        } else {
            // pip passes over a place that does not exist.
            (!path.exists()).then(Vec::new)
        };
        if let Some(files) = files {
            let read = |file: &std::path::PathBuf| {
                wheel(
                    file.file_name()?.to_str()?,
                    Location::Local(file.clone()),
                    project,
                )
            };
            return Ok(files.iter().filter_map(read).collect());
        }
    }
    let (html, found_at) = client.page(&source)?;
    let Page { base, links } = Page::read(&html);
    let base = base
        .and_then(|href| found_at.follow(&href))
        .unwrap_or(found_at);
    Ok(links
        .iter()
        .filter_map(|link| linked_wheel(link, &base, project))
        .collect())
}

fn linked_wheel(link: &Link, base: &Location, project: &str) -> Option<Distribution> {
    let (target, fragment) = link.href.split_once('#').unwrap_or((&link.href, ""));
    let file_name = decode(target.split('?').next()?.rsplit('/').next()?);
    Some(Distribution {
        sha256: fragment
            .strip_prefix("sha256=")
            .map(str::to_ascii_lowercase),
        yanked: link.yanked,
        ..wheel(&file_name, base.follow(target)?, project)?
    })
}

fn wheel(file_name: &str, location: Location, project: &str) -> Option<Distribution> {
    let (name, version) = match file_name.strip_suffix(SOURCE_SUFFIX) {
        Some(stem) => stem.rsplit_once('-')?,
        None => {
            let mut parts = file_name.strip_suffix(".whl")?.split('-');
            (parts.next()?, parts.next()?)
        }
    };
    name.replace('_', "-")
        .eq_ignore_ascii_case(project)
        .then_some(())?;
    let (version, post) = version.split_once(".post").unwrap_or((version, ""));
    let (file_name, version) = (file_name.to_owned(), Version::parse(version)?);
    Some(Distribution {
        file_name,
        version,
        post_release: post.parse().ok(),
        location,
        sha256: None,
        yanked: false,
    })
}
