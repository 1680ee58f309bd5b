import { expect, test } from 'vitest';
import { programOf } from '../../../src/adapters/host/doctor.ts';

test.each([
  ['npm test', 'npm'],
  ['CI=1 NAME="two words" ./gradlew test', './gradlew'],
  ['"tools/my runner" --all', 'tools/my runner'],
  ['pytest|tee log', 'pytest'],
  ['make\nmake test', 'make'],
])('the command %j needs the program %j', (command, program) => expect(programOf(command)).toBe(program));

test.each([
  'cd api && make',
  '(make; make test)',
  '$RUNNER test',
  '~/bin/check',
  '`which make` test',
  'PATH=tools:$PATH check',
  'for each in a b; do make $each; done',
  'make ${',
])('only the shell can tell what %j needs', (command) => expect(programOf(command)).toBeNull());
