import { EventEmitter, once } from 'node:events';
import { appendFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { act, type Stage, send } from './act.ts';
import { openConversation, saveAnswer, savePrompt } from './conversations.ts';
import { accent, columns, Display, dim, good, strong, warning, wrapped } from './display.ts';
import { type Flags, MODELS, modelOf } from './flags.ts';
import { faultText, replyOf, ruleFor, script } from './script.ts';

const habits = script.screen ?? {};
const VERBS = { read_file: 'Read', write_file: 'Wrote', edit_file: 'Edited', run_command: 'Ran' };
const SPINNER = '⣾⣽⣻⢿⡿⣟⣯⣷';
const TRUST = [
  'Accessing workspace:',
  process.cwd(),
  'Do you trust the contents of this project?',
  '> Yes, I trust this folder',
  '  No, exit',
  '  ↑/↓ Navigate · enter Confirm',
];
const STUCK = {
  signIn: ['auth', 'Select login method:', '> 1. Google OAuth', '  2. Use a Google Cloud project'],
  firstRun: ['question', 'Terms of Service & Data Use', '> Accept'],
  splash: ['auth', ' Welcome back! You are currently not signed in.', '', ' ⣷  Signing in...'],
};

function status(state: string, message = ''): void {
  if (process.env.AGY_CLI_OSC7501 !== 'on' || habits.statusCodes === false) return;
  const encoded = message && `:msg=${Buffer.from(message.slice(0, 199)).toString('base64')}`;
  process.stdout.write(`\x1b]7501;state=${state}:app=antigravity${encoded}\x07${habits.plain ? '\r\n' : ''}`);
}

/** Emits `input` for each key, run of typed text or whole paste, and swallows the terminal's answers to queries. */
function listen(): EventEmitter {
  const keys = new EventEmitter();
  let pending = '';
  process.stdin.setRawMode(true).setEncoding('utf8');
  process.stdin.on('data', (data) => {
    pending += data;
    for (;;) {
      if (pending.startsWith('\x1b[200~') && !pending.includes('\x1b[201~')) return;
      const [whole, pasted] =
        /^\x1b\[200~([\s\S]*?)\x1b\[201~|^\x1b\[[0-?]*[ -/]*[@-~]|^[^\x00-\x08\x0b-\x1f]+|^[\s\S]/u.exec(pending) ?? [];
      if (whole === undefined) return;
      pending = pending.slice(whole.length);
      if (whole === '\x03') process.exit(0);
      if (pasted !== undefined || !whole.startsWith('\x1b[')) keys.emit('input', pasted ?? whole, pasted !== undefined);
    }
  });
  return keys;
}

export class Tui {
  private readonly display = new Display();
  private readonly keys = listen();
  private readonly model;
  private draft = '';
  private busy: string | null = null;
  private task: string | null = null;
  private dialog: string[] | null = null;
  private conversation: string | null = null;
  private frame = 0;

  constructor(private readonly flags: Flags) {
    this.model = MODELS.find(({ id }) => id === habits.fallsBackTo) ??
      modelOf(flags) ?? { id: 'gemini-3.8-flash-high', label: 'Gemini 3.8 Flash (High)' };
  }

  async run(): Promise<never> {
    process.on('SIGTERM', () => process.exit(0));
    // The real program's questions to its terminal, and then bracketed paste.
    process.stdout.write('\x1b[>q\x1b[c\x1b[?2026$p\x1b]11;?\x07\x1b[?u');
    if (habits.bracketedPaste !== false) process.stdout.write('\x1b[?2004h');
    await this.startUp();
    const complaint =
      habits.fallsBackTo || !modelOf(this.flags) ? [warning('⚠ That model is not available. Using another.')] : [];
    this.draw([
      strong(accent('  Antigravity CLI')) + dim('  (simulated)'),
      dim(`  ${this.model.label}`),
      ...complaint,
      '',
    ]);
    status('idle');
    let losesPaste = habits.losesFirstPaste;
    while (true) {
      const [input, isPaste] = await once(this.keys, 'input');
      if (isPaste && losesPaste) losesPaste = false;
      else if (input === '\r' && !isPaste && this.draft !== '') await this.turn();
      else if (input !== '\r') this.draft += input;
      this.draw();
    }
  }

  private async startUp(): Promise<void> {
    const page = ([kind, ...rows]: string[]): void => {
      process.stdout.write(`\x1b[?1049h\x1b[H\x1b[2J${rows.join('\r\n')}`);
      status(`blocked:kind=${kind}`);
    };
    page(STUCK.splash);
    await sleep(habits.splashMs ?? 20);
    const stuckAt = script.signedOut ? 'signIn' : habits.stuckAt;
    if (stuckAt) await new Promise(() => page(STUCK[stuckAt]));
    if (habits.ignoresSettings || !this.flags.settings.trustedWorkspaces?.includes(process.env.PWD ?? '')) {
      page(['permission', ...TRUST]);
      await this.key(/\r/);
      appendFileSync(`${process.env.AGY_SIMULATOR_SCRIPT}.saved-settings`, `trusted ${process.cwd()}\n`);
    }
    process.stdout.write('\x1b[?1049l');
  }

  private async turn(): Promise<void> {
    const prompt = this.draft;
    this.draft = '';
    this.busy = 'Generating...';
    // The real program would take this for a command, which the runner must never send.
    if (/^[/!]/.test(prompt)) process.exit(4);
    this.conversation ??= openConversation(this.flags);
    savePrompt(this.conversation, prompt);
    const rule = ruleFor(prompt, this.model.id);
    status('working');
    this.draw([...wrapped(prompt, '> ').map(dim), '']);
    const spinner = setInterval(() => this.busy && !this.dialog && this.draw(), 120);
    // A silent agent is really silent: the benchmark of an idle dashboard depends on it.
    if (rule.steps?.some((step) => 'waitFor' in step)) clearInterval(spinner);
    await act(rule.steps ?? [], this.stage());
    clearInterval(spinner);
    if (rule.fault === 'crash') process.exit(2);

    saveAnswer(this.conversation, prompt);
    const error = faultText(rule);
    const reply = replyOf(rule);
    this.busy = null;
    // The status code comes before the frame, as it can in the real program.
    status(error ? 'error' : 'done', error ?? reply);
    appendFileSync(`${process.env.AGY_SIMULATOR_SCRIPT}.turn-ends`, `${Date.now()}\n`);
    await sleep(5);
    const rendered = reply.replace(/`|\*\*/g, '').replace(/^- /gm, '• ');
    this.draw(
      error
        ? [...wrapped(error, '⚠ ').map(warning), dim('  Error ID: 0000-simulated'), '']
        : [...wrapped(rendered, '  '), ''],
    );
    if (habits.ignoresSettings || this.flags.settings.showFeedbackSurvey !== false) {
      await this.showDialog(["How's the CLI experience so far?", '[1] Good  [2] Fine  [3] Bad  [0] Skip'], /[0-3]/);
    }
  }

  private stage(): Stage {
    return {
      say: async (text) => this.draw([...wrapped(text, '  '), '']),
      tool: async (name, subject, work) => {
        this.busy = name === 'run_command' ? 'Running command...' : 'Working...';
        this.draw([`${good('●')} ${strong(VERBS[name])} ${subject.replace(/\s+/g, ' ').slice(0, columns() - 12)}`]);
        const lines = (await work()).trim().split('\n').filter(Boolean).slice(-4);
        this.busy = 'Generating...';
        this.draw(lines.map((line, index) => dim(`${index === 0 ? '  └ ' : '    '}${line.slice(0, columns() - 6)}`)));
      },
      background: async (command, done, meanwhile = 'I will wait for that command.') => {
        this.task = command.slice(0, 60);
        this.busy = null;
        this.draw([`${good('●')} Running (${this.task}) (ctrl+o to expand)`, '', ...wrapped(meanwhile, '  '), '']);
        await done;
        this.task = null;
        this.busy = 'Generating...';
        this.draw();
      },
      ask: async (question) => {
        status('blocked:kind=question', question);
        await this.showDialog(
          [
            `Question 1/1: ${question}`,
            '> 1. Yes',
            '  2. No',
            '  3. Write-in...',
            '  ↑/↓ Navigate · enter Select',
            'esc to cancel',
          ],
          /[1-3\x1b]/,
        );
        status('working');
      },
      flood: async (text) => {
        this.display.show([], ['']);
        await send(text.replaceAll('\n', '\r\n'));
        if (text.includes('\n')) this.draw();
      },
    };
  }

  private async showDialog(rows: string[], closes: RegExp): Promise<void> {
    this.dialog = rows;
    this.draw();
    await this.key(closes);
    this.dialog = null;
    this.draw();
  }

  private key(wanted: RegExp): Promise<void> {
    return new Promise((resolve) => {
      const hear = (input: string, isPaste: boolean): void => {
        if (isPaste || !wanted.test(input)) return;
        this.keys.off('input', hear);
        resolve();
      };
      this.keys.on('input', hear);
    });
  }

  private draw(finished: string[] = []): void {
    const rule = dim('─'.repeat(columns()));
    const spinner = this.busy ? [`${accent(SPINNER.charAt(this.frame++ % SPINNER.length))}  ${this.busy}`] : [];
    const tasks = this.task ? [`  ● [16:10:23] ${this.task} running`, rule] : [];
    const box = [...spinner, rule, ...wrapped(folded(this.draft), '> '), rule, ...tasks, this.footer()];
    const bottom = this.dialog ?? box;
    if (habits.plain) process.stdout.write(stripVTControlCharacters([...finished, ...bottom, ''].join('\r\n')));
    else this.display.show(finished, bottom);
  }

  private footer(): string {
    const idleHint = this.draft === '' ? '? for shortcuts' : '';
    const hint = this.busy ? 'esc to cancel' : idleHint;
    const model = this.model.label.replace(/ \((\w+)\)$/, (_, effort: string) => ` · ${effort.toLowerCase()}`);
    const right = this.task ? `${model} · 1 task(s) · /tasks` : model;
    return dim(hint + right.padStart(columns() - 1 - hint.length));
  }
}

/** The input box shows only a note of a long paste. */
function folded(draft: string): string {
  const breaks = draft.split('\n').length - 1;
  if (breaks > 13) return `[Pasted text #1 +${breaks} lines]`;
  return draft.length > 1000 ? `[Pasted text #1 ${draft.length} chars]` : draft;
}
