import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, test } from 'vitest';
import { reservePorts } from '../../../src/adapters/process/tcp-ports.ts';
import { temporaryFolder } from '../../rig/files.ts';

test('no two holders share a port, the ten are free, and ports that are in use are passed over', async () => {
  const folder = temporaryFolder();
  const blocks = await Promise.all([1, 2, 3].map(() => reservePorts(folder)));
  const firsts = blocks.map(({ first }) => first).sort();
  expect(Math.min(firsts[1] - firsts[0], firsts[2] - firsts[1])).toBeGreaterThanOrEqual(10);

  const server = createServer().listen(blocks[0].first + 9, '127.0.0.1');
  await once(server, 'listening');
  blocks[0].release();
  const next = await reservePorts(folder);
  expect(firsts).not.toContain(next.first);
  for (const block of [...blocks, next]) block.release();
  server.close();
});
