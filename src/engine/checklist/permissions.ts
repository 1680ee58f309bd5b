import type { Permission } from '../config/task-options.ts';
import { ownNumber } from './box-line.ts';
import { ancestorsOf, type ChecklistItem } from './model.ts';

export interface Permissions {
  given: Permission[];
  inferred: Permission[];
}

export const allows = ({ given, inferred }: Permissions, permission: Permission): boolean =>
  given.includes(permission) || inferred.includes(permission);

export function permissionsFor(task: ChecklistItem, forAll: readonly Permission[], infer: boolean): Permissions {
  const given = [...new Set([...task.options.allow, ...forAll])];
  return { given, inferred: infer ? inferPermissions(task).filter((each) => !given.includes(each)) : [] };
}

export const allowComment = (permission: Permission): string => `<!-- runner allow: ${permission} -->`;

const DOCUMENTS =
  /\b(?:readme|changelog|documentation|docs|doc[- ]?(?:strings?|comments?)|[jt]sdoc|javadoc|godoc|rustdoc|release notes|(?:user|developer|migration|quick-?start|setup|contributing|contributor) guide|quick-?start|tutorial|runbook|roadmap|ADR|typos?|(?:code|inline|explanatory|header|xml) comments?)\b/i;
const DOCUMENTING =
  /^(?:document|describe|explain|comment|annotate|proofread|reformat|research)\b|^(?:add|write|update|improve|fix|remove|clarify)(?: \w+){0,2} comments? (?:to|in|on|for|above|explaining|that explain)\b(?! (?:the |a )?(?:posts?|articles?|issues?|tickets?|blog))/i;
const DOCUMENT_FILE = /\.(?:md|mdx|markdown|rst|adoc)\b/i;
/** "Implement X as docs/api.md describes" and "Add X and document it" are about code. */
const CODE_FIRST =
  /^(?:implement|refactor|build|parse|render|serve)\b|\b(?:and|then) (?:document|update|describe|mention|note)\b|\b(?:per|see|from|following|according to|described in|specified in|defined in) (?:the )?[`"']?\S*(?:docs|documentation|readme|\.md)\b/i;
const CHECK_ONLY = /^(?:final )?(?:checkpoint|run|verify|confirm|commit)(?![\w-])/i;
const FAIL_FIRST =
  /\b(?:write|add|create)\b[^.\n]{0,40}\b(?:failing|red)\b[^.\n]{0,40}\b(?:tests?|specs?)\b|\bfail (?:initially|before (?:the )?impl|until|at first|for now)|(?:\b(?:it|they|these|tests?|which) |\()(?:must|should|will|(?:is |are )?expected to) fail\s*(?:[.,;:)*]|$)|\b(?:see|watch) (?:it|them) fail\b|\b(?:verify|confirm|ensure|make sure|check)(?: that)? (?:it|they|the (?:new )?tests?|tests?|these tests) (?:fails?|(?:is|are) (?:failing|red))\b|\b(?:verify|confirm) red\b|\btests?[- ]first\b|\bfail first\b|\bexpected:\W*fail|\bred phase\b|[([]red[)\]]/im;
const REPAIR = /^(?:fix|repair|implement|make|get)\b/i;

function inferPermissions(task: ChecklistItem): Permission[] {
  const text = bareText(task.text);
  const inferred: Permission[] = [];
  const aboutDocuments =
    DOCUMENTING.test(text) ||
    ((DOCUMENTS.test(text) || DOCUMENT_FILE.test(text)) && !CODE_FIRST.test(text)) ||
    /^\W*(?:(?:phase )?[\d.:]+\s*)?(?:documentation|docs)\W*$/i.test(task.section.headings.at(-1) ?? '');
  if (aboutDocuments) inferred.push('docs');
  if (CHECK_ONLY.test(text)) inferred.push('no-change');
  const context = [task.details, task.section.headings.at(-1), task.section.prose];
  const around = [...context, ...ancestorsOf(task).map((group) => group.text)].join('\n');
  const aboutTests = /test|\bspecs?\b/i.test(text);
  if (
    !REPAIR.test(text) &&
    (FAIL_FIRST.test(text) || (aboutTests && !/\b(?:pass|green)/i.test(text) && FAIL_FIRST.test(around)))
  ) {
    inferred.push('failing-tests');
  }
  return inferred;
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

/** The text after any id, tags and "Step N:". */
function bareText(text: string): string {
  const plain = text.replace(/\*\*|__/g, '').trim();
  const unnumbered = ownNumber(plain) ? plain.replace(/^(?:Task )?\S+\s*/, '') : plain;
  return unnumbered.replace(/^(?:\[[^\]]{1,20}\]\s*|#[\w/-]+\s+|step [\d.]+\s*[:.–—-]?\s*|[^\p{L}\p{N}`[#]+)+/iu, '');
}
