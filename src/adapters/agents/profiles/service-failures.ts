import type { FailurePattern } from '../profile.ts';

/** The words of the system, of HTTP and of the model services, which any agent may pass on. */
export const SERVICE_FAILURES: FailurePattern[] = [
  { cause: 'contextOverflow', pattern: /context (?:length|window|overflow)|maximum context|prompt is too long/i },
  { cause: 'contextOverflow', pattern: /token limit exceeded|input token count .* exceeds/i },
  { cause: 'noCredit', pattern: /credits? balance is too low|out of credits|insufficient_quota/i },
  { cause: 'cannotStart', pattern: /^spawn .* (?:ENOENT|EACCES)$|^execvp\(3\) failed|^bwrap: / },
  { cause: 'signedOut', pattern: /authentication (?:required|expired|failed|timed out)|invalid authentication/i },
  { cause: 'signedOut', pattern: /please (?:sign|log) (?:back )?in|not (?:logged|signed) in/i },
  { cause: 'signedOut', pattern: /(?:invalid|incorrect) api key|api key not valid|token (?:has |is )?expired/i },
  {
    cause: 'signedOut',
    pattern: /UNAUTHENTICATED|401 Unauthorized|^Unauthorized\b|API Error: 401|authentication_error/i,
  },
  { cause: 'unknownModel', pattern: /model \S+ does not exist|models\/\S+ is not found|unknown model/i },
  { cause: 'badArguments', pattern: /unexpected argument|unknown (?:option|argument)s?\b/i },
  { cause: 'quota', pattern: /quota (?:reached|exceeded|exhausted)|out of quota|exceeded your current quota/i },
  { cause: 'quota', pattern: /(?:usage|daily|weekly|hour) limit reached/i },
  { cause: 'rate', pattern: /rate.limit(?:ed\b|[ _](?:exceeded|reached|error))|too many requests/i },
  { cause: 'rate', pattern: /(?:code|status|http|error):? 429|resource.(?:has been )?exhausted/i },
  { cause: 'outage', pattern: /high (?:traffic|demand)|overloaded|(?:currently|service) unavailable/i },
  { cause: 'outage', pattern: /(?:code|status|http|error):? 5\d\d\b|internal (?:server )?error/i },
  { cause: 'network', pattern: /connection (?:refused|reset|failed|error)|unable to connect|no such host/i },
  { cause: 'network', pattern: /fetch failed|ECONNRESET|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|dial tcp/i },
];
