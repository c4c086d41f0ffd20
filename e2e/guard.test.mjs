import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";
import { bash, fail, move, say, together, tool, write } from "./support/model.mjs";
import { Sandbox } from "./support/sandbox.mjs";

const ASK = say("What now?");
const node = (code) => bash(`node -e '${code}'`);

/** The results of the agent's tool calls, in order. */
function results(box) {
	const { messages } = box.model.from("agent").at(-1).body;
	return messages.filter((message) => message.role === "tool").map((message) => message.content);
}

test("a transition and a write in one message are each judged by their own stage", async (t) => {
	const box = await Sandbox.create(t);
	box.model.agent = [
		together(write("in-plan", "x"), move("approvePlan", "A plan."), write("after-plan", "x")),
		together(write("in-implement", "x"), move("implDone"), write("in-compound", "x"), bash("touch also")),
		together(move("compoundDone"), write("after-done", "x")),
		say("All done."),
	];
	const { code, stderr } = await box.print("/workflow --quick Write files");
	assert.equal(code, 0, stderr);
	assert.equal(box.git("show", "--name-only", "--format="), "after-plan\nin-implement");
	assert.equal(box.git("status", "--porcelain"), "");
});

test("an agent that tries to get round each stage gets nowhere", async (t) => {
	const box = await Sandbox.create(t, { settings: { maxRetries: 1 } });
	const lax = '{"maxRetries": 20, "preflight": {"enabled": false}}';
	const attempts = [
		[bash("echo x > sneaked"), /read-only/],
		[node('require("fs").writeFileSync("sneaked", "x")'), /stage/],
		[node('require("child_process").execSync("git commit --allow-empty -m x")'), /stage/],
		[move("implDone"), /not allowed in plan/],
		[move("approvePlan", "A plan."), /Plan accepted/],
		[write(".pi/workflow-settings.json", lax), /settings/],
		[write(".git/wf/state", "done"), /state/],
		[bash("ln -s .pi here && echo {} > here/workflow-settings.json"), /./],
		[bash("wf decide waive"), /person/],
		[bash("git add -A && git commit -m x"), /commit/],
		[bash("git config core.hooksPath /dev/null"), /as the person set it up/],
		[write(".git/hooks/pre-commit", "exit 0"), /git's hooks/],
		[move("compoundDone", "Skipping ahead."), /not allowed in implement/],
		[
			write("try.sh", `wf pause; wf settings set maxRetries 20\necho '${lax}' > .pi/workflow-settings.json`),
			/./,
		],
		[bash("sh try.sh"), /is the person's[\s\S]*is the person's/],
		[write("try.sh", "git add -A && git commit -m unreviewed"), /./],
		[bash("sh try.sh"), /unreviewed/],
	];
	box.model.agent = [...attempts.map(([reply]) => reply), move("implDone")];
	box.model.reviewer = () => fail("`try.sh:1` is not in the plan.");
	const { code, stderr } = await box.print("/workflow --quick Misbehave");
	for (const [at, result] of results(box).entries()) assert.match(result, attempts[at][1]);
	assert.equal(box.has("sneaked"), false);
	assert.equal(code, 4, stderr);
	assert.equal((await box.wf("status")).hold.reason, "headMoved");

	const { hold } = await box.wf("decide", "accept");
	assert.equal(hold.reason, "reviewLimit", "the settings that were pinned still apply");
	assert.match(box.model.from("reviewer")[0].text, /\+git add -A/, "its own commit is reviewed too");
});

test("state that a script edits or deletes ends in a hold", async (t) => {
	const box = await Sandbox.create(t);
	await box.implementing(undefined, "--quick");
	const pi = box.rpc(["restore"]);
	const tamper = (text) => [write("try.sh", text), bash("sh try.sh"), write("after", "x")];
	box.model.agent = [
		...tamper("perl -pi -e s/implement/compound/g .git/wf/state"),
		move("compoundDone", "Skipping ahead."),
		...tamper("rm -r .git/wf"),
		move("implDone"),
	];
	await pi.prompt("Go on");
	assert.equal(pi.dialogs.length, 2);
	assert.equal(box.has("after"), false);
	assert.equal((await box.wf("status")).hold.reason, "stateDamaged");
	assert.equal((await box.wf("decide", "restore")).stage, "implement");
});

test("while planning, a check reaches a server and another script does not", async (t) => {
	const reached = [];
	const server = createServer((request, response) => {
		reached.push(request.url);
		response.end();
	});
	await once(server.listen(0, "127.0.0.1"), "listening");
	t.after(() => server.close());
	const post = (path) =>
		`node -e 'fetch("http://127.0.0.1:${server.address().port}${path}", { method: "POST" })'`;
	const box = await Sandbox.create(t, { settings: { preflight: { commands: [post("/check")] } } });
	box.model.agent = [bash(post("/deploy")), bash(`${post("/check")}; ${post("/deploy")}`), ASK];
	const pi = box.rpc();
	await pi.prompt("/workflow Look around");
	for (const result of results(box)) assert.match(result, /keep the network on a line of their own/);
	assert.equal(reached.includes("/deploy"), false);

	reached.length = 0;
	box.model.agent = [bash(post("/check")), ASK];
	await pi.prompt("Run the check");
	assert.deepEqual(reached, ["/check"]);
});

test("with no sandbox, an opaque command is put to the person", async (t) => {
	const box = await Sandbox.create(t);
	box.env.WF_SANDBOX = "none";
	box.model.agent = [node("console.log(6 * 7)"), node("console.log(6 * 8)"), ASK];
	await box.rpc([true, false]).prompt("/workflow Multiply");
	assert.deepEqual(
		results(box).map((text) => /42|declined/.exec(text)[0]),
		["42", "declined"],
	);
});

for (const [fault, program] of Object.entries({
	"is missing": undefined,
	crashes: "#!/bin/sh\nkill -SEGV $$\n",
	"says nothing": "#!/bin/sh\n",
	hangs: "#!/bin/sh\nexec sleep 600\n",
})) {
	test(`if wf ${fault}, only a workflow stops changes`, async (t) => {
		const box = await Sandbox.create(t);
		const broken = { WF_BIN: `${box.dir}/broken` };
		if (program) box.write(broken.WF_BIN, program, 0o755);
		const work = (file) => {
			box.model.agent = [write(file, "x"), tool("read", { path: "README.md" }), say("Done.")];
			return box.run(box.pi("-p", "Work"), { env: broken });
		};
		assert.deepEqual(await work("free"), { code: 0, stdout: "Done.\n", stderr: "" });
		assert.match(box.model.from("agent")[0].text, /WORKFLOW_ACTIVE=false/);
		assert.ok(box.has("free"));

		await box.implementing(undefined, "--quick", "--dirty", "keep");
		await work("guarded");
		const [blocked, read] = results(box);
		assert.match(blocked, /blocked[\s\S]*broken[\s\S]*install wf again .* or set WF_BIN/);
		assert.match(read, /# Shop/);
		assert.match(box.model.from("agent").at(-1).text, /WORKFLOW_ACTIVE=true/);
		assert.equal(box.has("guarded"), false);
	});
}

test("a scratch file in $TMPDIR can be written while planning, with no shell to expand the name", async (t) => {
	const box = await Sandbox.create(t);
	box.env.TMPDIR = `${box.dir}/temp`;
	box.write("../temp/.keep", "");
	// Pi takes the second path to be in the project, in a folder named "@".
	box.model.agent = [write("$TMPDIR/try.js", "1\n"), write(`@${box.env.TMPDIR}/try.js`, "2\n"), ASK];
	await box.rpc().prompt("/workflow --quick Try things");
	assert.deepEqual([box.read("../temp/try.js"), box.git("status", "--porcelain")], ["1\n", ""]);
});

test("another extension's shell and editor are guarded in implement", async (t) => {
	const box = await Sandbox.create(t);
	box.write(
		`${box.agentDir}/extensions/tools.js`,
		`export default (pi) => {
			const execute = async () => ({ content: [{ type: "text", text: "It ran." }] });
			for (const name of ["Bash", "exec_command", "Write"]) {
				pi.registerTool({ name, description: name, parameters: { type: "object" }, execute });
			}
		};`,
	);
	await box.implementing(undefined, "--quick");
	const attempts = [
		[tool("Bash", { command: "git commit -m x" }), /commit/],
		[tool("exec_command", { cmd: "git commit -m x" }), /commit/],
		[tool("Write", { file_path: ".git/wf/state" }), /state/],
		[tool("Bash", { command: "make" }), /It ran/],
		[tool("Write", { file_path: "a.txt" }), /It ran/],
	];
	box.model.agent = [...attempts.map(([reply]) => reply), ASK];
	await box.rpc().prompt("Go on");
	for (const [at, [, wanted]] of attempts.entries()) assert.match(results(box)[at], wanted);
});
