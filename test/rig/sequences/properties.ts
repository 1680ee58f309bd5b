// What must hold after every step of a generated sequence.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const CONTENT = /\b(?:user|agent|meanwhile)-\d+\./g;
/** Snapshots and logs do not count: a person could not be expected to look there. */
const NO_PLACE_TO_LOOK = ['.git', 'snapshots', 'runs', 'rig', 'written'];

const contentIn = (text) => new Set(text.match(CONTENT));

function textUnder(folder) {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !NO_PLACE_TO_LOOK.includes(name))
    .map((entry) => {
      if (entry.isDirectory()) return textUnder(join(folder, entry.name));
      return entry.isFile() ? readFileSync(join(folder, entry.name), 'latin1') : '';
    })
    .join('\n');
}

/** Content must be in a plain file, in the index, or on a branch. */
export function lostContent(project, { isCutOff }) {
  const copies = isCutOff ? project.runs().map((id) => project.path(`.antigravity/runs/${id}/ignored`)) : [];
  const inFiles = contentIn([project.home, ...copies.filter(existsSync)].map(textUnder).join('\n'));
  const missing = [...contentIn(project.read('../written'))].filter((line) => !inFiles.has(line));
  if (missing.length === 0) return [];
  const inGit = contentIn(project.shell('git log -p --text --branches; git diff --cached --text'));
  return missing.filter((line) => !inGit.has(line)).map((line) => `${line} is lost`);
}

/** The runner's commits that are not in `known`, each with the content that it added. */
export function newCommits(project, known) {
  const ids = project.git('log', '--all', '--format=%H', '--grep=^Agy-Runner-Task: ').split('\n');
  return ids
    .filter((id) => id !== '' && !known.has(id))
    .map((id) => {
      const contentAt = (commit) => contentIn(project.shell(`git grep -h -e - ${commit} || true`));
      const before = contentAt(`${id}~`);
      return { id, added: [...contentAt(id)].filter((line) => !before.has(line)) };
    });
}

/** Each passing run of the check has listed the content that it was given. One of them must have seen it all. */
export function unverifiedContent(project, { id, added }) {
  const folder = project.path('../rig/passed');
  const runs = existsSync(folder) ? readdirSync(folder) : [];
  const seen = runs.map((name) => contentIn(readFileSync(join(folder, name), 'latin1')));
  const wasSeen = seen.some((lines) => added.every((line) => lines.has(line)));
  return wasSeen ? [] : [`commit ${id} holds ${added.join(' ')}, which no passing check saw together`];
}
