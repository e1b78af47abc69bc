import { expect, test } from 'vitest';
import { freshSite } from '../support/site';

// The test database's clock shows a Wednesday at 12:05.
test("a job is late by its stored Quartz or Spring schedule, and doctor names one that could be either's", async () => {
  const site = await freshSite({
    ddl: `create table runs (name text, cron text, began timestamptz, status text);
      insert into runs select name, cron, date_trunc('day', now()) - interval '18 hours', 'E' from (values
        ('DAILY', '0 0 6 * * ?'), ('TUESDAYS', '0 0 6 ? * 3 *'), ('WEDNESDAYS', '0 0 6 * * 3'), ('EITHER', '0 0 6 ? * 3')
      ) jobs (name, cron)`,
    log: {
      layout: 'custom',
      table: 'runs',
      columns: { session: 'name', schedule: 'cron', startedAt: 'began', status: 'status' },
    },
  });
  const states = await Promise.all(['DAILY', 'TUESDAYS', 'WEDNESDAYS', 'EITHER'].map(site.health));
  expect(states.map(({ state }) => state)).toEqual(['late', 'healthy', 'late', 'unknown']);
  expect((await site.cli('doctor')).stdout).toMatch(/"schedule" is not used.*weekday 3 is ambiguous/s);
});
