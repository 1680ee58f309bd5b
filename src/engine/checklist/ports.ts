export interface PlanDocument {
  path: string;
  /** Null if it is larger than `maxBytes`, or is no text. */
  read(maxBytes: number): string | null;
}

export interface ChecklistFile {
  path: string;
  exists(): boolean;
  read(): string;
  write(text: string): void;
  /** Call it before more than marks are overwritten. Returns where the copy is, or null if there is no file. */
  saveCopy(): string | null;
  /** These take a workspace and a path in it. */
  moveFrom(root: string, path: string): void;
  moveTo(root: string, path: string): void;
  assertWritable(): void;
  /** The files that these globs find: from its folder, or with a first slash from `workspace`. */
  documents(globs: string[], workspace: string): PlanDocument[];
  /** Null if the file is missing, a link, larger than `maxBytes`, or no text. */
  readDocument(path: string, maxBytes: number): string | null;
  /** For a checklist that is yet to be written. */
  makeFolder(): void;
  /** Calls `listener` whenever the file may have changed. Returns how to stop. */
  watch(listener: () => void): () => void;
}
