//! A bug's id.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use smtquake_files::records::digest;
use smtquake_oracle::Kind;
use smtquake_solver::Product;

const DIGITS: usize = 12;

/// Twelve hexadecimal digits, which also name the bug's folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct BugId(u64);

impl BugId {
    /// The same in every campaign and for every release.
    pub fn of(kind: Kind, product: &Product, cause: &str) -> BugId {
        let hash = digest(&format!("{}\n{product}\n{cause}", kind.name()), DIGITS);
        hash.parse().expect("a digest is hexadecimal")
    }
}

impl FromStr for BugId {
    type Err = String;

    fn from_str(text: &str) -> Result<BugId, String> {
        let id = u64::from_str_radix(text, 16).ok().map(BugId);
        id.filter(|id| text.len() == DIGITS && id.to_string() == text)
            .ok_or_else(|| format!("`{text}` is no bug's id"))
    }
}

impl fmt::Display for BugId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:0DIGITS$x}", self.0)
    }
}

impl From<BugId> for String {
    fn from(id: BugId) -> String {
        id.to_string()
    }
}

impl TryFrom<String> for BugId {
    type Error = String;

    fn try_from(text: String) -> Result<BugId, String> {
        text.parse()
    }
}

#[test]
fn only_twelve_small_hexadecimal_digits_are_an_id() {
    let read = |text: &str| text.parse().ok().map(|id: BugId| id.to_string());
    assert_eq!(read("00a1b2c3d4e5").as_deref(), Some("00a1b2c3d4e5"));
    let others = ["a1b2", "00A1B2C3D4E5", "+0a1b2c3d4e5", "../../a1b2c3"];
    assert_eq!(others.map(read), [None, None, None, None]);
}
