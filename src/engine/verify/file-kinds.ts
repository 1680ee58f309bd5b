import type { Settings } from '../config/schema.ts';

export const LOCK_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|bun\.lockb?|go\.sum|packages\.lock\.json|gradle\.lockfile|(yarn|Cargo|poetry|uv|Pipfile|pdm|Gemfile|composer)\.lock)$/;

const TEXT_THAT_IS_CODE =
  /(^|\/)(([\w.-]*requirements|constraints)[\w.-]*|requirements\/.*|CMakeLists|robots|runtime|conanfile|meson_options|ads|security|llms)\.txt$/i;
const BARE_DOCUMENT = /(^|\/)(README|LICEN[CS]E|CHANGELOG|NOTICE|AUTHORS|CONTRIBUTING|COPYING)$/i;

const TEST_FILE =
  /(^|\/)(tests?|__tests__|__mocks__|__snapshots__|spec|e2e|testdata|[\w.]+\.(Unit|Integration)?Tests?)\/|[._-](test|spec)\.\w+$|(^|\/)(test[_-][^/]*|tests?)\.\w+$|[a-z0-9]Tests?\.(java|kt|cs|php)$|\.snap$/;
const TEST_SET_UP =
  /(^|\/)(conftest\.py|sitecustomize\.py|\.?pytest\.(ini|toml)|tox\.ini|\.mocharc(\.\w+)?|(jest|vitest|vite|karma|playwright)\.(config|conf|setup|workspace)\.\w+|setupTests\.\w+|test[-.]?setup\.\w+|[\w.]+\.runsettings|phpunit\.xml(\.dist)?|\.cargo\/config\.toml)$/;

export const hasExtension = (path: string, extensions: readonly string[]): boolean =>
  extensions.some((extension) => path.toLowerCase().endsWith(`.${extension.toLowerCase().replace(/^\*?\./, '')}`));

export const isDocument = (path: string, { documentationExtensions }: Settings['verification']): boolean =>
  BARE_DOCUMENT.test(path) || (hasExtension(path, documentationExtensions) && !TEXT_THAT_IS_CODE.test(path));

export const isTestFile = (path: string): boolean => TEST_FILE.test(path) && !/\.md$/i.test(path);
export const isTestSetUp = (path: string): boolean => TEST_SET_UP.test(path);
