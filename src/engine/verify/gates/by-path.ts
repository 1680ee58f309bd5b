import { listSome } from '../../text/format.ts';
import { LOCK_FILE } from '../file-kinds.ts';
import type { Gate } from './gate.ts';

const byPath = (name: Gate['name'], what: string, pattern: RegExp): Gate => ({
  name,
  find({ changes }) {
    const paths = changes.map(({ path }) => path).filter((path) => pattern.test(path));
    return paths.length > 0 ? `${what} changed: ${listSome(paths)}` : null;
  },
});

export const lockfile = byPath('lockfile', 'a lock file', LOCK_FILE);

export const migration = byPath(
  'migration',
  'a migration',
  /(^|\/)(migrations?|migrate|alembic\/versions|db\/changelog)\/|(^|\/)V\d[\d_.]*__\w+\.sql$/i,
);

export const auth = byPath(
  'auth',
  'sign-in or permission code',
  /(^|[/_.-])(o?auth(?!or(?!i[sz]))|log-?in|sign-?in|password|permission|rbac|jwt|sso\b)/i,
);

export const payment = byPath('payment', 'payment code', /payment|billing|checkout|invoice|stripe|paypal|refund/i);
