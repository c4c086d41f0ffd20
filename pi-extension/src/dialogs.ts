/** Putting wf's questions to the person. */

import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Dialog, Reply } from "./protocol.ts";
import { type HookOptions, type Session, tell } from "./session.ts";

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
		const input = { choice: option.choice };
		if (!option.noteTitle) return { input };
		const text =
			option.prefill === null
				? await ctx.ui.input(option.noteTitle, undefined, { signal })
				: await ctx.ui.editor(option.noteTitle, option.prefill);
		if (text !== undefined) return { input, text };
	}
}

/** Asks until the workflow no longer holds, or the person stops answering. */
export async function* answerHolds(
	session: Session,
	ctx: ExtensionContext,
	options: HookOptions = {},
): AsyncGenerator<Reply> {
	while (ctx.hasUI && session.view.dialog && !options.signal?.aborted) {
		const answer = await ask(ctx, session.view.dialog, options.signal);
		if (!answer || session.closed) return;
		yield await session.hook("decide", ctx, { ...options, ...answer });
	}
}

/** The same while the agent is idle. Resolves with what to start it with, if it can go on. */
export async function answerHoldsWhileIdle(
	session: Session,
	ctx: ExtensionContext,
): Promise<string | undefined> {
	if (ctx.hasUI) tell(ctx, session.view.dialog?.document ?? "");
	const said: string[] = [];
	for await (const reply of answerHolds(session, ctx)) {
		said.push(reply.shown);
		tell(ctx, reply.shown, reply.failed ? "error" : "info");
	}
	const canGoOn = said.length > 0 && session.view.active && !session.view.dialog;
	return canGoOn ? `[wf] ${said.join("\n").trim()}` : undefined;
}
