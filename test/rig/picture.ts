const PALETTE = ['#282c34', '#f0717b', '#98c379', '#e5c07b', '#61afef', '#c678dd', '#56c6d2', '#dcdfe4'];
const [BACKGROUND, FOREGROUND] = ['#1b1e24', '#dcdfe4'];
const [WIDTH, HEIGHT, MARGIN] = [8.4, 19, 14];

/** Box characters as strokes from the cell's centre, so that they join whatever font the reader has. */
const STROKES = { '─': 'lr', '━': 'lr', '│': 'ud', '╭': 'rd', '╮': 'ld', '╰': 'ru', '╯': 'lu', '┬': 'lrd', '┴': 'lru' };
const TOWARDS = { l: `h${-WIDTH / 2}`, r: `h${WIDTH / 2}`, u: `v${-HEIGHT / 2}`, d: `v${HEIGHT / 2}` };

/** An emulator's screen as an SVG picture. */
export function svgOf({ cols, rows, buffer }) {
  const [boxes, paths, texts] = [[], new Map(), []];
  for (let row = 0; row < rows; row++) {
    const runs = new Map();
    for (let column = 0; column < cols; column++) {
      const cell = buffer.active.getLine(buffer.active.baseY + row).getCell(column);
      const [x, y, character] = [MARGIN + column * WIDTH, MARGIN + row * HEIGHT, cell.getChars()];
      const colour = cell.isInverse() ? BACKGROUND : cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : FOREGROUND;
      const opacity = cell.isDim() ? ' opacity=".55"' : '';
      if (cell.isInverse()) boxes.push(`M${x.toFixed(1)} ${y}h${WIDTH + 0.3}v${HEIGHT}h${-WIDTH - 0.3}z`);
      if (character in STROKES) {
        const style = `stroke="${colour}" stroke-width="${character === '━' ? 4 : 1}"${opacity}`;
        const strokes = [...STROKES[character]].map(
          (side) => `M${(x + WIDTH / 2).toFixed(1)} ${y + HEIGHT / 2}${TOWARDS[side]}`,
        );
        paths.set(style, (paths.get(style) ?? '') + strokes.join(''));
      } else if (character.trim() !== '') {
        const style = `fill="${colour}"${cell.isBold() ? ' font-weight="bold"' : ''}${opacity}`;
        runs.set(
          style,
          `${runs.get(style) ?? ''}<tspan x="${x.toFixed(1)}">${character.replace('&', '&amp;').replace('<', '&lt;')}</tspan>`,
        );
      }
    }
    for (const [style, spans] of runs) texts.push(`<text y="${MARGIN + row * HEIGHT + 14}" ${style}>${spans}</text>`);
  }
  const size = `width="${Math.ceil(cols * WIDTH + 2 * MARGIN)}" height="${rows * HEIGHT + 2 * MARGIN}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="'DejaVu Sans Mono',Menlo,Consolas,monospace" font-size="14">`,
    `<rect ${size} rx="8" fill="${BACKGROUND}"/><path d="${boxes.join('')}" fill="${FOREGROUND}"/>`,
    ...[...paths].map(([style, path]) => `<path d="${path}" ${style}/>`),
    ...texts,
    '</svg>\n',
  ].join('\n');
}
