const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

/** Each folder of the engine may use only those before it. */
const ENGINE_ORDER = [
  'text',
  'config',
  'log',
  'checklist',
  'session',
  'verify',
  'task',
  'land',
  'goal',
  'manage',
  'pr',
  'run',
];

/** The same holds for the adapters. */
const ADAPTER_ORDER = [
  'process',
  'store',
  'socket',
  'git',
  'sandbox',
  'secrets',
  'syntax',
  'workspace',
  'checks',
  'agents',
  'host',
];

const inOrder = (room, folders) => [
  ...folders.map((folder, index) =>
    rule(
      `${room}-${folder}-order`,
      `src/${room}/${folder} may use only the folders that are listed before it.`,
      { path: `^src/${room}/${folder}/` },
      { path: `^src/${room}/[^/]+/`, pathNot: `^src/${room}/(${folders.slice(0, index + 1).join('|')})/` },
    ),
  ),
  rule(
    `${room}-folder-listed`,
    `A new folder in src/${room} needs a place in the order.`,
    {},
    { path: `^src/${room}/[^/]+/`, pathNot: `^src/${room}/(${folders.join('|')})/` },
  ),
];

const MAY_SPAWN = [
  'process/spawn',
  'process/supervisor',
  'process/systems/tool',
  'process/systems/answerer',
  'git/guard',
  'checks/hooks/',
];

module.exports = {
  forbidden: [
    ...inOrder('engine', ENGINE_ORDER),
    ...inOrder('adapters', ADAPTER_ORDER),
    rule(
      'adapters-have-a-folder',
      'A file outside the folders would be outside the order.',
      {},
      { path: '^src/adapters/[^/]+$' },
    ),
    rule(
      'adapters-write-no-events',
      'Only the engine appends to the log.',
      { path: '^src/adapters' },
      { path: '^src/engine/log/run-log' },
    ),
    rule(
      'engine-base',
      'The files at the top of the engine are used by every folder, so they use none.',
      { path: '^src/engine/[^/]+$' },
      { path: '^src/engine/[^/]+/' },
    ),
    rule(
      'old-formats-are-frozen',
      'No change elsewhere may alter which old logs open.',
      { path: '^src/engine/log/migrate/format-' },
      { path: '^src', pathNot: '^src/engine/log/migrate/format-' },
    ),
    rule(
      'cli-only-wires',
      'Files and processes belong to the adapters.',
      { path: '^src/cli' },
      { path: '^(node:)?(fs|child_process)' },
    ),
    rule(
      'one-place-spawns',
      "Programs are started by process/spawn.ts. The exceptions list and end processes, or run on the agent's side.",
      { path: '^src', pathNot: `^src/adapters/(${MAY_SPAWN.join('|')})` },
      { path: '^(node:)?child_process|node_modules/(cross-spawn|node-pty)/', dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'transports-know-no-agent',
      'Only the table of profiles names an agent.',
      { path: '^src/adapters/agents', pathNot: '^src/adapters/agents/(profiles/|invocation)' },
      { path: '^src/adapters/agents/profiles/' },
    ),
    rule(
      'engine-decides',
      'The engine knows no other room.',
      { path: '^src/engine' },
      { path: '^(src/(adapters|ui|cli)|demo)' },
    ),
    rule(
      'engine-does-nothing',
      'No files, processes or network in the engine.',
      { path: '^src/engine' },
      { dependencyTypes: ['core'], pathNot: '^(node:)?(path|util|events|crypto|vm)$' },
    ),
    rule(
      'engine-shows-nothing',
      'No screen and no effectful library in the engine.',
      { path: '^src/engine' },
      { path: 'node_modules/(ink|ink-spinner|react|node-pty|simple-git|pino|cross-spawn|write-file-atomic|which)/' },
    ),
    rule(
      'ui-shows',
      'The interface reads state and sends commands.',
      { path: '^src/ui' },
      { path: '^(src/(adapters|cli)|(node:)?(fs|child_process))' },
    ),
    rule('adapters-do', 'An adapter knows only the engine.', { path: '^src/adapters' }, { path: '^src/(ui|cli)' }),
    rule(
      'simulator-stands-alone',
      'The simulator must not share the assumptions that it tests.',
      { path: '^demo' },
      { path: '^src' },
    ),
    rule('no-cycles', 'No import cycles, not even of types.', {}, { circular: true }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
