/** The agent's three tools. Their descriptions are in every request, so they are terse. */

import { stripVTControlCharacters } from "node:util";
import type { ExtensionAPI, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Details } from "./context.ts";
import { answerHolds } from "./dialogs.ts";
import type { Models } from "./models.ts";
import type { HookEvent } from "./protocol.ts";
import type { Runs } from "./runs.ts";
import { Container, getMarkdownTheme, Markdown, Text } from "./sdk.ts";
import { type HookOptions, type Session, tell } from "./session.ts";

const STRING = { type: "string" };

/** Plain JSON Schema, which Pi accepts in place of TypeBox. */
function parameters(actions: string, others: Record<string, object>): ToolDefinition["parameters"] {
	const action = { type: "string", enum: actions.split(" ") };
	return { type: "object", required: ["action"], properties: { action, ...others } };
}

function textResult(text: string, details: Details) {
	return { content: [{ type: "text" as const, text }], details };
}

export function registerTools(pi: ExtensionAPI, session: Session, models: Models, runs: Runs): void {
	/** The calls of the agent's latest message that have ended. */
	let batch: { isError: boolean; result: { terminate?: boolean; details?: Details } }[] = [];
	pi.on("turn_start", () => {
		batch = [];
	});
	pi.on("tool_execution_end", (call) => {
		batch.push(call);
	});

	const transition: ToolDefinition = {
		name: "workflow_transition",
		label: "Workflow",
		description: "Move an active workflow on.",
		parameters: parameters("setTodos approvePlan implDone compoundDone replan rework", {
			content: STRING,
			message: STRING,
			learned: STRING,
			title: STRING,
			summary: STRING,
			limits: STRING,
		}),
		// Models often give the titles as an array, not as its JSON text.
		prepareArguments: (args) => {
			const { content } = args as { content?: unknown };
			return Array.isArray(content) ? { ...(args as object), content: JSON.stringify(content) } : args;
		},
		// Together these have every other call of the same message judged by the stage that it runs in.
		executionMode: "sequential",
		exposure: "model-only",

		async execute(_id, input, signal, onUpdate, ctx) {
			// The model wrote this call before it could know, and reviewers would be paid to find out.
			const isHasty = batch.some(({ isError, result }) => isError || result.details?.wfReset);
			if (isHasty && (input as { action?: string }).action === "implDone") {
				throw new Error("Not handed in: an earlier call of the same message failed, or finished a TODO.");
			}
			const options = { signal, inRun: true };
			let last = await session.hook("transition", ctx, { ...options, input });
			const earlier: string[] = [];
			const earlierForAgent: string[] = [];
			let recap = last.recap;
			let aboutQuestion = "";
			const shown = (): string => [...earlier, last.shown, aboutQuestion].filter(Boolean).join("\n\n");
			const show = (text: string): void => {
				aboutQuestion = text;
				onUpdate?.(textResult(shown(), { shown: shown() }));
			};
			if (!last.failed) show("");
			const decide = (answer: HookOptions) => session.hook("decide", ctx, { ...options, ...answer });
			for await (const reply of answerHolds(session, ctx, decide, { signal, show })) {
				if (!last.failed) earlier.push(last.shown, aboutQuestion);
				// What the agent was told to do while the question was open no longer holds.
				if (!last.failed) earlierForAgent.push(last.text.replace(/\[wf\] On hold.*$/, "").trim());
				last = reply;
				recap = reply.view.underWay && !reply.view.dialog ? null : (reply.recap ?? recap);
				show("");
			}
			const { view } = last;
			await models.follow(ctx);
			if (view.dialog) runs.ending = "hold";
			else if (view.refusal) runs.ending = "done";
			const text = [...earlierForAgent, last.text].filter(Boolean).join("\n\n");
			if (last.failed && !runs.ending) throw new Error(text);
			if (!last.failed) session.briefed = view.key;
			if (last.reset) session.rulesGiven.clear();
			for (const rule of last.rules) session.rulesGiven.add(rule);
			if (!ctx.hasUI) tell(ctx, shown());
			const details: Details = {
				shown: shown(),
				wfReset: last.reset ?? undefined,
				wfRecap: recap ?? undefined,
				wfUnderWay: view.underWay,
				wfId: view.id,
			};
			// Pi asks the model once more unless every result of the batch ends the run.
			if (runs.ending) for (const { result } of batch) result.terminate = true;
			return { ...textResult(text, details), terminate: runs.ending !== undefined };
		},

		renderCall(args, theme) {
			const { action, content } = args as { action?: unknown; content?: unknown };
			const box = new Container();
			box.addChild(new Text(`${theme.fg("toolTitle", theme.bold("wf"))} ${printable(action)}`, 0, 0));
			if (content && action !== "setTodos")
				box.addChild(new Markdown(printable(content), 0, 1, getMarkdownTheme()));
			return box;
		},

		renderResult(result, { expanded }, theme) {
			const whole = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
			const { shown } = (result.details ?? {}) as Details;
			// Pi keeps no details with an error, whose text ends with directions for the agent.
			const forPerson = shown ?? whole.replace(/\n+\[wf\] Stage: .*$/s, "");
			return new Text(theme.fg("toolOutput", printable(expanded ? whole : forPerson)), 0, 0);
		},
	};
	pi.registerTool(transition);

	const forward =
		(event: HookEvent): ToolDefinition["execute"] =>
		async (_id, input, signal, _onUpdate, ctx) => {
			const reply = await session.hook(event, ctx, { input, signal });
			if (reply.failed) throw new Error(reply.text);
			return textResult(reply.text, {});
		};

	pi.registerTool({
		name: "project_memory",
		label: "Project memory",
		description:
			"Lasting project knowledge. Categories: conventions, rules (value: glob|rule), patterns, gotchas, decisions, notes.",
		parameters: parameters("get add remove clear", {
			category: STRING,
			value: STRING,
			index: { type: "integer" },
		}),
		execute: forward("memory"),
	});

	pi.registerTool({
		name: "module_conventions",
		label: "Module conventions",
		description: "Conventions and rules for one folder (path).",
		parameters: parameters("list get create delete addConvention addRule removeConvention removeRule", {
			module: STRING,
			path: STRING,
			value: STRING,
			index: { type: "integer" },
		}),
		execute: forward("conventions"),
	});
}

/** The model's own arguments reach the screen without passing through wf. */
function printable(value: unknown): string {
	return stripVTControlCharacters(typeof value === "string" ? value : "").replace(/[^\P{Cc}\n\t]/gu, "");
}
