/** Starting the agent's runs, ending them, and what follows each one. */

import { setTimeout as sleep } from "node:timers/promises";
import type {
	AgentEndEvent,
	ExtensionAPI,
	ExtensionContext,
	InputEvent,
} from "@earendil-works/pi-coding-agent";
import { workflowExists } from "./binary.ts";
import { Deadline } from "./deadline.ts";
import { answerHolds, answerHoldsWhileIdle, untilEscape } from "./dialogs.ts";
import { Hearing, textOf } from "./hearing.ts";
import type { Models } from "./models.ts";
import { watchRetryAfter } from "./provider.ts";
import { ai } from "./sdk.ts";
import { describe, type HookOptions, type Session, tell } from "./session.ts";

/** Pi does not say when a message fails to start a run. */
const START_WAIT_MS = 120_000;
/** For when wf itself cannot say what Pi should exit with. */
export const EXIT_TROUBLE = 3;

type AssistantMessage = Extract<AgentEndEvent["messages"][number], { role: "assistant" }>;

/** Why wf is ending the run. */
type Ending = "hold" | "done" | "restart";

export class Runs {
	ending: Ending | undefined;
	/** Whether the run has done more than read, which answering a question may take. */
	changedAnything = false;
	private readonly hearing: Hearing;
	private readonly retryAfter: () => string;
	/** Whether the model has answered since its last error. */
	private hasAnswered = false;
	private reported = true;
	private count = 0;
	private requestsSinceEnding = 0;
	private abortedByUs = false;
	private signal: AbortSignal | undefined;
	/** Ends the wait for a pull request's checks. */
	private watching: AbortController | undefined;
	/** Lets `pi -p` exit. */
	private release: (() => void) | undefined;

	constructor(
		private readonly pi: ExtensionAPI,
		private readonly session: Session,
		private readonly models: Models,
	) {
		this.retryAfter = watchRetryAfter(pi);
		pi.on("before_agent_start", () => {
			session.guarded = false;
			this.watching?.abort();
		});
		this.hearing = new Hearing(pi, session, () => {
			// A follow-up that was queued for after done opens the next cycle, in a run of its own.
			if (this.ending === "done") this.ending = "restart";
		});
		pi.on("input", (event, ctx) => this.holdPrintModeOpen(event, ctx));
		pi.on("session_shutdown", (_event, ctx) => {
			if (!this.reported) this.reportRun(ctx);
		});
		pi.on("agent_start", (_event, ctx) => {
			this.count++;
			session.guarded = session.view.active;
			this.reported = !session.guarded;
			this.changedAnything = false;
			this.ending = undefined;
			this.requestsSinceEnding = 0;
			this.abortedByUs = false;
			this.signal = ctx.signal;
		});
		pi.on("message_end", ({ message }) => {
			// A tool that asks a model of its own, such as a subagent, has a usage too.
			if (session.guarded && "usage" in message && message.usage) session.usage.push(message.usage);
			this.hasAnswered ||= message.role === "assistant" && message.stopReason !== "error";
		});
		// Pi ignores a tool's `terminate` unless every tool of the batch asks for it.
		pi.on("context", async (_event, ctx) => {
			if (!this.ending) await this.stopAtSpendingLimit(ctx);
			const mayWrapUp = this.ending === "done" && this.requestsSinceEnding++ === 0;
			if (!this.ending || mayWrapUp) return;
			this.abortedByUs ||= !ctx.signal?.aborted;
			ctx.abort();
		});
		pi.on("agent_end", async (event, ctx) => {
			if (session.usage.length) await session.tryHook("view", ctx);
			// Not awaited: Pi is not idle until this handler returns.
			this.afterRun(event, ctx).catch((error) => {
				if (!session.closed) this.giveUp(ctx, describe(error));
			});
		});
	}

	/** With no UI this resolves only when the agent has nothing more to do, since Pi then exits. */
	async start(ctx: ExtensionContext, content: Parameters<ExtensionAPI["sendUserMessage"]>[0]): Promise<void> {
		await this.models.follow(ctx);
		if (!ctx.model || !ctx.modelRegistry.hasConfiguredAuth(ctx.model)) {
			return this.giveUp(ctx, "Pi has no usable model. Use /login or /model, then send any message.");
		}
		const before = this.count;
		this.pi.sendUserMessage(content, ctx.isIdle() ? undefined : { deliverAs: "followUp" });
		if (ctx.hasUI || this.release) return;
		const watchdog = new Deadline(START_WAIT_MS, () => {
			if (this.count === before) this.giveUp(ctx, "The agent did not start.");
		});
		await new Promise<void>((release) => {
			this.release = release;
		});
		watchdog.cancel();
	}

	/** Has the agent carry on in a new run, unless this one is ending anyway. */
	restart(): void {
		this.ending ??= "restart";
	}

	/** Tells an agent that is at work. */
	steer(text: string): void {
		this.pi.sendUserMessage(text.startsWith("[wf]") ? text : `[wf] ${text}`, { deliverAs: "steer" });
	}

	/** With no UI: says where the workflow stands, and sets Pi's exit status. */
	report(ctx: ExtensionContext): void {
		if (ctx.hasUI) return;
		const { dialog, exitCode } = this.session.view;
		if (dialog) tell(ctx, dialog.unattended);
		process.exitCode = exitCode;
		// Pi exits with 1 after any aborted run, even one that wf ended for a question.
		if (!this.abortedByUs) return;
		process.once("exit", () => {
			process.exitCode = exitCode;
		});
	}

	/** Resolves with what to start the agent with, if a failed check has started a workflow. */
	async followPullRequest(ctx: ExtensionContext, options: HookOptions): Promise<string | undefined> {
		this.watching?.abort();
		const watching = new AbortController();
		this.watching = watching;
		const reply = await untilEscape(ctx, (escaped) =>
			this.session.hook("pr", ctx, { ...options, signal: AbortSignal.any([escaped, watching.signal]) }),
		);
		if (watching.signal.aborted) return undefined;
		tell(ctx, reply.shown, reply.failed ? "warning" : "info");
		return reply.kickoff && !this.session.view.dialog ? reply.kickoff : undefined;
	}

	/** wf's refusal if this run's workflow has ended, here or from a terminal. The guard is off by then. */
	async refusalAfterEnd(ctx: ExtensionContext): Promise<string | undefined> {
		if (!this.session.guarded || workflowExists(ctx.cwd)) return undefined;
		await this.session.tryHook("view", ctx);
		const { refusal } = this.session.view;
		if (!refusal) return undefined;
		this.ending ??= "done";
		return refusal;
	}

	private async stopAtSpendingLimit(ctx: ExtensionContext): Promise<void> {
		const { session } = this;
		if (!session.view.active || session.view.dialog) return;
		await session.tryHook("spending", ctx);
		const decide = (answer: HookOptions) => session.hook("decide", ctx, { ...answer, signal: ctx.signal });
		for await (const reply of answerHolds(session, ctx, decide, { signal: ctx.signal }))
			tell(ctx, reply.shown);
		if (session.view.dialog) this.ending = "hold";
	}

	private reportRun(ctx: ExtensionContext): void {
		this.reported = true;
		if (ctx.hasUI) return;
		this.report(ctx);
		tell(ctx, this.session.view.parting ?? "");
	}

	/** `pi -p` would exit after one run, with the workflow half done. Only Pi can expand "/...". */
	private async holdPrintModeOpen(event: InputEvent, ctx: ExtensionContext) {
		const { active, done } = this.session.view;
		if (ctx.hasUI || event.source === "extension" || !(active || done) || event.text.startsWith("/"))
			return undefined;
		this.hearing.relayed = event.text;
		await this.start(ctx, [{ type: "text", text: event.text }, ...(event.images ?? [])]);
		return { action: "handled" } as const;
	}

	private async afterRun({ messages }: AgentEndEvent, ctx: ExtensionContext): Promise<void> {
		const { count, ending, session } = this;
		if (!session.view.active && !ending && !this.release) return;
		const last = messages.findLast((message) => message.role === "assistant");
		const aborted = last?.stopReason === "aborted" || this.signal?.aborted === true;
		const byPerson = aborted && !this.abortedByUs;
		const failed = last?.stopReason === "error" && !aborted;
		await sleep(20, undefined, { ref: !ctx.hasUI });
		while (!session.closed && count === this.count && !ctx.isIdle()) await sleep(20);
		if (session.closed || count !== this.count) return;
		this.ending = undefined;
		const words = textOf(last?.content ?? "");
		let next: string | undefined;
		if (failed) next = await this.waitOut(ctx, last);
		else if (!byPerson) next = await this.nextMessage(ctx, ending, words);
		if (session.closed || count !== this.count) return;
		if (next) return this.start(ctx, next);
		await this.models.follow(ctx);
		// A message that is sent before Pi is idle would stay in the aborted run's queue.
		if (byPerson && session.view.underWay && ctx.hasUI) tell(ctx, "Send any message to carry on.");
		this.reportRun(ctx);
		this.letGo();
	}

	/** With nobody there, wf keeps a provider's error, and may have the agent try again later. */
	private async waitOut(ctx: ExtensionContext, failure: AssistantMessage): Promise<string | undefined> {
		if (ctx.hasUI) return undefined;
		const text = `${failure.errorMessage ?? "an unknown error"}${this.retryAfter()}`;
		// Pi 0.73 does not tell which errors it would retry.
		const input = { isRetried: ai.isRetryableAssistantError?.(failure), hasAnswered: this.hasAnswered };
		this.hasAnswered = false;
		const reply = await this.session.tryHook("failed", ctx, { text, input });
		tell(ctx, reply?.shown ?? "");
		if (!reply?.kickoff) return undefined;
		await sleep(reply.waitMs ?? 0);
		// The person may have ended the workflow meanwhile, and the guard with it.
		await this.session.tryHook("view", ctx);
		return this.session.view.active ? reply.kickoff : undefined;
	}

	private async nextMessage(
		ctx: ExtensionContext,
		ending: Ending | undefined,
		words: string,
	): Promise<string | undefined> {
		if (ending === "done" && this.session.view.followsChecks) {
			return this.followPullRequest(ctx, { input: { afterDone: true } });
		}
		if (ending) return ending === "restart" ? "[wf] Carry on." : undefined;
		const input = { onlyAnswered: this.hearing.startedRun && !this.changedAnything };
		const reply = await this.session.tryHook("stopped", ctx, { text: words, input });
		tell(ctx, reply?.shown ?? "");
		return reply?.kickoff ? `[wf] ${reply.kickoff}` : answerHoldsWhileIdle(this.session, ctx);
	}

	private giveUp(ctx: ExtensionContext, why: string): void {
		tell(ctx, why, "error");
		if (!ctx.hasUI) process.exitCode = EXIT_TROUBLE;
		this.letGo();
	}

	private letGo(): void {
		this.release?.();
		this.release = undefined;
	}
}
