import { parseToml } from '../../../engine/text/toml.ts';
import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

const isWorkspace = (folder: Folder): boolean => 'workspace' in parseToml(folder.read('Cargo.toml'));

const usesClippy = (folder: Folder): boolean =>
  ['clippy.toml', '.clippy.toml'].some(folder.has) ||
  ['Cargo.toml', 'rust-toolchain.toml'].some((name) => /lints\.clippy|"clippy"/.test(folder.read(name))) ||
  ['src/lib.rs', 'src/main.rs'].some((path) => /^#!\[(?:deny|forbid|warn)\([^)]*clippy::/m.test(folder.read(path)));

export const rust: Toolchain = {
  name: 'rust',
  manifest: /^Cargo\.toml$/,
  detect(folder) {
    if (!folder.has('Cargo.toml') || folder.above.some(isWorkspace)) return [];
    const scope = isWorkspace(folder) ? ['--workspace'] : [];
    const checks = (['build', 'test'] as const).map(
      (stage): CheckDraft => ({ stage, argv: ['cargo', stage, ...scope] }),
    );
    return usesClippy(folder) ? [...checks, { stage: 'lint', argv: ['cargo', 'clippy', ...scope] }] : checks;
  },
};
