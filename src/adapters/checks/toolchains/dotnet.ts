import type { CheckDraft, Folder, Toolchain } from '../toolchain.ts';

const TEST_PROJECT = /Test\.Sdk|IsTestProject|MSTest|xunit|NUnit|TUnit|Testing\.Platform/i;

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
    if (mayHaveTests) checks.push({ stage: 'test', argv: testCommand(folder, file) });
    return checks;
  },
};

function testCommand(folder: Folder, file: string): string[] {
  const usual = ['dotnet', 'test', file, '--no-build'];
  const namingEachTest = ['--output', 'Detailed', '--no-ansi', '--no-progress'];
  const globalJson = [folder, ...folder.above].find((each) => each.has('global.json'))?.read('global.json') ?? '';
  if (globalJson.includes('"Microsoft.Testing.Platform"')) {
    return [
      'dotnet',
      'test',
      /\.slnx?$/.test(file) ? '--solution' : '--project',
      file,
      '--no-build',
      ...namingEachTest,
    ];
  }
  // Before .NET 10, the platform is run through MSBuild, which hides its output unless it is told not to.
  const isRunByMsBuild = [file, 'Directory.Build.props'].some((name) =>
    /<TestingPlatformDotnetTestSupport>\s*true/i.test(folder.read(name)),
  );
  return isRunByMsBuild ? [...usual, '-p:TestingPlatformCaptureOutput=false', '--', ...namingEachTest] : usual;
}
