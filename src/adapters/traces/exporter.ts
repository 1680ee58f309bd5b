import { setTimeout as sleep } from 'node:timers/promises';
import type { Tracer } from '@opentelemetry/api';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { name, version } from '../../../package.json';
import { messageOf } from '../../engine/errors.ts';

/** The most that a collector may add to a run, less a little for the exit. */
const LAST_EXPORT_MS = 1500;

export interface Exporter {
  tracer: Tracer;
  /** Sends what is left. */
  close(): Promise<void>;
}

/** Set up by the standard `OTEL_*` variables. `onProblem` is called once at most. */
export function openExporter(onProblem: (problem: string) => void): Exporter {
  let hasComplained = false;
  const complainOnce = (problem: string): void => {
    if (!hasComplained) onProblem(problem);
    hasComplained = true;
  };
  const otlp = new OTLPTraceExporter();
  const exporter: SpanExporter = {
    export: (spans, done) =>
      otlp.export(spans, (result) => {
        if (result.error) complainOnce(messageOf(result.error) || 'the collector cannot be reached');
        done(result);
      }),
    shutdown: () => otlp.shutdown(),
  };
  const resource = defaultResource()
    .merge(resourceFromAttributes({ 'service.name': name, 'service.version': version }))
    .merge(detectResources({ detectors: [envDetector] }));
  const isDisabled =
    process.env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || process.env.OTEL_TRACES_EXPORTER === 'none';
  const provider = new BasicTracerProvider({
    resource,
    spanProcessors: isDisabled ? [] : [new BatchSpanProcessor(exporter)],
  });
  return {
    tracer: provider.getTracer(name, version),
    async close() {
      const sent = provider.shutdown().then(() => null, messageOf);
      const problem = await Promise.race([
        sent,
        sleep(LAST_EXPORT_MS, 'the collector does not answer', { ref: false }),
      ]);
      if (problem !== null) complainOnce(problem);
    },
  };
}
