import type { Settings } from '../config/schema.ts';
import { anyOf } from '../text/patterns.ts';

export const LOCK_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|go\.sum|packages\.lock\.json|gradle\.lockfile|(yarn|Cargo|poetry|uv|Pipfile|pdm|Gemfile|composer)\.lock)$/;

const GENERATED = anyOf(
  LOCK_FILE,
  /(^|\/)(dist|vendor|_*generated_*|__snapshots__)\//,
  /\.(min\.(js|css)|map|snap|svg|pb\.\w+|(g|gen|generated|Designer)\.\w+)$|_pb2\w*\.pyi?$/,
);

const TEXT_THAT_IS_CODE =
  /(^|\/)(([\w.-]*requirements|constraints)[\w.-]*|requirements\/.*|CMakeLists|robots|runtime|conanfile|meson_options|ads|security|llms)\.txt$/i;
const BARE_DOCUMENT = /(^|\/)(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS|CONTRIBUTING|COPYING)$/i;

const SOURCE_FILE =
  /\.([cm]?[jt]sx?|vue|svelte|astro|py|go|rs|rb|php|java|kts?|scala|cs|fs|vb|swift|dart|exs?|lua|c|cc|cpp|h|hpp|sh|sql|s?css)$/;

const TEST_NAME = /[._-](test|spec)\.\w+$|(^|\/)test[_-][^/]*\.\w+$|[a-z0-9]Tests?\.(java|kt|cs|php)$/;
/** Tests, and what is there for their sake: helpers, mocks, fixtures and golden files. */
const TEST_SIDE = anyOf(
  TEST_NAME,
  /(^|\/)(tests?|__tests__|spec|e2e|cypress|[\w.]+\.(Unit|Integration)?Tests?)\/|(^|\/)tests?\.\w+$/,
  /(^|\/)((__)?(mocks|fixtures?|snapshots|goldens?)(__)?|test[_-]?(data|utils?|helpers?|support|files|cases|Fixtures))\//,
  /(^|\/)test(Utils?|Helpers?|[uU]til|ing[_-]?(utils|helpers))s?\.\w+$/,
  /\.(snap|golden)$|\.(mocks?|fixtures?|approved|verified|expected|golden)\.\w+$/,
);
const TEST_SET_UP = anyOf(
  /(^|\/)(conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml)|tox\.ini|[\w.]+\.runsettings|\.cargo\/config\.toml|\.config\/nextest\.toml)$/,
  /(^|\/)(jest|vitest|vite|karma|playwright|ava)\.(\w+\.)?(config|conf|setup|workspace)\.\w+$/,
  /(^|\/)(\.mocharc(\.\w+)?|\.taprc|bunfig\.toml|setupTests\.\w+|test[-.]?setup\.\w+)$/,
  /(^|\/)(phpunit(\.dist)?\.xml(\.dist)?|\.rspec|CTestCustom\.cmake)$/,
);

export const hasExtension = (path: string, extensions: readonly string[]): boolean =>
  extensions.some((extension) => path.toLowerCase().endsWith(`.${extension.toLowerCase().replace(/^\*?\./, '')}`));

export const isDocument = (path: string, { documentationExtensions }: Settings['verification']): boolean =>
  BARE_DOCUMENT.test(path) || (hasExtension(path, documentationExtensions) && !TEXT_THAT_IS_CODE.test(path));

export const isTestFile = (path: string): boolean => TEST_SIDE.test(path) && !isNoteOnTests(path);

/** A README among the tests is no test, but a Markdown file among their data may be a golden file. */
const isNoteOnTests = (path: string): boolean => /\.md$/i.test(path) && !/fixture|golden|snapshot|data/i.test(path);

/** By its name alone, which is enough to decide what to read first. */
export const isGenerated = (path: string): boolean => GENERATED.test(path);

export const isSourceFile = (path: string): boolean => SOURCE_FILE.test(path);

export const isNamedAsTest = (path: string): boolean =>
  isSourceFile(path) && (TEST_NAME.test(path) || /(^|\/)(tests?|__tests__)\/(?!__init__|conftest)[^/]+$/.test(path));

export const isTestSetUp = (path: string): boolean => TEST_SET_UP.test(path);
