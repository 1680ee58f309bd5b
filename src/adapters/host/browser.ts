import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { isWindows } from '../process/platform.ts';
import { spawnInBackground } from '../process/spawn.ts';

/** Some openers end at once, and others only with the browser. */
const FAILS_WITHIN_MS = 1500;

function systemsOpener(): string[] {
  if (isWindows) return ['rundll32.exe', 'url.dll,FileProtocolHandler'];
  return [process.platform === 'darwin' ? 'open' : 'xdg-open'];
}

/** Shows a file in the program that `BROWSER` names, or in the usual one. Returns what went wrong, if anything did. */
export async function openInBrowser(path: string): Promise<string | null> {
  const [program = '', ...args] = process.env.BROWSER ? [process.env.BROWSER] : systemsOpener();
  const child = spawnInBackground([program, ...args, pathToFileURL(path).href], 'ignore', 'ignore');
  child.stdin?.end();
  return Promise.race([
    once(child, 'exit').then(
      ([code]) => (code === 0 ? null : `${program} exited ${code}`),
      () => `${program} cannot be started`,
    ),
    sleep(FAILS_WITHIN_MS, null),
  ]);
}
