//! Whose words may become a task.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::api::Api;
use crate::remote::encode;
use crate::{Error, Result, clean};

/// Whether a person will read a task before the agent does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    /// The caller shows the task to a person first, so everyone's words are taken.
    Attended,
    /// Only CI's output and the words of people who are known to have write access are taken.
    #[default]
    Unattended,
}

/// An account as GraphQL describes it. One that was deleted is null there.
#[derive(Deserialize, PartialEq, Eq)]
pub(crate) struct Account {
    #[serde(deserialize_with = "clean::line_field")]
    login: String,
    #[serde(rename = "__typename")]
    kind: String,
}

/// Who wrote something.
pub(crate) struct Author {
    pub name: String,
    /// False also if GitHub would not say.
    pub can_write: bool,
}

impl Author {
    pub fn new(account: Option<&Account>, can_write: bool) -> Self {
        match account {
            // A bot repeats what anyone may have told it.
            Some(account) if account.kind == "Bot" => {
                Self { name: format!("@{}[bot]", account.login), can_write: false }
            }
            Some(account) => Self { name: format!("@{}", account.login), can_write },
            None => Self { name: "a deleted account".to_owned(), can_write: false },
        }
    }

    pub fn is_heard(&self, presence: Presence) -> bool {
        self.can_write || presence == Presence::Attended
    }

    /// The name, and how far to trust it.
    pub fn label(&self) -> String {
        let access = if self.can_write { "has" } else { "not known to have" };
        format!("{} ({access} write access)", self.name)
    }
}

/// Asks GitHub who can write to a repository, once for each account.
pub(crate) struct Writers<'a> {
    repository: &'a Api,
    known: BTreeMap<String, bool>,
}

#[derive(Deserialize)]
struct Permission {
    /// The role of maintainer is given as `write`, and that of triager as `read`.
    permission: String,
}

impl<'a> Writers<'a> {
    pub fn of(repository: &'a Api) -> Self {
        Self { repository, known: BTreeMap::new() }
    }

    /// Takes GitHub's word from a review, which it gives to those who may not ask, too.
    pub fn note(&mut self, account: Option<&Account>, can_write: bool) {
        if let Some(account) = account.filter(|it| it.kind == "User") {
            self.known.insert(account.login.clone(), can_write);
        }
    }

    /// `association` is GitHub's `authorAssociation`. Only `OWNER` proves anything: a member or a
    /// collaborator may be a mere reader, and a writer whose membership is private shows as neither.
    pub fn author(&mut self, account: Option<&Account>, association: &str) -> Result<Author> {
        let can_write = match account {
            // An app can have the same name as a person.
            Some(account) if account.kind == "User" => {
                association == "OWNER" || self.can_write(&account.login)?
            }
            _ => false,
        };
        Ok(Author::new(account, can_write))
    }

    fn can_write(&mut self, login: &str) -> Result<bool> {
        if let Some(can_write) = self.known.get(login) {
            return Ok(*can_write);
        }
        let path = format!("/collaborators/{}/permission", encode(login));
        let can_write = match self.repository.get::<Permission>(&path) {
            Ok(answer) => answer.permission == "admin" || answer.permission == "write",
            // GitHub tells only those who can write themselves.
            Err(Error::NoAccess { .. }) => false,
            Err(error) => return Err(error),
        };
        self.known.insert(login.to_owned(), can_write);
        Ok(can_write)
    }
}
