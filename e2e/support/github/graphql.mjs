/** The mock GitHub's GraphQL API. It knows wf's queries by name, and parses none of them. */

const QUERIES = {
	Reviews(context) {
		const latest = new Map();
		for (const review of context.repository.pull(context.number).reviews) {
			if (review.state !== "COMMENTED") latest.set(review.author, review);
		}
		const reviews = [...latest.values()].map((review) => describeReview(context, review));
		return { repository: { pullRequest: { latestOpinionatedReviews: connection(context, reviews) } } };
	},

	Threads(context) {
		const threads = context.repository.pull(context.number).threads.map((thread) => ({
			id: thread.id,
			isResolved: thread.resolved ?? false,
			isOutdated: thread.outdated ?? false,
			path: thread.path,
			line: thread.outdated ? null : thread.line,
			originalLine: thread.line,
			comments: threadComments({ ...context, after: undefined }, thread),
		}));
		return { repository: { pullRequest: { reviewThreads: connection(context, threads) } } };
	},

	ThreadComments(context) {
		const threads = context.repository.pulls.flatMap((pull) => pull.threads);
		const thread = threads.find(({ id }) => id === context.thread);
		return { node: { comments: threadComments(context, thread) } };
	},

	Issue(context) {
		const { repository, number } = context;
		if (repository.pull(number)) return { repository: { issueOrPullRequest: { __typename: "PullRequest" } } };
		const issue = repository.issue(number);
		if (!issue) return { repository: { issueOrPullRequest: null } };
		const about = { title: issue.title, url: `${repository.url}/issues/${number}`, closed: !!issue.closed };
		const found = { __typename: "Issue", ...about, ...describeComment(context, issue) };
		return { repository: { issueOrPullRequest: found } };
	},

	IssueComments(context) {
		const { comments } = context.repository.issue(context.number);
		const nodes = comments.map((comment) => describeComment(context, comment));
		return { repository: { issue: { comments: connection(context, nodes) } } };
	},
};

export function graphql(github, { query, variables }) {
	const name = /query (\w+)/.exec(query)?.[1];
	if (!(name in QUERIES)) return { errors: [{ message: `The mock does not know the query ${name}.` }] };
	const repository = github.repositories.get(`${variables.owner}/${variables.name}`);
	const errors = [{ type: "NOT_FOUND", message: "Could not resolve to a node." }];
	if (!repository) return { data: { repository: null }, errors };
	const data = QUERIES[name]({ ...variables, github, repository });
	return data.repository?.issueOrPullRequest === null ? { data, errors } : { data };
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

function describeReview({ repository }, { author, state, body = "" }) {
	return { state, body, author: account(author), authorCanPushToRepository: repository.canWrite(author) };
}

function describeComment({ repository }, { author, body, hidden = false }) {
	const authorAssociation = repository.association(author);
	return { body, isMinimized: hidden, author: account(author), authorAssociation };
}

function threadComments(context, thread) {
	const nodes = thread.comments.map((comment) => ({
		...describeComment(context, comment),
		state: comment.pending ? "PENDING" : "SUBMITTED",
		pullRequestReview: describeReview(context, { author: comment.author, state: "COMMENTED" }),
	}));
	return connection(context, nodes);
}
