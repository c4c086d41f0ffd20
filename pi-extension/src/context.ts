/**
 * What the model sees: the brief, the reset between TODOs, and what survives Pi's compaction.
 *
 * Providers cache a request by its start, and some accept thinking only after the very prompt that it
 * answered. So wf leaves the system prompt alone, and only adds messages until it resets the context.
 */

import type {
	ContextEvent,
	ExtensionAPI,
	ExtensionContext,
	SessionBeforeCompactEvent,
	SessionEntry,
} from "@earendil-works/pi-coding-agent";
import { workflowExists } from "./binary.ts";
import type { Models } from "./models.ts";
import { type Session, tell } from "./session.ts";

type Message = ContextEvent["messages"][number];

/** The `details` of wf's messages and tool results. */
export interface Details {
	/** Replaces this message and all before it. */
	wfReset?: string;
	/** Does the same once a run opens another workflow, with `wfUnderWay`. */
	wfRecap?: string;
	wfUnderWay?: boolean;
	/** The workflow that the message belongs to. */
	wfId?: string | null;
	/** The message is a whole brief. */
	wfBrief?: boolean;
	/** Whether a workflow is active and what follows from that, if the message tells of a change. */
	wfStanding?: string;
	/** For the person. */
	shown?: string;
}

/** Keeps the text that follows a compaction's summary, so that every later request has the same. */
const AFTER_SUMMARY_ENTRY = "wf-after-summary";

interface Reset {
	/** The tool result up to which everything is dropped. */
	callId: string;
	/** Stands for all that. */
	text: string;
	/** The index of the message with which it took effect. */
	since: number;
}

export function registerContext(pi: ExtensionAPI, session: Session, models: Models): void {
	pi.on("session_start", async (_event, ctx) => {
		await models.recover(ctx);
		await session.tryHook("session", ctx);
	});
	pi.on("session_tree", () => {
		session.briefed = null;
	});
	pi.on("session_shutdown", async (_event, ctx) => {
		session.close();
		await models.restore(ctx);
	});

	pi.on("before_agent_start", async (event, ctx) => {
		session.rulesGiven.clear();
		const reply = await session.tryHook("prompt", ctx, {
			inRun: true,
			text: "prompt" in event ? event.prompt : "",
		});
		const standing = `[wf] ${reply?.system ?? `WORKFLOW_ACTIVE=${workflowExists(ctx.cwd)}`}`;
		const details: Details = {};
		if (standing !== standingIn(ctx.sessionManager.getBranch())) details.wfStanding = standing;
		if (reply) await models.follow(ctx);
		if (reply?.text) {
			tell(ctx, reply.shown, reply.failed ? "warning" : "info");
			details.wfBrief = !reply.failed && session.briefed !== reply.view.key;
			details.wfUnderWay = reply.view.underWay;
			details.wfId = reply.view.id;
			if (!reply.failed) session.briefed = reply.view.key;
			for (const rule of reply.rules) session.rulesGiven.add(rule);
		}
		const content = paragraphs(details.wfStanding, reply?.text);
		return content ? { message: { customType: "wf", content, display: false, details } } : undefined;
	});

	pi.on("context", async ({ messages }, ctx) => {
		const reset = lastReset(messages);
		if (reset) {
			const branch = ctx.sessionManager.getBranch();
			const end = entryOf(reset.callId, branch);
			const standing = standingIn(end < 0 ? branch : branch.slice(0, end));
			const kept = messages.map((message, at) => (at < reset.since ? withoutThinking(message) : message));
			return { messages: [note(paragraphs(standing, reset.text)), ...after(reset.callId, kept)] };
		}
		const at = messages.findIndex((message) => message.role === "compactionSummary");
		const summary = messages[at];
		if (!summary) return undefined;
		const kept = messages.map((it) => (it.timestamp < summary.timestamp ? withoutThinking(it) : it));
		return { messages: kept.toSpliced(at + 1, 0, note(await afterSummary(messages, ctx))) };
	});

	pi.on("session_before_compact", forgetBeforeReset);

	async function afterSummary(messages: Message[], ctx: ExtensionContext): Promise<string> {
		const branch = ctx.sessionManager.getBranch();
		const since = branch.slice(branch.findLastIndex((entry) => entry.type === "compaction"));
		const saved = since.find((entry) => entry.type === "custom" && entry.customType === AFTER_SUMMARY_ENTRY);
		if (saved?.type === "custom") return saved.data as string;
		const needsBrief = session.view.active && !messages.some((message) => detailsOf(message).wfBrief);
		const brief = needsBrief ? (await session.tryHook("brief", ctx))?.text : undefined;
		const text = paragraphs(standingIn(branch), brief);
		if (brief) session.rulesGiven.clear();
		// A brief that wf failed to give is asked for again.
		if (brief || !needsBrief) pi.appendEntry(AFTER_SUMMARY_ENTRY, text);
		return text;
	}
}

function paragraphs(...texts: (string | undefined)[]): string {
	return texts.filter(Boolean).join("\n\n");
}

function detailsOf(message: Message | SessionEntry): Details {
	return ("details" in message && (message.details as Details)) || {};
}

function standingIn(entries: SessionEntry[]): string | undefined {
	return entries.map((entry) => detailsOf(entry).wfStanding).findLast(Boolean);
}

/**
 * A workflow that grows out of the conversation after the last one keeps that one's history: the agent
 * is at work by then, and all that it has read since would be paid for again.
 */
function lastReset(messages: Message[]): Reset | undefined {
	const workflows = new Set<Details["wfId"]>();
	let reset: Reset | undefined;
	let recap: Omit<Reset, "since"> | undefined;
	for (const [since, message] of messages.entries()) {
		const { wfReset, wfRecap, wfUnderWay, wfId } = detailsOf(message);
		const text = wfReset ?? wfRecap;
		if (text && message.role === "toolResult") recap = { callId: message.toolCallId, text };
		const opensWorkflow = message.role === "custom" && wfUnderWay && !workflows.has(wfId);
		if (recap && (wfReset || opensWorkflow)) [reset, recap] = [{ ...recap, since }, undefined];
		// The person can reopen a workflow that had only its push left.
		if (wfUnderWay || wfRecap) workflows.add(wfId);
	}
	return reset;
}

/** For a reply to a prompt that is gone. Pi leaves out the signatures and ids of another model's reply. */
function withoutThinking(message: Message): Message {
	if (message.role !== "assistant") return message;
	return { ...message, model: "", content: message.content.filter(({ type }) => type !== "thinking") };
}

function entryOf(callId: string, entries: SessionEntry[]): number {
	return entries.findLastIndex((entry) => entry.type === "message" && answers(callId, entry.message));
}

function answers(callId: string, message: Message): boolean {
	return message.role === "toolResult" && message.toolCallId === callId;
}

/** The other results of the same batch go too: the call that they answer is gone. */
function after(callId: string, messages: Message[]): Message[] {
	let next = messages.findLastIndex((message) => answers(callId, message));
	if (next < 0) return messages;
	while (messages[next]?.role === "toolResult") next++;
	return messages.slice(next);
}

function note(content: string, details?: unknown): Message {
	return { role: "custom", customType: "wf", content, display: false, details, timestamp: 0 };
}

/** Pi would summarise the whole session, and so bring back what a reset dropped. */
function forgetBeforeReset({ preparation, branchEntries }: SessionBeforeCompactEvent) {
	const { firstKeptEntryId, tokensBefore, messagesToSummarize, turnPrefixMessages } = preparation;
	const messages = branchEntries.flatMap((entry) => {
		if (entry.type === "custom_message") return [note("", entry.details)];
		return entry.type === "message" ? [entry.message] : [];
	});
	const callId = lastReset(messages)?.callId;
	if (!callId) return undefined;
	const reset = entryOf(callId, branchEntries);
	const resetIsKept = reset >= branchEntries.findIndex((entry) => entry.id === firstKeptEntryId);
	const dropped = [...messagesToSummarize, ...turnPrefixMessages];
	if (!resetIsKept && !dropped.some((message) => answers(callId, message))) return undefined;
	const since = resetIsKept ? [] : after(callId, dropped);
	if (!since.length) {
		return { compaction: { summary: "Earlier TODOs are finished.", firstKeptEntryId, tokensBefore } };
	}
	Object.assign(preparation, {
		messagesToSummarize: since,
		turnPrefixMessages: [],
		isSplitTurn: false,
		previousSummary: undefined,
	});
	for (const files of Object.values(preparation.fileOps)) files.clear();
	return undefined;
}
