import { pathToFileURL } from 'node:url';
import { shellShim } from './posix.ts';
import type { NodeCommand } from './system.ts';

/** Every child is told in this variable where Node is. */
export const NODE_VARIABLE = 'AGY_RUNNER_NODE';

/**
 * cmd.exe reads a batch file in the console's code page, so the file holds nothing but ASCII. The paths are in a
 * module beside it, which Node reads as UTF-8.
 */
export function windowsShims(name: string, argv: NodeCommand): Record<string, string> {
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
