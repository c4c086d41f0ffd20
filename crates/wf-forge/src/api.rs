//! Requests about one repository, over REST and GraphQL.
//!
//! Everything goes through `gh api`, with texts as JSON on standard input. Unlike `gh pr`, it never
//! looks at the working directory, and it gives the HTTP status instead of a sentence.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::remote::encode;
use crate::response::{Response, unreadable};
use crate::{Error, Options, Result, gh};

/// A list that goes on for longer is an error, so that part of it is never taken for the whole.
const MAX_PAGES: usize = 100;

/// Paths are relative to the repository's own, such as `/pulls`.
#[derive(Clone, Debug)]
pub(crate) struct Api {
    pub host: String,
    /// As `owner/name`.
    pub repository: String,
    pub options: Options,
    /// The last answer from each endpoint, if reads are to be conditional.
    pub memory: Option<Arc<Mutex<HashMap<String, Response>>>>,
}

/// One page of a GraphQL connection.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page<T> {
    pub nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn next_cursor(&self) -> Option<String> {
        if self.page_info.has_next_page { self.page_info.end_cursor.clone() } else { None }
    }
}

impl Api {
    /// The same host and login, for another repository.
    pub fn with_repository(&self, repository: &str) -> Self {
        Self { repository: repository.to_owned(), ..self.clone() }
    }

    /// The same, for reading again and again.
    pub fn remembering(&self) -> Self {
        Self { memory: Some(Arc::default()), ..self.clone() }
    }

    pub fn owner(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    fn endpoint(&self, path: &str) -> String {
        format!("repos/{}{path}", encode(&self.repository))
    }

    fn run(&self, endpoint: &str, flags: &[&str], stdin: &[u8]) -> Result<Response> {
        let mut args = vec!["api", endpoint, "--hostname", &self.host, "--include"];
        args.extend(flags);
        Response::read(&gh::run(&args, stdin, &self.options)?, &self.host)
    }

    /// GitHub does not count an answer of "not modified" against the hourly limit.
    fn read(&self, path: &str) -> Result<Response> {
        let endpoint = self.endpoint(path);
        let Some(memory) = &self.memory else { return self.run(&endpoint, &[], &[]) };
        let mut memory = memory.lock().expect("nothing panics while it is held");
        let last = memory.get(&endpoint).cloned();
        // A token gains no permission by asking again.
        if let Some(refusal) = last.clone().filter(|it| it.status == 403) {
            return Ok(refusal);
        }
        let condition =
            last.as_ref().and_then(Response::etag).map(|it| format!("If-None-Match: {it}"));
        let flags = Vec::from_iter(condition.iter().flat_map(|it| ["--header", it]));
        let response = self.run(&endpoint, &flags, &[])?;
        if let Some(mut last) = last.filter(|_| response.status == 304) {
            last.is_old = true;
            return Ok(last);
        }
        memory.insert(endpoint, response.clone());
        Ok(response)
    }

    fn require_success(&self, response: Response) -> Result<Response> {
        match response.status {
            200..300 => Ok(response),
            403 | 404 => Err(self.no_access(&response)),
            _ => Err(Error::Other { words: response.words() }),
        }
    }

    fn no_access(&self, response: &Response) -> Error {
        Error::NoAccess { repository: self.repository.clone(), words: response.words() }
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        let response = self.read(path)?;
        self.require_success(response)?.json()
    }

    /// `None` if there is no such thing.
    pub fn find<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>> {
        let response = self.read(path)?;
        // GitHub answers 409 for the branches of a repository that has no commits.
        if matches!(response.status, 404 | 409) {
            return Ok(None);
        }
        self.require_success(response)?.json().map(Some)
    }

    pub fn send<T: DeserializeOwned>(&self, method: &str, path: &str, body: &Value) -> Result<T> {
        let flags = ["--method", method, "--input", "-"];
        let response = self.run(&self.endpoint(path), &flags, body.to_string().as_bytes())?;
        self.require_success(response)?.json()
    }

    /// A file or a log as it is, for the caller to clean. `None` if it is gone or not allowed.
    pub fn download(&self, path: &str) -> Result<Option<String>> {
        let endpoint = self.endpoint(path);
        // A recent `gh` prints no coloured log without the last flag, and an older one lacks it.
        let flags = ["--header", "Accept: application/vnd.github.raw", "--allow-escape-sequences"];
        let response = match self.run(&endpoint, &flags, &[]) {
            Err(Error::Other { words }) if words.contains("unknown flag") => {
                self.run(&endpoint, &flags[..2], &[])?
            }
            response => response?,
        };
        Ok((200..300).contains(&response.status).then_some(response.body))
    }

    /// Every page of a REST list, or `None` if there is no such list.
    fn pages(&self, path: &str) -> Result<Option<Vec<Response>>> {
        let joint = if path.contains('?') { '&' } else { '?' };
        let mut pages = Vec::new();
        for page in 1..=MAX_PAGES {
            let response = self.read(&format!("{path}{joint}per_page=100&page={page}"))?;
            if response.status == 404 && page == 1 {
                return Ok(None);
            }
            let is_last = !response.has_next_page();
            pages.push(self.require_success(response)?);
            if is_last {
                return Ok(Some(pages));
            }
        }
        Err(too_many_pages())
    }

    /// Whether a list is as it was when this [remembering](Self::remembering) reader last read it.
    pub fn is_unchanged(&self, path: &str) -> Result<bool> {
        Ok(self.pages(path)?.is_some_and(|pages| pages.iter().all(|it| it.is_old)))
    }

    /// All the items of a REST list, or `None` if there is no such list. `pointer` says where they
    /// are in each page, and is empty if the page is a bare array.
    pub fn find_list<T: DeserializeOwned>(
        &self,
        path: &str,
        pointer: &str,
    ) -> Result<Option<Vec<T>>> {
        let Some(pages) = self.pages(path)? else { return Ok(None) };
        let mut items = Vec::new();
        for page in pages {
            items.extend(read_at::<Vec<T>>(&page.json()?, pointer)?);
        }
        Ok(Some(items))
    }

    /// [`find_list`](Self::find_list) for a list that has to exist.
    pub fn list<T: DeserializeOwned>(&self, path: &str, pointer: &str) -> Result<Vec<T>> {
        self.find_list(path, pointer)?.ok_or_else(|| Error::NoAccess {
            repository: self.repository.clone(),
            words: "Not Found".to_owned(),
        })
    }

    /// The `data` of a query or a mutation, which may use the variables `owner` and `name`.
    /// Something that does not exist is null there.
    pub fn query(&self, query: &str, mut variables: Value) -> Result<Value> {
        if let Some((owner, name)) =
            self.repository.split_once('/').filter(|_| query.contains("$owner"))
        {
            variables["owner"] = owner.into();
            variables["name"] = name.into();
        }
        let request = json!({ "query": query, "variables": variables }).to_string();
        let response = self.run("graphql", &["--input", "-"], request.as_bytes())?;
        let response = self.require_success(response)?;
        let mut answer: Value = response.json()?;
        for error in answer["errors"].as_array().into_iter().flatten() {
            match error["type"].as_str() {
                Some("NOT_FOUND") if !answer["data"]["repository"].is_null() => {}
                Some("NOT_FOUND" | "FORBIDDEN" | "INSUFFICIENT_SCOPES") => {
                    return Err(self.no_access(&response));
                }
                _ => return Err(Error::Other { words: response.words() }),
            }
        }
        Ok(answer.get_mut("data").map(Value::take).unwrap_or_default())
    }

    /// The nodes of the connection at `pointer`, from the cursor in the variable `after` if there
    /// is one, to the end.
    pub fn query_list<T: DeserializeOwned>(
        &self,
        query: &str,
        mut variables: Value,
        pointer: &str,
    ) -> Result<Vec<T>> {
        let mut nodes = Vec::new();
        for _ in 0..MAX_PAGES {
            let page: Page<T> = read_at(&self.query(query, variables.clone())?, pointer)?;
            let next_cursor = page.next_cursor();
            nodes.extend(page.nodes);
            match next_cursor {
                Some(cursor) => variables["after"] = cursor.into(),
                None => return Ok(nodes),
            }
        }
        Err(too_many_pages())
    }
}

/// The part of `answer` that the JSON pointer names.
pub(crate) fn read_at<T: DeserializeOwned>(answer: &Value, pointer: &str) -> Result<T> {
    T::deserialize(answer.pointer(pointer).unwrap_or(&Value::Null)).map_err(unreadable)
}

fn too_many_pages() -> Error {
    Error::Other { words: format!("its answer has more than {MAX_PAGES} pages") }
}
