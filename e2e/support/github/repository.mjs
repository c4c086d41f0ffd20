/** A repository of the mock GitHub: a real bare one, with pull requests and issues beside it. */

import { spawnSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";

const GIT_ENV = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };

export class Repository {
	defaultBranch = "main";
	pulls = [];
	issues = [];
	#commits = 0;

	constructor(name, path, bare, access) {
		this.name = name;
		this.owner = name.split("/")[0];
		this.url = `http://github.localhost/${name}`;
		this.path = path;
		this.access = access;
		mkdirSync(dirname(path), { recursive: true });
		if (bare) symlinkSync(bare, path);
		else this.#git(["init", "--quiet", "--bare", "--template=", `--initial-branch=${this.defaultBranch}`]);
	}

	/** `undefined` if git fails. */
	#git(args, input) {
		const options = { env: GIT_ENV, input, encoding: "utf8" };
		const { status, stdout } = spawnSync("git", ["--git-dir", this.path, ...args], options);
		return status === 0 ? stdout : undefined;
	}

	tip(branch) {
		return this.#git(["show-ref", "--verify", "--hash", `refs/heads/${branch}`])?.trim();
	}

	has(commit) {
		return this.#git(["cat-file", "-e", `${commit}^{commit}`]) !== undefined;
	}

	isAncestor(older, newer) {
		return this.#git(["merge-base", "--is-ancestor", older, newer]) !== undefined;
	}

	read(commit, path) {
		return this.#git(["cat-file", "blob", `${commit}:${path}`]);
	}

	/** A folder of the default branch, as the contents API lists it. */
	list(folder) {
		const lines = this.#git(["ls-tree", "-z", `${this.defaultBranch}:${folder}`])?.split("\0");
		return lines?.filter(Boolean).map((line) => {
			const [about, name] = line.split("\t");
			const type = about.includes(" tree ") ? "dir" : "file";
			return { name, path: folder ? `${folder}/${name}` : name, type };
		});
	}

	commit(branch, files, { amend = false } = {}) {
		const data = (text) => `data ${Buffer.byteLength(text)}\n${text}`;
		const parent = amend ? `${this.tip(branch)}^` : (this.tip(branch) ?? this.tip(this.defaultBranch));
		const lines = [`commit refs/heads/${branch}`, "committer Someone <someone@example.invalid> 0 +0000"];
		lines.push(data(`Change ${++this.#commits} of ${this.name}`));
		if (parent) lines.push(`from ${parent}`);
		for (const [path, text] of Object.entries(files)) lines.push(`M 100644 inline ${path}`, data(text));
		this.#git(["fast-import", "--quiet", "--force"], `${lines.join("\n")}\n`);
		return this.tip(branch);
	}

	permission(login) {
		return login === this.owner ? "admin" : (this.access[login] ?? "none");
	}

	canWrite(login) {
		return ["admin", "write"].includes(this.permission(login));
	}

	/** As on GitHub, someone who may only read is a collaborator too. */
	association(login) {
		if (login === this.owner) return "OWNER";
		return login in this.access ? "COLLABORATOR" : "NONE";
	}

	nextNumber() {
		return this.pulls.length + this.issues.length + 1;
	}

	pull(number) {
		return this.pulls.find((pull) => pull.number === number);
	}

	issue(number) {
		return this.issues.find((issue) => issue.number === number);
	}
}
