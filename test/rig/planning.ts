import { playing } from './playing.ts';

export const GOAL = 'Greet people in two languages';
export const FOLDER = 'specs/001-greet-people-two-languages';
export const PLAN = `${FOLDER}/tasks.md`;
export const REQUIREMENTS = '# Greetings\n\n### R1: Greet in English\n\n- It says hello.\n\n### R2: Greet in French\n';
export const TASKS = '# Greetings\n\n- [ ] 1. Add English (R1)\n- [ ] 2. Add French\n  It meets R2.\n';

export const writes = (text) => `cat > "$AGY_RUNNER_OUTPUT" <<'END'\n${text}END`;
export const rejects = (findings) => `echo 'REVIEW_REJECTED: ${findings}'; exit`;
export const APPROVES = 'echo REVIEW_APPROVED; exit';

export const USUAL_PLAYS = {
  requirements: writes(REQUIREMENTS),
  research: writes('# Research\n\nUse Lua.\n'),
  checklist: writes(TASKS),
  gate: APPROVES,
  audit: `echo 'R1: met, by part1.lua'; ${APPROVES}`,
};

/** A project with no checklist, whose agent plans well unless `plays` say otherwise. */
export const planning = ({ plays, ...contents } = {}) =>
  playing({ tasks: null, plays: { ...USUAL_PLAYS, ...plays }, ...contents });
