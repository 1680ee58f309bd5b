// The licences of what is bundled travel with it. The folder licenses/ has the texts that the packages do not ship.
import { existsSync, readdirSync, readFileSync } from 'node:fs';

/** A shorter file only names its licence. */
const MIN_CHARACTERS = 200;

function notice(title, ownFiles, name) {
  const kept = `licenses/${name.replace('@', '').replace('/', '-')}.txt`;
  const files = [...ownFiles, kept].filter(existsSync);
  const text = files.map((file) => readFileSync(file, 'utf8').trim()).join('\n\n');
  if (text.length < MIN_CHARACTERS) throw new Error(`${title} is bundled, and has no licence text. Put it in ${kept}.`);
  return `## ${title}\n\n${text}\n`;
}

function noticeOfPackage(folder) {
  const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, 'utf8'));
  const files = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|notice)/i.test(entry.name))
    .map((entry) => `${folder}/${entry.name}`);
  return notice(`${name} ${version} (${license})`, files, name);
}

/** Takes the packages' folders and the grammars' file names. Throws if one of them has no licence text. */
export function licenceNotices(packages, grammars) {
  // The grammar of TSX is a part of TypeScript's.
  const names = grammars.map((file) => file.replace(/\.\w+$/, '').replace('-tsx', '-typescript'));
  return [
    ...[...new Set(packages)].sort().map(noticeOfPackage),
    ...[...new Set(names)].sort().map((name) => notice(name, [], name)),
  ].join('\n');
}
