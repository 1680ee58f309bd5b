import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { temporaryFolder, writeFiles } from '../rig/files.ts';

const SOURCES = {
  'npm/package/package.json': '{"name":"six","version":"1.0.0"}',
  'npm/package/index.js': 'module.exports = 6;\n',
  'py/six_or_so.py': 'SIX = 6\n',
  'py/six_or_so-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: six-or-so\nVersion: 1\n',
  'py/six_or_so-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
  'py/six_or_so-1.dist-info/RECORD': [
    'six_or_so.py',
    ...['METADATA', 'WHEEL', 'RECORD'].map((name) => `six_or_so-1.dist-info/${name}`),
  ]
    .map((name) => `${name},,\n`)
    .join(''),
  'go/example.com/six@v1.0.0/go.mod': 'module example.com/six\n',
  'go/example.com/six@v1.0.0/six.go': 'package six\n\nconst Six = 6\n',
  'rust/six-1.0.0/Cargo.toml': '[package]\nname = "six"\nversion = "1.0.0"\n',
  'rust/six-1.0.0/src/lib.rs': 'pub const SIX: i32 = 6;\n',
  'ruby/six.gemspec':
    "Gem::Specification.new('six', '1.0.0') { |s| s.summary = 'Six'; s.authors = ['Test']; s.files = ['lib/six.rb'] }\n",
  'ruby/lib/six.rb': 'SIX = 6\n',
  'php/six.php': '<?php const SIX = 6;\n',
  'jar/six.txt': '6\n',
  'nuget/Six.nuspec':
    '<package><metadata><id>Six</id><version>1.0.0</version><authors>Test</authors><description>Six</description></metadata></package>',
};

const PACK = `zip() { (cd "$1" && python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' "$OUT/$2" $(find * -type f)); }
mkdir -p "$OUT"/example.com/six/@v "$OUT"/org/example/six/1 "$OUT"/gems "$OUT"/nuget
tar czf "$OUT/six.tgz" -C npm package; tar czf "$OUT/six.crate" -C rust six-1.0.0
zip py six_or_so-1-py3-none-any.whl; zip go example.com/six/@v/v1.0.0.zip; zip php six.zip
zip jar org/example/six/1/six-1.jar; zip nuget nuget/Six.1.0.0.nupkg
cd ruby; gem build -q six.gemspec -o "$OUT/gems/six-1.0.0.gem" 2>&1`;

/** A server on loopback that is a registry for every package manager, with one small package for each. */
export async function startRegistry() {
  const folder = temporaryFolder();
  execFileSync('sh', ['-ec', PACK], {
    cwd: writeFiles(temporaryFolder(), SOURCES),
    env: { ...process.env, OUT: folder },
  });
  const server = createServer((request, response) => {
    const path = join(folder, decodeURIComponent(new URL(request.url, 'http://localhost').pathname));
    const file = [path, join(path, 'index.html')].find((each) => existsSync(each) && statSync(each).isFile());
    response.writeHead(file ? 200 : 404, {
      'content-type': file?.endsWith('.html') ? 'text/html' : 'application/json',
    });
    response.end(file ? readFileSync(file) : '');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const digest = (algorithm, name, encoding = 'hex') => hash(algorithm, readFileSync(join(folder, name)), encoding);
  const dist = {
    tarball: `${url}/six.tgz`,
    shasum: digest('sha1', 'six.tgz'),
    integrity: `sha512-${digest('sha512', 'six.tgz', 'base64')}`,
  };
  const wheel = 'six_or_so-1-py3-none-any.whl';
  const json = {
    six: {
      name: 'six',
      'dist-tags': { latest: '1.0.0' },
      time: { '1.0.0': '2020-01-01T00:00:00.000Z' },
      versions: { '1.0.0': { name: 'six', version: '1.0.0', dist } },
    },
    'example.com/six/@v/v1.0.0.info': { Version: 'v1.0.0' },
    'crates/config.json': { dl: `${url}/{crate}.crate` },
    'crates/3/s/six': { name: 'six', vers: '1.0.0', deps: [], features: {}, cksum: digest('sha256', 'six.crate') },
    'packages.json': {
      packages: {
        'test/six': {
          '1.0.0': {
            name: 'test/six',
            version: '1.0.0',
            autoload: { files: ['six.php'] },
            dist: { type: 'zip', url: `${url}/six.zip` },
          },
        },
      },
    },
  };
  writeFiles(folder, {
    ...Object.fromEntries(Object.entries(json).map(([name, value]) => [name, JSON.stringify(value)])),
    'simple/six-or-so/index.html': `<a href="/${wheel}#sha256=${digest('sha256', wheel)}">${wheel}</a>`,
    'example.com/six/@v/v1.0.0.mod': 'module example.com/six\n',
    'org/example/six/1/six-1.pom':
      '<project><modelVersion>4.0.0</modelVersion><groupId>org.example</groupId><artifactId>six</artifactId><version>1</version></project>',
  });
  return { url, folder };
}
