//! A file of tasks, as people write one.
//!
//! It is read by lines and not as Markdown, which would join plain lines into one paragraph.

use crate::list_item::{Item, Tick, after_box, is_in, plain_spaces};

/// A line that is at least this long may have been wrapped.
const FULL_LINE: usize = 60;
/// A line that has only these words names the list.
const TITLE_WORDS: &str = "a backlog do for issues jobs list my night open our overnight queue s \
    task tasks the things this to today todo todos tomorrow tonight week wf work";
/// No task ends with one of these.
const DANGLING_WORDS: &str = "a an and for of or that the to when which with";

/// A line of a task list that could be read in two ways.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, \"{text}\": {doubt}")]
pub struct UnclearList {
    /// Its number, from 1.
    pub line: usize,
    text: String,
    doubt: Doubt,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
enum Doubt {
    #[error(
        "is this a task? If so, start it and every other task with `- `. If it belongs to the \
         task above, indent it. Otherwise start it with `# `."
    )]
    Stray,
    #[error(
        "is this a title or a task? Start a title with `# `, or start every task with `- ` and \
         indent what belongs to it."
    )]
    Title,
    #[error(
        "does this go on from the line above? If so, indent it. If not, start every task with `- `."
    )]
    Wrapped,
    #[error("is this still to do? Write `[ ]` before it if so, and `[x]` if not.")]
    Status,
    #[error("this is never closed. Close it, or take it out.")]
    Unclosed,
    #[error("tasks are not read from a table, a quotation or code. Put each on a line of its own.")]
    NoList,
    #[error("this has a control character, such as a terminal's colour code. Take it out.")]
    Control,
}

/// The tasks in `text` that are still to do, in order and without their marks. There may be none.
pub fn task_list(text: &str) -> Result<Vec<String>, UnclearList> {
    let text = text.replace("\r\n", "\n").replace(['\r', '\u{2028}'], "\n");
    let text = plain_spaces(&text);
    let lines = content(&text)?;
    let is_control = |c: char| c.is_control() && c != '\t';
    if let Some(line) = lines.iter().find(|it| it.text.contains(is_control)) {
        return Err(line.doubt(Doubt::Control));
    }
    let tasks = if has_marked_tasks(&lines)? { marked(&lines)? } else { plain(&lines)? };
    let open = tasks.into_iter().filter(|task| !task.is_done);
    Ok(open.map(|task| task.text.trim().to_owned()).filter(|text| !text.is_empty()).collect())
}

/// A line that is no heading, comment or blank.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: usize,
    indent: usize,
    /// Without the space around it.
    text: &'a str,
    is_code: bool,
    /// Whether a blank line, a heading or a comment is right above it.
    is_apart: bool,
    /// The heading between it and the line before.
    heading: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn item(&self) -> Option<Item<'a>> {
        Item::read(self.text).filter(|_| !self.is_code)
    }

    fn doubt(&self, doubt: Doubt) -> UnclearList {
        UnclearList {
            line: self.number,
            text: wf_base::text::gist(&self.text.replace(char::is_control, " "), 60),
            doubt,
        }
    }

    /// Whether it leads to what follows.
    fn is_label(&self) -> bool {
        self.text.ends_with([':', '：']) || self.is_title()
    }

    fn is_title(&self) -> bool {
        let lower = self.text.to_lowercase();
        let mut words = lower.split(|c: char| !c.is_alphabetic()).filter(|it| !it.is_empty());
        let names_list = words.clone().next().is_some() && words.all(|it| is_in(TITLE_WORDS, it));
        names_list && !self.has_reference()
    }

    /// Whether it is an issue's number or a file's path.
    fn has_reference(&self) -> bool {
        let text = self.text.trim_end_matches(['.', ':']);
        let is_one_word = text.is_ascii() && !text.contains(char::is_whitespace);
        text.contains('#')
            || (is_one_word && text.contains(|c: char| c.is_numeric() || "./".contains(c)))
    }

    fn ends_sentence(&self) -> bool {
        self.text.ends_with(['.', '!', '?', ':', '。', '：'])
    }

    fn is_full(&self) -> bool {
        self.text.chars().count() >= FULL_LINE
    }

    fn dangles(&self) -> bool {
        let last = self.text.rsplit_once(char::is_whitespace);
        last.is_some_and(|(_, word)| word.ends_with(',') || is_in(DANGLING_WORDS, word))
    }

    /// Whether it starts in the middle of a sentence that `task` began and `above` did not end.
    fn seems_to_go_on(&self, task: &Task, above: &Self) -> bool {
        let changes_case =
            task.text.starts_with(char::is_uppercase) && self.text.starts_with(char::is_lowercase);
        changes_case && !self.is_apart && !above.ends_sentence() && !self.has_reference()
    }
}

fn content(text: &str) -> Result<Vec<Line<'_>>, UnclearList> {
    let all = Vec::from_iter((1..).zip(text.lines()).map(|(number, raw)| {
        let space = raw.chars().take_while(|c| c.is_whitespace());
        let indent = space.map(|c| if c == '\t' { 4 } else { 1 }).sum();
        Line { number, indent, text: raw.trim(), is_code: false, is_apart: false, heading: None }
    }));
    let (mut lines, mut is_apart, mut heading) = (Vec::<Line<'_>>::new(), true, None);
    let mut rest = after_front_matter(&all);
    while let [line, later @ ..] = rest {
        let mut line = Line { is_apart, heading, ..*line };
        let end = |found: Option<usize>| found.ok_or_else(|| line.doubt(Doubt::Unclosed));
        let mut taken = 1;
        is_apart = true;
        if line.text.starts_with("<!--") {
            taken += end(rest.iter().position(|it| it.text.contains("-->")))?;
            if !rest[taken - 1].text.ends_with("-->") {
                return Err(rest[taken - 1].doubt(Doubt::Stray));
            }
        } else if let Some(fence) = fence(line.text) {
            taken += 1 + end(later.iter().position(|it| it.text.starts_with(fence)))?;
            lines.extend(rest[..taken].iter().map(|it| Line { is_code: true, ..*it }));
        } else if is_heading(line.text) {
            // One that is indented is a remark within a task.
            if lines.first().is_none_or(|first| line.indent <= first.indent) {
                heading = Some(line.text);
            }
        } else if line.text.is_empty() || line.text.starts_with("//") || is_rule(line.text) {
        } else if let Some(under) = later.first().filter(|it| is_rule(it.text))
            && line.item().is_none()
            && lines.first().is_none_or(|first| line.indent <= first.indent)
        {
            // Three dashes may as well be a line between two tasks.
            let is_underline = under.text.starts_with('=') || under.text.len() > 3;
            let leads = later.iter().skip(1).find(|it| !it.text.is_empty()).and_then(Line::item);
            if !line.is_apart || !(is_underline || line.is_label() || leads.is_some()) {
                return Err(line.doubt(Doubt::Title));
            }
            heading = Some(line.text);
        } else {
            if line.text.ends_with("-->") {
                line.text = line.text.rsplit_once("<!--").map_or(line.text, |it| it.0.trim_end());
            }
            lines.push(line);
            (is_apart, heading) = (false, None);
        }
        rest = &rest[taken..];
    }
    Ok(lines)
}

fn after_front_matter<'a, 'b>(lines: &'a [Line<'b>]) -> &'a [Line<'b>] {
    let lines = &lines[lines.iter().take_while(|it| it.text.is_empty()).count()..];
    let [open, first, ..] = lines else { return lines };
    let key = first.text.split_once([':', '=']).map(|(key, _)| key.trim_end());
    let is_matter = matches!(open.text, "---" | "+++") && key.is_some_and(|it| !it.contains(' '));
    let close = lines[1..].iter().position(|it| it.text == open.text);
    close.filter(|_| is_matter).map_or(lines, |at| &lines[at + 2..])
}

fn fence(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(['`', '~']);
    Some(&text[..text.len() - rest.len()]).filter(|it| it.len() >= 3 && !rest.contains('`'))
}

/// A comment is one too, and `#12` is neither.
fn is_heading(text: &str) -> bool {
    let is_issue = |rest: &str| {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit());
        after.len() < rest.len() && !after.starts_with(char::is_alphabetic)
    };
    text.strip_prefix('#').is_some_and(|rest| !is_issue(rest))
}

fn is_rule(text: &str) -> bool {
    text.len() >= 3 && text.chars().all(|c| "-=*_ ".contains(c))
}

/// Whether the tasks are the lines with marks. If not, those are the details of plain lines.
fn has_marked_tasks(lines: &[Line<'_>]) -> Result<bool, UnclearList> {
    let Some(first) = lines.iter().find(|it| it.item().is_some()) else { return Ok(false) };
    let is_outer = |line: &Line<'_>| !line.is_code && line.indent + 2 <= first.indent;
    let outer = Vec::from_iter((0..lines.len()).filter(|at| is_outer(&lines[*at])));
    let leads = |at: &usize| lines.get(at + 1).is_some_and(|next| !is_outer(next));
    match outer[..] {
        [] => Ok(true),
        _ if outer.iter().any(|at| lines[*at].item().is_some()) => Ok(true),
        [at] if lines[at].is_label() || lines[at].ends_sentence() => Ok(true),
        [at, ..] if outer.iter().all(leads) => Err(lines[at].doubt(Doubt::Title)),
        // Only the last leads to a list, so the others may be a title.
        [.., at] if lines[at].is_label() && !outer[..outer.len() - 1].iter().any(leads) => {
            if lines[0].is_title() { Ok(true) } else { Err(lines[at].doubt(Doubt::Title)) }
        }
        _ => Ok(false),
    }
}

struct Task {
    text: String,
    indent: usize,
    is_done: bool,
}

impl Task {
    /// `heading` is the one that it stands under.
    fn new(line: &Line<'_>, heading: Option<&str>) -> Result<Self, UnclearList> {
        let (tick, text) =
            line.item().map_or_else(|| after_box(line.text), |it| (it.tick, it.text));
        let heading = heading.unwrap_or_default().trim_matches(|c: char| !c.is_alphabetic());
        let is_aside = is_in("done completed finished notes", &heading.to_lowercase());
        if tick == Some(Tick::Other) || (tick.is_none() && (is_aside || text.ends_with("(done)"))) {
            return Err(line.doubt(Doubt::Status));
        }
        Ok(Self { text: text.to_owned(), indent: line.indent, is_done: tick == Some(Tick::Done) })
    }

    fn add(&mut self, line: &Line<'_>, above: &Line<'_>) {
        if line.is_code || above.is_code || line.is_apart || line.item().is_some() {
            self.text += "\n";
            self.text += &" ".repeat(line.indent.saturating_sub(self.indent));
        } else {
            self.text += " ";
        }
        self.text += line.text;
    }
}

fn marked(lines: &[Line<'_>]) -> Result<Vec<Task>, UnclearList> {
    let mut tasks = Vec::<Task>::new();
    let (mut heading, mut number) = (None, None);
    // Whether the last task can still be added to, and whether bullets are parts of numbered ones.
    let (mut is_open, mut bullets_are_parts) = (false, false);
    for (at, line) in lines.iter().enumerate() {
        let above = &lines[at.saturating_sub(1)];
        heading = line.heading.or(heading);
        is_open &= line.heading.is_none() || line.indent > tasks.last().map_or(0, |it| it.indent);
        let task = tasks.last_mut().filter(|_| is_open);
        let next_number = || lines[at..].iter().find_map(|it| it.item()?.number);
        match (line.item(), task) {
            (Some(_), Some(task)) if line.indent >= task.indent + 2 => task.add(line, above),
            (Some(Item { number: None, .. }), Some(task))
                if number.is_some_and(|it: u32| {
                    bullets_are_parts || next_number() == it.checked_add(1)
                }) =>
            {
                bullets_are_parts = true;
                task.add(line, above);
            }
            (Some(item), _) => {
                tasks.push(Task::new(line, heading)?);
                (is_open, number) = (true, item.number);
            }
            (None, Some(task)) if line.is_code || line.indent > task.indent => {
                task.add(line, above)
            }
            (None, Some(task)) if !line.is_label() && line.seems_to_go_on(task, above) => {
                task.add(line, above);
            }
            (None, _) => {
                let leads = lines[at..].iter().any(|it| it.item().is_some());
                let is_bold = line.text.starts_with("**") && line.text.ends_with("**");
                let wraps = (line.is_full() || line.dangles())
                    && lines.get(at + 1).is_some_and(|it| !it.is_apart);
                let is_intro =
                    !is_open && (at == 0 || line.is_code || line.ends_sentence() || wraps);
                let is_task = line.has_reference() && !line.ends_sentence() && !wraps;
                if !leads || is_task || !(is_intro || is_bold || line.is_label()) {
                    return Err(line.doubt(Doubt::Stray));
                }
                heading = Some(line.text).filter(|_| is_bold || line.is_label()).or(heading);
                is_open = false;
            }
        }
    }
    Ok(tasks)
}

fn plain(lines: &[Line<'_>]) -> Result<Vec<Task>, UnclearList> {
    let mut tasks = Vec::<Task>::new();
    let mut heading = None;
    let has_paragraphs = lines.iter().skip(1).any(|it| it.is_apart && it.heading.is_none());
    for (at, line) in lines.iter().enumerate() {
        let (above, below) = (&lines[at.saturating_sub(1)], lines.get(at + 1));
        heading = line.heading.or(heading);
        if let Some(task) = tasks.last_mut() {
            let goes_on = line.seems_to_go_on(task, above);
            let dangles = above.dangles() && above.item().is_none() && !line.is_apart;
            let is_wrapped = goes_on && (above.is_full() || line.indent > task.indent);
            let belongs = line.is_code || line.indent >= task.indent + 2;
            if belongs || (goes_on && dangles) || (is_wrapped && has_paragraphs) {
                task.add(line, above);
                continue;
            } else if is_wrapped || dangles {
                return Err(line.doubt(Doubt::Wrapped));
            }
        }
        if line.is_code || line.text.starts_with(['|', '>']) {
            return Err(line.doubt(Doubt::NoList));
        }
        let has_parts = below.is_some_and(|it| it.is_code || it.indent >= line.indent + 2);
        if (at == 0 && line.is_title()) || (line.is_label() && !has_parts && below.is_some()) {
            heading = Some(line.text);
            continue;
        }
        // It stands alone above lines that stand together.
        let is_set_apart = matches!(lines, [_, second, third, ..]
            if at == 0 && second.is_apart && second.heading.is_none() && !third.is_apart
                && third.indent <= second.indent && !second.is_full() && !second.dangles());
        let heads_lines = line.is_label()
            && lines.get(at + 2).is_some_and(|it| {
                it.indent > line.indent
                    && !it.is_code
                    && it.item().is_none()
                    && !lines[at + 1].is_full()
            });
        if (is_set_apart && !line.has_reference()) || heads_lines {
            return Err(line.doubt(Doubt::Title));
        }
        tasks.push(Task::new(line, heading)?);
    }
    Ok(tasks)
}
