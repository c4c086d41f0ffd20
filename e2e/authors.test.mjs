/** The person keeps working while the agent does, and the repository loosens nothing. */

import assert from "node:assert/strict";
import { join } from "node:path";
import test from "node:test";
import { bash, move, say, together, write } from "./support/model.mjs";
import { GENERATIONS, Sandbox, STAND_IN, until } from "./support/sandbox.mjs";

const END = [move("implDone"), move("compoundDone"), say("Done.")];
const published = (box) => box.git("--git-dir", box.remote, "log", "--all", "--patch");
const sent = (box) => box.model.requests.map(({ text }) => text).join("\n");

/** A reply that is served only after `action`. */
const after = (action, reply) => async () => {
	await action();
	return reply;
};

for (const generation of GENERATIONS) {
	test(`${generation}: saves between calls and during a long check are neither pushed nor lost`, async (t) => {
		const check = "touch ../checking; until [ -e ../saved ]; do sleep 0.05; done";
		const box = await Sandbox.create(t, {
			generation,
			files: { "a.txt": "a\n", "b.txt": "b\n", "both.txt": "one\ntwo\nthree\n" },
			settings: { preflight: { commands: [check] } },
		});
		const mine = {
			"new.csv": "salary 1\n",
			"a.txt": "a\nsalary 2\n",
			"both.txt": "agent\ntwo\nthree\nsalary 3\n",
			"later.csv": "salary 4\n",
			"b.txt": "b\nsalary 5\n",
		};
		const save = (...paths) => {
			for (const path of paths) box.write(path, mine[path]);
		};
		box.model.agent = [
			move("approvePlan", "Go."),
			together(write("one.txt", "1\n"), write("both.txt", "agent\ntwo\nthree\n")),
			after(() => save("new.csv", "a.txt", "both.txt"), bash("echo 2 >two.txt")),
			...END,
		];
		const pi = box.rpc(["keep"]);
		const run = pi.prompt("/workflow --quick Count");
		await until(() => box.has("../checking"));
		save("later.csv", "b.txt");
		box.write("../saved", "");
		await run;

		assert.equal((await box.wf("status")).stage, "done");
		assert.deepEqual(pi.dialogs.length, 1, "the file that both changed");
		assert.match(published(box), /\+agent[\s\S]*one\.txt[\s\S]*two\.txt/);
		assert.doesNotMatch(published(box) + sent(box), /salary/);
		for (const [path, content] of Object.entries(mine)) assert.equal(box.read(path), content);
		assert.match(sent(box), /The person has changes of their own in a\.txt, both\.txt, new\.csv/);
	});
}

test("what a call destroys is saved first, and both are told how to get it back", async (t) => {
	const box = await Sandbox.create(t, { reviewers: STAND_IN, files: { ".gitignore": "*.db\n" } });
	const save = () => ["README.md", "dev.db"].map((path) => box.write(path, "salary\n"));
	const putBack = ({ last }) => bash(last.match(/`(cp -R [^`]+)`/)[1]);
	box.model.agent = [
		move("approvePlan", "Go."),
		after(save, bash("git checkout -- . && git clean -fdx")),
		putBack,
		write("one.txt", "1\n"),
		...END,
	];
	const { code, stderr } = await box.print("/workflow --quick Count");
	assert.equal(code, 0, stderr);
	assert.match(stderr, /removed or overwritten in README\.md, dev\.db\. wf saved it first/);
	assert.deepEqual([box.read("README.md"), box.read("dev.db")], ["salary\n", "salary\n"]);
	assert.doesNotMatch(published(box), /salary/);
});

test("a file that is saved during a command is shown in the result, and /workflow-keep takes it out", async (t) => {
	const box = await Sandbox.create(t, { reviewers: STAND_IN });
	const wait = "touch ../running; until [ -e ../saved ]; do sleep 0.05; done; echo 1 >one.txt";
	box.model.agent = [move("approvePlan", "Go."), bash(wait), move("implDone"), move("compoundDone")];
	const pi = box.rpc();
	pi.routine = [];
	const run = pi.prompt("/workflow --quick Count");
	await until(() => box.has("../running"));
	box.write("my notes.txt", "salary\n");
	box.write("../saved", "");
	await run;
	assert.match(pi.notices, /while its command ran: my notes\.txt\. If one is yours/);

	box.model.agent = [...END];
	pi.answers.push("approve");
	await pi.prompt('/workflow-keep "my notes.txt"');
	assert.match(published(box), /one\.txt/);
	assert.doesNotMatch(sent(box), /An earlier workflow/);
	assert.doesNotMatch(published(box), /salary/);
	assert.equal(box.read("my notes.txt"), "salary\n");
});

test("a clone's settings need trust that a person has given, and a change needs it again", async (t) => {
	const allowing = (command) => ({ guard: { allowCommands: [command] } });
	const box = await Sandbox.create(t, { settings: allowing("touch first") });
	const isAllowed = async (command, ...flags) => {
		box.model.agent = [bash(command), say("Anything else?")];
		await box.print("/workflow --quick --dirty keep --here Look", ...flags);
		await box.wf("cancel");
		return box.has(command.split(" ")[1]);
	};
	assert.equal(await isAllowed("touch first"), false, "Pi trusts a project that has nothing to ask about");
	assert.equal(await isAllowed("touch first", "--approve"), true);
	box.write(".pi/workflow-settings.json", JSON.stringify(allowing("touch second")));
	assert.equal(await isAllowed("touch second", "--approve"), false);

	box.model.agent = [bash("touch second"), say("Anything else?")];
	const pi = box.rpc(["trust"]);
	await pi.prompt("/workflow --quick --dirty keep --here Look");
	assert.match(pi.dialogs[0].title, /guard\.allowCommands: \["touch second"\]/);
	assert.ok(box.has("second"));
});

test("spending is capped by default, and what Pi spends beside the agent counts", async (t) => {
	const box = await Sandbox.create(t);
	box.write(
		join(box.agentDir, "extensions/warm.ts"),
		`const cost = { input: 0, output: 0, cacheRead: 13, cacheWrite: 0, total: 13 };
		const usage = { input: 0, output: 0, cacheRead: 9, cacheWrite: 0, totalTokens: 9, cost };
		export default (pi) => pi.on("tool_result", () => {
			pi.appendUsage({ kind: "cache_warm", provider: "scripted", model: "any", usage });
		});`,
	);
	box.model.agent = Array(5).fill(bash("true"));
	const { code, stderr } = await box.print("/workflow --quick Go");
	assert.deepEqual([code, box.model.requests.length], [4, 2]);
	assert.match(stderr, /\$26\.02, and maxTotalCost is \$25/);
});
