/** What a confined program may do with one file or folder. Of two rules that both hold, the later one decides. */
export interface Rule {
  /** With links resolved. */
  path: string;
  access: 'writable' | 'readOnly' | 'hidden';
}
