import { pathToFileURL } from 'node:url';
import { messageOf } from '../../../engine/errors.ts';
import { oneLine } from '../../../engine/text/clean.ts';
import type { Ask } from './answerer.ts';
import { shellShim } from './posix.ts';
import {
  assertListed,
  type CommandLine,
  type NodeCommand,
  type Platform,
  type ProcessInfo,
  ProcessListingError,
} from './system.ts';
import type { RunTool } from './tool.ts';

/** A whole command line may have 32,767 characters, and 8,191 in cmd.exe, where escaping lengthens it. */
const MAX_ARGUMENT_CHARACTERS = 30_000;
const MAX_BATCH_ARGUMENT_CHARACTERS = 4000;
const CMD_SPECIAL = /[()\][%!^"`<>&|;, *?]/g;

const PROCESS_ROW = /^(\d+) (\d+) (\d+)$/;

/** PowerShell takes up to seconds to start, so one of them answers every request of this process. */
export const windows = (runTool: RunTool, askPowerShell: Ask): Platform => ({
  lister: 'PowerShell',
  // Start times are dates here, so they hold across boots.
  bootId: () => '',
  holdsOpen: async () => false,
  async processes(onlyPid) {
    const answer = await askPowerShell(onlyPid === undefined ? 'list' : `list ${onlyPid}`).catch((error: unknown) => {
      throw new ProcessListingError(messageOf(error));
    });
    return assertListed(answer === '' ? [] : answer.split(',').map(readRow), onlyPid);
  },
  async signal(pids, how) {
    if (how === 'freeze' || pids.length === 0) return;
    const targets = pids.flatMap((pid) => ['/PID', String(pid)]);
    const force = how === 'kill' ? ['/F'] : [];
    // It fails for a process that is already gone, so only the next listing tells whether it worked.
    await runTool('taskkill.exe', [...targets, '/T', ...force]);
  },
  keepAwake: {
    kind: 'request',
    async set(staysAwake) {
      await askPowerShell(staysAwake ? 'awake' : 'sleep');
    },
  },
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
  environment: { [NODE_VARIABLE]: process.execPath },
  shims: windowsShims,
});

function readRow(row: string): ProcessInfo {
  const [, pid, parent, started] = PROCESS_ROW.exec(row) ?? [];
  if (pid === undefined) throw new ProcessListingError(`PowerShell gave the row "${oneLine(row, 100)}"`);
  return { pid: Number(pid), parent: Number(parent), group: null, started: Number(started), environment: () => [] };
}

const isBatchFile = (program: string): boolean => /\.(cmd|bat)$/i.test(program);

/** Quoted as a program reads its command line. */
export const programArgument = (word: string): string =>
  `"${word.replace(/(\\*)"/g, '$1$1\\"').replace(/(\\*)$/, '$1$1')}"`;

/** Escaped twice: cmd.exe reads the line, and the batch file reads it again in `%*`. */
const batchArgument = (word: string): string => programArgument(word).replace(CMD_SPECIAL, '^^^$&');

const viaCmd = (line: string): CommandLine => ({
  argv: [process.env.ComSpec ?? 'cmd.exe', '/d', '/s', '/c', `"${line}"`],
  verbatim: true,
});

/** Every child is told in this variable where Node is. */
const NODE_VARIABLE = 'AGY_RUNNER_NODE';

/**
 * cmd.exe reads a batch file in the console's code page, so the file holds nothing but ASCII. The paths are in a
 * module beside it, which Node reads as UTF-8.
 */
function windowsShims(name: string, argv: NodeCommand): Record<string, string> {
  const [node, script, ...args] = argv;
  return {
    // For Git Bash, in which some agents run their commands.
    [name]: shellShim(argv.map((word) => word.replaceAll('\\', '/'))),
    [`${name}.mjs`]: [
      `process.argv.splice(1, 1, ...${JSON.stringify([script, ...args])});`,
      `await import(${JSON.stringify(pathToFileURL(script).href)});\n`,
    ].join('\n'),
    [`${name}.cmd`]: batchFile(node, `${name}.mjs`),
  };
}

function batchFile(node: string, module: string): string {
  const isAscii = /^[ -~]*$/.test(node);
  const findNode = isAscii
    ? `set "${NODE_VARIABLE}=${node.replaceAll('%', '%%')}"`
    : `if not defined ${NODE_VARIABLE} set "${NODE_VARIABLE}=node.exe"`;
  const lines = [
    'setlocal DisableDelayedExpansion',
    findNode,
    // Outside a subroutine, %~dp0 is the caller's folder if the command's name was in quotes.
    'call :locate',
    `"%${NODE_VARIABLE}%" "%AGY_RUNNER_SHIMS%${module}" %*`,
    'exit /b %errorlevel%',
  ];
  const locate = ['set "AGY_RUNNER_SHIMS=%~dp0"', 'exit /b 0'];
  const silent = (line: string): string => `@${line}`;
  return [...lines.map(silent), ':locate', ...locate.map(silent), ''].join('\r\n');
}

/**
 * What the one PowerShell of a launch runs, for `answererOf`. Its requests:
 *
 * - `list`, or `list <pid>`: "<pid> <parent> <start in milliseconds>" for each process, with commas between them.
 * - `awake` and `sleep`: sets and clears ES_SYSTEM_REQUIRED, with ES_CONTINUOUS. It also ends with the process.
 *
 * It becomes one argument on one line, so each statement ends with a semicolon, and it holds no double quote.
 */
const POWERSHELL_SCRIPT = `
$ErrorActionPreference = 'Stop';
$ProgressPreference = 'SilentlyContinue';
function Get-Rows($only) {
  $query = 'SELECT ProcessId, ParentProcessId, CreationDate FROM Win32_Process';
  if ($only) { $query += ' WHERE ProcessId = ' + [uint32]$only };
  foreach ($each in (Get-CimInstance -Query $query)) {
    if ($each.CreationDate) {
      '{0} {1} {2}' -f $each.ProcessId, $each.ParentProcessId, ([DateTimeOffset]$each.CreationDate).ToUnixTimeMilliseconds();
    };
  };
};
function Set-Power([uint32]$flags) {
  if (-not ('AgyRunner.Power' -as [type])) {
    $import = '[DllImport({0}kernel32.dll{0})] public static extern uint SetThreadExecutionState(uint flags);' -f [char]34;
    Add-Type -Namespace AgyRunner -Name Power -MemberDefinition $import;
  };
  if ([AgyRunner.Power]::SetThreadExecutionState($flags) -eq 0) { throw 'Windows refused the request' };
};
while ($null -ne ($request = [Console]::In.ReadLine())) {
  $verb, $subject = $request.Split(' ');
  try {
    $rows = switch ($verb) {
      'list' { Get-Rows $subject }
      'awake' { Set-Power 2147483649 }
      'sleep' { Set-Power 2147483648 }
      default { throw 'Unknown request' }
    };
    $answer = 'done:' + (@($rows) -join ',');
  } catch {
    $answer = 'failed:' + ($_.Exception.Message -replace '\\s+', ' ');
  };
  [Console]::Out.WriteLine($answer);
}`
  .replace(/\s+/g, ' ')
  .trim();

/** With no input format, PowerShell leaves its stdin to the script. */
const FLAGS = ['-NoProfile', '-NonInteractive', '-InputFormat', 'None'];

export const POWERSHELL = ['powershell.exe', ...FLAGS, '-Command', POWERSHELL_SCRIPT];
