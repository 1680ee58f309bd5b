import { describe, expect, test } from 'vitest';
import { AcpProject, WORKS } from '../../rig/acp.ts';
import { runSession } from '../../rig/agent-session.ts';
import { adds, Project } from '../../rig/project.ts';

const HINT = 'Prefer zebras.';
const STEERS = { steering: { supported: true } };
const FITTED = { pieces: ['I took zebras.\n\nTASK_COMPLETED'] };

/** One session, during which one hint comes. */
async function withHint(project) {
  const hints = [{ prompt: HINT, confirm: () => confirmations++ }];
  let confirmations = 0;
  const { outcome } = await runSession(project, { takeLateHints: () => hints.shift() ?? null });
  return { reply: outcome.reply?.trim() ?? outcome, confirmations };
}

describe.concurrent('a hint that comes during a session', () => {
  test('goes into the turn of an agent that announces steering', async () => {
    const project = new AcpProject({
      meta: STEERS,
      steering: 'injected',
      turns: [{ ...WORKS, awaits: ['_session/steering', 1] }],
    });
    expect(await withHint(project)).toEqual({ reply: 'I wrote it.\n\nTASK_COMPLETED', confirmations: 1 });
    expect(project.heard().at(-1)).toMatchObject({ method: '_session/steering', params: { prompt: [{ text: HINT }] } });
  });

  test.each([
    ['cannot be steered', { turns: [WORKS, FITTED] }],
    [
      'says that it came too late',
      { meta: STEERS, steering: 'promptRequired', turns: [{ ...WORKS, awaits: ['_session/steering', 1] }, FITTED] },
    ],
  ])('is a turn of its own for an ACP agent that %s', async (_, script) => {
    const project = new AcpProject(script);
    expect(await withHint(project)).toEqual({ reply: FITTED.pieces[0], confirmations: 1 });
    expect(project.heard().at(-1)).toMatchObject({ method: 'session/prompt', params: { prompt: [{ text: HINT }] } });
  });

  test('is sent to agy as a second prompt while it works on the first', async () => {
    const project = new AcpProject({ turns: [{ ...WORKS, awaits: ['session/prompt', 2] }, {}] });
    const [program, script] = JSON.parse(project.read('agy-runner.json')).terminal.extraArguments;
    const asAgy = `case "$*" in *acp) exec node '${program}' '${script}';; esac\n`;
    project.write({ '../bin/agy': project.read('../bin/agy').replace('\n', `\n${asAgy}`) });
    project.settings({ terminal: { executionMode: 'acp' } });
    expect(await withHint(project)).toEqual({ reply: 'I wrote it.\n\nTASK_COMPLETED', confirmations: 1 });
  });

  test('is left for the next session if this one ends with a question', async () => {
    const project = new AcpProject({ turns: [{ pieces: ['TASK_QUESTION: Which?'] }] });
    expect(await withHint(project)).toEqual({ reply: 'TASK_QUESTION: Which?', confirmations: 0 });
  });

  test.each([true, false])(
    'is typed to an interactive agent that thinks it is done (pastes: %s)',
    async (bracketedPaste) => {
      const rules = [
        { when: 'zebras', reply: FITTED.pieces[0] },
        { ...adds('one'), when: undefined },
      ];
      const project = new Project({ rules, script: { screen: { bracketedPaste } } });
      expect(await withHint(project)).toEqual({ reply: FITTED.pieces[0], confirmations: 1 });
    },
  );
});
