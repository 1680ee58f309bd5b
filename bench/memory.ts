import { adds, MODES, Project } from '../test/rig/project.ts';
import { megabytes, report } from './measure.ts';

export async function peakOf(project, exitCode, ...args) {
  const { child, done } = project.start(args);
  let highest = 0;
  const timer = setInterval(() => {
    highest = Math.max(highest, megabytes(child.pid, 'VmHWM'));
  }, 20);
  const { code, all } = await done;
  clearInterval(timer);
  if (code !== exitCode) throw new Error(all);
  return Math.round(highest);
}

/** Half of the output is coloured lines, and half is one line. */
function peak(mode, bytes) {
  const steps = [{ floodBytes: bytes / 2 }, { floodBytes: bytes / 2, oneLine: true }, ...adds('one').steps];
  return peakOf(new Project({ rules: [{ steps }] }), 0, mode, '-q');
}

export async function largeFiles() {
  const works = {
    'a binary file of 500 MB': 'head -c 500000000 /dev/urandom > big.bin',
    '100 text files of 3 MB': 'for i in $(seq 100); do seq $i 440000 > data$i.lua; done',
  };
  for (const [name, run] of Object.entries(works)) {
    const failing = new Project({ git: true, rules: [{ steps: [{ run }], reply: 'TASK_FAILED: no' }] });
    await failing.exits(2, '--one-shot');
    const rollback = await peakOf(failing, 0, 'rollback', '--yes');
    const commit = await peakOf(new Project({ git: true, rules: [{ steps: [{ run }] }] }), 0, '--one-shot', '--commit');
    report(
      `Peak memory to verify and commit ${name}`,
      `${commit} MB`,
      `to roll it back, ${rollback} MB`,
      '300 MB',
      Math.max(commit, rollback) <= 300,
    );
  }
}

export async function flood() {
  for (const [name, mode] of MODES) {
    const [small, large] = [await peak(mode, 2e8), await peak(mode, 2e9)];
    report(
      `Peak memory with 2 GB of output, ${name}`,
      `${large} MB`,
      `with 200 MB, ${small} MB`,
      '200 MB, no growth',
      large < 200 && large <= small * 1.1,
    );
  }
}
