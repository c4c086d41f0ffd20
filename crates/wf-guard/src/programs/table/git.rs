//! Git's subcommands, each as a program of its own.

use super::Does::{Custom, First, Here, Read, Remote, Run, System};
use super::{Program, program};
use crate::programs::{files, git};

#[rustfmt::skip]
pub const SUBCOMMANDS: &[Program] = &[
    program("status blame annotate rev-parse rev-list merge-base ls-files ls-tree cat-file \
        for-each-ref show-ref show-branch name-rev describe check-ignore check-attr check-mailmap \
        check-ref-format count-objects cherry var version help verify-commit verify-tag verify-pack \
        patch-id stripspace column show-index get-tar-commit-id request-pull fast-export \
        fmt-merge-msg", &[("", Read)]),
    program("log show diff whatchanged shortlog diff-tree diff-index diff-files range-diff",
        &[("--ext-diff", Run), ("", Read)]).valued("-S -G -L --grep --author").outputs("--output"),
    program("grep", &[("-O|--open-files-in-pager", Run), ("", Read)]).valued("-e -f -A -B -C"),
    program("ls-remote", &[("--upload-pack", Run), ("", Read)]),
    program("archive", &[("--exec", Run), ("", Read)]).outputs("-o --output"),
    program("format-patch", &[("--stdout|-o|--output-directory|--output", Read), ("", Here)])
        .outputs("-o --output-directory --output"),
    program("branch", &[
        ("-d|-D|-m|-M|-c|-C|-f|-u|--delete|--move|--copy|--force|--set-upstream*|--unset-upstream|--edit-description", Here),
        ("-l|--list|-a|--all|-r|--remotes|--contains|--no-contains|--merged|--no-merged|--points-at", Read),
        ("$", Read), ("", Here),
    ]).valued("--sort --format"),
    program("tag", &[
        ("-d|--delete|-a|--annotate|-s|-f|--force|-m|-F", Here),
        ("-l|--list|-n|-v|--verify|--contains|--no-contains|--merged|--no-merged|--points-at", Read),
        ("$", Read), ("", Here),
    ]).valued("--sort --format -m -F"),
    program("stash", &[("list|show", Read), ("", Here)]).valued("-m --message").outputs("--output"),
    program("remote", &[("$", Read), ("show|get-url", Read), ("prune -n|--dry-run", Read), ("", Here)]),
    program("worktree", &[("list", Read), ("prune -n|--dry-run", Read), ("", Here)]),
    program("submodule", &[("$", Read), ("status|summary", Read), ("foreach", Custom(git::runs_command)), ("", Here)]),
    program("reflog", &[("expire|delete -n|--dry-run", Read), ("expire|delete|drop|write", Here), ("", Read)]),
    program("notes", &[("$", Read), ("list|show|get-ref", Read), ("", Here)]).valued("--ref"),
    program("bisect", &[("log|view|visualize|terms|help", Read), ("", Here)]),
    program("sparse-checkout", &[("list|check-rules", Read), ("", Here)]),
    program("symbolic-ref", &[("-d|--delete", Here), ("* $", Read), ("", Here)]),
    program("replace", &[("-l|--list", Read), ("$", Read), ("", Here)]),
    program("rerere", &[("status|diff|remaining", Read), ("", Here)]),
    program("bundle", &[("create", First), ("verify|list-heads", Read), ("", Here)]),
    program("commit-graph multi-pack-index", &[("verify", Read), ("", Here)]),
    program("lfs", &[("ls-files|status|env|version|locks", Read), ("track $", Read), ("push|lock|unlock", Remote), ("", Here)]),
    program("merge-tree", &[("--write-tree", Here), ("* * *", Read), ("", Here)]),
    program("hash-object", &[("-w", Here), ("", Read)]),
    program("fsck", &[("--lost-found", Here), ("", Read)]),
    program("interpret-trailers", &[("--in-place", Here), ("", Read)]),
    program("merge-file", &[("-p|--stdout", Read), ("", First)]).valued("-L"),
    program("config", &[("", Custom(git::config))]),
    program("apply", &[("--apply", Here), ("--check|--stat|--numstat|--summary", Read), ("", Custom(files::record_patched_files))]),
    program("add stage prune prune-packed", &[("-n|--dry-run", Read), ("", Here)]),
    program("clean", &[("-n|--dry-run", Read), ("", Here)]).valued("-e --exclude"),
    program("rm", &[("-n|--dry-run", Read), ("--cached", Here), ("", Custom(git::rm))]),
    program("mv", &[("-n|--dry-run", Read), ("", Custom(files::rename))]),
    program("checkout restore", &[("", Custom(git::checkout_or_restore))]),
    program("commit", &[("--dry-run", Read), ("", Here)]).valued("-m --message -F"),
    program("fetch", &[("--dry-run", Read), ("", Here)]),
    program("push", &[("-n|--dry-run", Read), ("", Remote)]).valued("-o"),
    program("send-email send-pack imap-send svn p4", &[("", Remote)]),
    program("init", &[("", Custom(git::init))]),
    program("clone", &[("", Custom(git::clone))]),
    program("maintenance credential", &[("", System)]),
    program("switch reset merge rebase cherry-pick revert am pull gc repack pack-refs update-ref \
        update-index read-tree write-tree commit-tree mktree mktag checkout-index filter-branch \
        filter-repo fast-import mergetool subtree update-server-info unpack-objects index-pack \
        bugreport diagnose", &[("", Here)]).valued("-m --message"),
];
