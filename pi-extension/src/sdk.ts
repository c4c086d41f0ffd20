/** What wf calls of Pi's own code, under the package names that every Pi resolves. */

export * as ai from "@mariozechner/pi-ai";
export { getAgentDir, getMarkdownTheme, SessionManager, VERSION } from "@mariozechner/pi-coding-agent";
export {
	Container,
	Markdown,
	matchesKey,
	Text,
	truncateToWidth,
	wrapTextWithAnsi,
} from "@mariozechner/pi-tui";
