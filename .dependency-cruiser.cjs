const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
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
    rule(
      'no-cycles',
      'Types may refer to each other; code may not.',
      {},
      { circular: true, viaOnly: { dependencyTypesNot: ['type-only'] } },
    ),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default'] },
  },
};
