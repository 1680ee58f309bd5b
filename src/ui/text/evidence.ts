import { describeBeforeAndAfter, describeFiles, type Evidence } from '../../engine/log/evidence.ts';
import { oneLine } from '../../engine/text/clean.ts';
import { bold, dim, green, red, yellow } from './style.ts';

const RESULT_MARKS = { passed: green('✓'), failed: red('✗'), skipped: dim('–') };
const MAX_FILES_NAMED = 12;

/** Each check with its result, then the flags, the files and the test counts. */
export function evidenceLines(evidence: Evidence): string[] {
  const { findings, tests, flags } = evidence;
  const labelWidth = Math.max('Files'.length, ...findings.map(({ name }) => name.length));
  const lines = findings.map(
    ({ name, result, detail }) =>
      `${RESULT_MARKS[result]} ${bold(oneLine(name).padEnd(labelWidth))}  ${oneLine(detail, 1000)}`,
  );
  for (const { kind, message } of flags) lines.push(`${yellow(`⚑ ${kind}`)}  ${oneLine(message, 1000)}`);
  if (evidence.fileCount > 0) {
    lines.push(`  ${dim('Files'.padEnd(labelWidth))}  ${oneLine(describeFiles(evidence, MAX_FILES_NAMED), 1000)}`);
  }
  if (tests) lines.push(`  ${dim('Tests'.padEnd(labelWidth))}  ${describeBeforeAndAfter(tests)}`);
  return lines;
}
