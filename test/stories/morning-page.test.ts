import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from '../rig/files.ts';
import { playing, WAITS } from '../rig/playing.ts';
import { blocks, go, Project, working } from '../rig/project.ts';
import { TOKEN } from '../rig/shell-project.ts';

const ONE = '- [ ] 1. Add one\n';
const SECRET = 'p<a>ss&word-4711';
const pageOf = (project) => readFileSync(join(project.runFolder(), 'report.html'), 'utf8');
const leaves = (script) => `echo "n = 1" > one.lua; (cd "$AGY_RUNNER_EVIDENCE"; ${script})`;

describe.concurrent('evidence', () => {
  test('is masked, bounded and never reached through a link', async () => {
    const script = [
      `printf '\\033[31mred\\033[0m ${TOKEN} %s\\n' "$(cat "$HOME/secret")" > a.txt`,
      `printf '\\377\\376h\\0i\\0' > b-utf16.txt`,
      `mkdir shots; printf '\\211PNG\\r\\n\\032\\n' > shots/page.png`,
      'seq 200000 > c-long.txt',
      'ln -s "$HOME/private/note" d-link; ln -s "$HOME/private" e-folder; ln "$HOME/private/note" f-hard; mkfifo g-pipe',
      `(printf '\\377\\330\\377'; seq 500000) > h-huge.jpg; printf 'a\\0b' > i.bin`,
      `echo '<svg onload="alert(1)"/>' > 'j<b>.svg'`,
    ];
    const files = { '../private/note': 'a private note', '../secret': SECRET };
    const project = playing({
      tasks: ONE,
      files,
      env: { DB_PASSWORD: SECRET },
      plays: { 1: leaves(script.join('; ')) },
    });
    await project.exits(0);
    const { evidence } = project.events('session.showed')[0];
    expect(evidence.map(({ kind, reason }) => reason ?? kind)).toEqual([
      ...['text', 'text', 'text', 'it is a link', 'it is a link', 'it is a link', 'it is no plain file'],
      ...['it has over 2.0 MB', expect.stringContaining('neither text'), 'text', 'image'],
    ]);
    const page = pageOf(project);
    expect(page).toMatch(
      /The agent's own account[\s\S]*<pre>red [\s\S]*<pre>hi<\/pre>[\s\S]*200000[\s\S]*data:image\/png/,
    );
    for (const unwanted of [TOKEN, '4711', 'a private note', '<svg', 'j<b>', '\n100000\n'])
      expect(page + project.everythingSaved().replaceAll(/<svg|j<b>/g, '')).not.toContain(unwanted);
    expect(project.report()).toContain("The agent's own account, which nothing has checked");
    expect(project.prompt('1.1')).toContain('AGY_RUNNER_EVIDENCE');
  });

  test('lies outside the project, is no work, and says when it is of an attempt that failed', async () => {
    const plays = {
      1.1: 'echo "$AGY_RUNNER_EVIDENCE" > ../where; for n in $(seq 20); do echo $n > "$AGY_RUNNER_EVIDENCE/$n.txt"; done',
    };
    const project = playing({ tasks: ONE, plays, settings: { retry: { maxRetries: 1 } } });
    await project.exits(0);
    const folder = project.read('../where').trim();
    expect([folder.startsWith(project.root), project.exists(join('../..', folder))]).toEqual([false, false]);
    expect(project.failures()).toEqual(['NoChanges']);
    expect(pageOf(project)).toMatch(/in an earlier attempt[\s\S]*13\.txt, 14\.txt, 15\.txt and 5 more/);
  });
});

describe.concurrent('report', () => {
  test('prints the report and opens the page, also of a run that is under way or has no page yet', async () => {
    const project = playing({
      plays: { 2: WAITS },
      files: { '../bin/browser': '#!/bin/sh\necho "$1" > "$HOME/opened"' },
    });
    const { done } = project.start();
    await working(project);
    expect((await project.exits(0, 'report')).stdout).toMatch(/: unfinished[\s\S]*1\. Add one/);
    go(project);
    await done;
    expect((await project.exits(0, 'report', project.runs()[0])).stdout).toBe(project.report());
    rmSync(join(project.runFolder(), 'report.html'));
    expect((await project.exits(1, 'report', '--open')).stderr).toMatch(/No browser.*report\.html/);
    expect(pageOf(project)).toContain('slow.lua');
    await project.start(['report', '--open'], { env: { BROWSER: 'browser' } }).done;
    await until(() => project.exists('../opened') && project.read('../opened').endsWith('report.html\n'));
  });

  test('shows every line of a diff that looks like its own headers, or has carriage returns', async () => {
    const files = { 'a.sql': '-- old\n@@ keep\n' };
    const plays = {
      1: `printf '++ new\\n@@ keep\\none\\rdiff --git a/x b/x\\r\\nlast' > a.sql; echo "n = 1" > "é <i>.lua"`,
    };
    const project = playing({ tasks: ONE, files, plays });
    await project.exits(0);
    const text = pageOf(project).replace(/<\/?(ins|del)[^>]*>/g, '');
    for (const line of ['-- old', '++ new', 'one␍diff --git a&#x2F;x b&#x2F;x', 'last', 'é &lt;i&gt;.lua'])
      expect(text).toContain(`>${line}<`);
    expect(text.match(/class="file"/g)).toHaveLength(2);
  });
});

describe.concurrent('a task with no number', () => {
  test('goes by its position, and a hint for it reaches its running session', async () => {
    const rules = [{ when: 'zebras', steps: [{ write: { 'zebra.lua': 'return 1\n' } }] }, blocks('two')];
    const project = new Project({ tasks: '# Plan\n\n- [ ] Add one\n\n- [ ] Add two\n', rules });
    const { done } = project.start(['--task', '2']);
    await working(project);
    await project.exits(0, 'hint', 'Prefer zebras.', '--task', '2');
    go(project);
    expect((await done).stdout).toContain('the running session has got your hint');
    expect([project.marks(), project.events('session.started').length]).toEqual([' x', 1]);
    expect((await project.status()).needs.map(({ kind }) => kind)).not.toContain('hint');
    expect((await project.exits(0, 'diff', '--task', '2', '--name-only')).stdout).toBe('two.lua\nzebra.lua\n');
    await project.exits(1, '--task', '3');
  });

  test('is not meant by a number where the task at that position has its own', async () => {
    const project = new Project({ tasks: '- [ ] 7. Add one\n- [ ] 8. Add two\n' });
    expect((await project.exits(1, '--task', '2')).stderr).toContain('No task has the id "2"');
  });
});
