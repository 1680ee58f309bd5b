import { expect, test } from 'vitest';
import { findMeaningfulChange } from '../../../src/engine/verify/meaningful.ts';
import { changesOf, policyOf } from '../../rig/results.ts';

function find({ task, files = {}, newFolders = [], verification = {} }) {
  const { settings, ...policy } = policyOf(task, { verification });
  const { changes, texts, syntax } = changesOf(files);
  return findMeaningfulChange({ ...policy, changes, newFolders, texts }, settings.verification, syntax);
}

const COMMENTED = { 'a.js': { before: 'f(1);\n', after: '// Why.\nf(1);\n' } };
const INDENTED = { 'a.js': { before: 'f(1);\n', after: '  f( 1 );\r\n\n' } };

test.each([
  { files: { ...COMMENTED, 'b.js': { before: 'f(1)', after: 'f(2)' } }, detail: 'b.js has a real change' },
  { files: { 'a.js': { before: 'f(1)' } }, detail: 'a.js was deleted' },
  { files: { 'a.sh': { before: 'f', after: 'f', modeChanged: true } }, detail: 'a.sh was modified' },
  { files: { 'logo.png': { after: null } }, detail: 'logo.png was added' },
  { task: 'Add a LICENSE', files: { 'LICENSE.txt': { after: 'MIT' } }, detail: 'the task asks for LICENSE.txt' },
  { task: 'Add py.typed', files: { 'calc/py.typed': { after: '' } }, detail: 'the task asks for calc/py.typed' },
  { task: 'Add an empty a.js', files: { 'a.js': { after: '' } }, detail: 'the task asks for a.js' },
  { task: 'Scaffold the app', files: { 'app.js': { after: '// Later.' } }, detail: 'the task asks for app.js' },
  { task: 'Add uploads/', newFolders: ['uploads'], detail: 'the task asks for the folder uploads' },
])('it is work that $detail', async ({ detail, ...work }) => {
  expect(await find(work)).toEqual({ detail, byDocs: false });
});

test.each([
  { what: 'a comment', files: COMMENTED },
  { what: 'an empty file', files: { 'sub.js': { after: '\n' } } },
  {
    what: 'an empty source file that the task names',
    task: 'Implement src/sub.js',
    files: { 'src/sub.js': { after: '' } },
  },
  {
    what: 'a named document, if the task names source too',
    task: 'Implement src/m.js as README.md says',
    files: { 'README.md': { after: 'Done.' } },
  },
  { what: 'a document that the task does not name', files: { 'NOTES.md': { after: 'Done.' } } },
  { what: 'a folder that the task does not name', newFolders: ['tmp'] },
  {
    what: 'code outside sourceExtensions',
    files: { 'a.py': { after: 'f()' } },
    verification: { sourceExtensions: ['.js'] },
  },
])('$what is no work', async (work) => expect(await find(work)).toBeNull());

test('white space is left to a reader, even for a task about documents', async () => {
  expect(await find({ task: 'Document the parser', files: INDENTED })).toMatchObject({ isOnlyLayout: true });
});

test.each([
  { task: 'Document the parser', files: COMMENTED },
  { task: 'Reformat the parser', files: INDENTED },
  { task: 'Tidy up <!-- runner allow: docs -->', files: INDENTED },
])('for the task $task, a cosmetic change counts as documentation', async (work) => {
  expect(await find(work)).toEqual({ detail: 'a.js counts as documentation', byDocs: true });
});
