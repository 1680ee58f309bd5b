import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { isWindows } from '../../src/adapters/process/platform.ts';
import { CLI, Project } from '../rig/project.ts';

/** Does what bash does on Tab. The first function stands in for the one of the package bash-completion. */
const PRESS_TAB = `
_get_comp_words_by_ref() { words=("\${typed[@]}"); cur=\${typed[\${#typed[@]}-1]}; }
eval "$(agy-runner completion bash)"
typed=(agy-runner "$@")
[[ $(complete -p agy-runner) =~ -F\\ ([^ ]+) ]] && completer=\${BASH_REMATCH[1]}
[[ $(complete -p agy-runner) == *'-o default'* ]] && files=FILES
compopt() { [[ $* == '+o default' ]] && files=; }
$completer
echo "\${COMPREPLY[@]}" $files
`;

describe.skipIf(isWindows)('in bash', () => {
  test.each([
    ['sta', 'status'],
    ['comp', 'completion'],
    ['--wor', '--workspace --worktree'],
    ['--commit --retry', '--retry-failed'],
    ['--no-b', '--no-build-validation'],
    ['--no-r', '--no-review'],
    ['status --a', '--all'],
    ['doctor --agent c', 'codex claude custom'],
    ['--allow test', 'test-changes'],
    ['completion ', 'bash zsh fish powershell'],
    ['--model ', ''],
    ['-t ', 'FILES'],
    ['plan --from do', 'FILES'],
  ])('Tab after "%s" offers "%s"', (line, offered) => {
    const project = new Project({});
    project.install('agy-runner', [process.execPath, CLI]);
    const options = { cwd: project.root, env: project.env, encoding: 'utf8' };
    expect(execFileSync('bash', ['-c', PRESS_TAB, 'bash', ...line.split(' ')], options).trim()).toBe(offered);
  });
});

test.each(['zsh', 'fish', 'powershell'])('the script for %s asks the runner what fits', async (shell) => {
  const { stdout } = await new Project({}).exits(0, 'completion', shell);
  expect(stdout).toContain('agy-runner complete ');
});

test('an unknown shell is refused with the names of those that are known', async () => {
  const { stderr } = await new Project({}).exits(1, 'completion', 'csh');
  expect(stderr).toContain('bash, zsh, fish, powershell');
});
