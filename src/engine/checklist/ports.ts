export interface ChecklistFile {
  path: string;
  read(): string;
  write(text: string): void;
  /** Call it before more than marks are overwritten. Returns where the copy is, or null if there is no file. */
  saveCopy(): string | null;
  assertWritable(): void;
  /** The specification files that lie beside it. */
  companions(): string[];
  /** Calls `listener` whenever the file may have changed. Returns how to stop. */
  watch(listener: () => void): () => void;
}
