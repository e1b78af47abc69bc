// Runs before each test file. Tests count hours and days from now, and when the hour turns a new window falls due.
import { setTimeout as sleep } from 'node:timers/promises';

const HOUR_MS = 3_600_000;
/** More than a file takes whose tests count from now. */
const MARGIN_MS = 4 * 60_000;

const left = HOUR_MS - (Date.now() % HOUR_MS);
if (left < MARGIN_MS) {
  console.log(`Waiting ${Math.ceil(left / 1000)} s for the hour to turn.`);
  await sleep(left + 1000);
}
