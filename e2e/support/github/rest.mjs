/** The mock GitHub's REST API. A reply is `{status, headers}` with `json` or `text`. */

const NOT_FOUND = { status: 404, json: { message: "Not Found" } };
const DENIED = { status: 403, json: { message: "Resource not accessible by personal access token" } };

/** The last of each is the right that it takes. */
export const ROUTES = [
	["GET", /^$/, describeRepository],
	["GET", /^\/git\/ref\/heads\/(.+)$/, getBranch],
	["GET", /^\/compare\/(\w+)\.\.\.(\w+)$/, compare],
	["GET", /^\/contents\/?(.*)$/, getContents],
	["GET", /^\/pulls$/, listPulls],
	["POST", /^\/pulls$/, createPull],
	["PATCH", /^\/pulls\/(\d+)$/, updatePull],
	["POST", /^\/issues\/(\d+)\/comments$/, createComment, "comment"],
	["GET", /^\/actions\/runs$/, listWorkflowRuns, "actions"],
	["GET", /^\/actions\/runs\/(\d+)\/jobs$/, listJobs, "actions"],
	["GET", /^\/actions\/jobs\/(\d+)\/logs$/, redirectToLog, "actions"],
	["GET", /^\/commits\/(\w+)\/check-runs$/, listCheckRuns, "checks"],
	["GET", /^\/check-runs\/(\d+)\/annotations$/, listAnnotations, "checks"],
	["GET", /^\/commits\/(\w+)\/status$/, listStatuses, "statuses"],
	["GET", /^\/collaborators\/([^/]+)\/permission$/, getPermission],
];

export function rest(github, { method, address, body }) {
	const path = decodeURIComponent(address.pathname);
	const blob = /^\/blobs\/(\d+)$/.exec(path);
	if (blob) return { text: github.job(Number(blob[1])).log };

	const [, name, below] = /^\/repos\/([^/]+\/[^/]+)(.*)$/.exec(path) ?? [];
	const repository = github.repositories.get(name);
	if (!repository) return NOT_FOUND;
	for (const [routeMethod, pattern, handler, right] of ROUTES) {
		const match = pattern.exec(below);
		if (match && method === routeMethod) {
			if (github.denied.includes(right)) return DENIED;
			return handler({ github, repository, address, body }, ...match.slice(1)) ?? NOT_FOUND;
		}
	}
	return NOT_FOUND;
}

/** With `key`, the items are wrapped in an object. */
function page({ github, address }, items, key) {
	const size = Math.min(github.pageSize, Number(address.searchParams.get("per_page") ?? 30));
	const number = Number(address.searchParams.get("page") ?? 1);
	const shown = items.slice((number - 1) * size, number * size);
	const next = new URL(address);
	next.searchParams.set("page", number + 1);
	const headers = number * size < items.length ? { link: `<${next}>; rel="next"` } : {};
	return { headers, json: key ? { total_count: items.length, [key]: shown } : shown };
}

function invalid(error) {
	return { status: 422, json: { message: "Validation Failed", errors: [error] } };
}

function describeRepository({ repository }) {
	return { json: { full_name: repository.name, default_branch: repository.defaultBranch } };
}

function getBranch({ repository }, branch) {
	const sha = repository.tip(branch);
	return sha ? { json: { ref: `refs/heads/${branch}`, object: { sha } } } : NOT_FOUND;
}

function compare({ repository }, base, head) {
	if (!repository.has(base) || !repository.has(head)) return NOT_FOUND;
	const [isAhead, isBehind] = [repository.isAncestor(base, head), repository.isAncestor(head, base)];
	if (isAhead) return { json: { status: isBehind ? "identical" : "ahead" } };
	return { json: { status: isBehind ? "behind" : "diverged" } };
}

function getContents({ repository }, path) {
	const entries = repository.list(path);
	if (entries) return { json: entries };
	const text = repository.read(repository.defaultBranch, path);
	return text === undefined ? NOT_FOUND : { text };
}

function describePull(repository, pull) {
	return {
		number: pull.number,
		html_url: `${repository.url}/pull/${pull.number}`,
		title: pull.title,
		body: pull.body || null,
		state: pull.merged ? "closed" : pull.state,
		merged_at: pull.merged ? "2025-01-01T00:00:00Z" : null,
		draft: pull.draft,
		head: { ref: pull.head, repo: { full_name: pull.headRepository } },
		base: { ref: pull.base, repo: { full_name: repository.name } },
	};
}

function listPulls(context) {
	const { repository, address } = context;
	const head = address.searchParams.get("head");
	const state = address.searchParams.get("state") ?? "open";
	const pulls = repository.pulls
		.filter((pull) => !head || head === `${pull.headRepository.split("/")[0]}:${pull.head}`)
		.map((pull) => describePull(repository, pull))
		.filter((pull) => state === "all" || pull.state === state);
	return page(context, pulls.reverse());
}

function createPull({ github, repository, body: request }) {
	const { title, body = "", base, draft = false } = request;
	const [owner, head] = request.head.split(":");
	const source = github.repositories.get(request.head_repo ?? `${owner}/${repository.name.split("/")[1]}`);
	if (!source?.tip(head)) return invalid({ field: "head", code: "invalid" });
	if (!repository.tip(base)) return invalid({ field: "base", code: "invalid" });
	if ([...body].length > 65536) return invalid({ message: "body is too long (maximum is 65536 characters)" });

	// GitHub allows a second pull request from the same branch if it has another base.
	const isOpen = (pull) => pull.state === "open" && !pull.merged;
	const isSame = (pull) => pull.headRepository === source.name && pull.head === head && pull.base === base;
	if (repository.pulls.some((pull) => isOpen(pull) && isSame(pull))) {
		return invalid({ message: `A pull request already exists for ${request.head}.` });
	}
	const number = repository.nextNumber();
	const pull = { number, title, body, draft, state: "open", head, headRepository: source.name, base };
	repository.pulls.push({ ...pull, threads: [], reviews: [], comments: [] });
	return { status: 201, json: describePull(repository, pull) };
}

function updatePull({ repository, body }, number) {
	const pull = repository.pull(Number(number));
	return pull ? { json: describePull(repository, Object.assign(pull, body)) } : NOT_FOUND;
}

function createComment({ github, repository, body: { body } }, number) {
	if (!repository.pull(Number(number))) return NOT_FOUND;
	const comment = { author: github.viewer, body, posted: true };
	return { status: 201, json: { id: github.addComment(repository.name, Number(number), comment).id } };
}

function progress({ state }) {
	if (state === "pending") return { status: "in_progress", conclusion: null };
	return { status: "completed", conclusion: state };
}

function listWorkflowRuns(context) {
	const checks = context.github.checksOf(context.address.searchParams.get("head_sha")) ?? [];
	const runs = checks
		.filter(({ kind }) => kind === "job" || kind === "workflow")
		.map((check) => ({
			id: check.id,
			name: check.kind === "job" ? "CI" : check.name,
			workflow_id: check.workflow,
			event: "pull_request",
			check_suite_id: check.id,
			html_url: `${context.repository.url}/actions/runs/${check.id}`,
			...progress(check),
		}));
	return page(context, runs, "workflow_runs");
}

function listJobs(context, run) {
	const jobs = [context.github.job(Number(run))]
		.filter((check) => check?.kind === "job")
		.map((check) => ({
			id: check.id,
			name: check.name,
			html_url: `${context.repository.url}/runs/${check.id}`,
			...progress(check),
		}));
	return page(context, jobs, "jobs");
}

function listAnnotations(context, run) {
	const { annotations = [] } = context.github.job(Number(run));
	const describe = ({ path, line, message }) => ({
		path,
		start_line: line,
		annotation_level: "failure",
		message,
	});
	return page(context, annotations.map(describe));
}

function listCheckRuns(context, commit) {
	const checks = context.github.checksOf(commit);
	if (!checks) return { status: 422, json: { message: `No commit found for SHA: ${commit}` } };
	const runs = checks
		.filter(({ kind }) => kind === "job" || kind === "app")
		.map((check) => ({
			id: check.id,
			name: check.name,
			html_url: `${context.repository.url}/runs/${check.id}`,
			check_suite: { id: check.id },
			app: { slug: check.kind === "job" ? "github-actions" : "other-ci" },
			output: {
				title: null,
				summary: check.summary ?? null,
				text: null,
				annotations_count: check.annotations?.length ?? 0,
			},
			...progress(check),
		}));
	return page(context, runs, "check_runs");
}

function listStatuses(context, commit) {
	const statuses = (context.github.checksOf(commit) ?? [])
		.filter(({ kind }) => kind === "status")
		.map(({ name, state, summary }) => ({
			context: name,
			state,
			description: summary ?? null,
			target_url: null,
		}));
	return page(context, statuses, "statuses");
}

/** A job with no `log` is one whose log has expired. */
function redirectToLog({ github }, id) {
	if (github.job(Number(id))?.log === undefined) return { status: 410, json: { message: "Gone" } };
	return { status: 302, headers: { location: `http://blobs.github.localhost/blobs/${id}` }, text: "" };
}

function getPermission({ github, repository }, login) {
	if (!repository.canWrite(github.viewer)) {
		return { status: 403, json: { message: "Must have push access to view collaborator permission." } };
	}
	return { json: { permission: repository.permission(login) } };
}
