// The files beside the log are upgraded only in memory, each time that they are read.

/** The content of a baseline's file, in the current format. */
export function upgradeBaselineFile(content: Record<string, unknown>): Record<string, unknown> {
  if (!('owed' in content)) return content;
  return { ...content, expectedFailures: content.owed, excludedTestFiles: content.setAside };
}
