import { outputFile } from '../log/file-names.ts';
import type { RunFiles } from '../log/ports.ts';
import type { RunLog } from '../log/run-log.ts';
import type { RunState } from '../log/state.ts';

export const REFUSED_WRITE = /read-only file system|\bEROFS\b|operation not permitted/i;

/** A recursive `mkdir` in Node hides the cause. */
const REFUSED_TO_NPM = /^npm (error|ERR!) .*ENOENT.* mkdir /;
/** Just before the cause, as shells and coreutils say it, or just after the call, as Node does. It may be relative. */
const BESIDE_CAUSE =
  /(?:['"‘]([^'"’]+)['"’]|([^\s'"]*\/[^\s'"]*)): (?:read-only file system|operation not permitted)|EROFS: read-only file system, \w+ (?:'[^']+' -> )?'([^']+)'/i;
/** In quotes, or else up to a space, a colon or a bracket. */
const PATH = /['"‘`](\/[^'"’`\n]+)['"’`]|(?<![\w./:-])(\/[^\s:'"(),]+)/g;
/** These are guarded on purpose, and no task needs them opened. */
const GUARDED = /(^|\/)\.(git|antigravity)(\/|$)/;
const PLACE_IN_SCRIPT = /^\S+: (line )?\d+: /;
const MAX_LINE_CHARACTERS = 1000;

/** Sentences that name the first write which `printed` says was refused, and the setting. Empty if there is none. */
export function adviceOnRefusal(printed: string): string {
  const lines = printed.split(/\n|\\n/).map((line) => line.slice(0, MAX_LINE_CHARACTERS).replace(PLACE_IN_SCRIPT, ''));
  const paths = lines.flatMap((line, at) => {
    if (!REFUSED_WRITE.test(line) && !REFUSED_TO_NPM.test(line)) return [];
    const beside = BESIDE_CAUSE.exec(line)?.slice(1).find(Boolean);
    if (beside?.includes('/')) return beside;
    // Some programs name the path on a line before the cause.
    const near = [line, ...lines.slice(Math.max(0, at - 3), at).reverse()];
    const [, quoted, bare = ''] = near.map((each) => [...each.matchAll(PATH)].at(-1)).find(Boolean) ?? [];
    return (quoted ?? bare).replace(/[\\.]+$/, '');
  });
  const open = paths.filter((path) => !GUARDED.test(path));
  if (open.length === 0) return '';
  const path = open.find(Boolean);
  if (!path)
    return 'The sandbox seems to have refused a write. If that place is needed, add it to sandbox.allowWrite. ';
  return `The sandbox has refused a write to ${path}. If that is needed, add it or its folder to sandbox.allowWrite, and make it if it is not there. `;
}

/** To go before the usual remedy. */
export const sandboxAdvice = ({ sandbox }: RunState, printed: string): string =>
  sandbox?.isOn ? adviceOnRefusal(printed) : '';

/** The same for a session, whose last words need not be those that name the cause. */
export function sandboxAdviceOnSession(
  { log, files }: { log: Pick<RunLog, 'state'>; files: RunFiles },
  session: { files: string } | undefined,
  printed: string,
): string {
  if (!log.state.sandbox?.isOn) return '';
  return adviceOnRefusal(`${printed}\n\n\n\n${(session && files.read(outputFile(session))) ?? ''}`);
}
