import { execFile } from 'node:child_process';

const TIMEOUT_MS = 30_000;
const MAX_OUTPUT_BYTES = 2 ** 28;

interface ToolResult {
  /** Null if the tool could not be started, was killed or ran out of time. */
  code: number | null;
  stdout: string;
  stderr: string;
  /** Words for a result that is not a success. */
  problem: string;
}

export type RunTool = (file: string, args: string[]) => Promise<ToolResult>;

/** Runs one of the system's tools for listing and ending processes, in a locale and a zone that are known. */
export const runTool: RunTool = (file, args) => {
  const options = {
    env: { ...process.env, LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: MAX_OUTPUT_BYTES,
    timeout: TIMEOUT_MS,
    windowsHide: true,
  };
  return new Promise((resolve) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      if (error === null) return resolve({ code: 0, stdout, stderr, problem: '' });
      const code = typeof error.code === 'number' ? error.code : null;
      const problem = error.killed ? `${file} did not answer in time` : error.message.trim();
      resolve({ code, stdout, stderr, problem });
    });
  });
};
