/** Whether the person has told Pi that they trust the project. */

import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import * as pi from "@mariozechner/pi-coding-agent";

export function hasPisTrust(ctx: ExtensionContext): boolean {
	// Pi 0.73 knows no trust.
	if (!ctx.isProjectTrusted?.()) return false;
	// Pi also says yes for a project that has nothing of its own to ask about.
	return (
		pi.hasTrustRequiringProjectResources(ctx.cwd) ||
		new pi.ProjectTrustStore(pi.getAgentDir()).get(ctx.cwd) === true ||
		process.argv.some((argument) => argument === "--approve" || argument === "-a")
	);
}
