/** Puts every tool call to `wf guard`, and tells the agent the rules of the files that it touches. */

import { tmpdir } from "node:os";
import type {
	ExtensionAPI,
	ExtensionContext,
	ToolCallEvent,
	ToolCallEventResult,
} from "@earendil-works/pi-coding-agent";
import { workflowExists } from "./binary.ts";
import { ask } from "./dialogs.ts";
import type { Runs } from "./runs.ts";
import { describe, type Session, tell } from "./session.ts";

/** The extension's one rule: if wf fails while a workflow exists, only these are allowed. */
const READ_TOOLS = new Set(["read", "grep", "find", "ls"]);

/** The arguments that the guard reads, in any tool. Others, such as a file's content, are not sent. */
const COMMAND_KEYS = ["command", "cmd", "script", "patch", "input"];
const PATH_KEYS = ["path", "file_path", "filePath", "notebook_path", "target_file", "source", "destination"];

const TEMP_VARIABLE = /^\$(TMPDIR|\{TMPDIR\})(?=\/|$)/;

export function registerGuard(pi: ExtensionAPI, session: Session, runs: Runs): void {
	/** What each call was about, as the model wrote it. `tool_result` sees the wrapped command. */
	const targets = new Map<string, { command?: string; path?: string }>();
	/** The calls that wf takes to be running. Until one has ended, what changes is the agent's. */
	const running = new Set<string>();
	let offeredToLeave: string | null = null;

	const isReadOnly = (name: string): boolean =>
		pi.getAllTools().find((tool) => tool.name === name)?.annotations?.readOnlyHint === true;

	/** True if the person left a workflow that had opened by itself. */
	const leaves = async (ctx: ExtensionContext): Promise<boolean> => {
		if (!ctx.hasUI || offeredToLeave === session.view.key) return false;
		offeredToLeave = session.view.key;
		const { dialog } = await session.hook("blocked", ctx);
		const answer = dialog && (await ask(ctx, dialog, ctx.signal));
		if (answer) tell(ctx, (await session.hook("decide", ctx, answer)).shown);
		session.guarded = session.view.active;
		if (answer) await session.tryHook("view", ctx);
		return !session.view.active;
	};

	const judge = async (event: ToolCallEvent, ctx: ExtensionContext): Promise<string | undefined> => {
		const input: Record<string, unknown> = event.input;
		// wf advises this variable for scratch files, and no shell expands it in a tool's path.
		for (const key of PATH_KEYS) {
			if (typeof input[key] === "string") input[key] = input[key].replace(TEMP_VARIABLE, () => tmpdir());
		}
		const target = Object.fromEntries([...COMMAND_KEYS, ...PATH_KEYS].map((key) => [key, input[key]]));
		const verdict = await session.guard(
			ctx,
			event.toolCallId,
			event.toolName,
			target,
			isReadOnly(event.toolName),
		);
		if (verdict.effect !== "read" && verdict.decision !== "block") running.add(event.toolCallId);
		if (verdict.effect !== "read" || event.toolName === "workflow_transition") runs.changedAnything = true;
		if (verdict.decision === "ask") {
			const agreed = await ctx.ui.confirm(verdict.reason, String(input.command), { signal: ctx.signal });
			if (!agreed) return "The person declined to run this. Use commands that only read.";
		} else if (verdict.decision !== "allow") {
			return verdict.effect === "write" && (await leaves(ctx)) ? undefined : verdict.reason || "Blocked.";
		}
		if (verdict.command) input.command = verdict.command;
		return undefined;
	};

	pi.on("tool_call", async (event, ctx): Promise<ToolCallEventResult | undefined> => {
		const { command, path }: Record<string, unknown> = event.input;
		targets.set(event.toolCallId, { command: asText(command), path: asText(path) });
		const reads = READ_TOOLS.has(event.toolName);
		const refusal = reads ? undefined : await runs.refusalAfterEnd(ctx);
		if (refusal) return { block: true, reason: refusal };
		if (reads && session.coolingDown) return undefined;
		if (!session.view.active && !workflowExists(ctx.cwd)) return undefined;
		try {
			const reason = await judge(event, ctx);
			return reason ? { block: true, reason } : undefined;
		} catch (error) {
			if (reads) return undefined;
			const reason = `A workflow is active and this call could not be checked, so it is blocked. Tell the person: ${describe(error)}`;
			return { block: true, reason };
		}
	});

	pi.on("tool_result", async (event, ctx) => {
		const call = running.delete(event.toolCallId) ? event.toolCallId : undefined;
		// A script's nested call returns to the script, which has no use for rules.
		const input = event.parentToolCallId ? undefined : targets.get(event.toolCallId);
		if (!call && !input?.command && !input?.path) return undefined;
		const reply = await session.tryHook("touched", ctx, { input: { ...input, call } });
		tell(ctx, reply?.shown ?? "", "warning");
		if (event.parentToolCallId) return undefined;
		const fresh = reply?.rules.filter((rule) => !session.rulesGiven.has(rule)) ?? [];
		for (const rule of fresh) session.rulesGiven.add(rule);
		const rules = fresh.map((rule) => `\n- ${rule}`).join("");
		const text = [rules && `\n[wf] Project rules for this:${rules}`, reply?.text && `\n${reply.text}`]
			.filter(Boolean)
			.join("\n");
		if (!text) return undefined;
		return { content: [...event.content, { type: "text", text }] };
	});

	// A call that the person or another extension has stopped has no result.
	pi.on("turn_end", async (_event, ctx) => {
		for (const call of running) {
			running.delete(call);
			tell(ctx, (await session.tryHook("touched", ctx, { input: { call } }))?.shown ?? "", "warning");
		}
	});

	pi.on("agent_end", () => targets.clear());
}

function asText(value: unknown): string | undefined {
	return typeof value === "string" ? value : undefined;
}
