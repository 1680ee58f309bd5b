import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { MODELS } from '../../demo/simulator/flags.ts';
import { faultText, fits, kindsReply, replyOf } from '../../demo/simulator/script.ts';
import { classifyFailure } from '../../src/adapters/agents/failures.ts';
import { PROFILES } from '../../src/adapters/agents/invocation.ts';
import { resolveModel } from '../../src/adapters/agents/models.ts';
import { writeFiles } from './files.ts';

const TOKENS_PER_SESSION = 12_000;
const NO_RULE = { reply: 'TASK_FAILED: the script has no rule for this prompt' };

const quotaGroup = (model) => (model?.startsWith('gemini') ? 'gemini' : '3p');

/**
 * The engine's `Agents` port. It plays the simulator's rules (demo/simulator/script.ts) with the steps `write`, `output`,
 * `replace`, `remove` and `run`. A step may also be a function of the session's request, which is awaited.
 * A rule's `outcome` replaces the one that its `reply` or `fault` would give, and its `conversation` is the session's id.
 */
export class ScriptedAgents {
  /** The sessions that have been started. `isOpen` holds until the engine has closed one. */
  sessions = [];

  /** The requests of the classifying sessions, which are not among `sessions`. */
  classified = [];

  constructor(clock) {
    this.clock = clock;
  }

  /** `spent` gives the seconds until each spent quota group resets. `classifier` are rules that take the place of `kinds`. */
  script(rules, { spent = {}, kinds, classifier = [] } = {}) {
    this.classifierRules = [...classifier];
    this.kinds = kinds;
    this.rules = rules.map((rule) => ({ ...rule, timesLeft: rule.times ?? Number.POSITIVE_INFINITY }));
    this.spent = spent;
  }

  resolve = async ({ agent, model }) => ({ agent, model: model && resolveModel(model, MODELS).id });

  fallbacksFor = async ({ agent, model }) => PROFILES.agy.fallbacks(MODELS, model).map((id) => ({ agent, model: id }));

  sharesQuota = (one, other) => quotaGroup(one.model) === quotaGroup(other.model);

  spentUntil = async (targets) =>
    targets.map(({ model }) => {
      const seconds = this.spent[quotaGroup(model)];
      return seconds ? this.clock.now() + seconds * 1000 : null;
    });

  start(request, signal) {
    const { prompt, role, taskId, workspace } = request;
    if (role === 'classify') {
      this.classified.push(request);
      const rule = this.classifierRules.shift() ?? { reply: kindsReply(this.kinds) };
      return { result: this.play(rule, request, signal), close: async () => [] };
    }
    const model = request.target.model ?? MODELS[0].id;
    const index = this.rules.findIndex((rule) => rule.timesLeft > 0 && fits(rule, prompt, model, role));
    if (index >= 0) this.rules[index].timesLeft--;
    const session = { rule: index, at: this.clock.now(), model, prompt, role, taskId, workspace, isOpen: true };
    this.sessions.push(session);
    return {
      result: this.play(this.rules[index] ?? NO_RULE, request, signal),
      async close() {
        session.isOpen = false;
        return [];
      },
    };
  }

  async play(rule, request, signal) {
    for (const step of rule.steps ?? []) {
      signal.throwIfAborted();
      await Promise.race([once(signal, 'abort'), carryOut(step, request)]);
    }
    signal.throwIfAborted();
    const outcome = rule.outcome ?? outcomeOf(rule, this.clock.now());
    return {
      outcome,
      tokens: rule.givesNoTokens ? null : TOKENS_PER_SESSION,
      costUsd: null,
      model: request.target.model,
      conversation: rule.conversation,
    };
  }
}

function outcomeOf(rule, now) {
  const fault = faultText(rule);
  if (fault) return classifyFailure(fault, { profile: PROFILES.agy, limitPatterns: [] }, now);
  return { kind: 'replied', reply: replyOf(rule) };
}

async function carryOut(step, request) {
  const { workspace } = request;
  if (typeof step === 'function') await step(request);
  else if (step.write) writeFiles(workspace, step.write);
  else if (step.output !== undefined) writeFileSync(request.writes, step.output);
  else if (step.remove) rmSync(join(workspace, step.remove), { recursive: true, force: true });
  else if (step.run) spawnSync(step.run, { shell: true, cwd: workspace, stdio: 'ignore' });
  else if (step.replace) {
    const [file, old, text] = step.replace;
    writeFiles(workspace, { [file]: readFileSync(join(workspace, file), 'utf8').replace(old, () => text) });
  } else throw new Error(`Only the simulator can play the step ${JSON.stringify(step)}`);
}

/** Holds a session: `step` goes in its rule, `reached` resolves when it gets there, and `release` lets it go on. */
export function hold() {
  let arrive: () => void;
  let release: () => void;
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const step = () => {
    arrive();
    return released;
  };
  return { step, reached, release };
}
