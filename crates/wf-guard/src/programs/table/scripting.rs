//! The tools of JavaScript, TypeScript, Python, Ruby, PHP, Perl, Lua and shell scripts.

use super::Does::{
    Custom, Files, FilesOrHere, First, Here, Last, Launches, Read, Remote, Run, System,
};
use super::{Program, program};
use crate::programs::{git, tools};

#[rustfmt::skip]
pub const PROGRAMS: &[Program] = &[
    // JavaScript and TypeScript
    program("node nodejs", &[("-v $", Read), ("-r|--require|--import", Run), ("-c|--check * $", Read)]).valued("-e -p"),
    program("npm pnpm yarn bun", &[
        ("-v $", Read), ("--dry-run", Run),
        ("ls|list|ll|la|view|info|show|v|why|explain|outdated|search|root|prefix|bin|whoami|help|fund|query|licenses|ping|get", Read),
        ("pkg|config|c get|list|ls", Read), ("run|run-script|version $", Read), ("pm ls|bin", Read),
        ("workspaces list|info", Read), ("cache ls|dir", Read), ("store path|status", Read),
        ("dist-tag|owner ls", Read), ("audit fix", Here), ("audit --fix", Here), ("audit", Read),
        ("publish|unpublish|deprecate|dist-tag|owner|access|token|star", Remote), ("npm publish", Remote),
        ("login|logout|adduser|link|ln|unlink|config|c|set|cache|store|global", System),
        ("install|i|add|uninstall|remove|rm|update|up|upgrade -g|--global", System),
        ("install|i|in|add|ci|clean-install|it|install-test|uninstall|un|remove|rm|r|update|up|upgrade|dedupe|prune|rebuild|init|create|version|pkg|pack|shrinkwrap|patch*|import", Here),
        ("workspace * add|remove|up|upgrade", Here),
        ("exec|x|dlx", Launches), ("--fix|--write|--updateSnapshot", Here),
        ("", Custom(tools::package_script)),
    ]).folder("--prefix -C --dir --cwd").valued("--workspace --filter -F --registry --loglevel"),
    program("npx pnpx bunx", &[("", Launches)]).valued("-p --package"),
    program("corepack nvm fnm volta", &[("ls|list|current|which", Read), ("install|uninstall|enable|disable|prepare|pin|alias", System)]),
    program("deno", &[("fmt --check", Read), ("fmt", FilesOrHere), ("lint --fix", Here), ("add|remove|install|init", Here), ("publish", Remote), ("upgrade", System)]),
    program("tsc", &[("-v|--showConfig", Read), ("--init", Here)]).outputs("--outDir --outFile"),
    program("prettier", &[("-w|--write", FilesOrHere), ("--plugin", Run), ("", Read)]).valued("--config --ignore-path --parser --log-level"),
    program("eslint oxlint stylelint standard xo tslint markdownlint markdownlint-cli2", &[("--fix", FilesOrHere), ("--init", Here)])
        .valued("-c --config --ext -f --format --rule").outputs("-o --output-file"),
    program("biome @biomejs/biome", &[("* --write|--fix|--apply*", FilesOrHere), ("init", Here)]),
    program("dprint taplo", &[("--check|--stdin", Read), ("fmt|format", FilesOrHere), ("check", Read)]),
    program("jest vitest playwright", &[("-u|--updateSnapshot|--update|--update-snapshots", Here), ("install", System)]).valued("-t"),
    program("esbuild", &[]).outputs("--outfile --outdir"),
    program("prisma", &[("migrate status|diff", Run), ("migrate|db", Remote), ("generate|format|init", Here)]),
    program("ncu npm-check-updates", &[("-u|--upgrade", Here)]),
    program("changeset lerna", &[("publish", Remote), ("version|add|init", Here)]),

    // Python
    program("python pypy py", &[("", Custom(tools::python))]),
    program("json.tool", &[("*", Files), ("", Read)]).valued("--indent"),
    program("venv virtualenv", &[("", Files)]).valued("-p --python --prompt"),
    program("tarfile zipfile", &[("-l|--list|-t|--test", Read), ("-c|--create", First), ("* $", Here), ("", Last)]),
    program("pip", &[
        ("-V $", Read), ("list|show|freeze|check|index|inspect|debug|help|hash", Read),
        ("config list|get|debug", Read), ("cache dir|info|list", Read), ("--dry-run", Run),
        ("install -t|--target|--prefix", Run), ("download|wheel -d|--dest|-w|--wheel-dir", Run),
        ("download|wheel|lock", Here), ("install|uninstall|config|cache", System),
    ]).outputs("-t --target --prefix -d --dest -w --wheel-dir"),
    program("uv", &[
        ("run", Launches), ("tool run", Launches), ("--dry-run|--check", Run),
        ("pip list|show|freeze|tree|check", Read), ("python|tool|cache list|find|dir", Read),
        ("pip compile", Run), ("pip|tool|python|cache|self", System), ("venv", FilesOrHere),
        ("add|remove|sync|lock|init|format", Here), ("version --bump", Here), ("publish", Remote),
    ]).folder("--directory --project").valued("--with -p --python --group --extra --package --from").outputs("-o --output-file"),
    program("uvx", &[("", Launches)]).valued("--with --from -p --python"),
    program("poetry pdm pipenv hatch rye pixi", &[
        ("run", Launches), ("--dry-run", Run), ("show|list|graph|info|check|about|search", Read), ("env info|list|show", Read),
        ("config --list", Read), ("version $", Read), ("publish", Remote), ("config|self|env|cache", System),
        ("add|remove|install|uninstall|update|lock|sync|init|new|version|fmt", Here),
    ]).folder("-C --directory").outputs("-o --output"),
    program("pipx conda mamba micromamba", &[
        ("run", Launches), ("list|info|search", Read), ("env list|export", Read),
        ("install|uninstall|remove|create|update|upgrade*|inject|env|clean", System),
    ]).valued("-n --name -p --prefix"),
    program("pyenv rbenv asdf mise", &[
        ("exec", Launches), ("version*|which|ls|list|current|root|prefix", Read), ("local|global $", Read),
        ("local|use|set", Here), ("install|uninstall|global", System),
    ]),
    program("black isort", &[("--check|--check-only|--diff|-c|--code|--stdout", Read), ("", Files)])
        .valued("-l --line-length -t --target-version --config --exclude --profile"),
    program("ruff", &[
        ("format --check|--diff", Read), ("format", FilesOrHere), ("--diff", Run),
        ("check --fix|--fix-only|--add-noqa", FilesOrHere), ("--fix|--fix-only", Here), ("clean", Here), ("rule|linter|version|config", Read),
    ]).valued("--select --ignore --config --line-length --extend-select").outputs("-o --output-file"),
    program("autopep8 yapf autoflake docformatter", &[("-i|--in-place", Files), ("", Read)]),
    program("pyupgrade", &[("", Files)]),
    program("2to3 codespell typos", &[("-w|--write|--write-changes", FilesOrHere), ("", Read)]),
    program("pytest py.test", &[("--snapshot-update", Here)]).valued("-k -m -p"),
    program("pip-compile pip-sync cookiecutter", &[("--dry-run", Run), ("", Here)]),
    program("pre-commit lefthook", &[("install|uninstall", Custom(git::manages_hooks)), ("install-hooks|autoupdate", Here)]),
    program("twine", &[("upload", Remote)]),
    program("alembic", &[("upgrade|downgrade|stamp", Remote), ("revision|init|merge", Here)]),
    program("django-admin manage.py", &[
        ("--check|--dry-run|--plan", Run), ("migrate|flush|loaddata|createsuperuser", Remote),
        ("makemigrations|startapp|startproject", Here),
    ]),

    // Ruby and Perl
    program("ruby perl", &[("-v|-V $", Read), ("", Custom(tools::perl_or_ruby))]),
    program("bundle bundler", &[
        ("-v $", Read), ("exec", Launches), ("list|show|info|outdated|version", Run), ("config $", Read), ("config get|list", Read),
        ("$", Here), ("install|update|add|remove|lock|init|clean|binstubs|config|gem|cache", Here),
    ]),
    program("gem", &[
        ("list|search|info|which|env*|contents|dependency|specification|outdated", Read), ("push|yank|owner", Remote),
        ("build|unpack|fetch", Here), ("install|uninstall|update|cleanup|pristine", System),
    ]),
    program("rubocop standardrb", &[("-a|-A|-x|--auto*|--fix*", FilesOrHere)]),
    program("rails rake", &[
        ("db:migrate:status|db:version", Run), ("db:*|release", Remote), ("generate|g|destroy|d|new", Here),
    ]),
    program("cpan cpanm", &[("", System)]),

    // PHP
    program("php", &[
        ("-v|-m|-i|--ini $", Read), ("-l", Read), ("artisan migrate:status", Run),
        ("artisan migrate*|db:seed|db:wipe", Remote), ("artisan make:*|key:generate|vendor:publish", Here),
    ]).valued("-r -d"),
    program("composer", &[
        ("--dry-run", Run), ("show|info|outdated|why*|depends|validate|licenses|audit|search", Read), ("exec", Launches),
        ("global|self-update", System), ("config * $", Read),
        ("install|i|update|u|upgrade|require|remove|init|create-project|dump-autoload|dumpautoload|bump|config", Here),
    ]).folder("-d --working-dir"),
    program("php-cs-fixer rector", &[("--dry-run", Run), ("fix|process", FilesOrHere)]),
    program("phpcbf pint", &[("--test", Run), ("", FilesOrHere)]),

    // Lua and shell scripts
    program("lua luajit", &[("-v $", Read)]),
    program("luac", &[("-p|-v|-o", Read), ("", Here)]).outputs("-o"),
    program("luarocks", &[("list|show|search|path|which", Read), ("install|remove|make|build|purge", System), ("init", Here), ("upload", Remote)]),
    program("stylua", &[("-c|--check", Read), ("", Files)]),
    program("shfmt", &[("-w|--write", Files), ("", Read)]).valued("-i"),
    program("shellcheck yamllint hadolint actionlint", &[("", Read)]),
];
