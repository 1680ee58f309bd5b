import type { Settings } from '../../engine/config/schema.ts';
import { SECRET_NAME } from '../../engine/text/secret-names.ts';
import type { Environment } from '../process/child.ts';

/** Names that are too doubtful to keep a variable from the agent, but enough to mask its value. */
export const PERHAPS_SECRET_NAME = /^KEY$|(^|_)SALT$|_(PWD?|SK)$|_KEYS$/i;
/** What templates have in place of a real value. Masking these would blot out ordinary text. */
export const PLACEHOLDER_VALUE =
  /^(?:password|postgres|disabled|change[_-]?me|x+|\*+|your[_ -].*|<.*>|\$\{.*\}|\$[A-Z_]+|\$\(.*\))$/i;
/** The path of a file that holds the secret. A key in base64 may also start with a slash, but has no dot or dash. */
export const PATH_VALUE = /^(?:~|\.{1,2}\/|[A-Z]:\\|\/(?!(?=.*\d)(?=.*[A-Z])[A-Za-z0-9+/]{30,}=*$))/;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/@]+)@/;
const PROXY_NAME = /_proxy$/i;
/** A shorter value would turn up by chance. */
export const MIN_SECRET_CHARACTERS = 8;

/** OpenTelemetry's lists of `name=value`, which carry a collector's key. */
const HEADERS_NAME = /^OTEL_\w*HEADERS$/i;

const looksSecret = (name: string, value: string): boolean =>
  SECRET_NAME.test(name) || HEADERS_NAME.test(name) || URL_PASSWORD.test(value);

/** What to mask of a variable: its value, the password if that is a URL, or the keys among its headers. */
export function secretsOf(name: string, value: string): string[] {
  if (!looksSecret(name, value) && !PERHAPS_SECRET_NAME.test(name)) return [];
  const secrets = HEADERS_NAME.test(name) ? keysInHeaders(value) : [URL_PASSWORD.exec(value)?.[1] ?? value.trim()];
  const isHarmless = (secret: string): boolean =>
    secret.length < MIN_SECRET_CHARACTERS || PLACEHOLDER_VALUE.test(secret) || PATH_VALUE.test(secret);
  return secrets.filter((secret) => !isHarmless(secret));
}

const keysInHeaders = (list: string): string[] =>
  [...list.matchAll(/(?:key|token|secret|auth|team|license)[\w-]*\s*=\s*(?:\w+(?: |%20))?([^,\s]+)/gi)].map(
    ([, key = '']) => key,
  );

/** The part of a value's base64 that is the same wherever the value stands in the encoded text. One for each alignment. */
export function base64Forms(value: string): string[] {
  const bytes = Buffer.from(value);
  const forms = [0, 1, 2].map((skipped) => bytes.subarray(skipped, bytes.length - ((bytes.length - skipped) % 3)));
  return forms.filter(({ length }) => length > MIN_SECRET_CHARACTERS).map((form) => form.toString('base64'));
}

/** The user's environment, less what looks secret and is not the agent's own, a proxy setting or passed on purpose. */
export function withoutSecrets(
  environment: Environment,
  credentials: RegExp | null,
  { passEnvironment }: Settings['terminal'],
): Environment {
  const isPassed = (name: string): boolean =>
    passEnvironment.some((passed) => passed === '*' || passed.toUpperCase() === name.toUpperCase());
  const isNeeded = (name: string): boolean => PROXY_NAME.test(name) || Boolean(credentials?.test(name));
  return Object.fromEntries(
    Object.entries(environment).filter(
      ([name, value = '']) => !looksSecret(name, value) || isNeeded(name) || isPassed(name),
    ),
  );
}
