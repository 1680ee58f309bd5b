const SWITCHES = [
  'c',
  'continue',
  'dangerously-skip-permissions',
  'disable-slash-commands',
  'new-project',
  'remote-agent',
  'remote-control',
  'sandbox',
  'help',
  'version',
];
const VALUED =
  'add-dir agent conversation effort i input-format json-schema log-file mode model output-format p print print-timeout project prompt prompt-interactive settings'.split(
    ' ',
  );
const SETTINGS = [
  'trustedWorkspaces',
  'showFeedbackSurvey',
  'altScreenMode',
  'modelProvider',
  'permissions',
  'artifactReviewPolicy',
];

export const MODELS = ['Gemini 3.8 Flash', 'Claude Opus 5.5', 'Claude Sonnet 5.5'].flatMap((base) =>
  ['High', 'Medium', 'Low'].map((effort) => ({
    id: `${base.toLowerCase().replaceAll(' ', '-').replace('5.5', '5-5')}-${effort.toLowerCase()}`,
    label: `${base} (${effort})`,
  })),
);

export interface Flags {
  values: Map<string, string>;
  subcommand: string | undefined;
  settings: { trustedWorkspaces?: string[]; showFeedbackSurvey?: boolean };
}

export function quit(code: number, message: string): never {
  process.stderr.write(`${message}\n`);
  process.exit(code);
}

/** As strict as the real program: an unknown flag, a stray argument or a bare number for a duration ends it. */
export function readFlags(argv: string[]): Flags {
  const values = new Map<string, string>();
  let subcommand: string | undefined;
  for (let at = 0; at < argv.length; at++) {
    const word = argv[at] ?? '';
    const [, name, inline] = /^--?([^=]+)(?:=([\s\S]*))?$/.exec(word) ?? [];
    if (subcommand) quit(1, `Error: "agy ${subcommand}" takes no arguments; flags go before it`);
    if (name === undefined) subcommand = word === 'models' ? word : quit(2, `Error: unexpected argument "${word}"`);
    else if (SWITCHES.includes(name)) values.set(name, '');
    else if (!VALUED.includes(name)) quit(2, `flags provided but not defined: -${name}\nUsage of agy:`);
    else {
      const value = inline ?? argv[++at] ?? quit(2, `flag needs an argument: -${name}`);
      const isPrompt = ['p', 'print', 'prompt'].includes(name);
      if (isPrompt && inline === undefined && value.startsWith('--'))
        quit(2, `-p took "${value}" as its prompt, so the intended prompt was left as an argument and ignored.`);
      values.set(isPrompt ? 'p' : name, value);
    }
  }
  const timeout = values.get('print-timeout');
  if (timeout !== undefined && !/^(\d+(\.\d+)?(ms|[hms]))+$/.test(timeout))
    quit(2, `invalid value "${timeout}" for flag -print-timeout: missing unit in duration`);
  if (values.get('input-format') === 'stream-json' && values.get('output-format') !== 'stream-json')
    quit(2, 'Error: --input-format stream-json requires --output-format stream-json');
  const settings = JSON.parse(values.get('settings') ?? '{}');
  const unknown = Object.keys(settings).find((key) => !SETTINGS.includes(key));
  if (unknown) quit(1, `Error: --settings: unknown setting "${unknown}"`);
  return { values, subcommand, settings };
}

export const modelOf = ({ values }: Flags): (typeof MODELS)[number] | undefined =>
  values.has('model') ? MODELS.find(({ id, label }) => [id, label].includes(values.get('model') ?? '')) : MODELS[0];
