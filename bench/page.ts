import { statSync } from 'node:fs';
import { join } from 'node:path';
import { launchBrowser, openPage, PHONE } from '../test/rig/browser.ts';
import { playing } from '../test/rig/playing.ts';
import { ms, report } from './measure.ts';

/** `report.html` of 500 tasks, one of which adds 50,000 lines. It needs Chromium. */
export async function page() {
  const tasks = Array.from({ length: 500 }, (_, index) => `- [ ] ${index + 1}. Add part ${index + 1}\n`).join('');
  const project = playing({
    tasks,
    plays: { 250: 'seq -f "local value%g = compute(first, second)" 50000 > long.lua' },
  });
  await project.exits(0, '--quiet');
  const size = `${(statSync(join(project.runFolder(), 'report.html')).size / 1e6).toFixed(1)} MB`;
  const browser = await launchBrowser();
  await openPage(browser, project.runFolder(), PHONE);
  const started = performance.now();
  const opened = await openPage(browser, project.runFolder(), PHONE);
  const drawn = () => opened.page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  await drawn();
  const loaded = performance.now();
  await opened.page.evaluate(() => {
    const file = document.querySelector('.part').parentElement;
    file.open = true;
    file.parentElement.open = true;
  });
  await drawn();
  report('The page of 500 tasks and 50,000 lines: first drawn', ms(loaded - started), size);
  report('The same: its longest file opened', ms(performance.now() - loaded), '');
  await browser.close();
}
