/**
 * A mock of GitHub for the real `gh`, on a Unix socket, with real bare repositories behind it.
 *
 * Import it, or run it as a program. The program prints `{dir, env}` as one JSON line, then reads
 * calls such as `["addRepository", "shop/cart"]` a line at a time, answers each with `{result}` or
 * `{error}`, and ends when its input is closed.
 *
 * With `env`, all of gh's requests go to the socket whatever their host, and git reaches
 * `git@HOST:owner/name.git` without a network. An imported mock cannot answer while its own process
 * is blocked, so do not run gh with `execFileSync`.
 *
 * If `MOCK_GITHUB_LOG` names a file, each request is added to it with its answer, as a JSON line.
 */

import { createHash } from "node:crypto";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { graphql, operationOf } from "./github/graphql.mjs";
import { Repository } from "./github/repository.mjs";
import { rest } from "./github/rest.mjs";

const HOST = "github.localhost";
const TOKEN = "mock-token";

export class MockGitHub {
	/** The login that the token belongs to. It can write to the repositories that it owns. */
	viewer = "me";
	/** The longest page of any list. */
	pageSize = 100;
	/** Gives the checks of a commit that `setChecks` has not: `({commit, read(path)}) => checks`. */
	ci = () => [];
	/** What the token may not do: any of `checks`, `actions`, `statuses`, `comment` and `resolve`. */
	denied = [];
	repositories = new Map();
	#checks = new Map();
	#faults = [];
	#requests = [];
	#lastId = 100;

	/** With `test`, the mock is removed when that test ends. */
	static async start(test) {
		const github = new MockGitHub();
		await once(github.server.listen(github.socket), "listening");
		test?.after(() => github.stop());
		return github;
	}

	constructor() {
		this.dir = realpathSync(mkdtempSync(join(tmpdir(), "gh-")));
		this.socket = join(this.dir, "socket");
		this.server = createServer((request, response) => this.#serve(request, response));
		mkdirSync(join(this.dir, "git"));
		writeFileSync(join(this.dir, "config.yml"), `version: "1"\nhttp_unix_socket: ${this.socket}\n`);
		// Git passes a host and then a command such as `git-upload-pack 'shop/cart.git'`.
		const ssh = join(this.dir, "ssh");
		writeFileSync(ssh, `cd "$(dirname "$0")/git" && eval "git \${2#git-}"\n`);
		this.env = {
			GH_CONFIG_DIR: this.dir,
			GH_HOST: HOST,
			GH_TOKEN: TOKEN,
			GH_TELEMETRY: "0",
			GH_NO_UPDATE_NOTIFIER: "1",
			GIT_SSH_COMMAND: `sh '${ssh}'`,
			GIT_SSH_VARIANT: "simple",
			// These keep gh from the person's own tokens, keyring and state.
			GITHUB_TOKEN: "",
			GH_ENTERPRISE_TOKEN: "",
			GITHUB_ENTERPRISE_TOKEN: "",
			DBUS_SESSION_BUS_ADDRESS: `unix:path=${join(this.dir, "no-keyring")}`,
			XDG_STATE_HOME: this.dir,
		};
	}

	stop() {
		this.server.closeAllConnections();
		this.server.close();
		rmSync(this.dir, { recursive: true, force: true });
	}

	/**
	 * Returns the remote's URL. `bare` adopts an existing bare repository, and `access` maps logins
	 * to `admin`, `write` or `read`. By default, the viewer can write.
	 */
	addRepository(name, { bare, access = { [this.viewer]: "write" }, formerName, defaultBranch } = {}) {
		const repository = new Repository(name, join(this.dir, "git", `${name}.git`), bare, access);
		if (defaultBranch) repository.defaultBranch = defaultBranch;
		this.repositories.set(name, repository);
		if (formerName) this.repositories.set(formerName, repository);
		return `git@${HOST}:${name}.git`;
	}

	/** Commits `files` to a branch as if someone had pushed them, and returns the commit. */
	commit(name, branch, files = {}) {
		return this.repositories.get(name).commit(branch, files);
	}

	/** Replaces a branch's last commit as if someone had forced a push, and returns the new one. */
	forcePush(name, branch, files = {}) {
		return this.repositories.get(name).commit(branch, files, { amend: true });
	}

	/** A fine-grained token is denied `checks`. */
	deny(...rights) {
		this.denied = rights;
	}

	/** Gives each commit one job, which fails while the file `path` holds `word`. */
	failWhile(path, word) {
		this.ci = ({ read }) => {
			const state = read(path)?.includes(word) ? "failure" : "success";
			return [{ name: "test", state, log: `error: ${path} has a ${word}` }];
		};
	}

	/**
	 * A check is `{name, state, log, summary, annotations: [{path, line, message}], kind, workflow}`.
	 * `state` is `pending` or one of GitHub's conclusions. `kind` is `job` (the default), `app`,
	 * `status`, or `workflow` for a run with no jobs. Of jobs with the same `workflow`, the later one
	 * is a new run that replaces the earlier.
	 */
	setChecks(commit, checks) {
		const complete = (check) => {
			const id = ++this.#lastId;
			return { id, kind: "job", workflow: id, ...check };
		};
		this.#checks.set(commit, checks.map(complete));
	}

	checksOf(commit) {
		if (!this.#checks.has(commit)) {
			const holder = [...this.repositories.values()].find((repository) => repository.has(commit));
			if (!holder) return undefined;
			this.setChecks(commit, this.ci({ commit, read: (path) => holder.read(commit, path) }));
		}
		return this.#checks.get(commit);
	}

	job(id) {
		return [...this.#checks.values()].flat().find((check) => check.id === id);
	}

	/** Each is `{number, title, body, draft, state, merged, head, headRepository, base}` and more. */
	pulls(name) {
		return this.repositories.get(name).pulls;
	}

	/** Changes a pull request as a person would on the website. */
	editPull(name, number, changes) {
		Object.assign(this.repositories.get(name).pull(number), changes);
	}

	/** Gives a review or a comment its id and its time. */
	stamp(post) {
		const id = ++this.#lastId;
		return { id, time: new Date(id * 1000).toISOString(), ...post };
	}

	/**
	 * A thread is `{path, line, startLine, side, resolved, outdated, comments: [{author, body, pending,
	 * hidden}]}`. It becomes outdated when its file changes on the branch. Returns its id.
	 */
	addThread(name, number, { comments, ...thread }) {
		const pull = this.repositories.get(name).pull(number);
		const made = { id: `thread-${++this.#lastId}`, path: "README.md", line: 1, ...thread };
		made.file = this.fileOf(pull, made.path);
		pull.threads.push({ ...made, comments: comments.map((comment) => this.stamp(comment)) });
		return made.id;
	}

	fileOf(pull, path) {
		return this.repositories.get(pull.headRepository).read(`refs/heads/${pull.head}`, path);
	}

	/** Adds `{author, body}` to the thread with the id `thread`, or else to the conversation. */
	addComment(name, number, comment, thread) {
		const pull = this.repositories.get(name).pull(number);
		const { comments } = thread ? pull.threads.find(({ id }) => id === thread) : pull;
		comments.push(this.stamp(comment));
		return comments.at(-1);
	}

	/** A review is `{author, state, body}`, with a state such as `COMMENTED`, `APPROVED` or `PENDING`. */
	addReview(name, number, review) {
		this.repositories.get(name).pull(number).reviews.push(this.stamp(review));
	}

	/** The comments that came through the API, in order, as `{body, thread, resolved}`. */
	posted(name, number) {
		const pull = this.repositories.get(name).pull(number);
		return [{ comments: pull.comments }, ...pull.threads]
			.flatMap(({ id, resolved, comments }) => comments.map((it) => ({ ...it, thread: id, resolved })))
			.filter(({ posted }) => posted)
			.sort((first, second) => first.id - second.id)
			.map(({ body, thread = null, resolved = false }) => ({ body, thread, resolved }));
	}

	/** An issue is `{author, title, body, closed, comments: [{author, body}]}`. Returns its number. */
	addIssue(name, issue) {
		const repository = this.repositories.get(name);
		const number = repository.nextNumber();
		repository.issues.push({ number, body: "", comments: [], ...issue });
		return number;
	}

	/**
	 * Spoils the next `times` requests whose `METHOD URL` matches the regular expression `match`. For
	 * GraphQL, the operation's name follows, as in `POST /graphql Reply`.
	 * `fault` is `rateLimit` (for `seconds`), `serverError`, `lostRequest`, or `lostReply`, where the
	 * request is carried out first. With `emptyList`, a list is answered as if it had no items yet.
	 */
	fail(fault, { match = "", times = 1, seconds = 0 } = {}) {
		this.#faults.push({ fault, match: new RegExp(match), times, seconds });
	}

	setPageSize(size) {
		this.pageSize = size;
	}

	/** Every request so far, as `{method, host, url, body, status}`. */
	requests() {
		return this.#requests;
	}

	/** The requests that could have changed something. */
	writes() {
		return this.#requests.filter(({ method, body }) => method !== "GET" && !/^\s*query/.test(body.query));
	}

	async #serve(request, response) {
		const { method, url, headers } = request;
		const body = JSON.parse((await readText(request).catch(() => "")) || "{}");
		const record = { method, host: headers.host, url, body };
		this.#requests.push(record);
		const line = [method, url, ...(body.query ? [operationOf(body.query)] : [])].join(" ");
		const planned = this.#faults.find(({ match, times }) => times > 0 && match.test(line));
		if (planned) planned.times--;

		const reply = faultyReply(planned, url) ?? conditional(request, this.#answer(request, body));
		record.status = reply.status ?? 200;
		if (process.env.MOCK_GITHUB_LOG && (!planned || planned.fault === "lostReply")) {
			appendFileSync(process.env.MOCK_GITHUB_LOG, `${JSON.stringify({ ...record, answer: reply.json })}\n`);
		}
		if (reply.isLost || planned?.fault === "lostReply") {
			request.socket.destroy();
			return;
		}
		const type = reply.text === undefined ? "application/json; charset=utf-8" : "text/plain";
		response.writeHead(reply.status ?? 200, { "content-type": type, ...reply.headers });
		response.end(reply.text ?? JSON.stringify(reply.json));
	}

	#answer({ method, url, headers }, body) {
		const address = new URL(url.replace(/^\/api(\/v3)?/, ""), `http://${headers.host}`);
		const isSigned = address.pathname.startsWith("/blobs/");
		if (!isSigned && headers.authorization !== `token ${TOKEN}`) {
			return { status: 401, json: { message: "Bad credentials" } };
		}
		if (address.pathname === "/graphql") return { json: graphql(this, body) };
		return rest(this, { method, address, body });
	}
}

function conditional({ method, headers }, reply) {
	if (method !== "GET" || reply.status || !reply.json) return reply;
	const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.json)).digest("hex")}"`;
	if (headers["if-none-match"] === etag) return { status: 304, headers: { etag }, text: "" };
	return { ...reply, headers: { ...reply.headers, etag } };
}

function faultyReply(planned, url) {
	if (planned?.fault === "lostRequest") return { isLost: true };
	if (planned?.fault === "serverError") return { status: 502, json: { message: "Server Error" } };
	if (planned?.fault === "emptyList") return { json: [] };
	if (planned?.fault !== "rateLimit") return undefined;
	const reset = Math.floor(Date.now() / 1000) + planned.seconds;
	const headers = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset };
	const message = "API rate limit exceeded for user ID 1.";
	if (url.endsWith("/graphql")) return { headers, json: { errors: [{ type: "RATE_LIMITED", message }] } };
	return { status: 403, headers, json: { message } };
}

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
	const github = await MockGitHub.start();
	console.log(JSON.stringify({ dir: github.dir, env: github.env }));
	for await (const line of createInterface({ input: process.stdin })) {
		try {
			const [method, ...args] = JSON.parse(line);
			console.log(JSON.stringify({ result: github[method](...args) ?? null }));
		} catch (error) {
			console.log(JSON.stringify({ error: error.stack }));
		}
	}
	github.stop();
}
