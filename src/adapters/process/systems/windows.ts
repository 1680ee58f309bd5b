import { shellShim } from './posix.ts';
import { assertListed, type CommandLine, type Platform, ProcessListingError } from './system.ts';
import type { RunTool } from './tool.ts';

/** A whole command line may have 32,767 characters, and 8,191 in cmd.exe, where escaping lengthens it. */
const MAX_ARGUMENT_CHARACTERS = 30_000;
const MAX_BATCH_ARGUMENT_CHARACTERS = 4000;
const CMD_SPECIAL = /[()\][%!^"`<>&|;, *?]/g;

/** 2147483649 is ES_CONTINUOUS with ES_SYSTEM_REQUIRED. It holds until the process ends. */
const KEEP_AWAKE_SCRIPT = `$ErrorActionPreference = 'Stop'
$power = Add-Type -PassThru -Name Power -MemberDefinition '[DllImport("kernel32.dll")] public static extern uint SetThreadExecutionState(uint flags);'
if ($power::SetThreadExecutionState(2147483649) -eq 0) { exit 1 }
[void][Console]::In.ReadToEnd()`;

const encoded = (script: string): string => Buffer.from(script, 'utf16le').toString('base64');

export const windows = (runTool: RunTool): Platform => ({
  // Start times are dates here, so they hold across boots.
  bootId: () => '',
  async processes(onlyPid) {
    const args = ['-NoProfile', '-NonInteractive', '-Command', listingQuery(onlyPid)];
    const { code, stdout, problem } = await runTool('powershell.exe', args);
    if (code !== 0) throw new ProcessListingError(problem);
    const table = [...stdout.matchAll(/^(\d+) (\d+) (\d+)\s*$/gm)].map(([, pid, parent, started]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: null,
      started: Number(started),
      environment: () => [],
    }));
    return assertListed(table, onlyPid);
  },
  async signal(pids, how) {
    if (how === 'freeze' || pids.length === 0) return;
    const targets = pids.flatMap((pid) => ['/PID', String(pid)]);
    const force = how === 'kill' ? ['/F'] : [];
    // It fails for a process that is already gone, so only the next listing tells whether it worked.
    await runTool('taskkill.exe', [...targets, '/T', ...force]);
  },
  keepAwake: ['powershell.exe', '-NoProfile', '-NonInteractive', '-EncodedCommand', encoded(KEEP_AWAKE_SCRIPT)],
  trackEveryMs: 15_000,
  shell: (command) => viaCmd(`(${command}) 2>&1`),
  joined: (argv) => ({ argv }),
  sentinel: (argv) => [...argv, '--wait'],
  inPty(argv) {
    const [program = '', ...args] = argv;
    if (!isBatchFile(program)) return { argv };
    return viaCmd([program.replace(CMD_SPECIAL, '^$&'), ...args.map(batchArgument)].join(' '));
  },
  fitsInArgument(program, text) {
    if (!isBatchFile(program)) return text.length < MAX_ARGUMENT_CHARACTERS;
    // cmd.exe ends an argument at its first line break.
    return text.length < MAX_BATCH_ARGUMENT_CHARACTERS && !/[\r\n]/.test(text);
  },
  shims: (name, argv) => ({
    // For Git Bash, in which some agents run their commands.
    [name]: shellShim(argv.map((word) => word.replaceAll('\\', '/'))),
    [`${name}.cmd`]: `@${argv.map((word) => `"${word.replaceAll('%', '%%')}"`).join(' ')} %*\r\n`,
  }),
});

function listingQuery(onlyPid: number | undefined): string {
  const filter = onlyPid === undefined ? '' : ` -Filter 'ProcessId=${onlyPid}'`;
  return [
    `Get-CimInstance Win32_Process${filter} -ErrorAction Stop`,
    'Where-Object CreationDate',
    "ForEach-Object { '{0} {1} {2}' -f $_.ProcessId, $_.ParentProcessId, ([DateTimeOffset]$_.CreationDate).ToUnixTimeMilliseconds() }",
  ].join(' | ');
}

const isBatchFile = (program: string): boolean => /\.(cmd|bat)$/i.test(program);

/** Quoted for the program, then escaped twice: cmd.exe reads the line, and the batch file reads it again in `%*`. */
function batchArgument(word: string): string {
  const quoted = `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\*)$/, '$1$1')}"`;
  return quoted.replace(CMD_SPECIAL, '^^^$&');
}

const viaCmd = (line: string): CommandLine => ({
  argv: [process.env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', `"${line}"`],
  verbatim: true,
});
