/** Makes Pi 0.73 behave as the current Pi does, for which every other file is written. */

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as afterQueuedWrites } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { workflowExists } from "./binary.ts";
import { getAgentDir, VERSION } from "./sdk.ts";

/** Pi says neither that it is about to retry nor that a compaction has failed, so both are waited out. */
const RETRY_WAIT_MS = 10_000;
const COMPACTION_WAIT_MS = 300_000;

const DEFAULTS = ["defaultProvider", "defaultModel", "defaultThinkingLevel"] as const;
type Defaults = Partial<Record<(typeof DEFAULTS)[number], string>>;

type Handler = (event: unknown, ctx: ExtensionContext) => unknown;

/** `restartRun` has to end the agent's run and start another. */
export function adaptPi073(host: ExtensionAPI, restartRun: () => void): ExtensionAPI {
	// Later versions before 1.0 have some of the same ways.
	if (!VERSION.startsWith("0.")) return host;

	const switches = switchModels(host, restartRun);
	const isBetweenRuns = watchPauses(host);
	// The run of a replaced session would go on, unseen.
	host.on("session_shutdown", (_event, ctx) => {
		if (!ctx.isIdle() && workflowExists(ctx.cwd)) ctx.abort();
	});

	const on = (name: string, handler: Handler) =>
		(host.on as (name: string, handler: Handler) => void)(name, async (event, given) => {
			const ctx = withKeyStatus(given);
			if (name === "agent_end") override(ctx, { isIdle: () => given.isIdle() && !isBetweenRuns() });
			const result = await handler(event, ctx);
			if (name === "session_shutdown") await switches.settled();
			return result;
		});

	return {
		...host,
		on: on as ExtensionAPI["on"],
		setModel: switches.setModel,
		setThinkingLevel: switches.setThinkingLevel,
		registerTool: (tool) =>
			host.registerTool({
				...tool,
				execute: (id, input, signal, onUpdate, ctx) =>
					tool.execute(id, input, signal, onUpdate, withKeyStatus(ctx)),
			}),
		registerCommand: (name, command) =>
			host.registerCommand(name, {
				...command,
				handler: (args, ctx) => command.handler(args, withKeyStatus(ctx)),
			}),
	};
}

/** Pi's contexts have getters, which a copy would freeze and an assignment cannot shadow. */
function override<T extends object>(target: T, changes: Partial<T>): T {
	return Object.defineProperties(target, Object.getOwnPropertyDescriptors(changes));
}

/** Pi reports a stored key even when one from `--api-key` outranks it. */
function withKeyStatus<Context extends ExtensionContext>(ctx: Context): Context {
	const registry = ctx.modelRegistry;
	const modelRegistry = override<typeof registry>(Object.create(registry), {
		getProviderAuthStatus(provider) {
			const status = registry.getProviderAuthStatus(provider);
			const mayBeOutranked = status.source === "stored" && provider === ctx.model?.provider;
			return mayBeOutranked ? { ...status, source: "runtime" } : status;
		},
	});
	return override<ExtensionContext>(Object.create(ctx), { modelRegistry }) as Context;
}

/** Pi looks idle while it backs off before a retry, and while it compacts. The result tells when. */
function watchPauses(host: ExtensionAPI): () => boolean {
	let signal: AbortSignal | undefined;
	let retryingUntil = 0;
	let compactingUntil = 0;
	const compacted = (): void => {
		compactingUntil = 0;
	};
	host.on("agent_start", (_event, ctx) => {
		signal = ctx.signal;
	});
	host.on("agent_end", ({ messages }) => {
		const last = messages.findLast((message) => message.role === "assistant");
		const mayRetry = last?.stopReason === "error" && !signal?.aborted;
		retryingUntil = mayRetry ? performance.now() + RETRY_WAIT_MS : 0;
	});
	host.on("session_before_compact", (event) => {
		compactingUntil = performance.now() + COMPACTION_WAIT_MS;
		event.signal.addEventListener("abort", compacted);
	});
	host.on("session_compact", compacted);
	return () => performance.now() < Math.max(retryingUntil, compactingUntil);
}

/**
 * A switch of model or thinking level applies only from the next run, and is saved as the person's
 * default. Their settings are put back at once. A note is kept meanwhile, so that a crash in between
 * is repaired at the next start.
 */
function switchModels(host: ExtensionAPI, restartRun: () => void) {
	let session: ExtensionContext | undefined;
	let unfinished = 0;
	let latest = Promise.resolve();

	const begin = (): void => {
		if (unfinished++ === 0) noteDefaults();
	};
	const finish = async (hasChanged: boolean): Promise<void> => {
		if (hasChanged && session?.isIdle() === false) restartRun();
		await afterQueuedWrites();
		if (--unfinished === 0) restoreDefaults();
	};
	const setModel: ExtensionAPI["setModel"] = async (model) => {
		begin();
		return host.setModel(model).finally(() => finish(true));
	};
	const setThinkingLevel: ExtensionAPI["setThinkingLevel"] = (level) => {
		const before = host.getThinkingLevel();
		begin();
		// Pi would take "max" for no thinking at all.
		host.setThinkingLevel(level === "max" ? "xhigh" : level);
		latest = finish(host.getThinkingLevel() !== before);
	};

	host.on("session_start", async (_event, ctx) => {
		session = ctx;
		// Pi can fire this twice, and a switch that is under way has left a note too.
		await latest;
		const { defaultProvider = "", defaultModel = "", defaultThinkingLevel } = restoreDefaults() ?? {};
		const model = ctx.modelRegistry.find(defaultProvider, defaultModel);
		if (model) await setModel(model);
		if (defaultThinkingLevel)
			setThinkingLevel(defaultThinkingLevel as Parameters<typeof setThinkingLevel>[0]);
	});
	return { setModel, setThinkingLevel, settled: () => latest };
}

const settingsPath = (): string => join(getAgentDir(), "settings.json");
const notePath = (): string => join(getAgentDir(), "wf-settings-before-switch.json");

function noteDefaults(): void {
	attempt(() => writeFileSync(notePath(), existsSync(settingsPath()) ? readFileSync(settingsPath()) : "{}"));
}

/** Returns the defaults if they had to be put back. */
function restoreDefaults(): Defaults | undefined {
	if (!existsSync(notePath())) return undefined;
	const restored = attempt(() => {
		const text = readFileSync(notePath(), "utf8");
		const [before, now] = [JSON.parse(text), JSON.parse(readFileSync(settingsPath(), "utf8"))];
		for (const key of DEFAULTS) {
			if (key in before) now[key] = before[key];
			else delete now[key];
		}
		writeFileSync(settingsPath(), isDeepStrictEqual(now, before) ? text : JSON.stringify(now, null, 2));
		return before;
	});
	rmSync(notePath(), { force: true });
	return restored;
}

/** A settings file that cannot be read or written here could not be changed by Pi either. */
function attempt<T>(action: () => T): T | undefined {
	try {
		return action();
	} catch {
		return undefined;
	}
}
