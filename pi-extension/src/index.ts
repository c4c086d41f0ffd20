/** wf for Pi: turns Pi's hooks into `wf ... --json` calls and shows the answers. */

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Commands } from "./commands.ts";
import { registerContext } from "./context.ts";
import { registerGuard } from "./guard.ts";
import { Models } from "./models.ts";
import { adaptPi073 } from "./pi-0.73.ts";
import { Runs } from "./runs.ts";
import { Session } from "./session.ts";
import { strayCommand } from "./stray-command.ts";
import { registerTools } from "./tools.ts";

export default function wf(host: ExtensionAPI): void {
	const pi = adaptPi073(host, () => runs.restart());
	// A Pi that this one starts inherits the list, and so counts as part of its work.
	const above = process.env.WF_PI_PIDS?.split(",") ?? [];
	process.env.WF_PI_PIDS = [...new Set([...above, String(process.pid)])].join(",");

	pi.registerFlag("with-wf", {
		type: "boolean",
		description: "Refuse to start unless wf's extension is loaded",
	});

	const session = new Session(pi);
	const models = new Models(pi, session);
	// This has to see the input before anything takes it for a message to the agent.
	pi.on("input", async (event, ctx) => {
		const stray = strayCommand(event, ctx);
		if (!stray) return undefined;
		await commands.workflow(ctx, stray);
		return { action: "handled" } as const;
	});
	const runs: Runs = new Runs(pi, session, models);
	const commands = new Commands(pi, session, models, runs);
	registerContext(pi, session, models);
	registerGuard(pi, session, runs);
	registerTools(pi, session, models, runs);
}
