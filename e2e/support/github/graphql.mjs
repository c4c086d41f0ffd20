/** The mock GitHub's GraphQL API. It knows wf's operations by name, and gives only fields that they name. */

const NOT_FOUND = { type: "NOT_FOUND", message: "Could not resolve to a node." };
const FORBIDDEN = { type: "FORBIDDEN", message: "Resource not accessible by personal access token" };

const QUERIES = {
	Reviews(context) {
		const reviews = context.pull.reviews.map((review) => ({
			...describePost(context, review, "pullrequestreview-"),
			state: review.state,
			authorCanPushToRepository: context.repository.canWrite(review.author),
		}));
		return { repository: { pullRequest: { reviews: connection(context, reviews) } } };
	},

	PullComments(context) {
		const comments = context.pull.comments.map((comment) => describePost(context, comment, "issuecomment-"));
		return { repository: { pullRequest: { comments: connection(context, comments) } } };
	},

	Threads(context) {
		const threads = context.pull.threads.map((it) => describeThread({ ...context, after: undefined }, it));
		return { repository: { pullRequest: { reviewThreads: connection(context, threads) } } };
	},

	OneThread(context) {
		const { thread, pull } = findThread(context.github, context.thread) ?? {};
		const node = thread ? describeThread({ ...context, pull }, thread) : null;
		return { repository: { id: context.repository.name }, node };
	},

	Issue(context) {
		const { repository, number } = context;
		if (repository.pull(number)) return { repository: { issueOrPullRequest: { __typename: "PullRequest" } } };
		const issue = repository.issue(number);
		if (!issue) return { repository: { issueOrPullRequest: null } };
		const about = { title: issue.title, closed: !!issue.closed };
		const found = { __typename: "Issue", ...about, ...describeComment(context, issue) };
		return { repository: { issueOrPullRequest: found } };
	},

	IssueComments(context) {
		const { comments } = context.repository.issue(context.number);
		const nodes = comments.map((comment) => describeComment(context, comment));
		return { repository: { issue: { comments: connection(context, nodes) } } };
	},
};

/** Each returns nothing if the token may not. */
const MUTATIONS = {
	Reply(github, { repository, pull, thread }, { body }) {
		if (github.denied.includes("comment")) return undefined;
		const pending = pull.reviews.some(({ author, state }) => author === github.viewer && state === "PENDING");
		const comment = { author: github.viewer, body, pending, posted: true };
		github.addComment(repository.name, pull.number, comment, thread.id);
		return { addPullRequestReviewThreadReply: { comment: { state: pending ? "PENDING" : "SUBMITTED" } } };
	},

	Resolve(github, { thread }) {
		if (github.denied.includes("resolve")) return undefined;
		thread.resolved = true;
		return { resolveReviewThread: { thread: { isResolved: true } } };
	},
};

export function operationOf(query) {
	return /(?:query|mutation) (\w+)/.exec(query)?.[1];
}

export function graphql(github, { query, variables }) {
	const name = operationOf(query);
	if (name in MUTATIONS) {
		const found = findThread(github, variables.thread);
		const data = found && MUTATIONS[name](github, found, variables);
		return data ? { data } : { data: null, errors: [found ? FORBIDDEN : NOT_FOUND] };
	}
	if (!(name in QUERIES)) return { errors: [{ message: `The mock does not know the query ${name}.` }] };
	const repository = github.repositories.get(`${variables.owner}/${variables.name}`);
	if (!repository) return { data: { repository: null }, errors: [NOT_FOUND] };
	const all = QUERIES[name]({ ...variables, github, repository, pull: repository.pull(variables.number) });
	const data = JSON.parse(JSON.stringify(all, query.match(/\w+/g)));
	const isMissing = data.repository.issueOrPullRequest === null || data.node === null;
	return isMissing ? { data, errors: [NOT_FOUND] } : { data };
}

function findThread(github, id) {
	for (const repository of github.repositories.values()) {
		for (const pull of repository.pulls) {
			const thread = pull.threads.find((it) => it.id === id);
			if (thread) return { repository, pull, thread };
		}
	}
	return undefined;
}

function connection({ github, after }, items) {
	const start = Number(after ?? 0);
	const end = start + github.pageSize;
	const pageInfo = { hasNextPage: end < items.length, endCursor: String(end) };
	return { nodes: items.slice(start, end), pageInfo };
}

/** An author of `null` is a deleted account. GraphQL gives an app's name without its `[bot]`. */
function account(author) {
	if (!author) return null;
	return { __typename: author.endsWith("[bot]") ? "Bot" : "User", login: author.replace("[bot]", "") };
}

function describeComment({ repository }, { author, body = "", hidden = false }) {
	const authorAssociation = repository.association(author);
	return { body, isMinimized: hidden, author: account(author), authorAssociation };
}

function describePost(context, post, anchor) {
	return {
		...describeComment(context, post),
		id: `post-${post.id}`,
		url: `${context.repository.url}/pull/${context.pull.number}#${anchor}${post.id}`,
		publishedAt: post.time,
		viewerDidAuthor: post.author === context.github.viewer,
	};
}

function describeThread(context, thread) {
	const { github, repository, pull } = context;
	const isOutdated = thread.outdated ?? github.fileOf(pull, thread.path) !== thread.file;
	const comments = thread.comments.map((comment) => ({
		...describePost(context, comment, "discussion_r"),
		state: comment.pending ? "PENDING" : "SUBMITTED",
		pullRequestReview: {
			author: account(comment.author),
			authorCanPushToRepository: repository.canWrite(comment.author),
		},
	}));
	return {
		id: thread.id,
		isResolved: thread.resolved ?? false,
		isOutdated,
		viewerCanResolve: !thread.resolved,
		path: thread.path,
		diffSide: thread.side ?? "RIGHT",
		line: isOutdated ? null : thread.line,
		startLine: isOutdated ? null : (thread.startLine ?? null),
		originalLine: thread.line,
		originalStartLine: thread.startLine ?? null,
		comments: connection(context, comments),
	};
}
