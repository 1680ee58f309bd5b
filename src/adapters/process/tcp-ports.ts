import { hash } from 'node:crypto';
import { createServer, type Server } from 'node:net';
import { codeOf, UserError } from '../../engine/errors.ts';

/** Below the ports that systems hand out to outgoing connections. */
const FIRST_PORT = 20_000;
const BLOCK_COUNT = 600;
const BLOCK_SIZE = 20;
const PORTS_PER_LANE = 10;

export interface PortBlock {
  first: number;
  release(): void;
}

/**
 * Finds ten free ports in a row, and keeps every other runner on the machine from them by listening on the port after
 * the last. The system ends that with the process, so no record can go stale. A folder gets the same ports each time,
 * unless they are taken.
 */
export async function reservePorts(folder: string): Promise<PortBlock> {
  const start = Number.parseInt(hash('sha1', folder).slice(0, 6), 16);
  for (let step = 0; step < BLOCK_COUNT; step++) {
    const first = FIRST_PORT + ((start + step) % BLOCK_COUNT) * BLOCK_SIZE;
    const guard = await listenOn(first + PORTS_PER_LANE);
    if (!guard) continue;
    const probes = await Promise.all(Array.from({ length: PORTS_PER_LANE }, (_, index) => listenOn(first + index)));
    for (const probe of probes) probe?.close();
    if (probes.every(Boolean)) return { first, release: () => guard.close() };
    guard.close();
  }
  throw new UserError(`No ${PORTS_PER_LANE} ports in a row are free above ${FIRST_PORT}. Stop some servers.`);
}

/** Null if the port is taken. Where there is no loopback interface, the server is returned although it does not listen. */
function listenOn(port: number): Promise<Server | null> {
  const server = createServer((socket) => socket.destroy()).unref();
  return new Promise((resolve) => {
    server.on('error', (error) => resolve(['EADDRINUSE', 'EACCES'].includes(codeOf(error) ?? '') ? null : server));
    server.listen(port, '127.0.0.1', () => resolve(server));
  });
}
