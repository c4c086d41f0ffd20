/** wf for Pi: turns Pi's hooks into `wf ... --json` calls and shows the answers. */

import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { registerCommands } from "./commands.ts";
import { registerContext } from "./context.ts";
import { registerGuard } from "./guard.ts";
import { Models } from "./models.ts";
import { Runs } from "./runs.ts";
import { Session } from "./session.ts";
import { registerTools } from "./tools.ts";

export default function wf(pi: ExtensionAPI): void {
	const session = new Session();
	const models = new Models(pi, session);
	const runs = new Runs(pi, session, models);
	registerContext(pi, session, models);
	registerGuard(pi, session, runs);
	registerTools(pi, session, models, runs);
	registerCommands(pi, session, models, runs);
}
