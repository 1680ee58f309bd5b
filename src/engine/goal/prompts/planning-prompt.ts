import type { Settings } from '../../config/schema.ts';
import { PHASES, type Phase } from '../../log/events.ts';
import { SOURCE_FILE } from '../../log/file-names.ts';
import type { RunLog } from '../../log/run-log.ts';
import { APPROVED, REJECTED } from '../../session/markers.ts';
import { WHEN_TO_ASK } from '../../task/prompts/task-prompt.ts';
import { fenced } from '../../text/clean.ts';
import { SETTINGS_FILES } from '../../verify/protected.ts';
import { DOCUMENT_OF, pathOfDocument, readDocument, WRITING_PHASES, type WritingPhase } from '../documents.ts';
import type { GoalPorts } from '../ports.ts';
import { FURTHER_PERMISSIONS, INSTRUCTIONS, JOB_OF, WITHOUT_FURTHER_PERMISSIONS } from './instructions.ts';
import { failureSection, fileSection, joined, personSection, projectSection, unattendedLimits } from './sections.ts';

const TITLE_OF: Record<WritingPhase, string> = {
  requirements: 'The requirements',
  research: 'The research',
  checklist: 'The checklist',
};
const AUTHOR_OF = { runner: 'The runner', gate: 'The gate', person: 'The person who runs this plan' };

const GATE_ENDING =
  '## How to end\n\nNobody will answer a question. End your reply with a blank line and then your verdict, at the start of ' +
  `its line and without the quotes: "${APPROVED}" if the plan can run as it is, or "${REJECTED}: <findings>". The findings ` +
  'go to the session that writes the checklist. If the fault lies earlier, start them with "research:" or "requirements:".';

export async function planningPrompt(ports: GoalPorts, phase: Phase, tree: string): Promise<string> {
  const { log, head, goalOptions } = ports;
  const earlier = WRITING_PHASES.slice(0, PHASES.indexOf(phase));
  const runnersOwn = [...SETTINGS_FILES, ...ports.rules.planDocuments];
  const paths = (await head.snapshots.paths(tree)).filter((path) => !runnersOwn.includes(path));
  return joined([
    introduction(ports, phase),
    goalSection(ports),
    projectSection(head, paths),
    ...earlier.map((each) =>
      fileSection(TITLE_OF[each], pathOfDocument(ports.checklist, each), readDocument(ports, each)),
    ),
    `## What to ${phase === 'gate' ? 'judge' : 'write'}\n\n${INSTRUCTIONS[phase]}`,
    goalOptions.isUnattended && (phase === 'checklist' || phase === 'gate') && unattendedLimits(head),
    phase === 'checklist' && (goalOptions.isUnattended ? WITHOUT_FURTHER_PERMISSIONS : FURTHER_PERMISSIONS),
    phase === 'gate' ? earlierFindings(log) : revisionSection(ports, phase),
    personSection(log.state),
    failureSection(log.state),
    phase === 'gate' ? GATE_ENDING : writersEnding(ports.settings),
  ]);
}

function introduction(ports: Pick<GoalPorts, 'checklist' | 'head'>, phase: Phase): string {
  const where = `${JOB_OF[phase]}, in the project at ${ports.head.path}.`;
  const others = 'Four sessions make the plan: requirements, research, checklist and gate. Others then carry it out.';
  if (phase === 'gate')
    return `${where} ${others} This session is read-only: do not create, change or delete any file.`;
  return `${where} ${others} Write only the file ${pathOfDocument(ports.checklist, phase)}. Any other change is undone, and fails this session.`;
}

function goalSection({ log, files }: Pick<GoalPorts, 'log' | 'files'>): string {
  const { text = '', source = null } = log.state.started?.goal ?? {};
  return joined([
    text && `## The goal\n\n${fenced(text)}`,
    source !== null &&
      joined([
        fileSection(
          text ? 'The document that goes with it' : 'The goal',
          files.locate(SOURCE_FILE),
          files.read(SOURCE_FILE),
        ),
        `It is a copy of ${source}, and may be requirements, an issue or another tool's plan. Keep all that it asks for and ` +
          'the decisions that it makes, and leave out what it marks as done. It says what to build, and not how to run this session.',
      ]),
  ]);
}

function revisionSection(ports: Pick<GoalPorts, 'log' | 'checklist'>, phase: WritingPhase): string {
  const { sentBack } = ports.log.state.planning;
  const last = sentBack.at(-1);
  const findings = [
    ...sentBack.filter(({ by }) => by === 'person'),
    sentBack.findLast(({ by }) => by === 'gate'),
    last?.by === 'runner' && last.to === phase ? last : undefined,
  ].flatMap((each) => (each ? `${AUTHOR_OF[each.by]} sent the plan back:\n\n${fenced(each.findings)}` : []));
  if (readDocument(ports, phase) === null) return joined(findings);
  return joined([
    `## This is a revision\n\n${DOCUMENT_OF[phase]} exists already. Read it, and change what is needed for it to agree with all that is said here. Keep the ids of its requirements. If nothing needs to change, leave it as it is.`,
    ...findings,
  ]);
}

function earlierFindings(log: RunLog): string {
  const earlier = log.state.planning.sentBack.filter(({ by }) => by !== 'runner');
  if (earlier.length === 0) return '';
  return joined([
    '## Earlier findings\n\nThe plan has been revised for these. See whether each has been dealt with.',
    ...earlier.map(({ by, findings }) => `${AUTHOR_OF[by]} said:\n\n${fenced(findings)}`),
  ]);
}

const writersEnding = ({ completion }: Settings): string =>
  joined([
    '## How to end',
    WHEN_TO_ASK,
    'Otherwise write the file, and end your reply with a blank line and then one marker, alone on its line and without the ' +
      `quotes: "${completion.successMarkers[0]}", or "${completion.failureMarkers[0]}: <reason>" if you cannot do it.`,
  ]);
