import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

const TEST_PROJECT = /Test\.Sdk|IsTestProject|MSTest|xunit|NUnit/i;

const solutionIn = (folder: Folder): string | undefined => folder.names.find((name) => /\.slnx?$/.test(name));

export const dotnet: Toolchain = {
  name: 'dotnet',
  manifest: /\.(slnx?|\w\wproj)$/,
  detect(folder, { workspace: { solutionFile } }) {
    const isCoveredFromAbove = solutionFile === null ? folder.above.some(solutionIn) : folder.path !== '';
    if (isCoveredFromAbove) return [];
    const project = folder.names.find((name) => /\.(cs|fs|vb)proj$/.test(name));
    const file = solutionFile ?? solutionIn(folder) ?? project;
    if (file === undefined) return [];
    const checks: CheckDraft[] = [{ stage: 'build', argv: ['dotnet', 'build', file] }];
    const mayHaveTests = file !== project || TEST_PROJECT.test(folder.read(file));
    if (mayHaveTests) checks.push({ stage: 'test', argv: ['dotnet', 'test', file, '--no-build'] });
    return checks;
  },
};
