import { useEffect, useState } from 'react';
import type { RunSource } from '../../source.ts';

const POLL_MS = 125;

/**
 * Renders the component again when the run or its live output has changed. Both change in place, and far more often
 * than a person can read, so they are looked at eight times a second.
 */
export function useRunUpdates(source: RunSource): void {
  const [, setVersion] = useState('');
  useEffect(() => {
    let eventCount = 0;
    const unsubscribe = source.subscribe(() => {
      eventCount++;
    });
    const timer = setInterval(() => setVersion(`${eventCount} ${source.alive} ${outputVersion(source)}`), POLL_MS);
    return () => {
      clearInterval(timer);
      unsubscribe();
    };
  }, [source]);
}

function outputVersion({ liveOutputs }: RunSource): string {
  const versions = liveOutputs.map(({ file, bytes, pane, lastOutputAt }) => {
    // Bytes are counted as they arrive and reach the pane a moment later, so the end of a burst is a change too.
    const isSettling = Date.now() - lastOutputAt < 2 * POLL_MS;
    return `${file} ${bytes} ${pane.length} ${isSettling}`;
  });
  return versions.join();
}
