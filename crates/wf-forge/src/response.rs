//! Reading what `gh api --include` printed, and telling the kinds of failure apart.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde_json::Value;
use wf_base::process::{Ending, Output};

use crate::{Error, Result, clean};

/// The status with which `gh` says that it has no token at all.
const NEEDS_LOGIN: Ending = Ending::Exited(4);
/// GitHub's advice for a rate limit that names no time.
const USUAL_WAIT: Duration = Duration::from_secs(60);

/// An HTTP response, of any status.
#[derive(Clone, Debug)]
pub(crate) struct Response {
    pub status: u16,
    headers: BTreeMap<String, String>,
    pub body: String,
    /// Whether the same request had this answer the last time.
    pub is_old: bool,
}

impl Response {
    /// Failures that mean the same for every request are errors already.
    pub fn read(output: &Output, host: &str) -> Result<Self> {
        let not_logged_in = Error::NotLoggedIn { host: host.to_owned() };
        if output.ending == NEEDS_LOGIN {
            return Err(not_logged_in);
        }
        let complaint = complaint(output);
        let Some(response) = Self::parse(&String::from_utf8_lossy(&output.stdout)) else {
            // Go names a request that got no response as `Get "https://…": reason`.
            if complaint.contains("\"http") || complaint.contains("error connecting") {
                return Err(Error::Unreachable { words: complaint });
            }
            return Err(Error::Other { words: complaint });
        };
        if output.success() {
            return Ok(response);
        }
        if response.is_rate_limit() {
            return Err(Error::RateLimited { wait: response.wait() });
        }
        match response.status {
            401 => Err(not_logged_in),
            500.. => Err(Error::Unreachable { words: response.words() }),
            // The connection broke partway through the body.
            200..300 if response.json::<Value>().is_err() => {
                Err(Error::Unreachable { words: complaint })
            }
            _ => Ok(response),
        }
    }

    fn parse(printed: &str) -> Option<Self> {
        let (status_line, mut rest) = printed.strip_prefix("HTTP/")?.split_once('\n')?;
        let status = status_line.split_whitespace().nth(1)?.parse().ok()?;
        let mut headers = BTreeMap::new();
        loop {
            let (line, after) = rest.split_once('\n')?;
            rest = after;
            let Some((name, value)) = line.split_once(':') else { break };
            headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
        }
        Some(Self { status, headers, body: rest.to_owned(), is_old: false })
    }

    pub fn etag(&self) -> Option<&String> {
        self.headers.get("etag")
    }

    pub fn has_next_page(&self) -> bool {
        self.headers.get("link").is_some_and(|links| links.contains("rel=\"next\""))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.body).map_err(unreadable)
    }

    /// GraphQL reports a rate limit with status 200.
    fn is_rate_limit(&self) -> bool {
        let says_so = self.words().to_lowercase().contains("rate limit");
        match self.status {
            429 => true,
            403 => says_so || self.headers.contains_key("retry-after"),
            200 => says_so,
            _ => false,
        }
    }

    fn wait(&self) -> Duration {
        let seconds = |name: &str| self.headers.get(name)?.parse().ok().map(Duration::from_secs);
        if let Some(wait) = seconds("retry-after") {
            return wait;
        }
        // Every response names the next reset, but it matters only when the allowance is used up.
        if self.headers.get("x-ratelimit-remaining").is_some_and(|left| left == "0")
            && let Some(reset) = seconds("x-ratelimit-reset")
        {
            let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
            return reset.saturating_sub(now);
        }
        USUAL_WAIT
    }

    /// GitHub's reasons for a failure, fit to be shown.
    pub fn words(&self) -> String {
        let body: Value = self.json().unwrap_or_default();
        let mut reasons = Vec::new();
        reasons.extend(body["message"].as_str().map(str::to_owned));
        for error in body["errors"].as_array().into_iter().flatten() {
            if let Some(message) = error["message"].as_str().or(error.as_str()) {
                reasons.push(message.to_owned());
            } else if let Some(field) = error["field"].as_str() {
                reasons.push(format!("the {field} is {}", error["code"].as_str().unwrap_or("bad")));
            }
        }
        if reasons.is_empty() {
            return format!("HTTP status {}", self.status);
        }
        clean::line(&reasons.join(": "))
    }
}

/// What `gh` said. Queries are cut from URLs, because the address of a log is signed there.
fn complaint(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    let words: Vec<_> =
        said.split_whitespace().map(|word| word.split('?').next().unwrap_or(word)).collect();
    if words.is_empty() {
        return "`gh` gave no reason".to_owned();
    }
    clean::line(&words.join(" "))
}

pub(crate) fn unreadable(error: serde_json::Error) -> Error {
    Error::Other { words: clean::line(&format!("its answer could not be read: {error}")) }
}
