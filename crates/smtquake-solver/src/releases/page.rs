//! Reads the links of an index's HTML page.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

pub struct Page {
    /// What `<base href>` makes the links relative to, in place of the page's own address.
    pub base: Option<String>,
    pub links: Vec<Link>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Link {
    pub href: String,
    pub yanked: bool,
}

impl Page {
    pub fn read(html: &str) -> Page {
        let mut emitter = DefaultEmitter::default();
        // So that a tag inside a `<script>` is text.
        emitter.naively_switch_states(true);
        let mut page = Page {
            base: None,
            links: Vec::new(),
        };
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            let Token::StartTag(tag) = token else {
                continue;
            };
            match (tag.name.as_slice(), attribute(&tag, "href")) {
                (b"base", href) => page.base = page.base.or(href),
                (b"a", Some(href)) => page.links.push(Link {
                    href,
                    yanked: attribute(&tag, "data-yanked").is_some(),
                }),
                _ => {}
            }
        }
        page
    }
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    tag.attributes
        .get(name.as_bytes())
        .map(|value| String::from_utf8_lossy(value).trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_html_as_a_browser_does() {
        let page = Page::read(
            r#"<base target=x><BASE HREF = '/files/'><base href="/late/">
            <!-- <a href="comment"> --><script>"<a href='script'>"</script>
            <a data-requires-python="<4,>=3" data-href="other" HREF="a?b&amp;c">data-yanked</a>
            <a data-yanked href=d>"#,
        );
        assert_eq!(page.base.as_deref(), Some("/files/"));
        let link = |href: &str, yanked| Link {
            href: href.into(),
            yanked,
        };
        assert_eq!(page.links, [link("a?b&c", false), link("d", true)]);
    }
}
