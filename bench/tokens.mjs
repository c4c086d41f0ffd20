/**
 * The size of all requests of one workflow on a real repository, for two builds of wf.
 *   node bench/tokens.mjs CHECKOUT OLD_WF OLD_EXTENSION
 * The two TODOs are the repository's latest two commits in a row that change 80 to 170 lines each.
 */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { getEncoding } from "js-tiktoken";
import { bash, move, say, todos, together, tool } from "../e2e/support/model.mjs";
import { Sandbox, WF } from "../e2e/support/sandbox.mjs";
import { table } from "./support.mjs";

const [checkout, oldWf, oldExtension] = process.argv.slice(2).map((path) => resolve(path));
const git = (...args) => execFileSync("git", args, { cwd: checkout, encoding: "utf8", maxBuffer: 2 ** 28 });
const encoding = getEncoding("o200k_base");

function describe(id) {
	const rows = git("diff", "--numstat", "--no-renames", `${id}^`, id).trim().split("\n");
	const cells = rows.map((row) => row.split("\t"));
	const lines = cells.reduce((sum, [added, removed]) => sum + Number(added) + Number(removed), 0);
	const files = cells.map(([, , path]) => path);
	return { id, lines, files, title: git("log", "-1", "--format=%s", id).trim() };
}

function findTwoCommits() {
	const fits = ({ lines, files }) => lines >= 80 && lines <= 170 && files.some((path) => /test/.test(path));
	let later;
	for (const id of git("rev-list", "--first-parent", "-n", "1000", "HEAD").trim().split("\n")) {
		const commit = describe(id);
		if (later && fits(later) && fits(commit)) return [commit, later];
		later = commit;
	}
	throw new Error("no two commits in a row are of that size");
}

const commits = findTwoCommits();
const read = (path) => tool("read", { path, limit: 150 });
const sourceOf = ({ files }) => files.find((path) => /\.(py|ts|js|go|rs)$/.test(path) && !/test/.test(path));

function script(box) {
	const apply = ({ id }) => {
		const patch = git("diff", `${id}^`, id);
		return bash(`git apply <<'END_OF_PATCH'\n${patch}END_OF_PATCH`);
	};
	const sections = commits.map(
		({ title, files }, at) => `## TODO #${at + 1}: ${title}\nChange ${files.join(", ")}, and test that.`,
	);
	const fix = (round) => bash(`echo >> ${sourceOf(commits[0])} # fix ${round}`);
	const learned = "The change follows the code around it, and its tests are beside the others.";
	box.model.agent = [
		together(...commits.map((commit) => read(sourceOf(commit)))),
		todos(...commits.map(({ title }) => title)),
		move("approvePlan", sections.join("\n\n")),
		apply(commits[0]),
		move("implDone", "As planned."),
		fix(1),
		move("implDone", "F1: changed."),
		fix(2),
		move("implDone", "F1: changed again."),
		move("compoundDone", learned, commits[0].title),
		read(sourceOf(commits[1])),
		apply(commits[1]),
		move("implDone", "As planned."),
		move("compoundDone", learned, commits[1].title),
		say("Done."),
	];
}

/** Each reviewer reads one file, then answers in text, which both builds understand. */
function reviewer(whoObjects) {
	const fault = `${sourceOf(commits[0])}:1 - an empty input raises an error instead of giving an empty result.`;
	return ({ system, text, body }) => {
		if (body.messages.at(-1).role !== "tool") return read(sourceOf(commits[0]));
		const round = Number(/change to review, round (\d)/.exec(text)?.[1]);
		const isFirstTodo = text.includes("is for TODO #1");
		const objects = isFirstTodo && round < 3 && whoObjects.test(system);
		if (objects && round === 1) return say(`🔴 CRITICAL: ${fault}\n\nVERDICT: FAIL`);
		if (objects) return say("F1: OPEN - it still raises.\n\nVERDICT: FAIL");
		return say(`${isFirstTodo && round === 3 ? "F1: FIXED - it is gone.\n\n" : ""}VERDICT: PASS`);
	};
}

async function measure(wf, extension, whoObjects) {
	const box = await Sandbox.create(undefined, { repository: false });
	await box.run(["rm", "README.md"]);
	box.git("clone", "--quiet", checkout, ".");
	box.git("switch", "--quiet", "--create", "base", `${commits[0].id}^`);
	box.git("remote", "remove", "origin");
	box.env.WF_BIN = wf;
	if (extension) box.extension = ["-e", extension];
	await box.run([wf, "settings", "set", "--global", "preflight.enabled", "false"]);
	await box.run([wf, "repomap"]);
	script(box);
	box.model.reviewer = reviewer(whoObjects);
	const { code, stderr } = await box.print(`/workflow ${commits.map(({ title }) => title).join(", and ")}`);
	assert.equal(code, 0, stderr);
	assert.match(box.model.from("agent")[0].text, /Repo Map/);
	const tokens = (role) =>
		box.model.from(role).reduce((sum, { body }) => sum + encoding.encode(JSON.stringify(body)).length, 0);
	const result = { agent: tokens("agent"), reviewers: tokens("reviewer") };
	await box.remove();
	return { ...result, all: result.agent + result.reviewers };
}

const rows = [];
for (const [name, whoObjects] of [
	["the adversarial reviewer", /job is to break it/],
	["all three", /./],
]) {
	const before = await measure(oldWf, oldExtension, whoObjects);
	const now = await measure(WF, undefined, whoObjects);
	const cell = (key) => `${now[key]} of ${before[key]} (${(now[key] / before[key]).toFixed(2)}×)`;
	rows.push([name, cell("agent"), cell("reviewers"), cell("all")]);
}
console.log(commits.map(({ id, lines }) => `${id.slice(0, 7)}: ${lines} lines`).join(", "));
table(
	"Tokens in all requests, against the other build",
	["The finding is raised by", "Agent", "Reviewers", "All"],
	rows,
);
