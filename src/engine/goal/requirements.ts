import { ancestorsOf, type ChecklistItem } from '../checklist/model.ts';
import { readBlocks } from '../checklist/outline.ts';
import type { Requirement } from '../log/events.ts';
import { oneLine } from '../text/clean.ts';

/** A list item or a heading that starts with an id. `R1.2` is a criterion of `R1`, and no requirement. */
const REQUIREMENT = /^[\s>]*(?:#{1,6}|[-*+]|\d{1,9}[.)])\s+(?:\[[ xX]\]\s+)?[*_`[]{0,4}(R\d{1,6})(?![^\W_]|\.\d)(.*)/;
const UNDERLINED_REQUIREMENT = /^[*_`[]{0,4}(R\d{1,6})(?![^\W_]|\.\d)(.*)/;
const ID_OR_RANGE = /(?<![^\W_])R(\d{1,6})(?![^\W_])(?:\s?(?:[-–]|\.\.|to|through)\s?R(\d{1,6})(?![^\W_]))?/g;

/** The requirements in a document, each with the tasks that name it. */
export function readRequirements(document: string, tasks: ChecklistItem[]): Requirement[] {
  const lines = document.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  const { hidden, headings } = readBlocks(lines);
  const rangesByTask = tasks.map((task) => ({ key: task.key, ranges: rangesNamedBy(task) }));
  const byNumber = new Map<number, Requirement>();
  for (const [index, line] of lines.entries()) {
    const found = REQUIREMENT.exec(line) ?? (headings.has(index) ? UNDERLINED_REQUIREMENT.exec(line) : null);
    const [, id, rest = ''] = found ?? [];
    const number = Number(id?.slice('R'.length));
    if (id === undefined || hidden[index] || byNumber.has(number)) continue;
    const naming = rangesByTask.filter(({ ranges }) =>
      ranges.some(([first, last]) => first <= number && number <= last),
    );
    const text = oneLine(rest.replaceAll('**', '').replace(/^[_`\].:)]*[\s.:)—–-]*/, ''), 200);
    byNumber.set(number, { id, text, tasks: naming.map(({ key }) => key) });
  }
  return [...byNumber.values()];
}

function rangesNamedBy(task: ChecklistItem): [first: number, last: number][] {
  const words = [...ancestorsOf(task), task].map(({ text, details }) => `${text}\n${details}`).join('\n');
  return [...words.matchAll(ID_OR_RANGE)].map(([, first, last = first]) => [Number(first), Number(last)]);
}

/** What an audit says of each requirement, on a line or in a table's row that starts with its id. */
export function readFindings(reply: string): { id: string; finding: string }[] {
  const rows = reply.matchAll(/^[ \t>|#*_`•+-]*(R\d{1,6})(?![^\W_]|\.\d)[*_`:.)]*[ \t*_:|.)—–-]*(.+)/gm);
  const byId = new Map<string, string>();
  for (const [, id = '', words = ''] of rows) {
    const finding = oneLine(
      words
        .replaceAll('**', '')
        .replace(/\|\s*$/, '')
        .replaceAll(' | ', ': '),
      400,
    );
    if (!byId.has(id)) byId.set(id, finding);
  }
  return [...byId].map(([id, finding]) => ({ id, finding }));
}
