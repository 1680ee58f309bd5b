import { readSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { IPty } from 'node-pty';

const CHUNK_BYTES = 65_536;
/** A process that the child left behind may go on writing for ever. */
const MAX_CHUNKS = 64;

/**
 * node-pty destroys its socket when the child exits, and whatever the child wrote last is lost with it. This reads
 * the rest first. It uses private fields; `pty-drain.test.ts` shows whether it is still needed.
 */
export function drainOnExit(child: IPty): void {
  const { _socket: socket, fd } = child as unknown as { _socket: Socket; fd: number };
  const destroy = socket.destroy.bind(socket);
  let drained = false;
  socket.destroy = (error) => {
    if (!drained) {
      drained = true;
      drain(socket, fd);
    }
    return destroy(error);
  };
}

function drain(socket: Socket, fd: number): void {
  while (socket.read() !== null) {
    // Reading emits what the socket has buffered.
  }
  for (let count = 0; count < MAX_CHUNKS; count++) {
    const chunk = readChunk(fd);
    if (chunk === null) return;
    socket.emit('data', chunk);
  }
}

function readChunk(fd: number): Buffer | null {
  const chunk = Buffer.alloc(CHUNK_BYTES);
  try {
    const length = readSync(fd, chunk);
    return length > 0 ? chunk.subarray(0, length) : null;
  } catch {
    // EIO or EAGAIN: nothing is left.
    return null;
  }
}
