import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readIfThere } from '../../store/text-file.ts';
import { appended, type Reader, type Report, suiteOf, type TestRun, testResult } from './reader.ts';
import { attribute, elements, readJunit } from './xml.ts';

export function pytest(run: TestRun): Reader {
  const ours = join(run.reports, 'pytest.xml');
  const quoted = (path: string): string => JSON.stringify(path.replaceAll('\\', '/'));
  // A report on the command line beats ours, and each pytest of a script writes over the last, so each is read as it is announced.
  const texts = new Set<string | null>();
  let sessions = 0;
  // With -q nothing is announced, so the command is read too.
  const own = /pytest\b.*--junit-?xml[= ]["']?([^\s"']+)/.exec(run.check.script?.text ?? run.check.command)?.[1];
  const stamp = (): number | undefined =>
    own ? statSync(resolve(run.cwd, own), { throwIfNoEntry: false })?.ctimeMs : undefined;
  const stampBefore = stamp();
  return {
    environment: appended(
      'PYTEST_ADDOPTS',
      `--junitxml=${quoted(ours)} -o junit_family=xunit1 --continue-on-collection-errors --maxfail=0 -o cache_dir=${quoted(join(run.reports, 'cache'))}`,
    ),
    line(text) {
      if (/^=+ test session starts =+$/.test(text)) sessions = 1;
      const path = /^-+ generated xml file: (.*) -+$/.exec(text)?.[1];
      if (path) texts.add(readIfThere(resolve(run.cwd, path)));
      return path ? null : text;
    },
    collect() {
      const last = readIfThere(own && stamp() !== stampBefore ? resolve(run.cwd, own) : ours);
      if (last !== null || texts.size < sessions) texts.add(last);
      return [...texts].map((text) => fromPytest(run, text));
    },
  };
}

const fromPytest = (run: TestRun, text: string | null): Report =>
  readJunit(text, (testCase, status) => {
    const [className, name] = [attribute(testCase, 'classname'), attribute(testCase, 'name')];
    const file = attribute(testCase, 'file') || `${(className || name).replaceAll('.', '/')}.py`;
    if (attribute(elements(testCase, 'error')[0], 'message') === 'collection failure')
      return testResult(suiteOf(run, file), [], 'broken');
    const module = file.replace(/\.py$/, '').replace(/[\\/]/g, '.');
    const classes = (className.startsWith(module) ? className.slice(module.length) : className)
      .split('.')
      .filter(Boolean);
    return testResult(suiteOf(run, file), [...classes, name], status);
  });
