// Started when the runner dies without dismissing it. It ends the runner's processes, then notes the time and the
// checklist, by which the next launch tells the agent's edits from those that the user makes afterwards.
import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { endLeftovers, type Owner, readOwner } from '../adapters/process/launch-record.ts';
import { readIfThere } from '../adapters/store/text-file.ts';

const [lockFile = '', atStart = '', wait] = process.argv.slice(2);

if (wait === undefined || (await text(process.stdin)) === '') {
  const owner: Owner = readOwner(lockFile) ?? JSON.parse(atStart);
  await endLeftovers(owner);
  if (owner.crashNote) {
    const { file, checklist } = owner.crashNote;
    writeFileSync(`${file}.new`, JSON.stringify({ at: Date.now(), checklist: readIfThere(checklist) ?? '' }), {
      mode: 0o600,
    });
    renameSync(`${file}.new`, file);
  }
  rmSync(lockFile, { force: true });
}
