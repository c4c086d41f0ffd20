//! A git diff, file by file, and in parts that fit in a prompt.

/// A generated file's diff is shown only up to this size, at which a reviewer can still check it.
const GENERATED_BYTES: usize = 2000;
/// Past this size, neither a data file nor a deleted file is worth reading line by line.
const BULK_BYTES: usize = 40_000;

/// One file's part of a diff.
pub(crate) struct File<'a> {
    pub path: String,
    /// Differs from `path` after a rename.
    pub old_path: String,
    pub text: &'a str,
    /// Where `text` begins in the whole diff, from 1.
    pub first_line: usize,
}

/// What a file holds, in the order in which reviewers should read it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Content {
    Source,
    /// Documents, and the expected output of tests.
    Supporting,
    Generated,
}

impl<'a> File<'a> {
    fn new(text: &'a str, first_line: usize) -> Self {
        let path = header_field(text, "rename to ")
            .or_else(|| path_of_side(text, "+++ "))
            .or_else(|| path_of_side(text, "--- "))
            .or_else(|| path_in_first_line(text))
            .unwrap_or_default();
        let old_path = header_field(text, "rename from ").unwrap_or_else(|| path.clone());
        Self { path, old_path, text, first_line }
    }

    pub fn is_deleted(&self) -> bool {
        header(self.text).any(|line| line.starts_with("deleted file"))
    }

    pub fn is_new(&self) -> bool {
        header(self.text).any(|line| line.starts_with("new file"))
    }

    /// The lines added (`+`) or removed (`-`), without the sign.
    pub fn lines(&self, sign: char) -> impl Iterator<Item = &'a str> {
        self.hunks().filter_map(move |line| line.strip_prefix(sign))
    }

    fn hunks(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.lines().skip_while(|line| !line.starts_with("@@"))
    }

    fn content(&self) -> Content {
        let generated = pattern!(
            r"(?x) ( \.lock(file)? | [.-]lock\.(json|ya?ml|hcl) | (^|/)(go(\.work)?\.sum|npm-shrinkwrap\.json|Package\.resolved)
            | \.min\.(js|css) | \.(m?js|css|ts)\.map | \.svg
            | \.pb\.(go|cc|h) | _pb2(_grpc)?\.pyi? | \.(g|freezed)\.dart | [._]generated\.\w+ )$"
        );
        if generated.is_match(&self.path) || self.has_generated_notice() {
            Content::Generated
        } else if pattern!(r"\.(md|rst|adoc|snap)$").is_match(&self.path) {
            Content::Supporting
        } else {
            Content::Source
        }
    }

    /// Such as "src/cart.ts (+3 -1)".
    pub fn counts(&self) -> String {
        let added = self.lines('+').count();
        let removed = self.lines('-').count();
        format!("{} (+{added} -{removed})", wf_base::text::one_line(&self.path))
    }

    /// Why it is only listed and not shown, if it is.
    pub fn reason_to_list(&self) -> Option<&'static str> {
        let is_bulky = self.text.len() > BULK_BYTES;
        if self.content() == Content::Generated && self.text.len() > GENERATED_BYTES {
            Some("generated")
        } else if is_bulky && self.is_deleted() {
            Some("deleted")
        } else if is_bulky
            && pattern!(r"\.(csv|tsv|jsonl|ndjson|geojson|har)$").is_match(&self.path)
        {
            Some("data")
        } else {
            None
        }
    }

    /// Whether the file begins with a generator's notice. One that this change adds to an existing
    /// file does not count, since it would take written code out of the prompt.
    fn has_generated_notice(&self) -> bool {
        let notice = pattern!(r"^.\W*(@generated\b|.*(?i:generated).*DO NOT EDIT)");
        let mut hunks = self.hunks();
        if !hunks.next().is_some_and(|range| pattern!(r" \+1[, ]").is_match(range)) {
            return false;
        }
        hunks.take(5).any(|line| notice.is_match(line) && (line.starts_with(' ') || self.is_new()))
    }
}

fn header(text: &str) -> impl Iterator<Item = &str> {
    text.lines().take_while(|line| !line.starts_with("@@"))
}

fn header_field(text: &str, name: &str) -> Option<String> {
    header(text).find_map(|line| line.strip_prefix(name)).map(unquote)
}

/// The path on the `+++` or `---` line, without git's `a/` or `b/`.
fn path_of_side(text: &str, side: &str) -> Option<String> {
    let path = header_field(text, side)?;
    if path == "/dev/null" {
        return None;
    }
    match path.split_once('/') {
        Some((_, unprefixed)) => Some(unprefixed.to_owned()),
        None => Some(path),
    }
}

/// With no hunks, only the first line has the path. It has it twice, so each copy is half of it.
fn path_in_first_line(text: &str) -> Option<String> {
    let both = text.lines().next()?.strip_prefix("diff --git ")?;
    let second = unquote(both.get(both.len() / 2 + 1..)?);
    let (_, unprefixed) = second.split_once('/')?;
    Some(unprefixed.to_owned())
}

/// Undoes git's C-style quoting of unusual paths.
fn unquote(path: &str) -> String {
    let path = path.trim_end_matches('\t');
    let Some(mut rest) = path.strip_prefix('"').and_then(|it| it.strip_suffix('"')) else {
        return path.to_owned();
    };
    let mut bytes = Vec::new();
    while let Some((before, escape)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        if let Some(byte) = escape.get(..3).and_then(|octal| u8::from_str_radix(octal, 8).ok()) {
            bytes.push(byte);
            rest = &escape[3..];
        } else if escape.starts_with(['"', '\\']) {
            bytes.push(escape.as_bytes()[0]);
            rest = &escape[1..];
        } else {
            // A control character stays escaped, since the path is only ever shown.
            bytes.push(b'\\');
            rest = escape;
        }
    }
    String::from_utf8_lossy(&bytes).into_owned() + rest
}

pub(crate) fn files(diff: &str) -> Vec<File<'_>> {
    let mut ends: Vec<_> = diff.match_indices("\ndiff --git ").map(|(at, _)| at + 1).collect();
    ends.push(diff.len());
    let mut files = Vec::new();
    let mut start = 0;
    let mut line = 1;
    for end in ends {
        let text = &diff[start..end];
        if !text.trim().is_empty() {
            files.push(File::new(text, line));
        }
        line += text.matches('\n').count();
        start = end;
    }
    files
}

/// The text of each file that is shown, in reading order: source first, generated last.
pub(crate) fn shown_texts(files: &[File<'_>]) -> Vec<String> {
    let mut shown: Vec<_> = files.iter().filter(|file| file.reason_to_list().is_none()).collect();
    shown.sort_by_cached_key(|file| file.content());
    // The diff's last file may lack a final newline, and need not be shown last.
    shown.iter().map(|file| format!("{}\n", file.text.trim_end_matches('\n'))).collect()
}

/// A line for each file of a git diff, with the number of lines added and removed.
pub fn outline(diff: &str) -> Vec<String> {
    files(diff).iter().map(File::counts).collect()
}
