import type { Permission, TaskKind } from '../config/task-options.ts';
import { kindsOf } from '../log/queries.ts';
import type { RunState } from '../log/state.ts';
import { anyOf } from '../text/patterns.ts';
import { ownNumber } from './box-line.ts';
import { ancestorsOf, type ChecklistItem } from './model.ts';

export interface Permissions {
  given: Permission[];
  /** From its kinds, or from its wording if it has none. */
  inferred: Permission[];
  kinds: TaskKind[];
}

export const allows = ({ given, inferred }: Permissions, permission: Permission): boolean =>
  given.includes(permission) || inferred.includes(permission);

/** `kinds` is null if nothing is to be inferred, and empty if only the wording is known. */
export function permissionsFor(
  task: ChecklistItem,
  forAll: readonly Permission[],
  kinds: TaskKind[] | null,
): Permissions {
  const given = [...new Set([...task.options.allow, ...forAll])];
  // What the format says is no inference.
  if (task.kinds.length > 0)
    return { given: [...given, ...grantedBy(task.kinds, [])], inferred: [], kinds: task.kinds };
  if (kinds === null) return { given, inferred: [], kinds: [] };
  const byWording = inferPermissions(task);
  const inferred = kinds.length > 0 ? grantedBy(kinds, byWording) : byWording;
  return { given, kinds, inferred: inferred.filter((each) => !given.includes(each)) };
}

function grantedBy(kinds: TaskKind[], byWording: Permission[]): Permission[] {
  const granted: Permission[] = [];
  if (kinds.includes('docs')) granted.push('docs');
  if (kinds.includes('check')) granted.push('no-change');
  // Without it, a task that says "write a failing test" could never pass.
  if (kinds.includes('tests-first') || byWording.includes('failing-tests')) granted.push('failing-tests');
  return granted;
}

/** Whether the tests that earlier tasks left red on purpose must pass for this task to be ticked. */
export const areExpectedFailuresDue = (permissions: Permissions, isLastTask: boolean): boolean =>
  isLastTask || (permissions.kinds.includes('check') && !allows(permissions, 'failing-tests'));

export const allowComment = (permission: Permission): string => `<!-- runner allow: ${permission} -->`;

/** The name of a kind of document. */
const DOCUMENT_NAME = anyOf(
  /\b(?:readme|changelog|documentation|docs|release notes|quick-?start|tutorial|runbook|roadmap|ADR|typos?)\b/i,
  /\b(?:doc[- ]?(?:strings?|comments?)|[jt]sdoc|javadoc|godoc|rustdoc)\b/,
  /\b(?:user|developer|migration|quick-?start|setup|contributing|contributor) guide\b/,
  /\b(?:code|inline|explanatory|header|xml) comments?\b/,
  /\.(?:md|mdx|markdown|rst|adoc)\b/,
);
/** An opening that asks for words rather than code. */
const DOCUMENTING_VERB = anyOf(
  /^(?:document|describe|explain|comment|annotate|proofread|reformat|research)\b/i,
  // "Add comments to the parser", but not "Add comments to blog posts".
  /^(?:add|write|update|improve|fix|remove|clarify)(?: \w+){0,2} comments? (?:to|in|on|for|above|explaining|that explain)\b(?! (?:the |a )?(?:posts?|articles?|issues?|tickets?|blog))/,
);
const DOCUMENTATION_HEADING = /^\W*(?:(?:phase )?[\d.:]+\s*)?(?:documentation|docs)\W*$/i;
/** A task that mentions a document, and is about code all the same. */
const CODE_FIRST = anyOf(
  /^(?:implement|refactor|build|parse|render|serve)\b/i,
  // "Add X and document it"
  /\b(?:and|then) (?:document|update|describe|mention|note)\b/,
  // "Add X according to docs/api.md"
  /\b(?:per|see|from|following|according to|described in|specified in|defined in) (?:the )?[`"']?\S*(?:docs|documentation|readme|\.md)\b/,
);
const CHECK_ONLY = /^(?:final )?(?:checkpoint|run|verify|confirm|commit)(?![\w-])/i;
/** Tests are to be written before the code that makes them pass. */
export const FAIL_FIRST = anyOf(
  // "Write a failing test"
  /\b(?:write|add|create)\b[^.\n]{0,40}\b(?:failing|red)\b[^.\n]{0,40}\b(?:tests?|specs?)\b/im,
  /\bfail (?:initially|before (?:the )?impl|until|at first|for now)/,
  // "They should fail.", but not "It should fail with a bad password".
  /(?:\b(?:it|they|these|tests?|which) |\()(?:must|should|will|(?:is |are )?expected to) fail\s*(?:[.,;:)*]|$)/,
  /\b(?:see|watch) (?:it|them) fail\b/,
  // "Confirm that the tests fail"
  /\b(?:verify|confirm|ensure|make sure|check)(?: that)? (?:it|they|the (?:new )?tests?|tests?|these tests) (?:fails?|(?:is|are) (?:failing|red))\b/,
  // The words of test-driven development.
  /\b(?:verify|confirm) red\b|\btests?[- ]first\b|\bfail first\b|\bexpected:\W*fail|\bred phase\b|[([]red[)\]]/,
);
const REPAIR = /^(?:fix|repair|implement|make|get)\b/i;

function inferPermissions(task: ChecklistItem): Permission[] {
  const text = bareText(task.text);
  const inferred: Permission[] = [];
  if (isAboutDocuments(text, task)) inferred.push('docs');
  if (CHECK_ONLY.test(text)) inferred.push('no-change');
  if (asksForFailingTests(text, task)) inferred.push('failing-tests');
  return inferred;
}

function isAboutDocuments(text: string, { section }: ChecklistItem): boolean {
  if (DOCUMENTING_VERB.test(text) || DOCUMENTATION_HEADING.test(section.headings.at(-1) ?? '')) return true;
  return DOCUMENT_NAME.test(text) && !CODE_FIRST.test(text);
}

function asksForFailingTests(text: string, task: ChecklistItem): boolean {
  if (REPAIR.test(text)) return false;
  if (FAIL_FIRST.test(text)) return true;
  const isAboutTests = /test|\bspecs?\b/i.test(text);
  const wantsThemGreen = /\b(?:pass|green)/i.test(text);
  // The steps of one task may write a failing test, but they also make it pass.
  if (!isAboutTests || wantsThemGreen || task.steps.length > 0) return false;
  const groups = ancestorsOf(task).map((group) => group.text);
  return FAIL_FIRST.test([task.details, task.section.headings.at(-1), task.section.prose, ...groups].join('\n'));
}

/** A permission that the task's wording hints at, but that only its author may give. */
export function likelyNeeds(task: ChecklistItem): Permission | null {
  const text = bareText(task.text);
  if (/^(?:remove|delete|drop|retire)\b/i.test(text)) return 'test-changes';
  if (/^(?:fix|repair)\b.*\b(?:build|compil)/i.test(text)) return 'broken-start';
  if (/\bgit (?:tag|push|merge|rebase|checkout)\b|^(?:push|tag|merge)\b|\bpull request\b/i.test(text)) return 'git';
  if (/^(?:validate|review|check|audit|ensure)\b/i.test(text)) return 'no-change';
  return null;
}

/** One thing that may stand before a task's first word. */
const LABEL = anyOf(
  // Punctuation, an emoji or a space
  /[^\p{L}\p{N}`[#]/u,
  // `[P]`, `[US1]` and `#backend`
  /\[[^\]]{1,20}\]|#[\w/-]+\s/,
  // `Step 2`, `Task:` and `Subtask 1.2:`
  /step \d[\d.]*|(?:sub-?)?task(?: [\d.]+)? ?:/,
  // The plan file that a line of a roadmap stands for
  /[\w.-]+\.md [—–]/,
  // `P5-01:` and `AC2:`
  /[a-z]{1,8}[-.]?\d[\w.-]* ?:/,
);
const LEADING_LABELS = new RegExp(`^(?:${LABEL.source})+`, 'iu');

/** The text after any id, tags and labels. */
function bareText(text: string): string {
  // Where a link leads says nothing about the kind of work.
  const plain = text
    .replace(/\*\*|__/g, '')
    .replace(/^\[([^\]]{1,300})\]\([^)\s]*\)/, '$1')
    .trim();
  const unnumbered = ownNumber(plain) ? plain.replace(/^(?:Task )?\S+\s*/, '') : plain;
  return unnumbered.replace(LEADING_LABELS, '');
}

/** Whoever gives a task one of these means it for an agent. */
const FOR_AN_AGENT: Permission[] = ['docs', 'no-change', 'failing-tests', 'test-changes', 'broken-start', 'git'];

/** When a person has to do this task: `now` halts the run at it, and `later` lets the run go on. Null for an agent's. */
export function whenManual({ options }: ChecklistItem, kinds: readonly TaskKind[]): 'now' | 'later' | null {
  if (options.manual === 'later') return 'later';
  if (options.manual !== undefined) return options.manual ? 'now' : null;
  if (options.allow.some((permission) => FOR_AN_AGENT.includes(permission))) return null;
  if (kinds.includes('person')) return 'now';
  return kinds.includes('sign-off') ? 'later' : null;
}

export const isSignOff = (state: RunState, task: ChecklistItem): boolean =>
  whenManual(task, kindsOf(state, task.key)) === 'later';
