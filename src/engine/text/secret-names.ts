/** The name of a variable that holds a secret. */
export const SECRET_NAME =
  /TOKEN(?!IZ|S\b|S_)|SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|API_?KEY|_KEY(_ID)?$|(^|_)(AUTH|PASS|PAT|DSN|COOKIE|WEBHOOK)(_|$)/i;

/** For a message about the settings, which comes before any secret is known. */
export const maskAssignments = (text: string): string =>
  text.replace(/\b([A-Z][A-Z\d_]*)(["']?(?:\s*[=:]| is)\s*["']?)[^\s"',]{8,}/g, (whole, name, between) =>
    SECRET_NAME.test(name) ? `${name}${between}[secret]` : whole,
  );
