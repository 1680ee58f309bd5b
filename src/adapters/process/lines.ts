/** Cuts a stream of text into lines. Of a line longer than `most`, only the start and the end are kept. */
export class LineSplitter {
  private head = '';
  private tail = '';

  constructor(
    private readonly most: number,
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
    if (this.head.length < this.most) this.head += text;
    else if (text !== '') this.tail = (text.length > 4000 ? text : this.tail + text).slice(-4000);
  }

  private emit(): void {
    const { head, tail } = this;
    [this.head, this.tail] = ['', ''];
    this.onLine(tail === '' ? head.replace(/\r$/, '') : `${head.slice(0, 4000)} … ${tail}`, tail !== '');
  }
}
