// The runner's own check of what a session has written. Each problem is a sentence for that session.

import { join } from 'node:path';
import type { Checklist, ChecklistItem } from '../checklist/model.ts';
import { needsOf } from '../checklist/needs.ts';
import { parseChecklist } from '../checklist/parse.ts';
import { UserError } from '../errors.ts';
import { listSome } from '../text/format.ts';
import type { Secrets } from '../verify/ports.ts';
import { DOCUMENT_OF, MAX_DOCUMENT_BYTES, readDocument, type WritingPhase } from './documents.ts';
import type { GoalPorts } from './ports.ts';
import { readRequirements } from './requirements.ts';
import { beyondLimits, type OwnScripts, ownScripts } from './unattended.ts';

export async function problemsOf(
  ports: Pick<GoalPorts, 'settings' | 'checklist' | 'secrets' | 'head' | 'goalOptions'>,
  phase: WritingPhase,
  text: string,
): Promise<string[]> {
  const problems = await secretsIn(ports.secrets, DOCUMENT_OF[phase], text);
  if (phase === 'checklist') return [...problems, ...asProblems(() => problemsOfChecklist(ports, text))];
  if (phase === 'requirements' && readRequirements(text, []).length === 0)
    problems.push(
      'It has no requirement. Each is a heading or a list item that starts with its id, as in "### R1: Sign in".',
    );
  return problems;
}

/** The plan is committed with its first task, and no gate sees it then. */
export async function secretsIn(secrets: Secrets, name: string, text: string): Promise<string[]> {
  const found = (await secrets.scan(name, text)).filter(({ isDoubtful }) => !isDoubtful);
  return found.map(({ line, what }) => `Line ${line} holds a secret (${what}). Name its variable instead.`);
}

/** What the runner would refuse a user's checklist for is a problem too. */
export function asProblems(find: () => string[]): string[] {
  try {
    return find();
  } catch (error) {
    if (error instanceof UserError) return [error.message];
    throw error;
  }
}

/** Without the user's rules, so that only what the session wrote is judged. */
export const parseAsWritten = (
  { checklist, settings }: Pick<GoalPorts, 'settings' | 'checklist'>,
  text: string,
): Checklist => parseChecklist(text, checklist.file.path, { ...settings.checklist, rules: [] });

export const ownScriptsOf = ({ head, checklist }: Pick<GoalPorts, 'checklist' | 'head'>): OwnScripts =>
  ownScripts(head.checks.detect(), (path) => checklist.file.readDocument(join(head.path, path), MAX_DOCUMENT_BYTES));

/** A box that is closed from the start would pass for work that is done. */
export function closedBoxes(items: ChecklistItem[]): string[] {
  const closed = items
    .flatMap((item) => [item, ...item.steps])
    .filter(({ mark, status }) => mark !== ' ' || status !== 'open');
  if (closed.length === 0) return [];
  return [
    `Every box must be an open "[ ]" with no "skip", and these are not: line ${listSome(closed.map(({ line }) => line))}.`,
  ];
}

/** Throws on a cycle or an unknown id. */
export function assertOrderIsPossible(checklist: Checklist): [] {
  needsOf(checklist);
  return [];
}

function problemsOfChecklist(
  ports: Pick<GoalPorts, 'settings' | 'checklist' | 'head' | 'goalOptions'>,
  text: string,
): string[] {
  const checklist = parseAsWritten(ports, text);
  const required = checklist.tasks.filter(({ optional }) => !optional);
  const requirements = readRequirements(readDocument(ports, 'requirements') ?? '', required);
  const uncovered = requirements.filter(({ tasks }) => tasks.length === 0);
  return [
    ...asProblems(() => assertOrderIsPossible(checklist)),
    ...closedBoxes(checklist.items),
    ...uncovered.map(({ id, text: what }) => `No task names the requirement ${id} (${what}).`),
    ...(ports.goalOptions.isUnattended ? beyondLimits(checklist.tasks, ownScriptsOf(ports)) : []),
  ];
}
