import type { LiveOutput, Monitor } from '../../live-output.ts';

/** Holds the outputs that are live, for a screen to read, and passes their lines on to `--verbose`. */
export class LiveOutputs implements Monitor {
  current: readonly LiveOutput[] = [];

  constructor(private readonly printer: Monitor['print'] | null = null) {}

  get isPrinting(): boolean {
    return this.printer !== null;
  }

  show(output: LiveOutput): void {
    this.current = [...this.current, output];
  }

  hide(output: LiveOutput): void {
    this.current = this.current.filter((other) => other !== output);
  }

  print(text: string, file: string): void {
    this.printer?.(text, file);
  }
}
