/** What this Pi session knows of the workflow, and the one way to ask wf about it. */

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { call, version, workflowExists } from "./binary.ts";
import type { HookEvent, Reply, Request, View } from "./protocol.ts";
import { commandLineKey, runningModel } from "./provider.ts";
import { hasPisTrust } from "./trust.ts";

/** What `wf guard check` answers. */
interface Decision {
	decision: "allow" | "ask" | "block";
	effect: "read" | "write" | "opaque";
	reason: string;
	command: string | null;
}

/** After wf has failed, calls that can be done without are skipped for this long. */
const COOL_DOWN_MS = 60_000;

const HOW_TO_FIX =
	"To fix this, install wf again (from its package, or with scripts/install) or set WF_BIN to the program, and check with `wf doctor`.";

const IDLE: View = {
	active: false,
	underWay: false,
	done: false,
	followsChecks: false,
	id: null,
	key: null,
	widget: [],
	model: { model: null, thinking: null },
	dialog: null,
	refusal: null,
	parting: null,
	exitCode: 0,
};

export interface HookOptions {
	text?: string;
	attached?: string;
	input?: unknown;
	signal?: AbortSignal | undefined;
	/** Whether the answer goes to an agent that is running now. */
	inRun?: boolean;
}

export function describe(error: unknown): string {
	return error instanceof Error ? error.message : String(error);
}

/** Tells the person, with or without a UI. */
export function tell(
	ctx: ExtensionContext,
	text: string,
	level: "info" | "warning" | "error" = "info",
): void {
	if (!text) return;
	if (ctx.hasUI) ctx.ui.notify(text, level);
	else console.error(level === "info" ? text : `${level}: ${text}`);
}

function ring(): void {
	if (process.stderr.isTTY) process.stderr.write("\x07");
}

export class Session {
	view: View = IDLE;
	/** Whether the agent's latest run began under a workflow. */
	guarded = false;
	/** The view's key as of the last thing that the agent was told. */
	briefed: string | null = null;
	/** Rules that the agent has been told in this run. */
	readonly rulesGiven = new Set<string>();
	/** What the agent's messages have used since wf was last asked anything. */
	readonly usage: unknown[] = [];
	private readonly warned = new Set<string>();
	private readonly closing = new AbortController();
	private entriesCounted = 0;
	private drawn = "";
	private hidden = false;
	private failedAt = Number.NEGATIVE_INFINITY;

	constructor(private readonly pi: ExtensionAPI) {}

	get closed(): boolean {
		return this.closing.signal.aborted;
	}

	get coolingDown(): boolean {
		return performance.now() - this.failedAt < COOL_DOWN_MS;
	}

	/** Ends every call that is still running. */
	close(): void {
		this.closing.abort();
	}

	/** Throws if wf itself fails. A refusal is a reply. */
	async hook(event: HookEvent, ctx: ExtensionContext, options: HookOptions = {}): Promise<Reply> {
		const request: Request = {
			session: ctx.sessionManager.getSessionId(),
			pid: process.pid,
			model: runningModel(ctx),
			usage: [...this.usage.splice(0), ...this.otherUsage(ctx)],
			apiKey: await commandLineKey(ctx),
			present: ctx.hasUI,
			guarded: this.guarded,
			version,
			briefed: options.inRun ? (this.briefed ?? "") : undefined,
			lacksTool: !this.pi.getActiveTools().includes("workflow_transition"),
			reportsCalls: true,
			trusted: event === "workflow" && hasPisTrust(ctx),
			attached: options.attached ?? "",
			text: options.text ?? "",
			input: options.input,
		};
		const reply = await this.call<Reply>(["hook", event], request, "view", ctx, options.signal);
		const isNewQuestion = reply.view.dialog && reply.view.dialog.id !== this.view.dialog?.id;
		if (event !== "session" && (isNewQuestion || (reply.view.done && this.view.active))) ring();
		this.view = reply.view;
		if (!reply.view.active) this.briefed = null;
		this.draw(ctx, reply.view.widget);
		for (const warning of reply.warnings) this.warnOnce(ctx, warning);
		return reply;
	}

	/** For events that Pi can go on without. The guard is what fails closed. */
	async tryHook(event: HookEvent, ctx: ExtensionContext, options?: HookOptions): Promise<Reply | undefined> {
		if (this.coolingDown) return undefined;
		try {
			return await this.hook(event, ctx, options);
		} catch (error) {
			if (!this.closed && workflowExists(ctx.cwd)) this.warnOnce(ctx, describe(error));
			return undefined;
		}
	}

	guard(
		ctx: ExtensionContext,
		id: string,
		tool: string,
		input: unknown,
		readOnlyHint: boolean,
	): Promise<Decision> {
		const request = { id, tool, input, readOnlyHint, present: ctx.hasUI };
		return this.call<Decision>(["guard", "check"], request, "decision", ctx, ctx.signal);
	}

	warnOnce(ctx: ExtensionContext, warning: string): void {
		if (!this.closed && !this.warned.has(warning)) tell(ctx, warning, "warning");
		this.warned.add(warning);
	}

	/** What Pi has spent outside the agent's messages since the last request: summaries, cache warming. */
	private otherUsage(ctx: ExtensionContext): unknown[] {
		const entries = ctx.sessionManager.getEntries();
		const fresh = this.view.active ? entries.slice(this.entriesCounted) : [];
		this.entriesCounted = entries.length;
		return fresh.flatMap((entry) => ("usage" in entry && entry.usage ? [entry.usage] : []));
	}

	private async call<T>(
		args: string[],
		input: unknown,
		expected: string,
		ctx: ExtensionContext,
		abort: AbortSignal | undefined,
	): Promise<T> {
		const signal = AbortSignal.any([this.closing.signal, ...(abort ? [abort] : [])]);
		const onWidget = (lines: string[]): void => this.draw(ctx, lines);
		try {
			const answer = await call<T>(args, input, expected, { cwd: ctx.cwd, signal, onWidget });
			this.failedAt = Number.NEGATIVE_INFINITY;
			return answer;
		} catch (error) {
			this.draw(ctx, this.view.widget);
			if (signal.aborted) throw new Error("Interrupted.");
			this.failedAt = performance.now();
			throw new Error(`${describe(error)}\n${HOW_TO_FIX}`);
		}
	}

	/** A dialog needs all the room that a small terminal has. */
	async withoutWidget<T>(ctx: ExtensionContext, action: () => Promise<T>): Promise<T> {
		this.draw(ctx, []);
		this.hidden = true;
		try {
			return await action();
		} finally {
			this.hidden = false;
			this.draw(ctx, this.view.widget);
		}
	}

	private draw(ctx: ExtensionContext, lines: string[]): void {
		if (this.closed || this.hidden || !ctx.hasUI || lines.join("\n") === this.drawn) return;
		this.drawn = lines.join("\n");
		ctx.ui.setWidget("wf", lines.length ? lines : undefined);
	}
}
