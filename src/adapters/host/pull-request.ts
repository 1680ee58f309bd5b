import * as z from 'zod';
import { UserError } from '../../engine/errors.ts';
import type { CiCheck, Comment, PullRequest, PullRequestStatus, Thread } from '../../engine/pr/ports.ts';
import { joined, oneLine } from '../../engine/text/clean.ts';
import { askGitHub, GitHubRefusal, readJson } from './gh.ts';

const PAGE_SIZE = 100;

const repositorySchema = z.object({ full_name: z.string(), clone_url: z.string() });
const pullSchema = z.object({
  state: z.string(),
  merged: z.boolean(),
  mergeable: z.boolean().nullable(),
  head: z.object({ sha: z.string(), repo: repositorySchema.nullable() }),
  base: z.object({ ref: z.string(), repo: repositorySchema }),
});
const checkRunsSchema = z
  .object({
    check_runs: z.array(
      z.object({
        id: z.number(),
        name: z.string(),
        conclusion: z.string().nullable(),
        app: z.object({ slug: z.string().optional() }).nullish(),
        output: z
          .object({ title: z.string().nullish(), summary: z.string().nullish(), text: z.string().nullish() })
          .optional(),
      }),
    ),
  })
  .transform(({ check_runs }) => check_runs);
const statusesSchema = z
  .object({
    statuses: z.array(z.object({ context: z.string(), state: z.string(), description: z.string().nullish() })),
  })
  .transform(({ statuses }) => statuses);
const commentSchema = z.object({
  id: z.number(),
  user: z.object({ login: z.string() }).nullable(),
  body: z.string().nullish(),
  html_url: z.string(),
});
const lineCommentSchema = commentSchema.extend({
  path: z.string(),
  line: z.number().nullish(),
  diff_hunk: z.string(),
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullable(),
});
/** GraphQL's plain `databaseId` is too short for newer comments, and this one is a string. */
const longId = z.coerce.number();
const reviewSchema = z.object({
  fullDatabaseId: longId,
  state: z.string(),
  body: z.string(),
  url: z.string(),
  author: z.object({ login: z.string() }).nullable(),
  authorCanPushToRepository: z.boolean(),
});
const threadSchema = z.object({
  id: z.string(),
  isResolved: z.boolean(),
  comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: longId })) }),
});

/** Whatever else has ended is `stopped`. */
const RESULTS: Record<string, CiCheck['result']> = {
  pending: 'running',
  success: 'passed',
  neutral: 'passed',
  skipped: 'passed',
  failure: 'failed',
  error: 'failed',
  timed_out: 'failed',
};
/** A draft is not sent yet, and the words of an approval ask for nothing. */
const REVIEWS_THAT_ASK = ['COMMENTED', 'CHANGES_REQUESTED'];

export class GitHubPullRequest implements PullRequest {
  private readonly host: string;
  private readonly owner: string;
  private readonly name: string;
  private readonly number: number;
  private viewer: string | undefined;
  /** By login, as of the last reading of the conversation. */
  private readonly writers = new Map<string, boolean>();

  constructor(
    private readonly folder: string,
    address: string,
  ) {
    const [, host, owner = '', name = '', number] =
      /^https?:\/\/([^/]+)\/([\w.-]+)\/([\w.-]+)\/pull\/(\d+)/.exec(address) ?? [];
    if (host === undefined)
      throw new UserError(`gh gave "${oneLine(address)}", which is not the address of a pull request.`);
    [this.host, this.owner, this.name, this.number] = [host, owner, name, Number(number)];
  }

  async status(): Promise<PullRequestStatus> {
    const { state, merged, mergeable, head, base } = readJson(
      pullSchema,
      await this.ask(`pulls/${this.number}`),
      'the pull request',
    );
    return {
      state: state === 'open' ? 'open' : merged ? 'merged' : 'closed',
      head: head.sha,
      base: { branch: base.ref, repository: base.repo.full_name, address: base.repo.clone_url },
      isFromFork: head.repo?.full_name !== base.repo.full_name,
      hasConflict: mergeable === null ? null : !mergeable,
    };
  }

  async checksOf(revision: string): Promise<CiCheck[]> {
    const commit = `commits/${revision.split('/').map(encodeURIComponent).join('/')}`;
    const resultOf = (word: string | null): CiCheck['result'] => RESULTS[word ?? 'pending'] ?? 'stopped';
    const runs = (await this.pages(`${commit}/check-runs`, checkRunsSchema)).map(
      ({ id, name, conclusion, app, output }) => ({
        name,
        result: resultOf(conclusion),
        summary: joined([output?.title, output?.summary, output?.text]),
        job: app?.slug === 'github-actions' ? id : null,
      }),
    );
    const statuses = (await this.pages(`${commit}/status`, statusesSchema)).map(({ context, state, description }) => ({
      name: context,
      result: resultOf(state),
      summary: description ?? '',
      job: null,
    }));
    return [...runs, ...statuses];
  }

  async logOf({ job, summary }: CiCheck): Promise<string> {
    const log = job === null ? null : await orNullIfRefused(this.ask(`actions/jobs/${job}/logs`));
    return log ?? (summary || 'GitHub has no log of it.');
  }

  async conversation(): Promise<Comment[]> {
    const onPage = await this.pages(`issues/${this.number}/comments`, z.array(commentSchema));
    const onLines = await this.pages(`pulls/${this.number}/comments`, z.array(lineCommentSchema));
    const reviews = await this.nodes(
      'reviews',
      'fullDatabaseId state body url author { login } authorCanPushToRepository',
      reviewSchema,
    );
    const threads = await this.nodes(
      'reviewThreads',
      'id isResolved comments(first: 1) { nodes { fullDatabaseId } }',
      threadSchema,
    );
    this.writers.clear();
    for (const { author, authorCanPushToRepository } of reviews)
      if (author) this.writers.set(author.login, authorCanPushToRepository);

    const comment = (
      kind: string,
      { id, user, body, html_url }: z.infer<typeof commentSchema>,
      thread: Thread | null = null,
    ): Comment => ({
      id: `${kind}-${id}`,
      author: user?.login ?? 'ghost',
      isOwn: user !== null && user.login === this.viewer,
      text: body ?? '',
      address: html_url,
      thread,
    });
    const drafts = new Set(
      reviews.filter(({ state }) => state === 'PENDING').map(({ fullDatabaseId }) => fullDatabaseId),
    );
    const byFirstComment = new Map(threads.map((thread) => [thread.comments.nodes[0]?.fullDatabaseId, thread]));
    const inThreads = onLines.flatMap((each) => {
      const firstComment = each.in_reply_to_id ?? each.id;
      const thread = byFirstComment.get(firstComment) ?? byFirstComment.get(each.id);
      if (!thread || drafts.has(each.pull_request_review_id ?? 0)) return [];
      const place = each.line ? `${each.path}:${each.line}` : each.path;
      return comment('line', each, {
        id: thread.id,
        isResolved: thread.isResolved,
        firstComment,
        place,
        code: each.diff_hunk,
      });
    });
    const summaries = reviews
      .filter(({ state }) => REVIEWS_THAT_ASK.includes(state))
      .map(({ fullDatabaseId: id, author: user, body, url }) => comment('review', { id, user, body, html_url: url }));
    return [...summaries, ...inThreads, ...onPage.map((each) => comment('comment', each))];
  }

  /** Only those who can write may ask this of anybody. A review says it of its author to all. */
  async mayWrite(login: string): Promise<boolean> {
    const known = this.writers.get(login);
    if (known !== undefined) return known;
    const answer = await orNullIfRefused(this.ask(`collaborators/${encodeURIComponent(login)}/permission`));
    if (answer === null) return login.toLowerCase() === this.owner.toLowerCase();
    return ['admin', 'write'].includes(readJson(z.object({ permission: z.string() }), answer, login).permission);
  }

  async reply({ thread }: Comment, body: string): Promise<void> {
    await this.ask(
      thread ? `pulls/${this.number}/comments/${thread.firstComment}/replies` : `issues/${this.number}/comments`,
      { body },
    );
  }

  /** If the user may not, the thread stays open for its reviewer. */
  async resolve({ id }: Thread): Promise<void> {
    const query = 'mutation($id: ID!) { resolveReviewThread(input: { threadId: $id }) { thread { id } } }';
    await orNullIfRefused(askGitHub(this.folder, this.host, 'graphql', { query, variables: { id } }));
  }

  private ask(path: string, body?: object): Promise<string> {
    return askGitHub(this.folder, this.host, `repos/${this.owner}/${this.name}/${path}`, body);
  }

  private async pages<Item>(path: string, schema: z.ZodType<Item[]>): Promise<Item[]> {
    const items: Item[] = [];
    for (let page = 1; items.length === (page - 1) * PAGE_SIZE; page++)
      items.push(...readJson(schema, await this.ask(`${path}?per_page=${PAGE_SIZE}&page=${page}`), path));
    return items;
  }

  /** All of one list of the pull request's, from the GraphQL API. */
  private async nodes<Item>(list: string, fields: string, node: z.ZodType<Item>): Promise<Item[]> {
    const query = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
      viewer { login }
      repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        list: ${list}(first: ${PAGE_SIZE}, after: $after) { nodes { ${fields} } pageInfo { hasNextPage endCursor } }
      } }
    }`;
    const page = z.object({
      nodes: z.array(node),
      pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
    });
    const schema = z.object({
      data: z.object({
        viewer: z.object({ login: z.string() }),
        repository: z.object({ pullRequest: z.object({ list: page }) }),
      }),
    });
    const items: Item[] = [];
    let after: string | null = null;
    do {
      const variables: object = { owner: this.owner, name: this.name, number: this.number, after };
      const { data } = readJson(schema, await askGitHub(this.folder, this.host, 'graphql', { query, variables }), list);
      const { nodes, pageInfo } = data.repository.pullRequest.list;
      this.viewer = data.viewer.login;
      items.push(...nodes);
      after = pageInfo.hasNextPage ? pageInfo.endCursor : null;
    } while (after !== null);
    return items;
  }
}

function orNullIfRefused(asking: Promise<string>): Promise<string | null> {
  return asking.catch((error: unknown) => {
    if (error instanceof GitHubRefusal) return null;
    throw error;
  });
}
