import type { Profile } from '../profile.ts';
import { AGY_NOTICE_START } from './agy-failures.ts';
import { custom } from './custom.ts';

/** Any program that speaks the Agent Client Protocol. The settings give its command. */
export const acp: Profile = {
  ...custom,
  reportsErrors: true,
  probe: async () => ({ version: null, models: null, signIn: 'the first session will tell' }),
  defaultMode: 'acp',
  // It may be agy.
  acp: { arguments: (call) => call.extraArguments, noticeStart: AGY_NOTICE_START },
};
