import { runCheck } from '../../src/adapters/checks/run-check.ts';
import { OwnerFile } from '../../src/adapters/process/owner-file.ts';
import { Supervisor } from '../../src/adapters/process/supervisor.ts';
import { LiveOutputs, OutputFeed } from '../../src/adapters/store/output-feed.ts';
import { temporaryFolder } from './files.ts';

/** Really runs a test command in `root`. `tests` lists what was read from it, as `status id`. */
export async function testRun(root, command, more = {}, places = []) {
  const folder = temporaryFolder();
  const processTree = new Supervisor(await OwnerFile.unsaved(), 5000).newProcessTree();
  const feed = new OutputFeed({ folder, mask: String, monitor: new LiveOutputs() }, 'log');
  const check = { name: 'test', stage: 'test', folder: '', command, timeoutMinutes: 2, ...more };
  const result = await runCheck(check, {
    root,
    environment: process.env,
    places,
    builtSince: 0,
    processTree,
    feed,
    signal: new AbortController().signal,
    maxOutput: 2000,
    sandbox: null,
  });
  feed.close();
  return { ...result, tests: result.tests?.map(({ status, id }) => `${status} ${id}`).sort() ?? null };
}
