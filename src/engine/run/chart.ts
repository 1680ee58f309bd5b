import { assign, fromPromise, setup } from 'xstate';
import type { Route } from './route.ts';

/**
 * The control flow of a run. Each state invokes the step of the same name and goes where the step's outcome leads.
 * Snapshots of this chart are never stored: a launch starts in `recovering` and finds its place from the event log.
 */
const FLOW = {
  recovering: { recovered: 'preparing', settingsRestored: '#relaunching' },
  preparing: { prepared: 'selecting' },
  selecting: {
    none: 'finishing',
    fresh: 'opening',
    begun: 'resuming',
    verified: 'settling',
    accepted: 'accepting',
    edited: 'deciding',
  },
  deciding: { decided: 'selecting' },
  opening: { opened: 'readying' },
  readying: {
    plan: 'planning',
    implement: 'implementing',
    review: 'reviewing',
    limit: 'waiting',
    backoff: 'backingOff',
    pause: 'paused',
    edited: 'deciding',
  },
  waiting: { waited: 'selecting' },
  backingOff: { waited: 'selecting' },
  paused: { resumed: 'selecting' },
  planning: { ended: 'collecting' },
  implementing: { ended: 'collecting' },
  reviewing: { ended: 'collecting' },
  collecting: { collected: 'selecting' },
  inspecting: { passed: 'checking', failed: 'resuming' },
  checking: { passed: 'confirming', review: 'readying', failed: 'resuming' },
  assessing: { planned: 'readying', approved: 'confirming', failed: 'resuming' },
  confirming: { verified: 'settling', stale: 'inspecting', edited: 'deciding' },
  accepting: { verified: 'settling' },
  settling: { settled: 'selecting', refused: 'resuming' },
  failing: { edited: 'deciding' },
  abandoning: {},
  finishing: { finished: '#completed' },
} as const;

const ROUTES: Route[] = ['readying', 'collecting', 'assessing', 'inspecting', 'confirming', 'settling', 'failing'];

export type StepName = keyof typeof FLOW;
type Outcome<S extends StepName> = keyof (typeof FLOW)[S];
export type Steps = { [S in StepName]: (signal: AbortSignal) => Outcome<S> | Promise<Outcome<S>> };

export interface ChartHost {
  perform(step: StepName, signal: AbortSignal): Promise<string>;
  route(): Route;
  /** Waits until the step that was cut short has ended and its processes are dead. Never rejects. */
  windDown(): Promise<void>;
}

export type Ending = { outcome: 'completed' | 'stopped' | 'relaunch' } | { outcome: 'halted'; error: unknown };

export function createChart(host: ChartHost) {
  const chart = setup({
    types: {
      context: {} as { ending: Ending },
      events: {} as { type: 'STOP' } | { type: 'SKIP' },
      output: {} as Ending,
    },
    actors: {
      step: fromPromise<string, StepName>(async ({ input, signal }) => {
        const outcome = await host.perform(input, signal);
        if (outcome in FLOW[input]) return outcome;
        throw new Error(`the chart has no way from ${input} on "${outcome}"`);
      }),
      windDown: fromPromise(() => host.windDown()),
    },
  });
  const stepState = (name: StepName) =>
    chart.createStateConfig({
      invoke: {
        src: 'step',
        input: name,
        onDone: Object.entries(FLOW[name]).map(([outcome, target]) => ({
          guard: ({ event }: { event: { output: string } }) => event.output === outcome,
          target,
        })),
        onError: {
          target: '#stopping',
          actions: assign({ ending: ({ event }) => ({ outcome: 'halted', error: event.error }) }),
        },
      },
    });
  const steps = Object.fromEntries((Object.keys(FLOW) as StepName[]).map((name) => [name, stepState(name)]));

  return chart.createMachine({
    id: 'run',
    context: { ending: { outcome: 'completed' } },
    initial: 'working',
    states: {
      working: {
        initial: 'recovering',
        on: {
          STOP: { target: 'stopping', actions: assign({ ending: { outcome: 'stopped' } }) },
          SKIP: { target: '.abandoning' },
        },
        states: {
          ...steps,
          resuming: { always: ROUTES.map((target) => ({ guard: () => host.route() === target, target })) },
        },
      },
      stopping: { id: 'stopping', invoke: { src: 'windDown', onDone: 'ended' } },
      ended: { id: 'completed', type: 'final' },
      relaunching: { id: 'relaunching', type: 'final', entry: assign({ ending: { outcome: 'relaunch' } }) },
    },
    output: ({ context }) => context.ending,
  });
}
