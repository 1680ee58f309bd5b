import { parseToml } from '../../../engine/text/toml.ts';
import type { Folder, Toolchain } from '../toolchain.ts';

const isWorkspace = (folder: Folder): boolean => 'workspace' in parseToml(folder.read('Cargo.toml'));

export const rust: Toolchain = {
  name: 'rust',
  manifest: /^Cargo\.toml$/,
  detect(folder) {
    if (!folder.has('Cargo.toml') || folder.above.some(isWorkspace)) return [];
    const scope = isWorkspace(folder) ? ['--workspace'] : [];
    return (['build', 'test'] as const).map((stage) => ({ stage, argv: ['cargo', stage, ...scope] }));
  },
};
