import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server } from 'node:http2';
import { buffer, json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { adds, Project } from '../rig/project.ts';

/** A server on loopback, and the variable that names it as the collector. */
async function listen(handle) {
  const server = createServer(handle);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, env: { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}` } };
}

async function collector() {
  const spans = [];
  const { env } = await listen(async (request, response) => {
    const { resourceSpans } = await json(request);
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans).flatMap((scope) => scope.spans));
    response.end('{}');
  });
  return { env, spans };
}

const attributesOf = (span) =>
  Object.fromEntries(span.attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

test('a run, its task, its sessions and its checks are spans inside each other, with none of their text', async () => {
  const { env, spans } = await collector();
  const project = new Project({
    env,
    tasks: '- [ ] Add one for Rumpelstiltskin\n',
    script: { keepsConversations: true },
    settings: { retry: { maxRetries: 1 } },
    rules: [{ times: 1, reply: 'TASK_FAILED: Rumpelstiltskin' }, adds('one')],
  });
  await project.exits(0, '--one-shot', '--otel', '--model', 'gemini-3.8-flash-high', '--test', 'true Rumpelstiltskin');
  const nameOf = (id) => spans.find(({ spanId }) => spanId === id)?.name;
  expect(new Set(spans.map(({ name, parentSpanId }) => `${nameOf(parentSpanId)} > ${name}`))).toEqual(
    new Set([
      'undefined > invoke_workflow agy-runner',
      'invoke_workflow agy-runner > execute_tool test',
      'invoke_workflow agy-runner > invoke_agent agy',
      'invoke_workflow agy-runner > task line:1',
      'task line:1 > invoke_agent agy',
      'task line:1 > execute_tool test',
    ]),
  );
  expect(attributesOf(spans.findLast(({ name }) => name === 'invoke_agent agy'))).toMatchObject({
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.provider.name': 'gcp.gen_ai',
    'gen_ai.request.model': 'gemini-3.8-flash-high',
    'gen_ai.conversation.id': project.events('session.ended').at(-1).conversation,
    'gen_ai.usage.output_tokens': 400,
  });
  expect(JSON.stringify(spans)).not.toContain('Rumpelstiltskin');
});

test('nothing is sent unless it is asked for', async () => {
  const { env, spans } = await collector();
  await new Project({ env, rules: [adds('one')] }).exits(0, '--one-shot');
  expect(spans).toEqual([]);
});

test('http/protobuf is sent when it is asked for, under the span that TRACEPARENT names', async () => {
  const requests = [];
  const { env } = await listen(async (request, response) => {
    requests.push({ type: request.headers['content-type'], body: await buffer(request) });
    response.end();
  });
  const traceId = 'ab'.repeat(16);
  const more = { OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf', TRACEPARENT: `00-${traceId}-${'cd'.repeat(8)}-01` };
  await new Project({ env: { ...env, ...more }, rules: [adds('one')] }).exits(0, '--one-shot', '--otel');
  expect(requests.at(-1).type).toBe('application/x-protobuf');
  expect(requests.at(-1).body.toString('hex')).toContain(traceId);
});

test("grpc is sent when it is asked for, and the traces' own variable wins", async () => {
  const calls = [];
  const server = createHttp2Server(async (request, response) => {
    calls.push([request.url, request.headers.key, (await buffer(request)).includes('invoke_workflow agy-runner')]);
    response.setHeader('content-type', 'application/grpc');
    response.addTrailers({ 'grpc-status': '0' });
    response.end(Buffer.alloc(5));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${server.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/protobuf',
    OTEL_EXPORTER_OTLP_TRACES_PROTOCOL: 'grpc',
    OTEL_EXPORTER_OTLP_HEADERS: 'key=made-up',
  };
  await new Project({ env, rules: [adds('one')] }).exits(0, '--one-shot', '--otel');
  expect(calls.at(-1)).toEqual(['/opentelemetry.proto.collector.trace.v1.TraceService/Export', 'made-up', true]);
});

test.each([
  ['is gone', 'http/json'],
  ['is gone', 'grpc'],
  ['never answers', 'http/protobuf'],
  ['never answers', 'pigeon'],
])('a collector that %s, over %s, costs one notice', async (state, protocol) => {
  const { env, server } = await listen(() => {});
  if (state === 'is gone') server.close();
  env.OTEL_EXPORTER_OTLP_PROTOCOL = protocol;
  const project = new Project({ env, rules: [adds('one')], settings: { otel: { enabled: true } } });
  const { all } = await project.exits(0, '--one-shot');
  expect(all.match(/Traces could not be sent/g)).toHaveLength(1);
});
