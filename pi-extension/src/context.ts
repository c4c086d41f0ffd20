/** What the model sees: the brief, the reset between TODOs, and what survives Pi's compaction. */

import type {
	BeforeAgentStartEvent,
	ContextEvent,
	ExtensionAPI,
	SessionBeforeCompactEvent,
} from "@earendil-works/pi-coding-agent";
import { workflowExists } from "./binary.ts";
import type { Models } from "./models.ts";
import { type Session, tell } from "./session.ts";

type Message = ContextEvent["messages"][number];

/** The `details` of wf's messages and tool results. */
export interface Details {
	/** Replaces this message and all before it. */
	wfReset?: string;
	/** Does the same once a later message of another workflow has `wfUnderWay`. */
	wfRecap?: string;
	wfUnderWay?: boolean;
	/** The workflow that the message belongs to. */
	wfId?: string | null;
	/** The message is a whole brief. */
	wfBrief?: boolean;
	/** For the person. */
	shown?: string;
}

export function registerContext(pi: ExtensionAPI, session: Session, models: Models): void {
	/** Fetched once for each compaction, so that later requests still extend earlier ones. */
	let afterCompaction: { timestamp: number; brief: string } | undefined;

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
		const reply = await session.tryHook("prompt", ctx, { inRun: true });
		const system = reply?.system ?? `WORKFLOW_ACTIVE=${workflowExists(ctx.cwd)}`;
		const addition = addToSystemPrompt(event, system);
		if (reply) await models.follow(ctx);
		if (!reply?.text) return addition;
		tell(ctx, reply.shown, reply.failed ? "warning" : "info");
		const details: Details = {
			wfBrief: !reply.failed && session.briefed !== reply.view.key,
			wfUnderWay: reply.view.underWay,
			wfId: reply.view.id,
		};
		if (!reply.failed) session.briefed = reply.view.key;
		for (const rule of reply.rules) session.rulesGiven.add(rule);
		return { ...addition, message: { customType: "wf", content: reply.text, display: false, details } };
	});

	pi.on("context", async ({ messages }, ctx) => {
		const reset = lastReset(messages);
		if (reset) return { messages: [note(reset.text), ...after(reset.callId, messages)] };
		const at = messages.findIndex((message) => message.role === "compactionSummary");
		const summary = messages[at];
		if (!summary || !session.view.active) return undefined;
		if (afterCompaction?.timestamp !== summary.timestamp) {
			if (messages.some((message) => detailsOf(message).wfBrief)) return undefined;
			const reply = await session.tryHook("brief", ctx);
			if (!reply?.text) return undefined;
			afterCompaction = { timestamp: summary.timestamp, brief: reply.text };
			session.rulesGiven.clear();
		}
		return { messages: messages.toSpliced(at + 1, 0, note(afterCompaction.brief)) };
	});

	pi.on("session_before_compact", forgetBeforeReset);
}

function detailsOf(message: Message | undefined): Details {
	return (message && "details" in message && (message.details as Details)) || {};
}

/** The tool result up to which everything is dropped, and the text that stands for all that. */
function lastReset(messages: Message[]): { callId: string; text: string } | undefined {
	const underWay = new Set<Details["wfId"]>();
	for (const message of messages.toReversed()) {
		const { wfReset, wfRecap, wfUnderWay, wfId } = detailsOf(message);
		// The person can reopen a workflow that had only its push left.
		const hasAnotherBegun = [...underWay].some((id) => !id || id !== wfId);
		const text = wfReset ?? (hasAnotherBegun ? wfRecap : undefined);
		if (text && message.role === "toolResult") return { callId: message.toolCallId, text };
		if (wfUnderWay && !wfRecap) underWay.add(wfId);
	}
	return undefined;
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

/** Pi keeps the rest of its prompt up to date only if an extension adds a section. */
function addToSystemPrompt(event: BeforeAgentStartEvent, text: string): { systemPrompt?: string } {
	const options = event.systemPromptOptions;
	if (options.forceSystemPrompt) return { systemPrompt: `${event.systemPrompt}\n\n${text}` };
	options.sections.wf = text;
	return {};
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
	const reset = branchEntries.findLastIndex(
		(entry) => entry.type === "message" && answers(callId, entry.message),
	);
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
