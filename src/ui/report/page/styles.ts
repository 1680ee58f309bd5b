/** A wait is striped, so that colour alone never tells it from work. */
export const PAGE_STYLES = `
:root { color-scheme: light dark; --page: #fff; --text: #1f2328; --quiet: #59636e; --line: #d1d9e0; --card: #f6f8fa;
  --good: #1a7f37; --warn: #9a6700; --bad: #cf222e; --agent: #0969da; --review: #8250df;
  --added: #e6ffec; --added-word: #abf2bc; --removed: #ffebe9; --removed-word: #ffc1c0; }
@media (prefers-color-scheme: dark) {
  :root { --page: #0d1117; --text: #e6edf3; --quiet: #9198a1; --line: #3d444d; --card: #151b23;
    --good: #3fb950; --warn: #d29922; --bad: #f85149; --agent: #4493f8; --review: #ab7df8;
    --added: #12261e; --added-word: #1d572d; --removed: #2d1618; --removed-word: #792e2d; }
}
* { box-sizing: border-box; }
body { max-width: 62rem; margin: 0 auto; padding: 1rem; background: var(--page); color: var(--text);
  font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; -webkit-text-size-adjust: 100%; }
h1 { margin: 0; font-size: 1.6rem; line-height: 1.25; }
h2 { margin: 1.6rem 0 .5rem; font-size: 1.15rem; }
h3 { margin: 0; font-size: 1rem; }
p, ul { margin: .5rem 0; }
ul { padding-left: 1.3rem; }
code, pre, .diff { font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: .5rem 0; padding: .6rem; max-height: 30rem; overflow: auto; white-space: pre-wrap; background: var(--card); border-radius: 6px; }
blockquote { margin: .5rem 0; padding-left: .8rem; border-left: 3px solid var(--line); }
table { display: block; overflow-x: auto; border-collapse: collapse; font-size: .9rem; overflow-wrap: break-word; }
th, td { padding: .25rem .6rem; border: 1px solid var(--line); text-align: left; vertical-align: top; }
summary { cursor: pointer; }
.quiet, .outcome, figcaption { color: var(--quiet); font-size: .875rem; }
.verdict { margin: .8rem 0; padding: .7rem .9rem; border-left: 5px solid; border-radius: 6px; background: var(--card); font-weight: 600; }
.ready, .done, .added { color: var(--good); }
.read-first, .running { color: var(--warn); }
.not-ready, .failed, .removed { color: var(--bad); }

.timeline { display: grid; grid-template-columns: max-content 1fr; gap: 4px .6rem; align-items: center; font-size: .8rem; }
.lane { position: relative; height: 1.5rem; background: var(--card); border-radius: 3px; overflow: hidden; }
.lane a { position: absolute; height: 100%; min-width: 1px; overflow: hidden; color: var(--page); line-height: 1.5rem;
  text-indent: 3px; text-decoration: none; white-space: nowrap; }
.lane i { position: absolute; height: 100%; }
.lane i, .legend .resumed { width: 0; border-left: 2px dashed var(--text); }
.axis { display: flex; justify-content: space-between; color: var(--quiet); white-space: nowrap; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem; color: var(--quiet); font-size: .8rem; }
.legend b { display: inline-block; width: .8rem; height: .8rem; margin-right: .3rem; vertical-align: -1px; }
.agent { background: var(--agent); }
.checks { background: var(--good); }
.review { background: var(--review); }
.queued { background: var(--line); }
.waiting { --stripe: var(--warn); }
.asking { --stripe: var(--bad); }
.paused { --stripe: var(--quiet); }
.waiting, .asking, .paused { background: repeating-linear-gradient(135deg, var(--stripe) 0 3px, transparent 3px 6px); }

.task { margin: .5rem 0; padding: .5rem .8rem; border: 1px solid var(--line); border-radius: 8px; }
.task blockquote { max-height: 18rem; overflow: auto; }
.task:target { border-color: var(--agent); }
.outcome { display: block; }
.evidence { margin: .8rem 0; padding: .6rem .8rem; border: 1px dashed var(--line); border-radius: 6px; }
figure { margin: .5rem 0; }
img { max-width: 100%; border: 1px solid var(--line); border-radius: 4px; }
.file { margin: .5rem 0; border: 1px solid var(--line); border-radius: 6px; overflow: hidden; }
.file summary { padding: .3rem .6rem; background: var(--card); font-size: .875rem; }
.diff div { position: relative; min-height: 1.5em; padding-left: 8.5ch; white-space: pre-wrap; tab-size: 4; }
.diff div::before { content: attr(data-at); position: absolute; left: 0; width: 7.5ch; color: var(--quiet); text-align: right; white-space: pre; }
.diff .hunk { color: var(--quiet); }
.diff .hunk:empty { display: none; }
.d2h-ins { background: var(--added); }
.d2h-del { background: var(--removed); }
.diff ins { background: var(--added-word); text-decoration: none; }
.diff del { background: var(--removed-word); text-decoration: none; }
@media (max-width: 36rem) {
  body { padding: .7rem; }
  .task { padding: .5rem; }
  .diff { font-size: 12px; }
  .axis span:nth-child(even) { display: none; }
}
`;
