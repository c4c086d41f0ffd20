/** Going on in another folder. Pi's folder is its session's, so that takes a new session. */

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { ExtensionCommandContext, ExtensionContext, InputEvent } from "@earendil-works/pi-coding-agent";
import { SessionManager } from "./sdk.ts";

/** What to show in the new session, and what to start its agent with. */
export interface Luggage {
	shown: string;
	kickoff: string | null;
	images: InputEvent["images"];
}

type Arrival = (ctx: ExtensionContext, luggage: Luggage) => Promise<void>;

/** The new session loads the extension afresh, so this is the only thing that the two share. */
const shared = globalThis as { wfOnArrival?: Arrival };

export function onArrival(handler: Arrival): void {
	shared.wfOnArrival = handler;
}

/** Resolves false if this Pi cannot move: only a command can replace the session. */
export async function moveTo(
	ctx: ExtensionContext | ExtensionCommandContext,
	folder: string,
	luggage: Luggage,
): Promise<boolean> {
	if (!("switchSession" in ctx)) return false;
	const next = SessionManager.create(folder);
	const file = next.getSessionFile();
	if (!file) return false;
	// Pi writes a session's file only once the model has answered.
	mkdirSync(dirname(file), { recursive: true });
	writeFileSync(file, `${JSON.stringify(next.getHeader())}\n`);
	const withSession = async (there: ExtensionContext) => shared.wfOnArrival?.(there, luggage);
	return !(await ctx.switchSession(file, { withSession })).cancelled;
}
