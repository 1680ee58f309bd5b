import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runChild } from '../../../src/adapters/process/child.ts';
import { OwnerFile } from '../../../src/adapters/process/owner-file.ts';
import { Supervisor } from '../../../src/adapters/process/supervisor.ts';
import { temporaryFolder } from '../../rig/files.ts';

// Touching `process.stdin` makes it non-blocking.
const READER = `const fs = require('fs');
process.stdin.isTTY;
while (!fs.existsSync('go'));
try { console.log(fs.readFileSync(0, 'utf8').length); } finally { fs.writeFileSync('done', ''); }`;

test('a child has all its input, and its end, while the runner is busy', async () => {
  const cwd = temporaryFolder();
  const tree = new Supervisor(await OwnerFile.unsaved(), 100).newProcessTree();
  let printed = '';
  const exit = runChild({ argv: [process.execPath, '-e', READER], cwd, env: {} }, tree, {
    input: 'x'.repeat(5000),
    timeoutMs: 60_000,
    onOutput(text) {
      printed += text;
    },
  });
  writeFileSync(join(cwd, 'go'), '');
  for (const deadline = Date.now() + 30_000; !existsSync(join(cwd, 'done')) && Date.now() < deadline; );
  expect([(await exit).code, printed]).toEqual([0, '5000\n']);
});
