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
  'run',
];

const engineOrder = ENGINE_ORDER.map((folder, index) =>
  rule(
    `engine-${folder}-order`,
    `src/engine/${folder} may use only the folders before it in ENGINE_ORDER.`,
    { path: `^src/engine/${folder}/` },
    { path: '^src/engine/[^/]+/', pathNot: `^src/engine/(${ENGINE_ORDER.slice(0, index + 1).join('|')})/` },
  ),
);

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
    ...engineOrder,
    rule(
      'engine-folder-listed',
      'A new folder of the engine needs a place in ENGINE_ORDER.',
      {},
      { path: '^src/engine/[^/]+/', pathNot: `^src/engine/(${ENGINE_ORDER.join('|')})/` },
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
      { dependencyTypes: ['core'], pathNot: '^(node:)?(path|util|events|crypto)$' },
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
