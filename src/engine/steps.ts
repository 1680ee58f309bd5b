import { fromPromise, type PromiseActorLogic } from 'xstate';

/**
 * Keeps track of the asynchronous steps that the machines have started. Leaving a state aborts its step but does not
 * wait for it, and a run may end only when every step has returned and its processes are dead.
 */
export class StepTracker {
  private readonly running = new Map<Promise<unknown>, AbortController>();
  private isStopped = false;

  run<T>(stateSignal: AbortSignal, action: (signal: AbortSignal) => T | Promise<T>): Promise<T> {
    const controller = new AbortController();
    stateSignal.addEventListener('abort', () => controller.abort());
    if (this.isStopped) controller.abort();
    // Deferred, so that the machine has finished its transition before the step writes to the log.
    const result = Promise.resolve().then(() => {
      controller.signal.throwIfAborted();
      return action(controller.signal);
    });
    const forget = (): boolean => this.running.delete(result);
    this.running.set(result, controller);
    result.then(forget, forget);
    return result;
  }

  /** Aborts every step, refuses new ones, and resolves when all have returned. */
  async stopAll(): Promise<void> {
    this.isStopped = true;
    for (const controller of this.running.values()) controller.abort();
    await Promise.allSettled(this.running.keys());
  }
}

/** Makes a function into an actor that a state can invoke. Its input is the machine's context. */
export function step<Context extends { steps: StepTracker }, Output>(
  action: (context: Context, signal: AbortSignal) => Output | Promise<Output>,
): PromiseActorLogic<Output, Context> {
  return fromPromise(({ input, signal }) => input.steps.run(signal, (stepSignal) => action(input, stepSignal)));
}

/** The input of every step. */
export const wholeContext = <Context>({ context }: { context: Context }): Context => context;
