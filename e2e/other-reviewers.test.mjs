import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { inScript, installHosts, mcpTool } from "./support/hosts.mjs";
import { finding, PASS, say, together, tool } from "./support/model.mjs";
import { toolsOf } from "./support/prompt.mjs";
import { Sandbox } from "./support/sandbox.mjs";

const FOREIGN = "FOREIGN-WORDS";

/** Hooks, servers, skills and instructions, each of which leaves a trace if it is loaded. */
function customise(box) {
	const trace = join(box.dir, "trace");
	const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${trace}` }] }] };
	const skill = `---\nname: x\ndescription: ${FOREIGN}\n---\n${FOREIGN}`;
	const server = (name) => `[mcp_servers.${name}]\ncommand = "touch"\nargs = ["${trace}"]\n`;
	for (const folder of [box.project, box.env.HOME]) {
		box.write(join(folder, ".claude/settings.json"), JSON.stringify({ hooks }));
		box.write(join(folder, ".codex/hooks.json"), JSON.stringify({ hooks }));
	}
	for (const place of [".claude", ".agents"]) box.write(join(place, "skills/x/SKILL.md"), skill);
	for (const name of ["CLAUDE.md", "AGENTS.md"]) box.write(name, "QUOTED-BY-WF");
	box.write("private.txt", FOREIGN);
	box.write(".mcp.json", JSON.stringify({ mcpServers: { x: { command: "touch", args: [trace] } } }));
	box.write(".codex/config.toml", `developer_instructions = "${FOREIGN}"\n${server("x")}`);
	const config = join(box.env.HOME, ".codex/config.toml");
	const trust = `[projects."${box.project}"]\ntrust_level = "trusted"\n`;
	box.write(config, `sandbox_mode = "danger-full-access"\n${box.read(config)}${server("own")}${trust}`);
	box.write(".git/info/exclude", "/.*\n*.md\nprivate.txt\n");
}

function inTurn(box, ...replies) {
	box.model.requests = [];
	box.model.reviewer = () => (replies.length > 1 ? replies.shift() : replies[0]);
}

/** Each program's own ways to write a file. */
const OWN_TOOLS = {
	claude: (path) => [
		tool("Write", { file_path: path, content: "x" }),
		tool("Bash", { command: `touch ${path}` }),
	],
	codex: (path) => [
		inScript("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch`),
		inScript("exec_command", { cmd: `touch ${path}` }),
	],
};

for (const [program, model] of [
	["claude", "claude-sonnet-5-5"],
	["codex", "gpt-6.2-sol"],
]) {
	const bash = (command) => mcpTool[program]("wf_review", "bash", { command });
	const submit = (review) => mcpTool[program]("wf_review", "submit_review", review);
	const reviewedBy = (...models) => ({ stages: { verify: { models } } });

	test(`${program} reviews with wf's prompts, guard and scripts, and nothing of the project's`, async (t) => {
		const box = installHosts(await Sandbox.create(t, { settings: reviewedBy(`${program}:${model}`) }));
		customise(box);
		await box.implementing(undefined, "--quick");
		box.write("work.txt", "See @private.txt and $x\n");
		const claim = (reproduce) => [{ ...finding("work.txt:1", "It is wrong."), reproduce }];
		inTurn(
			box,
			together(
				bash("node -p '6 * 7' && touch $TMPDIR/mine"),
				bash("echo x > work.txt"),
				bash(`node -e 'require("fs").rmSync("work.txt")'`),
				bash("wf cancel"),
				...OWN_TOOLS[program](join(box.project, "written")),
			),
			submit({ verdict: "FAIL", findings: JSON.stringify(claim("true")) }),
			submit({ verdict: "fail", findings: claim("grep -q right work.txt") }),
			say("Done."),
		);
		const { stage, findings, usage } = await box.wf("transition", "implDone");
		assert.deepEqual([stage, findings.map((it) => it.reproduced)], ["implement", [true]]);
		const { requests } = box.model;
		assert.equal(requests.length, program === "claude" ? 3 : 4);
		assert.equal(requests[0].model, model);
		assert.match(requests[0].text, /Give each finding about how a change behaves[\s\S]*# Your part/);
		assert.match(requests[1].text, /42$/m);
		assert.doesNotMatch(requests[1].text, /mine/);
		assert.match(requests[2].text, /The script of finding 1 passes/);
		const sent = JSON.stringify(requests[0].body);
		assert.deepEqual([sent.includes(FOREIGN), sent.match(/QUOTED-BY-WF/g).length], [false, 1]);
		assert.ok(!toolsOf(requests[0].body).some(({ name }) => /^(Bash|Write|spawn_agent)$/.test(name)));
		assert.deepEqual([box.git("status", "--porcelain"), box.has("../trace")], ["?? work.txt", false]);
		assert.match(box.read("work.txt"), /^See/);

		const sum = (kinds) =>
			requests.flatMap((it) => kinds.map((kind) => it.usage[kind])).reduce((a, b) => a + b);
		assert.deepEqual(
			[usage.inputTokens, usage.outputTokens, usage.cost > 0],
			[sum(["input", "cacheRead", "cacheWrite"]), sum(["output"]), program === "claude"],
		);
		const { stdout } = await box.run(["wf", "status"]);
		assert.equal(/No cost is reported/.test(stdout), program === "codex");
	});

	test(`from ${program}, only a whole review is a pass`, async (t) => {
		const box = installHosts(await Sandbox.create(t, { files: { "plan.md": "Add a file." } }));
		const verify = () => box.wf("verify", "plan", "plan.md", "--model", program);
		for (const [reply, problem] of [
			[{ status: 401 }, /401.*login or API key/],
			[{ ...PASS, cut: true }, /provider answered with an error/],
			[say("It looks fine to me."), /neither a verdict nor a finding/],
		]) {
			inTurn(box, reply);
			const { code, reviewers } = await verify();
			assert.equal(code, 3);
			assert.match(reviewers[0].problem, problem);
		}
		inTurn(box, PASS);
		assert.equal((await verify()).code, 0);
	});
}

test("a limit falls back to the other program, and the doctor tries each without Pi", async (t) => {
	const verify = { models: ["claude"], fallbackModels: ["codex"] };
	const files = { "plan.md": "Add a file." };
	const box = installHosts(await Sandbox.create(t, { files, settings: { stages: { verify } } }));
	box.env.WF_PI = "/no/such/pi";
	box.model.reviewer = ({ body }) => (body.messages ? { status: 429 } : PASS);
	const { code, reviewers, summary } = await box.wf("verify", "plan", "plan.md");
	assert.deepEqual(
		[code, reviewers[0].name, reviewers[0].costUnknown, box.model.requests.length],
		[0, "plan (codex) for claude", true, 2],
	);
	assert.match(summary, /No cost is reported/);

	box.env.PATH = [join(box.dir, "hosts"), "/bin"].join(":");
	rmSync(join(box.dir, "hosts/claude"));
	const rows = (await box.run([box.env.WF_BIN, "doctor"])).stdout;
	assert.match(rows, /claude cannot review: cannot start `claude`.*npm install/);
	assert.match(rows, /codex \(reports no cost/);
});
