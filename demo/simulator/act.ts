import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Step } from './script.ts';

const POLL_MS = 20;
/** A process that the command left running may hold its pipes open. */
const LAST_OUTPUT_MS = 50;
const FLOOD_LINE = '\x1b[32mok\x1b[0m a line of the kind that a build prints, again and again\n';

/** How one of the two modes shows what the agent does. */
export interface Stage {
  say(text: string): Promise<void>;
  tool(
    name: 'read_file' | 'write_file' | 'edit_file' | 'run_command',
    subject: string,
    work: () => string | Promise<string>,
  ): Promise<void>;
  background(command: string, done: Promise<unknown>, meanwhile?: string): Promise<void>;
  ask(question: string): Promise<void>;
  flood(text: string): Promise<void>;
}

/** The steps are really carried out: files are written and commands are run. */
export async function act(steps: Step[], stage: Stage): Promise<void> {
  for (const step of steps) await carryOut(step, stage);
}

async function carryOut(step: Step, stage: Stage): Promise<void> {
  if ('say' in step) await stage.say(step.say);
  else if ('read' in step) await stage.tool('read_file', step.read, () => read(step.read));
  else if ('write' in step) {
    for (const [file, text] of Object.entries(step.write))
      await stage.tool('write_file', file, () => write(file, text));
  } else if ('output' in step) {
    const file = process.env.AGY_RUNNER_OUTPUT ?? '';
    await stage.tool('write_file', relative('.', file), () => write(file, step.output));
  } else if ('evidence' in step) {
    const folder = process.env.AGY_RUNNER_EVIDENCE ?? '';
    for (const [name, text] of Object.entries(step.evidence))
      await stage.tool('write_file', name, () => write(join(folder, name), text));
  } else if ('replace' in step) await stage.tool('edit_file', step.replace[0], () => replace(...step.replace));
  else if ('remove' in step) await stage.tool('run_command', `rm -r ${step.remove}`, () => remove(step.remove));
  else if ('run' in step) await stage.tool('run_command', step.run, () => run(step.run));
  else if ('background' in step) await stage.background(step.background, run(step.background), step.meanwhile);
  else if ('waitMs' in step) await sleep(step.waitMs);
  else if ('waitFor' in step) while (!existsSync(step.waitFor)) await sleep(POLL_MS);
  else if ('ask' in step) await stage.ask(step.ask);
  else {
    const chunk = step.oneLine ? 'x'.repeat(64_000) : FLOOD_LINE.repeat(1000);
    for (let sent = 0; sent < step.floodBytes; sent += chunk.length) await stage.flood(chunk);
  }
}

// Each tool returns its output.

function read(file: string): string {
  return `${readFileSync(file, 'utf8').split('\n').length} lines`;
}

function replace(file: string, old: string, text: string): string {
  const replaced = readFileSync(file, 'utf8').replace(old, () => text);
  return write(file, replaced);
}

function remove(path: string): string {
  rmSync(path, { recursive: true, force: true });
  return '';
}

function write(file: string, text: string): string {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  return '';
}

/** As in the real program, a command's shell has a process group of its own. */
async function run(command: string): Promise<string> {
  const child = spawn(command, {
    shell: true,
    detached: process.platform !== 'win32',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (data) => {
      output += data;
    });
  }
  await Promise.race([once(child, 'close'), once(child, 'exit').then(() => sleep(LAST_OUTPUT_MS))]);
  return output;
}

export async function send(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}
