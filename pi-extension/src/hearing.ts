/**
 * Passes on to wf what the person says, as the agent gets it. Pi's `input` event comes too early:
 * templates are not expanded yet, and a follow-up may be meant for after done.
 */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { type Session, tell } from "./session.ts";

const MESSAGE_WAITS =
	"Your message waits for the checks and reviews. To send it now, press Esc and then Enter; those that have finished are kept.";

export class Hearing {
	/** Whether the person's own message started this run. */
	startedRun = false;
	/** Messages on their way to the agent that are not the person's, or were passed on already. */
	private readonly accountedFor: string[] = [];
	/** The person's message that wf is sending on. */
	relayed: string | undefined;
	/** Whether the agent is waiting for wf, which can take minutes. */
	private isWfAtWork = false;

	constructor(
		pi: ExtensionAPI,
		private readonly session: Session,
		onInterjection: () => void,
	) {
		pi.on("tool_execution_start", ({ toolName }) => {
			this.isWfAtWork = toolName === "workflow_transition";
		});
		pi.on("tool_execution_end", () => {
			this.isWfAtWork = false;
		});
		pi.on("input", async ({ source, text }, ctx) => {
			if (source === "extension" && text !== this.relayed) this.accountedFor.push(text);
			if (source === "extension" || ctx.isIdle() || !session.view.active) return;
			if (this.isWfAtWork) tell(ctx, MESSAGE_WAITS);
			await session.tryHook("interjection", ctx);
		});
		pi.on("before_agent_start", async (event, ctx) => {
			const prompt = "prompt" in event ? event.prompt : "";
			this.startedRun = Boolean(prompt) && !this.accountedFor.includes(prompt);
			if (!this.startedRun) return;
			this.accountedFor.push(prompt);
			await this.passOn(ctx, prompt);
		});
		pi.on("message_end", async ({ message }, ctx) => {
			if (message.role !== "user") return;
			const text = textOf(message.content);
			const known = this.accountedFor.indexOf(text);
			if (known >= 0) return void this.accountedFor.splice(known, 1);
			onInterjection();
			await this.passOn(ctx, text);
		});
	}

	private async passOn(ctx: ExtensionContext, text: string): Promise<void> {
		const reply = await this.session.tryHook("input", ctx, { text, input: { after: lastWords(ctx) } });
		if (reply?.failed) this.session.warnOnce(ctx, reply.shown);
		else if (reply && ctx.hasUI) tell(ctx, reply.shown);
	}
}

/** What the agent ended its run with, which the person may be answering. */
function lastWords(ctx: ExtensionContext): string {
	const messages = ctx.sessionManager
		.getBranch()
		.flatMap((it) => (it.type === "message" ? [it.message] : []));
	const last = messages.findLast(({ role }) => role === "assistant");
	return last?.role === "assistant" && last.stopReason === "stop" ? textOf(last.content) : "";
}

export function textOf(content: string | { type: string; text?: string }[]): string {
	return typeof content === "string"
		? content
		: content.map((part) => (part.type === "text" ? part.text : "")).join("");
}
