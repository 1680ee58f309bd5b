import { outcomeOf } from '../../src/adapters/agents/pipe/outcome.ts';
import { TurnReader } from '../../src/adapters/agents/pipe/turn.ts';

/** Reads a one-shot turn from its events, or from its recorded text. */
export function readTurn(profile, stdout, { stderr = '', code = 0, how = 'exited' } = {}) {
  let feed = '';
  const write = (text) => {
    feed += text;
  };
  const context = {
    profile,
    prompt: 'The prompt.',
    limitPatterns: [],
    isConclusive: (reply) => /^TASK_COMPLETED$/m.test(reply),
  };
  const reader = new TurnReader(context, { write, writeLine: (text) => write(`${text}\n`) });
  const printed = typeof stdout === 'string' ? stdout : stdout.map((event) => `${JSON.stringify(event)}\n`).join('');
  reader.push(printed, 'stdout');
  reader.push(stderr, 'stderr');
  const outcome = outcomeOf({ ...reader.end(), exit: { how, code, problem: null }, timeoutMs: 60_000 }, context);
  return { outcome, turn: reader.turn, feed };
}
