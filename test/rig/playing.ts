import { linesOf } from './files.ts';
import { Project } from './project.ts';

// It goes by the task's id or else its role, and by how often that has come up, and starts far quicker than the simulator.
const AGENT = `#!/bin/sh
who=\${AGY_RUNNER_TASK:-$AGY_RUNNER_ROLE}
cat > "$HOME/prompt.of.$who"
echo "$who" >> "$HOME/sessions"
echo "$who $AGY_RUNNER_ROLE" >> "$HOME/roles"
turn=$who.$(grep -cx "$who" "$HOME/sessions")
cp "$HOME/prompt.of.$who" "$HOME/prompt.$turn"
wait_for_go() { touch "$HOME/working"; until test -f "$HOME/go"; do sleep 0.05; done; }
if test -f "$HOME/play.$turn"; then . "$HOME/play.$turn"
elif test -f "$HOME/play.$who"; then . "$HOME/play.$who"
else echo "n = '$turn'" > "part$who.lua"
fi
echo TASK_COMPLETED`;

/** A git repository for the built command. `plays` are shell commands by turn: `2.1` is the first session of task 2, and `gate` is every other session of that role. */
export function playing({
  plays = {},
  tasks = '- [ ] 1. Add one\n- [ ] 2. Add two\n',
  files,
  settings,
  ...contents
} = {}) {
  const scripts = Object.fromEntries(Object.entries(plays).map(([turn, play]) => [`../play.${turn}`, play]));
  const project = new Project({
    git: true,
    tasks,
    files: { '../bin/player': AGENT, ...scripts, ...files },
    settings: { ...settings, terminal: { agent: 'custom', agentCommand: 'player' } },
    ...contents,
  });
  return Object.assign(project, {
    prompt: (turn) => project.read(`../prompt.${turn}`),
    turns: () => linesOf(project.path('../sessions')).join(' '),
  });
}

export const ASKS = 'echo "n = 0" > draft.lua; echo "TASK_QUESTION: Tabs or spaces?"; echo "I would take tabs."; exit';
export const WAITS = 'echo "n = 1" > slow.lua; wait_for_go';
