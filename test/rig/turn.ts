import { TurnReader } from '../../src/adapters/agents/turn.ts';

/** Reads a headless turn from its events, or from its recorded text. */
export function readTurn(profile, stdout, { stderr = '', code = 0, how = 'exited' } = {}) {
  let feed = '';
  const write = (text) => {
    feed += text;
  };
  const reader = new TurnReader(profile.oneShot.read, { write, writeLine: (text) => write(`${text}\n`) });
  reader.push(
    typeof stdout === 'string' ? stdout : stdout.map((event) => `${JSON.stringify(event)}\n`).join(''),
    'stdout',
  );
  reader.push(stderr, 'stderr');
  const context = {
    prompt: 'The prompt.',
    signInRemedy: 'Sign in.',
    limitPatterns: [],
    isConclusive: (reply) => /^TASK_COMPLETED$/m.test(reply),
  };
  return { outcome: reader.conclude({ how, code, problem: null }, context, 'timed out'), turn: reader.turn, feed };
}
