/** wf's plugin in the real Claude Code and Codex, and one vocabulary for the agent of any host. */

import assert from "node:assert/strict";
import { createInterface } from "node:readline";
import { inScript, mcpTool } from "./hosts.mjs";
import { bash, tool, write } from "./model.mjs";
import { WF } from "./sandbox.mjs";

const SUBAGENTS_TASK = "Call the tool workflow_status, and do as it says.";
const inTeam = (name, args) => ({ tools: [{ namespace: "collaboration", name, args }] });
const patch = (path, content) =>
	`*** Begin Patch\n*** Add File: ${path}\n${content.replace(/^(?=.*\n)/gm, "+")}*** End Patch`;

/** For each host: the agent's replies, and the command that runs `/workflow ARGUMENTS` headless. */
export const AGENTS = {
	pi: { shell: bash, write, call: tool, command: (box, typed) => box.pi("-p", `/workflow ${typed}`) },
	claude: {
		shell: (command) => tool("Bash", { command }),
		write: (file_path, content) => tool("Write", { file_path, content }),
		call: (name, args) => mcpTool.claude("plugin_wf_wf", name, args),
		subagent: (isFork) =>
			tool("Agent", {
				description: "The next TODO",
				prompt: SUBAGENTS_TASK,
				subagent_type: isFork ? "fork" : "general-purpose",
				run_in_background: false,
			}),
		command: (_box, typed) => ["claude", "--permission-mode", "acceptEdits", "-p", `/wf:workflow ${typed}`],
	},
	codex: {
		shell: (cmd) => inScript("exec_command", { cmd }),
		write: (path, content) => inScript("apply_patch", patch(path, content)),
		call: (name, args) => mcpTool.codex("wf", name, args),
		subagent: (isFork) =>
			inTeam("spawn_agent", {
				task_name: "todo",
				message: SUBAGENTS_TASK,
				fork_turns: isFork ? "all" : "none",
			}),
		wait: inTeam("wait_agent", { timeout_ms: 600_000 }),
		command: (_box, typed) => ["codex", "exec", "--sandbox", "workspace-write", `$wf:workflow ${typed}`],
	},
};

/** Whether a request is that of a subagent which was started afresh. */
export const isSubagents = ({ body }) =>
	(body.messages ?? body.input).some(
		(item) =>
			(item.role === "user" || item.recipient === "/root/todo") &&
			JSON.stringify(item).includes(SUBAGENTS_TASK),
	);

/** All that the model has been sent since its last reply. */
export function newest({ body }) {
	const items = body.messages ?? body.input;
	const isOwn = ({ role, type = "" }) => role === "assistant" || type.endsWith("_call");
	return JSON.stringify(items.slice(items.findLastIndex(isOwn) + 1));
}

export async function setUp(box, host) {
	const { code, error } = await box.wf("setup", host);
	assert.equal(code, 0, error);
}

/** A client of a program that speaks JSON-RPC in lines. `answer` replies to the program's own requests. */
export function connect(box, command, answer = () => ({})) {
	const child = box.spawn(command);
	const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
	const waiting = [];
	createInterface({ input: child.stdout }).on("line", (line) => {
		const { id, method, params, result, error } = JSON.parse(line);
		if (!method) waiting[id](result ?? { error });
		else if (id !== undefined) send({ id, result: answer(params) });
	});
	const ask = (method, params) => new Promise((done) => send({ id: waiting.push(done) - 1, method, params }));
	return { ask, close: () => child.stdin.end() };
}

/** Does what Codex's interface does when the person says at its start that they trust the hooks. */
export async function trustHooks(box) {
	const codex = connect(box, ["codex", "app-server"]);
	await codex.ask("initialize", { clientInfo: { name: "test", version: "1" } });
	const { data } = await codex.ask("hooks/list", { cwds: [box.project] });
	const value = Object.fromEntries(data[0].hooks.map((it) => [it.key, { trusted_hash: it.currentHash }]));
	await codex.ask("config/batchWrite", {
		edits: [{ keyPath: "hooks.state", value, mergeStrategy: "upsert" }],
	});
	codex.close();
}

/** Gives wf an event as `host` would, with a person there. */
export async function hook(box, host, hook_event_name, fields) {
	const input = JSON.stringify({ hook_event_name, session_id: host, cwd: box.project, ...fields });
	const { code, stdout, stderr } = await box.run([WF, "host", host], { input });
	assert.equal(code, 0, stderr);
	const answer = JSON.parse(stdout);
	return { ...answer, ...answer.hookSpecificOutput };
}
