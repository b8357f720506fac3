//! Takes this machine's paths out of what goes to a tracker.

/// What a report calls the input.
pub const INPUT_NAME: &str = "bug.smt2";

/// A script's path becomes `INPUT_NAME`, and any other absolute path loses its folders, down to a `src`. A path that
/// stands in `input` is the input's own text.
pub fn without_paths(text: &str, input: &str) -> String {
    let is_separator = |it: char| it.is_whitespace() || "\"'`()[]<>=,:;".contains(it);
    let shorten = |piece: &str| {
        let word = piece.trim_end_matches(is_separator);
        let name = word.rsplit('/').next().unwrap_or_default();
        let is_path = word.starts_with('/')
            && word[1..].contains('/')
            && name.contains(char::is_alphanumeric);
        let short = match word.rfind("/src/") {
            _ if input.contains(word) => word,
            _ if name.ends_with(".smt2") || (is_path && word.contains("/fd/")) => INPUT_NAME,
            _ if !is_path => word,
            Some(source) => &word[source + 1..],
            None => name,
        };
        [short, &piece[word.len()..]].concat()
    };
    text.split_inclusive(is_separator).map(shorten).collect()
}

#[test]
fn only_paths_change() {
    let text = "/tmp/x/y-1.smt2:3.4: at /home/ann/z3/src/smt/a.cpp:7 in (/opt/lib/b.so+0x1) (/ 1 2) \"/a/b\" --x=/etc/c 1/2/3";
    assert_eq!(
        without_paths(text, "(assert (= s \"/a/b\"))"),
        "bug.smt2:3.4: at src/smt/a.cpp:7 in (b.so+0x1) (/ 1 2) \"/a/b\" --x=c 1/2/3"
    );
}
