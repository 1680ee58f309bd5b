import type { Toolchain } from '../toolchain.ts';
import { doTestsMention } from './usual-tests.ts';

const MANIFEST = /^(bun\.lockb?|bunfig\.toml)$/;

/** Bun's own test runner, for a project that has no test script. */
export const bun: Toolchain = {
  name: 'bun',
  manifest: MANIFEST,
  yieldsTo: ['node', 'make'],
  detect(folder) {
    const isWorkspaceRoot = folder.read('package.json').includes('"workspaces"');
    const usesBun = folder.names.some((name) => MANIFEST.test(name)) && !isWorkspaceRoot;
    const isProject = usesBun || (folder.path === '' && doTestsMention(folder, 'bun:test'));
    return isProject ? [{ stage: 'test', argv: ['bun', 'test'] }] : [];
  },
};
