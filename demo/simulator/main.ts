// A scriptable stand-in for the Antigravity CLI, for the demo and the tests. See script.ts.
import { MODELS, quit, readFlags } from './flags.ts';
import { printMode } from './print-mode.ts';
import { script } from './script.ts';
import { Tui } from './tui.ts';

const commandResult = (name: string, data: object): string =>
  JSON.stringify({ conversation_id: '', status: 'SUCCESS', response: '', command: { name, data } });

function usage(): string {
  const groups = ['gemini', '3p'].map((group) => {
    const seconds = script.spent?.[group];
    const bucket = {
      id: `${group}-5h`,
      window: '5h',
      remaining_fraction: seconds ? 0 : 1,
      reset_time: new Date(Date.now() + (seconds ?? 0) * 1000).toISOString(),
    };
    return { name: group, buckets: [bucket] };
  });
  return commandResult('usage', { groups });
}

if (process.argv.includes('--version')) console.log(script.version ?? '1.5.18');
else {
  const flags = readFlags(process.argv.slice(2));
  const { values } = flags;
  if (values.has('help')) quit(0, 'Usage of agy: this is a simulator');
  if (flags.subcommand === 'models') {
    process.stderr.write('Fetching available models...\n');
    if (script.signedOut)
      quit(1, 'Error: Please sign in to view available models. Launch the CLI without arguments to sign in.');
    console.log(
      values.get('output-format') === 'json'
        ? commandResult('models', { models: MODELS })
        : MODELS.map(({ id, label }) => `${id}\t${label}`).join('\n'),
    );
  } else if (values.get('p') === '/usage' && !values.has('disable-slash-commands')) console.log(usage());
  else if (values.has('p') || !process.stdin.isTTY) await printMode(flags);
  else await new Tui(flags).run();
}
