import { expect, test } from 'vitest';
import { freshDir } from '../support/fresh';
import { runHostSuite } from './launch';

test('the suite passes in a real extension host', async () => {
  await runHostSuite('host/suite', { folder: freshDir() });
});

test('a failed assertion in the extension host fails the run', async () => {
  // The desktop editor prints the assertion, and reports only its exit code.
  await expect(runHostSuite('host/failing-suite', { folder: freshDir() })).rejects.toThrow(
    /on purpose|failed with code 1/,
  );
});
