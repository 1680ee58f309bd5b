import { markdownFormat } from './markdown.ts';

/** Any Markdown file with boxes. */
export const plain = markdownFormat({
  name: 'Markdown checklist',
  places: [
    '{task,Tasks,TASKS,todo,TODO,plan,PLAN,IMPLEMENTATION_PLAN,implementation_plan,fix_plan,@fix_plan}.md',
    '{task,tasks}.md.txt',
    '.ralph/{,@}fix_plan.md',
  ],
  bookkeeping: ['/.ralph/status.json', '/.ralph/progress.json'],
  recognises: () => true,
});
