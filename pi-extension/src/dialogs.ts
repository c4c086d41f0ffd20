/** Putting wf's questions to the person. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { showDiff } from "./pager.ts";
import type { Dialog, Reply } from "./protocol.ts";
import { matchesKey } from "./sdk.ts";
import { type HookOptions, type Session, tell } from "./session.ts";

/** How often an open dialog looks whether its question was answered from a terminal. */
const WATCH_MS = 2_000;

/** The answer as `wf hook decide` takes it; undefined if the person dismissed the dialog. */
export async function ask(
	ctx: ExtensionContext,
	dialog: Dialog,
	signal?: AbortSignal,
): Promise<HookOptions | undefined> {
	const labels = dialog.options.map((option) => option.label);
	for (;;) {
		const picked = await ctx.ui.select(dialog.question, labels, { signal });
		const option = dialog.options.find(({ label, choice }) => picked === label || picked === choice);
		if (!option) return undefined;
		const input = { choice: option.choice, id: dialog.id };
		if (!option.noteTitle) return { input };
		const text =
			option.prefill === null
				? await ctx.ui.input(option.noteTitle, undefined, { signal })
				: await ctx.ui.editor(option.noteTitle, option.prefill);
		if (text !== undefined && text.trim() !== option.prefill?.trim()) return { input, text };
	}
}

async function askWhileOpen(
	session: Session,
	ctx: ExtensionContext,
	dialog: Dialog,
	abort: AbortSignal | undefined,
): Promise<HookOptions | undefined> {
	const stale = new AbortController();
	const watch = setInterval(async () => {
		if (!session.closed) await session.tryHook("view", ctx);
		if (session.closed || session.view.dialog?.id !== dialog.id) stale.abort();
	}, WATCH_MS).unref();
	const signal = AbortSignal.any([stale.signal, ...(abort ? [abort] : [])]);
	const answer = await session
		.withoutWidget(ctx, () => ask(ctx, dialog, signal))
		.finally(() => clearInterval(watch));
	// wf answers a stale dialog, whatever the choice, with how things stand now.
	return stale.signal.aborted ? { input: { choice: "", id: dialog.id } } : answer;
}

/** The agent's run that a question is asked in. */
interface InRun {
	signal: AbortSignal | undefined;
	/** Adds to the output of the tool call that is waiting, if there is one. */
	show?(text: string): void;
}

/** Asks until the workflow no longer holds, or the person stops answering. */
export async function* answerHolds(
	session: Session,
	ctx: ExtensionContext,
	decide: (answer: HookOptions) => Promise<Reply>,
	inRun?: InRun,
): AsyncGenerator<Reply> {
	while (ctx.hasUI && session.view.dialog && !inRun?.signal?.aborted) {
		const { dialog } = session.view;
		// In a run, the plan is on screen already, in the call that handed it in.
		const details = [inRun ? null : dialog.plan, dialog.details].filter(Boolean).join("\n\n");
		// A terminal draws a notice below the call, where it would hide what the answer leads to.
		if (inRun?.show && process.stdout.isTTY) inRun.show(details);
		else tell(ctx, details);
		const answer = await askWhileOpen(session, ctx, dialog, inRun?.signal);
		if (!answer || session.closed) return;
		const reply = await decide(answer);
		if (reply.document === null) yield reply;
		else await session.withoutWidget(ctx, () => showDiff(ctx, reply.document ?? ""));
	}
}

/** Runs `work` with a signal that Esc raises, for when Pi has no run of its own to abort. */
export function untilEscape<T>(ctx: ExtensionContext, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
	const escaped = new AbortController();
	const stopListening = ctx.ui.onTerminalInput((keys) => {
		if (matchesKey(keys, "escape")) escaped.abort();
		return undefined;
	});
	return work(escaped.signal).finally(stopListening);
}

/**
 * The same as `answerHolds` while the agent is idle, when Pi has no run for Esc to abort. `onAnswer` is called as wf
 * takes up each answer. Resolves with what to start the agent with, if it can go on.
 */
export async function answerHoldsWhileIdle(
	session: Session,
	ctx: ExtensionContext,
	onAnswer?: (carriedOut: Promise<unknown>) => void,
): Promise<string | undefined> {
	const decide = (answer: HookOptions): Promise<Reply> => {
		const reply = untilEscape(ctx, (signal) => session.hook("decide", ctx, { ...answer, signal }));
		onAnswer?.(reply);
		return reply;
	};
	const said: string[] = [];
	for await (const reply of answerHolds(session, ctx, decide)) {
		tell(ctx, reply.shown, reply.failed ? "error" : "info");
		if (reply.failed && !session.view.dialog) return undefined;
		said.push(reply.text);
	}
	const canGoOn = said.length > 0 && session.view.active && !session.view.dialog;
	return canGoOn ? `[wf] ${said.join("\n").trim()}` : undefined;
}
