const NARROW = /^[\x20-\x7e\xa0-\xac\xae-\u02ff–—…›→↑↓←●○◐◔■‖✓✗⚑⊶⊷─━│╭╮╰╯┬┴└•\u2800-\u28ff]*$/;

/** Whether every character is one cell wide on every terminal. Measuring anything else takes far longer. */
export const isNarrow = (text: string): boolean => NARROW.test(text);
