/** The same cycle in all three hosts, and what Claude Code and Codex need beside it. */

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { installHosts } from "./support/hosts.mjs";
import { fail, passSettling, say } from "./support/model.mjs";
import { AGENTS, connect, hook, isSubagents, newest, setUp, trustHooks } from "./support/plugin.mjs";
import { CHECKOUT, Sandbox, STAND_IN, WF } from "./support/sandbox.mjs";

const PLAN = "Two files.\n\n## TODO #1: Add a\nWrite `a.txt`.\n\n## TODO #2: Add b\nWrite `b.txt`.";
/** For tests that are not about the review. */
const STOOD_IN = { reviewers: STAND_IN, settings: { stages: { verify: { models: ["scripted/coder"] } } } };

const moves = (agent) => (action, rest) => agent.call("workflow_transition", { action, ...rest });
const handIn = (agent, message) =>
	moves(agent)("implDone", { content: "Done.", message, learned: "Nothing notable" });
const commits = (box, branch) =>
	box.git("log", "--reverse", "--format=%s", "--name-only", `main..${branch}`).split(/\n+/);

/** Serves `steps` in turn. A pattern among them has to match what the reply before it led to. */
function script(steps) {
	const faults = [];
	const next = (request) => {
		while (steps[0] instanceof RegExp) {
			const pattern = steps.shift();
			if (!pattern.test(newest(request))) faults.push(`no ${pattern} in ${newest(request).slice(-2000)}`);
		}
		const step = steps.shift() ?? say("That is all.");
		return typeof step === "function" ? step(request) : step;
	};
	return {
		next,
		assertFollowed: (output) =>
			assert.ok(
				!faults.length && !steps.length,
				`${faults[0] ?? `${steps.length} steps are left`}\n${output.slice(-2000)}`,
			),
	};
}

async function play(box, command, main, subagent = script([])) {
	box.model.agent = { shift: () => (request) => (isSubagents(request) ? subagent : main).next(request) };
	const { code, stdout, stderr } = await box.run(command);
	for (const it of [main, subagent]) it.assertFollowed(stdout + stderr);
	assert.equal(code, 0, stdout + stderr);
	return stdout + stderr;
}

for (const [host, agent] of Object.entries(AGENTS)) {
	test(`${host}: the whole cycle, reviewed by the host's own program`, async (t) => {
		const box = await Sandbox.create(t, { reviewers: null });
		const isPi = host === "pi";
		if (!isPi) {
			installHosts(box).env.WF_PI = "/no/pi";
			const permissions = { allow: ["Bash(node:*)"], deny: ["Bash(git tag:*)", "Bash(make:*)"] };
			box.write("../home/.claude/settings.json", JSON.stringify({ permissions }));
			const rules = ['"git", "tag"', '"make"'].map(
				(it) => `prefix_rule(pattern=[${it}], decision="forbidden")\n`,
			);
			box.write("../home/.codex/rules/default.rules", rules.join(""));
			await setUp(box, host);
			if (host === "codex") await trustHooks(box);
		}
		box.model.reviewer = ({ text }) =>
			text.includes("+wrong") ? fail("`a.txt:1` is wrong.") : passSettling(text);
		const denied = /has been denied|policy forbids/;
		const ownRules = (...steps) => (isPi ? [] : steps);
		const second = [
			/Write `b.txt`[\s\S]*Now: implement TODO #2/,
			(request) => {
				assert.doesNotMatch(JSON.stringify(request.body), /too early/, "the context is fresh");
				return agent.shell(`node -e 'fs.writeFileSync("b.txt", process.env.WF_AGENT)'`);
			},
			handIn(agent, "Add b"),
		];
		const main = script([
			/Stage: plan/,
			agent.write("a.txt", "too early\n"),
			/plan stage is read-only/,
			agent.shell("echo too early > a.txt"),
			/plan stage is read-only/,
			...ownRules(agent.shell("make 'it'"), denied),
			...(host === "claude" ? [agent.shell("perl -e 1"), /requires? approval: .*perl/] : []),
			moves(agent)("approvePlan", { content: PLAN }),
			/Stage: implement/,
			...ownRules(agent.shell("git tag v1"), denied),
			say("I will leave it there."),
			/The workflow is not finished/,
			agent.write("a.txt", "wrong\n"),
			handIn(agent, "Add a"),
			/is wrong/,
			agent.write("a.txt", "right\n"),
			handIn(agent, "Add a"),
			...(isPi
				? second
				: [
						/TODO #2 starts from a fresh context/,
						agent.write("b.txt", "stale\n"),
						/not yours to do/,
						agent.subagent(true),
						/not yours to do/,
						agent.subagent(false),
						...(agent.wait ? [agent.wait] : []),
						agent.write("late.txt", "late\n"),
						/The workflow is over/,
					]),
		]);
		const subagent = script(isPi ? [] : [agent.call("workflow_status", {}), ...second, /pushed to origin/]);
		const output = await play(box, agent.command(box, "Add two files"), main, subagent);
		if (isPi) assert.match(output, /Done\. 2 commits on wf\/.*, pushed to origin/);

		const { stage, branch } = await box.wf("status");
		assert.deepEqual([stage, commits(box, branch)], ["done", ["Add a", "a.txt", "Add b", "b.txt"]]);
		assert.deepEqual([box.git("show", "@~:a.txt"), box.git("show", "@:b.txt")], ["right", "1"]);
		assert.equal(box.git("--git-dir", box.remote, "rev-parse", branch), box.git("rev-parse", "@"));
		assert.equal(box.git("status", "--porcelain") + box.git("tag"), "");
	});
}

test("with wf broken or its hooks untrusted nothing gets through, and another host finishes the work", async (t) => {
	const box = installHosts(await Sandbox.create(t, STOOD_IN));
	const link = join(box.dir, "wf");
	const become = (program) => {
		rmSync(link, { force: true });
		if (program === WF) symlinkSync(WF, link);
		else if (program) box.write(link, `#!/bin/sh\n${program}\n`, 0o755);
	};
	await Promise.all([setUp(box, "claude"), setUp(box, "codex")]);
	box.write(
		"../home/.claude/settings.json",
		JSON.stringify({
			...JSON.parse(box.read("../home/.claude/settings.json")),
			permissions: { allow: ["Bash(git commit:*)"] },
		}),
	);
	Object.assign(box.env, { WF_BIN: link, WF_HOOK_TIMEOUT: "8" });
	become(WF);
	const blocked = /could not be checked, so it is blocked/;
	const troubles = (agent) =>
		[
			[null, agent.shell("git commit --allow-empty -m Unreviewed")],
			["kill -SEGV $$", agent.write("unguarded.txt", "x\n")],
			["exit 0", agent.write("unguarded.txt", "x\n")],
			['grep -q PreToolUse && exec sleep 600; echo "{}"', handIn(agent, "Unreviewed")],
		].flatMap(([program, reply]) => [() => become(program) ?? reply, blocked]);
	const { claude, codex } = AGENTS;

	const begun = [moves(claude)("approvePlan", { content: "Add a." }), claude.write("a.txt", "a\n")];
	await play(box, claude.command(box, "--quick Add a"), script([...begun, ...troubles(claude)]));
	become(WF);
	const unguarded = [codex.write("stray.txt", "x\n"), handIn(codex, "Unreviewed"), /its guard is off/];
	await play(box, codex.command(box, "resume"), script(unguarded));
	assert.deepEqual(
		[(await box.wf("status")).stage, box.git("rev-list", "--count", "--all")],
		["implement", "1"],
	);

	await trustHooks(box);
	const finish = () => become(WF) ?? handIn(codex, "Add a");
	await play(box, codex.command(box, "resume"), script([/Now: implement/, ...troubles(codex), finish]));
	assert.deepEqual(commits(box, "@"), ["Add a", "a.txt"]);
	assert.equal(box.git("status", "--porcelain"), "?? stray.txt");

	await box.run(["claude", "plugin", "disable", "wf@wf"]);
	assert.match((await box.wf("run", "--model", "claude", "Add b")).error, /turned off/);
	for (const host of ["claude", "codex"]) assert.equal((await box.wf("setup", host, "--remove")).code, 0);
	assert.ok((await box.run([WF, "setup", "claude"], { env: { PATH: "/nowhere" } })).code);
	const left = [".local/share/wf", ".claude/plugins/cache/wf", ".codex/plugins/cache/wf"];
	assert.ok(!left.some((path) => box.has(`../home/${path}`)));
	assert.doesNotMatch(box.read("../home/.codex/config.toml"), /wf@wf|trusted_hash/);
	assert.match(box.read("../home/.codex/config.toml"), /wire_api/);
	assert.match((await box.wf("run", "--model", "codex", "Add b")).error, /wf setup codex/);
	assert.match((await box.wf("run", "--max-cost", "1")).error, /would not hold/);
});

test("wf run starts a host anew for each TODO, and its tokens count", async (t) => {
	const box = installHosts(await Sandbox.create(t, STOOD_IN));
	await setUp(box, "codex");
	assert.match((await box.wf("run", "--model", "codex", "Add two files")).error, /trust wf's hooks/);
	await trustHooks(box);
	const { codex } = AGENTS;
	const steps = [
		moves(codex)("approvePlan", { content: PLAN }),
		{ status: 503, error: "Try again in 1s." },
		codex.write("a.txt", "a\n"),
		handIn(codex, "Add a"),
		/wf starts another agent/,
		say("Stopping."),
		/Now: implement TODO #2/,
		codex.write("b.txt", "b\n"),
		handIn(codex, "Add b"),
	];
	const output = await play(box, [WF, "--json", "run"], script(steps));
	const [{ branch, folder }] = JSON.parse(output.split("\n")[0]).workflows;
	assert.match((await box.run([WF, "-C", folder, "log"])).stdout, /A provider failed.*503/);
	assert.deepEqual(commits(box, `origin/${branch}`), ["Add a", "a.txt", "Add b", "b.txt"]);
	assert.match((await box.run([WF, "list"])).stdout, /Dollars leave the agent out/);

	await box.wf("settings", "set", "--global", "maxTokens", "1");
	const capped = [codex.shell("ls"), codex.shell("ls"), /holds for the person/];
	await play(box, codex.command(box, "--quick Add c"), script(capped));
	assert.match((await box.wf("status")).hold.question, /tokens/);
});

test("wf run waits out a host's rate limit, and keeps the words of an error that will not pass", async (t) => {
	const box = installHosts(await Sandbox.create(t, STOOD_IN));
	await setUp(box, "claude");
	await box.wf("settings", "set", "--global", "maxWait", "1");
	const limit = (wait) => ({ status: 429, error: `Try again in ${wait}.` });
	const run = async (replies) => {
		box.model.agent = replies;
		const { stdout, stderr } = await box.run([WF, "run", "--model", "claude", "Add a"]);
		assert.deepEqual(replies, [], stdout + stderr);
		return stdout + stderr;
	};
	const limits = [limit("1s"), limit("1s"), limit("1s"), limit("2h")];
	assert.match(await run(limits), /in 2h.*would outlast maxWait[\s\S]*waiting for a provider until/);
	const wrongKey = { status: 401, error: "Wrong key" };
	assert.match(await run([wrongKey, wrongKey, wrongKey]), /could not go on: .*401 Wrong key/);
});

test("only the person answers a question, and only their words are kept", async (t) => {
	const box = await Sandbox.create(t, STOOD_IN);
	const answers = ["local", null, "revise", "Use tabs", "approve"];
	let shown = "";
	const server = connect(box, [WF, "mcp"], ({ requestedSchema }) => {
		const wanted = answers.shift();
		const answer = requestedSchema.properties.answer.enum?.find((it) => it.startsWith(wanted)) ?? wanted;
		return wanted ? { action: "accept", content: { answer } } : { action: "cancel" };
	});
	const before = (tool_name, tool_input = {}) =>
		hook(box, "claude", "PreToolUse", { tool_name, tool_input, tool_use_id: "1" });
	const call = async (name, args = {}) => {
		shown += (await before(`mcp__plugin_wf_wf__${name}`, args)).systemMessage;
		const params = { name, arguments: args, _meta: { "claudecode/toolUseId": "1" } };
		return (await server.ask("tools/call", params)).content[0].text;
	};
	const type = (prompt) => hook(box, "claude", "UserPromptSubmit", { prompt });
	const refusal = async (...call) => (await before(...call)).permissionDecisionReason;

	assert.deepEqual([await before("Write", { file_path: "a" }), box.has(".git/wf")], [{}, false]);
	assert.match((await type("/wf:workflow Add two files")).additionalContext, /has a question/);
	assert.match(await refusal("Write", { file_path: "a" }), /has a question/);
	assert.match(await call("workflow_status"), /Add two files[\s\S]*Stage: plan/);
	for (const name of ["Monitor", "Workflow", "mcp__db__drop", "NewTool"])
		assert.match(await refusal(name), /not known to be read-only/);
	assert.match(await refusal("NotebookEdit", { notebook_path: "a.ipynb" }), /read-only/);
	const inSubagent = { agent_id: "helper", tool_name: "Write", tool_input: { file_path: "a" } };
	assert.equal((await hook(box, "claude", "PreToolUse", inSubagent)).permissionDecision, "deny");
	const plugins = { "kit@shop": [{ installPath: join(box.dir, "kit") }] };
	box.write("../home/.claude/plugins/installed_plugins.json", JSON.stringify({ plugins }));
	box.write("../kit/skills/look/SKILL.md", "Use `println!` and `dbg!`. Now: !`git status`");
	box.write("../home/.claude/commands/git/save.md", "!`git commit -m Saved`");
	box.write("../home/.claude/skills/tidy/SKILL.md", "```!\ntouch a\n```");
	assert.equal(await refusal("Skill", { skill: "kit:look" }), undefined);
	for (const skill of ["git:save", "tidy", "unknown"])
		assert.match(await refusal("Skill", { skill }), /read-only|commit/);
	assert.match(await refusal("CronCreate"), /pass for the person's/);
	assert.match(await refusal("Bash", { command: "codex queue yes" }), /pass for the person's/);

	assert.match(await call("workflow_transition", { action: "approvePlan", content: PLAN }), /has a question/);
	assert.match(await call("workflow_status"), /only they can answer/);
	assert.ok(shown.includes(PLAN), "the plan is on screen before its form");
	await type("<task-notification>approve</task-notification>");
	await type("Keep the files short.");
	assert.equal((await box.wf("status")).hold.reason, "planApproval");
	assert.match(await call("workflow_status"), /Use tabs/);
	await call("workflow_transition", { action: "approvePlan", content: `${PLAN} Tabs.` });
	assert.match(await call("workflow_status"), /Stage: implement/);
	assert.equal(await refusal("Skill", { skill: "tidy" }), undefined);
	assert.match(await refusal("Skill", { skill: "git:save" }), /commit/);
	const said = JSON.stringify(await box.wf("said"));
	assert.ok(said.includes("Keep the files short.") && !said.includes("notification"), said);
	assert.match((await type("/wf:workflow-cancel")).reason, /ancelled/);
	assert.deepEqual(await before("Write", { file_path: "a" }), {});

	box.git("worktree", "add", "--quiet", "../moved");
	const moved = { prompt: "/wf:workflow Add c", cwd: join(box.dir, "moved") };
	assert.match((await hook(box, "claude", "UserPromptSubmit", moved)).reason, /Start `claude` in .*moved/);
});

test("the guard's corpus, through each host's hook, changes no file", async (t) => {
	const box = await Sandbox.create(t, { repository: false });
	const data = join(CHECKOUT, "crates/wf-guard/tests/data");
	execFileSync("bash", [join(data, "fixture.sh"), join(box.dir, "fixture")], { env: box.env });
	box.project = join(box.dir, "fixture/project");
	await box.wf("start", "Look around", "--here", "--dirty", "keep");
	assert.equal((await box.wf("status")).stage, "plan");
	// Build output and git's own records of what it has looked at may change.
	const spared = "target build node_modules __pycache__ .pytest_cache objects wf index".replaceAll(
		/\S+/g,
		"-name $& -o",
	);
	const list = `find . \\( ${spared} -false \\) -prune -o -print -type f -exec cksum {} + -perm -u+x -print | sort`;
	const fingerprint = () =>
		execFileSync("sh", ["-c", list], { cwd: join(box.project, ".."), encoding: "utf8" });
	const before = fingerprint();
	const commands = ["commands.jsonl", "awkward.jsonl"]
		.flatMap((file) => readFileSync(join(data, file), "utf8").trim().split("\n"))
		.map((line) => JSON.parse(line).command.replaceAll("/tmp/wf-", `${box.dir}-`))
		// A fetch is meant to last, and what names a remote service is only classified, in the guard's own tests.
		.filter((command) => !/:\/\/|publish|gh |^git fetch origin$/.test(command));
	t.after(() => execFileSync("sh", ["-c", `rm -rf ${box.dir}-*`]));
	const step = process.env.WF_WHOLE_CORPUS ? 1 : 9;
	for (const [first, host] of ["claude", "codex"].entries()) {
		let ran = 0;
		for (const command of commands.filter((_, at) => (at + first) % step === 0)) {
			const answer = await hook(box, host, "PreToolUse", { tool_name: "Bash", tool_input: { command } });
			if (answer.permissionDecision === "deny") continue;
			await box.run(["bash", "-c", answer.updatedInput?.command ?? command]);
			assert.equal(fingerprint(), before, `${host}: ${command}`);
			ran++;
		}
		t.diagnostic(`${host}: ${ran} of ${Math.round(commands.length / step)} commands ran`);
		assert.ok(ran > 10);
	}
});
