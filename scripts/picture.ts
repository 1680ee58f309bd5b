// npm run picture: runs the demo, and saves its dashboard and its report as the README's pictures. It needs Chromium.
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DESKTOP, launchBrowser, openPage, PHONE } from '../test/rig/browser.ts';
import setup from '../test/rig/global-setup.ts';
import { svgOf } from '../test/rig/picture.ts';
import { Project } from '../test/rig/project.ts';
import { Terminal } from '../test/rig/terminal.ts';

process.on('exit', setup());
const project = new Project({ tasks: null, settings: null }).offerSandbox();
const terminal = new Terminal(project, ['demo', '--jobs', '3'], { cols: 118, rows: 28 });
await terminal.shows(/✓.3\. Format[\s\S]*Lane 3/);
terminal.type('3');
for (let moves = 0; moves < 20 && !/›3\. Format/.test(terminal.text()); moves++) {
  terminal.type(/›[12]\. /.test(terminal.text()) ? ']' : '[');
  await new Promise((drawn) => setTimeout(drawn, 100));
}
terminal.type('cUse Intl.NumberFormat, so that 1,250.00 gets its comma.\r');
await terminal.shows(/1 comment to send[\s\S]*gets its comma/);
writeFileSync('docs/dashboard.svg', svgOf(terminal.screen));
await terminal.shows('✓ Completed');
terminal.type('my');
await terminal.exit;

const [, workspace] = /attach -w (\S+)/.exec(terminal.raw);
const runs = join(workspace, '.antigravity/runs');
const browser = await launchBrowser();
const pictureOf = async (options, height) => {
  const viewport = { ...options.viewport, height };
  const { page } = await openPage(browser, join(runs, readdirSync(runs).at(-1)), { ...options, viewport });
  return `<img height="${height}" src="data:image/png;base64,${(await page.screenshot()).toString('base64')}">`;
};
const pictures = [
  await pictureOf({ ...DESKTOP, viewport: { width: 860 } }, 900),
  await pictureOf({ ...PHONE, colorScheme: 'dark' }, 900),
];
const both = await browser.newPage({ viewport: { width: 1298, height: 932 } });
await both.setContent(`<body style="margin:16px;display:flex;gap:16px;background:#8c959f">${pictures.join('')}`);
await both.screenshot({ path: 'docs/report.png' });
await browser.close();
