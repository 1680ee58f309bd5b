// Started when the runner dies without dismissing it.
import { text } from 'node:stream/consumers';
import { cleanUpAfterKill } from '../adapters/workspace/watched-folder.ts';

const [lockFile = '', ownerAtStart = '', wait] = process.argv.slice(2);

const wasDismissed = wait !== undefined && (await text(process.stdin)) !== '';
if (!wasDismissed) await cleanUpAfterKill(lockFile, JSON.parse(ownerAtStart));
