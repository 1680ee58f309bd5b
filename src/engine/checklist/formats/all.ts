import { backlog } from './backlog.ts';
import { bmad } from './bmad.ts';
import { conductor } from './conductor.ts';
import type { PlanFormat } from './format.ts';
import { gsd } from './gsd.ts';
import { kiro } from './kiro.ts';
import { openSpec } from './openspec.ts';
import { plain } from './plain.ts';
import { ralph } from './ralph.ts';
import { specKit } from './spec-kit.ts';
import { superpowers } from './superpowers.ts';
import { taskMaster } from './task-master.ts';

/** The first that recognises a file reads it. */
export const FORMATS: PlanFormat[] = [
  ralph,
  taskMaster,
  backlog,
  kiro,
  openSpec,
  specKit,
  conductor,
  bmad,
  gsd,
  superpowers,
  plain,
];
