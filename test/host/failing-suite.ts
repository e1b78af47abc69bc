import assert from 'node:assert/strict';

export async function run(): Promise<void> {
  assert.fail('this suite fails on purpose');
}
