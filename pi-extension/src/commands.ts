/** The person's slash commands. */

import type { ExtensionAPI, ExtensionCommandContext } from "@mariozechner/pi-coding-agent";
import { answerHoldsWhileIdle, ask } from "./dialogs.ts";
import type { Models } from "./models.ts";
import type { HookEvent } from "./protocol.ts";
import { EXIT_TROUBLE, type Runs } from "./runs.ts";
import { describe, type Session, tell } from "./session.ts";
import { settingsMenu } from "./settings-menu.ts";

type Handler = (args: string, ctx: ExtensionCommandContext) => Promise<void>;

const SLOW_ANSWER_MS = 1_500;

export function registerCommands(pi: ExtensionAPI, session: Session, models: Models, runs: Runs): void {
	const complain = (ctx: ExtensionCommandContext) => (error: unknown) => {
		if (session.closed) return;
		tell(ctx, describe(error), "error");
		if (!ctx.hasUI) process.exitCode = EXIT_TROUBLE;
	};
	const register = (name: string, description: string, handler: Handler): void =>
		pi.registerCommand(name, {
			description,
			handler: (args, ctx) => handler(args, ctx).catch(complain(ctx)),
		});

	/** Pi takes no input while a command runs, so an answer that starts a review ends the command. */
	const askThen = (ctx: ExtensionCommandContext, then: (said: string | undefined) => Promise<void>) =>
		new Promise<void>((endCommand) => {
			const endIfSlow = (carriedOut: Promise<unknown>): void => {
				const slow = setTimeout(endCommand, SLOW_ANSWER_MS);
				const cancel = (): void => clearTimeout(slow);
				carriedOut.then(cancel, cancel);
			};
			answerHoldsWhileIdle(session, ctx, endIfSlow).then(then).catch(complain(ctx)).finally(endCommand);
		});

	const stopAgentThen =
		(event: HookEvent): Handler =>
		async (_args, ctx) => {
			if (!ctx.isIdle() && session.view.active) {
				ctx.abort();
				await ctx.waitForIdle();
			}
			const reply = await session.hook(event, ctx);
			tell(ctx, reply.shown, reply.failed ? "error" : "info");
			await models.follow(ctx);
			if (reply.failed) runs.report(ctx);
			else if (event === "undo") await askThen(ctx, async () => {});
		};

	register(
		"workflow",
		"Start a workflow: [--quick] [--here] TASK. With no task: status, or resume",
		async (text, ctx) => {
			// A workflow needs a run of its own, since the system prompt changes.
			if (!ctx.isIdle() && !session.view.active) {
				tell(ctx, "Waiting for the agent to finish.");
				await ctx.waitForIdle();
			}
			let reply = await session.hook("workflow", ctx, { text });
			while (reply.dialog) {
				tell(ctx, reply.dialog.details ?? "");
				const dismissed = { input: { choice: "", id: reply.dialog.id } };
				const { input } = (await ask(ctx, reply.dialog)) ?? dismissed;
				reply = await session.hook("workflow", ctx, { text, input });
			}
			tell(ctx, reply.shown, reply.failed ? "error" : "info");
			if (reply.kickoff) await ctx.waitForIdle();
			if (reply.failed || !ctx.isIdle()) return runs.report(ctx);
			const carryOn = async (afterAnswer: string | undefined): Promise<void> => {
				const kickoff = reply.kickoff ?? afterAnswer;
				if (kickoff && session.view.active && !session.view.dialog) return runs.start(ctx, kickoff);
				await models.follow(ctx);
				if (session.view.dialog) runs.report(ctx);
			};
			await askThen(ctx, carryOn);
		},
	);
	register("workflow-pr", "Open or update the pull request: [--draft] [--watch]", async (text, ctx) => {
		const following = runs.followPullRequest(ctx, { text }).then(async (kickoff) => {
			if (kickoff) await runs.start(ctx, kickoff);
			else runs.report(ctx);
		});
		// Pi takes no input while a command runs, and checks can take long.
		if (ctx.hasUI && text.includes("--watch")) following.catch(complain(ctx));
		else await following;
	});
	register("workflow-pause", "Lift the guard and keep the workflow for later", stopAgentThen("pause"));
	register("workflow-cancel", "End the workflow, keeping all work", stopAgentThen("cancel"));
	register("workflow-undo", "Go back to the start of the current TODO", stopAgentThen("undo"));
	register("workflow-settings", "Choose models, git automation, preflight and limits", (_args, ctx) =>
		settingsMenu(session, ctx),
	);
}
