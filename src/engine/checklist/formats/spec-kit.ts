import { FAIL_FIRST } from '../permissions.ts';
import { markdownFormat } from './markdown.ts';

const TESTS_HEADING = /^\W*Tests for\b/i;

export const specKit = markdownFormat({
  name: 'spec-kit',
  places: ['specs/*/tasks.md', '.specify/specs/*/tasks.md'],
  documents: ['/.specify/memory/constitution.md', 'data-model.md', 'contracts/**', 'research.md', 'quickstart.md'],
  unit: 'box',
  recognises: (path, { items }) => /(^|\/)specs\/\d+-[^/]+\/tasks\.md$/.test(path) || items[0]?.number === 'T001',

  /** Its template says once that tests must fail first, and means it for the tests of every story. */
  refine(_boxes, { sections }) {
    const ofTests = sections.filter(({ headings, hasBoxes }) => hasBoxes && TESTS_HEADING.test(headings.at(-1) ?? ''));
    const lines = ofTests.length > 0 ? sections.flatMap(({ prose }) => prose.split('\n')) : [];
    const rule = lines.find((line) => /\btests?\b/i.test(line) && FAIL_FIRST.test(line));
    for (const section of ofTests) if (rule && !FAIL_FIRST.test(section.prose)) section.prose += `${rule}\n`;
  },
});
