//! Strips from a failure report what differs between runs and builds.

const LONGEST_MESSAGE: usize = 300;

/// `../src/a/b.cpp:12:3` gives `b.cpp`.
pub fn file_name(place: &str) -> &str {
    let name = place.rsplit(['/', '\\']).next().unwrap_or(place);
    name.split(':').next().unwrap_or(name).trim()
}

/// Whether a source file is of the system, the compiler or a sanitizer, and so not of a solver.
pub fn is_system_source(path: &str) -> bool {
    let parts = [
        "/include/c++/",
        "/lib/clang/",
        "/lib/gcc/",
        "compiler-rt/",
        "libsanitizer/",
        "sysdeps/",
    ];
    path.starts_with("/usr/include/") || parts.iter().any(|part| path.contains(part))
}

/// Whether the text has the form `FILE:LINE` or `FILE:LINE:COLUMN`.
pub fn is_source_position(text: &str) -> bool {
    !text.contains(": ")
        && text
            .rsplit_once(':')
            .is_some_and(|(_, number)| number.parse::<u32>().is_ok())
}

/// `T a::b::C<int>::f(int) const` gives `C::f`. Namespaces get renamed between releases.
pub fn function_name(declaration: &str) -> String {
    let mut plain = String::new();
    let mut depth = 0_usize;
    for character in declaration.replace("(anonymous namespace)::", "").chars() {
        match character {
            '<' => depth += 1,
            '>' if depth > 0 => depth -= 1,
            '(' if depth == 0 => break,
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
    }
    let name = plain.split_whitespace().next_back().unwrap_or_default();
    let start = name.rmatch_indices("::").nth(1).map_or(0, |(at, _)| at + 2);
    name[start..].to_owned()
}

/// Replaces each word that holds a digit with `N`.
pub fn without_numbers(text: &str) -> String {
    let words = text.split_whitespace().map(|word| {
        if word.contains(|c: char| c.is_ascii_digit()) {
            "N"
        } else {
            word
        }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Drops z3's `line 3 column 10: `.
pub fn without_position(message: &str) -> &str {
    message
        .strip_prefix("line ")
        .and_then(|rest| rest.split_once(": "))
        .map_or(message, |(_, rest)| rest)
}

/// The first line, cut to a length fit for a report, and safe to print on a terminal.
pub fn shorten(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default().trim_end();
    line.chars()
        .take(LONGEST_MESSAGE)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect()
}
