//! Prints a regular expression as an SMT-LIB 2.6 term.

use super::{Kind, Regex};

impl Regex {
    /// Appends a term of sort `RegLan` with the same language.
    pub fn write_smt(&self, out: &mut String) {
        match self.kind() {
            _ if self.is_none() => out.push_str("re.none"),
            _ if self.is_all() => out.push_str("re.all"),
            _ if self.is_all_char() => out.push_str("re.allchar"),
            Kind::Set(ranges) if ranges.len() == 1 => write_range(ranges[0], out),
            Kind::Set(ranges) => {
                out.push_str("(re.union");
                for &range in ranges {
                    out.push(' ');
                    write_range(range, out);
                }
                out.push(')');
            }
            Kind::Word(word) => write_on_strings("str.to_re", &[word.chars()], out),
            Kind::Concat(parts) => write_application("re.++", parts, out),
            Kind::Union(parts) => write_application("re.union", parts, out),
            Kind::Inter(parts) => write_application("re.inter", parts, out),
            Kind::Complement(inner) => write_application("re.comp", [inner], out),
            Kind::Repeat(body, 0, None) => write_application("re.*", [body], out),
            Kind::Repeat(body, 1, None) => write_application("re.+", [body], out),
            Kind::Repeat(body, 0, Some(1)) => write_application("re.opt", [body], out),
            Kind::Repeat(body, lo, Some(hi)) => {
                write_application(&format!("(_ re.loop {lo} {hi})"), [body], out)
            }
            Kind::Repeat(body, lo, None) => {
                out.push_str("(re.++ ");
                write_application(&format!("(_ re.loop {lo} {lo})"), [body], out);
                out.push(' ');
                write_application("re.*", [body], out);
                out.push(')');
            }
        }
    }
}

fn write_application<'a>(
    operator: &str,
    operands: impl IntoIterator<Item = &'a Regex>,
    out: &mut String,
) {
    out.push('(');
    out.push_str(operator);
    for operand in operands {
        out.push(' ');
        operand.write_smt(out);
    }
    out.push(')');
}

fn write_range((lo, hi): (u32, u32), out: &mut String) {
    if lo == hi {
        write_on_strings("str.to_re", &[&[lo]], out);
    } else {
        write_on_strings("re.range", &[&[lo], &[hi]], out);
    }
}

fn write_on_strings(operator: &str, strings: &[&[u32]], out: &mut String) {
    out.push('(');
    out.push_str(operator);
    for string in strings {
        out.push_str(" \"");
        for &code in *string {
            match char::from_u32(code) {
                Some(c @ ' '..='~') if c != '"' && c != '\\' => out.push(c),
                _ => out.push_str(&format!("\\u{{{code:x}}}")),
            }
        }
        out.push('"');
    }
    out.push(')');
}
