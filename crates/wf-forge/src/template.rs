//! Finding a project's pull request template where GitHub looks for it.
//!
//! It is read from the forge, because the one that counts is on the default branch of the base
//! repository, which a clone may not have.

use serde::Deserialize;
use wf_base::file;

use crate::api::Api;
use crate::remote::encode;
use crate::{Error, Result};

/// In GitHub's order of preference.
const FOLDERS: [&str; 3] = [".github", "", "docs"];
const NAME: &str = "pull_request_template";

#[derive(Deserialize)]
struct Entry {
    name: String,
    path: String,
    #[serde(rename = "type")]
    kind: String,
}

impl Entry {
    fn is_folder(&self) -> bool {
        self.kind == "dir"
    }

    /// The name in lower case, without the extension of a text file.
    fn stem(&self) -> String {
        let name = self.name.to_lowercase();
        match name.rsplit_once('.') {
            Some((stem, "md" | "markdown" | "txt")) => stem.to_owned(),
            _ => name,
        }
    }
}

/// The repository's template, or else the one that its owner keeps for all repositories.
pub(crate) fn fetch(repository: &Api) -> Result<Option<String>> {
    if let Some(template) = fetch_from(repository)? {
        return Ok(Some(template));
    }
    let defaults = repository.with_repository(&format!("{}/.github", repository.owner()));
    match fetch_from(&defaults) {
        // A token that is limited to one repository may not look.
        Err(Error::NoAccess { .. }) => Ok(None),
        result => result,
    }
}

fn fetch_from(repository: &Api) -> Result<Option<String>> {
    let Some(path) = locate(repository)? else { return Ok(None) };
    let template = repository.download(&contents_path(&path))?;
    Ok(template.and_then(|text| file::decode(text.as_bytes(), path.as_ref()).ok()))
}

fn locate(repository: &Api) -> Result<Option<String>> {
    let root = entries(repository, "")?;
    let mut collections = Vec::new();
    for folder in FOLDERS {
        let listing = if folder.is_empty() {
            &root
        } else if root.iter().any(|entry| entry.is_folder() && entry.name == folder) {
            &entries(repository, folder)?
        } else {
            continue;
        };
        for entry in listing.iter().filter(|entry| entry.stem() == NAME) {
            if !entry.is_folder() {
                return Ok(Some(entry.path.clone()));
            }
            collections.push(entry.path.clone());
        }
    }
    match collections.first() {
        Some(folder) => Ok(choose(entries(repository, folder)?)),
        None => Ok(None),
    }
}

/// Among several templates with no default, the choice is a person's, and GitHub applies none.
fn choose(mut templates: Vec<Entry>) -> Option<String> {
    templates.retain(|entry| !entry.is_folder() && !entry.name.starts_with('.'));
    if templates.len() > 1 {
        templates.retain(|entry| [NAME, "default"].contains(&entry.stem().as_str()));
    }
    templates.into_iter().next().map(|entry| entry.path)
}

fn entries(repository: &Api, folder: &str) -> Result<Vec<Entry>> {
    Ok(repository.find(&contents_path(folder))?.unwrap_or_default())
}

fn contents_path(path: &str) -> String {
    format!("/contents/{}", encode(path)).trim_end_matches('/').to_owned()
}
