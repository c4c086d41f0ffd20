//! What a program would do, judging by its name and arguments.

use super::Step;

impl Step<'_> {
    /// Whether it changes the project's own files, as a formatter does.
    pub fn rewrites_files(&self) -> bool {
        let only_reports = self.arguments.iter().any(|word| {
            pattern!(r"^(--(check|check-only|check-formatted|dry-run|test|lint|verify-no-changes|no-fix)|--?diff)$")
                .is_match(word)
        });
        let asks_for_changes = self.arguments.iter().any(|word| {
            pattern!(r"^--(fix(-only|-unsafely|-layout)?|write|apply|apply-unsafe|in-place|auto-?correct(-all)?|updateSnapshot|update-snapshots?|snapshot-update)(=true)?$")
                .is_match(word)
        });
        if asks_for_changes {
            return true;
        }
        match (self.program(), self.subcommand()) {
            ("prettier" | "gofmt" | "goimports" | "gofumpt" | "shfmt", _) => {
                self.has_argument(&["-w"])
            }
            ("clang-format" | "autopep8" | "yapf" | "autoflake", _) => self.has_argument(&["-i"]),
            ("rubocop", _) => self.has_argument(&["-a", "-A"]),
            ("jest" | "vitest" | "ava", _) => self.has_argument(&["-u", "--update"]),
            ("isort" | "stylua", _) => !only_reports && !self.has_argument(&["-c"]),
            ("black" | "rustfmt" | "pint" | "phpcbf" | "rector" | "swiftformat", _)
            | ("cargo" | "go" | "deno" | "dprint" | "zig" | "terraform", "fmt")
            | ("ruff" | "mix" | "dotnet", "format")
            | ("php-cs-fixer", "fix") => !only_reports,
            ("codespell" | "typos" | "misspell", _) => {
                self.has_argument(&["-w", "--write-changes"])
            }
            ("golangci-lint" | "taplo", "fmt" | "format")
            | ("oxfmt" | "mdformat" | "pyproject-fmt", _) => !only_reports,
            ("yamlfmt", _) => !self.has_argument(&["-lint", "-dry"]),
            ("cargo", "sort") => !only_reports,
            ("go", "generate") | ("automd" | "doctoc" | "pyupgrade", _) => true,
            ("go", "mod") => self.has_argument(&["tidy"]) && !only_reports,
            // Their hooks are commonly formatters.
            ("pre-commit" | "prek" | "lint-staged", _) => true,
            _ => false,
        }
    }

    /// Whether it installs something, or sends something away.
    pub fn installs_or_publishes(&self) -> bool {
        let manager = pattern!(concat!(
            r"^(npm|pnpm|yarn|bun|lerna|changeset|pip3?|pipx|uv|poetry|pdm|pipenv|flit|hatch|twine",
            r"|cargo|rustup|go|gem|bundle|composer|git|docker|apt(-get)?|brew|playwright|jsr|deno)$",
        ));
        let verb = pattern!(
            r"^(ci|i|install|add|sync|get|update|dlx|publish|upload|push|release|deploy)$"
        );
        let service = pattern!(concat!(
            r"^(sudo|ssh|scp|gh|aws|gcloud|kubectl|codecov|coveralls|goveralls|semantic-release",
            r"|release-it|np|gh-pages|vercel|netlify|goreleaser)$",
        ));
        let mut operands = self.operands(&[]).into_iter().skip_while(|word| *word == "pip");
        match self.program() {
            "yarn" if self.subcommand().is_empty() => !self.has_argument(&["-v", "--version"]),
            "mvn" | "mvnw" | "gradle" | "gradlew" | "rake" => {
                operands.any(|goal| pattern!("^(deploy|publish|release)").is_match(goal))
            }
            program if manager.is_match(program) => {
                operands.next().is_some_and(|it| verb.is_match(it))
            }
            "mypy" => self.has_argument(&["--install-types"]),
            program => service.is_match(program),
        }
    }

    /// Whether it waits for changes and never ends, even with `CI=true`.
    pub fn watches(&self) -> bool {
        let is_told_not_to = self.arguments.iter().any(|word| {
            pattern!(r"^--(watch(All)?=false|no-watch|single-?[rR]un(=true)?)$").is_match(word)
        });
        if is_told_not_to || self.values_of(&["--watch", "--watchAll"]).contains(&"false") {
            return false;
        }
        if self.has_argument(&["--watch", "--watchAll", "--watch=true", "--watchAll=true"]) {
            return true;
        }
        match (self.program(), self.subcommand()) {
            ("vitest", "watch" | "dev") | ("cargo", "watch") | ("mix", "test.watch") => true,
            ("ng", "test") | ("cypress", "open") => true,
            ("karma", "start") => !self.is_karma_set_to_run_once(),
            ("mocha" | "vitest" | "ava" | "tsc", _) => self.has_argument(&["-w"]),
            ("nodemon" | "watchexec" | "ptw" | "pytest-watch" | "entr" | "onchange", _) => true,
            _ => false,
        }
    }

    fn is_karma_set_to_run_once(&self) -> bool {
        let settings = self.operands(&["--browsers"]).get(1).copied().unwrap_or("karma.conf.js");
        pattern!(r"singleRun:\s*true").is_match(&self.folder.read(settings))
    }

    /// Whether it only looks for faults in the text: a linter, a type checker or a format check.
    pub fn lints(&self) -> bool {
        let linter = pattern!(concat!(
            r"^(tsd|flow|svelte-check|attw|prettier|biome|xo|standard|jshint|knip|ruff|black|isort",
            r"|flake8|mypy|pyright|rubocop|phpstan|psalm|phpcs|php-cs-fixer|pint|shellcheck|luacheck",
            r"|gofmt|gofumpt|goimports|staticcheck|revive|errcheck|stylua|selene|shfmt|standardrb",
            r"|ty|pyrefly|basedpyright|(mypy\.)?stubtest|pycodestyle|pydocstyle|pyflakes|bandit|vulture",
            r"|autoflake|doc8|rstcheck|zizmor|validate-pyproject|pyproject-fmt",
            r"|editorconfig-checker|ineffassign|misspell|nilaway|deptry|lint-imports|slotscheck|yamlfmt",
            r"|interrogate|codespell|typos|cspell|tstyche|oxfmt|mdformat|markdownlint-cli2|.*lint)$",
        ));
        match (self.program(), self.subcommand()) {
            ("cargo", "clippy" | "fmt" | "check" | "machete" | "shear" | "sort")
            | ("go", "vet")
            | ("mix", "format") => true,
            ("deno", "lint" | "fmt" | "check") | ("mix", "credo" | "dialyzer") => true,
            ("dart" | "flutter", "analyze") | ("dotnet", "format") | ("srb", "tc") => true,
            ("dprint" | "taplo" | "astro", "check")
            | ("taplo" | "zig", "fmt" | "format")
            | ("next" | "ng", "lint") => true,
            ("clang-format", _) => self.has_argument(&["--dry-run", "-n"]),
            ("python", "manage.py") => self.has_argument(&["check", "--check"]),
            ("tsc" | "tsgo" | "vue-tsc", _) => {
                let settings = self.folder.document("tsconfig.json");
                self.has_argument(&["--noEmit"]) || settings["compilerOptions"]["noEmit"] == true
            }
            (program, _) => linter.is_match(program),
        }
    }

    /// Whether it is known to run no tests: a linter, a compiler, an installer or a shell utility.
    pub fn runs_no_tests(&self) -> bool {
        let known = pattern!(concat!(
            r"^(:|\[\[?|\}|true|false|exit|echo|printf|set|export|source|\.|test|for|fi|done|trap",
            r"|rm|rimraf|mkdir|cp|mv|ln|cat|touch|chmod|sleep|grep|sed|awk|tee|which|command|git",
            r"|npm|pnpm|yarn|pip3?|uv|poetry|bundle|composer|cargo|go|cc|gcc|g\+\+|clang|ar",
            r"|tsc|vue-tsc|tsd|tsup|babel|rollup|webpack|vite|esbuild|flow|svelte-check|attw",
            r"|prettier|biome|xo|standard|jshint|knip|ruff|black|isort|flake8|mypy|pyright",
            r"|rubocop|phpstan|psalm|phpcs|php-cs-fixer|pint|shellcheck|luacheck|gofmt|.*lint)$",
        ));
        known.is_match(self.program())
    }

    /// Whether it needs browsers, containers or a running application.
    pub fn needs_services(&self) -> bool {
        pattern!(r"^(playwright|cypress|wdio|nightwatch|testcafe|detox|start-server-and-test|docker(-compose)?)$")
            .is_match(self.program())
    }
}
