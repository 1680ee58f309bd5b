// Output that is being produced right now. Adapters offer it and the interface shows it; the engine never sees it.

/** The width of an agent's own terminal, whatever the size of the user's. */
export const AGENT_COLUMNS = 120;

/** Output as lines, which may hold colour codes and nothing else that a terminal acts on. */
export interface Pane {
  readonly length: number;
  line(index: number): string;
}

/** The output of a running agent or check. */
export interface LiveOutput {
  /** The file in the run's folder that `pane` will be saved as. */
  file: string;
  pane: Pane;
  bytes: number;
  lastOutputAt: number;
  /** Set while an agent's PTY can take keys. */
  keyboard?: AgentKeyboard;
}

export interface AgentKeyboard {
  type(keys: string): void;
  /** While a person holds it, the runner leaves the agent's questions to them. */
  hold(isHeld: boolean): void;
}

/** Where adapters show what is going on. Several outputs may be live at once. */
export interface Monitor {
  show(output: LiveOutput): void;
  hide(output: LiveOutput): void;
  /** Whether anybody reads what is printed. */
  isPrinting: boolean;
  /** Whole lines of agent or check output, as plain text. `file` is their `LiveOutput`'s. */
  print(text: string, file: string): void;
}
