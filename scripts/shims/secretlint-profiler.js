// secretlint's profiler keeps every mark for ever and searches them all on each new one.
export const secretLintProfiler = { mark() {} };
