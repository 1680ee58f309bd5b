import { CALC, CALCULATOR, DIRECT, header, SUB, SUBTRACTS } from './calculator.ts';
import { InProcessProject } from './in-process.ts';

export const APPROVES = { role: 'review', reply: 'REVIEW_APPROVED' };
export const ADDS_SUB = { 'src/calc.js': CALC + SUB, 'test/sub.test.js': header('sub') + SUBTRACTS };

/** A rule for one implementing session. */
export const writes = (write, reply) => ({ role: 'implement', times: 1, steps: [{ write }], reply });

/** The calculator with the proof on, and with the review too if a rule answers it. */
export function proving(rules, { files, settings, Rig = InProcessProject, ...contents } = {}) {
  const phases = { review: rules.some(({ role }) => role === 'review') };
  const project = new Rig({
    tasks: '- [ ] 1. Add subtraction\n',
    files: { ...CALCULATOR, ...files },
    settings: { ...DIRECT, verification: { proof: true }, phases, ...settings },
    rules: [...rules, { role: 'implement' }],
    ...contents,
  });
  return Object.assign(project, {
    roles: () => project.sessions().map(({ role }) => role),
    proofRuns: () => project.events('trial.started').filter(({ purpose }) => purpose === 'proof').length,
  });
}
