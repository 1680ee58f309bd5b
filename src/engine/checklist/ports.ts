export interface ChecklistFile {
  path: string;
  read(): string;
  write(text: string): void;
  assertWritable(): void;
  /** The specification files that lie beside it. */
  companions(): string[];
  /** Calls `listener` whenever the file may have changed. Returns how to stop. */
  watch(listener: () => void): () => void;
}
