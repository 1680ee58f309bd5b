import { adds, MODES, Project } from '../test/rig/project.ts';
import { megabytes, report } from './measure.ts';

/** Half of the output is coloured lines, and half is one line. */
async function peak(mode, bytes) {
  const steps = [{ floodBytes: bytes / 2 }, { floodBytes: bytes / 2, oneLine: true }, ...adds('one').steps];
  const project = new Project({ rules: [{ steps }] });
  const { child, done } = project.start([mode, '-q']);
  let most = 0;
  const timer = setInterval(() => {
    most = Math.max(most, megabytes(child.pid, 'VmHWM'));
  }, 20);
  const { code, all } = await done;
  clearInterval(timer);
  if (code !== 0) throw new Error(all);
  return Math.round(most);
}

export async function flood() {
  for (const [name, mode] of MODES) {
    const [small, large] = [await peak(mode, 2e8), await peak(mode, 2e9)];
    report(
      `Peak memory with 2 GB of output, ${name}`,
      `${large} MB`,
      `with 200 MB, ${small} MB`,
      '200 MB, no growth',
      large <= 200 && large <= small * 1.2,
    );
  }
}
