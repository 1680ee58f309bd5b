import { join } from 'node:path';
import { namesIn } from '../../store/folders.ts';
import type { Folder } from '../toolchain.ts';

const MAX_FILES_READ = 5;

/** The files with such a name that lie directly in one of these folders. Detection runs often, so it goes no deeper. */
export const filesIn = (folder: Folder, subfolders: string[], name: RegExp): string[] =>
  subfolders
    .filter((inner) => inner === '.' || folder.subfolders.includes(inner))
    .flatMap((inner) => {
      const names = inner === '.' ? folder.names : namesIn(join(folder.absolute, inner));
      return names.filter((each) => name.test(each)).map((each) => `${inner}/${each}`);
    });

/** Whether a JavaScript test in the usual places has this text. */
export const doTestsMention = (folder: Folder, text: string): boolean =>
  filesIn(folder, ['.', 'test', 'tests'], /[._](test|spec)\.[cm]?[jt]sx?$/)
    .slice(0, MAX_FILES_READ)
    .some((path) => folder.read(path).includes(text));
