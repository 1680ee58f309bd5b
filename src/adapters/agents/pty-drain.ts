import { readSync } from 'node:fs';
import type { Socket } from 'node:net';
import type { IPty } from 'node-pty';

/**
 * node-pty destroys its socket when the child exits, and whatever the child wrote last is lost with it. This reads
 * the rest first. It uses private fields; test/adapters/pty-drain.test.ts shows whether it is still needed.
 */
export function drainOnExit(child: IPty): void {
  const { _socket: socket, fd } = child as unknown as { _socket: Socket; fd: number };
  const destroy = socket.destroy.bind(socket);
  let drained = false;
  socket.destroy = (error) => {
    if (!drained) {
      drained = true;
      while (socket.read() !== null);
      for (let chunk = readChunk(fd), count = 0; chunk && count < 64; chunk = readChunk(fd), count++)
        socket.emit('data', chunk);
    }
    return destroy(error);
  };
}

function readChunk(fd: number): Buffer | null {
  const chunk = Buffer.alloc(65_536);
  try {
    const length = readSync(fd, chunk);
    return length > 0 ? chunk.subarray(0, length) : null;
  } catch {
    // EIO or EAGAIN: nothing is left.
    return null;
  }
}
