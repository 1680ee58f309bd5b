import { XMLParser, XMLValidator } from 'fast-xml-parser';
import type { TestResult } from '../../../engine/verify/checks.ts';
import type { Report } from './reader.ts';

export interface Element {
  [name: string]: string | Element[] | undefined;
}

const parser = new XMLParser({
  ignoreAttributes: false,
  attributeNamePrefix: '@',
  alwaysCreateTextNode: true,
  parseTagValue: false,
  processEntities: false,
  isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
});

const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

export const attribute = (element: Element | undefined, name: string): string =>
  String(element?.[`@${name}`] ?? '').replace(
    /&(lt|gt|amp|quot|apos);/g,
    (_, entity: string) => ENTITIES[entity] ?? '',
  );

/** Every element called `name`, at any depth. */
export function elements(parent: Element, name: string): Element[] {
  return Object.entries(parent).flatMap(([key, children]) => {
    if (!Array.isArray(children) || key === '#text') return [];
    return key === name ? children : children.flatMap((child) => elements(child, name));
  });
}

/** The parser alone would accept a file that is cut short. */
export function readXml(text: string | null, read: (document: Element) => Report): Report {
  const xml = text?.replace(/^\ufeff/, '') ?? '';
  return XMLValidator.validate(xml) === true ? read(parser.parse(xml)) : { tests: [], whole: false };
}

export function readJunit(
  text: string | null,
  resultOf: (testCase: Element, status: TestResult['status']) => TestResult,
): Report {
  return readXml(text, (document) => ({
    tests: elements(document, 'testcase').map((testCase) => resultOf(testCase, statusOf(testCase))),
    whole: 'testsuite' in document || 'testsuites' in document,
  }));
}

function statusOf(testCase: Element): TestResult['status'] {
  if (testCase.failure || testCase.error) return 'failed';
  // ctest and GoogleTest say it in attributes.
  const said = `${attribute(testCase, 'status')} ${attribute(testCase, 'result')}`;
  if (testCase.skipped || /disabled|not ?_?run|skip|suppressed|ignored|pending/i.test(said)) return 'skipped';
  return /fail|error/i.test(said) ? 'failed' : 'passed';
}
