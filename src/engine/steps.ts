import { setMaxListeners } from 'node:events';
import { type AnyActorRef, fromPromise, type PromiseActorLogic } from 'xstate';

// Leaving a state aborts its step but does not wait for it, and a run may end only when every step has returned and its
// processes are dead. So the steps of all the machines in one system of actors are kept track of.

type System = AnyActorRef['system'];

interface Steps {
  running: Map<Promise<unknown>, AbortController>;
  isStopped: boolean;
}

const stepsBySystem = new WeakMap<System, Steps>();

/** Makes a function into an actor that a state can invoke. */
export function step<Input, Output>(
  action: (input: Input, signal: AbortSignal) => Output | Promise<Output>,
): PromiseActorLogic<Output, Input> {
  return fromPromise(({ input, signal, system }) => {
    const { running, isStopped } = stepsOf(system);
    const controller = new AbortController();
    // A step may work in every lane at once.
    setMaxListeners(0, controller.signal);
    signal.addEventListener('abort', () => controller.abort());
    if (isStopped) controller.abort();
    // Deferred, so that the machine has finished its transition before the step writes to the log.
    const result = Promise.resolve().then(() => {
      controller.signal.throwIfAborted();
      return action(input, controller.signal);
    });
    const forget = (): boolean => running.delete(result);
    running.set(result, controller);
    result.then(forget, forget);
    return result;
  });
}

/** Aborts every step, refuses new ones, and resolves when all have returned. */
export async function stopSteps(system: System): Promise<void> {
  const steps = stepsOf(system);
  steps.isStopped = true;
  for (const controller of steps.running.values()) controller.abort();
  await Promise.allSettled(steps.running.keys());
}

function stepsOf(system: System): Steps {
  const steps = stepsBySystem.get(system) ?? { running: new Map(), isStopped: false };
  stepsBySystem.set(system, steps);
  return steps;
}

/** As `Promise.all`, but a failure is thrown only once all have ended, so that none goes on while its folder is removed. */
export async function allEnded<T>(promises: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
