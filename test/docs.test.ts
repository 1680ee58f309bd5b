import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import * as z from 'zod';
import { settingsSchema } from '../src/engine/config/schema.ts';
import { parseSettings } from '../src/engine/config/settings.ts';
import { BINDINGS } from '../src/ui/dashboard/keys.ts';
import { Project } from './rig/project.ts';

const schema = z.toJSONSchema(settingsSchema, { io: 'input', target: 'draft-7' });
const table = (columns, rows) =>
  [columns, columns.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const code = (text) => `\`${text}\``;

function settingRows({ properties }, defaults, prefix = '') {
  return Object.entries(properties).flatMap(([key, property]) => {
    if (property.properties) return settingRows(property, defaults[key], `${key}.`);
    return property.description
      ? [[code(prefix + key), code(JSON.stringify(defaults[key])), property.description]]
      : [];
  });
}

const GENERATED = {
  'docs/reference.md': table(['Setting', 'Default', 'Meaning'], settingRows(schema, settingsSchema.parse({}))),
  'docs/running.md': table(
    ['Key', 'Does'],
    BINDINGS.map(({ label, help }) => [code(label), help]),
  ),
};

/** `npm run docs` writes what this otherwise only compares. */
function expectCurrent(path, text) {
  if (process.env.npm_lifecycle_event === 'docs') writeFileSync(path, text);
  expect(readFileSync(path, 'utf8'), `${path} is out of date: run "npm run docs"`).toBe(text);
}

test.each(Object.entries(GENERATED))('the generated part of %s is current', (path, text) => {
  const [before, after] = readFileSync(path, 'utf8').split(/<!-- generated -->[\s\S]*<!-- end -->/);
  expectCurrent(path, `${before}<!-- generated -->\n${text}\n<!-- end -->${after}`);
});

test('the JSON Schema is current', () =>
  expectCurrent('agy-runner.schema.json', `${JSON.stringify(schema, null, 2)}\n`));

const PAGES = [
  'README.md',
  ...readdirSync('docs')
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];

const headingsOf = (page) =>
  [...readFileSync(page, 'utf8').matchAll(/^#+ (.*)/gm)].map(([, title]) =>
    title
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a page and a heading that exist', () => {
  const broken = [...PAGES, 'CHANGELOG.md', 'CONTRIBUTING.md', 'SECURITY.md'].flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/\]\((?!http)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, heading]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!heading || headingsOf(target).includes(heading)) ? [] : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('the manual has at most 14 pages and 20,000 words', () => {
  expect(PAGES.length).toBeLessThanOrEqual(14);
  expect(PAGES.flatMap((page) => readFileSync(page, 'utf8').split(/\s+/)).length).toBeLessThanOrEqual(20_000);
});

test('the README is short, and links to every page', () => {
  const readme = readFileSync('README.md', 'utf8');
  expect(readme.split('\n').length).toBeLessThan(150);
  const pages = readdirSync('docs').filter((name) => name.endsWith('.md'));
  expect(pages.filter((name) => !readme.includes(`(docs/${name})`))).toEqual([]);
});

test('every example of settings in the manual is accepted', () => {
  const examples = PAGES.flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/```yaml\n([^`]*)```/g)]);
  expect(examples.length).toBeGreaterThan(3);
  for (const [, example] of examples) expect(() => parseSettings(parse(example), example)).not.toThrow();
});

test("the manual's tables have the commands and the flags of run that --help has, and no others", async () => {
  const { stdout: help } = await new Project({}).exits(0, '--help');
  const [commandTable, flagTable] = readFileSync('docs/reference.md', 'utf8').split(/## Flags of `run`|## Exit codes/);
  const namesIn = (text, pattern) => [...new Set([...text.matchAll(pattern)].map(([, name]) => name))].sort();

  const commands = namesIn(help, /^ {2}([a-z]+)\b/gm).filter((name) => name !== 'help');
  expect(commands).toContain('status');
  const firstCellsOf = (text) => text.match(/^\|[^|]*/gm).join('\n');
  expect(namesIn(firstCellsOf(commandTable), /[|,] `(?:agy-runner \[)?([a-z]+)/g)).toEqual(commands);

  const flags = namesIn(help, /^ {2}(?:-\w, )?(--[\w-]+)/gm).filter(
    (name) => name !== '--help' && name !== '--version',
  );
  expect(flags).toContain('--commit');
  expect(namesIn(firstCellsOf(flagTable), /(--[a-z][\w-]*)/g)).toEqual(flags);
});
