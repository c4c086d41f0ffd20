/**
 * What one workflow on a real repository costs by the count of cost.mjs, for two builds of wf.
 *   node bench/tokens.mjs CHECKOUT OLD_WF OLD_EXTENSION
 * The two TODOs are the repository's latest two commits in a row that change 80 to 170 lines each.
 */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { bash, move, say, todos, together, tool } from "../e2e/support/model.mjs";
import { toolsOf } from "../e2e/support/prompt.mjs";
import { Sandbox, WF } from "../e2e/support/sandbox.mjs";
import { count } from "./cost.mjs";
import { table } from "./support.mjs";

const [checkout, oldWf, oldExtension] = process.argv.slice(2).map((path) => resolve(path));
const git = (...args) => execFileSync("git", args, { cwd: checkout, encoding: "utf8", maxBuffer: 2 ** 28 });

/** Long enough for requests that start together to overlap, as they do with a real model. */
const DELAY_MS = 1500;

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
const sourceOf = ({ files }) =>
	files.find((path) => /\.(py|ts|js|go|rs)$/.test(path) && !/(^|\W)tests?[\W_]/.test(path));

/** With `isBrief`, each hand-in carries the learning and the message, so a pass needs no further call. */
function script(isBrief) {
	const apply = ({ id }) => {
		const patch = git("diff", `${id}^`, id);
		return bash(`git apply <<'END_OF_PATCH'\n${patch}END_OF_PATCH`);
	};
	const sections = commits.map(
		({ title, files }, at) => `## TODO #${at + 1}: ${title}\nChange ${files.join(", ")}, and test that.`,
	);
	const fix = (round) => bash(`echo >> ${sourceOf(commits[0])} # fix ${round}`);
	const learned = "The change follows the code around it, and its tests are beside the others.";
	const handIn = (content, { title }) =>
		tool("workflow_transition", { action: "implDone", content, ...(isBrief && { learned, message: title }) });
	const compound = ({ title }) => (isBrief ? [] : [move("compoundDone", learned, title)]);
	return [
		together(...commits.map((commit) => read(sourceOf(commit)))),
		todos(...commits.map(({ title }) => title)),
		move("approvePlan", sections.join("\n\n")),
		apply(commits[0]),
		handIn("As planned.", commits[0]),
		fix(1),
		handIn("F1: changed.", commits[0]),
		fix(2),
		handIn("F1: changed again.", commits[0]),
		...compound(commits[0]),
		read(sourceOf(commits[1])),
		apply(commits[1]),
		handIn("As planned.", commits[1]),
		...compound(commits[1]),
		say("Done."),
	];
}

function takesLearning({ body }) {
	const { parameters } = toolsOf(body).find(({ name }) => name === "workflow_transition");
	return "learned" in parameters.properties;
}

/** Each reviewer reads one file, then answers in text, which both builds understand. */
function reviewer(whoObjects) {
	const fault = `${sourceOf(commits[0])}:1 - an empty input raises an error instead of giving an empty result.`;
	return ({ text, body }) => {
		if (body.messages.at(-1).role !== "tool") return read(sourceOf(commits[0]));
		const round = Number(/change to review, round (\d)/.exec(text)?.[1]);
		const isFirstTodo = text.includes("is for TODO #1");
		const objects = isFirstTodo && round < 3 && whoObjects.test(text);
		if (objects && round === 1) return say(`🔴 CRITICAL: ${fault}\n\nVERDICT: FAIL`);
		if (objects) return say("F1: OPEN - it still raises.\n\nVERDICT: FAIL");
		return say(`${isFirstTodo && round === 3 ? "F1: FIXED - it is gone.\n\n" : ""}VERDICT: PASS`);
	};
}

async function measure(wf, extension, whoObjects, { keepsOldCalls = false } = {}) {
	const box = await Sandbox.create(undefined, { repository: false });
	await box.run(["rm", "README.md"]);
	box.git("clone", "--quiet", checkout, ".");
	box.git("switch", "--quiet", "--create", "base", `${commits[0].id}^`);
	box.git("remote", "remove", "origin");
	box.env.WF_BIN = wf;
	if (extension) box.extension = ["-e", extension];
	await box.run([wf, "settings", "set", "--global", "preflight.enabled", "false"]);
	await box.run([wf, "repomap"]);
	box.model.delay = DELAY_MS;
	box.model.agent = [
		(request) => {
			box.model.agent = script(!keepsOldCalls && takesLearning(request));
			return box.model.agent.shift();
		},
	];
	box.model.reviewer = reviewer(whoObjects);
	const { code, stderr } = await box.print(`/workflow ${commits.map(({ title }) => title).join(", and ")}`);
	assert.equal(code, 0, stderr);
	assert.match(box.model.from("agent")[0].text, /Repo Map/);
	assert.ok(box.model.agent.length <= 1, "the agent made all its calls");
	assert.equal(box.git("rev-list", "--count", "base.."), "2");
	const reviews = box.model.from("reviewer");
	assert.ok(
		reviews.some(({ text }) => text.includes("change to review, round 3")),
		"two rounds failed",
	);
	await box.remove();
	return count(box.model.requests);
}

const rows = [];
for (const [name, whoObjects] of [
	["the adversarial reviewer", /job is to break it/],
	["every reviewer", /./],
]) {
	const before = await measure(oldWf, oldExtension, whoObjects);
	const builds = {
		"the other": before,
		this: await measure(WF, undefined, whoObjects),
		"this, with `compoundDone`": await measure(WF, undefined, whoObjects, { keepsOldCalls: true }),
	};
	for (const [build, sums] of Object.entries(builds)) {
		const cell = (who, key = "cost") =>
			`${Math.round(sums[who][key])} (${(sums[who][key] / before[who][key]).toFixed(2)}×)`;
		const requests = `${sums.agent.requests} + ${sums.reviewers.requests}`;
		rows.push([
			name,
			build,
			requests,
			cell("agent"),
			cell("reviewers"),
			cell("total"),
			cell("total", "lenient"),
		]);
	}
}
console.log(commits.map(({ id, lines }) => `${id.slice(0, 7)}: ${lines} lines`).join(", "));
table(
	"Bytes in all requests, with those that repeat at 0.1 and the rest at 1.25",
	[
		"The finding is raised by",
		"Build",
		"Requests",
		"Agent",
		"Reviewers",
		"All",
		"All, if unanswered requests were cached",
	],
	rows,
);
