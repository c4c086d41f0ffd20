/** The person's slash commands. */

import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { answerHoldsWhileIdle, ask, untilEscape } from "./dialogs.ts";
import type { Models } from "./models.ts";
import { moveTo, onArrival } from "./moving.ts";
import type { HookEvent, Reply } from "./protocol.ts";
import { EXIT_TROUBLE, type Runs } from "./runs.ts";
import { describe, type HookOptions, type Session, tell } from "./session.ts";
import { settingsMenu } from "./settings-menu.ts";
import type { Typed } from "./stray-command.ts";

type Handler = (args: string, ctx: ExtensionContext) => Promise<void>;

const SLOW_ANSWER_MS = 1_500;

async function untilIdle(ctx: ExtensionContext): Promise<void> {
	while (!ctx.isIdle()) await sleep(20);
}

export class Commands {
	constructor(
		pi: ExtensionAPI,
		private readonly session: Session,
		private readonly models: Models,
		private readonly runs: Runs,
	) {
		const register = (name: string, description: string, handler: Handler): void =>
			pi.registerCommand(name, {
				description,
				handler: (args, ctx) => handler(args, ctx).catch((error) => this.complain(ctx, error)),
			});
		register(
			"workflow",
			"Start a workflow: [--quick] [--here] [--worktree] TASK. With no task: status, or resume",
			(text, ctx) => this.workflow(ctx, { text }),
		);
		register("workflow-pr", "Open or update the pull request: [--draft] [--reply] [--watch]", (text, ctx) =>
			this.pullRequest(ctx, text),
		);
		register(
			"workflow-rebase",
			"Replay the branch on its base, and push it: [--squash] [--edit]",
			(text, ctx) => this.workflow(ctx, { text }, "rebase"),
		);
		register("workflow-said", "List what wf keeps of your messages, or remove one", (text, ctx) =>
			this.simple(ctx, "said", text),
		);
		register("workflow-finding", "Waive one finding, or have one fixed", (text, ctx) =>
			this.simple(ctx, "finding", text),
		);
		register("workflow-keep", "Keep your changes to these files out of the work: PATH...", (text, ctx) =>
			this.simple(ctx, "keep", text),
		);
		register("workflow-include", "Put your changes to these files into the work: PATH...", (text, ctx) =>
			this.simple(ctx, "include", text),
		);
		register(
			"workflow-trust",
			"Accept the project's settings that load code or widen the guard",
			(text, ctx) => this.simple(ctx, "trust", text),
		);
		register("workflow-leave", "Go back to the base branch, or remove the workflow's checkout", (text, ctx) =>
			this.simple(ctx, "leave", text),
		);
		register("workflow-pause", "Lift the guard and keep the workflow for later", this.stopAgentThen("pause"));
		register("workflow-cancel", "End the workflow, keeping all work", this.stopAgentThen("cancel"));
		register("workflow-undo", "Go back to the start of the current TODO", this.stopAgentThen("undo"));
		register("workflow-settings", "Choose models, git automation, checks and limits", (_args, ctx) =>
			settingsMenu(session, ctx),
		);
		onArrival(async (ctx, { shown, kickoff, images }) => {
			tell(ctx, shown);
			if (kickoff) await this.carryOn(ctx, kickoff, images).catch((error) => this.complain(ctx, error));
		});
	}

	async workflow(ctx: ExtensionContext, typed: Typed, event: HookEvent = "workflow"): Promise<void> {
		try {
			// A run that began with no workflow has not had the brief.
			if (!ctx.isIdle() && !this.session.view.active) {
				tell(ctx, "Waiting for the agent to finish.");
				await untilIdle(ctx);
			}
			const reply = await this.askAsNeeded(ctx, event, typed);
			if (reply.moveTo) return await this.move(ctx, reply.moveTo, reply, typed.images);
			tell(ctx, reply.shown, reply.failed ? "error" : "info");
			if (reply.kickoff) await untilIdle(ctx);
			if (reply.failed || !ctx.isIdle()) return this.runs.report(ctx);
			await this.carryOn(ctx, reply.kickoff, typed.images);
		} catch (error) {
			this.complain(ctx, error);
		}
	}

	/** Asks what the workflow has to ask, then starts the agent if it can go on. */
	private carryOn(
		ctx: ExtensionContext,
		kickoff: string | null,
		images: Typed["images"] = [],
	): Promise<void> {
		const { session, runs } = this;
		return this.askThen(ctx, async (afterAnswer) => {
			const text = kickoff ?? afterAnswer;
			if (text && session.view.active && !session.view.dialog) {
				return runs.start(ctx, images.length ? [{ type: "text", text }, ...images] : text);
			}
			await this.models.follow(ctx);
			if (session.view.dialog) runs.report(ctx);
		});
	}

	/** Sends a command, and again with the answer for as long as wf has a question about it. */
	private async askAsNeeded(ctx: ExtensionContext, event: HookEvent, options: HookOptions): Promise<Reply> {
		const send = (input?: unknown) =>
			untilEscape(ctx, (signal) => this.session.hook(event, ctx, { ...options, input, signal }));
		let reply = await send();
		while (reply.dialog) {
			const { dialog } = reply;
			tell(ctx, dialog.details ?? "");
			const answer = await this.session.withoutWidget(ctx, () => ask(ctx, dialog));
			reply = await send({ choice: "", id: dialog.id, ...(answer?.input as object), note: answer?.text });
		}
		return reply;
	}

	private async move(
		ctx: ExtensionContext,
		folder: string,
		{ shown, kickoff }: Reply,
		images?: Typed["images"],
	): Promise<void> {
		if (await moveTo(ctx, folder, { shown, kickoff, images })) return;
		// The reply was about the other folder.
		await this.session.tryHook("view", ctx);
		tell(
			ctx,
			`${shown}\nThis Pi cannot move there. Start one in ${folder}, and send any message.`,
			"warning",
		);
		if (!ctx.hasUI) process.exitCode = 1;
	}

	private async simple(ctx: ExtensionContext, event: HookEvent, text: string): Promise<void> {
		const reply = await this.askAsNeeded(ctx, event, { text });
		if (reply.moveTo) return this.move(ctx, reply.moveTo, reply);
		tell(ctx, reply.shown, reply.failed ? "error" : "info");
		if (reply.failed) this.runs.report(ctx);
		else if (!ctx.isIdle() && reply.text) this.runs.steer(reply.text);
		else if (reply.kickoff) await this.carryOn(ctx, reply.kickoff);
	}

	private async pullRequest(ctx: ExtensionContext, text: string): Promise<void> {
		const following = this.runs.followPullRequest(ctx, { text }).then(async (kickoff) => {
			if (kickoff) await this.runs.start(ctx, kickoff);
			else this.runs.report(ctx);
		});
		// Pi takes no input while a command runs, and checks can take long.
		if (ctx.hasUI && text.includes("--watch")) following.catch((error) => this.complain(ctx, error));
		else await following;
	}

	private stopAgentThen(event: HookEvent): Handler {
		return async (_args, ctx) => {
			if (!ctx.isIdle() && this.session.view.active) {
				ctx.abort();
				await untilIdle(ctx);
			}
			const reply = await this.session.hook(event, ctx);
			tell(ctx, reply.shown, reply.failed ? "error" : "info");
			await this.models.follow(ctx);
			if (reply.failed) this.runs.report(ctx);
			else if (event === "undo") await this.askThen(ctx, async () => {});
		};
	}

	/** Pi takes no input while a command runs, so an answer that starts a review ends the command. */
	private askThen(ctx: ExtensionContext, then: (said: string | undefined) => Promise<void>): Promise<void> {
		return new Promise((endCommand) => {
			const endIfSlow = (carriedOut: Promise<unknown>): void => {
				const slow = setTimeout(endCommand, SLOW_ANSWER_MS);
				const cancel = (): void => clearTimeout(slow);
				carriedOut.then(cancel, cancel);
			};
			answerHoldsWhileIdle(this.session, ctx, endIfSlow)
				.then(then)
				.catch((error) => this.complain(ctx, error))
				.finally(endCommand);
		});
	}

	private complain(ctx: ExtensionContext, error: unknown): void {
		if (this.session.closed) return;
		tell(ctx, describe(error), "error");
		if (!ctx.hasUI) process.exitCode = EXIT_TROUBLE;
	}
}
