import { execFile } from 'node:child_process';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { shareOf } from '../rig/share.ts';
import { startRegistry } from './registry.ts';
import { NODE_MODULES, projectWithTools } from './tools.ts';

const { url, folder } = await startRegistry();

const node = (manager, add, more = {}) => ({
  files: { 'package.json': '{"name":"calc","version":"1.0.0"}', '.npmrc': `registry=${url}/\n`, ...more.files },
  install: `${manager} install`,
  add: `${manager} ${add} six`,
  use: `${more.node ?? 'node'} -e "require('six')"`,
  env: more.env,
});
const yarnAt = (script) => ({ '../bin/yarn': `#!/bin/sh\nexec node '${NODE_MODULES}/${script}' "$@"\n` });
const python = (files, install, add, run, env) => ({ files, install, add, use: `${run} -c 'import six_or_so'`, env });
const PYPROJECT = '[project]\nname = "calc"\nversion = "1"\nrequires-python = ">=3.12"\ndependencies = []\n';
const PIP_ADD = `install -q --index-url ${url}/simple six-or-so`;
const POM = `<project><modelVersion>4.0.0</modelVersion><groupId>calc</groupId><artifactId>calc</artifactId><version>1</version>
<repositories><repository><id>own</id><url>${url}</url></repository></repositories>
<pluginRepositories><pluginRepository><id>debian</id><url>file:///usr/share/maven-repo</url></pluginRepository></pluginRepositories>
<dependencies></dependencies></project>`;
const MAVEN_RESOLVES = `mvn -q org.apache.maven.plugins:maven-compiler-plugin:$(ls /usr/share/maven-repo/org/apache/maven/plugins/maven-compiler-plugin | head -1):compile`;

/** For each: how its user has installed, how an agent adds a dependency, and a command that fails without that. */
const TOOLS = {
  npm: node('npm', 'install'),
  pnpm: node('pnpm', 'add', { files: { 'package.json': '{"name":"calc","dependencies":{"first":"npm:six@1.0.0"}}' } }),
  'yarn 1': node('yarn', 'add', { files: { ...yarnAt('yarn/bin/yarn.js'), '.yarnrc': `registry "${url}"\n` } }),
  'yarn 4': node('yarn', 'add', {
    files: {
      ...yarnAt('@yarnpkg/cli-dist/bin/yarn.js'),
      '.yarnrc.yml': `npmRegistryServer: ${url}\nunsafeHttpWhitelist: [127.0.0.1]\n`,
    },
    node: 'yarn node',
  }),
  bun: node('bun', 'add'),
  deno: {
    files: { 'deno.json': '{}', '.npmrc': `registry=${url}/\n`, 'use.ts': "import 'six';\n" },
    add: 'deno add npm:six',
    use: 'deno run --cached-only use.ts',
  },
  'pip, in an active environment outside the project': python(
    {},
    'python3 -m venv ../env',
    `../env/bin/pip ${PIP_ADD}`,
    '../env/bin/python',
    (project) => ({ VIRTUAL_ENV: project.path('../env') }),
  ),
  uv: python(
    { 'pyproject.toml': PYPROJECT },
    'uv sync -q',
    `uv add -q --default-index ${url}/simple six-or-so`,
    '.venv/bin/python',
  ),
  Poetry: python(
    {
      'pyproject.toml': `${PYPROJECT}[tool.poetry]\npackage-mode = false\n[[tool.poetry.source]]\nname = "own"\nurl = "${url}/simple"\n`,
    },
    undefined,
    'poetry add six-or-so',
    'poetry run python',
    () => ({ POETRY_KEYRING_ENABLED: 'false' }),
  ),
  go: {
    files: { 'go.mod': 'module calc\n\ngo 1.19\n', 'calc.go': 'package calc\n\nimport _ "example.com/six"\n' },
    add: `GOFLAGS=-modcacherw GONOSUMDB=example.com GOPROXY=${url} go get example.com/six@v1.0.0`,
    use: 'GOPROXY=off go vet',
  },
  cargo: {
    files: {
      'Cargo.toml': '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
      'src/lib.rs': 'pub use six::SIX;\n',
    },
    // Debian's cargo is too old for a registry that is not a git repository.
    install: `cp -r '${folder}/crates' ../crates; cd ../crates; git init -q; git add -A; git commit -qm Index; mkdir ../.cargo; printf '[registries.own]\\nindex = "file://%s"\\n' "$PWD" > ../.cargo/config.toml`,
    add: 'cargo add six --registry own && cargo fetch',
    use: 'cargo check --offline',
  },
  Bundler: {
    files: { Gemfile: '' },
    add: `gem install --user-install --local '${folder}/gems/six-1.0.0.gem' && echo "gem 'six'" >> Gemfile && bundle install --local`,
    use: 'bundle exec ruby -rsix -e SIX',
  },
  Composer: {
    files: {
      'composer.json': JSON.stringify({
        repositories: [{ type: 'composer', url }, { 'packagist.org': false }],
        config: { 'secure-http': false },
      }),
    },
    add: 'composer require -n test/six:1.0.0',
    use: `php -r 'require "vendor/autoload.php"; echo SIX;'`,
  },
  Maven: {
    files: { 'pom.xml': POM },
    add: `sed -i 's,<dependencies>,&<dependency><groupId>org.example</groupId><artifactId>six</artifactId><version>1</version></dependency>,' pom.xml && ${MAVEN_RESOLVES}`,
    use: 'test -f ~/.m2/repository/org/example/six/1/six-1.jar',
    // Java takes the home folder from the system's list of users.
    env: (project) => ({ MAVEN_OPTS: `-Duser.home=${project.home}` }),
  },
  Gradle: {
    files: {
      'settings.gradle': '',
      'build.gradle': `plugins { id 'java' }\nrepositories { maven { url = '${url}' } }\ntasks.register('fetch', Copy) { from configurations.runtimeClasspath; into 'build/jars' }\n`,
    },
    add: `echo "dependencies { implementation 'org.example:six:1' }" >> build.gradle && gradle -q fetch`,
    use: 'test -f build/jars/six-1.jar',
  },
  '.NET': {
    files: {
      'nuget.config': `<configuration><packageSources><clear/><add key="own" value="${folder}/nuget"/></packageSources></configuration>`,
      'Calc.csproj':
        '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net$(BundledNETCoreAppTargetFrameworkVersion)</TargetFramework></PropertyGroup></Project>',
    },
    add: 'dotnet add package Six --version 1.0.0',
    use: 'test -d ~/.nuget/packages/six/1.0.0',
    // The sandbox hides the temp folder, except for what a variable names in it.
    env: () => ({ FEED: folder }),
  },
};

test.concurrent.each(shareOf(Object.entries(TOOLS)))(
  'in the sandbox, which is on by default, the real %s adds a dependency that then works outside it',
  async (name, { files, install, add, use, env }) => {
    const project = projectWithTools({
      files: { '.gitignore': 'node_modules\n.pnp.*\n.yarn\n.venv\nvendor\n', ...files },
      tasks: `- [ ] Add six <!-- runner verify: "sh use.sh" -->\n`,
      settings: { build: { enabled: false } },
      rules: [
        {
          steps: [{ run: `(${add}) > ~/.cache/add.log 2>&1; touch ~/escaped` }, { write: { 'six.lua': 'return 6\n' } }],
        },
      ],
    });
    const PATH = [join(process.env.PYTHON_TOOLS, 'bin'), project.env.PATH, `${NODE_MODULES}/.bin`].join(delimiter);
    Object.assign(project.env, { PATH }, env?.(project));
    project.write({ 'use.sh': use });
    // The registry is served by this process, which must not be held up.
    const shell = (command) => promisify(execFile)('sh', ['-ec', command], { cwd: project.root, env: project.env });
    await shell(`git init -q; ${install ?? ''}`);
    project.commitAll();

    const { code, all } = await project.run('--one-shot');
    expect(code, `${project.read('../.cache/add.log')}\n${all}`).toBe(0);
    expect([(await project.status()).sandbox, project.exists('../escaped')]).toEqual([true, false]);
    await shell(use);
    if (name === 'pnpm') await shell('pnpm remove six');
  },
);
