//! Telling from git's words why it refused, and what the person can do about it. Pure.
//!
//! Hooks print before git does and may print anything, so only git's closing lines are believed.

/// Why git refused a commit, a push or a fetch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// What stands in the way.
    pub kind: RefusalKind,
    /// What the person can do, in whole sentences.
    pub fix: &'static str,
}

/// What stands in git's way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RefusalKind {
    /// The remote does not let git in, is not trusted, or would not move the branch.
    Remote,
    /// The remote's branch is not at the commit that the push had a lease on.
    Moved,
    /// The commit could not be signed.
    Signing,
    /// Git has no name or address for the author.
    Identity,
    /// The project's pre-push hook refused.
    PrePushHook,
    /// Anything else, which includes a hook that refuses a commit.
    Other,
}

const NO_LOGIN: &str = "Git has no credentials that the remote accepts, and wf cannot prompt for \
    them. Store them with a credential helper (for GitHub, `gh auth setup-git`), or set \
    GIT_ASKPASS.";
const NO_SSH_KEY: &str = "The server accepted none of your SSH keys, and wf cannot prompt for a \
    passphrase. Load your key with `ssh-add`, and check that the server has its public half.";
const NO_ACCESS: &str = "Your account has no access to that repository. Ask for it, or add your \
    fork as a remote and name it with `git config remote.pushDefault NAME`.";
const UNKNOWN_HOST: &str = "SSH does not know this server yet. Run `git ls-remote` on the remote \
    in a terminal, compare the fingerprint with the one that the host publishes, and accept it.";
const CHANGED_HOST: &str = "The server's key is not the one that SSH remembers. Ask its owner \
    whether it changed, and only then forget the old one with `ssh-keygen -R HOST`.";
const UNTRUSTED_CERTIFICATE: &str = "The server's certificate is not trusted. If your organisation \
    issues its own, name its authority with `git config http.sslCAInfo FILE`.";
const BEHIND: &str = "The remote's branch has commits that yours lacks, and wf never overwrites \
    them. Bring them in with `git pull`.";
const REJECTED: &str = "The remote's rules do not allow this push. Meet the rule that it names, or \
    push to another branch or to a fork.";

const UNSIGNED: Refusal = Refusal {
    kind: RefusalKind::Signing,
    fix: "Git could not sign, and wf cannot prompt for a passphrase. Check `git config \
          user.signingKey`, and unlock the key in a terminal: `echo | gpg --clearsign` for GPG, \
          or `ssh-add` for SSH.",
};
const MOVED: Refusal = Refusal {
    kind: RefusalKind::Moved,
    fix: "The remote's branch is not where wf left it, so wf does not overwrite it.",
};
const NO_IDENTITY: Refusal = Refusal {
    kind: RefusalKind::Identity,
    fix: "Tell git who you are with `git config --global user.name NAME` and `git config --global \
          user.email ADDRESS`.",
};
const PRE_PUSH_HOOK: Refusal = Refusal {
    kind: RefusalKind::PrePushHook,
    fix: "The project's pre-push hook refused. What it reports has to be fixed first.",
};
const OTHER: Refusal =
    Refusal { kind: RefusalKind::Other, fix: "Put right what git or its hook reports." };

/// What git, SSH or curl say, in lower case, when the remote does not let git in. The first counts.
const CONNECTION_SIGNS: [(&[&str], &str); 6] = [
    (&["remote host identification has changed"], CHANGED_HOST),
    (&["host key verification failed"], UNKNOWN_HOST),
    (&["ssl certificate problem", "certificate verification failed"], UNTRUSTED_CERTIFICATE),
    (&["permission denied (", "too many authentication failures"], NO_SSH_KEY),
    (
        &[
            "could not read username",
            "could not read password",
            "authentication failed",
            "returned error: 401",
        ],
        NO_LOGIN,
    ),
    (
        &[
            "returned error: 403",
            "permission to ",
            "repository not found",
            "not allowed to push",
            "marked as read only",
        ],
        NO_ACCESS,
    ),
];

impl Refusal {
    /// Reads the words of [`CommitOutcome::Refused`](crate::CommitOutcome::Refused), or the text of
    /// an error from a commit.
    pub fn of_commit(words: &str) -> Self {
        let last_line = words.trim_end().lines().last().unwrap_or_default();
        let ends_with_any = |signs: &[&str]| signs.iter().any(|sign| last_line.contains(sign));
        let is_unwritable = words.contains("insufficient permission for adding an object");
        if ends_with_any(&[
            "fatal: unable to auto-detect email",
            "fatal: empty ident name",
            "fatal: no email was given",
            "fatal: no name was given",
        ]) {
            NO_IDENTITY
        } else if ends_with_any(&["gpg.ssh.defaultKeyCommand", "gpg failed to sign"])
            || (ends_with_any(&["fatal: failed to write commit object"]) && !is_unwritable)
        {
            UNSIGNED
        } else {
            OTHER
        }
    }

    /// Reads the text of an error from a push or a fetch.
    pub fn of_push(words: &str) -> Self {
        let words = words.to_lowercase();
        let Some((before, _)) = words.rsplit_once("error: failed to push some refs") else {
            return Self::of_connection(&words);
        };
        // Git has reached the remote. It names the branch unless the hook stopped it first.
        let last_line = before.lines().last().unwrap_or_default();
        let says = |sign: &str| last_line.contains(sign);
        if says("! [rejected]") && says("(stale info)") {
            MOVED
        } else if says("! [rejected]") {
            Self::by_remote(BEHIND)
        } else if says("! [remote rejected]") {
            Self::by_remote(REJECTED)
        } else if says("! [remote failure]") || says("remote end hung up") {
            OTHER
        } else if says("fatal: could not read username")
            || says("fatal: could not read password")
            || before.contains("batch response: authentication required")
            || before.contains("batch response: git credentials for")
        {
            // A hook that uploads, as that of LFS does, needs credentials too.
            Self::by_remote(NO_LOGIN)
        } else {
            PRE_PUSH_HOOK
        }
    }

    fn of_connection(words: &str) -> Self {
        if words.contains("failed to sign the push certificate") {
            return UNSIGNED;
        }
        // Without this word git did not give up by itself, and the output may be a hook's.
        if !words.contains("fatal: ") {
            return OTHER;
        }
        let is_said = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        let known = CONNECTION_SIGNS.into_iter().find(|(signs, _)| is_said(signs));
        known.map_or(OTHER, |(_, fix)| Self::by_remote(fix))
    }

    fn by_remote(fix: &'static str) -> Self {
        Self { kind: RefusalKind::Remote, fix }
    }
}
