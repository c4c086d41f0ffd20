/** The real Claude Code and Codex, with a sandbox's home and its scripted model. */

import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { toolsOf } from "./prompt.mjs";
import { CHECKOUT } from "./sandbox.mjs";

const MODULES = join(CHECKOUT, "e2e/hosts/node_modules");
const PLATFORM = `${process.platform}-${process.arch}`;
const CODEX_BUILDS = join(MODULES, `@openai/codex-${PLATFORM}/vendor`);

/** The native programs. npm's own launchers need an install script, or cost a start of Node. */
export const HOSTS = {
	claude: join(MODULES, `@anthropic-ai/claude-code-${PLATFORM}/claude`),
	codex: join(CODEX_BUILDS, readdirSync(CODEX_BUILDS)[0], "bin/codex"),
};

/** A host's agent may not be shown wf's tool until it asks, so any request with tools is its own, unless it is a reviewer's. */
function roleOf(body) {
	const tools = toolsOf(body).map(({ name }) => name);
	return tools.some((name) => name?.endsWith("submit_review"))
		? "reviewer"
		: tools.length
			? "agent"
			: "summariser";
}

/** Puts `claude` and `codex` on the sandbox's PATH, each with a dummy key for the scripted model. */
export function installHosts(box) {
	const bin = join(box.dir, "hosts");
	mkdirSync(bin);
	for (const [name, program] of Object.entries(HOSTS)) symlinkSync(program, join(bin, name));
	const { origin } = new URL(box.model.url);
	box.model.roleOf = roleOf;
	Object.assign(box.env, {
		PATH: [bin, box.env.PATH].join(delimiter),
		SHELL: "/bin/bash",
		// The scripted model hangs up on a tunnel, so nothing reaches a vendor.
		HTTPS_PROXY: origin,
		NO_PROXY: "127.0.0.1",
		ANTHROPIC_BASE_URL: origin,
		ANTHROPIC_API_KEY: "dummy",
		CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
		CLAUDE_CODE_MAX_RETRIES: "0",
		DISABLE_TELEMETRY: "1",
		DISABLE_AUTOUPDATER: "1",
		SCRIPTED_API_KEY: "dummy",
	});
	box.write(
		join(box.env.HOME, ".codex/config.toml"),
		`model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${box.model.url}"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`,
	);
	return box;
}

/** A reply that calls a tool of the MCP server `server`, as each program names it to its model. */
export const mcpTool = {
	claude: (server, name, args) => ({ tools: [{ name: `mcp__${server}__${name}`, args }] }),
	codex: (server, name, args) => ({ tools: [{ namespace: `mcp__${server}`, name, args }] }),
};

/** A reply that calls a tool from JavaScript, as Codex's own models do. */
export const inScript = (name, args) => ({
	tools: [{ name: "exec", args: `text(await tools.${name}(${JSON.stringify(args)}))` }],
});
