//! A plan's headings and lists as a tree.
//!
//! It is read by lines, since plans break Markdown: they indent headings, and nest fences.

use std::ops::Range;

use crate::list_item::{Item, Tick, after_box, is_in, plain_spaces};

/// The words for a step that is about one commit.
const TASK_WORDS: &str =
    "task todo commit unit u t tarea tarefa tâche aufgabe задача 任务 任務 タスク 작업";
/// The words for a step of any size.
const STEP_WORDS: &str = "step phase milestone stage part slice chunk wave batch sprint iteration \
    increment epic workstream pr change fix week day m p fase paso passo etapa étape schritt \
    faza etap krok stap steg tahap langkah adım aşama bước шаг этап \
    фаза 阶段 階段 步骤 步驟 步 フェーズ ステップ 단계";
const DONE_WORDS: &str = "done complete completed finished shipped implemented";

/// What kind of line opens a node. Each can hold the later ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Heading(usize),
    /// A line such as `**Step 1: Encode**`.
    Lead,
    /// A line such as `Steps:`.
    Caption,
    /// An item of a list, at this indentation.
    Item(usize),
}

/// A heading or an item, with all that is under it.
#[derive(Debug)]
pub(crate) struct Node {
    pub depth: Depth,
    pub parent: Option<usize>,
    pub name: Name,
    /// Its box, which only `[ ]` and its like are: a ✅ in a list is often an ornament.
    pub tick: Option<Tick>,
    /// Whether it says of itself in some other way that it is finished.
    pub says_done: bool,
    /// Its bytes in the plan.
    pub span: Range<usize>,
}

/// The text of a heading or an item, taken apart.
#[derive(Debug, Default)]
pub(crate) struct Name {
    /// Such as `task`. Empty if there is none.
    pub label: String,
    /// Such as `2`, `2.1` or `B`. Empty if there is none.
    pub number: String,
    pub title: String,
}

impl Name {
    fn read(text: &str) -> Self {
        // A record of progress has the date before each step.
        let dated = text.strip_prefix("(20").and_then(|rest| rest.split_once(") "));
        let text = dated.map_or(text, |(_, rest)| rest);
        let bare = text.replace("**", "");
        let bare = bare.trim_start_matches(|c: char| !c.is_alphanumeric() && !"`./_([".contains(c));
        let (label, number, rest) = labelled(bare).unwrap_or((String::new(), "", bare));
        // In "4. Phase 2: Encode", the first number is only the chapter's.
        let inner = labelled(rest.trim_start_matches(['.', ')', ' ']));
        let inner = inner.filter(|(inner, ..)| label.is_empty() && !inner.is_empty());
        let (label, number, rest) = inner.unwrap_or((label, number, rest));
        // Where it opens in bold and goes on, the rest is detail.
        let bold = text.strip_prefix("**").and_then(|it| it.split_once("**")).map(|it| it.0);
        let detail = bold.map_or(0, |bold| text[bold.len() + 4..].replace("**", "").len());
        let is_mark = |c: char| c.is_whitespace() || ":：)]-–—·、*✅".contains(c);
        let trim = |it: &str| it.trim_start_matches(". ").trim_matches(is_mark).to_owned();
        let lead = rest.get(..rest.len().saturating_sub(detail)).map(trim);
        let mut title = lead.filter(|it| it.contains(' ')).unwrap_or_else(|| trim(rest));
        for (open, close) in [('(', ')'), ('[', ']')] {
            if title.matches(open).count() > title.matches(close).count() {
                title.push(close);
            }
        }
        Self { label, number: number.to_owned(), title }
    }

    pub fn is_task(&self) -> bool {
        is_in(TASK_WORDS, &self.label)
    }

    /// Whether its title has one of `words`.
    pub fn has(&self, words: &str) -> bool {
        let title = self.title.to_lowercase();
        // Chinese and Japanese have no spaces between words.
        let is_unspaced = |word: &&str| word.starts_with(|c| c >= '\u{3000}');
        title.split(|c: char| !c.is_alphanumeric()).any(|it| is_in(words, it))
            || words.split(' ').filter(is_unspaced).any(|word| title.contains(word))
    }
}

/// The label and the number that `text` opens with, and the rest.
fn labelled(text: &str) -> Option<(String, &str, &str)> {
    const NUMERALS: &str = "一二三四五六七八九十";
    let is_label = |word: &str| is_in(TASK_WORDS, word) || is_in(STEP_WORDS, word);
    let text = text.trim_start_matches(['第', '[']);
    let after_word = text.trim_start_matches(|c: char| c.is_alphabetic() && !NUMERALS.contains(c));
    let word = text[..text.len() - after_word.len()].to_lowercase();
    let (label, numbered) = match is_label(&word) {
        true => (word, after_word.trim_start_matches([' ', '#', '-'])),
        false => (String::new(), text),
    };
    let is_part = |c: char| c.is_ascii_alphanumeric() || c == '.' || NUMERALS.contains(c);
    let number = numbered[..numbered.len() - numbered.trim_start_matches(is_part).len()]
        .trim_end_matches('.');
    let rest = &numbered[number.len()..];
    let letters = number.chars().filter(char::is_ascii_alphabetic).count();
    let is_set_off = rest.trim_start().starts_with([':', '.', ')', '-', '–', '—', '：', '、']);
    // In Chinese and Korean the label follows the number.
    let mut later_labels = STEP_WORDS.split(' ').filter(|it| !it.is_ascii());
    if let Some(label) = later_labels.find(|it| !number.is_empty() && rest.starts_with(it)) {
        return Some((label.to_owned(), number, &rest[label.len()..]));
    }
    let is_number = match (number.contains(|c: char| c.is_ascii_digit()), label.is_empty()) {
        // "2FA" and "3 ways to fail" are not numbered.
        (true, true) => letters <= 1 && (is_set_off || number.contains('.')),
        (true, false) => letters <= 2,
        (false, true) => number.chars().count() == 1 && rest.starts_with(['.', ')', '、']),
        (false, false) => {
            let is_short = number.chars().count() == 1 || number.chars().all(|c| "IVX".contains(c));
            let is_capital = !number.is_empty() && !number.contains(char::is_lowercase);
            is_short && is_capital && label.len() > 1
        }
    };
    let is_whole = !rest.starts_with(|c: char| c.is_ascii_alphanumeric());
    let is_file = rest.starts_with(['/', '_']) || (label.is_empty() && rest.starts_with('-'));
    (is_number && is_whole && !is_file).then_some((label, number, rest))
}

/// The nodes in order, and the headings that seem to be in code.
pub(crate) fn outline(plan: &str) -> (Vec<Node>, Vec<Node>) {
    let (mut nodes, mut hidden) = (Vec::<Node>::new(), Vec::new());
    // The nodes that the next line may be under, outermost first.
    let mut open = Vec::<usize>::new();
    let lines = lines(plan);
    for (at, line) in lines.iter().enumerate() {
        if line.is_code {
            hidden.extend(line.node(None, 0).filter(|it| matches!(it.depth, Depth::Heading(_))));
            continue;
        }
        let Some(mut node) = line.node(lines.get(at + 1), plan.len()) else {
            let status = line.text.to_lowercase().replace('*', "");
            let heading = open.iter().rfind(|it| nodes[**it].depth <= Depth::Lead);
            if let (Some(status), Some(heading)) = (status.strip_prefix("status:"), heading) {
                nodes[*heading].says_done |= says_done(&format!(":{status}"));
            }
            continue;
        };
        if matches!(node.depth, Depth::Item(_)) {
            let is_wrapped = |it: &&Line| it.text.starts_with(char::is_lowercase) && !it.is_code;
            for wrapped in lines[at + 1..].iter().take_while(is_wrapped) {
                node.name.title += &format!(" {}", wrapped.text);
            }
        }
        while let Some(last) = open.pop_if(|last| !nodes[*last].holds(&node)) {
            nodes[last].span.end = line.start;
        }
        node.parent = open.last().copied();
        open.push(nodes.len());
        nodes.push(node);
    }
    (nodes, hidden)
}

impl Node {
    fn holds(&self, later: &Self) -> bool {
        let is_part = later.name.number.strip_prefix(&self.name.number);
        let is_part = is_part.is_some_and(|rest| rest.starts_with('.'));
        match (self.depth, later.depth) {
            // "2.1" is under "2" even if it is not indented.
            (Depth::Item(own), Depth::Item(other)) => other >= own + 2 || is_part,
            (own, other) => own < other,
        }
    }
}

struct Line {
    start: usize,
    indent: usize,
    text: String,
    is_code: bool,
}

impl Line {
    fn node(&self, next: Option<&Self>, end: usize) -> Option<Node> {
        let text = self.text.as_str();
        let after_hashes = text.trim_start_matches('#');
        let item = Item::read(text).filter(|it| !it.text.is_empty() && !text.starts_with('✅'));
        let underline = next.map(|it| &*it.text).filter(|it| it.len() > 3);
        let underlined = |mark| underline.is_some_and(|it| it.chars().all(|c| c == mark));
        let row = as_item(text).unwrap_or_default();
        let (depth, rest) = match item {
            _ if after_hashes.len() < text.len() && !after_hashes.starts_with(char::is_numeric) => {
                (Depth::Heading(text.len() - after_hashes.len()), after_hashes.trim())
            }
            _ if !text.contains(char::is_alphanumeric) => return None,
            _ if underlined('=') => (Depth::Heading(1), text),
            _ if underlined('-') => (Depth::Heading(2), text),
            Some(item) => (Depth::Item(self.indent), item.text),
            None if !row.is_empty() => (Depth::Item(self.indent + 2), &*row),
            None if self.indent > 1 || text.starts_with(['|', '>']) => return None,
            None => (Depth::Lead, text),
        };
        let (boxed, rest) = after_box(rest);
        let marks = text.strip_suffix(rest).unwrap_or_default();
        let tick = boxed.or(item.and_then(|it| it.tick));
        // A box may have a star after it, for a step that is optional.
        let mut name = Name::read(rest.strip_prefix("* ").unwrap_or(rest));
        if let Some(number) = item.and_then(|it| it.number).filter(|_| name.number.is_empty()) {
            name.number = number.to_string();
        }
        let is_bold = rest.starts_with("**") && rest.ends_with("**");
        // "Step 2 needs the key" is a sentence.
        let is_set_off = text.replace('*', "").split_once(&name.number).is_some_and(|(_, rest)| {
            rest.is_empty() || rest.trim_start().starts_with([':', '：', '.', ')', '-', '–', '—'])
        });
        let is_caption = text.ends_with([':', '：']) || is_bold;
        let depth = match depth {
            Depth::Lead if !name.number.is_empty() && (is_bold || is_set_off) => depth,
            // It stands for a heading, so the paragraphs after it are its own.
            Depth::Item(0) if is_bold && !name.label.is_empty() => Depth::Lead,
            Depth::Lead if is_caption => Depth::Caption,
            Depth::Lead => return None,
            _ => depth,
        };
        let is_item = matches!(depth, Depth::Item(_));
        let says_done =
            tick == Some(Tick::Done) || rest.contains('✅') || (!is_item && says_done(rest));
        let tick = tick.filter(|_| marks.contains('[') || marks.contains('☐'));
        Some(Node { depth, parent: None, name, tick, says_done, span: self.start..end })
    }
}

/// A numbered row of a table, such as `| 2 | Route | done |`, as the text of an item.
fn as_item(row: &str) -> Option<String> {
    let mut cells = row.strip_prefix('|')?.split('|').map(|it| it.trim_matches([' ', '*']));
    let (number, title) = (cells.next()?, cells.next()?);
    let is_done = cells.any(|it| it.starts_with('✅') || is_in(DONE_WORDS, &it.to_lowercase()));
    let is_numbered = labelled(&format!("{number}:")).is_some_and(|(.., rest)| rest == ":");
    is_numbered.then(|| format!("{number}: {title}{}", if is_done { " ✅" } else { "" }))
}

/// Whether `text` ends in a word such as "done" that is set off, as in "Encoder (done)".
fn says_done(text: &str) -> bool {
    let text = text.trim_end_matches(|c: char| !c.is_alphabetic());
    let before = text.trim_end_matches(char::is_alphabetic);
    let word = &text[before.len()..];
    let is_set_off = before.trim_end().ends_with([':', '(', '[', '—', '–', '✅', '✓'])
        || before.ends_with(" - ")
        || !word.contains(char::is_lowercase);
    is_set_off && is_in(DONE_WORDS, &word.to_lowercase())
}

fn lines(plan: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    // Each open fence, and whether it holds Markdown, whose own fences are often no shorter.
    let mut fences = Vec::<(String, bool)>::new();
    let (mut start, mut is_comment) = (0, false);
    for raw in plan.split_inclusive(['\n', '\r']) {
        let spaced = plain_spaces(raw).replace('\t', "    ");
        let text = spaced.trim();
        let info = text.trim_start_matches(['`', '~']);
        let fence = Some(&text[..text.len() - info.len()]).filter(|it| it.len() >= 3);
        let mut is_code = !fences.is_empty();
        // A fence on the first line is around the whole plan.
        if let Some(fence) = fence.filter(|_| !info.contains('`') && start > 0) {
            is_code = true;
            match fences.last() {
                Some((open, _)) if info.is_empty() && fence.starts_with(open) => drop(fences.pop()),
                Some((open, is_markdown)) if !is_markdown || !fence.starts_with(open) => {}
                _ => fences.push((fence.to_owned(), matches!(info.trim(), "md" | "markdown"))),
            }
        }
        is_comment |= !is_code && text.starts_with("<!--");
        let ends_crlf = raw == "\n" && plan[..start].ends_with('\r');
        if !is_comment && !ends_crlf {
            let indent = spaced.len() - spaced.trim_start().len();
            lines.push(Line { start, indent, text: text.to_owned(), is_code });
        }
        is_comment &= !text.contains("-->");
        start += raw.len();
    }
    lines
}
