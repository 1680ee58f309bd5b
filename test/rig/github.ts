import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import which from 'which';

/** gh speaks plain HTTP to this host alone. It reaches the server as its proxy, so no name is ever looked up. */
const HOST = 'github.localhost';
const SITE = `http://${HOST}/acme/shop`;
export const PULL_REQUEST = `${SITE}/pull/7`;
const TOKEN = 'none';
const USER = 'user';
const WRITERS = [USER, 'reviewer'];
const REPOSITORY = { full_name: 'acme/shop', clone_url: `${SITE}.git` };

export const GREEN = [{ name: 'test', conclusion: 'success' }];

/** A GitHub on the loopback interface, for the real gh. It has one repository, whose branches are those of `../remote.git`. */
export class GitHubServer {
  /** The checks of a commit. Each has a `name`, a `conclusion` that is null while it runs, and maybe a `log`. */
  ci = (_commit) => GREEN;
  /** It may answer a request instead, with `{ status, headers, body }`. */
  intercept = (_request) => undefined;
  issues = {};
  pull = null;
  comments = [];
  resolved = new Set();
  requests = [];
  jobs = [];

  static async for(project) {
    const gitHub = new GitHubServer();
    gitHub.project = project;
    gitHub.server = createServer((request, response) => gitHub.serve(request, response));
    await once(gitHub.server.listen(0, '127.0.0.1').unref(), 'listening');
    const proxy = `http://127.0.0.1:${gitHub.server.address().port}`;
    Object.assign(project.env, { GH_HOST: HOST, GH_TOKEN: TOKEN, HTTP_PROXY: proxy, HTTPS_PROXY: proxy });
    Object.assign(project.env, { GH_NO_UPDATE_NOTIFIER: '1', DO_NOT_TRACK: '1' });
    project.install('gh', [which.sync('gh')]);
    project.shell(`git init -q --bare ../remote.git; git remote add origin ../remote.git; git push -qu origin main
      git remote add github ${SITE}.git`);
    return gitHub;
  }

  git = (...args) => this.project.git('-C', '../remote.git', ...args);
  head = () => this.git('rev-parse', this.pull.headRefName);

  /** Somebody else runs `command` in a clone, and pushes what it has changed. */
  push(branch, command) {
    this.project.shell(`rm -rf ../clone; git clone -qb ${branch} ../remote.git ../clone; cd ../clone
      ${command}; git add -A; git commit -qm Theirs; git push -q`);
  }

  /** `more` has a `path` for a comment on a line, `in_reply_to_id` for a reply there, or the `state` of a review. */
  comment(login, body, more = {}) {
    const id = 3_000_000_000 + this.comments.length;
    const comment = { id, user: { login }, body, html_url: `${PULL_REQUEST}#${id}`, ...more };
    this.comments.push(more.path ? { line: 1, diff_hunk: '+n = 1', pull_request_review_id: 1, ...comment } : comment);
    return id;
  }

  replies = () => this.comments.filter(({ user }) => user.login === USER);

  async serve(request, response) {
    const { pathname, searchParams } = new URL(request.url);
    const sent = JSON.parse((await text(request)) || '{}');
    const asked = { method: request.method, path: pathname.replace('/repos/acme/shop/', ''), ...sent };
    this.requests.push(asked);
    const found = () => {
      if (request.headers.authorization !== `token ${TOKEN}`)
        return { status: 401, body: { message: 'Requires authentication' } };
      const body = asked.path === '/graphql' ? this.graphQl(asked) : this.rest(asked, searchParams);
      return body === undefined ? { status: 404, body: { message: `Not Found: ${asked.query ?? ''}` } } : { body };
    };
    const { status = 200, headers = {}, body } = this.intercept(asked) ?? found();
    const isText = typeof body === 'string';
    response.writeHead(status, { 'content-type': isText ? 'text/plain' : 'application/json', ...headers });
    response.end(isText ? body : JSON.stringify(body));
  }

  rest({ method, path, body }, query) {
    const size = Math.min(Number(query.get('per_page') ?? 30), 100);
    const page = (list) => list.slice((Number(query.get('page') ?? 1) - 1) * size).slice(0, size);
    const part = path.split('/');
    if (method === 'POST') {
      const first = this.comments.find(({ id }) => id === Number(part[3]));
      return { id: this.comment(USER, body, first && { path: first.path, in_reply_to_id: first.id }) };
    }
    if (path === '/') return {};
    if (path === 'pulls/7') return this.status();
    if (path === 'pulls/7/comments') return page(this.comments.filter((each) => each.path));
    if (path === 'issues/7/comments') return page(this.comments.filter((each) => !each.path && !each.state));
    if (part[0] === 'collaborators') return { permission: WRITERS.includes(part[1]) ? 'write' : 'read' };
    if (part[0] === 'actions') return this.jobs[part[2]].log;
    if (part[2] === 'status') return { statuses: [] };
    if (part[2] !== 'check-runs') return undefined;
    const asJob = (check) => ({ ...check, id: this.jobs.push(check) - 1, app: { slug: 'github-actions' } });
    return { check_runs: page(this.ci(this.git('rev-parse', part[1]))).map(asJob) };
  }

  status() {
    const { state, headRefName } = this.pull;
    const merge = `git merge-tree --write-tree main ${headRefName} > /dev/null && echo clean || true`;
    return {
      state: state === 'OPEN' ? 'open' : 'closed',
      merged: state === 'MERGED',
      mergeable: this.project.shell(merge, this.project.path('../remote.git')) === 'clean',
      head: { sha: this.head(), repo: REPOSITORY },
      base: { ref: 'main', repo: REPOSITORY },
    };
  }

  graphQl({ query, variables = {} }) {
    const viewer = { login: USER };
    const inRepository = (repository) => ({ data: { repository } });
    if (query.includes('resolveReviewThread')) return { data: { size: this.resolved.add(variables.id).size } };
    if (query.includes('createPullRequest')) {
      this.pull = { ...variables.input, state: 'OPEN' };
      return { data: { createPullRequest: { pullRequest: { id: 'pull', url: PULL_REQUEST } } } };
    }
    if (query.includes('list:')) {
      const all = query.includes('reviewThreads') ? this.threads() : this.reviews();
      const end = Number(variables.after ?? 0) + 100;
      const list = {
        nodes: all.slice(end - 100, end),
        pageInfo: { hasNextPage: end < all.length, endCursor: `${end}` },
      };
      return { data: { viewer, repository: { pullRequest: { list } } } };
    }
    if (query.includes('pullRequests(')) {
      const pulls = this.pull ? [this.pull] : [];
      const nodes = pulls.map((pull) => ({ ...pull, number: 7, url: PULL_REQUEST, headRefOid: this.head() }));
      return inRepository({ pullRequests: { nodes } });
    }
    if (query.includes('issueOrPullRequest')) {
      const issue = this.issues[variables.number];
      const errors = [{ type: 'NOT_FOUND', message: 'Could not resolve to an issue with that number.' }];
      return issue ? inRepository({ hasIssuesEnabled: true, issue }) : { errors };
    }
    if (query.includes('RepositoryInfo'))
      return inRepository({ id: 'shop', name: 'shop', owner: { login: 'acme' }, defaultBranchRef: { name: 'main' } });
    return query.includes('viewer') ? { data: { viewer } } : undefined;
  }

  threads = () =>
    this.comments
      .filter(({ path, in_reply_to_id }) => path && !in_reply_to_id)
      .map(({ id }) => ({
        id: `thread-${id}`,
        isResolved: this.resolved.has(`thread-${id}`),
        comments: { nodes: [{ fullDatabaseId: `${id}` }] },
      }));

  reviews = () =>
    this.comments
      .filter(({ state }) => state)
      .map(({ id, state, body, html_url, user }) => ({
        fullDatabaseId: `${id}`,
        state,
        body,
        url: html_url,
        author: user,
        authorCanPushToRepository: WRITERS.includes(user.login),
      }));
}
