import type { Toolchain } from '../toolchain.ts';

export const go: Toolchain = {
  name: 'go',
  manifest: /^go\.mod$/,
  // `./...` stops at a nested module, so each module has checks of its own, in a `go.work` too.
  detect: (folder) =>
    folder.has('go.mod')
      ? [
          { stage: 'build', argv: ['go', 'build', './...'] },
          { stage: 'test', argv: ['go', 'test', './...'] },
          { stage: 'lint', argv: ['go', 'vet', './...'] },
        ]
      : [],
};
