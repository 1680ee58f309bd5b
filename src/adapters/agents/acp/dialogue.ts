import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  type AgentCapabilities,
  type AuthMethod,
  type ClientContext,
  type InitializeResponse,
  methods,
  PROTOCOL_VERSION,
  RequestError,
  type SessionConfigOption,
  type SessionConfigSelectOption,
} from '@agentclientprotocol/sdk';
import type { SessionOutcome } from '../../../engine/session/ports.ts';
import { valueAt } from '../../../engine/text/data.ts';
import type { Environment } from '../../process/child.ts';
import { modelKey } from '../models.ts';
import type { SessionLaunch } from '../transport.ts';
import type { AcpTurn } from './acp-turn.ts';
import { AUTHENTICATION_REQUIRED } from './acp-turn.ts';
import { announcesSteering, promptWithHints, unlessRefused } from './prompting.ts';

// The requests of one turn, in their order.

const { session } = methods.agent;

/** The agent works, but not as the settings ask. */
export class SetupError extends Error {
  readonly outcome: SessionOutcome;

  constructor(message: string, remedy: string) {
    super(message);
    this.outcome = { kind: 'unavailable', message, remedy };
  }
}

interface OpenSession {
  sessionId: string;
  configOptions?: SessionConfigOption[] | null;
}

export class Dialogue {
  isInitialized = false;
  private underWay: { agent: ClientContext; sessionId: string } | null = null;

  constructor(
    private readonly launch: SessionLaunch,
    private readonly reader: AcpTurn,
    private readonly signInTimeoutMs: number,
  ) {}

  async hold(agent: ClientContext): Promise<'over' | 'unknownConversation'> {
    const { reader, launch } = this;
    const hello = await agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
    });
    this.isInitialized = true;
    if (hello.protocolVersion !== PROTOCOL_VERSION) {
      const message = `The agent speaks version ${hello.protocolVersion} of ACP, and the runner version ${PROTOCOL_VERSION}.`;
      throw new SetupError(message, 'Use another version of the agent.');
    }
    reader.agentName = hello.agentInfo?.name ?? '';
    const opened = await this.openSignedIn(agent, hello);
    launch.onSignedIn();
    if (opened === null) return 'unknownConversation';
    const { sessionId } = opened;
    const model = await this.chooseModel(agent, opened);
    // The SDK hands an update on a moment after it has read it, so this lets the last of a replayed history through.
    await setImmediate();
    reader.begin(sessionId, model);
    this.underWay = { agent, sessionId };
    await promptWithHints({ agent, sessionId, launch, reader, canSteer: announcesSteering(hello) });
    return 'over';
  }

  /** Asks the agent to stop. Nobody waits for that, since its processes are ended next. */
  cancel(): void {
    const { agent, sessionId } = this.underWay ?? {};
    if (sessionId) agent?.notify(session.cancel, { sessionId }).catch(() => {});
  }

  /** `authenticate` is sent only to an agent that asks for it, since it may replace a sign-in that the user has. */
  private async openSignedIn(agent: ClientContext, hello: InitializeResponse): Promise<OpenSession | null> {
    const open = (): Promise<OpenSession | null> => this.open(agent, hello.agentCapabilities ?? {});
    try {
      return await open();
    } catch (refusal) {
      const method = needsSignIn(refusal) ? unattendedMethod(hello.authMethods ?? [], this.launch.spec.env) : undefined;
      if (!method) throw refusal;
      const isSignedIn = await Promise.race([
        agent.request(methods.agent.authenticate, { methodId: method.id }).then(() => true, unlessRefused),
        sleep(this.signInTimeoutMs, false, { ref: false }),
      ]);
      if (!isSignedIn) throw refusal;
      return open();
    }
  }

  /** Null if a conversation was to go on, and the agent cannot do that. */
  private async open(agent: ClientContext, capabilities: AgentCapabilities): Promise<OpenSession | null> {
    const place = { cwd: this.launch.spec.cwd, mcpServers: [] };
    const sessionId = this.launch.continuation?.conversation;
    if (sessionId === undefined) return agent.request(session.new, place);
    // Unlike a load, a resume does not replay the history.
    const canResume = Boolean(capabilities.sessionCapabilities?.resume);
    if (!canResume && !capabilities.loadSession) return null;
    try {
      const opened = canResume
        ? await agent.request(session.resume, { ...place, sessionId })
        : await agent.request(session.load, { ...place, sessionId });
      return { ...opened, sessionId };
    } catch (error) {
      if (error instanceof RequestError && !needsSignIn(error)) return null;
      throw error;
    }
  }

  /** Returns the name of the model, if the agent tells it. */
  private async chooseModel(agent: ClientContext, { sessionId, configOptions }: OpenSession): Promise<string | null> {
    const wanted = this.launch.request.target.model;
    const option = optionOf(configOptions, 'model');
    if (wanted === null) return option?.currentValue ?? null;
    if (this.launch.profile.acp?.takesModelFlag) return wanted;
    if (!option) {
      const remedy = 'Leave --model out, and name the model in terminal.extraArguments.';
      throw new SetupError('The agent offers no choice of model over ACP.', remedy);
    }
    const set = (configId: string, value: string) =>
      agent.request(session.setConfigOption, { sessionId, configId, value });
    const whole = findChoice(option, wanted);
    // agy offers the family as the model, and the effort as an option of its own.
    const [, family = '', effort = ''] = /^(.+?)[\s(-]+(\w+)\)?$/.exec(wanted) ?? [];
    const value = whole ?? findChoice(option, family);
    const refuse = (offered: SessionConfigOption): SetupError =>
      new SetupError(
        `The agent offers no model "${wanted}" over ACP.`,
        `For "${offered.name}" it has ${choicesOf(offered).join(', ')}.`,
      );
    if (value === null) throw refuse(option);
    const { configOptions: optionsNow } = await set(option.id, value);
    if (whole !== null) return wanted;
    const level = optionOf(optionsNow, 'thought_level') ?? optionOf(configOptions, 'thought_level');
    const levelValue = level && findChoice(level, effort);
    if (!level || !levelValue) throw refuse(level ?? option);
    await set(level.id, levelValue);
    return wanted;
  }
}

const needsSignIn = (error: unknown): boolean =>
  error instanceof RequestError && error.code === AUTHENTICATION_REQUIRED;

/** The way to sign in with a key, if the agent has been given one, or else its only way. The others need a person. */
function unattendedMethod(offered: AuthMethod[], environment: Environment): AuthMethod | undefined {
  const hasKey = Object.entries(environment).some(([name, value]) => value && /_(KEY|TOKEN)$/.test(name));
  const ownMethods = offered.filter((method) => valueAt(method, 'type') !== 'terminal');
  const byKey = ownMethods.find(({ id, name }) => /api.?key/i.test(`${id} ${name}`));
  return (hasKey ? byKey : undefined) ?? (offered.length === 1 ? ownMethods[0] : undefined);
}

type Select = Extract<SessionConfigOption, { type: 'select' }>;

/** An agent may give an option no category, and call it so. */
const optionOf = (options: SessionConfigOption[] | null | undefined, category: string): Select | undefined =>
  options?.find((option): option is Select => option.type === 'select' && (option.category ?? option.id) === category);

function entriesOf(option: SessionConfigOption): SessionConfigSelectOption[] {
  return option.type === 'select' ? option.options.flatMap((entry) => ('group' in entry ? entry.options : entry)) : [];
}

const choicesOf = (option: SessionConfigOption): string[] => entriesOf(option).map(({ value }) => value);

/** By value or by name, in any letter case. */
function findChoice(option: SessionConfigOption, wanted: string): string | null {
  const isWanted = (text: string): boolean => modelKey(text) === modelKey(wanted);
  return entriesOf(option).find(({ value, name }) => isWanted(value) || isWanted(name))?.value ?? null;
}
