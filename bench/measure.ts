import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export const percentile = (values, share) =>
  [...values].sort((one, other) => one - other)[Math.min(values.length - 1, Math.floor(values.length * share))];
export const median = (values) => percentile(values, 0.5);
export const ms = (value) => `${Math.round(value)} ms`;
export const checklist = (count) =>
  Array.from(
    { length: count },
    (_, index) => `- [ ] T${String(index + 1).padStart(5, '0')} Add feature number ${index + 1}\n`,
  ).join('');

export function timed(project, program, ...args) {
  const started = performance.now();
  const { status, stderr } = spawnSync(program, args, { cwd: project.root, env: project.env, maxBuffer: 2 ** 28 });
  if (status !== 0) throw new Error(`${args.join(' ')} exited ${status}: ${stderr}`);
  return performance.now() - started;
}

/** Medians of runs that take turns, so that a busy moment falls on all alike. */
export async function interleaved(rounds, ...measures) {
  const samples = measures.map(() => []);
  for (let round = 0; round < rounds; round++)
    for (const [index, measure] of measures.entries()) samples[index].push(await measure());
  return samples.map(median);
}

/** `VmHWM` is the peak, `VmRSS` the present. */
export function megabytes(pid, field) {
  try {
    return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1000;
  } catch {
    return 0;
  }
}

function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

/** For each process, the percentage of a core that it takes once it has settled. */
export async function idleShares(...pids) {
  await sleep(3000);
  const [before, started] = [pids.map(cpuMs), performance.now()];
  await sleep(20_000);
  return pids.map((pid, index) => (100 * (cpuMs(pid) - before[index])) / (performance.now() - started));
}

export const ofCore = (share) => `${share.toFixed(1)}% of a core`;

export function report(figure, measured, baseline, target = '', isMet = true) {
  const verdict = isMet ? 'yes' : 'NO';
  console.log(`| ${figure} | ${measured} | ${baseline} | ${target} | ${target === '' ? '' : verdict} |`);
}
