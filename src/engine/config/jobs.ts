/** The most tasks that may run at once. It stands alone so that `--help` need not load the settings' schema. */
export const MAX_JOBS = 16;
