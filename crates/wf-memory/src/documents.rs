//! Saving plans and solutions.

use jiff::civil::Date;
use wf_base::Project;
use wf_base::file;
use wf_base::text::{one_line, slug};

use crate::front_matter::{self, quoted};
use crate::json_file::check_size;
use crate::unicode::fold;
use crate::{Error, Notes, folder};

/// At four bytes a character, a name with its date and number stays under the usual 255 bytes.
const MAX_SLUG_CHARS: usize = 50;

/// A plan to save.
#[derive(Clone, Copy, Debug)]
pub struct Plan<'a> {
    /// The task.
    pub title: &'a str,
    /// The workflow that it belongs to.
    pub workflow_id: &'a str,
    /// When it was made.
    pub date: Date,
    /// The plan, in Markdown.
    pub text: &'a str,
}

/// What was learned in one TODO.
#[derive(Clone, Copy, Debug)]
pub struct Solution<'a> {
    /// The TODO's title.
    pub title: &'a str,
    /// The workflow that it belongs to.
    pub workflow_id: &'a str,
    /// The TODO's number, from 1.
    pub todo: usize,
    /// When it was finished.
    pub date: Date,
    /// What was learned, in Markdown.
    pub text: &'a str,
    /// The files that it concerns.
    pub files: &'a [String],
}

impl Notes {
    /// Saves a plan in a file of its own and returns its path. Saving the same again adds no file.
    /// The path is absolute if it lies outside the project.
    pub fn save_plan(&self, plan: &Plan<'_>) -> Result<String, Error> {
        let base = self.document_stem(&self.shelf.plans, &file_stem(plan.date, plan.title, "plan"));
        save(self, &base, &plan.file_text())
    }

    /// Saves a solution in a file of its own and returns its path. Saving the same again adds no file.
    /// The path is absolute if it lies outside the project.
    pub fn save_solution(&self, solution: &Solution<'_>) -> Result<String, Error> {
        let Solution { title, workflow_id, todo, date, text, files } = *solution;
        let mut header = common_header(title, date, workflow_id);
        header += &format!("type: solution\ntodo: {todo}\n");
        if !files.is_empty() {
            header += "files:\n";
            for file in files {
                header += &format!("  - {}\n", quoted(file));
            }
        }
        let base = self.document_stem(&self.shelf.solutions, &file_stem(date, title, "solution"));
        let path = save(self, &base, &file_text(&header, text))?;
        self.share(&path)?;
        Ok(path)
    }
}

impl Plan<'_> {
    /// What its file holds.
    pub fn file_text(&self) -> String {
        let header = common_header(self.title, self.date, self.workflow_id);
        file_text(&format!("{header}workflow: true\n"), self.text)
    }
}

/// Whether `text` is a plan or a solution that wf or `workflow-extension` saved.
pub fn is_saved_document(text: &str) -> bool {
    let field = |key| front_matter::field(text, key);
    field("workflow") == Some("true")
        || (field("type") == Some("solution") && field("workflowId").is_some())
}

/// No line ends in a space, which many projects' hooks would refuse.
fn file_text(header: &str, text: &str) -> String {
    let body = text.replace("\r\n", "\n").replace('\r', "\n");
    let lines: Vec<_> = body.lines().map(str::trim_end).collect();
    format!("---\n{header}---\n\n{}\n", lines.join("\n").trim_matches('\n'))
}

/// The lines of front matter that plans and solutions share.
fn common_header(title: &str, date: Date, workflow_id: &str) -> String {
    let is_plain = workflow_id.starts_with("wf-")
        && workflow_id.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let id = if is_plain { workflow_id.to_owned() } else { quoted(workflow_id) };
    format!("title: {}\ndate: {date}\nworkflowId: {id}\n", quoted(&one_line(title)))
}

/// `fallback` stands in for a title that has no letters or digits.
fn file_stem(date: Date, title: &str, fallback: &str) -> String {
    let slug = slug(&one_line(&fold(title)), MAX_SLUG_CHARS);
    if slug.is_empty() { format!("{date}-{fallback}") } else { format!("{date}-{slug}") }
}

/// Writes to `base.md`, or to the first of `base-2.md`, `base-3.md` and so on that is free.
fn save(project: &Project, base: &str, content: &str) -> Result<String, Error> {
    let mut path = format!("{base}.md");
    check_size(&path, content)?;
    let mut number = 1;
    loop {
        let full_path = project.root.join(&path);
        let is_free = full_path.symlink_metadata().is_err();
        // Another process can still take the name first, and then `write_new` returns false.
        if is_free && file::write_new(&full_path, content.as_bytes())? {
            return Ok(path);
        }
        let is_already_saved = folder::read(project, &path).is_ok_and(|saved| saved == content);
        if is_already_saved {
            return Ok(path);
        }
        number += 1;
        path = format!("{base}-{number}.md");
    }
}
