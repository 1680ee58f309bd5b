import { setTimeout as sleep } from 'node:timers/promises';
import { type Context, defaultTextMapGetter, ROOT_CONTEXT, type Tracer } from '@opentelemetry/api';
import { W3CTraceContextPropagator } from '@opentelemetry/core';
import { defaultResource, detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import { BasicTracerProvider, BatchSpanProcessor, type SpanExporter } from '@opentelemetry/sdk-trace-base';
import { name, version } from '../../../package.json';
import { messageOf } from '../../engine/errors.ts';
import { oneLine } from '../../engine/text/clean.ts';

/** The most that a collector may add to a run, less a little for the exit. */
const LAST_EXPORT_MS = 1500;

export interface Exporter {
  tracer: Tracer;
  /** Holds the span that `TRACEPARENT` names, if any. */
  parent: Context;
  /** Sends what is left. */
  close(): Promise<void>;
}

/** Set up by the standard `OTEL_*` variables. `onProblem` is called once at most. */
export async function openExporter(onProblem: (problem: string) => void): Promise<Exporter> {
  let hasComplained = false;
  const complainOnce = (problem: string): void => {
    if (!hasComplained) onProblem(problem);
    hasComplained = true;
  };
  const isDisabled =
    process.env.OTEL_SDK_DISABLED?.toLowerCase() === 'true' || process.env.OTEL_TRACES_EXPORTER === 'none';
  const otlp = isDisabled
    ? null
    : await exporterOfProtocol().catch((error: unknown) => void complainOnce(messageOf(error)));
  const exporter: SpanExporter | null | undefined = otlp && {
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
  const provider = new BasicTracerProvider({
    resource,
    spanProcessors: exporter ? [new BatchSpanProcessor(exporter)] : [],
  });
  const { TRACEPARENT: traceparent, TRACESTATE: tracestate } = process.env;
  return {
    tracer: provider.getTracer(name, version),
    parent: new W3CTraceContextPropagator().extract(ROOT_CONTEXT, { traceparent, tracestate }, defaultTextMapGetter),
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

/** They are CommonJS, so a bundle gives each only a default export. */
const EXPORTERS = new Map<string, () => Promise<{ OTLPTraceExporter: new () => SpanExporter }>>([
  ['http/json', async () => (await import('@opentelemetry/exporter-trace-otlp-http')).default],
  ['http/protobuf', async () => (await import('@opentelemetry/exporter-trace-otlp-proto')).default],
  ['grpc', async () => (await import('@opentelemetry/exporter-trace-otlp-grpc')).default],
]);

async function exporterOfProtocol(): Promise<SpanExporter> {
  const { OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: forTraces, OTEL_EXPORTER_OTLP_PROTOCOL: forAll } = process.env;
  const protocol = (forTraces?.trim() || forAll?.trim() || 'http/json').toLowerCase();
  const load = EXPORTERS.get(protocol);
  if (!load)
    throw new Error(`the protocol "${oneLine(protocol, 40)}" is not one of ${[...EXPORTERS.keys()].join(', ')}`);
  return new (await load()).OTLPTraceExporter();
}
