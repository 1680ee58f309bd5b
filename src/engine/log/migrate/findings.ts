// Up to format 2, a finding had only its name, its result and its detail.

const STAGE_BY_NAME = new Map([
  ['Session', 'session'],
  ['Marker', 'marker'],
  ['Changes', 'changes'],
  ['Gates', 'gates'],
  ['Paths', 'paths'],
  ['Old tests', 'oldTests'],
  ['verify', 'verify'],
  ['Checks', 'unchecked'],
  ['Plan', 'plan'],
  ['Review', 'review'],
  ['Merge', 'merge'],
  ['Commit', 'commit'],
  ['Operator', 'operator'],
]);

/** The evidence of an event of format 2, if it has any, with a stage for each finding. Their data was never stored. */
export function upgradeFindings(old: { type: string; evidence?: { findings: { name: string }[] } }): object {
  if (!old.evidence) return {};
  const oldTestsAt = old.evidence.findings.findIndex(({ name }) => name === 'Old tests');
  const findings = old.evidence.findings.map((finding, index) => {
    // Any other name is a check's, which the user may have chosen. Linters ran after the old tests, if there were any.
    const isLinter = oldTestsAt === -1 ? /^(lint|typecheck)\b/.test(finding.name) : index > oldTestsAt;
    return { stage: STAGE_BY_NAME.get(finding.name) ?? (isLinter ? 'lint' : 'tests'), ...finding, data: {} };
  });
  return { evidence: { ...old.evidence, findings } };
}
