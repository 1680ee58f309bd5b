// For each runner: a project with tests of add and mul, where its code and tests are, and edits to them.

import { cpSync, existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

/** `functionOf` and `testOf` write one function and one test; `inCode` and `inTests` put them in a file. */
function project({ code, tests, functionOf, testOf, inCode, inTests, skip, files = {}, setUp }) {
  const mul = functionOf('mul', 'a * b');
  const testMul = testOf('mul', 6);
  return {
    files: { ...files, [code]: inCode(functionOf('add', 'a + b') + mul), [tests]: inTests(testOf('add', 5) + testMul) },
    code,
    tests,
    setUp,
    first: [testMul, testOf('sub', 1) + testMul],
    feature: [mul, functionOf('sub', 'a - b') + mul],
    skip: [testMul, skip(testMul)],
  };
}

const RUBY = { code: 'lib/calc.rb', functionOf: (name, body) => `def ${name}(a, b) = ${body}\n`, inCode: String };
const MINITEST = {
  ...RUBY,
  tests: 'test/calc_test.rb',
  testOf: (name, value) => `  def test_${name}\n    assert_equal ${value}, ${name}(3, 2)\n  end\n`,
  inTests: (body) => `require 'minitest/autorun'\nrequire 'calc'\nclass CalcTest < Minitest::Test\n${body}end\n`,
  skip: (test) => test.replace('    assert', '    skip\n    assert'),
};

const JAVA = {
  code: 'src/main/java/Calc.java',
  tests: 'src/test/java/CalcTest.java',
  functionOf: (name, body) => `  static int ${name}(int a, int b) { return ${body}; }\n`,
  inCode: (body) => `class Calc {\n${body}}\n`,
  testOf: (name, value) => `  @Test public void ${name}() { Assert.assertEquals(${value}, Calc.${name}(3, 2)); }\n`,
  inTests: (body) => `import org.junit.*;\npublic class CalcTest {\n${body}}\n`,
  skip: (test) => `  @Ignore${test}`,
};

const DEBIANS_REPOSITORY = '/usr/share/maven-repo';

function pom() {
  const plugins = ['compiler', 'resources', 'surefire'].map((name) => {
    const versions = readdirSync(`${DEBIANS_REPOSITORY}/org/apache/maven/plugins/maven-${name}-plugin`);
    const newest = versions.sort((one, other) => one.localeCompare(other, 'en', { numeric: true })).at(-1);
    return `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${newest}</version></plugin>`;
  });
  return `<project><modelVersion>4.0.0</modelVersion><groupId>calc</groupId><artifactId>calc</artifactId><version>1</version>
<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugins.join('')}</plugins></build></project>\n`;
}

const csproj = (properties, items) => `<Project Sdk="Microsoft.NET.Sdk">
<PropertyGroup><TargetFramework>net10.0</TargetFramework><ImplicitUsings>enable</ImplicitUsings><NuGetAudit>false</NuGetAudit>${properties}</PropertyGroup>
<ItemGroup>${items}</ItemGroup></Project>\n`;

/** No test framework can be had offline, but the SDK holds all of VSTest. So this is the smallest adapter for it. */
const ADAPTER = `using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;
using System.Reflection;
public class FactAttribute : Attribute { public string Skip { get; set; } }
[FileExtension(".dll"), DefaultExecutorUri(Id), ExtensionUri(Id)]
public class Adapter : ITestExecutor, ITestDiscoverer {
  const string Id = "executor://tiny";
  public void RunTests(IEnumerable<string> files, IRunContext context, IFrameworkHandle handle) {
    var tests = from file in files from type in Assembly.LoadFrom(file).GetTypes() from method in type.GetMethods()
      where method.IsDefined(typeof(FactAttribute)) select (file, method);
    foreach (var (file, method) in tests) {
      var testCase = new TestCase(method.DeclaringType.Name + "." + method.Name, new Uri(Id), file);
      handle.RecordResult(new TestResult(testCase) { Outcome = OutcomeOf(method) });
    }
  }
  static TestOutcome OutcomeOf(MethodInfo method) {
    if (method.GetCustomAttribute<FactAttribute>().Skip != null) return TestOutcome.Skipped;
    return (bool)method.Invoke(null, null) ? TestOutcome.Passed : TestOutcome.Failed;
  }
  public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) { }
  public void DiscoverTests(IEnumerable<string> files, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink) { }
  public void Cancel() { }
}
`;

const ctestOf = (name, value) => `add_test(NAME ${name} COMMAND calc ${name} ${value})\n`;

export const OTHERS = {
  minitest: project(MINITEST),
  'minitest behind rake': project({
    ...MINITEST,
    files: { Rakefile: "require 'rake/testtask'\nRake::TestTask.new { |t| t.pattern = 'test/*_test.rb' }\n" },
  }),
  RSpec: project({
    ...RUBY,
    tests: 'spec/calc_spec.rb',
    testOf: (name, value) => `  it('${name}') { expect(${name}(3, 2)).to eq(${value}) }\n`,
    inTests: (body) => `require 'calc'\nRSpec.describe 'calc' do\n${body}end\n`,
    skip: (test) => test.replace('it(', 'xit('),
  }),
  PHPUnit: project({
    code: 'src/calc.php',
    tests: 'tests/CalcTest.php',
    functionOf: (name, body) => `function ${name}($a, $b) { return ${body.replace(/[ab]/g, '$$$&')}; }\n`,
    inCode: (body) => `<?php\n${body}`,
    testOf: (name, value) => `  public function test_${name}() { $this->assertSame(${value}, ${name}(3, 2)); }\n`,
    inTests: (body) =>
      `<?php\nrequire __DIR__ . '/../src/calc.php';\nclass CalcTest extends PHPUnit\\Framework\\TestCase {\n${body}}\n`,
    skip: (test) => test.replace('{ ', () => '{ $this->markTestSkipped(); '),
  }),
  'CMake with ctest': project({
    code: 'calc.c',
    tests: 'CMakeLists.txt',
    functionOf: (name, body) => `  if (!strcmp(words[1], "${name}")) return (${body}) != atoi(words[2]);\n`,
    inCode: (body) =>
      `#include <stdlib.h>\n#include <string.h>\nint main(int count, char **words) {\n  int a = 3, b = 2;\n${body}  return 1;\n}\n`,
    testOf: ctestOf,
    inTests: (body) =>
      `cmake_minimum_required(VERSION 3.20)\nproject(calc C)\nenable_testing()\nadd_executable(calc calc.c)\n${body}`,
    skip: (test) => `${test}set_tests_properties(mul PROPERTIES DISABLED TRUE)\n`,
  }),
  Maven: project({
    ...JAVA,
    setUp(folder) {
      const repository = join(folder.home, 'repository');
      cpSync(DEBIANS_REPOSITORY, repository, { recursive: true, dereference: true, filter: existsSync });
      folder.write({ 'pom.xml': pom(), '.mvn/maven.config': `-o\n-Dmaven.repo.local=${repository}\n` });
    },
  }),
  Gradle: project({
    ...JAVA,
    files: {
      'settings.gradle': '',
      'build.gradle':
        "plugins { id 'java' }\ndependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n",
    },
  }),
  '.NET with VSTest': project({
    code: 'Calc/Calc.cs',
    tests: 'Calc.Tests/CalcTests.cs',
    functionOf: (name, body) => `  public static int ${name}(int a, int b) => ${body};\n`,
    inCode: (body) => `public class Calc {\n${body}}\n`,
    testOf: (name, value) => `  [Fact] public static bool ${name}() => Calc.${name}(3, 2) == ${value};\n`,
    inTests: (body) => `public class CalcTests {\n${body}}\n`,
    skip: (test) => test.replace('[Fact]', '[Fact(Skip = "later")]'),
    files: {
      'nuget.config': '<configuration><packageSources><clear/></packageSources></configuration>',
      'Calc.slnx': '<Solution><Project Path="Calc.Tests/Calc.Tests.csproj"/></Solution>',
      'Calc/Calc.csproj': csproj('', ''),
      'Adapter/Adapter.cs': ADAPTER,
      'Adapter/Tiny.TestAdapter.csproj': csproj(
        '',
        '<Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll"/>',
      ),
      'Calc.Tests/Calc.Tests.csproj': csproj(
        '<IsTestProject>true</IsTestProject><GenerateRuntimeConfigurationFiles>true</GenerateRuntimeConfigurationFiles>',
        '<ProjectReference Include="../Calc/Calc.csproj"/><ProjectReference Include="../Adapter/Tiny.TestAdapter.csproj"/>' +
          '<Reference Include="$(MSBuildExtensionsPath)testhost.dll"/>',
      ),
    },
  }),
};
