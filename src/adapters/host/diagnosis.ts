import { messageOf } from '../../engine/errors.ts';

export interface Diagnosis {
  name: string;
  status: 'ok' | 'warning' | 'failed';
  /** For a failure: the cause and the remedy. */
  detail: string;
}

/** What an examination found, unless it threw: a description of something sound, or a warning. */
export type Examined = string | { warning: string };

export async function diagnose(name: string, examine: () => Examined | Promise<Examined>): Promise<Diagnosis> {
  try {
    const finding = await examine();
    if (typeof finding === 'string') return { name, status: 'ok', detail: finding };
    return { name, status: 'warning', detail: finding.warning };
  } catch (error) {
    return { name, status: 'failed', detail: messageOf(error) };
  }
}
