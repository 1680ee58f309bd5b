import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { DESKTOP, launchBrowser, openPage, PHONE } from '../rig/browser.ts';
import { independent, testCommand } from '../rig/lanes.ts';
import { playing } from '../rig/playing.ts';
import type { Project } from '../rig/project.ts';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
const HOSTILE =
  '<img src=x onerror=alert(1)> ![a](https://example.com/a.png) [b](javascript:alert(2)) </details></style>';
let browser: Browser;
let project: Project;

beforeAll(async () => {
  const tasks = independent('one', 'two', 'three').replace('Add two', `Add two ${HOSTILE}`);
  const plays = {
    1: 'cp "$HOME/pixel.png" "$AGY_RUNNER_EVIDENCE"; printf "n = \'%0900d\'\\n" 1 > wide.lua',
    '2.1': 'echo "n = 2" > two.lua; echo "Rate limit exceeded. Try again in 2 seconds." >&2; exit 1',
    2: `cp "$HOME/hostile" "$AGY_RUNNER_EVIDENCE"; cp "$HOME/hostile" two.html; cat "$HOME/hostile"; echo; echo "DOUBT: $(cat "$HOME/hostile")"; echo`,
    3: 'seq -f "n%g = 1" 50000 > long.lua',
  };
  const files = { '../pixel.png': Buffer.from(PIXEL, 'base64'), '../hostile': `${HOSTILE}\n` };
  project = playing({ tasks, plays, files, settings: { ...testCommand('true'), limits: { pauseSeconds: 2 } } });
  [browser] = await Promise.all([launchBrowser(), project.exits(0, '--jobs', '2')]);
});
afterAll(() => browser?.close());

test.each([
  ['a phone', 'light', PHONE, 'rgb(255, 255, 255)'],
  ['a phone', 'dark', PHONE, 'rgb(13, 17, 23)'],
  ['a desktop', 'light', DESKTOP, 'rgb(255, 255, 255)'],
])('on %s, %s, the page fits, loads nothing and runs nothing', async (_, colorScheme, device, background) => {
  const { page, happenings } = await openPage(browser, project.runFolder(), { ...device, colorScheme });
  await page.locator('img').scrollIntoViewIfNeeded();
  await page.waitForFunction(() => document.images[0].naturalWidth === 1);
  const seen = await page.evaluate(() => ({
    width: document.documentElement.scrollWidth,
    background: getComputedStyle(document.body).backgroundColor,
    links: [...document.links].filter((link) => !document.getElementById(link.hash.slice(1))).length,
    tasks: document.querySelectorAll('main > details.task').length,
  }));
  expect(seen).toEqual({ width: device.viewport.width, background, links: 0, tasks: 3 });
  expect(await page.locator('.verdict').innerText()).toMatch(/^Read first/);
  expect(await page.locator('.evidence pre').innerText()).toBe(`${HOSTILE}\n`);
  expect(happenings).toEqual([]);
});

test('the timeline has each lane and the wait', async () => {
  const { page } = await openPage(browser, project.runFolder(), DESKTOP);
  expect(await page.locator('.timeline > span').allInnerTexts()).toEqual(['Run', 'Lane 1', 'Lane 2', '']);
  expect(await page.locator('.lane .waiting').first().getAttribute('title')).toMatch(
    /^\d\. Add .*: Waiting for a limit/,
  );
});

test('a diff of 50,000 lines is all there, and is laid out a part at a time', async () => {
  const { page } = await openPage(browser, project.runFolder(), PHONE);
  const last = page.getByText('n50000 = 1');
  await page.locator('summary', { hasText: 'long.lua' }).click();
  expect(await last.isVisible()).toBe(false);
  await page.getByText('From line 49001').click();
  expect(await last.isVisible()).toBe(true);
});
