import { dim, type Style } from './style.ts';

export function progressBar(fraction: number, width: number, colour: Style): string {
  const filled = Math.round(Math.max(0, Math.min(1, fraction)) * width);
  return colour('━'.repeat(filled)) + dim('─'.repeat(width - filled));
}
