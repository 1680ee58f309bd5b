import type { Settings } from '../../config/schema.ts';
import { PHASES, type Phase } from '../../log/events.ts';
import { SOURCE_FILE } from '../../log/file-names.ts';
import type { RunLog } from '../../log/run-log.ts';
import { APPROVED, REJECTED } from '../../session/markers.ts';
import { WHEN_TO_ASK } from '../../task/prompts/task-prompt.ts';
import { fenced, joined } from '../../text/clean.ts';
import { SETTINGS_FILES } from '../../verify/protected.ts';
import { DOCUMENT_OF, pathOfDocument, readDocument, WRITING_PHASES, type WritingPhase } from '../documents.ts';
import type { GoalPorts } from '../ports.ts';
import { failureSection, fileSection, personSection, projectSection, unattendedLimits } from './sections.ts';

// What each planning session is asked to do.

const JOB_OF: Record<Phase, string> = {
  requirements: 'Write the requirements for a goal',
  research: 'Write the research for a plan',
  checklist: 'Write the checklist of a plan',
  gate: 'Judge a plan before any work begins',
};

const REQUIREMENTS = `Say what must be true when the goal is reached, and leave the how to later sessions. Look at the project first, so that you ask for nothing that it already has or that goes against it. Use this form:

# <a title of a few words>

One or two sentences on who this is for and why.

## Requirements

### R1: <one thing that the result does, in a line>

- <a criterion: for this input or action, exactly this can be observed>

## Assumptions

## Out of scope

- Number the requirements R1, R2 and so on. Start no other heading or list item with such an id.
- Each criterion must be something that a test, or a reader of the code, can answer with yes or no. Give real values and messages, and cover bad input and the edges. Avoid words such as "fast", "robust" or "properly".
- Keep to the goal. Every requirement costs sessions, so a small goal has two to five, and nothing that nobody asked for.
- Where the goal is silent, choose what its author would expect, and list that under Assumptions. Put the person's answers there too, because the sessions that do the work see only these documents.
- Keep the file under 4 kB if the goal allows, because then each task's prompt holds all of it.`;

const RESEARCH = `Find out what the sessions that write and do the tasks would otherwise each have to find out again. Read the code, and run the project's checks if that changes no file. In a large project, search for what the requirements touch and leave the rest. Write:

- Where: for each requirement, the files and functions to change or add, with their exact paths, and existing code to reuse or to follow.
- Conventions: the language and its version, the layout, naming, error handling, and how and where tests are written. Read AGENTS.md and CONTRIBUTING.md if they exist.
- Checks: the exact commands that build, test and lint, whether they pass now, and how to run one test file.
- Risks: existing tests or callers that the work must change or could break, generated files, and anything that only a person can provide, such as an account or a key.

State only what you have seen, and say so where you are guessing. If the project is empty, choose the simplest language and test runner that fit the requirements and that are installed on this machine, with as few dependencies as you can, and lay out its files and the interfaces between them. Keep the file under 4 kB if you can, because then each task's prompt holds all of it.`;

const CHECKLIST = `A runner gives each task, unattended, to a fresh session that sees that task, the two documents and short notes from earlier tasks. It ticks the task only if code has changed, the checks pass, and no existing test was weakened. A task that cannot pass stops the whole run. Use this form:

# <the plan's title>

- [ ] 1. Add the price formatter (R1) <!-- runner after: [] -->
  Create src/price.js with formatPrice(cents), and test/price.test.js with the criteria of R1.
- [ ] 2. Show prices in the cart (R2, R3) <!-- runner after: [1], verify: "npm test -- test/cart.test.js" -->
  Change renderCart in src/cart.js. It must …

- A task is one behaviour with its tests: a few files, and well under half an hour. Do not split the tests from the code, and write no task that only reads, runs the checks or commits. Use as few tasks as that allows.
- Each task must leave the checks passing. If there are none yet, the first task sets the project up with a test command and one real test.
- Name the requirements of each task. Every requirement needs a task. In the indented lines under a task, give its paths, the names that other tasks rely on, and what its tests must show. Put no boxes there.
- Number the tasks 1, 2, 3, and leave every box open. Give each an \`after\` with the ids of all the tasks that it needs, or [] for none. Tasks that change the same file need each other.
- Give a task \`verify\` where a command shows that it is done and the checks alone would not, such as the one that runs its new test file. The command must end by itself.
- Give a task that changes only documents \`allow: docs\`.
- A step that only a person can do gets \`manual: true\` if later tasks need it, and \`manual: later\` if it is a sign-off. All options go in the task's one runner comment.`;

const GATE = `Each task will go, unattended, to a fresh session, and is ticked only if the project's checks pass. A task that cannot pass stops the run. The runner has checked that the checklist parses, has no cycle, and names every requirement. Check the rest against the project itself:

- Do the requirements say what the goal asks, no less and no more, and can each criterion be checked?
- Are the paths, commands and claims of the research true?
- Would the tasks meet every criterion, and not merely name its requirement?
- Does each task fit one session, leave the checks passing, and come after all that it needs?
- Is each verify command harmless and able to pass, and each permission needed? Is a step for a person marked as manual?

Reject only for what would make the run fail or miss the goal, and not for wording or taste. Give all such findings at once, each with what to change.`;

/** What a person who reads the plan may agree to. */
const FURTHER_PERMISSIONS =
  'Where it is needed, and only there, give `allow: test-changes` to a task that has to delete or rewrite existing tests, ' +
  'and `allow: broken-start` to one that mends a build which fails now.';

const WITHOUT_FURTHER_PERMISSIONS =
  'A task that has to change or remove existing tests says so in its text, and needs no permission. If the build ' +
  'is broken now, no task could start: fail this session, and say that the plan has to be made without --yes.';

const INSTRUCTIONS: Record<Phase, string> = {
  requirements: REQUIREMENTS,
  research: RESEARCH,
  checklist: CHECKLIST,
  gate: GATE,
};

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
      fileSection(
        TITLE_OF[each],
        head.readingCopy.pathOf(pathOfDocument(ports.checklist, each)),
        readDocument(ports, each),
      ),
    ),
    `## What to ${phase === 'gate' ? 'judge' : 'write'}\n\n${INSTRUCTIONS[phase]}`,
    phase === 'checklist' &&
      goalOptions.jobs > 1 &&
      `Up to ${goalOptions.jobs} tasks will run at once. So let as many as you can need no other, as by giving them separate files, and keep chains short.`,
    goalOptions.isUnattended && (phase === 'checklist' || phase === 'gate') && unattendedLimits(head),
    phase === 'checklist' && (goalOptions.isUnattended ? WITHOUT_FURTHER_PERMISSIONS : FURTHER_PERMISSIONS),
    phase === 'gate' ? earlierFindings(log) : revisionSection(ports, phase),
    personSection(log.state),
    failureSection(log.state),
    phase === 'gate' ? GATE_ENDING : writersEnding(ports.settings),
  ]);
}

function introduction(ports: Pick<GoalPorts, 'checklist' | 'head'>, phase: Phase): string {
  const { path, pathOf } = ports.head.readingCopy;
  const where = `${JOB_OF[phase]}, in the project at ${path}. That is a copy, so give each path from there, as in src/a.js.`;
  const others = 'Four sessions make the plan: requirements, research, checklist and gate. Others then carry it out.';
  if (phase === 'gate')
    return `${where} ${others} This session is read-only: do not create, change or delete any file.`;
  return `${where} ${others} Write only the file ${pathOf(pathOfDocument(ports.checklist, phase))}. Any other change fails this session.`;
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
