name: CI
on: [push, pull_request]

permissions:
  contents: read

jobs:
  systems:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
      - run: npm ci
      # The stories that `npm run test:wine` runs under Wine. They need no POSIX shell.
      - run: npm run test:windows
      # Most other stories script their agents and checks in POSIX shell.
      - if: runner.os != 'Windows'
        run: npm test
      - if: runner.os == 'Windows'
        shell: bash
        run: >-
          npx vitest run --project main test/ui/ test/engine/{config,goal}/ test/adapters/syntax/
          test/engine/checklist/{checklist,listing,plan-formats}.test.ts test/engine/log/upgrade.test.ts
          test/engine/verify/{compare,flags,judge-checks,markers,meaningful,patterns,tampering,verify}.test.ts
          test/engine/{session/limit-end,task/backoff,task/prompts}.test.ts
          test/adapters/{agents/agents,git/guard-policy,process/answerer,process/platform}.test.ts
      - run: npm run demo -- --plain

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      # The command is a bundle, so nearly all that it ships is among the devDependencies.
      - run: npm audit --include=dev

  everything:
    runs-on: ubuntu-22.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
