// Loaded into each reviewer's Pi. Every tool call goes to `wf guard`, and only an explicit allow runs.
import { spawn } from "node:child_process";
import { tmpdir } from "node:os";

const TEMP_VARIABLE = /^\$(TMPDIR|\{TMPDIR\})(?=\/|$)/;
const DEADLINE_SECONDS = 20;

type ToolCall = { toolName: string; input: Record<string, unknown> };
type Context = { signal?: AbortSignal };
type Block = { block: true; reason: string };
type Answer = { decision?: string; reason?: string; command?: string };
type Pi = {
	on(name: "tool_call", handler: (event: ToolCall, ctx: Context) => Promise<Block | undefined>): void;
};

function ask(event: ToolCall, signal?: AbortSignal): Promise<Answer> {
	return new Promise((resolve, reject) => {
		const args = ["guard", "check", "--reviewer", "--json"];
		const child = spawn(process.env.WF_BIN ?? "", args, {
			signal,
			killSignal: "SIGKILL",
			stdio: ["pipe", "pipe", "ignore"],
		});
		// Ticks are counted, so that time spent suspended is not.
		let seconds = 0;
		const timer = setInterval(() => {
			seconds += 1;
			if (seconds < DEADLINE_SECONDS) return;
			clearInterval(timer);
			child.kill("SIGKILL");
			reject(new Error("it did not answer in time"));
		}, 1000);
		const chunks: Buffer[] = [];
		child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
		child.on("error", reject);
		child.stdin.on("error", reject);
		child.on("close", (code) => {
			clearInterval(timer);
			try {
				const answer: Answer = JSON.parse(Buffer.concat(chunks).toString());
				resolve(code === 0 ? answer : { reason: answer.reason });
			} catch {
				reject(new Error(`it ended with status ${code} and no answer`));
			}
		});
		child.stdin.end(JSON.stringify({ tool: event.toolName, input: event.input }));
	});
}

export default function reviewerGuard(pi: Pi): void {
	pi.on("tool_call", async (event, ctx) => {
		try {
			const { path } = event.input;
			// No shell expands the variable in a tool's path.
			if (typeof path === "string") event.input.path = path.replace(TEMP_VARIABLE, () => tmpdir());
			const { decision, reason, command } = await ask(event, ctx.signal);
			if (decision !== "allow") {
				return { block: true, reason: reason || "Reviewers may only read." };
			}
			if (typeof command === "string") event.input.command = command;
			return undefined;
		} catch (error) {
			const reason = `wf guard could not check this call (${error}). Go on without it.`;
			return { block: true, reason };
		}
	});
}
