const KEPT_CHARACTERS = 4000;

/** Cuts a stream of text into lines. Of a line longer than `maxLength`, only the start and the end are kept. */
export class LineSplitter {
  private head = '';
  private tail = '';

  constructor(
    private readonly maxLength: number,
    private readonly onLine: (line: string, wasCut: boolean) => void,
  ) {}

  push(text: string): void {
    let from = 0;
    for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', from)) {
      this.add(text.slice(from, end));
      this.emit();
      from = end + 1;
    }
    this.add(text.slice(from));
  }

  end(): void {
    if (this.head !== '') this.emit();
  }

  private add(text: string): void {
    if (this.head.length < this.maxLength) this.head += text;
    else if (text.length > KEPT_CHARACTERS) this.tail = text.slice(-KEPT_CHARACTERS);
    else this.tail = (this.tail + text).slice(-KEPT_CHARACTERS);
  }

  private emit(): void {
    const wasCut = this.tail !== '';
    const line = wasCut ? `${this.head.slice(0, KEPT_CHARACTERS)} … ${this.tail}` : this.head.replace(/\r$/, '');
    this.head = '';
    this.tail = '';
    this.onLine(line, wasCut);
  }
}

/**
 * At least the last `kept` characters of a stream of text. Its pieces are joined only when it is read, because V8 frees
 * large strings late, and a flood would fill the memory with them.
 */
export class TextEnd {
  private pieces: string[] = [];
  private length = 0;

  constructor(private readonly kept: number) {}

  get text(): string {
    return this.pieces.join('').slice(-2 * this.kept);
  }

  add(piece: string): void {
    this.pieces.push(piece);
    this.length += piece.length;
    if (this.length <= 2 * this.kept) return;
    let dropped = 0;
    for (const { length } of this.pieces) {
      if (this.length - length < this.kept) break;
      this.length -= length;
      dropped++;
    }
    this.pieces.splice(0, dropped);
  }

  restart(piece = ''): void {
    this.pieces = [];
    this.length = 0;
    this.add(piece);
  }
}

/** Null if the line is no JSON. */
export function parseJson(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}
