import { type CheckDraft, type Folder, filesIn, type Toolchain } from '../toolchain.ts';

const LOAD_ALL_TESTS = 'Dir["test/**/{test_*,*_test}.rb"].sort.each { |file| require File.expand_path(file) }';

export const ruby: Toolchain = {
  name: 'ruby',
  manifest: /^Gemfile$|\.gemspec$/,
  yieldsTo: ['make'],
  detect(folder) {
    const commands: string[][] = [];
    const hasSpecs =
      folder.has('.rspec') || filesIn(folder, ['spec'], /_spec\.rb$|^(spec|rails)_helper\.rb$/).length > 0;
    if (hasSpecs) commands.push(['rspec']);
    if (filesIn(folder, ['test'], /^test_.*\.rb$|_test\.rb$/).length > 0) commands.push(minitestCommand(folder));
    const prefix = folder.has('Gemfile') ? ['bundle', 'exec'] : [];
    return commands.map((command): CheckDraft => ({ stage: 'test', argv: [...prefix, ...command] }));
  },
};

function minitestCommand(folder: Folder): string[] {
  if (folder.read('bin/rails') !== '') return ['ruby', 'bin/rails', 'test'];
  if (/TestTask|task\W+test\b/.test(folder.read('Rakefile'))) return ['rake', 'test'];
  return ['ruby', '-Ilib', '-Itest', '-e', LOAD_ALL_TESTS];
}
