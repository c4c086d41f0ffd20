/** `wf run`, and providers that fail while nobody is there. */

import assert from "node:assert/strict";
import test from "node:test";
import { bash, PASS } from "./support/model.mjs";
import { agentsOf, diligent, night, pushed } from "./support/night.mjs";
import { PI, Sandbox } from "./support/sandbox.mjs";

test("a night with outages, questions, a hopeless task and two kills", async (t) => {
	await night(await Sandbox.create(t), 5, 3);
});

test("the cap is for the whole run, stops a reviewer too, and can be raised", async (t) => {
	const box = await Sandbox.create(t);
	agentsOf(box, diligent);
	box.git("switch", "--quiet", "--create", "private");
	box.git("commit", "--quiet", "--allow-empty", "--message", "Not for anyone");
	// Each request costs $0.009, and this reviewer would never finish.
	box.model.reviewer = ({ text }) => (text.includes("+a") ? { ...bash("true"), usage: [2000, 200] } : PASS);
	const capped = await box.wf(
		"run",
		"--quick",
		"--jobs",
		"1",
		"--max-cost",
		"0.04",
		"Add the file a",
		"Add the file b",
	);
	assert.deepEqual(
		[
			capped.code,
			box.model.requests.length,
			capped.run.cost.toFixed(3),
			capped.workflows.map((it) => it.outcome),
		],
		[4, 5, "0.045", ["waiting", "notStarted"]],
	);
	box.model.reviewer = () => PASS;
	assert.equal((await box.wf("run", "--max-cost", "1")).code, 0);
	assert.deepEqual(Object.values(pushed(box)), ["Add a: a", "Add b: b"]);

	// Tidying up does not bring a task back.
	const [{ folder, branch }] = (await box.wf("list")).workflows;
	await box.wf("-C", folder, "leave");
	box.git("branch", "-D", branch);
	const asked = box.model.requests.length;
	const again = await box.wf("run", "--quick", "Add the file a", "Add the file b");
	assert.deepEqual(
		[again.code, again.workflows.map((it) => it.outcome), box.model.requests.length],
		[0, ["done", "done"], asked],
	);
});

test("an agent that hangs is started again, a named wait is kept, and an error is the reason", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxSilence: 20 } });
	const troubles = [
		{ hang: true },
		{ status: 429, headers: { "retry-after": "600" } },
		{ status: 401, error: "No such key" },
	];
	agentsOf(box, (task, request) => troubles.shift() ?? diligent(task, request));
	await box.wf("settings", "set", "--local", "maxWait", "5");
	const outlasted = await box.wf("run", "--quick", "Add the file a");
	assert.match(outlasted.workflows[0].reason, /retry after 600 s.*maxWait/);
	const refused = await box.wf("run");
	assert.deepEqual([refused.code, refused.workflows[0].next], [1, "wf run"]);
	assert.match(refused.workflows[0].reason, /No such key/);
});

test("what would stop the end is found before anything is paid for", async (t) => {
	const box = await Sandbox.create(t);
	box.env.SHOP_API_TOKEN = "hush-4f9c2a7e51d8";
	box.git("config", "commit.gpgSign", "true");
	box.git("config", "gpg.program", "false");
	box.git("config", "remote.origin.receivepack", "false");
	assert.match(
		(await box.wf("run", "Add hush-4f9c2a7e51d8")).error,
		/cannot commit[\s\S]*cannot push to origin/,
	);
	box.git("config", "commit.gpgSign", "false");
	box.git("config", "--unset", "remote.origin.receivepack");
	assert.match(
		(await box.wf("run", "--model", "scripted/nobody")).error,
		/does not load it[\s\S]*cannot use scripted\/nobody/,
	);
	assert.doesNotMatch(
		JSON.stringify(await box.wf("list")) + box.read(".git/wf-local/run/roster.json"),
		/hush/,
	);
	const unguarded = await box.run([...PI.new, "--with-wf", "-p", "Go."]);
	assert.match(unguarded.stderr, /Unknown option/);
	assert.deepEqual([box.model.requests.length, box.git("worktree", "list").split("\n").length], [0, 1]);
});
