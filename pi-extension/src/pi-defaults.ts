/**
 * Older Pi saves every switch of model as the person's default. These put their settings back at
 * once, and keep a note meanwhile, so that a crash in between is repaired at the next start.
 */

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setImmediate as afterQueuedWrites } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { getAgentDir } from "@mariozechner/pi-coding-agent";
import type { StageModel } from "./protocol.ts";

const KEYS = ["defaultProvider", "defaultModel", "defaultThinkingLevel"];

const settingsPath = (): string => join(getAgentDir(), "settings.json");
const notePath = (): string => join(getAgentDir(), "wf-settings-before-switch.json");

export async function keepingDefaults(change: () => Promise<void>): Promise<void> {
	attempt(() => writeFileSync(notePath(), existsSync(settingsPath()) ? readFileSync(settingsPath()) : "{}"));
	try {
		await change();
	} finally {
		await afterQueuedWrites();
		restoreDefaults();
	}
}

/** Returns the defaults if they had to be put back. */
export function restoreDefaults(): StageModel | undefined {
	if (!existsSync(notePath())) return undefined;
	const restored = attempt(() => {
		const text = readFileSync(notePath(), "utf8");
		const [before, now] = [JSON.parse(text), JSON.parse(readFileSync(settingsPath(), "utf8"))];
		for (const key of KEYS) {
			if (key in before) now[key] = before[key];
			else delete now[key];
		}
		writeFileSync(settingsPath(), isDeepStrictEqual(now, before) ? text : JSON.stringify(now, null, 2));
		const model = before.defaultModel ? `${before.defaultProvider}/${before.defaultModel}` : null;
		return { model, thinking: before.defaultThinkingLevel ?? null };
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
