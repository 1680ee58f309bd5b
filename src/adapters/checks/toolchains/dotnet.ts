import type { Folder, Toolchain } from '../toolchain.ts';

const solutionIn = (folder: Folder): string | undefined => folder.names.find((name) => /\.slnx?$/.test(name));

export const dotnet: Toolchain = {
  name: 'dotnet',
  manifest: /\.(slnx?|\w\wproj)$/,
  detect(folder, { workspace: { solutionFile } }) {
    if (solutionFile === null ? folder.above.some(solutionIn) : folder.path !== '') return [];
    const project = folder.names.find((name) => /\.(cs|fs|vb)proj$/.test(name));
    const file = solutionFile ?? solutionIn(folder) ?? project;
    if (file === undefined) return [];
    const hasTests = file !== project || /Test\.Sdk|IsTestProject|MSTest|xunit|NUnit/i.test(folder.read(file));
    return [
      { stage: 'build', argv: ['dotnet', 'build', file] },
      ...(hasTests ? [{ stage: 'test' as const, argv: ['dotnet', 'test', file, '--no-build'] }] : []),
    ];
  },
};
