// The files beside the log are upgraded only in memory, each time that they are read.

/** The content of a baseline's file, in the current format. */
export function upgradeBaselineFile(content: Record<string, unknown>): Record<string, unknown> {
  const renamed = 'owed' in content ? { expectedFailures: content.owed, excludedTestFiles: content.setAside } : {};
  // Format 1 did not say which settings chose the checks. No digest is empty, so they are measured again.
  return { chosenBy: '', unlintedTestFiles: {}, ...content, ...renamed };
}
