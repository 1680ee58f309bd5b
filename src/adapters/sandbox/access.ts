/** What a program, and all that it starts, may do with files. It may read all else, and write nothing else. */
export interface Access {
  /** Files and folders. One that does not exist is passed over. */
  writable: string[];
  /** Exceptions to those. Where paths lie inside each other, the innermost decides. */
  readOnly: string[];
  /** What it cannot even read. */
  hidden: string[];
}

export interface Rule {
  /** With links resolved. */
  path: string;
  access: keyof Access;
}
