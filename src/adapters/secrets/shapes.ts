// Secrets that can be told by their form. They are masked on sight, because output is saved before any scan has run.

import { hash } from 'node:crypto';
import { anyOf } from '../../engine/text/patterns.ts';

/** A stretch of text, from `start` up to but not including `end`. */
export interface Span {
  start: number;
  end: number;
}

/** A vendor's token, or a private key. */
export const TOKEN = anyOf(
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeoprs]-|[sr]k_live_|sk-(?:ant|proj)-|AIza)[\w.-]{16,}/g,
  /\b(?:shp(?:at|ss|ca|pa)_|lin_api_|dckr_pat_|glsa_|figd_)[\w.-]{16,}/,
  // These prefixes could begin an ordinary name, so a long run of letters and digits must follow.
  /\b(?:npm_|hf_|gsk_|ntn_|ops_|glc_|vc[piark]_|dapi|sk-|SG\.|hv[sbr]\.)(?=[\w-]{0,20}[A-Za-z0-9]{20})[\w.-]{16,}/,
  // An AWS key id.
  /\bA[KS]IA[A-Z0-9]{16}\b/,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]{40,8000}?-----END [A-Z ]*PRIVATE KEY-----/,
  // A private key whose end was cut off.
  /-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s+[A-Za-z0-9+/=]{40,200}){1,200}/,
);

/** A URL's password, unless it has been masked already. The group is what stands before it. */
export const URL_PASSWORD = /(:\/\/[^\s/:@"]{0,100}:)(?!\[secret)[^\s/@"]{1,200}(?=@)/g;

/** Where `text` has a token, a private key or a URL's password. */
export function findShapes(text: string): Span[] {
  const spans: Span[] = [];
  for (const { 0: token, index } of text.matchAll(TOKEN)) spans.push({ start: index, end: index + token.length });
  for (const { 0: whole, 1: before = '', index } of text.matchAll(URL_PASSWORD)) {
    spans.push({ start: index + before.length, end: index + whole.length });
  }
  return spans;
}

/**
 * For names that are compared between runs. The result depends on nothing but the text, and different secrets get
 * different masks. Four digits of a digest tell them apart, and are too few to confirm a guess.
 */
export function maskShapesDistinctly(text: string): string {
  const maskOf = (secret: string): string => `[secret#${hash('sha256', secret).slice(0, 4)}]`;
  return text
    .replace(TOKEN, maskOf)
    .replace(URL_PASSWORD, (whole, before: string) => before + maskOf(whole.slice(before.length)));
}
