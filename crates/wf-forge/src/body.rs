//! wf's own parts of a pull request's body.
//!
//! A part stands between `<!-- wf:begin KEY text=DIGEST title=DIGEST -->` and `<!-- wf:end KEY -->`.
//! The digests record what wf last wrote, so that what a person has made of it is kept. Only the
//! part that gave the title has the second one.

use std::ops::Range;

use wf_base::text;

use crate::section;

/// GitHub refuses a longer body.
const MAX_BODY_CHARS: usize = 65_536;
/// Enough for a part's two markers and the blank lines around them.
const MARKER_CHARS: usize = 300;
const MAX_KEY_CHARS: usize = 64;
const END: &str = "<!-- wf:end ";

/// One workflow's text.
pub(crate) struct Part {
    key: String,
    text: String,
}

impl Part {
    pub fn new(key: &str, text: &str) -> Self {
        let is_plain = !key.is_empty() && text::slug(key, MAX_KEY_CHARS) == key;
        let key = if is_plain { key.to_owned() } else { fingerprint(key) };
        Self { key, text: without_markers(text) }
    }

    /// Below another workflow's part, this one needs a heading to be told from it.
    pub fn titled_if_follow_up(mut self, body: &str, title: &str) -> Self {
        let start = self.range_in(body).map_or(body.len(), |range| range.start);
        if body[..start].contains(END) {
            let text = format!("## Follow-up: {title}\n\n{}", section::demoted(&self.text));
            self.text = without_markers(&text);
        }
        self
    }

    /// The body of a new pull request. The part replaces the blank sections that it has itself.
    pub fn put_in_template(&self, template: &str, title: &str) -> String {
        let template = section::with_prompts_hidden(template);
        let (template, replaced_at) = section::without_answered(&template, &self.text);
        let position = replaced_at.unwrap_or_else(|| section::place_for_description(&template));
        self.insert(&template, position, Some(title))
    }

    /// `body` with this part replaced or added, and everything else as it was. `title` is given if
    /// this part is responsible for the title.
    pub fn put_in_body(&self, body: &str, title: Option<&str>) -> String {
        let Some(range) = self.range_in(body) else {
            let position = end_of_last_part(body).unwrap_or(body.len());
            return self.insert(body, position, title);
        };
        let same_text = recorded(&body[range.clone()], "text=") == Some(&fingerprint(&self.text));
        let same_title = title.is_none_or(|title| self.gave_title(body, title));
        if same_text && same_title {
            return body.to_owned();
        }
        if let Some(written) =
            recorded(&body[range.clone()], "text=").filter(|_| self.is_edited(body))
        {
            let marker_end = range.start + body[range.clone()].find("-->").unwrap_or_default();
            return [&body[..range.start], &self.marker(written, title), &body[marker_end..]]
                .concat();
        }
        let before = &body[..range.start];
        let after = &body[range.end..];
        let other_chars = before.chars().count() + after.chars().count();
        format!("{before}{}{after}", self.render(title, other_chars))
    }

    /// Whether this part has news that `body` will not get, because a person has edited it there.
    pub fn is_held_back(&self, body: &str) -> bool {
        let written = self.range_in(body).and_then(|range| recorded(&body[range], "text="));
        self.is_edited(body) && written != Some(&fingerprint(&self.text))
    }

    /// A part that was emptied is wf's again. One that wf had to shorten cannot be told.
    fn is_edited(&self, body: &str) -> bool {
        let Some(part) = self.range_in(body).map(|range| &body[range]) else { return false };
        let (_, rest) = part.split_once("-->").unwrap_or_default();
        // GitHub's editor rewrites line ends.
        let text = rest.trim_end_matches(&self.closing()).trim().replace("\r\n", "\n");
        let is_shortened =
            text.ends_with('…') && body.chars().count() + 2 * MARKER_CHARS > MAX_BODY_CHARS;
        !text.is_empty() && !is_shortened && recorded(part, "text=") != Some(&fingerprint(&text))
    }

    /// Whether `title` is still the one that this part gave the pull request.
    pub fn gave_title(&self, body: &str, title: &str) -> bool {
        let Some(range) = self.range_in(body) else { return false };
        recorded(&body[range], "title=") == Some(&fingerprint(title))
    }

    fn opening(&self) -> String {
        format!("<!-- wf:begin {} ", self.key)
    }

    fn closing(&self) -> String {
        format!("{END}{} -->", self.key)
    }

    /// A marker whose partner was deleted is ignored, so that no text of a person's is replaced.
    fn range_in(&self, body: &str) -> Option<Range<usize>> {
        let closing = self.closing();
        body.match_indices(&closing).find_map(|(end, _)| {
            let start = body[..end].rfind(&self.opening())?;
            Some(start..end + closing.len())
        })
    }

    fn insert(&self, body: &str, position: usize, title: Option<&str>) -> String {
        let (before, after) = body.split_at(position);
        let mut result = before.to_owned();
        while !result.is_empty() && !result.ends_with("\n\n") {
            result.push('\n');
        }
        result += &self.render(title, body.chars().count());
        let after = after.trim_start_matches(['\r', '\n']);
        if !after.is_empty() {
            result += "\n\n";
            result += after;
        }
        result
    }

    /// The opening marker, up to its `-->`.
    fn marker(&self, text_digest: &str, title: Option<&str>) -> String {
        let title = title.map(|it| format!("title={} ", fingerprint(it))).unwrap_or_default();
        format!("{}text={text_digest} {title}", self.opening())
    }

    /// `other_chars` is the length of the rest of the body, which is never what gets shortened.
    fn render(&self, title: Option<&str>, other_chars: usize) -> String {
        let opening = self.marker(&fingerprint(&self.text), title);
        let room = MAX_BODY_CHARS.saturating_sub(other_chars + MARKER_CHARS);
        format!("{opening}-->\n\n{}\n\n{}", text::shorten(&self.text, room), self.closing())
    }
}

/// A marker that the text quotes must not be taken for a real one.
fn without_markers(text: &str) -> String {
    text::printable(text).trim().replace("<!-- wf:", "<!--  wf:")
}

/// The value of a field of the marker that `part` starts with.
fn recorded<'a>(part: &'a str, field: &str) -> Option<&'a str> {
    let (marker, _) = part.split_once("-->")?;
    marker.split_whitespace().find_map(|word| word.strip_prefix(field))
}

fn end_of_last_part(body: &str) -> Option<usize> {
    let start = body.rfind(END)?;
    Some(start + body[start..].find("-->")? + "-->".len())
}

fn fingerprint(text: &str) -> String {
    wf_base::digest(text.as_bytes())[..12].to_owned()
}
