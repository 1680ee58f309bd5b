import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import which from 'which';

export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, deviceScaleFactor: 2 };
export const DESKTOP = { viewport: { width: 1100, height: 800 } };

/** The Chromium that is on the PATH. */
export const launchBrowser = () => chromium.launch({ executablePath: which.sync('chromium') });

/** Opens a run's page with no network. `happenings` are its requests for anything else, its dialogs and its errors. */
export async function openPage(browser, runFolder, options) {
  const page = await browser.newPage({ ...options, offline: true });
  const address = pathToFileURL(join(runFolder, 'report.html')).href;
  const happenings = [];
  page.on('request', (request) => request.url() !== address && happenings.push(request.url()));
  page.on('dialog', (dialog) => happenings.push(dialog.message()) && dialog.dismiss());
  page.on('console', (message) => happenings.push(message.text()));
  await page.goto(address);
  return { page, happenings };
}
