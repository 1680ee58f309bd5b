import { blocks, CLI, Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';
import { checklist, interleaved, ms, report, timed } from './measure.ts';

async function firstFrame() {
  const project = new Project({ rules: [blocks('one')] });
  const started = performance.now();
  const terminal = new Terminal(project, [], { cols: 120, rows: 36 });
  await new Promise((drawn) => terminal.child.onData(() => /Add one[\s\S]*quit/.test(terminal.raw) && drawn()));
  const time = performance.now() - started;
  terminal.child.kill('SIGTERM');
  await terminal.exit;
  return time;
}

export async function startUp() {
  const project = new Project({});
  const node = (...args) => timed(project, process.execPath, ...args);
  const [bare, help, frame] = await interleaved(
    11,
    () => node('-e', '0'),
    () => node(CLI, '--help'),
    firstFrame,
  );
  report('`--help`', ms(help), `\`node -e 0\` ${ms(bare)}`, ms(bare + 60), help <= bare + 60);
  report('First frame, with the task list', ms(frame), `\`node -e 0\` ${ms(bare)}`);
}

export async function preview() {
  const measures = [1000, 10_000]
    .map((count) => new Project({ tasks: checklist(count) }))
    .map((project) => () => timed(project, process.execPath, CLI, '--dry-run'));
  const [small, large] = await interleaved(7, ...measures);
  report('Preview of 10,000 tasks', ms(large), `of 1,000, ${ms(small)}`, ms(3 * small), large <= 3 * small);
}
