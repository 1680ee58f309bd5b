// Steps for agents and checks that need no POSIX shell, and so work on every system.

/**
 * A command that sh and cmd.exe read alike, which has Node run `source` as a CommonJS script with `args` in scope.
 * `fs` and `child_process` are in scope too, as in every `node -e`.
 */
function nodeCommand(source, ...args) {
  const hex = Buffer.from(`const args = ${JSON.stringify(args)};\n${source}`).toString('hex');
  return `node -e "eval(Buffer.from('${hex}','hex').toString())"`;
}

/**
 * The agent runs `command`, and notes its exit code and output as JSON in `file`. A text goes to the system's shell, and
 * a list of words to no shell.
 */
export function tries(command, file) {
  const shell = typeof command === 'string';
  const [program, ...words] = [command].flat();
  const source = `const [program, words, shell, file] = args;
    const { status, stdout, stderr } = child_process.spawnSync(program, words, { shell, encoding: 'utf8' });
    fs.writeFileSync(file, JSON.stringify({ status, output: stdout + stderr }));`;
  return { run: nodeCommand(source, program, words, shell, file) };
}

/**
 * The agent starts a detached server, whose pid goes into `file`. The command goes on until the server has ended, as
 * Windows can trace a process only through parents that are alive.
 */
export const startsServer = (file) => ({
  run: nodeCommand(
    `const server = child_process.spawn(process.execPath, ['-e', 'setTimeout(() => {}, 300000)'], { detached: true, stdio: 'ignore' });
    fs.writeFileSync(args[0] + '.new', String(server.pid));
    fs.renameSync(args[0] + '.new', args[0]);`,
    file,
  ),
});

/** Settings with one check, which fails while `file` exists. */
export const failsOn = (file) => ({
  build: { commands: [{ name: 'test', command: nodeCommand('process.exit(fs.existsSync(args[0]) ? 1 : 0)', file) }] },
});
